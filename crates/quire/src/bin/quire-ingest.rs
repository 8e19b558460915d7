use std::process::ExitCode;

/// Reads labelled text into a documents table: id, text, label or labels, and the source's other columns.
///
/// Tables and lines stream, holding one hash for each id. A document may be up to 64 MB.
#[derive(clap::Parser)]
#[command(name = "quire-ingest")]
struct Args {
    #[command(subcommand)]
    source: ingest::Source,
    #[command(flatten)]
    output: tables::Destination,
    #[command(flatten)]
    options: ingest::Options,
}

fn main() -> ExitCode {
    quire::run(|args: Args| ingest::write(&args.source, &args.options, &args.output))
}
