//! Loads an experiment's data, checks the spec against it, and lays out the jobs.

mod jobs;
mod outline;

use std::collections::HashMap;

pub use self::jobs::{PathJob, Sample, TuningJob};
pub use self::outline::{DatasetOutline, Outline};
use crate::data::Dataset;
use crate::error::{Mistake, Result, excerpt};
use crate::features::{Expansion, Terms};
use crate::resample::{Fold, Scheme, Splits};
use crate::spec::{DatasetSpec, Experiment, Origin};

/// An experiment with its data loaded, known to be runnable.
pub struct Plan<'a> {
    pub(crate) experiment: &'a Experiment,
    pub(crate) datasets: Vec<DatasetPlan<'a>>,
    hash: String,
}

pub(crate) struct DatasetPlan<'a> {
    pub name: &'a str,
    pub data: Dataset,
    pub expansions: HashMap<&'a Terms, Expansion>,
    pub test_scheme: Scheme,
    /// Over all rows. Without a test it has no folds.
    pub test: Splits,
}

impl<'a> Plan<'a> {
    /// Reads or draws the data, and finds any mistake that only the data can show.
    pub fn new(experiment: &'a Experiment) -> Result<Self> {
        let datasets = experiment
            .datasets
            .iter()
            .enumerate()
            .map(|(entry, spec)| DatasetPlan::new(experiment, entry, spec));
        let datasets: Vec<_> = datasets.collect::<Result<_>>()?;
        let data: Vec<_> =
            datasets.iter().map(|dataset| (&dataset.data.digest, dataset.data.fresh_rows)).collect();
        let identity = serde_json::json!([experiment.meaning(), data]).to_string();
        Ok(Self { experiment, hash: blake3::hash(identity.as_bytes()).to_hex()[..16].to_owned(), datasets })
    }

    /// Covers what decides the numbers: the spec's meaning and the values of the columns in use.
    pub fn hash(&self) -> &str {
        &self.hash
    }
}

impl<'a> DatasetPlan<'a> {
    fn new(experiment: &'a Experiment, entry: usize, spec: &'a DatasetSpec) -> Result<Self> {
        let data = load(experiment, entry, spec).map_err(|mistake| experiment.explain(mistake))?;
        tracing::debug!(dataset = ?spec.name, rows = data.rows(), features = data.columns.len(), "loaded");
        let mut expansions = HashMap::new();
        for model in &experiment.models {
            for path in &model.paths {
                let in_features = |mistake| experiment.explain_in_features(model, mistake);
                if !expansions.contains_key(&path.terms) {
                    expansions.insert(
                        &path.terms,
                        Expansion::new(&path.terms, &data.feature_names()).map_err(in_features)?,
                    );
                }
                if expansions[&path.terms].largest(&data.magnitudes) > path.largest_term() {
                    let message = format!(
                        "at degree {} the terms of `{}` exceed {:e}",
                        path.terms.degree,
                        excerpt(&spec.name),
                        path.largest_term()
                    );
                    return Err(in_features(
                        Mistake::new(message, "lower `degree`, or express the columns in larger units")
                            .at("degree"),
                    ));
                }
            }
        }
        let test_scheme = if data.fresh_rows > 0 {
            Scheme::FreshRows
        } else {
            experiment.test.clone().unwrap_or(Scheme::None)
        };
        let all_rows: Vec<u32> = (0..data.rows() as u32).collect();
        let in_table = |table: &str, mistake: Mistake| {
            let message = format!("in dataset `{}`, {}", excerpt(&spec.name), mistake.message);
            experiment.explain(Mistake { message, ..mistake }.at(table))
        };
        let test = Splits::new(&test_scheme, &data, &all_rows, experiment.seed, "test")
            .map_err(|mistake| in_table("test", mistake))?;
        let plan = Self { name: &spec.name, data, expansions, test_scheme, test };
        // Only a column's folds depend on which rows are left, and not just on how many.
        let smallest = plan.test.folds().max_by_key(|&fold| plan.test.held_out(fold).len());
        let to_try =
            if experiment.cv.scheme.label_column().is_some() { plan.test_folds() } else { vec![smallest] };
        for fold in to_try {
            plan.cv_splits(experiment, &plan.test.training(fold))
                .map_err(|mistake| in_table("cv", mistake))?;
        }
        Ok(plan)
    }

    fn cv_splits(&self, experiment: &Experiment, rows: &[u32]) -> Result<Splits, Mistake> {
        Splits::new(&experiment.cv.scheme, &self.data, rows, experiment.seed, "cv")
    }

    /// The test split of each sample that models are tuned on; `None` for all rows. The first
    /// gives the final models.
    pub fn test_folds(&self) -> Vec<Option<Fold>> {
        let all_rows = (self.test.count() != 1).then_some(None);
        all_rows.into_iter().chain(self.test.folds().map(Some)).collect()
    }
}

fn load(experiment: &Experiment, entry: usize, spec: &DatasetSpec) -> Result<Dataset, Mistake> {
    let source = match &spec.origin {
        Origin::Polynomial(generator) => {
            return generator.draw(experiment.seed).map_err(|mistake| mistake.in_entry("dataset", entry));
        }
        Origin::File(source) => source,
    };
    let schemes = [("cv", Some(&experiment.cv.scheme)), ("test", experiment.test.as_ref())];
    let label_columns: Vec<_> = schemes
        .into_iter()
        .filter_map(|(table, scheme)| Some((table, "column", scheme?.label_column()?)))
        .collect();
    let data = source.load(entry, &label_columns)?;
    let takes_only = |pair: [f64; 2]| (0..data.rows() as u32).all(|row| pair.contains(&data.target(row)));
    if spec.task.is_none() && (takes_only([0.0, 1.0]) || takes_only([-1.0, 1.0])) {
        let message = format!(
            "`{}` is only 0/1 or ±1, which makes the task classification, but the models are for regression",
            excerpt(&data.target_name)
        );
        return Err(Mistake::new(message, "set `task = \"regression\"` to treat it as a number")
            .at("target")
            .in_entry("dataset", entry));
    }
    Ok(data)
}
