//! The predict stage: any table and a model file in, one answer for each row out.

mod explanation;
mod labels;
mod pairs;
mod say;
mod table;

use std::path::{Path, PathBuf};

use ingest::TextEncoding;
use ingest::table::LayoutFlags;
use tables::saved::Saved;
use tables::{Error, Format, Result, console, flags};

pub(crate) use self::labels::Labelled;
use crate::Model;
use crate::model::Head;

#[derive(clap::Args)]
pub struct Settings {
    /// Any table that ingest reads, a .txt file with one text a line, or - for standard input
    #[arg(required_unless_present_any = ["say", "file"], requires = "output")]
    input: Option<PathBuf>,
    /// Where to write: .parquet, .csv, .tsv, .jsonl, .txt (one label a line), or - for standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print the answer for this text; may be repeated. A verifier takes two
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, conflicts_with_all = ["input", "output"])]
    say: Vec<String>,
    /// As --say, for the text in a file. For a verifier, a folder of files is one side
    #[arg(long, value_name = "FILE", conflicts_with_all = ["input", "output"])]
    file: Vec<PathBuf>,
    /// Also give the K likeliest classes [default: 3 in a terminal, else only the answer]
    #[arg(long, value_name = "K", value_parser = flags::count::<1_000_000>)]
    top: Option<usize>,
    /// Also give the spans of the text that pushed toward and against the answer
    #[arg(long)]
    explain: bool,
    /// Answer only rows that held-out training rows say are right this often, and leave the rest null
    #[arg(long, value_name = "SHARE", value_parser = flags::share)]
    min_precision: Option<f64>,
    /// The output's format [default: by its extension; Arrow for standard output]
    #[arg(long, value_enum)]
    format: Option<Layout>,
    /// The text column, by name or position; may be repeated [default: those that training read, or text; for a
    /// verifier, text_a and text_b]
    #[arg(long, value_name = "COLUMN")]
    text: Vec<String>,
    /// The id column [default: the one that training read, or id]
    #[arg(long, value_name = "COLUMN")]
    id: Option<String>,
    /// The input's text encoding [default: detected]
    #[arg(long)]
    encoding: Option<TextEncoding>,
    #[command(flatten)]
    layout: LayoutFlags,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Layout {
    /// A predictions table
    Parquet,
    /// A predictions table as an Arrow IPC stream
    Arrow,
    /// The input's columns, with predicted and confidence
    Csv,
    /// As csv, with tabs
    Tsv,
    /// As csv, one JSON object a line
    Jsonl,
    /// One label a line
    Txt,
    /// CSV of id and one probability for each class
    Kaggle,
}

impl Layout {
    fn format(self) -> Format {
        match self {
            Self::Parquet => Format::Parquet,
            Self::Arrow => Format::Arrow,
            Self::Csv => Format::Csv,
            Self::Tsv => Format::Tsv,
            Self::Jsonl => Format::JsonLines,
            Self::Txt => Format::Lines,
            Self::Kaggle => Format::LiteralCsv,
        }
    }
}

pub fn run(model_path: &Path, settings: &Settings) -> Result<()> {
    let (model, fingerprint) = Model::load(model_path)?;
    let table = settings.input.as_deref().zip(settings.output.as_deref());
    if model.inputs.featurizer().is_none() && (table.is_none() || settings.explain) {
        return Err(Error::usage(
            "this model was trained on a table's own vectors, and cannot read or explain text",
        )
        .hint("give it a table with that column"));
    }
    if model.is_verifier() && (settings.top.is_some() || matches!(settings.format, Some(Layout::Kaggle))) {
        return Err(
            Error::usage("a verifier has no classes to rank").hint("leave out --top and --format kaggle")
        );
    }
    if matches!(settings.format, Some(Layout::Kaggle))
        && (settings.top.is_some() || settings.explain || settings.min_precision.is_some())
    {
        return Err(Error::usage("--format kaggle holds only probabilities")
            .hint("leave out --top, --explain and --min-precision"));
    }
    let job = Job { model: &model, settings, least_certainty: least_certainty(&model, settings)? };
    match table {
        Some((input, output)) => job.write(fingerprint, input, output),
        None => job.say(),
    }
}

#[derive(Clone, Copy)]
struct Job<'a> {
    model: &'a Model,
    settings: &'a Settings,
    /// A row whose answer is less certain than this gets none.
    least_certainty: f32,
}

fn least_certainty(model: &Model, settings: &Settings) -> Result<f32> {
    let precision = match (settings.min_precision, &model.head) {
        (None, Head::Pairs(verifier)) => return Ok(verifier.least_certainty),
        (None | Some(0.0), _) => return Ok(0.0),
        (Some(precision), _) => precision,
    };
    let best = model.precisions.best().ok_or_else(|| {
        Error::usage("this model had too few held-out rows to choose a threshold for --min-precision")
            .hint("train it on more rows or, for a network, with a larger --valid")
    })?;
    let threshold = model.precisions.threshold(precision);
    match threshold {
        Some(threshold) => console::notice(format!("answering from a certainty of {threshold:.3}")),
        None => console::warn(format!(
            "no row is answered: held-out rows assure a precision of {best:.3} at most, not {precision}"
        )),
    }
    Ok(threshold.unwrap_or(f32::INFINITY))
}
