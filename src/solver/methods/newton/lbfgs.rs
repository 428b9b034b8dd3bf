//! L-BFGS: corrects a stale Hessian by earlier steps, with the two-loop recursion (Nocedal 1980).

use crate::linalg::{axpy, dot};

/// A step, and the change of gradient that it made.
pub(super) type Secant = [Vec<f64>; 2];

/// Multiplies `x` by the inverse of a Hessian that the `secants`, oldest first, have corrected.
pub(super) fn solve(secants: &[Secant], x: &mut [f64], apply_stale_inverse: impl FnOnce(&mut [f64])) {
    let mut parts = Vec::new();
    for [step, change] in secants.iter().rev() {
        let product = dot(step, change);
        if product > 0.0 {
            let amount = dot(step, x) / product;
            axpy(x, -amount, change);
            parts.push((step, change, product, amount));
        }
    }
    apply_stale_inverse(x);
    for (step, change, product, amount) in parts.into_iter().rev() {
        axpy(x, amount - dot(change, x) / product, step);
    }
}
