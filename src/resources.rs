//! The memory that a run may use.

use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::error::Mistake;

/// Most of what the Slurm allocation, the cgroup or the machine allows.
pub fn default_memory() -> usize {
    let number = |name: &str| std::env::var(name).ok()?.parse::<u64>().ok().filter(|&number| number > 0);
    let per_cpu = || Some(number("SLURM_MEM_PER_CPU")?.saturating_mul(number("SLURM_CPUS_ON_NODE")?));
    let allocation =
        number("SLURM_MEM_PER_NODE").or_else(per_cpu).map(|mebibytes| mebibytes.saturating_mul(1 << 20));
    let limits = system_limits().into_iter().flatten().chain([allocation]);
    (limits.flatten().filter(|&bytes| bytes > 0).min().unwrap_or(u64::MAX) / 10 * 9) as usize
}

/// The machine's memory, and the limit of this process's cgroup.
fn system_limits() -> Option<[Option<u64>; 2]> {
    let (mut system, own) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    system.refresh_processes_specifics(
        ProcessesToUpdate::Some(&[own]),
        false,
        ProcessRefreshKind::nothing().without_tasks(),
    );
    Some([
        Some(system.total_memory()),
        system.process(own).and_then(|process| process.cgroup_limits()).map(|limits| limits.total_memory),
    ])
}

pub fn shortage(what: &str, needed: usize, allowed: usize) -> Mistake {
    let size = |bytes: usize| indicatif::HumanBytes(bytes as u64);
    Mistake::new(
        format!("{what} needs about {} of memory, but only {} is allowed", size(needed), size(allowed)),
        "raise --memory, or use fewer rows, columns or terms",
    )
}
