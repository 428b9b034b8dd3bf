//! A value with its standard error.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Score {
    pub value: f64,
    pub se: f64,
}

impl Default for Score {
    fn default() -> Self {
        Self::UNDEFINED
    }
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
