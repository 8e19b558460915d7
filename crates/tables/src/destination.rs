//! The flags that say where a table goes.

use std::path::Path;

use arrow_schema::Schema;
use quire_core::{Error, Result};

use crate::job::Job;
use crate::metadata::Metadata;
use crate::writer::{Format, TableWriter};

/// Where a stage writes its table. The flags may stand before or after a kind, so clap cannot
/// require them.
#[derive(clap::Args)]
pub struct Destination {
    /// The table to write, or - for standard output
    #[arg(short, long, global = true, value_name = "FILE")]
    output: Option<std::path::PathBuf>,
    /// The table's format [default: by its extension; Arrow for standard output]
    #[arg(long, global = true, value_enum)]
    format: Option<Format>,
}

impl Destination {
    pub fn path(&self) -> Result<&Path> {
        required(&self.output, "-o FILE")
    }

    pub fn format(&self) -> Result<Format> {
        Ok(self.format.unwrap_or(Format::of(self.path()?)))
    }

    pub fn create(&self, schema: &Schema, metadata: Metadata, job: &Job) -> Result<TableWriter> {
        TableWriter::create_as(self.format()?, self.path()?, schema, metadata, job)
    }
}

/// A path that may stand before or after the kind, which clap cannot require of such a flag.
pub fn required<'a>(path: &'a Option<std::path::PathBuf>, what: &str) -> Result<&'a Path> {
    path.as_deref()
        .ok_or_else(|| Error::usage(format!("{what} is missing")).hint("--help shows the usage"))
}
