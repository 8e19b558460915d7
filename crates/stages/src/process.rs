//! What every binary does round its command: flags in, exit code out.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{ArgMatches, Args as _, FromArgMatches};
use nix::sys::signal::{SigSet, Signal};
use quire_core::{Context, Error, Fault, Result, catching, check};
use quire_tables::Job;

use crate::summary::Summary;
use crate::terminal;

// The stages allocate and free large buffers on every thread, which the system allocator maps
// afresh each time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(clap::Args)]
#[command(next_help_heading = "Options of every stage")]
struct Common {
    /// How many threads to use; the result is the same on any number [default: all cores]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<usize>,
    /// Print only results, warnings and errors
    #[arg(long, short, global = true)]
    quiet: bool,
    /// Write a JSON record of the run, even one that fails: rows, time, peak memory and
    /// fingerprints
    #[arg(long, global = true, value_name = "FILE")]
    summary: Option<PathBuf>,
    /// Print a completion script for this shell, and do nothing else
    #[arg(long, value_name = "SHELL", exclusive = true)]
    completions: Option<clap_complete::Shell>,
}

/// Parses `Args` with the common flags, runs the command and reports how it ended.
pub fn main<Args: clap::Parser>(run: impl FnOnce(Args, &Job) -> Result<()>) -> ExitCode {
    let define = || Common::augment_args(Args::command()).version(env!("CARGO_PKG_VERSION"));
    let mut command = define();
    let name = command.get_name().to_owned();
    let parsed = command.try_get_matches_from_mut(std::env::args_os());
    // --completions needs no kind, though everything else does.
    let lenient = parsed
        .is_err()
        .then(|| define().subcommand_required(false).try_get_matches().ok())
        .flatten();
    if let Some(&shell) = parsed
        .as_ref()
        .ok()
        .or(lenient.as_ref())
        .and_then(|matches| matches.get_one("completions"))
    {
        return conclude(terminal::print(&completions(shell, define(), &name)));
    }
    let matches = parsed.unwrap_or_else(|error| error.exit());
    let common = Common::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let args = Args::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    // Past a limit on file size, a write should fail as on a full disk, and not kill the process.
    let _ = SigSet::from(Signal::SIGXFSZ).thread_block();
    let debug = std::env::var_os("QUIRE_DEBUG").is_some();
    if !debug {
        // A panic is reported below, as an error.
        std::panic::set_hook(Box::new(|_| {}));
    }
    let job = Job::new(Context::new().on_event(terminal::listener(common.quiet, debug)));
    let begin = |path| Summary::begin(path, &other_arguments(&matches), &job);
    let summary = match common.summary.as_deref().map(begin).transpose() {
        Ok(summary) => summary,
        Err(error) => return conclude(Err(error)),
    };
    let outcome = catching(|| {
        check::count("--threads", common.threads, 1024)?;
        // The process is the command's alone, so reading, writing and the library all share its one
        // pool.
        rayon::ThreadPoolBuilder::new()
            .num_threads(common.threads.unwrap_or(0))
            .build_global()
            .map_err(Error::internal)?;
        run(args, &job)
    });
    let stage = Vec::from_iter(
        [name.trim_start_matches("quire-")]
            .into_iter()
            .chain(matches.subcommand_name()),
    )
    .join(" ");
    let recorded = summary.map_or(Ok(()), |summary| summary.end(&stage, &outcome, &job));
    conclude(outcome.and(recorded))
}

fn completions(shell: clap_complete::Shell, mut command: clap::Command, name: &str) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, name, &mut script);
    // clap_complete spells a name with a hyphen in two ways, and bash then finds no flags after a
    // kind.
    String::from_utf8_lossy(&script)
        .replace(&name.replace('-', "__subcmd__"), &name.replace('-', "__"))
}

/// Every value on the command line but the summary's own, with the name of its flag.
fn other_arguments(matches: &ArgMatches) -> Vec<(&str, &Path)> {
    let ids = matches
        .ids()
        .map(clap::Id::as_str)
        .filter(|&id| id != "summary");
    let values = ids.flat_map(|id| {
        matches
            .try_get_raw(id)
            .ok()
            .flatten()
            .into_iter()
            .flatten()
            .map(move |value| (id, Path::new(value)))
    });
    values
        .chain(
            matches
                .subcommand()
                .into_iter()
                .flat_map(|(_, inner)| other_arguments(inner)),
        )
        .collect()
}

fn conclude(outcome: Result<()>) -> ExitCode {
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            if error.fault != Fault::ClosedPipe {
                terminal::to_stderr(&format!("error: {error}"));
            }
            error.fault.exit_code().into()
        }
    }
}
