//! Scores and their standard errors. An undefined value is NaN until a report leaves it empty.

use serde::{Deserialize, Serialize};

use crate::data::Dataset;
use crate::linalg::power_sums;
use crate::resample::Splits;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    Mse,
    Rmse,
    Mae,
    MaxError,
    R2,
}

impl Metric {
    pub fn name(self) -> &'static str {
        match self {
            Self::Mse => "mse",
            Self::Rmse => "rmse",
            Self::Mae => "mae",
            Self::MaxError => "max_error",
            Self::R2 => "r2",
        }
    }

    /// The score turned so that lower is better, and undefined is worst.
    pub fn loss(self, score: f64) -> f64 {
        match self {
            _ if !score.is_finite() => f64::INFINITY,
            Self::R2 => 1.0 - score,
            _ => score,
        }
    }

    /// The size of the metric's values for a target of this standard deviation.
    pub fn scale(self, target_sd: f64) -> f64 {
        match self {
            Self::Mse => target_sd * target_sd,
            Self::Rmse | Self::Mae | Self::MaxError => target_sd,
            Self::R2 => 1.0,
        }
    }

    pub fn needs_only_squares(self) -> bool {
        matches!(self, Self::Mse | Self::Rmse | Self::R2)
    }

    /// `variance` is the target's, for `r2`.
    pub fn of(self, errors: &Errors, variance: f64) -> f64 {
        let mse = errors.squares / errors.count;
        match self {
            Self::Mse => mse,
            Self::Rmse => mse.sqrt(),
            Self::Mae => errors.sizes / errors.count,
            Self::MaxError if mse.is_nan() => f64::NAN,
            Self::MaxError => errors.largest,
            Self::R2 if variance > 0.0 => 1.0 - mse / variance,
            Self::R2 => f64::NAN,
        }
    }

    /// From the per-row losses; by the delta method for `rmse`, and at a fixed variance for `r2`.
    fn row_standard_error(self, errors: &Errors, variance: f64) -> f64 {
        let count = errors.count;
        let of_mean =
            |sum: f64, squares: f64| ((squares - sum * (sum / count)).abs() / (count - 1.0) / count).sqrt();
        let of_mse = of_mean(errors.squares, errors.fourths);
        match self {
            Self::Mse => of_mse,
            Self::Rmse if of_mse == 0.0 => 0.0,
            Self::Rmse => of_mse / (2.0 * self.of(errors, variance)),
            Self::Mae => of_mean(errors.sizes, errors.squares),
            Self::MaxError => f64::NAN,
            Self::R2 => of_mse / variance,
        }
    }
}

/// All that the metrics need to know of some rows' prediction errors.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct Errors {
    count: f64,
    sizes: f64,
    squares: f64,
    fourths: f64,
    largest: f64,
    /// The data row with the largest error.
    worst_row: u32,
}

impl Errors {
    /// `row_of` gives the data row of each error.
    pub fn of(errors: &[f64], row_of: impl Fn(usize) -> u32) -> Self {
        let [sizes, squares, fourths, largest] = power_sums(errors);
        let worst_row = errors.iter().position(|error| error.abs() == largest).map_or(0, row_of);
        Self { count: errors.len() as f64, sizes, squares, fourths, largest, worst_row }
    }

    /// When only the sum of squares is known.
    pub fn from_squares(count: usize, squares: f64) -> Self {
        Self { count: count as f64, squares, sizes: f64::NAN, fourths: f64::NAN, largest: 0.0, worst_row: 0 }
    }

    pub fn squares(&self) -> f64 {
        self.squares
    }

    pub fn merge(self, other: &Self) -> Self {
        let worst = if other.largest > self.largest { other } else { &self };
        Self {
            count: self.count + other.count,
            sizes: self.sizes + other.sizes,
            squares: self.squares + other.squares,
            fourths: self.fourths + other.fourths,
            largest: worst.largest,
            worst_row: worst.worst_row,
        }
    }

    fn pool(parts: &[Self]) -> Self {
        parts.iter().fold(Self::default(), Self::merge)
    }
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Score {
    pub value: f64,
    pub se: f64,
}

/// A row that supplies most of a cross-validated loss.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct DominantRow {
    pub row: u32,
    pub share: f64,
}

/// How the folds' scores become one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Average {
    #[default]
    Folds,
    /// Weights each fold by its size.
    Rows,
}

/// How the test splits' scores become one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Statistic {
    #[default]
    Mean,
    Median,
}

/// Scores the held-out errors of some splits, given fold by fold.
pub struct Scorer<'a> {
    pub metrics: &'a [Metric],
    splits: &'a Splits,
    /// Of all held-out targets together, so that small folds don't distort `r2`.
    variance: f64,
}

