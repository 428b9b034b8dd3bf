//! A summary of a regression's errors.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::losses::{Losses, Mass, Worst};
use super::{Metric, RowLoss, Spread};
use crate::data::{Dataset, Observed};
use crate::linalg::power_sums;

/// Weighted sums of the errors' powers, and of the losses of other metrics.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Errors {
    mass: Mass,
    sizes: f64,
    squares: f64,
    fourths: f64,
    /// The squares, each times its target's squared deviation. Only for the standard error of `r2`.
    cross: f64,
    largest: f64,
    /// The data row with the largest error, and its weight.
    worst: (u32, f64),
    /// For each metric that has a [`Metric::row_loss`], and under `None` for the model's own loss.
    others: Vec<(Option<Metric>, Losses)>,
}

impl Errors {
    /// `row_of` gives the data row of each error.
    fn of_powers(data: &Dataset, errors: &[f64], row_of: impl Fn(usize) -> u32) -> Self {
        let [sizes, squares, fourths, largest] = power_sums(errors);
        let row = errors.iter().position(|error| error.abs() == largest).map_or(0, &row_of);
        let worst = (row, data.weight(row));
        if !data.response.is_weighted {
            let count = errors.len() as f64;
            return Self {
                mass: Mass { total: count, squares: count },
                sizes,
                squares,
                fourths,
                largest,
                worst,
                ..Self::default()
            };
        }
        let mut sums = Self { largest, worst, ..Self::default() };
        for (i, error) in errors.iter().enumerate() {
            let (weight, square) = (data.weight(row_of(i)), error * error);
            sums.mass.add(Mass::of(weight));
            sums.sizes += weight * error.abs();
            sums.squares += weight * square;
            sums.fourths += weight * square * square;
        }
        sums
    }

    /// With the sums of some `row_losses`. The standard error of `r2` needs the held-out targets' `centre`.
    /// The rows' targets and weights are looked up unless they are `known`.
    pub fn of(
        data: &Dataset,
        row_losses: &[(Option<Metric>, RowLoss)],
        errors: &[f64],
        row_of: impl Fn(usize) -> u32,
        prediction_of: impl Fn(usize) -> f64,
        centre: Option<f64>,
        known: Option<&Observed>,
    ) -> Self {
        let mut others = Vec::<(Option<Metric>, Losses)>::new();
        if !row_losses.is_empty() {
            let rows: Vec<u32> = (0..errors.len()).map(&row_of).collect();
            let observed =
                known.map_or_else(|| Cow::Owned(data.observe(rows.iter().copied())), Cow::Borrowed);
            let predictions: Vec<f64> = (0..rows.len()).map(prediction_of).collect();
            for (k, &(metric, loss)) in row_losses.iter().enumerate() {
                let same =
                    row_losses[..k].iter().position(|&(_, earlier)| earlier == loss).map(|at| others[at].1);
                let sum =
                    || Losses::of_rows(&rows, &observed.weights, &loss.of(&observed.targets, &predictions));
                others.push((metric, same.unwrap_or_else(sum)));
            }
        }
        let cross = centre.map_or(0.0, |centre| {
            let rows = errors.iter().enumerate().map(|(i, error)| (row_of(i), error));
            rows.map(|(row, error)| data.weight(row) * (error * (data.target(row) - centre)).powi(2)).sum()
        });
        Self { cross, others, ..Self::of_powers(data, errors, row_of) }
    }

    /// For the errors of one row, whose target has this squared `deviation`.
    pub(super) fn at_deviation(&self, deviation: f64) -> Self {
        Self { cross: self.squares * deviation, ..self.clone() }
    }

    pub(super) fn r2_standard_error(&self, Spread { variance, fourth, .. }: Spread) -> f64 {
        let ratio = self.squares / self.mass.total / variance;
        let square = (self.fourths - 2.0 * ratio * self.cross) / self.mass.total + ratio * ratio * fourth;
        (square.abs() / (self.mass.rows() - 1.0)).sqrt() / variance
    }

    /// When only the sums of the weights and of the weighted squares are known.
    pub fn from_squares(weight: f64, squares: f64) -> Self {
        Self {
            mass: Mass { total: weight, squares: weight },
            squares,
            sizes: f64::NAN,
            fourths: f64::NAN,
            ..Self::default()
        }
    }

    pub(super) fn largest(&self) -> f64 {
        self.largest
    }

    pub fn merge(&mut self, other: &Self) {
        self.mass.add(other.mass);
        self.sizes += other.sizes;
        self.squares += other.squares;
        self.fourths += other.fourths;
        self.cross += other.cross;
        if other.largest > self.largest {
            (self.largest, self.worst) = (other.largest, other.worst);
        }
        self.others.iter_mut().zip(&other.others).for_each(|((_, own), (_, more))| *own = own.merge(*more));
    }

    /// Those of a metric that has a [`Metric::row_loss`], or else the model's own.
    pub(super) fn row_losses(&self, metric: Option<Metric>) -> Option<Losses> {
        self.others.iter().find(|(own, _)| *own == metric).map(|&(_, losses)| losses)
    }

    pub(super) fn losses(&self, metric: Metric) -> Losses {
        if let Some(losses) = self.row_losses(Some(metric)) {
            return losses;
        }
        let (sum, squares, largest) = match metric {
            Metric::Mae => (self.sizes, self.squares, self.largest),
            _ => (self.squares, self.fourths, self.largest.powi(2)),
        };
        Losses {
            mass: self.mass,
            sum,
            squares,
            worst: Worst { row: self.worst.0, loss: self.worst.1 * largest },
        }
    }
}
