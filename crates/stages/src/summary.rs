//! The record of a run that `--summary` asks for.

use std::path::Path;
use std::time::Instant;

use nix::sys::resource::{UsageWho, getrusage};
use quire_core::scratch::resolve;
use quire_core::{Fault, Result};
use quire_tables::{Account, Job, Output, also_in_use, files};
use serde::Serialize;

pub(crate) struct Summary {
    output: Output,
    started: Instant,
}

#[derive(Serialize)]
struct Record<'a> {
    stage: &'a str,
    version: &'a str,
    exit_code: u8,
    error: Option<&'a str>,
    seconds: f64,
    peak_memory_bytes: Option<u64>,
    #[serde(flatten)]
    account: Account,
}

impl Summary {
    /// Fails now, and not after the work, if the file cannot be written.
    ///
    /// It is written even where the stage fails before opening its files, so it must be none of
    /// `arguments`.
    pub fn begin(path: &Path, arguments: &[(&str, &Path)], job: &Job) -> Result<Self> {
        let clashes = |&(flag, other): &(&str, &Path)| match files::is_pipe(path) {
            true => flag == "output" && files::is_pipe(other),
            false => resolve(path).is_ok_and(|own| resolve(other).is_ok_and(|other| own == other)),
        };
        if arguments.iter().any(clashes) {
            return Err(also_in_use(path));
        }
        job.begin_account();
        Ok(Self {
            output: Output::create(path, job)?,
            started: Instant::now(),
        })
    }

    pub fn end(mut self, stage: &str, outcome: &Result<()>, job: &Job) -> Result<()> {
        let mut account = job.end_account();
        // A checkpoint is written, and then removed.
        account
            .outputs
            .retain(|file| Path::new(&file.path).exists());
        let failure = outcome
            .as_ref()
            .err()
            .filter(|error| error.fault != Fault::ClosedPipe);
        let record = Record {
            stage,
            version: env!("CARGO_PKG_VERSION"),
            exit_code: failure.map_or(0, |error| error.fault.exit_code()),
            error: failure.map(|error| error.message.as_str()),
            seconds: (self.started.elapsed().as_secs_f64() * 1e3).round() / 1e3,
            peak_memory_bytes: peak_memory(),
            account,
        };
        self.output
            .put(format!("{:#}\n", serde_json::json!(record)).as_bytes())?;
        self.output.commit()
    }
}

/// The most bytes that this process has had resident.
fn peak_memory() -> Option<u64> {
    // On Linux, getrusage also counts what the parent held when it started us.
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let own = status.lines().find_map(|line| {
        line.strip_prefix("VmHWM:")?
            .trim_end_matches("kB")
            .trim()
            .parse::<u64>()
            .ok()
    });
    let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
    own.map(|kilobytes| kilobytes * 1024)
        .or_else(|| Some(getrusage(UsageWho::RUSAGE_SELF).ok()?.max_rss() as u64 * unit))
}
