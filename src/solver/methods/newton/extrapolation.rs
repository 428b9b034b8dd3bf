//! Guesses a path's next coefficients from its last ones, by a polynomial in Newton's form.

use crate::linalg::{axpy, norm};
use crate::solver::Strength;

/// Without an L1 part the path is smooth, and a polynomial of up to this degree continues it.
const RIDGE_DEGREE: usize = 12;

#[derive(Default)]
pub(super) struct Extrapolation {
    /// Where the solutions lie, the latest first.
    places: Vec<f64>,
    /// Their divided differences.
    differences: Vec<Vec<f64>>,
}

/// On the scale on which the path bends least.
fn place_of(strength: Strength) -> f64 {
    if strength.l1 > 0.0 { strength.l1 } else { strength.l2.ln() }
}

impl Extrapolation {
    pub fn record(&mut self, strength: Strength, mut values: Vec<f64>) {
        let (place, degree) = (place_of(strength), if strength.l1 > 0.0 { 1 } else { RIDGE_DEGREE });
        self.differences.truncate(degree);
        self.places.truncate(degree);
        for (difference, earlier) in self.differences.iter_mut().zip(&self.places) {
            std::mem::swap(difference, &mut values);
            let step = place - earlier;
            values.iter_mut().zip(&*difference).for_each(|(old, new)| *old = (new - *old) / step);
        }
        self.differences.push(values);
        self.places.insert(0, place);
    }

    /// `None` unless `strength` is about one more step along. The sum ends at its smallest term, since
    /// past that the errors in the solutions outweigh what the terms add.
    pub fn at(&self, strength: Strength) -> Option<Vec<f64>> {
        let (place, &[last, before]) = (place_of(strength), self.places.first_chunk()?);
        (0.0..1.5).contains(&((place - last) / (last - before))).then_some(())?;
        let (mut guess, mut factor, mut smallest) = (self.differences[0].clone(), 1.0, f64::INFINITY);
        for (difference, earlier) in self.differences[1..].iter().zip(&self.places) {
            factor *= place - earlier;
            let size = factor.abs() * norm(difference);
            if size >= smallest || size.is_nan() {
                break;
            }
            axpy(&mut guess, factor, difference);
            smallest = size;
        }
        Some(guess)
    }
}
