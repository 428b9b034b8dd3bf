//! Turns TOML into a validated [`Experiment`], before any data is read.

mod choices;
mod dataset;
mod discover;
mod file;
mod generator;
mod grid;
mod meaning;
mod model;
mod overrides;
pub mod raw;
mod resampling;
mod source;
mod tasks;

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use serde::Serialize;

pub use self::dataset::{DatasetSpec, Origin};
pub use self::discover::find_specs;
pub use self::file::{FileFormat, format};
use self::grid::Domain;
pub use self::resampling::Cv;
use self::source::Source;
use crate::error::{Error, Mistake, Result, Step, excerpt};
use crate::metrics::{Metric, Statistic};
use crate::models::Model;
use crate::resample::Scheme;

/// A spec that has been read and validated.
#[derive(Clone, Debug)]
pub struct Experiment {
    pub(crate) name: String,
    pub(crate) seed: u64,

    pub(crate) datasets: Vec<DatasetSpec>,
    pub(crate) models: Vec<Model>,
    pub(crate) cv: Cv,
    pub(crate) test: Option<Scheme>,
    pub(crate) report: Report,
    pub(crate) tolerances: Tolerances,
    /// The spec with the defaults that don't depend on the data.
    resolved: raw::Spec,
    source: Source,
}

#[derive(Clone, Copy, Debug)]
pub struct Report {
    pub predictions: bool,
    pub paths: bool,
    pub splits: bool,
    pub train_curve: bool,
    pub html: bool,
    pub statistic: Statistic,
}

/// Relative tolerances for `check`.
#[derive(Clone, Debug, Default)]
pub struct Tolerances {
    general: Option<f64>,
    by_metric: BTreeMap<String, f64>,
}

impl Tolerances {
    /// Round-off grows along a network's training, so it gets more room by default.
    pub fn general(&self, is_network: bool) -> f64 {
        self.general.unwrap_or(if is_network { 1e-2 } else { 1e-6 })
    }

    pub fn of(&self, metric: Metric, is_network: bool) -> f64 {
        self.by_metric.get(metric.name()).copied().unwrap_or(self.general(is_network))
    }
}

impl Experiment {
    /// Reads a spec file. Each of `settings` is a `KEY=VALUE`, as `--set` takes it.
    pub fn load(path: impl AsRef<Path>, settings: &[String]) -> Result<Self> {
        Self::from_source(Source::read(path.as_ref())?, settings)
    }

    /// Reads a spec from text, as if it were the file at `path`.
    pub fn parse(text: &str, path: impl AsRef<Path>) -> Result<Self> {
        Self::from_source(Source::new(path.as_ref(), text), &[])
    }

    /// Names its folder of results.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The spec file.
    pub fn path(&self) -> &Path {
        &self.source.path
    }

    fn from_source(mut source: Source, settings: &[String]) -> Result<Self> {
        let spec = source.parse(settings)?;
        resolve(&spec, &source).map_err(|mistake| source.explain(mistake))
    }

    pub(crate) fn explain(&self, mistake: Mistake) -> Error {
        self.source.explain(mistake)
    }

    /// Places a mistake in a model's `features`, or in `[features]` if the key comes from there.
    pub(crate) fn explain_in_features(&self, model: &Model, mistake: Mistake) -> Error {
        let mut mistake = mistake.at("features").in_entry("model", model.entry);
        if !self.source.has(&mistake.place[..4]) && self.source.has(&mistake.place[2..4]) {
            mistake.place.drain(..2);
        }
        self.explain(mistake)
    }
}

