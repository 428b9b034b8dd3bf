//! Half the deviance of counts whose variance is μ + μ²/θ, with a log link (Lawless 1987).

use super::{Link, Loss, Rows, gap_by_chi_squared};
use crate::data::Observed;
use crate::linalg::{dot, ln, sum};

pub struct NegativeBinomial {
    pub theta: f64,
}

impl Loss for NegativeBinomial {
    fn evaluate(&self, rows: Rows<'_, '_>) {
        let theta = self.theta;
        rows.with_powers(1.0).fill(
            None,
            #[inline(always)]
            |y, _, score, mean| {
                let inverse = 1.0 / (mean + theta);
                let (ratio, excess) = ((y + theta) * inverse, (y - mean) * inverse);
                // A large θ would magnify what rounding has taken off a ratio near 1.
                let lost = if excess.abs() < 0.5 { (excess - (ratio - 1.0)) / ratio } else { 0.0 };
                let loss = y * (ln(y) - score) - (y + theta) * (ln(ratio) + lost);
                [loss, theta * excess, theta * ratio * (mean * inverse)]
            },
        )
    }

    fn typical_curvature(&self, Observed { targets, weights, .. }: &Observed) -> f64 {
        1.0 / (sum(weights) / dot(targets, weights) + 1.0 / self.theta)
    }

    fn link(&self) -> Link {
        Link::Log
    }

    fn gap(&self, cut: f64, loss: f64, chi_squared: f64) -> f64 {
        gap_by_chi_squared(cut, loss, chi_squared)
    }
}
