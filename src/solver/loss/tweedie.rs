//! Half of Tweedie's deviance (Jørgensen 1997), with a log link. It is Poisson's at the power 1, and the
//! gamma's at 2.

use super::{Link, Loss, Rows, gap_by_chi_squared};
use crate::data::Observed;
use crate::linalg::{dot, exp, ln, sum, vectorised};

pub struct Tweedie {
    power: f64,
    /// By row, the costly part of the loss that depends on the target alone.
    saturated: Vec<f64>,
}

impl Tweedie {
    pub fn new(power: f64, targets: &[f64]) -> Self {
        let (rise, fall, mut saturated) = (2.0 - power, power - 1.0, targets.to_vec());
        vectorised!(saturated.iter_mut().for_each(|y| *y = ln(*y)));
        if rise * fall > 0.0 {
            for (log, &y) in saturated.iter_mut().zip(targets) {
                *log = if y > 0.0 { exp(rise * *log) / (rise * fall) } else { 0.0 };
            }
        }
        Self { power, saturated }
    }
}

impl Loss for Tweedie {
    fn evaluate(&self, rows: Rows<'_, '_>) {
        let (rise, fall) = (2.0 - self.power, self.power - 1.0);
        if fall == 0.0 {
            rows.with_powers(1.0).fill(
                Some(&self.saturated),
                #[inline(always)]
                |y, saturated, score, mean| [mean - y + y * (saturated - score), y - mean, mean],
            )
        } else if rise == 0.0 {
            rows.with_powers(-1.0).fill(
                Some(&self.saturated),
                #[inline(always)]
                |y, saturated, score, inverse| {
                    let ratio = y * inverse;
                    [ratio - 1.0 - (saturated - score), ratio - 1.0, ratio]
                },
            )
        } else {
            rows.with_powers(rise).fill(
                Some(&self.saturated),
                #[inline(always)]
                |y, saturated, score, fitted| {
                    let seen = y * exp(-fall * score);
                    let loss = fitted / rise + seen / fall - saturated;
                    [loss, seen - fitted, rise * fitted + fall * seen]
                },
            )
        }
    }

    fn typical_curvature(&self, Observed { targets, weights, .. }: &Observed) -> f64 {
        libm::pow(dot(targets, weights) / sum(weights), 2.0 - self.power)
    }

    fn link(&self) -> Link {
        Link::Log
    }

    fn gap(&self, cut: f64, loss: f64, chi_squared: f64) -> f64 {
        gap_by_chi_squared(cut, loss, chi_squared)
    }
}
