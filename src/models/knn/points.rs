//! The training rows, and exact distances to them.

use serde::{Deserialize, Serialize};

use crate::features::{Design, Scale, Scaling, Scratch, Standardiser};

/// Training rows in the data's own units, so that equal differences give exactly equal distances.
#[derive(Debug, Deserialize, Serialize)]
pub(super) struct Points {
    pub standardiser: Standardiser,
    /// The terms that vary, row after row.
    #[serde(with = "super::packed")]
    pub values: Vec<f64>,
    pub count: usize,
}

/// Some terms at some positions of a design, row after row.
pub(super) fn gather(design: &Design<'_>, positions: &[u32], terms: &[usize]) -> Vec<f64> {
    let (mut values, mut scratch) = (Vec::with_capacity(positions.len() * terms.len()), Scratch::default());
    for &position in positions {
        let row = design.row(position, &mut scratch);
        values.extend(terms.iter().map(|&j| row[j]));
    }
    values
}

impl Points {
    pub fn new(design: &Design<'_>, rows: &[u32], scale: Scale) -> Self {
        let standardiser =
            Scaling::of(design, rows, scale, true).standardiser().with_plain_indicators(design, rows, scale);
        Self { values: gather(design, rows, &standardiser.terms), standardiser, count: rows.len() }
    }

    pub fn dimensions(&self) -> usize {
        self.standardiser.terms.len()
    }

    #[inline(always)]
    pub fn point(&self, index: usize) -> &[f64] {
        &self.values[index * self.dimensions()..][..self.dimensions()]
    }

    /// The lowest and the highest coordinate of some points.
    pub fn range(&self, dimension: usize, members: impl Iterator<Item = u32>) -> [f64; 2] {
        let values = members.map(|member| self.point(member as usize)[dimension]);
        values
            .fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], value| [low.min(value), high.max(value)])
    }

    /// Squared, and summed in the same order on every CPU.
    #[inline(always)]
    pub fn distance(&self, a: &[f64], b: &[f64]) -> f64 {
        let ((a_runs, a_rest), (b_runs, b_rest), (inverse_runs, inverse_rest)) =
            (a.as_chunks::<8>(), b.as_chunks::<8>(), self.standardiser.inverse_scales.as_chunks::<8>());
        let mut sums = [0.0; 8];
        for ((a, b), inverses) in a_runs.iter().zip(b_runs).zip(inverse_runs) {
            for k in 0..8 {
                let step = (a[k] - b[k]) * inverses[k];
                sums[k] += step * step;
            }
        }
        let rest = a_rest.iter().zip(b_rest).zip(inverse_rest).map(|((a, b), inverse)| (a - b) * inverse);
        let [a, b, c, d] = std::array::from_fn(|k| sums[k] + sums[k + 4]);
        rest.fold((a + c) + (b + d), |sum, step| sum + step * step)
    }
}
