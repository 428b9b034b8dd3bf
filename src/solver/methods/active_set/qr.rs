//! The active set's careful factor: a thin QR factor, which never squares the columns' condition
//! number (Daniel, Gragg, Kaufman and Stewart 1976). The ridge part is one extra row per column.

use super::{ActiveSet, Columns, Factor, Support};
use crate::linalg::{Cholesky, axpy, delete, dot, norm, pick, rotate};
use crate::solver::path::Budget;
use crate::solver::{Limits, Solution, Strength, UNSTABLE_CONDITION};

/// A column is dependent if less than this share of its length is new.
const DEPENDENT: f64 = 1e-13;

#[derive(Default)]
pub struct QrFactor {
    /// Orthonormal columns, padded with zeros where they are shorter than the newest.
    basis: Vec<Vec<f64>>,
    /// `Rᵀ`.
    factor: Cholesky,
    l2: f64,
    ridge_rows: usize,
    /// The residual of the exact minimiser, which its rounded coefficients would not reproduce.
    residual: Vec<f64>,
}

impl QrFactor {
    /// Takes the basis out of `x`, twice over, and returns how much of each column it held.
    fn project_out(&self, x: &mut [f64]) -> Vec<f64> {
        let mut amounts = vec![0.0; self.basis.len()];
        for _ in 0..2 {
            for (column, total) in self.basis.iter().zip(&mut amounts) {
                let amount = dot(column, x);
                axpy(&mut x[..column.len()], -amount, column);
                *total += amount;
            }
        }
        amounts
    }

    fn padded(&self, x: &[f64]) -> Vec<f64> {
        let mut padded = x.to_vec();
        padded.resize(x.len() + self.ridge_rows, 0.0);
        padded
    }
}

impl ActiveSet<Columns, QrFactor> {
    /// Solves at one strength, and certifies the solution.
    pub fn solve_carefully(
        &mut self,
        problem: &mut Columns,
        strength: Strength,
        limits: Limits,
        budget: &mut Budget,
    ) -> Solution {
        let outcome = self.solve(problem, strength, &vec![0.0; problem.x.cols()], limits.aim(), budget);
        let mut solution = self.solution(strength);
        if outcome.is_ok() {
            solution.status = problem.certify(&solution, true, limits.tol);
            let lengths = pick(&problem.summary.norms, &self.support.columns);
            solution.status.unstable = self.factor.factor.inverse_norm(&lengths) > UNSTABLE_CONDITION;
        } else {
            *self = Self::resume(problem, Some(&solution));
        }
        solution
    }
}

impl Factor<Columns> for QrFactor {
    fn set_ridge(&mut self, problem: &Columns, support: &Support, l2: f64) -> bool {
        if l2 == self.l2 {
            return true;
        }
        *self = Self { l2, ..Self::default() };
        self.append(problem, &[], &support.columns, &support.signs).len() == support.columns.len()
    }

    fn append(&mut self, problem: &Columns, _: &[usize], candidates: &[usize], _: &[f64]) -> Vec<usize> {
        let mut accepted = Vec::new();
        for (i, &j) in candidates.iter().enumerate() {
            if self.l2 == 0.0 && self.basis.len() >= problem.summary.max_rank {
                break;
            }
            let mut column = self.padded(problem.x.col(j));
            column.extend((self.l2 > 0.0).then(|| self.l2.sqrt()));
            let amounts = self.project_out(&mut column);
            let length = norm(&column);
            if length > DEPENDENT * problem.summary.norms[j] {
                column.iter_mut().for_each(|x| *x /= length);
                self.ridge_rows += usize::from(self.l2 > 0.0);
                self.basis.push(column);
                self.factor.push_row(&amounts, length);
                accepted.push(i);
            }
        }
        accepted
    }

    fn remove(&mut self, positions: &[usize]) {
        self.factor.remove(positions, |j, nth, cos, sin| {
            let (before, after) = self.basis.split_at_mut(j);
            let (column, carried) = (&mut after[0], &mut before[positions[nth]]);
            carried.resize(column.len(), 0.0);
            rotate(column, carried, cos, sin);
        });
        delete(&mut self.basis, positions);
    }

    fn express(&self, problem: &Columns, _: &[usize], j: usize) -> Vec<f64> {
        let mut mix = self.project_out(&mut self.padded(problem.x.col(j)));
        self.factor.backward(&mut mix);
        mix
    }

    fn minimise(&mut self, problem: &Columns, support: &Support, l1: f64, _: f64) -> Vec<f64> {
        let mut residual = self.padded(&problem.y);
        let mut goal = self.project_out(&mut residual);
        let mut shrinkage: Vec<f64> = support.signs.iter().map(|sign| l1 * sign).collect();
        self.factor.forward(&mut shrinkage);
        for (column, &amount) in self.basis.iter().zip(&shrinkage) {
            axpy(&mut residual[..column.len()], amount, column);
        }
        self.residual = residual;
        axpy(&mut goal, -1.0, &shrinkage);
        self.factor.backward(&mut goal);
        goal
    }

    fn gradient(&self, problem: &mut Columns, _: &Support, wanted: &[usize], gradient: &mut [f64]) -> f64 {
        problem.residual.copy_from_slice(&self.residual[..problem.y.len()]);
        problem.correlate_residual(wanted, gradient);
        problem.summary.noise(&[], &[])
    }
}
