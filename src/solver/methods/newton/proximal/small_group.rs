//! The exact minimiser of a quadratic plus a multiple of the length, as the group lasso has for each group
//! (Qin, Scheinberg and Goldfarb 2013). Along the Hessian's eigenvectors, one number is left to find.

use std::array::from_fn;

use crate::linalg::{Matrix, eigenpairs};

const MOST_MEMBERS: usize = 8;
const MOST_STEPS: usize = 30;

/// With zeros past the group's size.
type Short = [f64; MOST_MEMBERS];

pub(super) struct SmallGroup {
    values: Short,
    /// By member, its entry in each eigenvector.
    vectors: Vec<Short>,
}

#[inline(always)]
fn total(terms: Short) -> f64 {
    let halves: [f64; 4] = from_fn(|k| terms[k] + terms[k + 4]);
    (halves[0] + halves[2]) + (halves[1] + halves[3])
}

impl SmallGroup {
    /// `None` unless it has from 2 to 8 members.
    pub fn new(hessian: &Matrix) -> Option<Self> {
        let size = Some(hessian.rows()).filter(|size| (2..=MOST_MEMBERS).contains(size))?;
        let (values, vectors) = eigenpairs(hessian)?;
        let least = 1e-9 * values[size - 1];
        let row = |i: usize| from_fn(|k| if k < size { vectors[(i, k)] } else { 0.0 });
        (least > 0.0).then(|| Self {
            values: from_fn(|k| values.get(k).map_or(0.0, |value| value.max(least))),
            vectors: (0..size).map(row).collect(),
        })
    }

    /// Moves `b`, where the quadratic with its ridge part `l2` has these `slopes`, to the minimiser.
    #[inline(always)]
    pub fn minimise(&self, b: &mut [f64], slopes: &[f64], weight: f64, l2: f64) {
        let (mut start, mut pull) = (Short::default(), Short::default());
        for ((row, b), slope) in self.vectors.iter().zip(&*b).zip(slopes) {
            (start, pull) = (from_fn(|k| start[k] + b * row[k]), from_fn(|k| pull[k] + slope * row[k]));
        }
        let values = self.values.map(|value| value + l2);
        // The slopes at zero, over the weight. The minimiser is `pull · length/(1 + values · length/weight)`.
        let pull: Short = from_fn(|k| (pull[k] + values[k] * start[k]) / weight);
        if total(pull.map(|own| own * own)) <= 1.0 {
            return b.fill(0.0);
        }
        let (values, mut length) = (values.map(|value| value / weight), total(start.map(|b| b * b)).sqrt());
        // Newton's method on the inverse length of the direction, which is concave and must be 1.
        for _ in 0..MOST_STEPS {
            let shares = values.map(|value| 1.0 / (1.0 + value * length));
            let squares: Short = from_fn(|k| (pull[k] * shares[k]).powi(2));
            let (square, slope) = (total(squares), total(from_fn(|k| squares[k] * values[k] * shares[k])));
            let step = (square.sqrt() - 1.0) * (square / slope);
            length = (length + step).max(0.0);
            if step.abs() <= 0.03 * length {
                break;
            }
        }
        let end: Short = from_fn(|k| pull[k] * length / (1.0 + values[k] * length));
        for (b, row) in b.iter_mut().zip(&self.vectors) {
            *b = total(from_fn(|k| row[k] * end[k]));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linalg::{dot, norm};

    #[test]
    fn its_minimiser_meets_the_optimality_conditions() {
        let hessian = Matrix::from_fn(5, 5, |i, j| 0.9f64.powi(i.abs_diff(j) as i32));
        let (group, at_zero) = (SmallGroup::new(&hessian).unwrap(), [1.0, -2.0, 0.5, 3.0, 0.0]);
        for (weight, l2) in [(0.01, 0.0), (1.0, 0.3), (3.7, 0.0), (3.8, 0.0)] {
            let slopes =
                |b: &[f64; 5]| from_fn::<_, 5, _>(|i| at_zero[i] - dot(hessian.col(i), b) - l2 * b[i]);
            let mut b = [9.0; 5];
            for _ in 0..3 {
                let present = slopes(&b);
                group.minimise(&mut b, &present, weight, l2);
            }
            assert_eq!(b == [0.0; 5], norm(&at_zero) <= weight);
            let is_balanced = |i: usize| (slopes(&b)[i] - weight * b[i] / norm(&b)).abs() < 1e-10;
            assert!(b == [0.0; 5] || (0..5).all(is_balanced), "{weight}");
        }
    }
}
