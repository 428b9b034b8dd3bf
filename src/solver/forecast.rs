//! Looks ahead along an L1 path.

use super::{Penalty, Solution};

/// The next penalty on the way from `l1` to `goal`. Long jumps are slower than a few short ones.
pub(super) fn next_stop(l1: f64, goal: Penalty) -> Penalty {
    // Far below the top of the path the active set hardly changes.
    let ratio = if goal.l1 < 1e-9 * l1 { 0.01 } else { 0.7 };
    if goal.l1 < 0.95 * ratio * l1 { Penalty { l1: ratio * l1, ..goal } } else { goal }
}

/// Extrapolates the gradient along the path, on which it is piecewise linear in `l1`.
pub(super) struct Forecast {
    pub l1: f64,
    last: Vec<f64>,
    before: Option<(f64, Vec<f64>)>,
}

impl Forecast {
    /// Starts from the gradient at `start`, or at zero coefficients.
    pub fn new(gradient: Vec<f64>, start: Option<&Solution>) -> Self {
        let steepest = gradient.iter().fold(0.0, |a: f64, b| a.max(b.abs()));
        Self {
            l1: start.map_or(steepest, |start| start.penalty.l1.min(steepest)),
            last: gradient,
            before: None,
        }
    }

    pub fn record(&mut self, l1: f64, gradient: &[f64]) {
        if l1 < self.l1 {
            let (before_l1, before) = self.before.get_or_insert_default();
            std::mem::swap(before, &mut self.last);
            *before_l1 = std::mem::replace(&mut self.l1, l1);
            self.last.clear();
            self.last.extend_from_slice(gradient);
        }
    }

    pub fn at(&self, l1: f64, expected: &mut Vec<f64>) {
        expected.clear();
        match &self.before {
            Some((before_l1, before)) => {
                let reach = ((self.l1 - l1) / (before_l1 - self.l1)).clamp(0.0, 8.0);
                expected.extend(
                    self.last.iter().zip(before).map(|(last, before)| last + reach * (last - before)),
                );
            }
            None => expected.extend_from_slice(&self.last),
        }
    }
}
