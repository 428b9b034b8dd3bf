//! The log loss of two classes, for targets of 0 and 1. The score is the log odds.

use super::{Link, Loss, Rows, gap_by_chi_squared};
use crate::data::Observed;
use crate::linalg::{exp_of_negative, ln_1p_of_fraction, vectorised};

pub struct Logistic;

impl Loss for Logistic {
    /// The extras are the odds against each row's own class.
    fn evaluate(&self, Rows { targets, weights, scores, losses, extras, curvature, .. }: Rows<'_, '_>) {
        vectorised!({
            let count = scores.len();
            let (targets, weights) = (&targets[..count], &weights[..count]);
            let (losses, odds, curvature) =
                (&mut losses[..count], &mut extras[..count], &mut curvature[0][..count]);
            // The CPU overlaps the rows of three short loops better than those of one long one.
            for i in 0..count {
                odds[i] = exp_of_negative(-scores[i].abs());
            }
            for i in 0..count {
                losses[i] = ln_1p_of_fraction(odds[i]);
            }
            for i in 0..count {
                let (sign, lesser) = (2.0 * targets[i] - 1.0, odds[i]);
                let (margin, likelier) = (sign * scores[i], 1.0 / (1.0 + lesser));
                losses[i] -= if margin < 0.0 { margin } else { 0.0 };
                odds[i] = if margin > 0.0 { lesser } else { 1.0 / lesser };
                curvature[i] = weights[i] * lesser * likelier * likelier;
                scores[i] = weights[i] * sign * if margin > 0.0 { lesser * likelier } else { likelier };
            }
        })
    }

    fn typical_curvature(&self, _: &Observed) -> f64 {
        0.25
    }

    fn link(&self) -> Link {
        Link::Logit
    }

    fn gap(&self, cut: f64, loss: f64, odds: f64) -> f64 {
        gap_by_chi_squared(cut, loss, odds)
    }

    /// Under ln 2, every row's own class has over half of the probability.
    fn proves_separation(&self, loss: f64, weights: &[f64]) -> bool {
        weights.iter().all(|&weight| weight == 0.0 || loss < 0.69 * weight)
    }
}
