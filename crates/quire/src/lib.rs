//! What every stage binary does round its one library call: flags in, exit code out.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use nix::sys::signal::{SigSet, Signal};
use tables::summary::Summary;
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
    /// Write a JSON record of the run, even one that fails: rows, time, peak memory and fingerprints
    #[arg(long, global = true, value_name = "FILE")]
    summary: Option<PathBuf>,
    /// Print a completion script for this shell, and do nothing else
    #[arg(long, value_name = "SHELL", exclusive = true)]
    completions: Option<clap_complete::Shell>,
}

/// Parses `Args` with the common flags, runs the stage and reports how it ended.
pub fn run<Args: clap::Parser>(stage: impl FnOnce(Args) -> Result<()>) -> ExitCode {
    use clap::{Args as _, FromArgMatches};
    let command = || Common::augment_args(Args::command()).version(env!("CARGO_PKG_VERSION"));
    let name = command().get_name().to_owned();
    // A kind is required for anything else, so this flag is looked for first.
    let lenient = command().subcommand_required(false).try_get_matches();
    if let Some(&shell) =
        lenient.as_ref().ok().and_then(|matches| matches.get_one::<clap_complete::Shell>("completions"))
    {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut command(), &name, &mut script);
        // clap_complete spells a name with a hyphen in two ways, and bash then finds no flags after a kind.
        let script = String::from_utf8_lossy(&script)
            .replace(&name.replace('-', "__subcmd__"), &name.replace('-', "__"));
        return conclude(console::print(&script));
    }
    let matches = command().get_matches();
    let common = Common::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let args = Args::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());

    // Past a limit on file size, a write should fail as on a full disk, and not kill the process.
    let _ = SigSet::from(Signal::SIGXFSZ).thread_block();
    console::set_quiet(common.quiet);
    if std::env::var_os("QUIRE_DEBUG").is_none() {
        // A panic is reported below, as an error.
        std::panic::set_hook(Box::new(|_| {}));
    }
    let summary = match common
        .summary
        .as_deref()
        .map(|path| Summary::begin(path, &other_arguments(&matches)))
        .transpose()
    {
        Ok(summary) => summary,
        Err(error) => return conclude(Err(error)),
    };
    let outcome = workers::catching(|| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(common.threads.unwrap_or(0))
            .build_global()
            .map_err(Error::internal)?;
        stage(args)
    });
    let stage =
        Vec::from_iter([name.trim_start_matches("quire-")].into_iter().chain(matches.subcommand_name()))
            .join(" ");
    let recorded = summary.map_or(Ok(()), |summary| summary.end(&stage, &outcome));
    conclude(outcome.and(recorded))
}

/// Every value on the command line but the summary's own, with the name of its flag.
fn other_arguments(matches: &clap::ArgMatches) -> Vec<(&str, &Path)> {
    let ids = matches.ids().map(clap::Id::as_str).filter(|&id| id != "summary");
    let values = ids.flat_map(|id| {
        matches.try_get_raw(id).ok().flatten().into_iter().flatten().map(move |value| (id, Path::new(value)))
    });
    values.chain(matches.subcommand().into_iter().flat_map(|(_, inner)| other_arguments(inner))).collect()
}

fn conclude(outcome: Result<()>) -> ExitCode {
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
