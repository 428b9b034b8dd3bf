//! Combines the scores of test splits.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::spread::linearised;
use super::{Metric, Score, Spread, Tally};
use crate::resample::Splits;

/// How the test splits' scores become one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Statistic {
    #[default]
    Mean,
    Median,
}

/// How a model did on one test split.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Judged {
    pub(super) tally: Tally,
    /// Of the targets that any split of its replicate holds out.
    pub spread: Spread,
    /// Its own targets' mean squared deviation from the centre of those.
    pub(super) deviation: f64,
}

/// How a dataset's test splits relate to each other.
#[derive(Clone, Copy, Debug)]
pub struct TestShape {
    pub replicates: usize,
    /// Per replicate.
    pub splits: usize,
    /// Whether a replicate's score comes from its pooled predictions.
    pub pooled: bool,
    /// Test rows over training rows, where splits share training rows.
    pub overlap: f64,
}

impl TestShape {
    pub fn new(splits: &Splits, replicates: usize) -> Self {
        let [test, training] = splits.folds().fold([0, 0], |[test, training], fold| {
            [test + splits.held_out(fold).len(), training + splits.training_rows(fold)]
        });
        let overlap = if replicates > 1 { 0.0 } else { test as f64 / training as f64 };
        Self { replicates, splits: splits.count(), pooled: splits.pooled, overlap }
    }

    /// Whether standard errors come from the per-row losses.
    pub fn uses_row_losses(self) -> bool {
        self.replicates == 1 && (self.pooled || self.splits == 1)
    }

    pub fn of_split(self, metric: Metric, split: &Judged) -> f64 {
        metric.of(&split.tally, if self.pooled { f64::NAN } else { split.spread.variance })
    }

    /// Turns a value per split into the values that are averaged: one per replicate, if there
    /// are several.
    pub fn by_unit(self, values: Vec<f64>) -> Vec<f64> {
        if self.replicates == 1 {
            values
        } else {
            values.chunks(self.splits).map(|splits| Score::of(splits).value).collect()
        }
    }

    /// The metric on each unit, given every split.
    fn units(self, metric: Metric, splits: &[&Judged]) -> Vec<f64> {
        match self.pooled {
            true => splits.chunks(self.splits).map(|splits| pooled_score(metric, splits).value).collect(),
            false => self.by_unit(splits.iter().map(|split| self.of_split(metric, split)).collect()),
        }
    }

    /// Values by unit that have the metric's mean, and vary as that mean does.
    pub fn unit_parts(self, metric: Metric, splits: &[&Judged]) -> Vec<f64> {
        let units = self.units(metric, splits);
        if metric != Metric::R2 || self.replicates > 1 {
            return units;
        }
        let deviations: Vec<f64> = splits.iter().map(|split| split.deviation).collect();
        linearised(&units, &deviations, &vec![1.0; units.len()])
    }

    /// The standard error allows for the overlap of training sets (Nadeau and Bengio 2003).
    pub fn combine(self, units: &[f64], statistic: Statistic) -> Score {
        let Score { value, se } = Score::of(units);
        let value = if statistic == Statistic::Median && !value.is_nan() { median(units) } else { value };
        Score { value, se: se * (1.0 + units.len() as f64 * self.overlap).sqrt() }
    }

    /// Given every split, or none.
    pub fn score(self, metric: Metric, splits: &[&Judged], statistic: Statistic) -> Score {
        if self.uses_row_losses() || splits.is_empty() {
            pooled_score(metric, splits)
        } else {
            let se = self.combine(&self.unit_parts(metric, splits), Statistic::Mean).se;
            Score { se, ..self.combine(&self.units(metric, splits), statistic) }
        }
    }
}

fn pooled_score(metric: Metric, splits: &[&Judged]) -> Score {
    Tally::pool(splits.iter().map(|split| (&split.tally, split.deviation)), &[metric])
        .map_or(Score::UNDEFINED, |pooled| metric.row_score(&pooled, splits[0].spread))
}

fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    (sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]) / 2.0
}
