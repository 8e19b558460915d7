//! The flags of `quire-predict`.

use std::path::PathBuf;

use quire_ingest::TextEncoding;
use quire_ingest::table::LayoutFlags;
use quire_tables::Format;

/// Answers each row of a table, or a text on the command line, with nothing but the model file.
///
/// Streams: it holds the model and a batch of rows for each thread.
#[derive(clap::Parser)]
#[command(name = "quire-predict")]
pub struct Args {
    /// A model that quire-train wrote
    pub(super) model: PathBuf,
    /// Any table that ingest reads, a .txt file with one text a line, or - for standard input
    #[arg(required_unless_present_any = ["say", "file"], requires = "output")]
    pub(super) input: Option<PathBuf>,
    /// Where to write: .parquet, .csv, .tsv, .jsonl, .txt (one label a line), or - for standard
    /// output
    #[arg(short, long, value_name = "FILE")]
    pub(super) output: Option<PathBuf>,
    /// Print the answer for this text; may be repeated. A verifier takes two
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, conflicts_with_all = ["input", "output"])]
    pub(super) say: Vec<String>,
    /// As --say, for the text in a file. For a verifier, a folder of files is one side
    #[arg(long, value_name = "FILE", conflicts_with_all = ["input", "output"])]
    pub(super) file: Vec<PathBuf>,
    /// Also give the K likeliest classes [default: 3 in a terminal, else only the answer]
    #[arg(long, value_name = "K")]
    pub(super) top: Option<usize>,
    /// Also give the spans of the text that pushed toward and against the answer
    #[arg(long)]
    pub(super) explain: bool,
    /// Answer only rows that held-out training rows say are right this often, and leave the rest
    /// null
    #[arg(long, value_name = "SHARE")]
    pub(super) min_precision: Option<f64>,
    /// The output's format [default: by its extension; Arrow for standard output]
    #[arg(long, value_enum)]
    pub(super) format: Option<Layout>,
    /// The text column, by name or position; may be repeated [default: those that training read,
    /// or text; for a verifier, text_a and text_b]
    #[arg(long, value_name = "COLUMN")]
    pub(super) text: Vec<String>,
    /// The id column [default: the one that training read, or id]
    #[arg(long, value_name = "COLUMN")]
    pub(super) id: Option<String>,
    /// The input's text encoding [default: detected]
    #[arg(long)]
    pub(super) encoding: Option<TextEncoding>,
    #[command(flatten)]
    pub(super) layout: LayoutFlags,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum Layout {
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
    pub fn format(self) -> Format {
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
