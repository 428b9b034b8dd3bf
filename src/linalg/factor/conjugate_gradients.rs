//! The recurrence of preconditioned conjugate gradients (Hestenes and Stiefel 1952). Callers apply the
//! matrix and the preconditioner, and decide when to stop.

use crate::linalg::{axpy, dot};

pub struct ConjugateGradients {
    pub residual: Vec<f64>,
    pub direction: Vec<f64>,
    /// The residual's product with its preconditioned self, at the last call of `turn`.
    pub energy: f64,
}

impl ConjugateGradients {
    pub fn new(residual: Vec<f64>) -> Self {
        Self { direction: vec![0.0; residual.len()], residual, energy: f64::INFINITY }
    }

    /// Takes the next direction, given the preconditioned residual. Returns the old one's share in it.
    pub fn turn(&mut self, mut solved: Vec<f64>) -> f64 {
        let energy = dot(&self.residual, &solved);
        let carry = energy / self.energy;
        axpy(&mut solved, carry, &self.direction);
        (self.direction, self.energy) = (solved, energy);
        carry
    }

    /// Moves `x` along the direction, whose product with the matrix is `image`. Returns the step's
    /// length, or `None` if there is nothing to gain.
    pub fn advance(&mut self, x: &mut [f64], image: &[f64]) -> Option<f64> {
        let length = Some(self.energy / dot(&self.direction, image))
            .filter(|length| *length > 0.0 && length.is_finite())?;
        axpy(x, length, &self.direction);
        axpy(&mut self.residual, -length, image);
        Some(length)
    }
}
