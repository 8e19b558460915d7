//! `quire-ingest`.

use quire_core::Result;
use quire_ingest::{Options, Source};
use quire_tables::{Destination, Job};

/// Reads labelled text into a documents table: id, text, label or labels, and the source's other
/// columns.
///
/// Tables and lines stream, holding one hash for each id. A document may be up to 64 MB.
#[derive(clap::Parser)]
#[command(name = "quire-ingest")]
pub struct Args {
    #[command(subcommand)]
    source: Source,
    #[command(flatten)]
    output: Destination,
    #[command(flatten)]
    options: Options,
}

pub fn run(args: Args, job: &Job) -> Result<()> {
    quire_ingest::write(&args.source, &args.options, &args.output, job)
}
