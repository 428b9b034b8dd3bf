//! The sparse group lasso (Simon et al. 2013), `ρ‖b‖₁ + (1 − ρ)·√|g|·‖b‖₂` for each group g. At ρ = 0 it is
//! the group lasso (Yuan and Lin 2006).

use std::ops::Range;

use super::Penalty;

pub struct SparseGroup {
    l1_share: f64,
    /// The unknowns, group after group.
    members: Vec<usize>,
    /// By unknown, where its group is among those.
    ranges: Vec<Range<usize>>,
}

/// The length of `values` once each is `by` nearer to zero.
fn shrunk_length(values: &[f64], by: f64) -> f64 {
    values.iter().map(|value| (value.abs() - by).max(0.0).powi(2)).sum::<f64>().sqrt()
}

impl SparseGroup {
    /// `labels` go by unknown, and are equal within a group. One without a label is alone.
    pub fn new(l1_share: f64, labels: &[Option<usize>]) -> Self {
        let mut members: Vec<usize> = (0..labels.len()).collect();
        members.sort_by_key(|&unknown| labels[unknown]);
        let (mut ranges, mut end) = (vec![0..0; labels.len()], 0);
        for group in members.chunk_by(|&a, &b| labels[a].is_some() && labels[a] == labels[b]) {
            end += group.len();
            group.iter().for_each(|&unknown| ranges[unknown] = end - group.len()..end);
        }
        Self { l1_share, members, ranges }
    }

    /// The weights of the two norms.
    fn weights(&self, l1: f64, group: &[f64]) -> (f64, f64) {
        (l1 * self.l1_share, l1 * (1.0 - self.l1_share) * (group.len() as f64).sqrt())
    }
}

impl Penalty for SparseGroup {
    fn value(&self, l1: f64, b: &[f64]) -> f64 {
        let (each, whole) = self.weights(l1, b);
        each * b.iter().map(|b| b.abs()).sum::<f64>() + whole * shrunk_length(b, 0.0)
    }

    fn prox(&self, l1: f64, step: f64, b: &mut [f64]) {
        let (each, whole) = self.weights(step * l1, b);
        let kept = (1.0 - whole / shrunk_length(b, each)).max(0.0);
        b.iter_mut().for_each(|b| *b = kept * (b.abs() - each).max(0.0).copysign(*b));
    }

    fn gradient(&self, l1: f64, b: &[f64]) -> Vec<f64> {
        let ((each, whole), length) = (self.weights(l1, b), shrunk_length(b, 0.0));
        b.iter().map(|&b| each.copysign(b) + whole * b / length).collect()
    }

    fn hessian(&self, l1: f64, b: &[f64], add: &mut dyn FnMut(usize, usize, f64)) {
        let ((_, whole), length) = (self.weights(l1, b), shrunk_length(b, 0.0));
        for (i, j) in (0..b.len()).flat_map(|i| (0..b.len()).map(move |j| (i, j))) {
            add(i, j, whole / length * (f64::from(i == j) - b[i] / length * b[j] / length));
        }
    }

    fn violation(&self, l1: f64, b: &[f64], slopes: &[f64]) -> f64 {
        let ((each, whole), length) = (self.weights(l1, b), shrunk_length(b, 0.0));
        if length == 0.0 {
            return (shrunk_length(slopes, each) - whole).max(0.0);
        }
        let miss = |(&b, slope): (&f64, &f64)| match b {
            0.0 => (slope.abs() - each).max(0.0),
            _ => slope - each.copysign(b) - whole * b / length,
        };
        b.iter().zip(slopes).map(|entry| miss(entry).powi(2)).sum::<f64>().sqrt()
    }

    /// The root of a convex, falling function, which Newton's method nears from below.
    fn threshold(&self, slopes: &[f64]) -> f64 {
        let ((each, whole), mut l1) = (self.weights(1.0, slopes), 0.0);
        if each == 0.0 {
            return shrunk_length(slopes, 0.0) / whole;
        }
        loop {
            let length = shrunk_length(slopes, each * l1);
            let sum: f64 = slopes.iter().map(|slope| (slope.abs() - each * l1).max(0.0)).sum();
            let step = (length - whole * l1) / (whole + each * sum / length);
            if step.is_nan() || step <= f64::EPSILON * l1 {
                return l1;
            }
            l1 += step;
        }
    }

    fn weight_of_length(&self, l1: f64, members: usize) -> Option<f64> {
        (self.l1_share == 0.0).then(|| l1 * (members as f64).sqrt())
    }

    fn group<'a>(&'a self, unknown: &'a usize) -> &'a [usize] {
        &self.members[self.ranges[*unknown].clone()]
    }
}