fn resolve(spec: &raw::Spec, source: &Source) -> Result<Experiment, Mistake> {
    let stem = || source.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let name = folder_name(spec.name.clone().unwrap_or_else(stem))?;
    let (metrics, seed) = (spec.metrics.as_deref().unwrap_or_default(), spec.seed.unwrap_or(0));
    if (metrics.is_empty() && spec.metrics.is_some())
        || (1..metrics.len()).any(|i| metrics[..i].contains(&metrics[i]))
    {
        return Err(Mistake::new(
            "`metrics` must name at least one metric, each once",
            "for example, metrics = [\"rmse\", \"r2\"]",
        )
        .at("metrics"));
    }

    let test = spec
        .test
        .as_ref()
        .map(|test| resampling::test(test, seed))
        .transpose()
        .map_err(|mistake| mistake.at("test"))?;
    let (test, resolved_test) = test.map_or((None, None), |(scheme, resolved)| {
        (Some(scheme).filter(|scheme| *scheme != Scheme::None), Some(resolved))
    });

    let (cv, resolved_cv) =
        resampling::cv(&spec.cv.clone().unwrap_or_default(), resolved_test.as_ref(), metrics, seed)
            .map_err(|mistake| mistake.at("cv"))?;
    let folder = source.path.parent().unwrap_or(Path::new(""));
    let entries = required(&spec.dataset, "dataset", "a `path` and a `target`")?.iter().enumerate();
    let datasets = entries.map(|(i, entry)| {
        dataset::resolve(entry, i, folder, spec.test.is_some())
            .map_err(|mistake| mistake.in_entry("dataset", i))
    });
    let (datasets, resolved_datasets): (Vec<_>, Vec<_>) = datasets.collect::<Result<_, _>>()?;
    let datasets: Vec<DatasetSpec> = datasets.into_iter().flatten().collect();
    unique("dataset", datasets.iter().map(|dataset| (dataset.entry, &dataset.name)))?;

    let features = model::features(&spec.features.clone().unwrap_or_default(), &raw::Features::default())
        .map_err(|mistake| mistake.at("features"))?;
    let (models, resolved_models) =
        model::resolve_all(required(&spec.model, "model", "a `penalty`")?, &features, &cv, seed, folder)?;
    unique("model", models.iter().map(|model| (model.entry, &model.name)))?;

    let is_tested = test.is_some() || datasets.iter().any(DatasetSpec::has_fresh_rows);
    let (report, resolved_report) = report(&spec.report.clone().unwrap_or_default(), is_tested)
        .map_err(|mistake| mistake.at("report"))?;
    let tolerances =
        tolerances(&spec.check.clone().unwrap_or_default()).map_err(|mistake| mistake.at("check"))?;
    let has_networks = resolved_models.iter().any(|model| model.kind == Some(raw::Kind::Mlp));
    let resolved = raw::Spec {
        name: Some(name.clone()),
        description: spec.description.clone(),
        seed: Some(seed),
        metrics: spec.metrics.clone(),
        dataset: Some(resolved_datasets),
        features: Some(features),
        model: Some(resolved_models),
        cv: Some(resolved_cv),
        test: resolved_test,
        report: Some(resolved_report),
        check: Some(raw::Check {
            rtol: tolerances.general.or((!has_networks).then(|| tolerances.general(false))),
            ..spec.check.clone().unwrap_or_default()
        }),
    };
    Ok(Experiment {
        name,
        seed,
        datasets,
        models,
        cv,
        test,
        report,
        tolerances,
        resolved,
        source: source.clone(),
    })
}

/// A name becomes one path component, so it must not be able to leave the results folder.
fn folder_name(name: String) -> Result<String, Mistake> {
    let forbidden = |c: char| c.is_control() || "/\\:".contains(c);
    if name.trim().is_empty() || name.starts_with('.') || name.len() > 200 || name.contains(forbidden) {
        let remedy = "set `name` to at most 200 bytes, without a leading dot, slashes or colons";
        return Err(
            Mistake::new(format!("`{}` cannot name a folder of results", excerpt(&name)), remedy).at("name")
        );
    }
    Ok(name)
}

fn required<'a, T>(entries: &'a Option<Vec<T>>, table: &str, contents: &str) -> Result<&'a [T], Mistake> {
    let missing = || {
        Mistake::new(
            format!("the spec has no [[{table}]]"),
            format!("add a [[{table}]] table with {contents}"),
        )
    };
    entries.as_deref().filter(|entries| !entries.is_empty()).ok_or_else(missing)
}

fn unique<'a>(table: &str, names: impl Iterator<Item = (usize, &'a String)>) -> Result<(), Mistake> {
    let mut seen = HashSet::new();
    for (entry, name) in names {
        if name.trim().is_empty() || !seen.insert(name) {
            let problem = if name.trim().is_empty() {
                format!("a {table} has an empty name")
            } else {
                format!("two {table}s are named `{}`", excerpt(name))
            };
            return Err(Mistake::new(problem, "give each a `name` of its own")
                .at("name")
                .in_entry(table, entry));
        }
    }
    Ok(())
}

