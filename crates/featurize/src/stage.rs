//! The featurize stage: from a table to a table with features.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use arrow_array::RecordBatch;
use arrow_schema::{Schema, SchemaRef};
use tables::columns::{self, TEXT};
use tables::console::{self, counted};
use tables::files::{self, Output};
use tables::memory::MemoryFlag;
use tables::saved::Saved;
use tables::{
    ArrowStream, Batches, DenseRows, Destination, Error, Features, FeaturizerStamp, Format, Labels, Metadata,
    Result, Shape, Side, Step, Table,
};

use crate::{Featurizer, Settings};

/// Text for one row group. Its features can be fifty times as large.
const PIECE_BYTES: usize = 1 << 17;
const ROW_COST: usize = 32;
/// Its label, its side, its copy key and references to its text.
const HELD_PER_ROW: usize = 72;

/// What every kind honours.
#[derive(clap::Args)]
#[command(next_help_heading = "Options of every kind")]
pub struct Common {
    /// Where the featurizer is saved, or for `apply` read [default: the output, ending in .featurizer]
    #[arg(long, global = true, value_name = "FILE")]
    featurizer: Option<PathBuf>,
    /// Also write the word vectors in word2vec's format: binary for .bin, else text
    #[arg(long, global = true, value_name = "FILE")]
    export: Option<PathBuf>,
    /// The same seed gives the same features
    #[arg(long, global = true, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    memory: MemoryFlag,
}

