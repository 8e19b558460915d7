use std::path::PathBuf;
use std::process::ExitCode;

/// Draws same-author and different-author pairs from the test rows, to test a verifier. Authors take turns.
///
/// Holds the table's texts.
#[derive(clap::Parser)]
#[command(name = "quire-pair")]
struct Args {
    /// A documents table whose labels are authors, or - for standard input
    documents: PathBuf,
    #[command(flatten)]
    output: tables::Destination,
    #[command(flatten)]
    settings: split::pair::Settings,
}

fn main() -> ExitCode {
    quire::run(|args: Args| split::pair::write(&args.documents, &args.settings, &args.output))
}
