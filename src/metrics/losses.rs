//! Weighted sums of per-row losses.

use serde::{Deserialize, Serialize};

use crate::linalg::{dot, first_largest, sum, times};

/// The sum of some rows' weights, and of their squares.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub(super) struct Mass {
    pub total: f64,
    pub squares: f64,
}

impl Mass {
    pub fn add(&mut self, other: Self) {
        self.total += other.total;
        self.squares += other.squares;
    }

    pub fn of(weight: f64) -> Self {
        Self { total: weight, squares: weight * weight }
    }

    /// The effective sample size (Kish 1965).
    pub fn rows(self) -> f64 {
        self.total * (self.total / self.squares)
    }
}

/// As many equal rows as would give the precision of rows with these weights.
pub fn effective_rows(weights: &[f64]) -> f64 {
    let mut mass = Mass::default();
    weights.iter().for_each(|&weight| mass.add(Mass::of(weight)));
    mass.rows()
}

/// Weighted sums of one loss.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub(super) struct Losses {
    pub mass: Mass,
    pub sum: f64,
    pub squares: f64,
    pub worst: Worst,
}

/// The data row with the largest loss, and that loss times its weight.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub(super) struct Worst {
    pub row: u32,
    pub loss: f64,
}

impl Losses {
    /// `rows` are those of the data.
    pub fn of_rows(rows: &[u32], weights: &[f64], losses: &[f64]) -> Self {
        let weighted = times(weights, losses);
        let worst = first_largest(&weighted);
        Self {
            mass: Mass { total: sum(weights), squares: dot(weights, weights) },
            sum: sum(&weighted),
            squares: dot(&weighted, losses),
            worst: rows.get(worst).map_or_default(|&row| Worst { row, loss: weighted[worst] }),
        }
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.mass.add(other.mass);
        let worst = if other.worst.loss > self.worst.loss { other.worst } else { self.worst };
        Self { sum: self.sum + other.sum, squares: self.squares + other.squares, worst, ..self }
    }

    pub fn mean(self) -> f64 {
        self.sum / self.mass.total
    }

    pub fn standard_error(self) -> f64 {
        ((self.squares / self.mass.total - self.mean().powi(2)).abs() / (self.mass.rows() - 1.0)).sqrt()
    }
}
