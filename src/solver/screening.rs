//! Finds the unknowns that may be non-zero: ahead of a fit by a strong rule (Tibshirani et al. 2012),
//! and after it by the KKT check, which catches what the rule has missed.

use crate::linalg::vectorised;

/// The strong rule keeps an unknown whose expected slope passes this share of `l1`.
const STRONG_SHARE: f64 = 0.92;

/// By unknown, the loss's negative gradient over the penalty factor. One that is zero is optimal
/// while the size of its slope is at most `l1`.
#[derive(Clone, Copy)]
pub struct Slopes<'a> {
    pub values: &'a [f64],
    /// Each value may be off by its entry here, times `error`.
    pub margins: &'a [f64],
    pub error: f64,
}

impl<'a> Slopes<'a> {
    pub fn exact(values: &'a [f64]) -> Self {
        Self { values, margins: values, error: 0.0 }
    }

    pub fn strong_rule(self, expected: &[f64], l1: f64) -> Vec<usize> {
        Slopes { values: expected, error: 0.5 * self.error, ..self }.exceeding(STRONG_SHARE * l1)
    }

    /// The unknowns whose slopes may be larger than `level` in size, in rising order.
    pub fn exceeding(self, level: f64) -> Vec<usize> {
        let (mut found, chunks) = (Vec::new(), self.values.chunks(64).zip(self.margins.chunks(64)));
        vectorised!(for (first, (values, margins)) in (0..).step_by(64).zip(chunks) {
            // A bit for each, since a branch would often be mispredicted.
            let passing =
                values.iter().zip(margins).map(|(value, margin)| value.abs() + self.error * margin > level);
            let mut bits = passing.enumerate().fold(0u64, |bits, (i, passes)| bits | u64::from(passes) << i);
            while bits != 0 {
                found.push(first + bits.trailing_zeros() as usize);
                bits &= bits - 1;
            }
        });
        found
    }
}

/// Of some unknowns, each after its KKT violation, the worst few, to enter beside so many `active` ones.
pub fn worst_violators(mut ranked: Vec<(f64, usize)>, active: usize) -> Vec<usize> {
    // Coarse, so that copies of a column rank by position and not by round-off.
    ranked.sort_unstable_by_key(|&(excess, j)| (std::cmp::Reverse(excess.to_bits() >> 36), j));
    ranked.into_iter().take(10 + active / 4).map(|(_, j)| j).collect()
}