impl Common {
    fn export(&self, featurizer: &Featurizer) -> Result<Option<Output>> {
        let none = || {
            Error::usage("this featurizer has no word vectors to --export")
                .hint("word2vec and glove have them")
        };
        self.export.as_deref().map(|path| featurizer.vectors().ok_or_else(none)?.export(path)).transpose()
    }
}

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
pub fn write(input: &Path, settings: &Settings, common: &Common, output: &Destination) -> Result<()> {
    let table = Table::open_documents(input)?;
    let featurizer_output = Output::create(&beside(output.path()?, common.featurizer.as_deref())?)?;
    let labels = Labels::read(&table)?.filter(|labels| !labels.classes.is_empty());
    let rows = Side::training_rows(&table, labels.as_ref())?;
    let featurizer = {
        let held = table.size_of(TEXT).1 + table.rows() * HELD_PER_ROW;
        let budget = common.memory.budget().take(
            held,
            "holding the texts",
            "fit on a sample and use `quire-featurize apply` on the rest",
        )?;
        let chunks = table.strings(TEXT)?;
        let texts: Vec<&str> = chunks.iter().flat_map(columns::texts).collect();
        let training: Vec<&str> = rows.iter().map(|&row| texts[row]).collect();
        Featurizer::fit(settings, &training, common.seed, budget)?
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
    let exported = common.export(&featurizer)?;
    let recorded =
        serde_json::json!({ "settings": serde_json::json!(settings)[settings.kind()], "seed": common.seed });
    let step = Step::new(
        &format!("featurize {}", settings.kind()),
        &recorded,
        [&table.fingerprint].into_iter().chain(featurizer.files()).cloned(),
    );
    let features = transform(
        Rows::of(&table),
        &featurizer,
        step,
        FeaturizerStamp { fingerprint, fitted_here: true },
        output,
    )?;
    // The table comes last, so that it is never newer than a featurizer that it does not match.
    files::commit_all(exported.into_iter().chain([saved, features]))
}

/// Transforms all rows with a featurizer that was fitted earlier.
pub fn apply(input: &Path, common: &Common, output: &Destination) -> Result<()> {
    let missing = || Error::usage("apply needs a fitted featurizer").hint("name it with --featurizer FILE");
    let featurizer_path = common.featurizer.as_deref().ok_or_else(missing)?;
    let (featurizer, fingerprint) = Featurizer::load(featurizer_path)?;
    let rows = if files::is_pipe(input) {
        Rows::arriving(ArrowStream::at(input)?)
    } else {
        Rows::of(&Table::open_documents(input)?)
    };
    let step = Step::new("featurize apply", &(), [rows.fingerprint.clone(), fingerprint.clone()]);
    let features =
        transform(rows, &featurizer, step, FeaturizerStamp { fingerprint, fitted_here: false }, output)?;
    files::commit_all(common.export(&featurizer)?.into_iter().chain([features]))
}

/// The rows to transform, without any features that they had.
struct Rows {
    schema: SchemaRef,
    metadata: Metadata,
    fingerprint: String,
    count: Option<usize>,
    batches: Batches,
}

impl Rows {
    fn of(table: &Table) -> Self {
        let carried = table.names_without_features();
        Self {
            schema: table.schema_of(&carried),
            metadata: table.metadata.clone(),
            fingerprint: table.fingerprint.clone(),
            count: Some(table.rows()),
            batches: table.stream(&carried),
        }
    }

    fn arriving(ArrowStream { schema, metadata, batches }: ArrowStream) -> Self {
        let carried = schema.fields().iter().filter(|field| !columns::holds_features(field));
        let schema = SchemaRef::new(Schema::new(Vec::from_iter(carried.cloned())));
        let narrow = schema.clone();
        let batches = Box::new(batches.map(move |batch| columns::conform(&batch?, &narrow)));
        Self { schema, metadata, fingerprint: "stream".into(), count: None, batches }
    }
}

fn transform(
    rows: Rows,
    featurizer: &Featurizer,
    step: Step,
    mut stamp: FeaturizerStamp,
    output: &Destination,
) -> Result<Output> {
    let (views, seen) = (featurizer.views(), AtomicUsize::new(0));
    let flat = matches!(output.format()?, Format::Csv | Format::Tsv);
    if flat && views.iter().any(|view| view.shape != Shape::Dense) {
        return Err(
            Error::usage("only dense features can be written as CSV").hint("add --svd N, or write .parquet")
        );
    }
    let progress = console::progress("featurizing", rows.count);
    let add_features = |batch: RecordBatch| {
        let texts = columns::strings(&batch, TEXT)?;
        let texts: Vec<&str> = columns::texts(&texts).collect();
        if !stamp.fitted_here {
            seen.fetch_add(
                texts.iter().filter(|text| featurizer.fitted_on.contains(text)).count(),
                Ordering::Relaxed,
            );
        }
        let features = featurizer.transform(&texts);
        progress.inc(texts.len() as u64);
        match features.first().and_then(Features::dense) {
            Some(dense) if flat => spread(&batch, dense),
            _ => columns::with(
                &batch,
                views
                    .iter()
                    .map(|view| view.column.as_str())
                    .zip(features.into_iter().map(Features::into_column)),
            ),
        }
    };
    let schema = add_features(RecordBatch::new_empty(rows.schema))?.schema();
    let mut metadata = rows.metadata.followed_by(step);
    metadata.featurizer = Some(stamp.clone());
    let mut writer = output.create(&schema, metadata)?;
    writer.write(columns::cut_by_text(rows.batches, PIECE_BYTES, ROW_COST), add_features)?;
    // A few stock phrases recur in any new data, and do not make it the old.
    stamp.fitted_here |= 10 * seen.into_inner() > writer.rows();
    tables::summary::rows(writer.rows(), writer.rows(), 0);
    writer.metadata.featurizer = Some(stamp);
    writer.finish()
}

/// For a spreadsheet: the label and the split, then one column for each dimension.
fn spread(batch: &RecordBatch, dense: &DenseRows) -> Result<RecordBatch> {
    let kept = [columns::LABEL, columns::LABELS, columns::SPLIT]
        .into_iter()
        .filter_map(|name| Some((name.to_owned(), batch.column_by_name(name)?.clone())));
    let dimension = |index: usize| {
        let values = arrow_array::Float32Array::from_iter_values(dense.rows().map(|row| row[index]));
        (format!("dimension_{}", index + 1), std::sync::Arc::new(values) as arrow_array::ArrayRef)
    };
    columns::batch(batch.num_rows(), kept.chain((0..dense.width).map(dimension)))
}
