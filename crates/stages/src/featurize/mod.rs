//! `quire-featurize`: from a table to a table with features.

mod kinds;
mod transform;
mod vector_files;

use std::path::{Path, PathBuf};
use std::time::Duration;

use indicatif::HumanDuration;
use quire_core::wording::counted;
use quire_core::{Documents, Error, Result, Side, Step};
use quire_features::Featurizer;
use quire_tables::columns::{self, TEXT};
use quire_tables::{
    ArrowStream, Destination, FeaturizerStamp, Job, Output, Table, commit_all, files, required,
};

use self::kinds::Kind;
pub(crate) use self::transform::note_cut_by_encoder;
use self::transform::{Rows, transform};
use crate::memory::MemoryFlag;
use crate::saved;

/// Its label, its side, its copy key and references to its text.
const HELD_PER_ROW: usize = 72;
const LONG_WAIT: Duration = Duration::from_secs(10);

/// Fits a featurizer on the train rows, adds features to all rows, and saves the featurizer beside
/// them.
///
/// Fitting holds the table's texts; transforming streams.
#[derive(clap::Parser)]
#[command(name = "quire-featurize")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    /// A documents table, split or not, or - for standard input
    #[arg(global = true)]
    documents: Option<PathBuf>,
    #[command(flatten)]
    output: Destination,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Subcommand)]
enum Command {
    #[command(flatten)]
    Fit(Box<Kind>),
    /// Transform new rows with the saved featurizer that --featurizer names
    Apply,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Options of every kind")]
struct Common {
    /// Where the featurizer is saved, or for `apply` read [default: the output, ending in
    /// .featurizer]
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
    fn export(&self, featurizer: &Featurizer, job: &Job) -> Result<Option<Output>> {
        let none = || {
            Error::usage("this featurizer has no word vectors to --export")
                .hint("word2vec and glove have them")
        };
        self.export
            .as_deref()
            .map(|path| vector_files::export(featurizer.vectors().ok_or_else(none)?, path, job))
            .transpose()
    }
}

pub fn run(args: Args, job: &Job) -> Result<()> {
    let documents = required(&args.documents, "the documents table")?;
    match args.command {
        Command::Fit(kind) => fit(documents, *kind, &args.common, &args.output, job),
        Command::Apply => apply(documents, &args.common, &args.output, job),
    }
}

/// Fits a featurizer on the training rows, and transforms all rows.
fn fit(input: &Path, kind: Kind, common: &Common, output: &Destination, job: &Job) -> Result<()> {
    let mut files_read = Vec::new();
    let settings = kind.settings(&mut files_read, job)?;
    settings.check()?;
    let table = Table::open_documents(input, job)?;
    let featurizer_output = Output::create(
        &saved::featurizer_beside(output.path()?, common.featurizer.as_deref())?,
        job,
    )?;
    let labels = table.labels()?.filter(|labels| !labels.classes.is_empty());
    let rows = Side::training_rows(
        &table.name().to_string(),
        table.rows(),
        table.sides()?.as_deref(),
        labels.as_ref(),
    )?;
    let featurizer = {
        let held = table.size_of(TEXT).1 + table.rows() * HELD_PER_ROW;
        let shrink = "fit on a sample and use `quire-featurize apply` on the rest";
        let context = common
            .memory
            .limit(job)
            .reserve(held, "holding the texts", shrink)?;
        let chunks = table.strings(TEXT)?;
        let texts: Vec<&str> = chunks.iter().flat_map(columns::texts).collect();
        crate::memory::check_text(
            texts.iter().map(|text| text.len()).max().unwrap_or(0),
            &context,
        )?;
        let training = Vec::from_iter(rows.iter().map(|&row| texts[row]));
        let documents = labels
            .map(|labels| labels.select(&rows))
            .into_iter()
            .fold(Documents::new(&training), Documents::with_labels);
        let featurizer = Featurizer::fit(settings, &documents, &context)?;
        forewarn(&featurizer, &texts, job)?;
        featurizer
    };
    for view in featurizer.views() {
        let (name, shape, rows) = (view.name(), view.shape().name(), counted(rows.len(), "row"));
        let origin = view
            .encoder()
            .map_or(format!("fitted on {rows}"), |encoder| {
                format!("from {}", encoder.name())
            });
        job.notice(format!("{name}: {shape}, {} wide, {origin}", view.width()));
    }
    let encoded = featurizer.encode()?;
    let stamp = FeaturizerStamp {
        fingerprint: encoded.fingerprint.clone(),
        fitted_here: true,
    };
    let (saved, exported) = (
        featurizer_output.put_saved(encoded)?,
        common.export(&featurizer, job)?,
    );
    let (recipe, inputs) = (
        &featurizer.recipes()[0],
        [table.fingerprint.clone()].into_iter().chain(files_read),
    );
    let mut record = serde_json::json!({ "settings": recipe.settings });
    if let Some(omission) = &recipe.omission {
        record["note"] = omission.to_string().into();
    }
    let step = Step::new(&format!("featurize {}", recipe.kind), &record, inputs);
    let features = transform(Rows::of(&table), &featurizer, step, stamp, output, job)?;
    // The table comes last, so that it is never newer than a featurizer that it does not match.
    commit_all(exported.into_iter().chain([saved, features]))
}

/// Says how long the encoders will take, before any long wait.
fn forewarn(featurizer: &Featurizer, texts: &[&str], job: &Job) -> Result<()> {
    let times = featurizer
        .encoders()
        .map(|encoder| encoder.expected_time(texts));
    let expected: Duration = times.sum::<Result<_>>()?;
    if expected > LONG_WAIT {
        let is_auto = featurizer
            .views()
            .iter()
            .any(|view| view.encoder().is_none());
        let cure = if is_auto {
            "; --encoder none skips it"
        } else {
            ""
        };
        job.notice(format!(
            "encoding will take about {}{cure}",
            HumanDuration(expected)
        ));
    }
    Ok(())
}

/// Transforms all rows with a featurizer that was fitted earlier.
fn apply(input: &Path, common: &Common, output: &Destination, job: &Job) -> Result<()> {
    let missing =
        || Error::usage("apply needs a fitted featurizer").hint("name it with --featurizer FILE");
    let featurizer_path = common.featurizer.as_deref().ok_or_else(missing)?;
    let (featurizer, fingerprint) = saved::featurizer(featurizer_path, job)?;
    let rows = if files::is_pipe(input) {
        Rows::arriving(ArrowStream::at(input, job)?)
    } else {
        Rows::of(&Table::open_documents(input, job)?)
    };
    let step = Step::new(
        "featurize apply",
        &(),
        [rows.fingerprint.clone(), fingerprint.clone()],
    );
    let features = transform(
        rows,
        &featurizer,
        step,
        FeaturizerStamp {
            fingerprint,
            fitted_here: false,
        },
        output,
        job,
    )?;
    commit_all(
        common
            .export(&featurizer, job)?
            .into_iter()
            .chain([features]),
    )
}
