//! The featurize stage: from a table to a table with features.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use arrow_array::RecordBatch;
use tables::columns::{self, TEXT};
use tables::console::{self, counted};
use tables::files::{self, Output};
use tables::saved::Saved;
use tables::{Error, FeaturizerStamp, Labels, Result, Side, Step, Table, TableWriter};

use crate::{Featurizer, Settings};

/// Text for one row group. Its features can be fifty times as large.
const PIECE_BYTES: usize = 1 << 17;
const ROW_COST: usize = 32;

/// Where the featurizer of a features table lies, unless `named`.
pub fn beside(features: &Path, named: Option<&Path>) -> Result<PathBuf> {
    match named {
        Some(path) => Ok(path.to_owned()),
        None if files::is_pipe(features) => {
            Err(Error::usage("features in a pipe have no place beside them for their featurizer")
                .hint("name one with --featurizer FILE"))
        }
        None => Ok(features.with_extension("featurizer")),
    }
}

/// Fits a featurizer on the training rows, and transforms all rows.
pub fn write(input: &Path, settings: &Settings, output: &Path, featurizer_path: Option<&Path>) -> Result<()> {
    let table = Table::open_documents(input)?;
    let featurizer_output = Output::create(&beside(output, featurizer_path)?)?;
    let labels = Labels::read(&table)?.filter(|labels| !labels.classes.is_empty());
    let rows = Side::training_rows(&table, labels.as_ref())?;
    let featurizer = {
        let chunks = table.strings(TEXT)?;
        let texts: Vec<&str> = chunks.iter().flat_map(columns::texts).collect();
        let training: Vec<&str> = rows.iter().map(|&row| texts[row]).collect();
        Featurizer::fit(settings, &training).map_err(|error| error.within(table.name()))?
    };
    for view in featurizer.views() {
        console::notice(format!(
            "{}: {}, {} wide, fitted on {}",
            view.column,
            view.shape.name(),
            view.width,
            counted(rows.len(), "row")
        ));
    }
    let (saved, fingerprint) = featurizer.save(featurizer_output)?;
    let recorded = serde_json::json!(settings)[settings.kind()].take();
    let step = Step::new(&format!("featurize {}", settings.kind()), &recorded, [table.fingerprint.clone()]);
    let features =
        transform(&table, &featurizer, step, FeaturizerStamp { fingerprint, fitted_here: true }, output)?;
    // The table comes last, so that it is never newer than a featurizer that it does not match.
    files::commit_all([saved, features])
}

/// Transforms all rows with a featurizer that was fitted earlier.
pub fn apply(input: &Path, featurizer_path: &Path, output: &Path) -> Result<()> {
    let (featurizer, fingerprint) = Featurizer::load(featurizer_path)?;
    let table = Table::open_documents(input)?;
    let step = Step::new("featurize apply", &(), [table.fingerprint.clone(), fingerprint.clone()]);
    transform(&table, &featurizer, step, FeaturizerStamp { fingerprint, fitted_here: false }, output)?
        .commit()
}

fn transform(
    table: &Table,
    featurizer: &Featurizer,
    step: Step,
    mut stamp: FeaturizerStamp,
    output: &Path,
) -> Result<Output> {
    let (views, seen) = (featurizer.views(), AtomicUsize::new(0));
    let progress = console::progress("featurizing", Some(table.rows()));
    let add_features = |batch: RecordBatch| {
        let texts = columns::strings(&batch, TEXT)?;
        let texts: Vec<&str> = columns::texts(&texts).collect();
        if !stamp.fitted_here {
            seen.fetch_add(
                texts.iter().filter(|text| featurizer.fitted_on.contains(text)).count(),
                Ordering::Relaxed,
            );
        }
        let features = featurizer.transform(&texts).into_iter().map(tables::Features::into_column);
        progress.inc(texts.len() as u64);
        columns::with(&batch, views.iter().map(|view| view.column.as_str()).zip(features))
    };
    let carried = table.names_without_features();
    let schema = add_features(RecordBatch::new_empty(table.schema_of(&carried)))?.schema();
    let mut metadata = table.metadata.followed_by(step);
    metadata.featurizer = Some(stamp.clone());
    let mut writer = TableWriter::create(output, &schema, metadata)?;
    writer.write(columns::cut_by_text(table.stream(&carried), PIECE_BYTES, ROW_COST), add_features)?;
    // A few stock phrases recur in any new data, and do not make it the old.
    stamp.fitted_here |= 10 * seen.into_inner() > table.rows();
    writer.metadata.featurizer = Some(stamp);
    writer.finish()
}
