//! The memory and the threads that a run may use.

mod cgroup;

use sysinfo::{MemoryRefreshKind, System};

use crate::error::Mistake;

/// How Slurm tells a job what it has been given.
pub const ALLOCATION_VARIABLES: [&str; 4] =
    ["SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE", "SLURM_MEM_PER_CPU", "SLURM_MEM_PER_NODE"];

/// In the order of [`ALLOCATION_VARIABLES`]. Slurm's 0 means all that there is.
fn allocation() -> [Option<usize>; 4] {
    ALLOCATION_VARIABLES.map(|name| std::env::var(name).ok()?.parse().ok().filter(|&number| number > 0))
}

/// The CPUs of the Slurm job, if this process is in one. Not every site binds a job to them.
pub fn allocated_threads() -> Option<usize> {
    let [per_task, on_node, ..] = allocation();
    Some(per_task.or(on_node)?.min(std::thread::available_parallelism().map_or(usize::MAX, usize::from)))
}

/// Most of the bytes that the Slurm allocation, the cgroup or the machine allows.
pub fn default_memory() -> usize {
    let [per_task, on_node, per_cpu, per_node] = allocation();
    let mebibytes = per_node.or_else(|| Some(per_cpu?.saturating_mul(on_node.or(per_task).unwrap_or(1))));
    machine_memory().min(mebibytes.map_or(usize::MAX, |size| most_of(size.saturating_mul(1 << 20))))
}

/// Most of what the cgroup or the machine allows.
pub fn machine_memory() -> usize {
    let limits = [installed_memory(), cgroup::memory_limit()].into_iter().flatten();
    most_of(limits.filter(|&bytes| bytes > 0).min().map_or(usize::MAX, |bytes| bytes as usize))
}

fn most_of(bytes: usize) -> usize {
    bytes / 10 * 9
}

fn installed_memory() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    Some(system.total_memory())
}

pub fn shortage(what: &str, needed: usize, allowed: usize) -> Mistake {
    let size = |bytes: usize| indicatif::HumanBytes(bytes as u64);
    Mistake::shortage(
        format!("{what} needs about {} of memory, but only {} is allowed", size(needed), size(allowed)),
        "raise --memory (on Slurm, --mem), or use fewer rows, columns or terms",
    )
}
