use std::path::PathBuf;
use std::process::ExitCode;

/// Answers each row of a table, or a text on the command line, with nothing but the model file.
///
/// Streams: it holds the model and a batch of rows for each thread.
#[derive(clap::Parser)]
#[command(name = "quire-predict")]
struct Args {
    /// A model that quire-train wrote
    model: PathBuf,
    #[command(flatten)]
    settings: models::predict::Settings,
}

fn main() -> ExitCode {
    quire::run(|args: Args| models::predict::run(&args.model, &args.settings))
}
