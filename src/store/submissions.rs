//! The names under which Slurm submissions are kept, in the cache's folder.

use std::fmt::Display;
use std::path::PathBuf;

use super::Store;

/// The folder that holds a folder for each submission.
pub(super) const SUBMISSIONS: &str = "slurm";
/// The file that tells a submission's jobs what to expect.
pub const MANIFEST: &str = "submission.json";
const TIME_FORMAT: &str = "%Y%m%dT%H%M%S%.6f";

/// A shard's file, or else the assembly's.
fn job_file(shard: Option<impl Display>, extension: &str) -> String {
    shard.map_or(format!("assembly.{extension}"), |index| format!("shard-{index}.{extension}"))
}

pub fn log_name(shard: Option<impl Display>) -> String {
    job_file(shard, "log")
}

/// The file that shows that a job succeeded.
pub fn marker_name(shard: Option<usize>) -> String {
    job_file(shard, "done")
}

pub(super) fn is_submission(name: &str) -> bool {
    name.split_once('-').is_some_and(|(time, process)| {
        jiff::civil::DateTime::strptime(TIME_FORMAT, time).is_ok() && process.parse::<u32>().is_ok()
    })
}

pub(super) fn is_submission_file(name: &str) -> bool {
    let shard = name.split(['-', '.']).nth(1).and_then(|index| index.parse().ok());
    name == MANIFEST || name == log_name(shard) || name == marker_name(shard)
}

impl Store {
    /// A place for the logs of jobs that are submitted now. It goes when the cache does.
    pub(crate) fn new_submission_folder(&self) -> PathBuf {
        let time = jiff::Timestamp::now().strftime(TIME_FORMAT);
        self.cache_folder().join(SUBMISSIONS).join(format!("{time}-{}", std::process::id()))
    }
}
