//! What a run would do, for `runexp plan`.

use serde::Serialize;

use super::{DatasetPlan, Plan, Sample};
use crate::store::Cache;

/// The size of the work in a plan.
#[derive(Debug, Serialize)]
pub struct Outline {
    /// The experiment's name.
    pub name: String,
    /// The config hash.
    pub hash: String,
    /// In the spec's order.
    pub datasets: Vec<DatasetOutline>,
    /// Each model's name and its number of candidates, before any grid grows or is refined.
    pub models: Vec<ModelOutline>,
    /// Over all models.
    pub candidates: usize,
    /// Path jobs and tuning jobs.
    pub jobs: usize,
    /// How many of the jobs the cache holds.
    pub cached: usize,
    /// An estimate of the peak.
    pub memory_bytes: usize,
}

/// The shape of one dataset.
#[derive(Debug, Serialize)]
pub struct DatasetOutline {
    /// The dataset's name.
    pub name: String,
    /// Test rows included.
    pub rows: usize,
    /// Feature columns.
    pub columns: usize,
    /// The widest expansion.
    pub terms: usize,
    /// Folds of `[cv]`, over all repeats.
    pub cv_folds: usize,
    /// Splits of `[test]`.
    pub test_splits: usize,
}

#[derive(Debug, Serialize)]
pub struct ModelOutline {
    pub name: String,
    pub candidates: usize,
}

impl Plan<'_> {
    /// Fits nothing.
    pub fn outline(&self, cache: Option<&Cache>) -> Outline {
        let models = self
            .experiment
            .models
            .iter()
            .map(|model| ModelOutline { name: model.name.clone(), candidates: model.candidates() });
        let models: Vec<ModelOutline> = models.collect();
        let (datasets, working): (Vec<_>, Vec<_>) =
            self.datasets.iter().map(|dataset| self.outline_of(dataset)).unzip();
        let data: usize = self.datasets.iter().map(|dataset| dataset.data.cells.bytes()).sum();
        Outline {
            name: self.experiment.name.clone(),
            hash: self.hash.clone(),
            datasets,
            candidates: models.iter().map(|model| model.candidates).sum(),
            models,
            jobs: self.jobs(),
            cached: cache.map_or(0, |cache| {
                self.datasets.iter().map(|dataset| self.cached_jobs(dataset, cache)).sum()
            }),
            memory_bytes: (8 << 20) + data + working.into_iter().max().unwrap_or(0),
        }
    }

    /// Also returns the memory that its jobs need.
    fn outline_of(&self, dataset: &DatasetPlan<'_>) -> (DatasetOutline, usize) {
        let (folds, threads) = (dataset.test_folds(), rayon::current_num_threads());
        let sample = Sample::new(self.experiment, dataset, folds[0]);
        let tunings = sample.tunings();
        let jobs = tunings.iter().flat_map(|tuning| &tuning.paths);
        let largest = jobs
            .map(|job| job.needs.bytes(dataset.expansions[&job.path.terms].width(), &sample.cv, threads))
            .max();
        let outline = DatasetOutline {
            name: dataset.name.to_owned(),
            rows: dataset.data.rows(),
            columns: dataset.data.columns.len(),
            terms: dataset.expansions.values().map(|expansion| expansion.width()).max().unwrap_or(0),
            cv_folds: sample.cv.count(),
            test_splits: dataset.test.count(),
        };
        (outline, largest.unwrap_or(0) * threads.min(folds.len()))
    }

    fn cached_jobs(&self, dataset: &DatasetPlan<'_>, cache: &Cache) -> usize {
        let tunings = dataset
            .test_folds()
            .into_iter()
            .flat_map(|fold| Sample::new(self.experiment, dataset, fold).tunings());
        tunings
            .flat_map(|tuning| tuning.paths.into_iter().map(|job| job.key).chain([tuning.key]))
            .filter(|&key| cache.contains(key))
            .count()
    }
}
