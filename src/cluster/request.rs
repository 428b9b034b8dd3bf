//! Turns an experiment into Slurm jobs, and queues both of them or neither.

use std::path::{Path, PathBuf};

use super::expectation::Expectation;
use super::script::{self, BatchJob, quote, text};
use super::slurm::{self, JobId};
use super::submission::Submission;
use crate::error::{Error, Result};
use crate::plan::Plan;
use crate::resources::machine_memory;
use crate::spec::Experiment;
use crate::store::Store;
use crate::store::submissions::log_name;

/// How to run an experiment on Slurm.
pub struct Request<'a> {
    /// The most tasks to divide it into.
    pub shards: usize,
    /// The most tasks that may run at once.
    pub max_running: Option<u32>,
    /// The `runexp` that the nodes run.
    pub program: &'a Path,
    /// For `runexp run`: the `--set` that made the experiment, and any other flags.
    pub flags: &'a [String],
    /// The most bytes that a job may use, if that is not its allocation.
    pub memory: Option<usize>,
    /// For both jobs.
    pub sbatch_options: &'a [String],
}

/// Jobs that are ready to be queued. Making one writes nothing.
pub struct Draft {
    /// As requested, unless Slurm allows fewer.
    pub shards: usize,
    /// Unknown if the data is too large for this machine.
    pub hash: Option<String>,
    /// What the jobs will expect.
    pub submission: Submission,
    /// Absent if the cache holds every shard's jobs.
    pub array: Option<BatchJob>,
    /// Without its dependency, which needs the array's number.
    pub assembly: BatchJob,
}

fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path).map_err(|cause| Error::unreadable(path, cause))
}

impl Request<'_> {
    /// The nodes may be larger than this machine, so only the jobs' own limit can refuse the work.
    fn plan(&self, experiment: &Experiment) -> Result<Option<Plan>> {
        let here = machine_memory();
        if let Some(memory) = self.memory.filter(|&memory| memory <= here) {
            let plan = Plan::with_memory(experiment, memory)?;
            return plan.affordable_threads().map(|_| Some(plan));
        }
        match Plan::with_memory(experiment, here) {
            Err(Error::TooLarge(_)) => Ok(None),
            plan => plan.map(Some),
        }
    }

    /// The division changes no result, so an array that is too large is simply made smaller.
    fn allowed_shards(&self) -> Result<usize> {
        match slurm::array_limit(script::clusters(self.sbatch_options).as_deref()) {
            0 => Err(Error::Failed(
                "this Slurm allows no job arrays\nhelp: submit each `runexp run --shard I/N` as a job".into(),
            )),
            limit => Ok(limit.min(self.shards)),
        }
    }
}

impl Draft {
    /// Lays out a task for each shard with jobs that the store's cache lacks, or for every
    /// shard if the data cannot be loaded here.
    pub fn new(experiment: &Experiment, store: &Store, request: &Request<'_>) -> Result<Self> {
        script::refuse_reserved(request.sbatch_options)?;
        super::expectation::refuse_piped_data(experiment)?;
        let (plan, shards) = (request.plan(experiment)?, request.allowed_shards()?);
        let tasks = plan
            .as_ref()
            .map_or_else(|| (0..shards).collect(), |plan| plan.unfinished_shards(shards, &store.cache()));
        let expected = Expectation::new(experiment, plan.as_ref())?;
        let submission = Submission::new(absolute(&store.new_submission_folder())?, tasks, expected);

        let folder = text(&submission.folder)?;
        let (out, own) = (format!("--out={}", text(store.root())?), format!("--submission={folder}"));
        let run =
            script::join(&[&[text(request.program)?.into(), "run".into(), out, own], request.flags].concat());
        let run = run + &request.memory.map_or_default(|bytes| format!(" --memory={bytes}"));
        let (here, spec) = (quote(text(&absolute(Path::new("."))?)?), quote(text(experiment.path())?));
        let job = |log: String, shard: &str, array: Option<String>| {
            let (output, redirection) = script::logging(folder, &log);
            let mut options = vec!["--parsable".into(), format!("--job-name=runexp-{}", experiment.name())];
            options.extend(request.sbatch_options.iter().cloned().chain([output]).chain(array));
            // sbatch looks for directives only up to the first command, so no path can pass for one.
            let script = format!("#!/bin/sh\nset -e\n{redirection}cd {here}\nexec {run}{shard} -- {spec}\n");
            BatchJob { options, script }
        };
        let array = (!submission.tasks.is_empty()).then(|| {
            let throttle = request.max_running.map_or_default(|tasks| format!("%{tasks}"));
            let indices = format!("--array={}{throttle}", script::ranges(&submission.tasks));
            job(log_name(Some("%a")), &format!(" --shard \"$SLURM_ARRAY_TASK_ID/{shards}\""), Some(indices))
        });
        let assembly = job(log_name(None::<usize>), "", None);
        Ok(Self { shards, hash: plan.map(|plan| plan.hash().into()), submission, array, assembly })
    }

    /// Has the assembly start when the `array` has ended in any way, so that it can report failures.
    pub fn follow(&mut self, array: &str) {
        self.assembly.options.push(format!("--dependency=afterany:{array}"));
    }

    /// Returns the array, if there is one, and the assembly.
    pub fn submit(&mut self, store: &Store) -> Result<(Option<JobId>, JobId)> {
        store.cache().prepare()?;
        self.submission.save()?;
        self.queue().inspect_err(|_| drop(std::fs::remove_dir_all(&self.submission.folder)))
    }

    fn queue(&mut self) -> Result<(Option<JobId>, JobId)> {
        let Some(array) = self.array.as_ref().map(slurm::submit).transpose()? else {
            return Ok((None, slurm::submit(&self.assembly)?));
        };
        self.follow(&array.to_string());
        // Given several clusters, sbatch chooses anew for each job, and a job's number holds on one only.
        self.assembly.options.extend(array.cluster_option());
        let assembly = slurm::submit(&self.assembly).map_err(|refusal| {
            Error::Failed(match array.cancel() {
                Ok(()) => format!("cannot queue the assembly, so array {array} was cancelled: {refusal}"),
                Err(cause) => {
                    format!("{refusal}\n{cause}\nhelp: cancel the array with `{}`", array.cancel_command())
                }
            })
        })?;
        Ok((Some(array), assembly))
    }
}
