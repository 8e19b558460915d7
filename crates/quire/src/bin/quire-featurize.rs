use std::path::PathBuf;
use std::process::ExitCode;

/// Fits a featurizer on the train rows, adds features to all rows, and saves the featurizer beside them.
///
/// Fitting holds the table's texts; transforming streams.
#[derive(clap::Parser)]
#[command(name = "quire-featurize")]
struct Args {
    #[command(subcommand)]
    kind: Kind,
    /// A documents table, split or not, or - for standard input
    #[arg(global = true)]
    documents: Option<PathBuf>,
    #[command(flatten)]
    output: tables::Destination,
    #[command(flatten)]
    common: featurize::Common,
}

#[derive(clap::Subcommand)]
enum Kind {
    #[command(flatten)]
    Fit(Box<featurize::Settings>),
    /// Transform new rows with the saved featurizer that --featurizer names
    Apply,
}

fn main() -> ExitCode {
    quire::run(|args: Args| {
        let documents = tables::flags::required(&args.documents, "the documents table")?;

        match &args.kind {
            Kind::Fit(settings) => featurize::write(documents, settings, &args.common, &args.output),
            Kind::Apply => featurize::apply(documents, &args.common, &args.output),
        }
    })
}
