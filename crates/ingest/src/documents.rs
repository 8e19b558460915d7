//! Holds every source's rows to the contract of a documents table, and writes them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch, StringArray};
use quire_core::wording::counted;
use quire_core::{Result, Step};
use quire_tables::columns::{self, ID, LABEL, LABELS, TEXT};
use quire_tables::{Content, Destination, Job, Metadata, commit_all};
use xxhash_rust::xxh3::xxh3_64;

use crate::ledger::Ledger;
use crate::limits::{MAX_DOCUMENT_BYTES, TOO_LONG, TOO_LONG_CURE};
use crate::rows::{Opened, Rows, SetAside};
use crate::{Options, chunk};

/// A column with more values than this is no label column, and is not listed in the metadata.
const MAX_LISTED_CLASSES: usize = 100_000;

pub(crate) fn write(
    documents: Opened,
    options: &Options,
    step: Step,
    output: &Destination,
    job: &Job,
) -> Result<()> {
    let multi_label = documents.schema.index_of(LABELS).is_ok()
        && (documents.always_multi_label || is_multi_label(&documents)?);
    let mut validator = Validator {
        multi_label,
        ..Validator::default()
    };
    let reshape = |batch| chunk::apply(batch, options);
    let empty = Rows {
        batch: RecordBatch::new_empty(documents.schema.clone()),
        places: Vec::new(),
        set_aside: Vec::new(),
    };
    let schema = reshape(validator.admit(empty)?.batch)?.schema();

    let numbered_rows = documents.numbered_rows || documents.schema.index_of(ID).is_err();
    let metadata = Metadata {
        step,
        content: Content::Documents,
        numbered_rows,
        source: Some(documents.columns.clone()),
        ..Metadata::default()
    };
    let mut writer = output.create(&schema, metadata, job)?;
    let mut ledger = Ledger::new(options, job)?;
    let progress = job.progress("reading", None);
    let admitted = (documents.rows)().map(|rows| {
        let mut rows = rows?;
        rows.batch = columns::conform(&rows.batch, &documents.schema)?;
        let rows = validator.admit(rows)?;
        ledger.record(&rows.set_aside)?;
        progress.advance(rows.places.len())?;
        Ok(rows.batch)
    });
    writer.write(admitted, reshape)?;
    drop(progress);

    let set_aside = ledger.set_aside();
    job.count_rows(validator.kept + set_aside, writer.rows(), set_aside);
    let rejects = ledger.close(&documents.name, validator.kept, job)?;
    validator.report(job);
    if options.chunk.is_some() {
        job.notice(format!("cut into {}", counted(writer.rows(), "passage")));
    }
    writer.metadata.step.inputs = (documents.fingerprints)();
    job.note_input(&documents.name, &writer.metadata.step.inputs.join(", "));
    if validator.classes.len() < MAX_LISTED_CLASSES {
        writer.metadata.classes = validator
            .classes
            .into_iter()
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect();
    }
    commit_all(rejects.into_iter().chain([writer.finish()?]))
}

