//! What every stage binary does round its one library call: flags in, exit code out.

use std::process::ExitCode;

use tables::{Error, Fault, Result, console, workers};

// The stages allocate and free large buffers on every thread, which the system allocator maps afresh each time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(clap::Args)]
#[command(next_help_heading = "Options of every stage")]
struct Common {
    /// How many threads to use; the result is the same on any number [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = tables::flags::count::<1024>)]
    threads: Option<usize>,
    /// Print only results, warnings and errors
    #[arg(long, short, global = true)]
    quiet: bool,
}

/// Parses `Args` with the common flags, runs the stage and reports how it ended.
pub fn run<Args: clap::Parser>(stage: impl FnOnce(Args) -> Result<()>) -> ExitCode {
    use clap::{Args as _, FromArgMatches};
    let matches = Common::augment_args(Args::command()).version(env!("CARGO_PKG_VERSION")).get_matches();
    let common = Common::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let args = Args::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());

    console::set_quiet(common.quiet);
    if std::env::var_os("QUIRE_DEBUG").is_none() {
        // A panic is reported below, as an error.
        std::panic::set_hook(Box::new(|_| {}));
    }
    let outcome = workers::catching(|| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(common.threads.unwrap_or(0))
            .build_global()
            .map_err(Error::internal)?;
        stage(args)
    });
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            if error.fault != Fault::ClosedPipe {
                console::to_stderr(&format!("error: {error}"));
            }
            error.fault.exit_code().into()
        }
    }
}

/// A path that may stand before or after the kind, which clap cannot require of such a flag.
pub fn required<'a>(path: &'a Option<std::path::PathBuf>, what: &str) -> Result<&'a std::path::Path> {
    path.as_deref().ok_or_else(|| Error::usage(format!("{what} is missing")).hint("--help shows the usage"))
}
