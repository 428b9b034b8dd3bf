//! The absolute error.

use super::{Form, Loss, Rows};
use crate::data::Observed;
use crate::linalg::sum;

pub struct Absolute;

impl Loss for Absolute {
    fn evaluate(&self, Rows { targets, weights, scores, losses, .. }: Rows<'_, '_>) {
        for (((score, target), weight), loss) in scores.iter_mut().zip(targets).zip(weights).zip(losses) {
            (*loss, *score) = ((target - *score).abs(), weight.copysign(target - *score));
        }
    }

    /// That of a parabola which meets the loss at the mean size of the centred targets.
    fn typical_curvature(&self, Observed { targets, weights, .. }: &Observed) -> f64 {
        sum(weights) / targets.iter().zip(weights).map(|(target, weight)| weight * target.abs()).sum::<f64>()
    }

    fn form(&self) -> Form {
        Form::Absolute
    }
}
