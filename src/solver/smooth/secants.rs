//! Corrects a stale Hessian by earlier steps (the two-loop recursion of Nocedal 1980).

use crate::linalg::{axpy, dot};

/// A step, and the change of gradient that it made.
pub(super) type Secant = [Vec<f64>; 2];

/// What is still to be done once the stale inverse has been applied.
pub(super) struct Correction<'a>(Vec<(&'a Secant, f64, f64)>);

impl<'a> Correction<'a> {
    /// Takes out of `x` what the secants, oldest first, account for.
    pub fn begin(secants: &'a [Secant], x: &mut [f64]) -> Self {
        let mut parts = Vec::new();
        for secant @ [step, change] in secants.iter().rev() {
            let product = dot(step, change);
            if product > 0.0 {
                let amount = dot(step, x) / product;
                axpy(x, -amount, change);
                parts.push((secant, product, amount));
            }
        }
        Self(parts)
    }

    pub fn finish(self, x: &mut [f64]) {
        for ([step, change], product, amount) in self.0.into_iter().rev() {
            axpy(x, amount - dot(change, x) / product, step);
        }
    }
}
