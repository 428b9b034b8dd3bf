//! Slurm's own commands. None of them needs accounting.

use std::fmt;
use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::BatchJob;
use crate::error::{Error, Result, excerpt};
use crate::resources::ALLOCATION_VARIABLES;

/// What Slurm allows unless it is configured otherwise.
const DEFAULT_ARRAY_SIZE: usize = 1001;
/// How long a controller may be away, as it is for a restart, before waiting ends.
const PATIENCE: Duration = Duration::from_secs(600);

/// A job, or a whole array, that Slurm has accepted.
#[derive(Clone, Debug)]
pub struct JobId {
    /// As `squeue` shows it.
    pub number: u64,
    /// Known if `--clusters` chose it.
    cluster: Option<String>,
}

impl fmt::Display for JobId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.number.fmt(formatter)
    }
}

impl JobId {
    /// Reads `NUMBER[;CLUSTER]`.
    fn parse(line: &str) -> Option<Self> {
        let mut parts = line.trim().split(';');
        Some(Self { number: parts.next()?.parse().ok()?, cluster: parts.next().map(String::from) })
    }

    fn command(&self, program: &str) -> Command {
        let mut command = command(program);
        command.args(self.cluster.iter().map(|name| format!("--clusters={name}")));
        command
    }

    pub(super) fn cancel(&self) -> Result<()> {
        output_of(self.command("scancel").arg(self.to_string()), "").map(drop)
    }
}

/// Without the variables that would filter or redirect it, or pass for a new job's allocation.
fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    let filters = std::env::vars_os().map(|(name, _)| name).filter(|name| {
        ["SQUEUE_", "SCANCEL_"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix))
    });
    let others = ["SBATCH_ARRAY_INX", "SBATCH_ERROR", "SBATCH_WAIT"].into_iter().chain(ALLOCATION_VARIABLES);
    for name in filters.chain(others.map(Into::into)) {
        command.env_remove(name);
    }
    command
}

/// [`Error::Input`] if the program cannot be started, and [`Error::Failed`] if it refuses.
fn output_of(command: &mut Command, input: &str) -> Result<String> {
    let program = command.get_program().to_string_lossy().into_owned();
    let mut run = || -> io::Result<_> {
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        // One that refuses its options reads nothing, and says why itself.
        let _ = child.stdin.take().map(|mut stdin| stdin.write_all(input.as_bytes()));
        child.wait_with_output()
    };
    let output = run().map_err(|cause| {
        Error::Input(format!(
            "cannot run `{program}`: {cause}\nhelp: put Slurm's commands on PATH, or use `runexp run --shard I/N`"
        ))
    })?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    if !output.status.success() {
        return Err(Error::Failed(format!("`{program}` failed ({}): {}", output.status, complaint.trim())));
    }
    complaint.lines().for_each(|line| tracing::warn!("{line}"));
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The most tasks that an array may have.
pub(super) fn array_limit() -> usize {
    let config = output_of(command("scontrol").args(["show", "config"]), "").unwrap_or_default();
    let limit = |setting: &str| {
        let (name, value) = setting.rsplit_once('=')?;
        let is_limit = matches!(name.trim().rsplit(' ').next()?, "MaxArraySize" | "max_array_tasks");
        value.trim().parse().ok().filter(|_| is_limit)
    };
    config.split(['\n', ',']).filter_map(limit).min().unwrap_or(DEFAULT_ARRAY_SIZE)
}

pub(super) fn submit(job: &BatchJob) -> Result<JobId> {
    let printed =
        output_of(command("sbatch").args(&job.options), &job.script).map_err(|error| match error {
            Error::Failed(refusal) => Error::Failed(format!(
                "{refusal}\nhelp: check the sbatch options after `--`; --dry-run shows the whole command"
            )),
            error => error,
        })?;
    // A site's wrapper may print other lines.
    printed.lines().rev().find_map(JobId::parse).ok_or_else(|| {
        Error::Failed(format!(
            "`sbatch` printed `{}`, and no job number\nhelp: see with `squeue` whether it queued a job",
            excerpt(printed.trim())
        ))
    })
}

fn is_queued(job: &JobId) -> Result<bool> {
    let options = ["--noheader", "--all", "--format=%F", &format!("--jobs={job}")];
    match output_of(job.command("squeue").args(options), "") {
        Ok(listed) => Ok(listed.lines().any(|line| line.trim() == job.to_string())),
        // Slurm forgets a job some minutes after its end.
        Err(Error::Failed(refusal)) if refusal.contains("Invalid job id") => Ok(false),
        Err(error) => Err(error),
    }
}

/// Returns once the job has left the queue, however it ended.
pub fn wait(job: &JobId) -> Result<()> {
    let (started, mut answered) = (Instant::now(), Instant::now());
    loop {
        match is_queued(job) {
            Ok(false) => return Ok(()),
            Ok(true) => answered = Instant::now(),
            Err(Error::Failed(cause)) if answered.elapsed() < PATIENCE => tracing::warn!("{cause}"),
            Err(error) => return Err(Error::Failed(format!("job {job} may still be running: {error}"))),
        }
        // Ever less often, to spare the controller.
        std::thread::sleep((started.elapsed() / 10).clamp(Duration::from_secs(1), Duration::from_secs(60)));
    }
}
