//! `quire-predict`: any table and a model file in, one answer for each row out.

mod args;
mod explanation;
mod open;
mod records;
mod request;
mod say;
mod table;
mod top;

use quire_core::{Error, Result, check};
use quire_tables::Job;

pub use self::args::Args;
use self::args::Layout;
use self::request::Request;
use crate::saved;

pub fn run(args: Args, job: &Job) -> Result<()> {
    check::count("--top", args.top, 1_000_000)?;
    check::share("--min-precision", args.min_precision)?;
    let (model, fingerprint) = saved::model(&args.model, job)?;
    let table = args.input.as_deref().zip(args.output.as_deref());
    if !model.featurizer().reads_only_text() && (table.is_none() || args.explain) {
        return Err(Error::usage(
            "this model was trained on a table's own vectors, and cannot read or explain text",
        )
        .hint("give it a table with that column"));
    }
    if model.is_verifier() && (args.top.is_some() || matches!(args.format, Some(Layout::Kaggle))) {
        return Err(Error::usage("a verifier has no classes to rank")
            .hint("leave out --top and --format kaggle"));
    }
    if matches!(args.format, Some(Layout::Kaggle))
        && (args.top.is_some() || args.explain || args.min_precision.is_some())
    {
        return Err(Error::usage("--format kaggle holds only probabilities")
            .hint("leave out --top, --explain and --min-precision"));
    }
    let abstention = args
        .min_precision
        .map(|precision| model.abstention(precision, job))
        .transpose()?;
    let request = Request {
        model: &model,
        args: &args,
        abstention,
        job,
    };
    match table {
        Some((input, output)) => request.write(fingerprint, input, output),
        None => request.say(),
    }
}
