//! Exact distances, and the nearest points so far.

use serde::{Deserialize, Serialize};

use crate::features::{Design, Standardiser};

/// Training rows in the data's own units, so that equal differences give exactly equal distances.
#[derive(Debug, Deserialize, Serialize)]
pub(super) struct Points {
    pub standardiser: Standardiser,
    /// The terms that vary, row after row.
    pub values: Vec<f64>,
    pub count: usize,
}

/// Some terms at some positions of a design, row after row.
pub(super) fn gather(design: &Design<'_>, positions: &[u32], terms: &[usize]) -> Vec<f64> {
    let (mut values, mut scratch) = (Vec::with_capacity(positions.len() * terms.len()), Vec::new());
    for &position in positions {
        let row = design.row(position, &mut scratch);
        values.extend(terms.iter().map(|&j| row[j]));
    }
    values
}

impl Points {
    pub fn dimensions(&self) -> usize {
        self.standardiser.terms.len()
    }

    #[inline(always)]
    pub fn point(&self, index: usize) -> &[f64] {
        &self.values[index * self.dimensions()..][..self.dimensions()]
    }

    /// Squared, and summed in the same order on every CPU.
    #[inline(always)]
    pub fn distance(&self, a: &[f64], b: &[f64]) -> f64 {
        let ((a_fours, a_rest), (b_fours, b_rest), (inverse_fours, inverse_rest)) =
            (a.as_chunks::<4>(), b.as_chunks::<4>(), self.standardiser.inverse_scales.as_chunks::<4>());
        let mut sums = [0.0; 4];
        for ((a, b), inverses) in a_fours.iter().zip(b_fours).zip(inverse_fours) {
            for k in 0..4 {
                let step = (a[k] - b[k]) * inverses[k];
                sums[k] += step * step;
            }
        }
        let rest = a_rest.iter().zip(b_rest).zip(inverse_rest).map(|((a, b), inverse)| (a - b) * inverse);
        rest.fold((sums[0] + sums[2]) + (sums[1] + sums[3]), |sum, step| sum + step * step)
    }
}

/// A squared distance and a point. Of two at one distance, the earlier is the nearer.
pub(super) type Neighbour = (f64, u32);

/// The nearest so far, in order.
pub(super) struct Nearest {
    pub found: Vec<Neighbour>,
    pub wanted: usize,
}

impl Nearest {
    /// What a point must come before.
    #[inline(always)]
    pub fn bar(&self) -> Neighbour {
        if self.found.len() < self.wanted { (f64::INFINITY, u32::MAX) } else { self.found[self.wanted - 1] }
    }

    #[inline(always)]
    pub fn offer(&mut self, neighbour: Neighbour) {
        if neighbour < self.bar() {
            self.found.truncate(self.wanted - 1);
            let place =
                self.found.iter().rposition(|&other| other < neighbour).map_or(0, |before| before + 1);
            self.found.insert(place, neighbour);
        }
    }
}
