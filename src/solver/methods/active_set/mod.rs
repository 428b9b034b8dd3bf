//! An active-set method for squared loss and the elastic net (Osborne, Presnell and Turlach 2000).
//!
//! Between calls, every active coefficient has the sign stored beside it, and the factor holds exactly
//! the active columns, in order.

mod cholesky;
mod problem;
mod qr;

pub use self::cholesky::CholeskyFactor;
pub use self::problem::{Columns, Gram, LeastSquares};
pub use self::qr::QrFactor;
use crate::linalg::{delete, indices_where, pick};
use crate::solver::path::{Budget, Halt};
use crate::solver::screening::worst_violators;
use crate::solver::{Solution, Strength};

/// The columns allowed to be non-zero.
#[derive(Default)]
pub struct Support {
    pub columns: Vec<usize>,
    pub signs: Vec<f64>,
    pub coefs: Vec<f64>,
}

/// Linear algebra on the active columns. With their signs fixed the objective is a quadratic.
pub trait Factor<P>: Default {
    /// Moves to another ridge weight. False if the columns are dependent under it.
    fn set_ridge(&mut self, problem: &P, support: &Support, l2: f64) -> bool;

    /// Appends the candidates that are independent, and returns their positions in `candidates`.
    fn append(&mut self, problem: &P, columns: &[usize], candidates: &[usize], signs: &[f64]) -> Vec<usize>;

    /// `positions` rise.
    fn remove(&mut self, positions: &[usize]);

    /// The combination of active columns nearest to column `j`.
    fn express(&self, problem: &P, columns: &[usize], j: usize) -> Vec<f64>;

    /// The quadratic's minimiser. It may be off by the problem's slack.
    fn minimise(&mut self, problem: &P, support: &Support, l1: f64, tol: f64) -> Vec<f64>;

    /// Writes the `wanted` entries of `Xᵀr` at the last minimiser. Returns their round-off per
    /// unit of column length.
    fn gradient(&self, problem: &mut P, support: &Support, wanted: &[usize], gradient: &mut [f64]) -> f64;
}

/// For this many rounds per fit, every coefficient that would change sign is dropped at once. That
/// saves solves but could cycle, so later rounds stop at the first, which always lowers the objective.
const GREEDY_ROUNDS: usize = 3;

pub struct ActiveSet<P, F> {
    problem_type: std::marker::PhantomData<fn(P)>,
    pub support: Support,
    pub factor: F,
    is_active: Vec<bool>,
    /// After `solve`, `Xᵀr` for every column that takes part.
    pub gradient: Vec<f64>,
}

impl<P: LeastSquares, F: Factor<P>> ActiveSet<P, F> {
    /// Takes up from a known solution, as far as its columns are independent.
    pub fn resume(problem: &P, start: Option<&Solution>) -> Self {
        let (support, factor, problem_type) = Default::default();
        let mut set = Self { problem_type, support, factor, is_active: Vec::new(), gradient: Vec::new() };
        set.fit_width(problem);
        if let Some(start) = start {
            set.factor.set_ridge(problem, &set.support, start.strength.l2);
            let signs: Vec<f64> = start.coefs.iter().map(|b| b.signum()).collect();
            for i in set.factor.append(problem, &[], &start.columns, &signs) {
                set.push(start.columns[i], signs[i], start.coefs[i]);
            }
        }
        set
    }

    fn fit_width(&mut self, problem: &P) {
        self.is_active.resize(problem.summary().norms.len(), false);
        self.gradient.resize(self.is_active.len(), 0.0);
    }

    pub fn solution(&self, strength: Strength) -> Solution {
        Solution::new(strength, self.support.columns.iter().copied().zip(self.support.coefs.iter().copied()))
    }

