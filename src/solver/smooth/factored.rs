//! A Hessian from an earlier point, factored on the unknowns in play.

use super::loss::Problem;
use crate::linalg::{Cholesky, Matrix, dot};
use crate::solver::active_set::delete;

/// Added to the diagonal, as a share of it, so that dependent unknowns need no special case. It
/// shortens steps but does not move the optimum.
const DAMPING: f64 = 1e-12;
/// An unknown is dependent if less than this share of its curvature is new.
const DEPENDENT: f64 = 1e-10;

#[derive(Default)]
pub(super) struct Factored {
    pub unknowns: Vec<usize>,
    /// The lower triangle, by rows, without the ridge part.
    entries: Vec<Vec<f64>>,
    factor: Cholesky,
    /// The ridge weight in the factor.
    pub l2: f64,
    /// As it was when the Hessian was formed. Later unknowns must agree with it.
    curvature: Matrix,
}

impl Factored {
    pub fn new(
        problem: &Problem<'_>,
        curvature: &Matrix,
        unknowns: Vec<usize>,
        l2: f64,
        factors: &[f64],
    ) -> Self {
        let hessian = problem.hessian(curvature, &unknowns, &unknowns);
        let entries = (0..unknowns.len()).map(|i| hessian.col(i)[..=i].to_vec()).collect();
        let mut factored = Self { unknowns, entries, curvature: curvature.clone(), ..Self::default() };
        factored.set_ridge(l2, factors);
        factored
    }

    /// The Hessian's diagonal.
    pub fn diagonal(&self) -> impl Iterator<Item = f64> {
        self.entries.iter().enumerate().map(|(i, row)| row[i])
    }

    pub fn set_ridge(&mut self, l2: f64, factors: &[f64]) {
        self.l2 = l2;
        for damping in [DAMPING, 1e-9, 1e-6, 1e-3, 1.0, 1e300] {
            let fill = |j: usize, column: &mut [f64]| {
                column.iter_mut().zip(&self.entries[j..]).for_each(|(entry, row)| *entry = row[j]);
                column[0] += l2 * factors[self.unknowns[j]] + damping * column[0].max(1e-280);
            };
            if self.factor.factor(self.unknowns.len(), fill) {
                return;
            }
        }
        *self = Self::default();
    }

    /// An unknown that depends on the others enters only if `gains(unknown, others, mix)`, where
    /// `mix` is their combination that equals it. Otherwise round-off would divide their part.
    pub fn append(
        &mut self,
        problem: &Problem<'_>,
        entering: &[usize],
        factors: &[f64],
        gains: impl Fn(usize, &[usize], &[f64]) -> bool,
    ) {
        if entering.is_empty() {
            return;
        }
        let known = self.unknowns.len();
        let block = problem.hessian(&self.curvature, &[&self.unknowns, entering].concat(), entering);
        let mut places: Vec<usize> = (0..known).collect();
        for (k, &unknown) in entering.iter().enumerate() {
            let (mut entries, diagonal) =
                (places.iter().map(|&place| block[(place, k)]).collect::<Vec<_>>(), block[(known + k, k)]);
            let mut row = entries.clone();
            self.factor.forward(&mut row);
            let pivot = (diagonal + self.l2 * factors[unknown] - dot(&row, &row)).abs();
            if pivot < DEPENDENT * diagonal {
                let mut mix = row.clone();
                self.factor.backward(&mut mix);
                if !gains(unknown, &self.unknowns, &mix) {
                    continue;
                }
            }
            self.factor.push_row(&row, (pivot + DAMPING * diagonal.max(1e-280)).sqrt());
            entries.push(diagonal);
            self.entries.push(entries);
            self.unknowns.push(unknown);
            places.push(known + k);
        }
    }

    /// `places` rise.
    pub fn remove(&mut self, places: &[usize]) {
        self.factor.remove(places, |_, _, _, _| ());
        delete(&mut self.unknowns, places);
        delete(&mut self.entries, places);
        self.entries.iter_mut().for_each(|row| delete(row, places));
    }

    /// Applies the inverse, corrected by some earlier steps with their changes of gradient, oldest
    /// first (the two-loop recursion of Nocedal 1980).
    pub fn solve(&self, rhs: &[f64], secants: &[[Vec<f64>; 2]]) -> Vec<f64> {
        let (mut x, mut amounts) = (rhs.to_vec(), Vec::new());
        let usable = secants
            .iter()
            .map(|[step, change]| (step, change, dot(step, change)))
            .filter(|(.., product)| *product > 0.0);
        for (step, change, product) in usable.rev() {
            let amount = dot(step, &x) / product;
            crate::linalg::axpy(&mut x, -amount, change);
            amounts.push((step, change, product, amount));
        }
        self.factor.solve(&mut x);
        for (step, change, product, amount) in amounts.into_iter().rev() {
            let correction = amount - dot(change, &x) / product;
            crate::linalg::axpy(&mut x, correction, step);
        }
        x
    }
}
