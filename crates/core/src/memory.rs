//! How much memory the process may use.

use nix::sys::resource::{Resource, getrlimit};

/// Of what the machine or container allows. The rest is for the program itself and for its
/// neighbours.
const DEFAULT_SHARE: f64 = 0.85;

pub(crate) fn default_budget() -> usize {
    (allowed() as f64 * DEFAULT_SHARE) as usize
}

/// The least of the machine's memory, the container's limit and the process's own.
fn allowed() -> u64 {
    let wanted = sysinfo::RefreshKind::nothing()
        .with_memory(sysinfo::MemoryRefreshKind::nothing().with_ram());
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
