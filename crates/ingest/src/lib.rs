//! Turns each source format into a documents table.

mod chunk;
mod decode;
mod documents;
mod ledger;
mod rows;
mod tree;
mod window;

use std::path::PathBuf;

use serde::Serialize;
use tables::{Destination, Result, Step};

pub use decode::{TextEncoding, open_bytes, read_text};
pub use documents::{MAX_DOCUMENT_BYTES, TOO_LONG};
pub use lines::plain_lines;
use rows::Documents;

/// A source is one module with a `Settings` that has `open`, and one line here.
macro_rules! sources {
    ($($(#[$help:meta])* $variant:ident => $visibility:vis $module:ident,)*) => {
        $($visibility mod $module;)*

        #[derive(clap::Subcommand, Serialize)]
        #[serde(untagged)]
        pub enum Source {
            $($(#[$help])* $variant($module::Settings),)*
        }

        impl Source {
            fn open(&self, options: &Options) -> Result<(&'static str, Documents)> {
                match self {
                    $(Self::$variant(settings) => Ok((stringify!($module), settings.open(options)?)),)*
                }
            }
        }
    };
}

sources! {
    /// CSV, TSV, JSON Lines, a JSON array, Parquet or a workbook, gzipped or not
    Table => pub table,
    /// Reuters-21578 SGML: files, a folder of them, or the .tar.gz
    Reuters => reuters,
    /// One folder of e-mails per author, or a tar of them; keeps only what the author typed
    Mail => mail,
    /// One folder per label, with one file per document
    Folders => folders,
    /// One document a line: with a --labels file, a file per label, or fastText's __label__ marks
    Lines => lines,
}

/// What every source honours.
#[derive(clap::Args, Serialize)]
#[command(next_help_heading = "Options of every source")]
pub struct Options {
    /// The text encoding, such as utf-8, windows-1252 or utf-16le [default: detected]
    #[arg(long, global = true)]
    encoding: Option<TextEncoding>,
    /// Cut each text into passages of at most N characters, with the source document as `group`
    #[arg(long, global = true, value_name = "N")]
    chunk: Option<std::num::NonZeroUsize>,
    /// Drop Project Gutenberg's header and licence from texts that have them
    #[arg(long, global = true)]
    strip_gutenberg: bool,
    /// Go on past bad rows, and write every row that was set aside to FILE, with its place and reason
    #[arg(long, global = true, value_name = "FILE")]
    #[serde(skip)]
    rejects: Option<PathBuf>,
    /// With --rejects, the share of bad rows past which the run fails [default: 0.05, or 5 rows if that is more]
    #[arg(long, global = true, value_name = "SHARE", requires = "rejects", value_parser = tables::flags::share)]
    #[serde(skip)]
    max_rejects: Option<f64>,
}

pub fn write(source: &Source, options: &Options, output: &Destination) -> Result<()> {
    output.path()?;
    let (kind, documents) = source.open(options)?;
    let settings = serde_json::json!({ "source": source, "options": options });
    let step = Step::new(&format!("ingest {kind}"), &settings, []);
    documents::write(documents, options, step, output)
}
