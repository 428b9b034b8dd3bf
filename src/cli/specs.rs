//! The commands that take specs.

use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::CommandFactory;
use runexp::check::{self, Verdict};
use runexp::{
    Error, Experiment, Grid, JobCounts, Options, Outline, Plan, Report, Result, Shard, Store, Style,
    find_specs, printable,
};
use serde_json::json;

use super::args::{Arguments, CheckArguments, Common, Specs};
use super::console::{self, print};
use super::{Status, report};

/// The spec files that the command line names, each once.
fn spec_files(specs: &Specs) -> Result<Vec<PathBuf>> {
    let Some(first) = specs.paths.first() else {
        return Err(Error::Input("no spec was given\nhelp: name a spec file or a folder of them, as in `runexp experiments/polynomial.toml`".into()));
    };
    let command = Arguments::command();
    let resembles =
        |name: &&str| !first.exists() && strsim::damerau_levenshtein(name, &first.to_string_lossy()) <= 2;
    if let Some(meant) = command.get_subcommands().map(|command| command.get_name()).find(resembles) {
        return Err(Error::Input(format!(
            "`{}` is neither a file nor a command\nhelp: did you mean `{meant}`?",
            first.display()
        )));
    }
    let mut files: Vec<PathBuf> =
        specs.paths.iter().map(|path| find_specs(path)).collect::<Result<Vec<_>>>()?.concat();
    let mut seen = std::collections::HashSet::new();
    files.retain(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())));
    Ok(files)
}

fn ensure_distinct<'a>(experiments: impl Iterator<Item = &'a Experiment>) -> Result<()> {
    let mut seen = std::collections::HashMap::new();
    for experiment in experiments {
        // Some file systems ignore letter case.
        if let Some(other) = seen.insert(experiment.name().to_lowercase(), experiment.path()) {
            let files = format!("{} and {}", other.display(), experiment.path().display());
            return Err(Error::Input(format!(
                "{files} are both named `{}`\nhelp: give each a `name` of its own",
                experiment.name()
            )));
        }
    }
    Ok(())
}

/// One spec's output, for people and for programs.
struct Output {
    text: String,
    json: serde_json::Value,
    status: Status,
}

/// Validates every spec, then does `work` on each, going on past any that fails.
fn for_each(specs: &Specs, common: &Common, work: impl Fn(&Experiment) -> Result<Output>) -> Result<Status> {
    let experiments: Vec<Experiment> = spec_files(specs)?
        .iter()
        .map(|file| Experiment::load(file, &specs.settings))
        .collect::<Result<_>>()?;
    ensure_distinct(experiments.iter())?;
    let (mut status, mut documents) = (Status::Success, Vec::new());
    for experiment in &experiments {
        match work(experiment) {
            Ok(output) => {
                if !common.json {
                    print(format!(
                        "{}{}",
                        if documents.is_empty() || output.text.lines().count() == 1 { "" } else { "\n" },
                        output.text
                    ))?;
                }
                status = status.max(output.status);
                documents.push(output.json);
            }
            Err(error) => status = status.max(report(&error)),
        }
    }
    print_documents(specs, common, &documents).map(|()| status)
}

/// An object for a single spec file, otherwise a list.
fn print_documents(specs: &Specs, common: &Common, documents: &[serde_json::Value]) -> Result<()> {
    match (&specs.paths[..], documents) {
        _ if !common.json => Ok(()),
        ([path], documents) if !path.is_dir() => documents.iter().try_for_each(console::print_json),
        _ => console::print_json(&documents),
    }
}

fn plan_of<'a>(experiment: &'a Experiment, common: &Common) -> Result<Plan<'a>> {
    common.memory.map_or_else(|| Plan::new(experiment), |bytes| Plan::with_memory(experiment, bytes))
}

fn with_progress<T>(name: &str, plan: &Plan<'_>, common: &Common, work: impl FnOnce(Options<'_>) -> T) -> T {
    let bar = console::progress_bar(name, plan.jobs(), common.quiet || common.verbose);
    work(Options { cache: None, on_job_done: Some(&|| bar.inc(1)) })
}

