//! Validates a whole spec, table by table.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use super::outputs::{Report, Tolerances, report, tolerances};
use super::source::Source;
use super::{Cv, DatasetSpec, dataset, model, raw, resampling};
use crate::data::{ARRAYS, SplitColumn};
use crate::error::{Error, Mistake, Result, excerpt};
use crate::models::{Kind, Model};
use crate::resample::{DUPLICATES, Scheme};

/// A spec that has been read and validated.
#[derive(Clone, Debug)]
pub struct Experiment {
    pub(crate) name: String,
    pub(crate) seed: u64,
    pub(crate) datasets: Vec<Arc<DatasetSpec>>,
    pub(crate) models: Vec<Arc<Model>>,
    pub(crate) cv: Cv,
    pub(crate) test: Option<Scheme>,
    pub(crate) report: Report,
    pub(crate) tolerances: Tolerances,
    /// The spec with the defaults that don't depend on the data.
    pub(super) resolved: raw::Spec,
    source: Source,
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

    /// Reads a spec whose one dataset is given as arrays. Its `[[dataset]]` is optional.
    pub(crate) fn for_arrays(text: &str) -> Result<Self> {
        let mut source = Source::new(Path::new("spec"), text);
        let mut spec = source.parse(&[])?;
        match &mut spec.dataset.get_or_insert_with(|| vec![raw::Dataset::default()])[..] {
            [dataset] if dataset.path.is_none() && dataset.generator.is_none() => {
                dataset.path = Some(ARRAYS.into());
                dataset.target.get_or_insert_with(|| "y".into());
                dataset.name.get_or_insert_with(|| "data".into());
            }
            _ => {
                let remedy = "give at most one [[dataset]], without a `path` or a `generator`";
                return Err(
                    source.explain(Mistake::new("the arrays are the spec's only data", remedy).at("dataset"))
                );
            }
        }
        resolve(&spec, &source).map_err(|mistake| source.explain(mistake))
    }

    /// The columns that `[cv]` and `[test]` refer to.
    pub(crate) fn split_columns(&self) -> Vec<SplitColumn<'_>> {
        let schemes = [("cv", Some(&self.cv.scheme)), ("test", self.test.as_ref())];
        let columns = schemes.into_iter().filter_map(|(table, scheme)| {
            let (key, name) = scheme?.label_column().filter(|&column| column != ("group", DUPLICATES))?;
            Some(SplitColumn { table, key, name })
        });
        columns.collect()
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

    let given_cv = spec.cv.clone().unwrap_or_default();
    let test = spec
        .test
        .as_ref()
        .map(|test| resampling::test(test, &given_cv, seed))
        .transpose()
        .map_err(|mistake| mistake.at("test"))?;
    let (test, resolved_test) = test.map_or((None, None), |(scheme, resolved)| {
        (Some(scheme).filter(|scheme| *scheme != Scheme::None), Some(resolved))
    });

    let (cv, resolved_cv) = resampling::cv(&given_cv, resolved_test.as_ref(), metrics, seed)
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
    let has_networks = resolved_models.iter().any(|model| model.kind == Some(Kind::Mlp));
    let usual = if spec.metrics.is_some() { raw::TuneOn::FirstMetric } else { raw::TuneOn::OwnLoss };
    let tune_on =
        models.iter().any(|model| model.scoring().has_own_loss).then(|| spec.tune_on.unwrap_or(usual));
    if spec.tune_on.is_some() && tune_on.is_none() {
        let message = "`tune_on` has no effect without a model that has a loss of its own";
        return Err(
            Mistake::new(message, "remove it, or add one, such as `loss = \"poisson\"`").at("tune_on")
        );
    }
    let resolved = raw::Spec {
        name: Some(name.clone()),
        description: spec.description.clone(),
        seed: Some(seed),
        metrics: spec.metrics.clone(),
        tune_on,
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
        datasets: datasets.into_iter().map(Arc::new).collect(),
        models: models.into_iter().map(Arc::new).collect(),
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
