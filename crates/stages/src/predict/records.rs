//! JSON in and JSON Lines out: each object comes back as it was sent, with its answer added, and a
//! bad line gets an answer too.

use std::path::Path;

use arrow_array::RecordBatch;
use indexmap::IndexMap;
use quire_core::wording::counted;
use quire_core::{BATCH_BYTES, Error, Result};
use quire_ingest::table::{RECORD, TableFile};
use quire_ingest::{Rows, SetAside};
use quire_tables::{Job, Output, columns, cut_by_text, json, workers};
use serde_json::value::RawValue;

enum Item {
    /// With the number of rows before them.
    Rows(RecordBatch, usize),
    Bad(SetAside),
}

pub(super) struct Outcome {
    output: Output,
    pub answered: usize,
    bad: usize,
    first_bad: Option<Error>,
}

impl Outcome {
    /// The answers are kept, though a bad line fails the run.
    pub fn conclude(self) -> Result<()> {
        self.output.commit()?;
        self.first_bad.map_or(Ok(()), |mut first| {
            first.message = format!(
                "answered {} with an error; the first is {}",
                counted(self.bad, "bad line"),
                first.message
            );
            Err(first)
        })
    }
}

/// `answer` gives the columns to add, and [`RECORD`] last.
pub(super) fn write(
    file: &TableFile,
    row_cost: usize,
    answer: impl Fn((RecordBatch, usize)) -> Result<RecordBatch> + Sync,
    path: &Path,
    job: &Job,
) -> Result<Outcome> {
    let mut outcome = Outcome {
        output: Output::create(path, job)?,
        answered: 0,
        bad: 0,
        first_bad: None,
    };
    let mut start = 0;
    let items = file.rows()?.flat_map(move |rows| match rows {
        Ok(rows) => in_file_order(rows, row_cost, &mut start),
        Err(error) => vec![Err(error)],
    });
    let work = |item| match item {
        Item::Rows(batch, start) => Ok((
            batch.num_rows(),
            with_answers(answer((batch, start))?)?,
            None,
        )),
        Item::Bad(bad) => {
            let line = format!(
                "{{\"line\":{},\"error\":{}}}\n",
                bad.place.number().unwrap_or(0),
                serde_json::json!(bad.reason)
            );
            Ok((0, line.into_bytes(), bad.error()))
        }
    };
    workers::in_order(
        items,
        work,
        |(rows, lines, bad): (usize, Vec<u8>, Option<Error>)| {
            outcome.answered += rows;
            outcome.bad += usize::from(bad.is_some());
            outcome.first_bad = outcome.first_bad.take().or(bad);
            outcome.output.put(&lines)
        },
    )?;
    job.count_rows(outcome.bad, 0, outcome.bad);
    Ok(outcome)
}

fn in_file_order(rows: Rows, row_cost: usize, start: &mut usize) -> Vec<Result<Item>> {
    let (mut items, mut from) = (Vec::new(), 0);
    for bad in rows.set_aside.into_iter().map(Some).chain([None]) {
        let to = bad.as_ref().map_or(rows.places.len(), |bad| {
            rows.places
                .partition_point(|place| place.number() <= bad.place.number())
        });
        let before = Box::new(
            (from < to)
                .then(|| Ok(rows.batch.slice(from, to - from)))
                .into_iter(),
        );
        items.extend(cut_by_text(before, BATCH_BYTES, row_cost).map(|piece| {
            let piece = piece?;
            let first = std::mem::replace(start, *start + piece.num_rows());
            Ok(Item::Rows(piece, first))
        }));
        items.extend(bad.map(|bad| Ok(Item::Bad(bad))));
        from = to;
    }
    items
}

fn with_answers(mut answers: RecordBatch) -> Result<Vec<u8>> {
    let records = columns::strings(&answers, RECORD)?;
    answers.remove_column(answers.num_columns() - 1);
    let (ours, added, mut lines) = (
        columns::names(answers.schema_ref()),
        json::lines(&answers)?,
        Vec::new(),
    );
    let keys = Vec::from_iter(ours.iter().map(|name| format!("\"{name}\":")));
    for (record, added) in
        columns::texts(&records).zip(added.split_inclusive(|&byte| byte == b'\n'))
    {
        let renamed = keys
            .iter()
            .any(|key| record.contains(key))
            .then(|| out_of_the_way(record, &ours))
            .transpose()?;
        let open = renamed
            .as_deref()
            .unwrap_or(record)
            .strip_suffix('}')
            .unwrap_or_default();
        lines.extend_from_slice(open.as_bytes());
        lines.extend((open != "{").then_some(b','));
        lines.extend_from_slice(&added[1..]);
    }
    Ok(lines)
}

/// The object with `source_` before any key that is also one of `ours`.
fn out_of_the_way(record: &str, ours: &[&str]) -> Result<String> {
    let entries: IndexMap<String, &RawValue> =
        serde_json::from_str(record).map_err(Error::internal)?;
    let rename = |(key, value): (&String, _)| {
        let mut name = key.clone();
        while ours.contains(&name.as_str()) || name != *key && entries.contains_key(&name) {
            name = format!("source_{name}");
        }
        (name, value)
    };
    serde_json::to_string(&IndexMap::<_, _>::from_iter(entries.iter().map(rename)))
        .map_err(Error::internal)
}
