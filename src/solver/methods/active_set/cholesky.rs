//! The active set's fast factor: one Cholesky factor, kept along the whole path.
//!
//! When the ridge weight changes, the old factor preconditions conjugate gradients until the
//! extra solves cost more than a new factor.

use super::{Factor, LeastSquares, Support};
use crate::linalg::{Cholesky, ConjugateGradients, axpy, delete, dot, largest_size, pick};
use crate::solver::Strength;

/// A column is dependent if less than this share of its squared length is new.
const DEPENDENT: f64 = 1e-11;

/// A factor smaller than this is remade for every ridge weight.
const ALWAYS_FRESH: usize = 40;
/// A larger one is made for this share of the current weight, which the path is heading for.
const LOOKAHEAD: f64 = 0.4;

#[derive(Default)]
pub struct CholeskyFactor {
    factor: Cholesky,
    l2: f64,
    /// The ridge weight that each column has in the factor.
    ridges: Vec<f64>,
    /// The lower triangle of the active cross-products, by rows. Only kept while `l2 > 0`.
    products: Vec<Vec<f64>>,
    /// `L⁻¹Xᵀy` and `L⁻¹·signs`, kept up to date, which halves the work of a solve.
    forwarded: [Vec<f64>; 2],
    /// Since the last factorisation, weighted by the factor's size at the time.
    extra_work: usize,
}

impl CholeskyFactor {
    fn ridge_for(&self, size: usize) -> f64 {
        if size < ALWAYS_FRESH { self.l2 } else { LOOKAHEAD * self.l2 }
    }

    /// Conjugate gradients for `H = M − diag(staleness)`, preconditioned by the factored `M`.
    /// `M` times the direction follows by recurrence, so an iteration costs one solve.
    fn correct(
        &mut self,
        x: &mut [f64],
        residual: Vec<f64>,
        staleness: &[f64],
        allowed: &[f64],
        signs: &[f64],
    ) {
        let mut search = ConjugateGradients::new(residual);
        let (mut m_direction, mut h_direction) = (vec![0.0; x.len()], vec![0.0; x.len()]);
        for _ in 0..50 + x.len() {
            if search.residual.iter().zip(allowed).all(|(r, allowed)| r.abs() <= *allowed) {
                return;
            }
            let mut solved = search.residual.clone();
            self.factor.solve(&mut solved);
            self.extra_work += x.len() * x.len();
            let carry = search.turn(solved);
            for i in 0..x.len() {
                m_direction[i] = search.residual[i] + carry * m_direction[i];
                h_direction[i] = m_direction[i] - staleness[i] * search.direction[i];
            }
            let Some(step) = search.advance(x, &h_direction) else { return };
            // A coefficient that is clearly on the wrong side is going to leave anyway.
            let moved = step * largest_size(&search.direction);
            if x.iter().zip(signs).any(|(x, sign)| x * sign < -4.0 * moved) {
                return;
            }
        }
    }
}

impl<P: LeastSquares> Factor<P> for CholeskyFactor {
    fn set_ridge(&mut self, problem: &P, support: &Support, l2: f64) -> bool {
        let size = support.columns.len();
        self.l2 = l2;
        let is_due = size < ALWAYS_FRESH || self.extra_work > size.pow(3) / 4;
        if !is_due || self.ridges.iter().all(|&ridge| ridge == l2) {
            return true;
        }
        self.extra_work = 0;
        let ridge = self.ridge_for(size);
        self.ridges.fill(ridge);
        let factored = self.factor.factor(size, |j, column| {
            column.iter_mut().zip(&self.products[j..]).for_each(|(entry, row)| *entry = row[j]);
            column[0] += ridge;
        });
        self.forwarded = [pick(&problem.summary().correlations, &support.columns), support.signs.clone()];
        self.forwarded.iter_mut().for_each(|x| self.factor.forward(x));
        factored
    }

    fn append(&mut self, problem: &P, columns: &[usize], candidates: &[usize], signs: &[f64]) -> Vec<usize> {
        let with_active = problem.cross(columns, candidates);
        let among = problem.cross(candidates, candidates);
        let ridge = self.ridge_for(columns.len());
        let end_row = |factor: &Cholesky, i: usize, row: &[f64]| {
            let pivot = among[(i, i)] + ridge - dot(row, row);
            let has_room = self.l2 > 0.0 || factor.size() < problem.summary().max_rank;
            let root = (has_room && pivot > DEPENDENT * among[(i, i)]).then(|| pivot.sqrt())?;
            for (forwarded, entry) in
                self.forwarded.iter_mut().zip([problem.summary().correlations[candidates[i]], signs[i]])
            {
                forwarded.push((entry - dot(row, forwarded)) / root);
            }
            Some(root)
        };
        let accepted = self.factor.extend(with_active.clone(), |other, i| among[(other, i)], end_row);
        self.ridges.resize(self.factor.size(), ridge);
        for (count, &i) in (1..).zip(&accepted).filter(|_| self.l2 > 0.0) {
            let corner = accepted[..count].iter().map(|&other| among[(other, i)]);
            self.products.push(with_active.col(i).iter().copied().chain(corner).collect());
        }
        accepted
    }

    fn remove(&mut self, positions: &[usize]) {
        self.factor.remove(positions, |j, nth, cos, sin| {
            for x in &mut self.forwarded {
                let (kept, carried) = (x[j], x[positions[nth]]);
                (x[j], x[positions[nth]]) = (cos * kept + sin * carried, cos * carried - sin * kept);
            }
        });
        delete(&mut self.products, positions);
        for values in self.forwarded.iter_mut().chain([&mut self.ridges]).chain(&mut self.products) {
            delete(values, positions);
        }
    }

    fn express(&self, problem: &P, columns: &[usize], j: usize) -> Vec<f64> {
        let mut mix = problem.cross(columns, &[j]).col(0).to_vec();
        self.factor.solve(&mut mix);
        mix
    }

    fn minimise(&mut self, problem: &P, support: &Support, l1: f64, tol: f64) -> Vec<f64> {
        let Support { columns, coefs, signs } = support;
        let mut goal = self.forwarded[0].clone();
        axpy(&mut goal, -l1, &self.forwarded[1]);
        if self.ridges.iter().all(|&ridge| ridge == self.l2) {
            self.factor.backward(&mut goal);
            return goal;
        }
        let staleness: Vec<f64> = self.ridges.iter().map(|ridge| ridge - self.l2).collect();
        let mut shift: Vec<f64> = staleness.iter().zip(coefs).map(|(stale, b)| stale * b).collect();
        self.factor.forward(&mut shift);
        axpy(&mut goal, 1.0, &shift);
        self.factor.backward(&mut goal);
        let residual = (0..goal.len()).map(|i| staleness[i] * (goal[i] - coefs[i])).collect();
        let summary = problem.summary();
        let (slack, noise) =
            (summary.slack(columns, &goal, Strength { l1, l2: self.l2 }, tol), summary.noise(columns, &goal));
        let allowed: Vec<f64> =
            columns.iter().map(|&j| slack(summary.norms[j]).max(noise * summary.norms[j])).collect();
        self.correct(&mut goal, residual, &staleness, &allowed, signs);
        goal
    }

    fn gradient(&self, problem: &mut P, support: &Support, wanted: &[usize], gradient: &mut [f64]) -> f64 {
        problem.gradient(&support.columns, &support.coefs, wanted, gradient);
        problem.summary().noise(&support.columns, &support.coefs)
    }
}
