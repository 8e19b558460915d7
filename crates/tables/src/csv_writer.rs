//! Batches as CSV.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, RecordBatch};
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::Schema;
use quire_core::{Error, Result};

use crate::{columns, formula, json};

/// Who will open the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cells {
    /// A program: every cell is as it was.
    Literal,
    /// Perhaps a spreadsheet: text that it would run as a formula gets a leading apostrophe.
    Inert,
}

#[derive(Clone, Copy)]
pub(crate) struct CsvRows {
    pub delimiter: u8,
    pub cells: Cells,
}

impl CsvRows {
    pub fn header(&self, schema: &Schema) -> Result<Vec<u8>> {
        let mut writer = self.writer();
        columns::names(schema)
            .into_iter()
            .try_for_each(|name| self.put(&mut writer, name))?;
        writer
            .write_record(None::<&[u8]>)
            .map_err(Error::internal)?;
        writer.into_inner().map_err(Error::internal)
    }

    pub fn rows(&self, batch: &RecordBatch) -> Result<Vec<u8>> {
        let options = FormatOptions::new();
        // As JSON, a list can be read back.
        let flat = |column: &ArrayRef| match column.data_type().is_nested() {
            true => json::texts(column).map(|texts| Arc::new(texts) as ArrayRef),
            false => Ok(column.clone()),
        };
        let flat = batch
            .columns()
            .iter()
            .map(flat)
            .collect::<Result<Vec<_>>>()?;
        let formatters = flat
            .iter()
            .map(|column| ArrayFormatter::try_new(column as &dyn Array, &options));
        let formatters = formatters.collect::<Result<Vec<_>, _>>()?;
        let (mut writer, mut cell) = (self.writer(), String::new());
        for row in 0..batch.num_rows() {
            for formatter in &formatters {
                cell.clear();
                formatter.value(row).write(&mut cell)?;
                self.put(&mut writer, &cell)?;
            }
            writer
                .write_record(None::<&[u8]>)
                .map_err(Error::internal)?;
        }
        writer.into_inner().map_err(Error::internal)
    }

    fn writer(&self) -> csv::Writer<Vec<u8>> {
        csv::WriterBuilder::new()
            .delimiter(self.delimiter)
            .from_writer(Vec::new())
    }

    fn put(&self, writer: &mut csv::Writer<Vec<u8>>, cell: &str) -> Result<()> {
        let written = match formula::guard(cell) {
            guard if guard.is_empty() || self.cells == Cells::Literal => writer.write_field(cell),
            guard => writer.write_field(format!("{guard}{cell}")),
        };
        written.map_err(Error::internal)
    }
}
