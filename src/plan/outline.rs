//! What a run would do, for `runexp plan`.

use serde::Serialize;

use super::{Plan, Sample};
use crate::error::Result;
use crate::models::Needs;
use crate::resources::shortage;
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
    /// Fits nothing. Fails if the run would not fit in memory.
    pub fn outline(&self, cache: Option<&Cache>) -> Result<Outline> {
        let samples = self.final_samples();
        let candidates = |model: &crate::models::Model| {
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
            terms: dataset.expansions.iter().map(|expansion| expansion.width()).max().unwrap_or(0),
            cv_folds: cv.count(),
            test_splits: dataset.test.count() * dataset.test_shape.replicates,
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

    fn final_samples(&self) -> Vec<Sample<'_>> {
        self.samples().into_iter().filter(|id| id.is_final).map(|id| Sample::new(self, id)).collect()
    }

    fn cached_jobs(&self, cache: &Cache) -> usize {
        let of_sample = |id: super::SampleId| {
            let of_tuning = |tuning: &super::TuningJob<'_>| {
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

    /// The most threads, up to the pool's, whose work fits in the memory.
    pub(crate) fn affordable_threads(&self) -> Result<usize> {
        let samples = self.final_samples();
        let affordable = (1..=rayon::current_num_threads())
            .rev()
            .find(|&threads| self.peak_bytes(&samples, threads) <= self.memory);
        Ok(affordable.ok_or_else(|| {
            shortage(&format!("`{}`", self.experiment.name), self.peak_bytes(&samples, 1), self.memory)
        })?)
    }

    /// The program, the data and the results, with the jobs that can be under way at once.
    fn peak_bytes(&self, samples: &[Sample<'_>], threads: usize) -> usize {
        let (mut lasting, mut passing) = (16usize << 20, 0);
        for sample in samples {
            let (dataset, bytes) = (sample.dataset, sample.data().cells.bytes());
            let (splits, mut groups) =
                (dataset.test.count() * dataset.test_shape.replicates, std::collections::HashSet::new());
            let (mut alone, mut together) = (0, 0);
            for (index, path) in dataset.models.iter().flat_map(|model| &model.paths).enumerate() {
                let shape = sample.shape(path);
                groups.insert(match sample.group_of(path) {
                    (_, Needs::Rows) => (index, Needs::Rows),
                    group => group,
                });
                // Every candidate's errors on every fold, on their way to being scores.
                let tallies = 160 * path.length(Some(&shape)) * sample.cv.count();
                (alone, together) = (
                    alone.max(tallies + path.bytes(&shape, 1)),
                    together.max(tallies + path.bytes(&shape, threads)),
                );
                lasting +=
                    path.length(Some(&shape)) * (2000 + 16 * dataset.metrics.len() * sample.cv.count());
            }
            let widest = dataset.expansions.iter().map(|expansion| expansion.width()).max().unwrap_or(0);
            lasting += bytes
                + 4 * sample.rows.len() * dataset.test.partitions.len()
                + dataset.models.len() * (1200 * splits + 300 * widest + 8 * sample.rows.len());
            let own = sample.rows.len() * (32 + 8 * sample.cv.partitions.len())
                + if dataset.test_shape.replicates > 1 { bytes } else { 0 };
            let (live_samples, reading) = (threads.min(splits.max(1)), bytes.min(8 << 20) * 2);
            passing = passing
                .max(reading)
                .max(live_samples * own + together.max(alone * threads.min(live_samples * groups.len())));
        }
        lasting + passing
    }
}
