//! Scores and their standard errors. An undefined value is NaN until a report leaves it empty.

mod errors;
mod hits;
mod scorer;
mod test_scores;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::errors::Errors;
use self::hits::Hits;

pub use self::scorer::{Average, DominantRow, Scorer};
pub use self::test_scores::{Judged, Statistic, TestShape};
use crate::data::{Dataset, Task};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    Mse,
    Rmse,
    Mae,
    MaxError,
    R2,
    LogLoss,
    Accuracy,
    BalancedAccuracy,
    Auc,
    F1,
    Brier,
}

impl Metric {
    pub fn defaults(task: Task) -> [Self; 3] {
        match task {
            Task::Regression => [Self::Mse, Self::Mae, Self::R2],
            Task::Classification => [Self::Brier, Self::LogLoss, Self::Accuracy],
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Mse => "mse",
            Self::Rmse => "rmse",
            Self::Mae => "mae",
            Self::MaxError => "max_error",
            Self::R2 => "r2",
            Self::LogLoss => "log_loss",
            Self::Accuracy => "accuracy",
            Self::BalancedAccuracy => "balanced_accuracy",
            Self::Auc => "auc",
            Self::F1 => "f1",
            Self::Brier => "brier",
        }
    }

    pub fn task(self) -> Task {
        match self {
            Self::Mse | Self::Rmse | Self::Mae | Self::MaxError | Self::R2 => Task::Regression,
            _ => Task::Classification,
        }
    }

    pub fn is_higher_better(self) -> bool {
        matches!(self, Self::R2 | Self::Accuracy | Self::BalancedAccuracy | Self::Auc | Self::F1)
    }

    /// The score turned so that lower is better, and undefined is worst.
    pub fn loss(self, score: f64) -> f64 {
        match score.is_finite() {
            false => f64::INFINITY,
            true if self.is_higher_better() => 1.0 - score,
            true => score,
        }
    }

    /// The size of the metric's values for errors of this size.
    pub fn scale(self, error: f64) -> f64 {
        match self {
            Self::Mse => error * error,
            Self::Rmse | Self::Mae | Self::MaxError => error,
            Self::LogLoss | Self::Brier => 1e-3,
            _ => 1.0,
        }
    }

    fn needs_only_squares(self) -> bool {
        matches!(self, Self::Mse | Self::Rmse | Self::R2)
    }

    /// Whether it is a function of the mean of one loss per row.
    pub fn has_row_losses(self) -> bool {
        !matches!(self, Self::MaxError | Self::BalancedAccuracy | Self::Auc | Self::F1)
    }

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
    fn row_score(self, tally: &Tally, variance: f64) -> Score {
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

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Score {
    pub value: f64,
    pub se: f64,
}

impl Score {
    pub const UNDEFINED: Self = Self { value: f64::NAN, se: f64::NAN };

    /// The mean of independent values, each with its weight.
    pub fn of_weighted(values: &[f64], weights: &[f64]) -> Self {
        let total: f64 = weights.iter().sum();
        let mean_of = |term: &dyn Fn(f64) -> f64| {
            values.iter().zip(weights).map(|(&value, weight)| weight * term(value)).sum::<f64>() / total
        };
        let value = mean_of(&|x| x);
        Self { value, se: (mean_of(&|x| (x - value).powi(2)) / (values.len() as f64 - 1.0)).sqrt() }
    }

    pub fn of(values: &[f64]) -> Self {
        Self::of_weighted(values, &vec![1.0; values.len()])
    }
}

/// The sum of some rows' weights, and of their squares.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
struct Mass {
    total: f64,
    squares: f64,
}

impl Mass {
    fn add(&mut self, other: Self) {
        self.total += other.total;
        self.squares += other.squares;
    }

    fn of(weight: f64) -> Self {
        Self { total: weight, squares: weight * weight }
    }

    /// As many equal rows as would give the same precision (Kish 1965).
    fn rows(self) -> f64 {
        self.total * (self.total / self.squares)
    }
}

/// Weighted sums of one loss.
#[derive(Clone, Copy)]
struct Losses {
    mass: Mass,
    sum: f64,
    squares: f64,
    worst: Worst,
}

/// The data row with the largest loss, and that loss times its weight.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
struct Worst {
    row: u32,
    loss: f64,
}

impl Losses {
    fn mean(self) -> f64 {
        self.sum / self.mass.total
    }

    fn standard_error(self) -> f64 {
        ((self.squares / self.mass.total - self.mean().powi(2)).abs() / (self.mass.rows() - 1.0)).sqrt()
    }
}

/// What `auc` needs of a tally.
#[derive(Clone, Copy, PartialEq)]
enum Ranks {
    Unused,
    Summarised,
    /// The rows themselves, to be ranked once they are pooled.
    Kept,
}

/// All that the metrics need to know of some rows' predictions.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub enum Tally {
    Errors(Errors),
    Hits(Box<Hits>),
}

impl Tally {
    /// `predictions` has a number, or a probability per class, for each of `rows`.
    fn of(data: &Dataset, rows: &[u32], predictions: &[f64], ranks: Ranks) -> Self {
        if let Some(classes) = &data.classes {
            return Self::Hits(Box::new(Hits::of(data, classes, rows, predictions, ranks)));
        }
        let errors: Vec<f64> =
            rows.iter().zip(predictions).map(|(&row, prediction)| prediction - data.target(row)).collect();
        Self::Errors(Errors::of(data, &errors, |i| rows[i]))
    }

    fn losses(&self, metric: Metric) -> Losses {
        match self {
            Self::Errors(errors) => errors.losses(metric),
            Self::Hits(hits) => hits.losses(metric),
        }
    }

    /// The sum of the rows' weights.
    pub fn weight(&self) -> f64 {
        self.losses(Metric::Mse).mass.total
    }

    fn pool<'a>(mut parts: impl Iterator<Item = &'a Self>) -> Option<Self> {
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
