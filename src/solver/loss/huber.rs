//! Huber's (1964) loss: half the squared error up to δ, and linear beyond.

use super::{Loss, Rows};
use crate::data::Observed;

/// A row beyond δ has no curvature, so the Hessian could be singular. It gets this share of what
/// reweighted least squares would give it, which steers the steps but does not move the optimum.
const OUTLIER_CURVATURE: f64 = 1e-3;

pub struct Huber {
    pub delta: f64,
}

impl Loss for Huber {
    fn evaluate(&self, rows: Rows<'_, '_>) {
        let delta = self.delta;
        rows.fill(
            None,
            #[inline(always)]
            |y, _, score, _| {
                let size = (y - score).abs();
                let (capped, second) =
                    if size <= delta { (size, 1.0) } else { (delta, OUTLIER_CURVATURE * delta / size) };
                [capped * (size - 0.5 * capped), capped.copysign(y - score), second]
            },
        )
    }

    fn typical_curvature(&self, _: &Observed) -> f64 {
        1.0
    }
}
