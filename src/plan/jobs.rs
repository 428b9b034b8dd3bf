//! The jobs of one sample of rows, and their keys in the cache.
//!
//! A path job fits one path on every fold. A tuning job follows a model's path jobs: it refines
//! the grid, chooses a candidate and scores it.

use serde::Serialize;

use super::{DatasetPlan, Plan};
use crate::models::{Model, Needs, Path};
use crate::resample::{Fold, Splits};
use crate::spec::Experiment;
use crate::store::Key;

/// The rows that models are tuned on: a test split's training rows, or all rows.
pub struct Sample<'a> {
    pub experiment: &'a Experiment,
    pub dataset: &'a DatasetPlan<'a>,
    pub test_fold: Option<Fold>,
    /// Whether its models are the ones that the reports describe.
    pub is_final: bool,
    pub rows: Vec<u32>,
    pub cv: Splits,
}

/// What a path job works out, beyond its fits. Part of its key.
#[derive(Clone, Copy, Serialize)]
pub struct Extras {
    pub cv_scores: bool,
    pub fold_scores: bool,
    pub training_errors: bool,
    pub all_fits: bool,
}

pub struct PathJob<'a> {
    pub path: &'a Path,
    pub needs: Needs,
    pub extras: Extras,
    pub key: Key,
}

pub struct TuningJob<'a> {
    pub model: &'a Model,
    pub paths: Vec<PathJob<'a>>,
    pub wants_predictions: bool,
    pub key: Key,
}

impl Plan<'_> {
    /// Path jobs and tuning jobs.
    pub fn jobs(&self) -> usize {
        let per_sample: usize = self.experiment.models.iter().map(|model| model.paths.len() + 1).sum();
        per_sample * self.datasets.iter().map(|dataset| dataset.test_folds().len()).sum::<usize>()
    }
}

impl<'a> Sample<'a> {
    pub fn new(experiment: &'a Experiment, dataset: &'a DatasetPlan<'a>, test_fold: Option<Fold>) -> Self {
        let rows = dataset.test.training(test_fold);
        let cv = dataset.cv_splits(experiment, &rows).expect("the plan has tried these splits");
        Self {
            experiment,
            dataset,
            test_fold,
            is_final: test_fold.is_none() || dataset.test.count() == 1,
            rows,
            cv,
        }
    }

    pub fn test_rows(&self) -> &[u32] {
        self.test_fold.map_or(&[], |fold| self.dataset.test.held_out(fold))
    }

    /// The fold of `[cv]` whose own fit is kept, under `refit = false`.
    pub fn kept_fold(&self) -> Option<Fold> {
        self.cv.folds().next().filter(|_| !self.experiment.cv.refit)
    }

    /// The data rows that the kept fit has seen.
    pub fn fitted_rows(&self) -> Vec<u32> {
        self.cv.training(self.kept_fold()).into_iter().map(|position| self.rows[position as usize]).collect()
    }

    /// One per model.
    pub fn tunings(&self) -> Vec<TuningJob<'a>> {
        let Experiment { seed, metrics, cv, report, .. } = self.experiment;
        let split = self.test_fold.map(|fold| {
            (&self.dataset.test_scheme, self.dataset.data.fresh_rows, fold.partition, fold.block)
        });
        let sample = Key::of(&(crate::BUILD, &self.dataset.data.digest, seed, split, cv, metrics));
        let tuning = |model: &'a Model| {
            let extras = Extras {
                // Nothing reads the scores of a lone candidate inside a test split.
                cv_scores: self.is_final || model.candidates() > 1 || !cv.refit,
                fold_scores: self.is_final,
                training_errors: self.is_final && report.train_curve,
                all_fits: self.is_final && report.paths,
            };
            let job = |path: &'a Path| {
                let needs = path.needs(self.dataset.expansions[&path.terms].width(), &self.cv);
                PathJob { path, needs, extras, key: Key::of(&("path", sample, path, extras)) }
            };
            let paths: Vec<PathJob<'a>> = model.paths.iter().map(job).collect();
            let keys: Vec<Key> = paths.iter().map(|job| job.key).collect();
            let key = Key::of(&("tuning", keys, model.refine, report.predictions));
            TuningJob { model, paths, wants_predictions: report.predictions, key }
        };
        self.experiment.models.iter().map(tuning).collect()
    }
}
