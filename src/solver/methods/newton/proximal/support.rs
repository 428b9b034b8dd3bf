//! Newton steps on the coefficients that are neither zero nor at a limit. The model is smooth there, and
//! these steps do not mind correlated columns as the sweeps do.

use super::model::{Model, Point};
use crate::linalg::{Cholesky, Matrix};
use crate::solver::methods::newton::hessian::Hessian;

/// Each step that ends early takes one coefficient out.
const MOST_STEPS: usize = 12;

impl Model<'_> {
    pub(super) fn solve_on_support(&self, hessian: &Hessian, point: &mut Point) {
        for _ in 0..MOST_STEPS {
            crate::cancel::checkpoint();
            let Some(direction) = self.newton_direction(hessian, point) else { return };
            if self.accept(point, self.moved(point, &direction, 1.0, false)) {
                return;
            }
            let reach = self.reach(point, &direction);
            let is_taken = |share: &f64| self.accept(point, self.moved(point, &direction, *share, true));
            let shares = (0..12).map(|thirds| reach.min(1.0) / 3f64.powi(thirds));
            if shares.into_iter().find(is_taken) != Some(reach) {
                return;
            }
        }
    }

    /// By place. Where the penalty makes the Hessian indefinite, its concave part is left out.
    fn newton_direction(&self, hessian: &Hessian, point: &Point) -> Option<Vec<f64>> {
        let (changes, penalty) = (self.changes(point), self.problem.penalty);
        let (mut free, mut rhs, mut slopes, mut own_parts) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for block in &self.blocks {
            let (b, mut index) = (&point.coefs[block.places.clone()], Vec::new());
            if block.l1 > 0.0 && b.iter().all(|&b| b == 0.0) {
                continue;
            }
            slopes.resize(b.len(), 0.0);
            self.slopes(block, point, &changes, &mut slopes);
            let pulls = if block.l1 > 0.0 { penalty.gradient(block.l1, b) } else { vec![0.0; b.len()] };
            for (i, place) in block.places.clone().enumerate() {
                let is_free = (b[i] != 0.0 || block.l1 == 0.0)
                    && !self.problem.range(block.unknowns[i]).contains(&b[i]);
                index.push(is_free.then_some(free.len()));
                free.extend(is_free.then_some((place, block.hessian[(i, i)] + block.l2)));
                rhs.extend(is_free.then_some(slopes[i] - pulls[i]));
            }
            if block.l1 > 0.0 {
                penalty.hessian(block.l1, b, &mut |i, j, value| {
                    own_parts.extend(index[i].zip(index[j]).map(|at| (at, value)))
                });
            }
        }
        // From the last place to the first, so that each column is read from one row of the Hessian.
        free.reverse();
        rhs.reverse();
        let (count, mut factor) = (free.len(), Cholesky::default());
        let (mut matrix, mut fallen) = (Matrix::zeros(count, count), vec![0.0; count]);
        for (j, &(place, diagonal)) in free.iter().enumerate() {
            let (column, row) = (&mut matrix.col_mut(j)[j..], hessian.row(place));
            column.iter_mut().zip(&free[j..]).for_each(|(entry, &(other, _))| *entry = row[other]);
            column[0] = diagonal;
        }
        for ((i, j), value) in own_parts {
            let [i, j] = [i, j].map(|at| count - 1 - at);
            matrix[(i, j)] += value;
            fallen[i] += if i == j { (-value).max(0.0) } else { 0.0 };
        }
        let succeeds = |(share, damping): (f64, f64)| {
            factor.factor_shifted(&matrix, |j| share * fallen[j] + damping * free[j].1.max(1e-280))
        };
        [(0.0, 1e-13), (0.1, 1e-10), (0.4, 1e-10), (1.0, 1e-7)].into_iter().any(succeeds).then_some(())?;
        factor.solve(&mut rhs);
        let mut direction = vec![0.0; point.coefs.len()];
        free.iter().zip(rhs).for_each(|(&(place, _), change)| direction[place] = change);
        Some(direction)
    }

    /// The share of the `direction` at which a coefficient first reaches zero or a limit.
    fn reach(&self, point: &Point, direction: &[f64]) -> f64 {
        let mut reach = f64::INFINITY;
        for block in &self.blocks {
            for (place, &unknown) in block.places.clone().zip(block.unknowns) {
                let stops = self.problem.range(unknown).into_iter().chain((block.l1 > 0.0).then_some(0.0));
                let shares = stops.map(|stop| (stop - point.coefs[place]) / direction[place]);
                reach = shares.filter(|&share| share > 0.0).fold(reach, f64::min);
            }
        }
        reach
    }

    /// Stays within the limits. If it `stops_at_zero`, it lands exactly on the zeros that it reaches.
    fn moved(&self, point: &Point, direction: &[f64], share: f64, stops_at_zero: bool) -> Point {
        let (mut trial, mut b) = (point.clone(), Vec::new());
        for block in &self.blocks {
            let moved = |(place, &unknown): (usize, &usize)| {
                let (from, to) = (point.coefs[place], point.coefs[place] + share * direction[place]);
                let is_zero = stops_at_zero && to.abs() <= 4.0 * f64::EPSILON * from.abs();
                self.problem.clamped(unknown, if is_zero { 0.0 } else { to }, from)
            };
            b.clear();
            b.extend(block.places.clone().zip(block.unknowns).map(moved));
            self.set(block, &mut trial, &mut b);
        }
        trial
    }
}
