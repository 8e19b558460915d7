//! Holds every source's rows to the contract of a documents table, and writes them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch, StringArray};
use tables::columns::{self, ID, LABEL, LABELS, TEXT};
use tables::console::{self, counted};
use tables::{Destination, Metadata, Result, Step, files, summary};
use xxhash_rust::xxh3::xxh3_64;

use crate::ledger::Ledger;
use crate::rows::{Documents, Rows, SetAside};
use crate::{Options, chunk};

pub const MAX_DOCUMENT_BYTES: usize = 64 << 20;
pub const TOO_LONG: &str = "the document is longer than the limit of 64 MB";
pub(crate) const TOO_LONG_CURE: &str = "cut it into shorter documents";
/// A column with more values than this is no label column, and is not listed in the metadata.
const MAX_LISTED_CLASSES: usize = 100_000;

pub(crate) fn write(documents: Documents, options: &Options, step: Step, output: &Destination) -> Result<()> {
    let several =
        documents.schema.index_of(LABELS).is_ok() && (documents.always_several || has_several(&documents)?);
    let mut keeper = Keeper { several, ..Keeper::default() };
    let reshape = |batch| chunk::apply(batch, options);
    let empty = Rows {
        batch: RecordBatch::new_empty(documents.schema.clone()),
        places: Vec::new(),
        set_aside: Vec::new(),
    };
    let schema = reshape(keeper.admit(empty)?.batch)?.schema();

    let numbered_rows = documents.numbered_rows || documents.schema.index_of(ID).is_err();
    let metadata =
        Metadata { step, numbered_rows, source: Some(documents.columns.clone()), ..Metadata::default() };
    let mut writer = output.create(&schema, metadata)?;
    let mut ledger = Ledger::new(options)?;
    let progress = console::progress("reading", None);
    let admitted = (documents.rows)().map(|rows| {
        let mut rows = rows?;
        rows.batch = columns::conform(&rows.batch, &documents.schema)?;
        let rows = keeper.admit(rows)?;
        ledger.record(&rows.set_aside)?;
        progress.inc(rows.places.len() as u64);
        Ok(rows.batch)
    });
    writer.write(admitted, reshape)?;
    drop(progress);

    let set_aside = ledger.set_aside();
    summary::rows(keeper.kept + set_aside, writer.rows(), set_aside);
    let rejects = ledger.close(&documents.name, keeper.kept)?;
    keeper.report();
    if options.chunk.is_some() {
        console::notice(format!("cut into {}", counted(writer.rows(), "passage")));
    }
    writer.metadata.step.inputs = (documents.fingerprints)();
    summary::read(&documents.name, &writer.metadata.step.inputs.join(", "));
    if keeper.classes.len() < MAX_LISTED_CLASSES {
        writer.metadata.classes = keeper.classes.into_iter().collect::<BTreeSet<_>>().into_iter().collect();
    }
    files::commit_all(rejects.into_iter().chain([writer.finish()?]))
}

/// Reads until it meets a row that one `label` could not hold, which in such data is at once.
fn has_several(documents: &Documents) -> Result<bool> {
    for rows in (documents.rows)() {
        let batch = columns::conform(&rows?.batch, &documents.schema)?;
        if columns::get(&batch, LABELS)?.as_list::<i32>().iter().flatten().any(|labels| labels.len() != 1) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// What must be remembered from batch to batch.
#[derive(Default)]
struct Keeper {
    several: bool,
    id_hashes: foldhash::HashSet<u64>,
    classes: foldhash::HashSet<String>,
    kept: usize,
    unlabelled: usize,
    empty: usize,
}

impl Keeper {
    fn admit(&mut self, rows: Rows) -> Result<Rows> {
        let texts = columns::strings(&rows.batch, TEXT)?;
        let ids = rows.batch.column_by_name(ID).map(columns::to_strings).transpose()?;
        let mut rows = rows.sift(|row, place| {
            let bad = |reason: String, cure| {
                Some(SetAside::bad(place.clone(), reason, cure, texts.value(row).as_bytes()))
            };
            if texts.value_length(row) as usize > MAX_DOCUMENT_BYTES {
                return Some(SetAside::bad(place.clone(), TOO_LONG, TOO_LONG_CURE, b""));
            }
            const CURE: &str =
                "give each row its own id, name another column with --id, or pass --row-numbers";
            match ids.as_ref().map(|ids| ids.is_valid(row).then(|| ids.value(row)))? {
                None => bad("the id is empty".into(), CURE),
                Some(id) if self.id_hashes.insert(xxh3_64(id.as_bytes())) => None,
                Some(id) => bad(format!("the id \"{id}\" is repeated"), CURE),
            }
        })?;
        let (batch, count) = (&rows.batch, rows.batch.num_rows());
        let numbers = || {
            Arc::new(StringArray::from_iter_values((1..=count).map(|row| (self.kept + row).to_string())))
                as ArrayRef
        };
        let id = batch.column_by_name(ID).cloned().unwrap_or_else(numbers);
        let label = self.label(batch)?;
        let others = columns::names(batch.schema_ref()).into_iter().zip(batch.columns().iter().cloned());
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
        let column = batch.column_by_name(LABELS).map_or_else(|| columns::get(batch, LABEL), Ok)?;
        let lists = column.as_list_opt::<i32>();
        let names = lists.map_or(column, |lists| lists.values()).as_string::<i32>();
        self.unlabelled += column.null_count();
        for name in names.iter().flatten() {
            if !self.classes.contains(name) && self.classes.len() < MAX_LISTED_CLASSES {
                self.classes.insert(name.to_owned());
            }
        }
        Ok(match lists {
            Some(_) if self.several => (LABELS, column.clone()),
            Some(lists) => {
                let only = |row| lists.is_valid(row).then(|| names.value(lists.offsets()[row] as usize));
                (LABEL, Arc::new((0..lists.len()).map(only).collect::<StringArray>()))
            }
            None => (LABEL, column.clone()),
        })
    }

    fn report(&self) {
        if self.empty > 0 {
            console::notice(format!("{} with an empty text", counted(self.empty, "row")));
        }
        if self.classes.is_empty() {
            return console::notice(
                "no row has a label; to train on a table, name its label column with --label",
            );
        }
        console::notice(format!(
            "{}; {} without a label",
            counted(self.classes.len(), "class"),
            counted(self.unlabelled, "row")
        ));
        let mut spellings: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
        for class in &self.classes {
            spellings.entry(crate::table::folded(class)).or_default().insert(class);
        }
        let clashes = spellings.into_values().filter(|spellings| spellings.len() > 1);
        let clashes: Vec<String> = clashes.map(|spellings| Vec::from_iter(spellings).join(" / ")).collect();
        if !clashes.is_empty() {
            console::warn(format!(
                "these labels differ only in case or spacing, and stay separate classes: {}",
                console::listed(clashes)
            ));
        }
    }
}
