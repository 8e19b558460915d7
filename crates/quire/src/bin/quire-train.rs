use std::path::PathBuf;
use std::process::ExitCode;

use tables::flags::required;

/// Trains a model on the train rows of a features table, and saves it with its featurizer in one file.
///
/// Holds the table's features in memory.
#[derive(clap::Parser)]
#[command(name = "quire-train")]
struct Args {
    #[command(subcommand)]
    kind: models::Settings,
    /// A features table, or - for standard input
    #[arg(global = true)]
    table: Option<PathBuf>,
    /// The model file to write
    #[arg(short, long, global = true, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    common: models::Common,
}

fn main() -> ExitCode {
    quire::run(|args: Args| {
        let table = required(&args.table, "the features table")?;
        models::write(table, &args.kind, &args.common, required(&args.output, "-o FILE")?)
    })
}
