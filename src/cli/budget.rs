//! Holds the process to `--memory`, where a plan's estimate falls short.

use std::time::Duration;

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use super::console;
use super::status::Status;

const INTERVAL: Duration = Duration::from_millis(5);
/// The program itself takes some of this, whatever the job.
const LEAST_BUDGET: u64 = 24 << 20;

/// Ends the process once it holds more than `budget` bytes. That is as safe as an interrupt.
pub fn enforce(budget: usize) {
    let budget = (budget as u64).max(LEAST_BUDGET);
    let watch = move || {
        let (mut system, own) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
        let memory = ProcessRefreshKind::nothing().with_memory().without_tasks();
        loop {
            std::thread::sleep(INTERVAL);
            system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, memory);
            if system.process(own)?.memory() > budget {
                let message = format!(
                    "the work needs more than the {} of memory that is allowed\nhelp: raise --memory, or lower --threads; a new run takes up from the jobs that are in the cache",
                    console::size(budget)
                );
                console::exit_with(Status::BadInput as i32, "error", &message);
            }
        }
    };
    std::thread::spawn::<_, Option<()>>(watch);
}
