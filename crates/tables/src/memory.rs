//! The memory that fitting may use. A stage works out what it needs from the sizes of its input, and refuses
//! before it starts. Nothing that it computes depends on the budget.

use indicatif::HumanBytes;
use nix::sys::resource::{Resource, UsageWho, getrlimit, getrusage};

use crate::{Error, Result, flags};

/// Of what the machine or container allows. The rest is for the program itself and for its neighbours.
const DEFAULT_SHARE: f64 = 0.85;

#[derive(clap::Args)]
pub struct MemoryFlag {
    /// The most memory to fit in, such as 4G; it never changes the result [default: 85% of what the machine or
    /// container allows]
    #[arg(long, global = true, value_name = "SIZE", value_parser = flags::bytes)]
    memory: Option<usize>,
}

impl MemoryFlag {
    pub fn budget(&self) -> Budget {
        Budget { total: self.memory.unwrap_or_else(|| (allowed() as f64 * DEFAULT_SHARE) as usize), held: 0 }
    }
}

#[derive(Clone, Copy)]
pub struct Budget {
    total: usize,
    held: usize,
}

impl Budget {
    /// For work whose size is bounded by other means.
    pub const UNLIMITED: Self = Self { total: usize::MAX, held: 0 };

    /// The budget once `bytes` more are held, or a refusal that names `work` and how to `shrink` it.
    pub fn take(self, bytes: usize, work: &str, shrink: &str) -> Result<Self> {
        let held = self.held.saturating_add(bytes);
        if std::env::var_os("QUIRE_DEBUG").is_some() {
            crate::console::to_stderr(&format!("{work} needs about {}", HumanBytes(held as u64)));
        }
        if held <= self.total {
            return Ok(Self { held, ..self });
        }
        let (needed, allowed) = (HumanBytes(held as u64), HumanBytes(self.total as u64));
        Err(Error::usage(format!("{work} needs about {needed} of memory, and the budget is {allowed}"))
            .hint(format!("raise --memory if the machine has more, or {shrink}")))
    }

    pub fn left(self) -> usize {
        self.total - self.held
    }
}

/// The least of the machine's memory, the container's limit and the process's own.
fn allowed() -> u64 {
    let wanted =
        sysinfo::RefreshKind::nothing().with_memory(sysinfo::MemoryRefreshKind::nothing().with_ram());
    let system = sysinfo::System::new_with_specifics(wanted).ok();
    let machine = system.as_ref().map(sysinfo::System::total_memory);
    let container = system.and_then(|system| Some(system.cgroup_limits()?.total_memory));
    let process = [Resource::RLIMIT_AS, Resource::RLIMIT_DATA]
        .map(|resource| getrlimit(resource).ok().map(|limits| limits.0));
    [machine, container]
        .into_iter()
        .chain(process)
        .flatten()
        .filter(|&bytes| bytes > 0)
        .min()
        .unwrap_or(u64::MAX)
}

/// The most bytes that this process has had resident.
pub(crate) fn peak() -> Option<u64> {
    // On Linux, getrusage also counts what the parent held when it started us.
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let own = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:")?.trim_end_matches("kB").trim().parse::<u64>().ok());
    let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
    own.map(|kilobytes| kilobytes * 1024)
        .or_else(|| Some(getrusage(UsageWho::RUSAGE_SELF).ok()?.max_rss() as u64 * unit))
}
