//! The kinds of source.

use quire_core::{Result, Step, check};
use quire_tables::{Destination, Job};
use serde::Serialize;

use crate::options::Options;
use crate::{documents, folders, lines, mail, reuters, table};

#[derive(clap::Subcommand, Serialize)]
#[serde(untagged)]
pub enum Source {
    /// CSV, TSV, JSON Lines, a JSON array, Parquet or a workbook, gzipped or not
    Table(table::Settings),
    /// Reuters-21578 SGML: files, a folder of them, or the .tar.gz
    Reuters(reuters::Settings),
    /// One folder of e-mails per author, or a tar of them; keeps only what the author typed
    Mail(mail::Settings),
    /// One folder per label, with one file per document
    Folders(folders::Settings),
    /// One document a line: with a --labels file, a file per label, or fastText's __label__ marks
    Lines(lines::Settings),
}

/// Reads a source into a documents table.
pub fn write(source: &Source, options: &Options, output: &Destination, job: &Job) -> Result<()> {
    output.path()?;
    check::share("--max-rejects", options.max_rejects)?;
    let (kind, opened) = match source {
        Source::Table(settings) => ("table", settings.open(options, job)?),
        Source::Reuters(settings) => ("reuters", settings.open(options, job)?),
        Source::Mail(settings) => ("mail", settings.open(options, job)?),
        Source::Folders(settings) => ("folders", settings.open(options, job)?),
        Source::Lines(settings) => ("lines", settings.open(options, job)?),
    };
    let settings = serde_json::json!({ "source": source, "options": options });
    documents::write(
        opened,
        options,
        Step::new(&format!("ingest {kind}"), &settings, []),
        output,
        job,
    )
}
