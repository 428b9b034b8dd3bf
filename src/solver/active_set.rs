//! An active-set method for the L1 penalty (Osborne, Presnell and Turlach 2000).
//!
//! Between calls, every active coefficient has the sign stored beside it, and the face's factor
//! holds exactly the active columns, in order.

use super::budget::{Budget, Halt};
use super::problem::Problem;
use super::{Penalty, Solution};
use crate::linalg::{axpy, delete};

/// The columns allowed to be non-zero.
#[derive(Default)]
pub(super) struct Support {
    pub columns: Vec<usize>,
    pub signs: Vec<f64>,
    pub coefs: Vec<f64>,
}

/// Linear algebra on the active columns. With their signs fixed the objective is a quadratic.
pub(super) trait Face<P>: Default {
    /// Moves to another ridge weight. False if the columns are dependent under it.
    fn set_ridge(&mut self, problem: &P, support: &Support, l2: f64) -> bool;

    /// Appends the candidates that are independent, and returns their positions in `candidates`.
    fn append(&mut self, problem: &P, columns: &[usize], candidates: &[usize], signs: &[f64]) -> Vec<usize>;

    /// `positions` rise.
    fn remove(&mut self, positions: &[usize]);

    /// The combination of active columns nearest to column `j`.
    fn express(&self, problem: &P, columns: &[usize], j: usize) -> Vec<f64>;

    /// The quadratic's minimiser. It may be off by its [`Outline::slack`](super::problem::Outline::slack).
    fn minimise(&mut self, problem: &P, support: &Support, l1: f64, tol: f64) -> Vec<f64>;

    /// Writes the `wanted` entries of `Xᵀr` at the last minimiser. Returns their round-off per
    /// unit of column length.
    fn gradient(&self, problem: &mut P, support: &Support, wanted: &[usize], gradient: &mut [f64]) -> f64;
}

/// For this many rounds per fit, every coefficient that would change sign is dropped at once. That
/// saves solves but could cycle, so later rounds stop at the first, which always lowers the objective.
const BOLD_ROUNDS: usize = 3;

#[derive(Default)]
pub(super) struct ActiveSet<F> {
    pub support: Support,
    pub face: F,
    is_active: Vec<bool>,
    /// By active column, the change of its coefficient per unit of `l1` over the last step.
    trends: Vec<f64>,
    /// The penalty last solved for.
    l1: f64,
    /// After `solve`, `Xᵀr` for every column that takes part.
    pub gradient: Vec<f64>,
}

impl<F> ActiveSet<F> {
    /// Takes up from a known solution, as far as its columns are independent.
    pub fn resume<P: Problem>(problem: &P, start: Option<&Solution>) -> Self
    where
        F: Face<P>,
    {
        let mut set = Self::default();
        set.fit_width(problem);
        if let Some(start) = start {
            set.face.set_ridge(problem, &set.support, start.penalty.l2);
            let signs: Vec<f64> = start.coefs.iter().map(|b| b.signum()).collect();
            for i in set.face.append(problem, &[], &start.columns, &signs) {
                set.push(start.columns[i], signs[i], start.coefs[i]);
            }
        }
        set
    }

    fn fit_width(&mut self, problem: &impl Problem) {
        self.is_active.resize(problem.outline().norms.len(), false);
        self.gradient.resize(self.is_active.len(), 0.0);
    }

    pub fn solution(&self, penalty: Penalty) -> Solution {
        let nonzero = self.support.columns.iter().zip(&self.support.coefs).filter(|(_, b)| **b != 0.0);
        let (columns, coefs) = nonzero.map(|(j, b)| (*j, *b)).unzip();
        Solution { penalty, columns, coefs, status: Default::default() }
    }

