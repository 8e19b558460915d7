use std::path::PathBuf;
use std::process::ExitCode;

/// Says what is in a table, a featurizer or a model, and how it was made.
#[derive(clap::Parser)]
#[command(name = "quire-inspect")]
struct Args {
    /// Any file that a stage wrote, or any Parquet table
    file: PathBuf,
    #[command(flatten)]
    settings: inspect::Settings,
}

fn main() -> ExitCode {
    quire::run(|args: Args| inspect::print(&args.file, &args.settings))
}
