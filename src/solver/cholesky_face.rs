//! The fast face: one Cholesky factor, kept along the whole path.
//!
//! When the ridge weight changes, the old factor preconditions conjugate gradients until the
//! extra solves cost more than a new factor.

use super::active_set::{Face, Support};
use super::problem::Problem;
use crate::linalg::{Cholesky, axpy, dot};

/// A column is dependent if less than this share of its squared length is new.
const DEPENDENT: f64 = 1e-11;

#[derive(Default)]
pub(super) struct CholeskyFace {
    factor: Cholesky,
    l2: f64,
    /// The ridge weight that each column has in the factor.
    ridges: Vec<f64>,
    /// The lower triangle of the active cross-products, by rows. Only kept while `l2 > 0`.
    products: Vec<Vec<f64>>,
    extra_solves: usize,
}

impl CholeskyFace {
    /// Conjugate gradients for `H = M − diag(staleness)`, preconditioned by the factored `M`.
    /// `M` times the direction follows by recurrence, so an iteration costs one solve.
    fn correct(&mut self, x: &mut [f64], mut residual: Vec<f64>, staleness: &[f64], allowed: &[f64]) {
        let (mut direction, mut m_direction) = (vec![0.0; x.len()], vec![0.0; x.len()]);
        let (mut solved, mut h_direction) = (vec![0.0; x.len()], vec![0.0; x.len()]);
        let mut previous = f64::INFINITY;
        for _ in 0..50 + x.len() {
            if residual.iter().zip(allowed).all(|(r, allowed)| r.abs() <= *allowed) {
                return;
            }
            solved.copy_from_slice(&residual);
            self.factor.solve(&mut solved);
            self.extra_solves += 1;
            let energy = dot(&residual, &solved);
            let carry = energy / previous;
            for i in 0..x.len() {
                direction[i] = solved[i] + carry * direction[i];
                m_direction[i] = residual[i] + carry * m_direction[i];
                h_direction[i] = m_direction[i] - staleness[i] * direction[i];
            }
            let step = energy / dot(&direction, &h_direction);
            axpy(x, step, &direction);
            axpy(&mut residual, -step, &h_direction);
            previous = energy;
        }
    }
}

impl<P: Problem> Face<P> for CholeskyFace {
    fn set_ridge(&mut self, _: &P, columns: &[usize], l2: f64) -> bool {
        let size = columns.len();
        self.l2 = l2;
        let worthwhile = size < 48 || std::mem::take(&mut self.extra_solves) > 2 + size / 16;
        if !worthwhile || self.ridges.iter().all(|&ridge| ridge == l2) {
            return true;
        }
        self.ridges.fill(l2);
        self.factor.factor(size, |j, column| {
            column.iter_mut().zip(&self.products[j..]).for_each(|(entry, row)| *entry = row[j]);
            column[0] += l2;
        })
    }

    fn append(&mut self, problem: &P, columns: &[usize], candidates: &[usize]) -> Vec<usize> {
        let with_active = problem.cross(columns, candidates);
        let among = problem.cross(candidates, candidates);
        let mut solved = with_active.clone();
        self.factor.forward_all(&mut solved);
        let mut accepted: Vec<usize> = Vec::new();
        // The accepted candidates' rows of the factor, past the old columns.
        let mut corners: Vec<Vec<f64>> = Vec::new();
        for i in 0..candidates.len() {
            if self.l2 == 0.0 && self.factor.size() >= problem.outline().max_rank {
                break;
            }
            let mut corner: Vec<f64> = Vec::with_capacity(accepted.len() + 1);
            for (k, (&other, row)) in accepted.iter().zip(&corners).enumerate() {
                let known = dot(solved.col(i), solved.col(other)) + dot(&corner, row);
                corner.push((among[(other, i)] - known) / row[k]);
            }
            let pivot = among[(i, i)] + self.l2 - dot(solved.col(i), solved.col(i)) - dot(&corner, &corner);
            if pivot > DEPENDENT * among[(i, i)] {
                self.factor.push_row(&[solved.col(i), &corner].concat(), pivot.sqrt());
                self.ridges.push(self.l2);
                accepted.push(i);
                corner.push(pivot.sqrt());
                corners.push(corner);
                if self.l2 > 0.0 {
                    let row = with_active
                        .col(i)
                        .iter()
                        .copied()
                        .chain(accepted.iter().map(|&other| among[(other, i)]));
                    self.products.push(row.collect());
                }
            }
        }
        accepted
    }

    fn remove(&mut self, position: usize) {
        self.factor.remove(position, |_, _, _| {});
        self.ridges.remove(position);
        if self.l2 > 0.0 {
            self.products.remove(position);
            for row in &mut self.products[position..] {
                row.remove(position);
            }
        }
    }

    fn express(&self, problem: &P, columns: &[usize], j: usize) -> Vec<f64> {
        let mut mix = problem.cross(columns, &[j]).col(0).to_vec();
        self.factor.solve(&mut mix);
        mix
    }

    fn minimise(&mut self, problem: &P, support: &Support, l1: f64, slack: f64) -> Vec<f64> {
        let Support { columns, signs, coefs } = support;
        let outline = problem.outline();
        let staleness: Vec<f64> = self.ridges.iter().map(|ridge| ridge - self.l2).collect();
        let mut goal: Vec<f64> = (0..columns.len())
            .map(|i| outline.correlations[columns[i]] - l1 * signs[i] + staleness[i] * coefs[i])
            .collect();
        self.factor.solve(&mut goal);
        if staleness.iter().any(|&stale| stale != 0.0) {
            let residual = (0..goal.len()).map(|i| staleness[i] * (goal[i] - coefs[i])).collect();
            let noise = outline.noise(columns, &goal);
            let allowed: Vec<f64> = columns.iter().map(|&j| slack.max(noise * outline.norms[j])).collect();
            self.correct(&mut goal, residual, &staleness, &allowed);
        }
        goal
    }

    fn gradient(&self, problem: &mut P, support: &Support, wanted: &[usize], gradient: &mut [f64]) -> f64 {
        problem.gradient(&support.columns, &support.coefs, wanted, gradient);
        problem.outline().noise(&support.columns, &support.coefs)
    }
}
