//! The proximal Newton step for any penalty: block coordinate descent on the quadratic model (Tseng and
//! Yun 2009).

use super::Newton;
use super::direction::Step;
use super::hessian::Hessian;
use crate::linalg::{Matrix, axpy, pick};
use crate::solver::Strength;
use crate::solver::penalty::groups;

const MOST_SWEEPS: usize = 1000;
/// A step ends once a sweep moves the coefficients by this share of what the first did.
const ACCURACY: f64 = 1e-3;

impl Newton<'_> {
    pub(super) fn by_coordinate_descent(&self, strength: Strength) -> Step {
        let (working, penalty, size) = (&self.working, self.problem.penalty, self.working.len());
        let mut known = Hessian::at(&self.problem, &self.state.curvature, false);
        known.extend(&self.problem, working);
        let ridges: Vec<f64> = working.iter().map(|&unknown| strength.l2 * self.factors[unknown]).collect();
        let hessian =
            Matrix::from_fn(size, size, |i, j| known.entry(i, j) + if i == j { ridges[i] } else { 0.0 });
        let [start, mut slopes] = self.point();
        (0..size).for_each(|i| slopes[i] -= ridges[i] * start[i]);
        // Each group's places in the working set, and a bound on its curvature by Gershgorin's theorem.
        let block = |group: &[usize]| {
            let places: Vec<usize> =
                group.iter().filter_map(|unknown| working.binary_search(unknown).ok()).collect();
            let row_sums = places.iter().map(|&i| places.iter().map(|&j| hessian[(i, j)].abs()).sum());
            (strength.l1 * self.factors[group[0]], row_sums.fold(f64::MIN_POSITIVE, f64::max), places)
        };
        let (blocks, mut coefs, mut goal) =
            (groups(penalty, working).map(block).collect::<Vec<_>>(), start.clone(), None);
        for _ in 0..MOST_SWEEPS {
            crate::cancel::checkpoint();
            let mut moved = 0.0f64;
            for (l1, curvature, places) in &blocks {
                let mut b = pick(&coefs, places);
                b.iter_mut().zip(places).for_each(|(b, &i)| *b += slopes[i] / curvature);
                if *l1 > 0.0 {
                    penalty.prox(*l1, 1.0 / curvature, &mut b);
                }
                for (&i, b) in places.iter().zip(b) {
                    if b != coefs[i] {
                        axpy(&mut slopes, coefs[i] - b, hessian.col(i));
                        (moved, coefs[i]) = (moved.max((b - coefs[i]).abs() * curvature.sqrt()), b);
                    }
                }
            }
            if moved <= *goal.get_or_insert(ACCURACY * moved) {
                break;
            }
        }
        axpy(&mut coefs, -1.0, &start);
        Step { unknowns: working.clone(), signs: vec![0.0; size], changes: coefs }
    }
}
