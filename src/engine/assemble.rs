//! Gathers one model's tunings, sample by sample, into its result.

use crate::linalg::dot;
use crate::metrics::{Judged, Score, Statistic};
use crate::plan::{DatasetPlan, SampleId};
use crate::record::{ModelResult, Recovery, TruthScores, Tuning};

#[derive(Default)]
pub(super) struct Assembly {
    last: Tuning,
    tests: Vec<Tuning>,
    selections: Vec<usize>,
    /// Of the fits' deviations from the truth: their number, their mean, and their summed squared
    /// distance from it (Welford 1962).
    deviations: (f64, Vec<f64>, f64),
}

impl Assembly {
    pub fn add(&mut self, id: SampleId, mut tuning: Tuning) {
        if id.is_final {
            self.last = Tuning { entries: std::mem::take(&mut tuning.entries), ..tuning.clone() };
        }
        if id.split.is_none() {
            return;
        }
        // What grows with the terms is summed here, so that a split keeps only its scores.
        if let Some(choice) = &mut tuning.choice {
            (choice.candidate.fit, choice.candidate.scores, choice.candidate.fold_scores) =
                (None, Vec::new(), Vec::new());
            choice.training_scores = Vec::new();
            for term in std::mem::take(&mut choice.support) {
                self.selections.resize(self.selections.len().max(term + 1), 0);
                self.selections[term] += 1;
            }
            if let Some(Recovery { deviation, .. }) = &mut choice.recovery {
                let (count, mean, spread) = &mut self.deviations;
                *count += 1.0;
                mean.resize(deviation.len(), 0.0);
                for (mean, value) in mean.iter_mut().zip(std::mem::take(deviation)) {
                    let step = value - *mean;
                    *mean += step / *count;
                    *spread += step * (value - *mean);
                }
            }
        }
        self.tests.push(tuning);
    }

    pub fn finish(self, dataset: &DatasetPlan, statistic: Statistic) -> ModelResult {
        let (shape, choices) =
            (dataset.test_shape, || self.tests.iter().map(|tuning| tuning.choice.as_ref()));
        let judged: Vec<&Judged> =
            choices().map(|choice| choice?.test.as_ref()).collect::<Option<_>>().unwrap_or_default();
        let test_scores =
            dataset.metrics.iter().map(|&metric| shape.score(metric, &judged, statistic)).collect();
        let recoveries: Option<Vec<&Recovery>> = choices().map(|choice| choice?.recovery.as_ref()).collect();
        let truth = dataset.truth.as_ref().zip(recoveries.filter(|recoveries| !recoveries.is_empty())).map(
            |(truth, recoveries)| {
                let score = |of: fn(&Recovery) -> f64| -> Score {
                    shape.combine(
                        &shape.by_unit(recoveries.iter().map(|&recovery| of(recovery)).collect()),
                        statistic,
                    )
                };
                // The mean of a few fits has variance too, which would pass for bias.
                let (count, mean, spread) = &self.deviations;
                let risk = dot(mean, mean) + spread / count;
                let variance = if shape.replicates > 1 {
                    risk.min(spread / (count - shape.splits as f64))
                } else {
                    f64::NAN
                };
                TruthScores {
                    relative_risk: score(|recovery| recovery.relative_risk),
                    support_f1: score(|recovery| recovery.support_f1),
                    squared_bias: risk - variance,
                    variance,
                    noise: truth.noise(),
                }
            },
        );
        ModelResult { last: self.last, tests: self.tests, test_scores, selections: self.selections, truth }
    }
}
