//! Half of Tweedie's deviance (Jørgensen 1997), with a log link. It is Poisson's at the power 1, and the
//! gamma's at 2.

use super::{Link, Loss, Rows, gap_by_chi_squared};
use crate::data::Observed;
use crate::linalg::{dot, exp, ln, sum};

pub struct Tweedie {
    pub power: f64,
}

impl Loss for Tweedie {
    fn evaluate(&self, rows: Rows<'_, '_>) {
        let (rise, fall) = (2.0 - self.power, self.power - 1.0);
        if fall == 0.0 {
            rows.fill(
                #[inline(always)]
                |y, score| {
                    let mean = exp(score);
                    [mean - y + y * (ln(y) - score), y - mean, mean]
                },
            )
        } else if rise == 0.0 {
            rows.fill(
                #[inline(always)]
                |y, score| {
                    let ratio = y * exp(-score);
                    [ratio - 1.0 - (ln(y) - score), ratio - 1.0, ratio]
                },
            )
        } else {
            rows.fill(
                #[inline(always)]
                |y, score| {
                    let (fitted, seen) = (exp(rise * score), y * exp(-fall * score));
                    let saturated = if y > 0.0 { exp(rise * ln(y)) } else { 0.0 };
                    let loss = fitted / rise + seen / fall - saturated / (rise * fall);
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
