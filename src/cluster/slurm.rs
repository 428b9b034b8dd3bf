//! Slurm's own commands. None of them needs accounting.

use std::fmt;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::BatchJob;
use crate::error::{Error, Result, excerpt};
use crate::resources::ALLOCATION_VARIABLES;

/// What Slurm allows unless it is configured otherwise.
const DEFAULT_ARRAY_SIZE: usize = 1001;
/// How long a controller may be away, as it is for a restart, before waiting ends.
const PATIENCE: Duration = Duration::from_secs(600);
/// Unless a site sets `kill_invalid_depend`, a job with this reason stays in the queue for ever.
const NEVER_SATISFIED: &str = "DependencyNeverSatisfied";

/// A job, or a whole array, that Slurm has accepted.
#[derive(Clone, Debug)]
pub struct JobId {
    /// As `squeue` shows it.
    pub number: u64,
    /// Known if `--clusters` chose it.
    pub cluster: Option<String>,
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

    pub(super) fn cluster_option(&self) -> Option<String> {
        self.cluster.as_ref().map(|name| format!("--clusters={name}"))
    }

    /// As one would type it.
    pub(super) fn cancel_command(&self) -> String {
        format!("scancel {}{self}", self.cluster_option().map_or_default(|option| option + " "))
    }

    fn command(&self, program: &str) -> Command {
        let mut command = command(program);
        command.args(self.cluster_option());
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

/// Returns what a command complains of, but passes on at once that it is retrying: sbatch does so for
/// two minutes before it gives up.
fn complaints(stderr: impl io::Read) -> String {
    let mut kept = String::new();
    for line in BufReader::new(stderr).split(b'\n').map_while(io::Result::ok) {
        match String::from_utf8_lossy(&line) {
            line if line.contains("retrying") => tracing::warn!("{line}"),
            line => kept += &format!("{line}\n"),
        }
    }
    kept
}

/// [`Error::Input`] if the program cannot be started, and [`Error::Failed`] if it refuses.
fn output_of(command: &mut Command, input: &str) -> Result<String> {
    let program = command.get_program().to_string_lossy().into_owned();
    let mut run = || -> io::Result<_> {
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        // One that refuses its options reads nothing, and says why itself.
        let _ = child.stdin.take().map(|mut stdin| stdin.write_all(input.as_bytes()));
        let stderr = child.stderr.take();
        std::thread::scope(|scope| {
            let listener = std::thread::Builder::new().spawn_scoped(scope, || stderr.map(complaints))?;
            Ok((child.wait_with_output()?, listener.join().ok().flatten().unwrap_or_default()))
        })
    };
    let (output, complaint) = run().map_err(|cause| {
        Error::Input(format!(
            "cannot run `{program}`: {cause}\nhelp: put Slurm's commands on PATH, or use `runexp run --shard I/N`"
        ))
    })?;
    if !output.status.success() {
        return Err(Error::Failed(format!("`{program}` failed ({}): {}", output.status, complaint.trim())));
    }
    complaint.lines().for_each(|line| tracing::warn!("{line}"));
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The most tasks that an array may have on any of some comma-separated `clusters`, or else here.
pub(super) fn array_limit(clusters: Option<&str>) -> usize {
    let config_of = |name: Option<&str>| {
        let cluster = name.map(|name| format!("--clusters={name}"));
        output_of(command("scontrol").args(cluster).args(["show", "config"]), "").unwrap_or_default()
    };
    // scontrol takes one cluster at a time, and so not `all`.
    let config: String = match clusters.filter(|&names| names != "all") {
        Some(names) => names.split(',').map(Some).map(config_of).collect(),
        None => config_of(None),
    };
    let limit = |setting: &str| {
        let (name, value) = setting.rsplit_once('=')?;
        let is_limit = matches!(name.trim().rsplit(' ').next()?, "MaxArraySize" | "max_array_tasks");
        value.trim().parse().ok().filter(|_| is_limit)
    };
    config.split(['\n', ',']).filter_map(limit).min().unwrap_or(DEFAULT_ARRAY_SIZE)
}

fn remedy_for(refusal: &str) -> &'static str {
    // The reasons for MaxSubmitJobs and GrpSubmitJobs, of an association or a QOS, all have these words.
    if refusal.contains("SubmitJob") {
        "use fewer --shards, or wait for your other jobs: each task and the assembly count towards the limit on submitted jobs, even under --max-running"
    } else if refusal.contains("job submit limit") {
        "use fewer --shards, or ask for less time or fewer resources after `--`"
    } else if refusal.contains("temporarily unavailable") {
        "Slurm's queue may be full: use fewer --shards, or submit later"
    } else {
        "check the sbatch options after `--`; --dry-run shows the whole command"
    }
}

pub(super) fn submit(job: &BatchJob) -> Result<JobId> {
    let printed =
        output_of(command("sbatch").args(&job.options), &job.script).map_err(|error| match error {
            Error::Failed(refusal) => Error::Failed(format!("{refusal}\nhelp: {}", remedy_for(&refusal))),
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

/// Slurm's reason for the state of each part of the job that is still in the queue.
fn queued_reasons(job: &JobId) -> Result<Vec<String>> {
    let (options, number) =
        (["--noheader", "--all", "--format=%F %r", &format!("--jobs={job}")], job.to_string());
    let reason = |line: &str| {
        let mut words = line.split_whitespace();
        (words.next()? == number).then(|| words.next().unwrap_or_default().to_owned())
    };
    match output_of(job.command("squeue").args(options), "") {
        Ok(listed) => Ok(listed.lines().filter_map(reason).collect()),
        // Slurm forgets a job some minutes after its end.
        Err(Error::Failed(refusal)) if refusal.contains("Invalid job id") => Ok(Vec::new()),
        Err(error) => Err(error),
    }
}

/// Cancels a job that can never start, and the `later` ones, which would start as soon as it had gone.
fn abandon(job: &JobId, later: &[JobId]) -> Error {
    let cancel = |job: &JobId| match job.cancel() {
        Ok(()) => format!("job {job} was cancelled\n"),
        Err(cause) => format!("{cause}\nhelp: cancel job {job} with `{}`\n", job.cancel_command()),
    };
    Error::Failed(format!(
        "job {job} can never start, since a job that it depends on did not end as required ({NEVER_SATISFIED})\n{}help: correct or remove the --dependency after `--`, and submit again",
        later.iter().rev().chain([job]).map(cancel).collect::<String>()
    ))
}

/// Returns once the job has left the queue, however it ended. If it can never start, it is cancelled,
/// and so are the `later` jobs that wait for it.
pub fn wait(job: &JobId, later: &[JobId]) -> Result<()> {
    let (started, mut answered) = (Instant::now(), Instant::now());
    loop {
        match queued_reasons(job) {
            Ok(reasons) if reasons.is_empty() => return Ok(()),
            Ok(reasons) if reasons.iter().all(|reason| reason == NEVER_SATISFIED) => {
                return Err(abandon(job, later));
            }
            Ok(_) => answered = Instant::now(),
            Err(Error::Failed(cause)) if answered.elapsed() < PATIENCE => tracing::warn!("{cause}"),
            Err(error) => return Err(Error::Failed(format!("job {job} may still be running: {error}"))),
        }
        // Ever less often, to spare the controller.
        std::thread::sleep((started.elapsed() / 10).clamp(Duration::from_secs(1), Duration::from_secs(60)));
    }
}
