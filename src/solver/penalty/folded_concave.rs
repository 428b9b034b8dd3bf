//! MCP (Zhang 2010) and SCAD (Fan and Li 2001). Each starts as the lasso does, and its slope then falls
//! in a straight line to 0, so that large coefficients are not shrunk.

use super::{ElasticNet, Penalty};

/// Nearer to a step whose problem is not convex, the exact one would go too far.
const STEEPEST_FALL: f64 = 0.95;

pub struct FoldedConcave {
    /// Per unit of `l1`, the sizes at which the slope starts to fall, and at which it is 0.
    start: f64,
    end: f64,
}

impl FoldedConcave {
    /// The loss is a sum over rows of this total `weight`.
    pub fn mcp(gamma: f64, weight: f64) -> Self {
        Self { start: 0.0, end: gamma / weight }
    }

    pub fn scad(gamma: f64, weight: f64) -> Self {
        Self { start: 1.0 / weight, end: gamma / weight }
    }

    /// The rate at which the slope falls.
    fn concavity(&self) -> f64 {
        1.0 / (self.end - self.start)
    }

    fn slope(&self, l1: f64, size: f64) -> f64 {
        ((l1 * self.end - size) * self.concavity()).clamp(0.0, l1)
    }
}

impl Penalty for FoldedConcave {
    fn value(&self, l1: f64, b: &[f64]) -> f64 {
        let size = b[0].abs().min(l1 * self.end);
        l1 * size - 0.5 * self.concavity() * (size - l1 * self.start).max(0.0).powi(2)
    }

    /// Firm thresholding, for a `step` at which that is convex.
    fn prox(&self, l1: f64, step: f64, b: &mut [f64]) {
        let (size, fall, end) = (b[0].abs(), step * self.concavity(), l1 * self.end);
        if size <= l1 * (self.start + step) {
            ElasticNet.prox(l1, step, b);
        } else if size < end {
            b[0] = ((size - fall * end) / (1.0 - fall)).copysign(b[0]);
        }
    }

    /// For a longer step, the tangent at the present size stands in (Zou and Li 2008).
    fn descend(&self, l1: f64, step: f64, present: &[f64], b: &mut [f64]) {
        if step * self.concavity() < STEEPEST_FALL {
            self.prox(l1, step, b)
        } else {
            ElasticNet.prox(self.slope(l1, present[0].abs()), step, b)
        }
    }

    fn gradient(&self, l1: f64, b: &[f64]) -> Vec<f64> {
        ElasticNet.gradient(self.slope(l1, b[0].abs()), b)
    }

    fn hessian(&self, l1: f64, b: &[f64], add: &mut dyn FnMut(usize, usize, f64)) {
        if (l1 * self.start..l1 * self.end).contains(&b[0].abs()) {
            add(0, 0, -self.concavity());
        }
    }

    fn violation(&self, l1: f64, b: &[f64], slopes: &[f64]) -> f64 {
        ElasticNet.violation(self.slope(l1, b[0].abs()), b, slopes)
    }

    fn threshold(&self, slopes: &[f64]) -> f64 {
        ElasticNet.threshold(slopes)
    }

    fn is_norm_like(&self) -> bool {
        false
    }
}
