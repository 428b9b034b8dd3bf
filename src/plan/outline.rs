//! What a run would do, for `runexp plan`.

use serde::Serialize;

use super::{Plan, Sample, SampleId, TuningJob};
use crate::error::Result;
use crate::models::Model;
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
    /// In the spec's order.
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

/// The size of one model's grid.
#[derive(Debug, Serialize)]
pub struct ModelOutline {
    /// The model's name.
    pub name: String,
    /// Before any grid grows or is refined.
    pub candidates: usize,
}

impl Plan {
    /// Fits nothing. Fails if the run would not fit in memory.
    pub fn outline(&self, cache: Option<&Cache>) -> Result<Outline> {
        let samples = self.final_samples();
        let candidates = |model: &Model| {
            let suited = samples.iter().filter(|sample| model.suits(sample.data().task()));
            suited
                .map(|sample| model.paths.iter().map(|path| path.length(Some(&sample.shape(path)))).sum())
                .max()
                .unwrap_or(0)
        };
        let models: Vec<ModelOutline> = self
            .experiment
            .models
            .iter()
            .map(|model| ModelOutline { name: model.name.clone(), candidates: candidates(model) })
            .collect();
        let dataset = |Sample { dataset, cv, .. }: &Sample<'_>| DatasetOutline {
            name: dataset.name.to_owned(),
            rows: dataset.data.rows(),
            columns: dataset.data.columns.len(),
            terms: dataset.most_terms(),
            cv_folds: cv.count(),
            test_splits: dataset.test_splits(),
        };
        Ok(Outline {
            name: self.experiment.name.clone(),
            hash: self.hash.clone(),
            datasets: samples.iter().map(dataset).collect(),
            candidates: models.iter().map(|model| model.candidates).sum(),
            models,
            jobs: self.jobs(),
            cached: cache.map_or(0, |cache| self.cached_jobs(cache)),
            memory_bytes: self.peak_bytes(&samples, self.affordable_threads()?),
        })
    }

    fn cached_jobs(&self, cache: &Cache) -> usize {
        let of_sample = |id: SampleId| {
            let of_tuning = |tuning: &TuningJob<'_>| {
                let is_closed = cache.contains(tuning.key);
                usize::from(is_closed)
                    + tuning
                        .paths
                        .iter()
                        .filter(|job| (is_closed && !id.is_final) || cache.contains(job.key))
                        .count()
            };
            self.tunings(id).iter().map(of_tuning).sum::<usize>()
        };
        self.samples().into_iter().map(of_sample).sum()
    }
}
