//! `runexp submit`.

use runexp::cluster::{self, Draft, JobId, Request};
use runexp::{Error, Experiment, Report, Result, Store, printable};
use serde_json::json;

use super::args::{Common, SubmitArguments};
use super::console::{self, print, shown};
use super::run;
use super::specs::{Output, merge};
use super::status::{Status, report};

pub fn submit(arguments: &SubmitArguments, store: &Store, common: &Common) -> Result<Status> {
    let experiment = Experiment::load(&arguments.spec, &arguments.settings)?;
    let mut draft = draft(&experiment, arguments, store, common)?;
    let (name, tasks, shards) = (experiment.name(), draft.submission.tasks.len(), draft.shards);
    if shards < arguments.shards as usize && !common.quiet {
        console::complain(
            "warning",
            &format!("Slurm allows {shards} tasks in an array, so there are {shards} shards"),
        );
    }
    let work = match &draft.hash {
        Some(hash) => format!("hash {hash}: {tasks} of {shards} shards have jobs to run"),
        None => format!("too large to load here: all {shards} shards get a task"),
    };
    let mut output = Output {
        text: format!("{}, {work}\n", printable(name)),
        json: json!({ "name": name, "hash": draft.hash, "shards": shards, "tasks": draft.submission.tasks }),
        status: Status::Success,
    };
    if arguments.dry_run {
        describe(draft, &mut output);
        return output.print(common);
    }
    let (array, assembly) = draft.submit(store)?;
    let logs = &draft.submission.folder;
    output.text += &array.as_ref().map_or_default(|array| format!("Job array: {array}\n"));
    output.text += &format!("Assembly job: {assembly}\nLogs: {}\n", shown(logs));
    output.text +=
        &assembly.cluster.as_ref().map_or_default(|name| format!("Cluster: {}\n", printable(name)));
    merge(&mut output.json, json!({ "cluster": assembly.cluster }));
    let array_job = array.as_ref().map(|array| array.number);
    merge(&mut output.json, json!({ "array_job": array_job, "assembly_job": assembly.number, "logs": logs }));
    if arguments.wait {
        if !common.json {
            print(std::mem::take(&mut output.text))?;
        }
        let waited = wait(&array.into_iter().chain([assembly]).collect::<Vec<_>>(), common);
        merge(&mut output.json, json!({ "failed": draft.submission.failed_tasks() }));
        let hash = waited.and_then(|()| draft.submission.assembled_hash());
        let folder = hash.map(|hash| store.run_folder(name, &hash));
        match folder.and_then(|folder| Ok(run::present(&Report::open(&folder)?, &folder, common))) {
            Ok(finished) => {
                merge(&mut output.json, finished.json);
                (output.text, output.status) = (format!("\n{}", finished.text), finished.status);
            }
            Err(error) => output.status = report(&error),
        }
    }
    output.print(common)
}

fn draft(
    experiment: &Experiment,
    arguments: &SubmitArguments,
    store: &Store,
    common: &Common,
) -> Result<Draft> {
    let mut flags: Vec<String> =
        arguments.settings.iter().map(|setting| format!("--set={setting}")).collect();
    flags.extend(common.threads.map(|threads| format!("--threads={threads}")));
    flags.extend(common.verbose.then(|| "--verbose".into()));
    let program = std::env::current_exe()
        .map_err(|cause| Error::Failed(format!("cannot find runexp's own file: {cause}")))?;
    let request = Request {
        shards: arguments.shards as usize,
        max_running: arguments.max_running,
        program: &program,
        flags: &flags,
        memory: common.memory,
        sbatch_options: &arguments.sbatch_options,
    };
    Draft::new(experiment, store, &request)
}

fn describe(mut draft: Draft, output: &mut Output) {
    if draft.array.is_some() {
        draft.follow("ARRAY");
    }
    for job in draft.array.iter().chain([&draft.assembly]) {
        output.text += &format!("\n{} <<'SCRIPT'\n{}SCRIPT\n", job.command_line(), job.script);
    }
    merge(&mut output.json, json!({ "array": draft.array, "assembly": draft.assembly }));
}

fn wait(jobs: &[JobId], common: &Common) -> Result<()> {
    console::on_interrupt_say("the jobs go on; `scancel` stops them");
    jobs.iter().enumerate().try_for_each(|(index, job)| {
        if !common.quiet {
            console::complain("waiting", &format!("job {job}"));
        }
        cluster::wait(job, &jobs[index + 1..])
    })
}