/// Reads until it meets a row that one `label` could not hold, which in such data is at once.
fn is_multi_label(documents: &Opened) -> Result<bool> {
    for rows in (documents.rows)() {
        let batch = columns::conform(&rows?.batch, &documents.schema)?;
        if columns::get(&batch, LABELS)?
            .as_list::<i32>()
            .iter()
            .flatten()
            .any(|labels| labels.len() != 1)
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// What must be remembered from batch to batch.
#[derive(Default)]
struct Validator {
    multi_label: bool,
    id_hashes: foldhash::HashSet<u64>,
    classes: foldhash::HashSet<String>,
    kept: usize,
    unlabelled: usize,
    empty: usize,
}

impl Validator {
    fn admit(&mut self, rows: Rows) -> Result<Rows> {
        let texts = columns::strings(&rows.batch, TEXT)?;
        let ids = rows
            .batch
            .column_by_name(ID)
            .map(columns::to_strings)
            .transpose()?;
        let mut rows = rows.sift(|row, place| {
            let bad = |reason: String, cure| {
                Some(SetAside::bad(
                    place.clone(),
                    reason,
                    cure,
                    texts.value(row).as_bytes(),
                ))
            };
            if texts.value_length(row) as usize > MAX_DOCUMENT_BYTES {
                return Some(SetAside::bad(place.clone(), TOO_LONG, TOO_LONG_CURE, b""));
            }
            const CURE: &str =
                "give each row its own id, name another column with --id, or pass --row-numbers";
            match ids
                .as_ref()
                .map(|ids| ids.is_valid(row).then(|| ids.value(row)))?
            {
                None => bad("the id is empty".into(), CURE),
                Some(id) if self.id_hashes.insert(xxh3_64(id.as_bytes())) => None,
                Some(id) => bad(format!("the id \"{id}\" is repeated"), CURE),
            }
        })?;
        let (batch, count) = (&rows.batch, rows.batch.num_rows());
        let numbers = || {
            Arc::new(StringArray::from_iter_values(
                (1..=count).map(|row| (self.kept + row).to_string()),
            )) as ArrayRef
        };
        let id = batch.column_by_name(ID).cloned().unwrap_or_else(numbers);
        let label = self.label(batch)?;
        let others = columns::names(batch.schema_ref())
            .into_iter()
            .zip(batch.columns().iter().cloned());
        let others = others.filter(|(name, _)| ![ID, TEXT, LABEL, LABELS].contains(name));
        let ours = [(ID, id), (TEXT, columns::get(batch, TEXT)?.clone()), label];
        rows.batch = columns::batch(count, ours.into_iter().chain(others))?;
        self.empty += columns::texts(&columns::strings(&rows.batch, TEXT)?)
            .filter(|text| text.trim_start().is_empty())
            .count();
        self.kept += count;
        Ok(rows)
    }

    fn label(&mut self, batch: &RecordBatch) -> Result<(&'static str, ArrayRef)> {
        let column = batch
            .column_by_name(LABELS)
            .map_or_else(|| columns::get(batch, LABEL), Ok)?;
        let lists = column.as_list_opt::<i32>();
        let names = lists
            .map_or(column, |lists| lists.values())
            .as_string::<i32>();
        self.unlabelled += column.null_count();
        for name in names.iter().flatten() {
            if !self.classes.contains(name) && self.classes.len() < MAX_LISTED_CLASSES {
                self.classes.insert(name.to_owned());
            }
        }
        Ok(match lists {
            Some(_) if self.multi_label => (LABELS, column.clone()),
            Some(lists) => {
                let only = |row| {
                    lists
                        .is_valid(row)
                        .then(|| names.value(lists.offsets()[row] as usize))
                };
                (
                    LABEL,
                    Arc::new((0..lists.len()).map(only).collect::<StringArray>()),
                )
            }
            None => (LABEL, column.clone()),
        })
    }

    fn report(&self, job: &Job) {
        if self.empty > 0 {
            job.notice(format!("{} with an empty text", counted(self.empty, "row")));
        }
        if self.classes.is_empty() {
            return job.notice(
                "no row has a label; to train on a table, name its label column with --label",
            );
        }
        job.notice(format!(
            "{}; {} without a label",
            counted(self.classes.len(), "class"),
            counted(self.unlabelled, "row")
        ));
        let classes = self.classes.iter().map(String::as_str).collect();
        if let Some(mark) = crate::labels::joining_mark(&classes).filter(|_| !self.multi_label) {
            job.warn(format!(
                "many labels are other labels joined by \"{mark}\", and each is a class of its \
                 own; if a row may have several, pass --label-separator '{mark}'"
            ));
        }
        let mut spellings: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
        for class in &self.classes {
            spellings
                .entry(crate::table::folded(class))
                .or_default()
                .insert(class);
        }
        let clashes = spellings
            .into_values()
            .filter(|spellings| spellings.len() > 1);
        let clashes: Vec<String> = clashes
            .map(|spellings| Vec::from_iter(spellings).join(" / "))
            .collect();
        if !clashes.is_empty() {
            job.warn(format!(
                "these labels differ only in case or spacing, and stay separate classes: {}",
                quire_core::wording::listed(clashes)
            ));
        }
    }
}
