//! Streams of batches.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch};
use quire_core::{Result, cut_by_cost};

pub type Batches = Box<dyn Iterator<Item = Result<RecordBatch>> + Send>;

/// Cuts batches into pieces of about `budget`, where a row costs its strings' bytes plus
/// `row_cost`. Stages that widen rows use it to bound their row groups, and to give every thread
/// some work.
pub fn cut_by_text(batches: Batches, budget: usize, row_cost: usize) -> Batches {
    Box::new(batches.flat_map(move |batch| match batch {
        Err(error) => vec![Err(error)],
        Ok(batch) => {
            let texts: Vec<_> = batch.columns().iter().filter_map(text_lengths).collect();
            let cost = |row: usize| {
                row_cost
                    + texts
                        .iter()
                        .map(|lengths| lengths[row] as usize)
                        .sum::<usize>()
            };
            // Each column of each row group has a fixed cost, which few rows of many columns would
            // multiply.
            let budget = budget.max(batch.num_columns() << 10);
            let pieces = cut_by_cost(batch.num_rows(), budget, cost).into_iter();
            pieces
                .map(|rows| Ok(batch.slice(rows.start, rows.len())))
                .collect()
        }
    }))
}

/// The bytes of text in each row of a column of strings, or of lists of them.
fn text_lengths(column: &ArrayRef) -> Option<Vec<i32>> {
    let lists = column.as_list_opt::<i32>();
    let ends = lists
        .map_or(column, |lists| lists.values())
        .as_string_opt::<i32>()?
        .offsets();
    let end = |row: usize| ends[lists.map_or(row, |lists| lists.offsets()[row] as usize)];
    Some(
        (0..column.len())
            .map(|row| end(row + 1) - end(row))
            .collect(),
    )
}

/// Pairs each batch with the number of rows before it.
pub fn numbered(batches: Batches) -> impl Iterator<Item = Result<(RecordBatch, usize)>> + Send {
    let mut rows = 0;
    batches.map(move |batch| {
        let batch = batch?;
        rows += batch.num_rows();
        let start = rows - batch.num_rows();
        Ok((batch, start))
    })
}
