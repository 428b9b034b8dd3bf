//! The absolute error, or twice the pinball loss of a quantile (Koenker and Bassett 1978).

use super::{Form, Loss, Rows};
use crate::data::Observed;
use crate::linalg::sum;

pub struct Absolute {
    pub quantile: f64,
}

impl Loss for Absolute {
    fn evaluate(&self, Rows { targets, weights, scores, losses, .. }: Rows<'_, '_>) {
        for (((score, target), weight), loss) in scores.iter_mut().zip(targets).zip(weights).zip(losses) {
            let slope = (target - *score).signum() + self.tilt();
            (*loss, *score) = (slope * (target - *score), weight * slope);
        }
    }

    /// That of a parabola which meets the loss at the mean size of the centred targets.
    fn typical_curvature(&self, Observed { targets, weights, .. }: &Observed) -> f64 {
        sum(weights) / targets.iter().zip(weights).map(|(target, weight)| weight * target.abs()).sum::<f64>()
    }

    fn tilt(&self) -> f64 {
        2.0 * self.quantile - 1.0
    }

    fn form(&self) -> Form {
        Form::Absolute
    }
}