fn run_and_store(
    experiment: &Experiment,
    specs: &Specs,
    store: &Store,
    common: &Common,
) -> Result<(Report, PathBuf, JobCounts)> {
    let started = Instant::now();
    let plan = plan_of(experiment, common)?;
    store.prepare()?;
    let load = started.elapsed().as_secs_f64();
    let cache = (!specs.no_cache).then(|| store.cache());
    let results = with_progress(experiment.name(), &plan, common, |options| {
        runexp::run(&plan, Options { cache: cache.as_ref(), ..options })
    })?;
    let (report, folder) = results.write(store, load, started.elapsed().as_secs_f64() - load)?;
    if !common.quiet {
        console::warn(&report.warnings);
    }
    Ok((report, folder, results.jobs))
}

fn ensure_converged(report: &Report) -> Result<()> {
    let explain = |row: runexp::Row<'_>| {
        let (dataset, model) = (row.text("dataset"), row.text("model"));
        let cause =
            report.warnings.iter().find(|warning| warning.dataset == dataset && warning.model == model);
        cause.map(|cause| format!("{dataset}/{model}: {}\nhelp: {}", cause.message, cause.remedy))
    };
    let causes: Vec<String> = report.failures().filter_map(explain).collect();
    if causes.is_empty() { Ok(()) } else { Err(Error::Failed(causes.join("\n"))) }
}

pub fn run(specs: &Specs, store: &Store, common: &Common) -> Result<Status> {
    for_each(specs, common, |experiment| {
        let (result, folder, jobs) = run_and_store(experiment, specs, store, common)?;
        Ok(Output {
            text: format!("{}\nResults: {}\n", result.render(Style::Text), shown(&folder)),
            json: json!({ "name": result.name(), "hash": result.hash, "folder": folder.to_string_lossy(), "jobs": jobs, "summary": result.summary, "warnings": result.warnings }),
            status: ensure_converged(&result).map_or_else(|error| report(&error), |()| Status::Success),
        })
    })
}

pub fn run_shard(specs: &Specs, shard: Shard, store: &Store, common: &Common) -> Result<Status> {
    for_each(specs, common, |experiment| {
        let plan = plan_of(experiment, common)?;
        let jobs = with_progress(experiment.name(), &plan, common, |options| {
            runexp::run_shard(&plan, shard, &store.cache(), options)
        })?;
        Ok(Output {
            text: format!(
                "{}: this shard ran {} jobs and found {} cached\n",
                printable(experiment.name()),
                jobs.run,
                jobs.cached
            ),
            json: json!({ "name": experiment.name(), "hash": plan.hash(), "jobs": jobs }),
            status: Status::Success,
        })
    })
}

fn shown(path: &Path) -> String {
    printable(&path.display().to_string())
}

pub fn plan(specs: &Specs, store: &Store, common: &Common) -> Result<Status> {
    for_each(specs, common, |experiment| {
        let outline =
            plan_of(experiment, common)?.outline((!specs.no_cache).then(|| store.cache()).as_ref())?;
        Ok(Output { text: outline_text(&outline), json: json!(outline), status: Status::Success })
    })
}

fn outline_text(outline: &Outline) -> String {
    let table = |header: &[&str], rows: Vec<(&String, Vec<usize>)>| {
        let rows = rows.into_iter().map(|(name, counts)| {
            [name.clone()].into_iter().chain(counts.iter().map(usize::to_string)).collect()
        });
        Grid {
            header: header.iter().map(|&title| title.into()).collect(),
            rows: rows.collect(),
            first_number: 1,
        }
        .render(Style::Text)
    };
    let datasets = outline
        .datasets
        .iter()
        .map(|data| (&data.name, vec![data.rows, data.columns, data.terms, data.cv_folds, data.test_splits]));
    let models = outline.models.iter().map(|model| (&model.name, vec![model.candidates]));
    format!(
        "{}, hash {}\n\n{}\n{}\n{} candidates in {} jobs, {} cached; about {} of memory\n",
        printable(&outline.name),
        outline.hash,
        table(&["dataset", "rows", "columns", "expanded", "cv folds", "test splits"], datasets.collect()),
        table(&["model", "candidates"], models.collect()),
        outline.candidates,
        outline.jobs,
        outline.cached,
        console::size(outline.memory_bytes as u64),
    )
}

