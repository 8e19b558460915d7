//! Batches as CSV.

use arrow_array::{Array, RecordBatch};
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::Schema;
use quire_core::{Error, Result};

use crate::columns;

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
        let formatters = batch
            .columns()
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
        let written = if self.cells == Cells::Inert && is_formula(cell) {
            writer.write_field(format!("'{cell}"))
        } else {
            writer.write_field(cell)
        };
        written.map_err(Error::internal)
    }
}

fn is_formula(cell: &str) -> bool {
    let is_number = || {
        cell.parse::<f64>().is_ok_and(f64::is_finite)
            || cell
                .replacen(',', ".", 1)
                .parse::<f64>()
                .is_ok_and(f64::is_finite)
    };
    cell.starts_with(['\t', '\r'])
        || cell.trim_start().starts_with(['=', '+', '-', '@']) && !is_number()
}

#[cfg(test)]
mod tests {
    use super::is_formula;

    #[test]
    fn formulas_are_told_from_numbers() {
        for formula in ["=1+1", "+SUM(A1)", "-2+3", "@cmd", "\t=x", " =x", "-inf"] {
            assert!(is_formula(formula), "{formula}");
        }
        for plain in ["-1", "+3.5e2", "-0,5", "a=b", ""] {
            assert!(!is_formula(plain), "{plain}");
        }
    }
}
