//! `runexp run`: whole, as a shard, or as a job of `runexp submit`.

use std::path::{Path, PathBuf};
use std::time::Instant;

use runexp::cluster::Submission;
use runexp::{Error, Experiment, JobCounts, Options, Plan, Report, Result, Shard, Store, Style, printable};
use serde_json::json;

use super::args::{Common, RunArguments, Specs};
use super::console::{self, shown};
use super::specs::{Output, for_each, merge, plan_of, with_progress};
use super::status::{Status, report};

pub fn run(arguments: &RunArguments, store: &Store, common: &Common) -> Result<Status> {
    let RunArguments { specs, shard, submission } = arguments;
    let submission = submission.as_deref().map(Submission::open).transpose()?;
    // The work of failed tasks would be too much for the one job that assembles.
    submission.iter().filter(|_| shard.is_none()).try_for_each(Submission::ensure_tasks_done)?;
    for_each(specs, common, |experiment| {
        let started = Instant::now();
        let load = || plan_of(experiment, common);
        let plan = submission
            .as_ref()
            .map_or_else(load, |submission| submission.load_unchanged(experiment, load))?;
        let output = if let Some(shard) = *shard {
            run_shard(experiment, &plan, shard, store, common)?
        } else {
            let (result, folder, jobs) = run_and_store(experiment, &plan, started, specs, store, common)?;
            let mut output = present(&result, &folder, common);
            merge(&mut output.json, json!({ "jobs": jobs }));
            output
        };
        submission.iter().try_for_each(|submission| submission.mark_done(*shard, &plan))?;
        Ok(output)
    })
}

/// `started` is when the plan began to load.
pub fn run_and_store(
    experiment: &Experiment,
    plan: &Plan,
    started: Instant,
    specs: &Specs,
    store: &Store,
    common: &Common,
) -> Result<(Report, PathBuf, JobCounts)> {
    store.prepare()?;
    let load = started.elapsed().as_secs_f64();
    let cache = (!specs.no_cache).then(|| store.cache());
    let results = with_progress(experiment.name(), plan.jobs(), common, |options| {
        runexp::run(plan, Options { cache: cache.as_ref(), ..options })
    })?;
    let (report, folder) = results.write(store, load, started.elapsed().as_secs_f64() - load)?;
    Ok((report, folder, results.jobs))
}

/// Gives the warnings and failures at once, and returns what is for stdout.
pub fn present(result: &Report, folder: &Path, common: &Common) -> Output {
    console::warn(&result.warnings, common.quiet);
    Output {
        text: format!("{}\nResults: {}\n", result.render(Style::Text), shown(folder)),
        json: json!({
            "name": result.name(), "hash": result.hash, "folder": folder.to_string_lossy(),
            "summary": result.summary, "warnings": result.warnings,
        }),
        status: ensure_converged(result).map_or_else(|error| report(&error), |()| Status::Success),
    }
}

pub fn ensure_converged(report: &Report) -> Result<()> {
    let explain = |row: runexp::Row<'_>| {
        let (dataset, model) = (row.text("dataset"), row.text("model"));
        let cause =
            report.warnings.iter().find(|warning| warning.dataset == dataset && warning.model == model);
        cause.map(|cause| format!("{dataset}/{model}: {}\nhelp: {}", cause.message, cause.remedy))
    };
    let causes: Vec<String> = report.failures().filter_map(explain).collect();
    if causes.is_empty() { Ok(()) } else { Err(Error::Failed(causes.join("\n"))) }
}

fn run_shard(
    experiment: &Experiment,
    plan: &Plan,
    shard: Shard,
    store: &Store,
    common: &Common,
) -> Result<Output> {
    let (name, cache) = (experiment.name(), store.cache());
    cache.prepare()?;
    let jobs = with_progress(name, plan.jobs_of(shard), common, |options| {
        runexp::run_shard(plan, shard, &cache, options)
    })?;
    Ok(Output {
        text: format!(
            "{}: this shard ran {} jobs and found {} cached\n",
            printable(name),
            jobs.run,
            jobs.cached
        ),
        json: json!({ "name": name, "hash": plan.hash(), "jobs": jobs }),
        status: Status::Success,
    })
}
