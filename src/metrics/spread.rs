//! The variance of the held-out targets, which `r2` divides by.
//!
//! `r2` is one less a ratio of two means that rise and fall together, so its standard error comes
//! from the delta method for a ratio.

use serde::{Deserialize, Serialize};

use super::Score;
use crate::data::Dataset;

/// Weighted moments of the targets that any split holds out.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Spread {
    pub(super) centre: f64,
    pub variance: f64,
    /// The mean fourth power of the deviations.
    pub(super) fourth: f64,
}

fn mean_over(data: &Dataset, rows: impl Iterator<Item = u32>, term: impl Fn(f64) -> f64) -> f64 {
    let (sum, total) = rows.fold((0.0, 0.0), |(sum, total), row| {
        (sum + data.weight(row) * term(data.target(row)), total + data.weight(row))
    });
    sum / total
}

impl Spread {
    pub(super) const UNUSED: Self = Self { centre: f64::NAN, variance: f64::NAN, fourth: f64::NAN };

    pub(super) fn of(data: &Dataset, rows: impl Iterator<Item = u32> + Clone) -> Self {
        let centre = mean_over(data, rows.clone(), |y| y);
        let fourth = mean_over(data, rows.clone(), |y| (y - centre).powi(4));
        Self { centre, variance: data.target_variance(rows), fourth }
    }

    /// The mean squared deviation of some of the rows.
    pub(super) fn on(self, data: &Dataset, rows: impl Iterator<Item = u32>) -> f64 {
        mean_over(data, rows, |y| (y - self.centre).powi(2))
    }
}

/// Values that have the mean of the splits' `r2` `scores`, and vary as that mean does. `deviations`
/// are the splits' own mean squared deviations.
pub(super) fn linearised(scores: &[f64], deviations: &[f64], weights: &[f64]) -> Vec<f64> {
    let [score, variance] = [scores, deviations].map(|values| Score::of_weighted(values, weights).value);
    scores
        .iter()
        .zip(deviations)
        .map(|(own, deviation)| own + (1.0 - score) * (deviation / variance - 1.0))
        .collect()
}
