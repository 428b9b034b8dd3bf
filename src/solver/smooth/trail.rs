//! Guesses a path's next solution from its last ones.

use crate::linalg::{axpy, norm};

/// Newton's divided differences of the last solutions, as functions of one number.
#[derive(Default)]
pub(super) struct Trail {
    /// The latest first.
    places: Vec<f64>,
    differences: Vec<Vec<f64>>,
}

impl Trail {
    /// Keeps enough for a polynomial of this degree.
    pub fn record(&mut self, place: f64, mut values: Vec<f64>, degree: usize) {
        self.differences.truncate(degree);
        self.places.truncate(degree);
        for (difference, earlier) in self.differences.iter_mut().zip(&self.places) {
            std::mem::swap(difference, &mut values);
            values
                .iter_mut()
                .zip(&*difference)
                .for_each(|(old, new)| *old = (new - *old) / (place - earlier));
        }
        self.differences.push(values);
        self.places.insert(0, place);
    }

    /// Whether `place` is about one more step along.
    pub fn leads_to(&self, place: f64) -> bool {
        matches!(self.places[..], [last, before, ..] if (0.0..1.5).contains(&((place - last) / (last - before))))
    }

    /// The polynomial's value, up to its smallest term: past that, errors in the solutions
    /// outweigh what the terms add.
    pub fn at(&self, place: f64) -> Option<Vec<f64>> {
        let (mut guess, mut factor, mut smallest) = (self.differences.first()?.clone(), 1.0, f64::INFINITY);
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
