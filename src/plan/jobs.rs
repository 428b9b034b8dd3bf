//! The jobs of one sample, and their keys in the cache.
//!
//! A path job fits one path on every fold. A tuning job follows a model's path jobs: it refines
//! the grid, chooses a candidate and scores it.

use serde::Serialize;

use super::{Plan, SampleId};
use crate::models::{Model, Path};
use crate::spec::Experiment;
use crate::store::Key;

/// What a path job works out, beyond its fits. Part of its key.
#[derive(Clone, Copy, Serialize)]
pub struct Extras {
    pub cv_scores: bool,
    pub is_final: bool,
    pub training_scores: bool,
    pub all_fits: bool,
    pub only_contenders: bool,
}

pub struct PathJob<'a> {
    pub path: &'a Path,
    pub extras: Extras,
    pub key: Key,
}

pub struct TuningJob<'a> {
    pub model: &'a Model,
    pub paths: Vec<PathJob<'a>>,
    /// Whether to keep the test rows' predictions.
    pub wants_predictions: bool,
    pub key: Key,
}

impl Plan {
    /// Path jobs and tuning jobs.
    pub fn jobs(&self) -> usize {
        let per_sample: Vec<usize> = self
            .datasets
            .iter()
            .map(|dataset| dataset.models.iter().map(|model| model.paths.len() + 1).sum())
            .collect();
        self.samples().iter().map(|id| per_sample[id.dataset]).sum()
    }

    /// One per model that suits the sample's dataset.
    pub(crate) fn tunings<'a>(&'a self, id: SampleId) -> Vec<TuningJob<'a>> {
        let (Experiment { seed, cv, report, .. }, dataset) = (&*self.experiment, &self.datasets[id.dataset]);
        let split = id.split.map(|split| (&dataset.test_scheme, dataset.data.fresh_rows, split));
        let sample = Key::of(&(
            crate::BUILD,
            &dataset.data.digest,
            dataset.generator_identity(),
            seed,
            split,
            cv,
            (&dataset.metrics, dataset.metric_settings, dataset.data.response.has_log_offsets),
        ));
        // The plots and the paired comparisons read those of one pass over the rows.
        let wants_predictions =
            report.predictions || id.split.is_some_and(|split| split < dataset.test.per_repeat());
        let tuning = |model: &'a Model| {
            let by_criterion = cv.rule.is_criterion() && model.candidates() > 1;
            let extras = Extras {
                // Inside a test split, only a choice by cross-validation reads the scores.
                cv_scores: id.is_final || (model.candidates() > 1 && !by_criterion) || !cv.refit,
                is_final: id.is_final,
                training_scores: by_criterion || (id.is_final && report.train_curve),
                all_fits: id.is_final && report.paths,
                only_contenders: !id.is_final && model.refine == 0,
            };
            let paths: Vec<PathJob<'a>> = model
                .paths
                .iter()
                .map(|path| PathJob {
                    path,
                    extras,
                    key: Key::of(&("path", sample, path.identity(), extras)),
                })
                .collect();
            let (keys, external): (Vec<Key>, _) = (
                paths.iter().map(|job| job.key).collect(),
                dataset.external.get(&model.entry).map(|external| &external.digest),
            );
            TuningJob {
                model,
                paths,
                wants_predictions,
                key: Key::of(&("tuning", keys, model.refine, wants_predictions, external)),
            }
        };
        dataset.models.iter().map(|model| tuning(model)).collect()
    }
}
