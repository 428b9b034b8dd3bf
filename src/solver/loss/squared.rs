//! Half the squared error.

use super::{Form, Loss, Rows};
use crate::data::Observed;
use crate::linalg::vectorised;

pub struct Squared;

impl Loss for Squared {
    fn evaluate(&self, Rows { targets, weights, scores, losses, curvature, .. }: Rows<'_, '_>) {
        vectorised!(for (((score, target), weight), loss) in
            scores.iter_mut().zip(targets).zip(weights).zip(losses)
        {
            let residual = target - *score;
            (*loss, *score) = (0.5 * residual * residual, weight * residual);
        });
        curvature[0].copy_from_slice(weights);
    }

    fn typical_curvature(&self, _: &Observed) -> f64 {
        1.0
    }

    fn form(&self) -> Form {
        Form::Quadratic
    }

    fn gap(&self, cut: f64, loss: f64, _: f64) -> f64 {
        cut * cut * loss
    }
}
