//! `runexp accept` and `runexp check`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Instant;

use runexp::check::{self, Verdict};
use runexp::{Error, Experiment, Result, Store, Style, printable};
use serde_json::json;

use super::args::{CheckArguments, Common, Specs};
use super::console::{self, print, shown};
use super::run::{ensure_converged, run_and_store};
use super::specs::{
    Output, ensure_distinct, for_each, merge, plan_of, print_documents, spec_files, with_progress,
};
use super::status::{Status, report};

pub fn accept(specs: &Specs, store: &Store, common: &Common) -> Result<Status> {
    if !specs.settings.is_empty() {
        return Err(Error::Input("`accept` refuses --set: a baseline must follow from the spec file alone\nhelp: make the change in the spec".into()));
    }
    for_each(specs, common, |experiment| {
        check::ensure_owner(store, experiment)?;
        let (started, plan) = (Instant::now(), plan_of(experiment, common)?);
        let (report, ..) = run_and_store(experiment, &plan, started, specs, store, common)?;
        console::warn(&report.warnings, common.quiet);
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
        with_progress(experiment.name(), plan.jobs(), common, |options| check::check(store, &plan, options))?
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

/// The spec files to check. An accepted one counts even if it no longer looks like a spec.
fn files_to_check(specs: &Specs, store: &Store, common: &Common) -> Result<Vec<PathBuf>> {
    let mut files = spec_files(specs)?;
    let mut seen: HashSet<PathBuf> = files.iter().filter_map(|file| file.canonicalize().ok()).collect();
    let folders = specs.paths.iter().filter(|path| path.is_dir());
    for (baseline, file) in folders.flat_map(|folder| check::accepted_specs(store, folder)) {
        match file.canonicalize() {
            Ok(found) => files.extend(seen.insert(found).then_some(file)),
            Err(_) if common.quiet => {}
            Err(_) => console::complain(
                "warning",
                &format!(
                    "{} belongs to {}, which is gone\n  help: restore the spec, accept it under its new path, or delete the baseline",
                    shown(&baseline),
                    shown(&file)
                ),
            ),
        }
    }
    Ok(files)
}

/// Each spec's name and verdict.
type Verdicts = Vec<(String, Verdict)>;

/// A spec that cannot be run is one more failed case.
fn check_all(specs: &Specs, store: &Store, common: &Common, verdicts: &mut Verdicts) -> Result<Status> {
    let files = files_to_check(specs, store, common)?;
    let experiments: Vec<Result<Experiment>> =
        files.iter().map(|file| Experiment::load(file, &specs.settings)).collect();
    ensure_distinct(experiments.iter().flatten())?;
    let mut worst = Status::Success;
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
    Ok(worst)
}

pub fn check(arguments: &CheckArguments, store: &Store, common: &Common) -> Result<Status> {
    let failure = |message: String| ("runexp check".to_owned(), Verdict::Error { message });
    // A check that is killed must not leave an earlier one's pass. A pipe can be written only once.
    let is_replaceable = |file: &Path| file.symlink_metadata().map_or(true, |found| found.is_file());
    let _ = write_reports(arguments, &vec![failure("the check did not finish".into())], is_replaceable);
    let mut verdicts = Verdicts::new();
    let outcome = check_all(&arguments.specs, store, common, &mut verdicts);
    verdicts.extend(outcome.as_ref().err().map(|error| failure(error.to_string())));
    let written = write_reports(arguments, &verdicts, |_| true);
    let worst = outcome?;
    let document = |(name, verdict): &(String, Verdict)| {
        let mut document = json!({ "name": name });
        merge(&mut document, json!(verdict));
        document
    };
    print_documents(&arguments.specs, common, &verdicts.iter().map(document).collect::<Vec<_>>())?;
    written.map(|()| worst)
}

/// Tries both, whatever becomes of the first.
fn write_reports(
    arguments: &CheckArguments,
    verdicts: &Verdicts,
    is_wanted: impl Fn(&Path) -> bool,
) -> Result<()> {
    let sections: Vec<String> =
        verdicts.iter().map(|(name, verdict)| verdict.render(name, Style::Markdown)).collect();
    let write = |file: &Option<PathBuf>, text: String| {
        file.iter().filter(|file| is_wanted(file)).try_for_each(|file| write_file(file, &text))
    };
    write(&arguments.markdown, sections.join("\n")).and(write(&arguments.junit, check::junit(verdicts)))
}

fn write_file(path: &Path, text: &str) -> Result<()> {
    let written =
        path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(path, text));
    written.map_err(|cause| Error::unwritable(path, cause))
}
