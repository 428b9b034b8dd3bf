//! The working set, and the bounds on the gradients outside it.

use super::SmoothPath;
use super::rows::squares;
use crate::linalg::{axpy, dot};

/// A gradient is kept exact while it might pass this share of its threshold.
const NEAR: f64 = 0.95;

impl SmoothPath<'_> {
    /// Makes exact each gradient that might be near its threshold at `l1`, and returns the unknowns
    /// outside the working set that pass it.
    pub(super) async fn screen(&mut self, l1: f64) -> Vec<usize> {
        if self.working.len() == self.factors.len() {
            self.doubts.fill(0.0);
            self.screened.values_mut().copy_from_slice(self.state.residuals.values());
            return Vec::new();
        }
        // Along a path the residuals mostly shrink, and every gradient shrinks with them.
        let (now, then) = (self.state.residuals.values(), self.screened.values_mut());
        let shrink = Some(dot(now, then) / dot(then, then))
            .filter(|shrink| *shrink > 0.0 && shrink.is_finite())
            .unwrap_or(1.0);
        axpy(then, -1.0 / shrink, now);
        let drift = shrink * squares(then, self.problem.weights).sqrt();
        then.copy_from_slice(now);
        let exact: Vec<f64> = self.working.iter().map(|&unknown| self.state.gradient[unknown]).collect();
        for (slope, doubt) in self.state.gradient.iter_mut().zip(&mut self.doubts) {
            (*slope, *doubt) = (shrink * *slope, shrink * *doubt + drift);
        }
        for (&unknown, slope) in self.working.iter().zip(exact) {
            (self.state.gradient[unknown], self.doubts[unknown]) = (slope, 0.0);
        }
        let nearness = |(((slope, doubt), length), factor): (((&f64, &f64), &f64), &f64)| {
            *doubt > 0.0 && slope.abs() + doubt * length > NEAR * l1 * factor
        };
        let mut doubtful = indices_where(
            self.state
                .gradient
                .iter()
                .zip(&self.doubts)
                .zip(self.lengths.iter())
                .zip(self.factors.iter())
                .map(nearness),
        );
        self.complete_gradient(doubtful.clone()).await;
        doubtful.iter().for_each(|&unknown| self.doubts[unknown] = 0.0);
        doubtful.retain(|&unknown| self.state.gradient[unknown].abs() > l1 * self.factors[unknown]);
        doubtful
    }

    /// Keeps the unknowns that are in play, and takes those that are `wanted`.
    pub(super) async fn choose_working(&mut self, wanted: impl Fn(usize) -> bool) {
        let entries = self.factors.iter().zip(&self.state.coefs).enumerate();
        let mut working = indices_where(entries.map(|(unknown, (&factor, &b))| {
            factor.is_finite() & (wanted(unknown) | (b != 0.0) | (factor == 0.0))
        }));
        if 5 * working.len() > 4 * self.factors.len() {
            working = indices_where(self.factors.iter().map(|factor| factor.is_finite()));
        }
        let doubtful = working.iter().copied().filter(|&unknown| self.doubts[unknown] > 0.0).collect();
        self.complete_gradient(doubtful).await;
        if working != self.working {
            self.history.clear();
        }
        self.working = working;
    }
}

/// Without branches, which would often be mispredicted.
fn indices_where(flags: impl ExactSizeIterator<Item = bool>) -> Vec<usize> {
    let (mut indices, mut count) = (vec![0; flags.len() + 1], 0);
    for (index, flag) in flags.enumerate() {
        indices[count] = index;
        count += usize::from(flag);
    }
    indices.truncate(count);
    indices
}