    /// Moves to the optimum at `strength`, within a relative gap of `tol`. `expected` guesses the
    /// gradient there.
    pub fn solve(
        &mut self,
        problem: &mut P,
        strength: Strength,
        expected: &[f64],
        tol: f64,
        budget: &mut Budget,
    ) -> Result<(), Halt> {
        self.fit_width(problem);
        let l1 = strength.l1;
        if !self.factor.set_ridge(problem, &self.support, strength.l2) {
            return Err(Halt::Stuck);
        }
        // A guess that only touches the threshold, as at the first alpha, is left to the exact test.
        let likely = self.violators(problem, expected, |_| l1 * (1.0 + 1e-3));
        self.enter(problem, &likely, expected);
        let mut entered: Vec<usize> = Vec::new();
        for round in 0..100 + 10 * self.is_active.len() {
            self.descend(problem, strength, tol, round < GREEDY_ROUNDS, budget)?;
            let summary = problem.summary();
            let slack = summary.slack(&self.support.columns, &self.support.coefs, strength, tol);
            let wanted =
                indices_where(self.is_active.len(), |j| !self.is_active[j] && summary.norms[j] > 0.0);
            let mut gradient = std::mem::take(&mut self.gradient);
            let noise = self.factor.gradient(problem, &self.support, &wanted, &mut gradient);
            let violators = self.violators(problem, &gradient, |length| l1 + slack(length) + noise * length);
            // In exact arithmetic one of the columns that entered must have stayed.
            let stalled = round >= GREEDY_ROUNDS && !entered.iter().any(|&j| self.is_active[j]);
            entered = if stalled { Vec::new() } else { self.enter(problem, &violators, &gradient) };
            if !stalled && entered.is_empty() {
                entered.extend(self.exchange(problem, &violators, &gradient)?);
            }
            self.gradient = gradient;
            if entered.is_empty() {
                for (&j, &b) in self.support.columns.iter().zip(&self.support.coefs) {
                    self.gradient[j] = l1.copysign(b) + strength.l2 * b;
                }
                return Ok(());
            }
        }
        Err(Halt::Stuck)
    }

    /// The inactive columns whose gradient passes the threshold for their length, worst first.
    fn violators(&self, problem: &P, gradient: &[f64], threshold: impl Fn(f64) -> f64) -> Vec<usize> {
        let norms = &problem.summary().norms;
        let mut excesses = Vec::new();
        for (j, ((slope, &norm), &is_active)) in gradient.iter().zip(norms).zip(&self.is_active).enumerate() {
            let excess = slope.abs() - threshold(norm);
            if (excess > 0.0) & !is_active & (norm > 0.0) {
                excesses.push((excess / norm, j));
            }
        }
        worst_violators(excesses, self.support.columns.len())
    }

    fn push(&mut self, j: usize, sign: f64, coef: f64) {
        self.support.columns.push(j);
        self.support.signs.push(sign);
        self.support.coefs.push(coef);
        self.is_active[j] = true;
    }

    fn enter(&mut self, problem: &P, candidates: &[usize], gradient: &[f64]) -> Vec<usize> {
        if candidates.is_empty() {
            return Vec::new();
        }
        let signs: Vec<f64> = candidates.iter().map(|&j| gradient[j].signum()).collect();
        let accepted = self.factor.append(problem, &self.support.columns, candidates, &signs);
        let entered = pick(candidates, &accepted);
        entered.iter().for_each(|&j| self.push(j, gradient[j].signum(), 0.0));
        entered
    }

    fn leave(&mut self, positions: &[usize]) {
        if positions.is_empty() {
            return;
        }
        positions.iter().for_each(|&position| self.is_active[self.support.columns[position]] = false);
        delete(&mut self.support.columns, positions);
        delete(&mut self.support.signs, positions);
        delete(&mut self.support.coefs, positions);
        self.factor.remove(positions);
    }

    /// Heads for the quadratic's minimiser, dropping each column whose coefficient reaches zero.
    fn descend(
        &mut self,
        problem: &P,
        strength: Strength,
        tol: f64,
        is_greedy: bool,
        budget: &mut Budget,
    ) -> Result<(), Halt> {
        loop {
            budget.spend()?;
            let goal = self.factor.minimise(problem, &self.support, strength.l1, tol);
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
            let step = if is_greedy { 1.0 } else { step };
            coefs.iter_mut().zip(&goal).for_each(|(b, goal)| *b += step * (goal - *b));
            let reached: Vec<usize> =
                crossings.iter().filter(|(_, at)| *at <= step).map(|&(position, _)| position).collect();
            self.leave(&reached);
        }
    }

    /// Brings in a violator that depends on the active columns: moves along the direction that
    /// leaves the fit unchanged until a coefficient reaches zero, and swaps the two.
    fn exchange(
        &mut self,
        problem: &P,
        violators: &[usize],
        gradient: &[f64],
    ) -> Result<Option<usize>, Halt> {
        for &j in violators {
            let sign = gradient[j].signum();
            let mix = self.factor.express(problem, &self.support.columns, j);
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
            if self.factor.append(problem, &self.support.columns, &[j], &[sign]).is_empty() {
                return Err(Halt::Stuck);
            }
            self.push(j, sign, sign * step);
            return Ok(Some(j));
        }
        Ok(None)
    }
}
