use std::path::PathBuf;
use std::process::ExitCode;

/// Scores predictions on each split, with intervals and a trivial baseline.
///
/// Holds a few numbers for each row, not its probabilities. With --report or --audit it also holds the texts.
#[derive(clap::Parser)]
#[command(name = "quire-evaluate")]
struct Args {
    /// One or more predictions tables
    #[arg(required = true)]
    predictions: Vec<PathBuf>,
    #[command(flatten)]
    settings: evaluate::Settings,
}

fn main() -> ExitCode {
    quire::run(|args: Args| evaluate::write(&args.predictions, &args.settings))
}