impl<'a> Scorer<'a> {
    /// `rows` are the rows of `data` that `splits` divides.
    pub fn new(metrics: &'a [Metric], splits: &'a Splits, data: &Dataset, rows: &[u32]) -> Self {
        let held_out =
            splits.folds().flat_map(|fold| splits.held_out(fold)).map(|&position| rows[position as usize]);
        let variance = if metrics.contains(&Metric::R2) { data.target_variance(held_out) } else { f64::NAN };
        Self { metrics, splits, variance }
    }

    fn uses_row_losses(&self) -> bool {
        self.splits.pooled || self.splits.count() == 1
    }

    pub fn needs_only_squares(&self) -> bool {
        !self.uses_row_losses() && self.metrics.iter().all(|metric| metric.needs_only_squares())
    }

    /// Each metric on one fold.
    pub fn of_fold(&self, errors: &Errors) -> impl Iterator<Item = f64> {
        let variance = if self.splits.pooled { f64::NAN } else { self.variance };
        self.metrics.iter().map(move |metric| metric.of(errors, variance))
    }

    /// `combine` makes a score from one metric's value on each fold.
    fn summarise(&self, folds: &[Errors], combine: impl Fn(&[f64]) -> Score) -> Vec<Score> {
        let pooled = Errors::pool(folds);
        let score = |metric: &Metric| match folds {
            [] => Score { value: f64::NAN, se: f64::NAN },
            _ if self.uses_row_losses() => Score {
                value: metric.of(&pooled, self.variance),
                se: metric.row_standard_error(&pooled, self.variance),
            },
            _ => combine(&folds.iter().map(|errors| metric.of(errors, self.variance)).collect::<Vec<_>>()),
        };
        self.metrics.iter().map(score).collect()
    }

    pub fn cv_scores(&self, folds: &[Errors], average: Average) -> Vec<Score> {
        let weights: Vec<f64> =
            folds.iter().map(|errors| if average == Average::Rows { errors.count } else { 1.0 }).collect();
        // Repeated holdouts count as the folds of one repeat.
        let per_repeat =
            Some(self.splits.partitions[0].folds).filter(|&count| count > 1).unwrap_or(folds.len());
        self.summarise(folds, |values| {
            let repeats = values.chunks(per_repeat).zip(weights.chunks(per_repeat));
            let count = repeats.len() as f64;
            let se = repeats.map(|(values, weights)| mean_and_se(values, weights).se).sum::<f64>() / count;
            Score { value: mean_and_se(values, &weights).value, se }
        })
    }

    /// The standard error allows for the overlap of training sets (Nadeau and Bengio 2003).
    pub fn test_scores(&self, folds: &[Errors], statistic: Statistic) -> Vec<Score> {
        let count = folds.len() as f64;
        let test_rows = Errors::pool(folds).count / count;
        let overlap = test_rows / (self.splits.rows() as f64 - test_rows);
        self.summarise(folds, |values| {
            let Score { value, se } = mean_and_se(values, &vec![1.0; values.len()]);
            let value =
                if statistic == Statistic::Median && !value.is_nan() { median(values) } else { value };
            Score { value, se: se * (1.0 + count * overlap).sqrt() }
        })
    }

    pub fn dominant_row(&self, folds: &[Errors]) -> Option<DominantRow> {
        /// Among fewer rows, one often dominates by chance.
        const FEWEST_ROWS: f64 = 20.0;
        let repeats = folds
            .chunks(self.splits.partitions[0].folds.max(1))
            .map(Errors::pool)
            .filter(|errors| errors.count >= FEWEST_ROWS);
        let worst = repeats.map(|errors| DominantRow {
            row: errors.worst_row,
            share: if self.metrics[0] == Metric::Mae {
                errors.largest / errors.sizes
            } else {
                errors.largest.powi(2) / errors.squares
            },
        });
        worst.filter(|worst| worst.share > 0.5).max_by(|a, b| a.share.total_cmp(&b.share))
    }
}

fn mean_and_se(values: &[f64], weights: &[f64]) -> Score {
    let total: f64 = weights.iter().sum();
    let mean_of = |term: &dyn Fn(f64) -> f64| {
        values.iter().zip(weights).map(|(&value, weight)| weight * term(value)).sum::<f64>() / total
    };
    let value = mean_of(&|x| x);
    Score { value, se: (mean_of(&|x| (x - value).powi(2)) / (values.len() as f64 - 1.0)).sqrt() }
}

fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    (sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]) / 2.0
}
