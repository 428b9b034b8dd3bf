//! What the commands that take specs have in common.

use std::path::PathBuf;

use clap::CommandFactory;
use runexp::{Error, Experiment, Options, Plan, Result, find_specs};

use super::args::{Arguments, Common, Specs};
use super::console::{self, print};
use super::status::{Status, report};

/// The spec files that the command line names, each once.
pub fn spec_files(specs: &Specs) -> Result<Vec<PathBuf>> {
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

pub fn ensure_distinct<'a>(experiments: impl Iterator<Item = &'a Experiment>) -> Result<()> {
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
pub struct Output {
    pub text: String,
    pub json: serde_json::Value,
    pub status: Status,
}

impl Output {
    pub fn print(self, common: &Common) -> Result<Status> {
        if common.json { console::print_json(&self.json) } else { print(self.text) }.map(|()| self.status)
    }
}

/// Adds the keys of one JSON object to another.
pub fn merge(document: &mut serde_json::Value, more: serde_json::Value) {
    if let (Some(document), serde_json::Value::Object(more)) = (document.as_object_mut(), more) {
        document.extend(more);
    }
}

/// Validates every spec, then does `work` on each, going on past any that fails.
pub fn for_each(
    specs: &Specs,
    common: &Common,
    work: impl Fn(&Experiment) -> Result<Output>,
) -> Result<Status> {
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
pub fn print_documents(specs: &Specs, common: &Common, documents: &[serde_json::Value]) -> Result<()> {
    match (&specs.paths[..], documents) {
        _ if !common.json => Ok(()),
        ([path], documents) if !path.is_dir() => documents.iter().try_for_each(console::print_json),
        _ => console::print_json(&documents),
    }
}

pub fn plan_of(experiment: &Experiment, common: &Common) -> Result<Plan> {
    Plan::with_memory(experiment, common.memory_limit())
}

pub fn with_progress<T>(name: &str, jobs: usize, common: &Common, work: impl FnOnce(Options<'_>) -> T) -> T {
    let bar = console::progress_bar(name, jobs, common.quiet || common.verbose);
    work(Options { cache: None, on_job_done: Some(&|| bar.inc(1)), cancellation: None })
}
