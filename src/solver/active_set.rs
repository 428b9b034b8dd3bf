//! An active-set method for the L1 penalty (Osborne, Presnell and Turlach 2000).
//!
//! Between calls, every active coefficient has the sign stored beside it, and the face's factor
//! holds exactly the active columns, in order.

use super::problem::Problem;
use super::{Penalty, Solution};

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
    fn set_ridge(&mut self, problem: &P, columns: &[usize], l2: f64) -> bool;

    /// Appends the candidates that are independent, and returns their positions in `candidates`.
    fn append(&mut self, problem: &P, columns: &[usize], candidates: &[usize]) -> Vec<usize>;

    fn remove(&mut self, position: usize);

    /// The combination of active columns nearest to column `j`.
    fn express(&self, problem: &P, columns: &[usize], j: usize) -> Vec<f64>;

    /// The quadratic's minimiser. Its gradient may be off by `slack`.
    fn minimise(&mut self, problem: &P, support: &Support, l1: f64, slack: f64) -> Vec<f64>;

    /// Writes the `wanted` entries of `Xᵀr` at the last minimiser. Returns their round-off per
    /// unit of column length.
    fn gradient(&self, problem: &mut P, support: &Support, wanted: &[usize], gradient: &mut [f64]) -> f64;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Halt {
    OutOfIterations,
    /// Round-off prevents progress.
    Stuck,
}

/// Linear solves left for the current fit.
pub(super) struct Budget(pub usize);

impl Budget {
    pub fn spend(&mut self) -> Result<(), Halt> {
        self.0 = self.0.checked_sub(1).ok_or(Halt::OutOfIterations)?;
        Ok(())
    }
}

#[derive(Default)]
pub(super) struct ActiveSet<F> {
    pub support: Support,
    pub face: F,
    is_active: Vec<bool>,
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
            set.face.set_ridge(problem, &[], start.penalty.l2);
            for i in set.face.append(problem, &[], &start.columns) {
                set.push(start.columns[i], start.coefs[i].signum(), start.coefs[i]);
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

    /// Moves to the optimum at `penalty`. `expected` guesses the gradient there.
    pub fn solve<P: Problem>(
        &mut self,
        problem: &mut P,
        penalty: Penalty,
        expected: &[f64],
        slack: f64,
        budget: &mut Budget,
    ) -> Result<(), Halt>
    where
        F: Face<P>,
    {
        self.fit_width(problem);
        if !self.face.set_ridge(problem, &self.support.columns, penalty.l2) {
            return Err(Halt::Stuck);
        }
        let (l1, slack) = (penalty.l1, slack * penalty.l1);
        // A guess that only touches the threshold, as at the first alpha, is left to the exact test.
        let likely = self.violators(problem, expected, l1 * (1.0 + 1e-3), 0.0);
        self.enter(problem, &likely, expected);
        let mut entered: Vec<usize> = Vec::new();
        for _ in 0..100 + 10 * self.is_active.len() {
            self.descend(problem, l1, slack, budget)?;
            let outline = problem.outline();
            let wanted: Vec<usize> =
                (0..self.is_active.len()).filter(|&j| !self.is_active[j] && outline.norms[j] > 0.0).collect();
            let mut gradient = std::mem::take(&mut self.gradient);
            let noise = self.face.gradient(problem, &self.support, &wanted, &mut gradient);
            let violators = self.violators(problem, &gradient, l1 + slack, noise);
            // In exact arithmetic one of the columns that entered must have stayed.
            let stalled = !entered.is_empty() && !entered.iter().any(|&j| self.is_active[j]);
            entered = if stalled { Vec::new() } else { self.enter(problem, &violators, &gradient) };
            if !stalled && entered.is_empty() {
                entered.extend(self.exchange(problem, &violators, &gradient)?);
            }
            self.gradient = gradient;
            if entered.is_empty() {
                for (&j, b) in self.support.columns.iter().zip(&self.support.coefs) {
                    self.gradient[j] = l1.copysign(*b) + penalty.l2 * b;
                }
                return Ok(());
            }
        }
        Err(Halt::Stuck)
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
        self.is_active[j] = true;
    }

    fn enter<P>(&mut self, problem: &P, candidates: &[usize], gradient: &[f64]) -> Vec<usize>
    where
        F: Face<P>,
    {
        if candidates.is_empty() {
            return Vec::new();
        }
        let accepted = self.face.append(problem, &self.support.columns, candidates);
        let entered: Vec<usize> = accepted.into_iter().map(|i| candidates[i]).collect();
        entered.iter().for_each(|&j| self.push(j, gradient[j].signum(), 0.0));
        entered
    }

    fn leave<P>(&mut self, position: usize)
    where
        F: Face<P>,
    {
        self.is_active[self.support.columns.remove(position)] = false;
        self.support.signs.remove(position);
        self.support.coefs.remove(position);
        self.face.remove(position);
    }

    /// Heads for the face's minimiser, dropping each column whose coefficient reaches zero.
    fn descend<P>(&mut self, problem: &P, l1: f64, slack: f64, budget: &mut Budget) -> Result<(), Halt>
    where
        F: Face<P>,
    {
        loop {
            budget.spend()?;
            let goal = self.face.minimise(problem, &self.support, l1, slack);
            if goal.iter().any(|b| !b.is_finite()) {
                return Err(Halt::Stuck);
            }
            let Support { signs, coefs, .. } = &mut self.support;
            let crossings: Vec<(usize, f64)> = (0..goal.len())
                .filter(|&i| signs[i] * goal[i] <= 0.0)
                .map(|i| (i, if signs[i] * coefs[i] > 0.0 { coefs[i] / (coefs[i] - goal[i]) } else { 0.0 }))
                .collect();
            let Some(step) = crossings.iter().map(|&(_, at)| at).min_by(f64::total_cmp) else {
                *coefs = goal;
                return Ok(());
            };
            coefs.iter_mut().zip(&goal).for_each(|(b, goal)| *b += step * (goal - *b));
            for &(position, _) in crossings.iter().rev().filter(|(_, at)| *at <= step) {
                self.leave(position);
            }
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
            self.leave(position);
            if self.face.append(problem, &self.support.columns, &[j]).is_empty() {
                return Err(Halt::Stuck);
            }
            self.push(j, sign, sign * step);
            return Ok(Some(j));
        }
        Ok(None)
    }
}