pub fn accept(specs: &Specs, store: &Store, common: &Common) -> Result<Status> {
    if !specs.settings.is_empty() {
        return Err(Error::Input("`accept` refuses --set: a baseline must follow from the spec file alone\nhelp: make the change in the spec".into()));
    }
    for_each(specs, common, |experiment| {
        check::ensure_owner(store, experiment)?;
        let (report, ..) = run_and_store(experiment, specs, store, common)?;
        ensure_converged(&report)?;
        let hash = report.hash.clone();
        let baseline = check::accept(store, experiment, report)?;
        Ok(Output {
            text: format!("{}: accepted {hash} as {}\n", printable(experiment.name()), shown(&baseline)),
            json: json!({ "name": experiment.name(), "hash": hash, "baseline": baseline.to_string_lossy() }),
            status: Status::Success,
        })
    })
}

fn verdict(experiment: &Experiment, store: &Store, common: &Common) -> Result<(Verdict, Status)> {
    let plan = plan_of(experiment, common)?;
    let Some((comparison, report)) =
        with_progress(experiment.name(), &plan, common, |options| check::check(store, &plan, options))?
    else {
        let message = format!(
            "{} does not exist\nhelp: run `runexp accept {}` and commit it",
            shown(&store.baseline_path(experiment.name())),
            shown(experiment.path())
        );
        return Ok((Verdict::NoBaseline { message }, Status::Drift));
    };
    ensure_converged(&report)?;
    Ok(if comparison.has_drift() {
        (Verdict::Drift(comparison), Status::Drift)
    } else {
        (Verdict::Ok(comparison), Status::Success)
    })
}

/// A spec that cannot be run is one more failed case, so that CI's reports are always written.
pub fn check(arguments: &CheckArguments, store: &Store, common: &Common) -> Result<Status> {
    let files = spec_files(&arguments.specs)?;
    let experiments: Vec<Result<Experiment>> =
        files.iter().map(|file| Experiment::load(file, &arguments.specs.settings)).collect();
    ensure_distinct(experiments.iter().flatten())?;
    let (mut worst, mut verdicts) = (Status::Success, Vec::new());
    for (file, experiment) in files.iter().zip(experiments) {
        let name =
            experiment.as_ref().map_or_else(|_| shown(file), |experiment| experiment.name().to_owned());
        let outcome = experiment.and_then(|experiment| verdict(&experiment, store, common));
        let (verdict, status) =
            outcome.unwrap_or_else(|error| (Verdict::Error { message: error.to_string() }, report(&error)));
        if !common.json {
            print(if status > Status::Drift {
                format!("{}: error\n", printable(&name))
            } else {
                verdict.render(&name, Style::Text)
            })?;
        }
        worst = worst.max(status);
        verdicts.push((name, verdict));
    }
    let markdown = || {
        verdicts
            .iter()
            .map(|(name, verdict)| verdict.render(name, Style::Markdown))
            .collect::<Vec<_>>()
            .join("\n")
    };
    arguments.markdown.iter().try_for_each(|file| write_file(file, &markdown()))?;
    arguments.junit.iter().try_for_each(|file| write_file(file, &check::junit(&verdicts)))?;
    let document = |(name, verdict): &(String, Verdict)| {
        let mut document = json!({ "name": name });
        document
            .as_object_mut()
            .into_iter()
            .zip(json!(verdict).as_object())
            .for_each(|(document, verdict)| document.extend(verdict.clone()));
        document
    };
    print_documents(&arguments.specs, common, &verdicts.iter().map(document).collect::<Vec<_>>())
        .map(|()| worst)
}

fn write_file(path: &Path, text: &str) -> Result<()> {
    let written =
        path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(path, text));
    written.map_err(|cause| Error::Failed(format!("cannot write {}: {cause}", path.display())))
}