    /// Moves to the optimum at `penalty`, within a relative gap of `tol`. `expected` guesses the
    /// gradient there.
    pub fn solve<P: Problem>(
        &mut self,
        problem: &mut P,
        penalty: Penalty,
        expected: &[f64],
        tol: f64,
        budget: &mut Budget,
    ) -> Result<(), Halt>
    where
        F: Face<P>,
    {
        self.fit_width(problem);
        let (l1, step) = (penalty.l1, penalty.l1 - self.l1);
        let mut before = vec![0.0; self.is_active.len()];
        self.support.columns.iter().zip(&self.support.coefs).for_each(|(&j, &b)| before[j] = b);
        self.follow_trends(step);
        if !self.face.set_ridge(problem, &self.support, penalty.l2) {
            return Err(Halt::Stuck);
        }
        // A guess that only touches the threshold, as at the first alpha, is left to the exact test.
        let likely = self.violators(problem, expected, l1 * (1.0 + 1e-3), 0.0);
        self.enter(problem, &likely, expected);
        let mut entered: Vec<usize> = Vec::new();
        for round in 0..100 + 10 * self.is_active.len() {
            let slack = self.descend(problem, l1, tol, round < BOLD_ROUNDS, budget)?;
            let outline = problem.outline();
            let wanted: Vec<usize> =
                (0..self.is_active.len()).filter(|&j| !self.is_active[j] && outline.norms[j] > 0.0).collect();
            let mut gradient = std::mem::take(&mut self.gradient);
            let noise = self.face.gradient(problem, &self.support, &wanted, &mut gradient);
            let violators = self.violators(problem, &gradient, l1 + slack, noise);
            // In exact arithmetic one of the columns that entered must have stayed.
            let stalled = round >= BOLD_ROUNDS && !entered.iter().any(|&j| self.is_active[j]);
            entered = if stalled { Vec::new() } else { self.enter(problem, &violators, &gradient) };
            if !stalled && entered.is_empty() {
                entered.extend(self.exchange(problem, &violators, &gradient)?);
            }
            self.gradient = gradient;
            if entered.is_empty() {
                for (i, (&j, b)) in self.support.columns.iter().zip(&self.support.coefs).enumerate() {
                    self.gradient[j] = l1.copysign(*b) + penalty.l2 * b;
                    self.trends[i] = if step < 0.0 { (b - before[j]) / step } else { self.trends[i] };
                }
                self.l1 = l1;
                return Ok(());
            }
        }
        Err(Halt::Stuck)
    }

    /// Extrapolates the coefficients, and drops those that are heading through zero.
    fn follow_trends<P>(&mut self, step: f64)
    where
        F: Face<P>,
    {
        axpy(&mut self.support.coefs, step, &self.trends);
        let crossed: Vec<usize> =
            (0..self.trends.len()).filter(|&i| self.support.signs[i] * self.support.coefs[i] < 0.0).collect();
        self.leave(&crossed);
    }

    /// The inactive columns whose gradient passes the threshold, worst first.
    fn violators(&self, problem: &impl Problem, gradient: &[f64], threshold: f64, noise: f64) -> Vec<usize> {
        let norms = &problem.outline().norms;
        let mut ranked = Vec::new();
        for (j, slope) in gradient.iter().enumerate() {
            let excess = slope.abs() - threshold;
            if excess > noise * norms[j] && !self.is_active[j] && norms[j] > 0.0 {
                // Coarse, so that copies of a column rank by position and not by round-off.
                ranked.push((std::cmp::Reverse((excess / norms[j]).to_bits() >> 36), j));
            }
        }
        ranked.sort_unstable();
        ranked.into_iter().take(10 + self.support.columns.len() / 4).map(|(_, j)| j).collect()
    }

    fn push(&mut self, j: usize, sign: f64, coef: f64) {
        self.support.columns.push(j);
        self.support.signs.push(sign);
        self.support.coefs.push(coef);
        self.trends.push(0.0);
        self.is_active[j] = true;
    }

