//! Writes a table again, with one column more.

use std::ops::Range;

use arrow_array::{ArrayRef, RecordBatch};
use quire_core::Result;

use crate::batches::numbered;
use crate::columns;
use crate::reader::Table;
use crate::writer::{Encoder, Sink, TableWriter};

impl TableWriter {
    /// Writes all of `table` with a column more, which `values` gives for any range of its rows.
    /// From Parquet that a stage wrote into Parquet, the other columns are copied without being
    /// decoded.
    pub fn write_with(
        &mut self,
        table: &Table,
        name: &str,
        values: impl Fn(Range<usize>) -> ArrayRef + Sync,
    ) -> Result<()> {
        let stored = if table.has(name) {
            None
        } else {
            table.stored_by_a_stage()?
        };
        let (Encoder::Parquet(encoder), Sink::Parquet(sink), Some((file, groups))) =
            (&self.encoder, &mut self.sink, stored)
        else {
            let extend = |(batch, start): (RecordBatch, usize)| {
                columns::with(&batch, [(name, values(start..start + batch.num_rows()))])
            };
            return self.write(numbered(table.stream(&table.column_names())), extend);
        };
        for group in groups {
            let rows = self.rows..self.rows + group.num_rows() as usize;
            self.rows = rows.end;
            let added = columns::batch(rows.len(), [(name, values(rows))])?;
            sink.append_copy(&file, group, encoder.encode(&added, group.num_columns())?)?;
        }
        Ok(())
    }
}
