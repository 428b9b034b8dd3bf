//! The folder through which a submission's jobs learn what to expect, and tell how they ended.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::expectation::Expectation;
use super::script::ranges;
use crate::error::{Error, Result};
use crate::plan::{Plan, Shard};
use crate::spec::Experiment;
use crate::store::submissions::{MANIFEST, log_name, marker_name};

/// Tasks tend to fail alike, so the ends of a few logs tell the cause.
const LOGS_QUOTED: usize = 3;
const LINES_QUOTED: usize = 8;

/// What was submitted.
#[derive(Debug, Deserialize, Serialize)]
pub struct Submission {
    /// Holds the logs.
    #[serde(skip)]
    pub folder: PathBuf,
    /// The shards that had jobs left to do, and so a task in the array.
    pub tasks: Vec<usize>,
    expected: Expectation,
}

/// A task that failed, was cancelled or never started.
#[derive(Debug, Serialize)]
pub struct FailedTask {
    /// Its index in the array.
    pub shard: usize,
    /// Absent if it never started.
    pub log: Option<PathBuf>,
}

impl Submission {
    pub(super) fn new(folder: PathBuf, tasks: Vec<usize>, expected: Expectation) -> Self {
        Self { folder, tasks, expected }
    }

    pub(super) fn save(&self) -> Result<()> {
        fs::create_dir_all(&self.folder)
            .and_then(|()| fs::write(self.folder.join(MANIFEST), serde_json::to_vec(self)?))
            .map_err(|cause| Error::unwritable(&self.folder, cause))
    }

    /// Reads what `submit` left in `folder`.
    pub fn open(folder: &Path) -> Result<Self> {
        let file = folder.join(MANIFEST);
        let saved =
            fs::read(&file).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)).map_err(|cause| {
                Error::unreadable(
                    &file,
                    format!("{cause}\nhelp: submit again, with an --out that all nodes share"),
                )
            })?;
        Ok(Self { folder: folder.into(), ..saved })
    }

    /// The plan that `load` makes, unless the experiment is no longer the one submitted.
    pub fn load_unchanged(
        &self,
        experiment: &Experiment,
        load: impl FnOnce() -> Result<Plan>,
    ) -> Result<Plan> {
        self.expected.check_files(experiment)?;
        let plan = load()?;
        self.expected.check_plan(&plan).map(|()| plan)
    }

    fn marker(&self, shard: Option<usize>) -> PathBuf {
        self.folder.join(marker_name(shard))
    }

    fn log(&self, shard: Option<usize>) -> Option<PathBuf> {
        Some(self.folder.join(log_name(shard))).filter(|log| log.exists())
    }

    /// Records the success of a shard, or else of the assembly. A job that is killed can record
    /// nothing, so this is how failures are known without Slurm's accounting.
    pub fn mark_done(&self, shard: Option<Shard>, plan: &Plan) -> Result<()> {
        let marker = self.marker(shard.map(Shard::index));
        fs::write(&marker, plan.hash()).map_err(|cause| Error::unwritable(&marker, cause))
    }

    /// Once the array has ended.
    pub fn failed_tasks(&self) -> Vec<FailedTask> {
        let failed = self.tasks.iter().filter(|&&shard| !self.marker(Some(shard)).exists());
        failed.map(|&shard| FailedTask { shard, log: self.log(Some(shard)) }).collect()
    }

    /// Once the array has ended, reports the tasks that did not finish.
    pub fn ensure_tasks_done(&self) -> Result<()> {
        let failed: Vec<usize> = self.failed_tasks().iter().map(|task| task.shard).collect();
        if failed.is_empty() {
            return Ok(());
        }
        let quoted = failed.iter().take(LOGS_QUOTED);
        Err(Error::Failed(format!(
            "{} of {} tasks did not finish: {}\n{}help: submit again to do only what is missing; all logs are in {}",
            failed.len(),
            self.tasks.len(),
            ranges(&failed),
            quoted.map(|&shard| format!("task {shard}{}", self.last_words(Some(shard)))).collect::<String>(),
            self.folder.display()
        )))
    }

    /// Once all jobs have ended, the result's hash, or why there is no result.
    pub fn assembled_hash(&self) -> Result<String> {
        if let Ok(hash) = fs::read_to_string(self.marker(None)) {
            return Ok(hash);
        }
        self.ensure_tasks_done()?;
        Err(Error::Failed(format!(
            "the result was not assembled\nthe last job{}help: submit again to do only what is missing",
            self.last_words(None)
        )))
    }

    fn last_words(&self, shard: Option<usize>) -> String {
        let Some(log) = self.log(shard) else {
            return " left no log: it was cancelled before it started, or its node cannot write there\n"
                .into();
        };
        let text = String::from_utf8_lossy(&fs::read(&log).unwrap_or_default()).into_owned();
        let ending = text.lines().skip(text.lines().count().saturating_sub(LINES_QUOTED));
        format!(", in {}:\n{}", log.display(), ending.map(|line| format!("  | {line}\n")).collect::<String>())
    }
}
