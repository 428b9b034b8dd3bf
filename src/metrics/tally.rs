//! Sums up predictions, and computes each metric from the sums.

use serde::{Deserialize, Serialize};

use super::errors::Errors;
use super::hits::{self, Hits, Ranks};
use super::losses::Losses;
use super::{Metric, Score};
use crate::data::Dataset;

/// All that the metrics need to know of some rows' predictions.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub enum Tally {
    Errors(Errors),
    Hits(Box<Hits>),
}

impl Tally {
    /// `predictions` has a number, or a probability per class, for each of `rows`.
    pub(super) fn of(data: &Dataset, rows: &[u32], predictions: &[f64], ranks: Ranks) -> Self {
        if let Some(classes) = &data.classes {
            return Self::Hits(Box::new(Hits::of(data, classes, rows, predictions, ranks)));
        }
        let errors: Vec<f64> =
            rows.iter().zip(predictions).map(|(&row, prediction)| prediction - data.target(row)).collect();
        Self::Errors(Errors::of(data, &errors, |i| rows[i]))
    }

    pub(super) fn losses(&self, metric: Metric) -> Losses {
        match self {
            Self::Errors(errors) => errors.losses(metric),
            Self::Hits(hits) => hits.losses(metric),
        }
    }

    /// The sum of the rows' weights.
    pub fn weight(&self) -> f64 {
        self.losses(Metric::Mse).mass.total
    }

    pub(super) fn pool<'a>(mut parts: impl Iterator<Item = &'a Self>) -> Option<Self> {
        let mut pooled = parts.next()?.clone();
        for part in parts {
            match (&mut pooled, part) {
                (Self::Errors(errors), Self::Errors(more)) => *errors = errors.merge(more),
                (Self::Hits(hits), Self::Hits(more)) => hits.merge(more),
                _ => return None,
            }
        }
        Some(pooled)
    }
}

impl Metric {
    /// `variance` is the target's, for `r2`.
    pub fn of(self, tally: &Tally, variance: f64) -> f64 {
        let mean = tally.losses(self).mean();
        match (self, tally) {
            (Self::Rmse, _) => mean.sqrt(),
            (Self::R2, _) if variance > 0.0 => 1.0 - mean / variance,
            (Self::R2, _) => f64::NAN,
            (Self::MaxError, Tally::Errors(errors)) if !mean.is_nan() => errors.largest(),
            (Self::BalancedAccuracy, Tally::Hits(hits)) => hits.balanced_accuracy(),
            (Self::Auc, Tally::Hits(hits)) => hits.auc(),
            (Self::F1, Tally::Hits(hits)) => hits.f1(),
            _ => mean,
        }
    }

    /// How far the metric moves with its mean loss: the delta method, at a fixed variance for `r2`.
    fn slope(self, mean_loss: f64, variance: f64) -> f64 {
        match self {
            _ if !self.has_row_losses() => f64::NAN,
            Self::Rmse if mean_loss == 0.0 => 0.0,
            Self::Rmse => 0.5 / mean_loss.sqrt(),
            Self::R2 => -1.0 / variance,
            _ => 1.0,
        }
    }

    /// With a standard error from the per-row losses.
    pub(super) fn row_score(self, tally: &Tally, variance: f64) -> Score {
        let losses = tally.losses(self);
        Score {
            value: self.of(tally, variance),
            se: self.slope(losses.mean(), variance).abs() * losses.standard_error(),
        }
    }

    /// Each row's part in the score: their weighted mean moves as the metric does. NaN if the
    /// metric has no per-row losses.
    pub fn row_parts(self, data: &Dataset, rows: &[u32], predictions: &[f64], variance: f64) -> Vec<f64> {
        let loss = |(&row, own): (&u32, &[f64])| match (self, data.target(row)) {
            (Self::Mae, target) => (own[0] - target).abs(),
            (_, target) if data.classes.is_none() => (own[0] - target).powi(2),
            (_, class) => hits::row_losses(own, class as usize)[hits::place_of(self)],
        };
        let slope =
            self.slope(Tally::of(data, rows, predictions, Ranks::Unused).losses(self).mean(), variance);
        rows.iter()
            .zip(predictions.chunks(predictions.len() / rows.len()))
            .map(|row| slope * loss(row))
            .collect()
    }
}
