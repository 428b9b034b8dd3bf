//! Accepts a result as the baseline, and checks a fresh run against it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::Comparison;
use super::compare::{compare, is_network, same_setting, score_scale};
use crate::engine::{EarlierChoices, Options, run_preferring};
use crate::error::{Error, Result};
use crate::keys::Params;
use crate::metrics::Metric;
use crate::plan::Plan;
use crate::report::{Report, Row, json};
use crate::spec::Experiment;
use crate::store::Store;
use crate::value::Value;

fn read(store: &Store, experiment: &Experiment) -> Result<Option<Report>> {
    let path = store.baseline_path(experiment.name());
    path.exists()
        .then(|| json::read(&path, "restore it from version control, or delete it and run `runexp accept`"))
        .transpose()
}

/// The spec's path from the results folder, which stays the same in every clone of a repository.
fn spec_file(store: &Store, experiment: &Experiment) -> Result<PathBuf> {
    let absolute = |path: &Path| path.canonicalize().map_err(|cause| Error::unreadable(path, cause));
    let (from, to) = (absolute(store.root())?, absolute(experiment.path())?);
    let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
    Ok(from.iter().skip(shared).map(|_| "..".as_ref()).chain(to.iter().skip(shared)).collect())
}

/// Fails if the baseline under the experiment's name belongs to another spec file, or to a newer
/// release. One whose spec file is gone is free to take.
pub fn ensure_owner(store: &Store, experiment: &Experiment) -> Result<()> {
    let owner = read(store, experiment)?
        .and_then(|baseline| store.root().join(baseline.spec_file?).canonicalize().ok());
    match owner.filter(|owner| experiment.path().canonicalize().is_ok_and(|own| own != *owner)) {
        Some(owner) => Err(Error::Input(format!(
            "{} belongs to another spec, {}\nhelp: give {} a `name` of its own, or delete that baseline",
            store.baseline_path(experiment.name()).display(),
            owner.display(),
            experiment.path().display(),
        ))),
        None => Ok(()),
    }
}

/// Each baseline that belongs to a spec file below `folder`, with that file, which may be gone.
pub fn accepted_specs(store: &Store, folder: &Path) -> Vec<(PathBuf, PathBuf)> {
    #[derive(Deserialize)]
    struct Owned {
        spec_file: PathBuf,
    }
    let (Ok(root), Ok(inside)) = (store.root().canonicalize(), folder.canonicalize()) else {
        return Vec::new();
    };
    let accepted = |entry: std::fs::DirEntry| {
        let baseline = store.baseline_path(entry.file_name().to_str()?);
        let mut file = root.clone();
        for step in &json::read::<Owned>(&baseline, "").ok()?.spec_file {
            if step == ".." { _ = file.pop() } else { file.push(step) }
        }
        Some((baseline, folder.join(file.strip_prefix(&inside).ok()?)))
    };
    let mut found: Vec<_> =
        std::fs::read_dir(&root).into_iter().flatten().flatten().filter_map(accepted).collect();
    found.sort();
    found
}

/// Makes `report` the experiment's baseline, and returns the baseline's path.
pub fn accept(store: &Store, experiment: &Experiment, report: Report) -> Result<PathBuf> {
    store.prepare()?;
    ensure_owner(store, experiment)?;
    let mut baseline = report;
    baseline.spec_file = Some(spec_file(store, experiment)?.to_string_lossy().into_owned());
    let mut bytes = Vec::new();
    json::write(&mut bytes, &baseline).map_err(|cause| Error::unwritable(store.root(), cause))?;
    store.write_baseline(experiment.name(), &bytes)
}

/// Recomputes the plan, never from a cache, and compares the result with the baseline. Returns
/// the new report too, or `None`, without fitting, if there is no baseline. Writes nothing.
pub fn check(store: &Store, plan: &Plan, options: Options<'_>) -> Result<Option<(Comparison, Report)>> {
    let experiment = &*plan.experiment;
    let Some(baseline) = read(store, experiment)? else { return Ok(None) };
    let rows = baseline.summary.rows().chain(baseline.tests.rows());
    let chosen = rows.map(|row| {
        ((row.text("dataset"), row.text("model"), row.number("split").map(|split| split as usize)), row)
    });
    let earlier = Choices { experiment, baseline: &baseline, chosen: chosen.collect() };
    let report = Report::new(&run_preferring(plan, Options { cache: None, ..options }, Some(&earlier))?);
    Ok(Some((compare(&baseline, &report, &experiment.tolerances), report)))
}

/// Lets the baseline's choice stand in a tie, so that all that follows from it can be compared.
struct Choices<'a> {
    experiment: &'a Experiment,
    baseline: &'a Report,
    chosen: HashMap<(&'a str, &'a str, Option<usize>), Row<'a>>,
}

impl EarlierChoices for Choices<'_> {
    fn distance(&self, dataset: &str, model: &str, split: Option<usize>, params: &Params) -> Option<f64> {
        let chosen: &HashMap<(&str, &str, Option<usize>), Row<'_>> = &self.chosen;
        let row = chosen.get(&(dataset, model, split))?;
        let distance = |(key, value): &(&str, Value)| {
            let apart = row.number(key).zip(value.as_number()).map_or(0.0, |(a, b)| (a - b).abs());
            same_setting(row.get(key), value, self.experiment.tolerances.general(false)).then_some(apart)
        };
        params.iter().map(distance).sum()
    }

    fn slack(&self, dataset: &str, model: &str, metric: Metric, loss: f64) -> f64 {
        let chosen: &HashMap<(&str, &str, Option<usize>), Row<'_>> = &self.chosen;
        self.experiment.tolerances.of(metric, chosen.get(&(dataset, model, None)).is_some_and(is_network))
            * score_scale(self.baseline, dataset, metric).max(loss)
    }
}
