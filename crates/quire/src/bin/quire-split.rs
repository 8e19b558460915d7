use std::path::PathBuf;
use std::process::ExitCode;

/// Adds `split`: train, valid or test. Stratified, with copies of a text and rows of one `group` on one side.
///
/// Reads the table twice, and holds a few numbers for each row, not its text.
#[derive(clap::Parser)]
#[command(name = "quire-split")]
struct Args {
    /// A documents table, or - for standard input
    documents: PathBuf,
    #[command(flatten)]
    output: tables::Destination,
    #[command(flatten)]
    settings: split::Settings,
}

fn main() -> ExitCode {
    quire::run(|args: Args| split::write(&args.documents, &args.settings, &args.output))
}