    fn enter<P>(&mut self, problem: &P, candidates: &[usize], gradient: &[f64]) -> Vec<usize>
    where
        F: Face<P>,
    {
        if candidates.is_empty() {
            return Vec::new();
        }
        let signs: Vec<f64> = candidates.iter().map(|&j| gradient[j].signum()).collect();
        let accepted = self.face.append(problem, &self.support.columns, candidates, &signs);
        let entered: Vec<usize> = accepted.into_iter().map(|i| candidates[i]).collect();
        entered.iter().for_each(|&j| self.push(j, gradient[j].signum(), 0.0));
        entered
    }

    fn leave<P>(&mut self, positions: &[usize])
    where
        F: Face<P>,
    {
        if positions.is_empty() {
            return;
        }
        positions.iter().for_each(|&position| self.is_active[self.support.columns[position]] = false);
        delete(&mut self.support.columns, positions);
        for values in [&mut self.support.signs, &mut self.support.coefs, &mut self.trends] {
            delete(values, positions);
        }
        self.face.remove(positions);
    }

    /// Heads for the face's minimiser, dropping each column whose coefficient reaches zero. Returns
    /// how far a gradient may be off there.
    fn descend<P: Problem>(
        &mut self,
        problem: &P,
        l1: f64,
        tol: f64,
        is_bold: bool,
        budget: &mut Budget,
    ) -> Result<f64, Halt>
    where
        F: Face<P>,
    {
        loop {
            budget.spend()?;
            let goal = self.face.minimise(problem, &self.support, l1, tol);
            if goal.iter().any(|b| !b.is_finite()) {
                return Err(Halt::Stuck);
            }
            let Support { columns, signs, coefs } = &mut self.support;
            let crossings: Vec<(usize, f64)> = (0..goal.len())
                .filter(|&i| signs[i] * goal[i] <= 0.0)
                .map(|i| (i, if signs[i] * coefs[i] > 0.0 { coefs[i] / (coefs[i] - goal[i]) } else { 0.0 }))
                .collect();
            let Some(step) = crossings.iter().map(|&(_, at)| at).min_by(f64::total_cmp) else {
                *coefs = goal;
                return Ok(problem.outline().slack(columns, coefs, l1, tol));
            };
            let step = if is_bold { 1.0 } else { step };
            coefs.iter_mut().zip(&goal).for_each(|(b, goal)| *b += step * (goal - *b));
            let reached: Vec<usize> =
                crossings.iter().filter(|(_, at)| *at <= step).map(|&(position, _)| position).collect();
            self.leave(&reached);
        }
    }

    /// Brings in a violator that depends on the active columns: moves along the direction that
    /// leaves the fit unchanged until a coefficient reaches zero, and swaps the two.
    fn exchange<P>(
        &mut self,
        problem: &P,
        violators: &[usize],
        gradient: &[f64],
    ) -> Result<Option<usize>, Halt>
    where
        F: Face<P>,
    {
        for &j in violators {
            let sign = gradient[j].signum();
            let mix = self.face.express(problem, &self.support.columns, j);
            let Support { signs, coefs, .. } = &mut self.support;
            let shrinking = |i: usize| sign * signs[i] * mix[i];
            if (0..mix.len()).map(shrinking).sum::<f64>() <= 1.0 + 1e-12 {
                continue;
            }
            let reach =
                (0..mix.len()).filter(|&i| shrinking(i) > 0.0).map(|i| (i, coefs[i].abs() / shrinking(i)));
            let (position, step) = reach.min_by(|a, b| a.1.total_cmp(&b.1)).ok_or(Halt::Stuck)?;
            coefs.iter_mut().zip(&mix).for_each(|(b, mix)| *b -= sign * step * mix);
            self.leave(&[position]);
            if self.face.append(problem, &self.support.columns, &[j], &[sign]).is_empty() {
                return Err(Halt::Stuck);
            }
            self.push(j, sign, sign * step);
            return Ok(Some(j));
        }
        Ok(None)
    }
}