/// Refuses a key that was `given` but that the `resolved` table has no use for.
fn all_used<T: Serialize>(
    given: &T,
    resolved: &T,
    context: &str,
    remedy: impl Fn(&str) -> Option<&'static str>,
) -> Result<(), Mistake> {
    let keys = |table: &T| toml::Table::try_from(table).unwrap_or_default();
    let used = keys(resolved);
    match keys(given).keys().find(|key| !used.contains_key(*key)) {
        Some(key) => {
            let remedy =
                remedy(key).map_or("remove it".into(), |other_way| format!("remove it, or {other_way}"));
            Err(Mistake {
                message: format!("`{key}` has no effect {context}"),
                remedy,
                place: vec![Step::Key(key.clone())],
            })
        }
        None => Ok(()),
    }
}

/// A count that must lie in a range.
fn count(key: &'static str, value: usize, lowest: usize, highest: usize) -> Result<usize, Mistake> {
    Domain { key, lowest: lowest as f64, highest: highest as f64, whole: true }
        .check(value as f64)
        .map(|_| value)
}

fn number(key: &'static str, value: f64, lowest: f64, highest: f64) -> Result<f64, Mistake> {
    Domain { key, lowest, highest, whole: false }.check(value)
}

fn report(given: &raw::Report, is_tested: bool) -> Result<(Report, raw::Report), Mistake> {
    let wanted = |flag: Option<bool>| flag.unwrap_or(false);
    let report = Report {
        predictions: wanted(given.predictions),
        paths: wanted(given.paths),
        splits: wanted(given.splits),
        train_curve: wanted(given.train_curve),
        html: given.html != Some(false),
        statistic: given.statistic.unwrap_or_default(),
    };
    let about_tests = [
        ("predictions", report.predictions),
        ("splits", report.splits),
        ("statistic", report.statistic != Statistic::Mean),
    ];
    if let Some((key, _)) = about_tests.into_iter().find(|&(_, is_set)| is_set && !is_tested) {
        return Err(Mistake::new(
            format!("`{key}` has no effect without a [test]"),
            "remove it, or add a [test] table",
        )
        .at(key));
    }
    let resolved = raw::Report {
        predictions: Some(report.predictions),
        paths: Some(report.paths),
        splits: Some(report.splits),
        train_curve: Some(report.train_curve),
        html: Some(report.html),
        statistic: Some(report.statistic),
    };
    Ok((report, resolved))
}

fn tolerances(given: &raw::Check) -> Result<Tolerances, Mistake> {
    let by_metric = given.tolerance.clone().unwrap_or_default();
    for (name, &tolerance) in &by_metric {
        number("tolerance", tolerance, 0.0, 1e6)
            .map_err(|mistake| Mistake::new(mistake.message, mistake.remedy).at(name).at("tolerance"))?;
    }
    Ok(Tolerances { general: given.rtol.map(|rtol| number("rtol", rtol, 0.0, 1e6)).transpose()?, by_metric })
}

fn either(first: &str, second: &str) -> Mistake {
    Mistake::new(format!("`{first}` and `{second}` cannot both be given"), "keep one of them").at(second)
}

/// One of a key's words, as a spec has it.
pub(crate) fn spelling(word: &impl Serialize) -> String {
    serde_json::json!(word).as_str().unwrap_or_default().to_owned()
}

/// The JSON Schema of a spec, made from the definitions that parse it.
pub fn schema() -> serde_json::Value {
    // TOML has no null, and editors' TOML support stops at draft 7.
    let without_null = schemars::transform::RecursiveTransform(|schema: &mut schemars::Schema| {
        if let Some(serde_json::Value::Array(types)) = schema.get_mut("type") {
            types.retain(|kind| kind != "null");
        }
        if let Some(serde_json::Value::Array(options)) = schema.get_mut("anyOf") {
            options.retain(|option| option["type"] != "null");
        }
    });
    schemars::generate::SchemaSettings::draft07()
        .with_transform(without_null)
        .into_generator()
        .into_root_schema_for::<raw::Spec>()
        .to_value()
}
