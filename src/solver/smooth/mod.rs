//! Paths for a smooth loss with any penalty factors, on dense or sparse columns: a proximal
//! Newton method (Lee, Sun and Saunders 2014) on a working set.
//!
//! Steps come from a factored Hessian that is renewed only when it has cost more passes than a
//! new one would, or from conjugate gradients when the unknowns are too many. After each penalty,
//! every gradient outside the working set is bounded or computed, so the certificate covers all.

mod direction;
mod factored;
mod loss;
mod newton;

use self::factored::Factored;
use self::loss::State;
pub use self::loss::{Loss, Problem};
use super::active_set::Budget;
use super::path::{Forecast, next_stop};
use super::{GeneralPath, Limits, Penalty, Solution};
use crate::linalg::{Matrix, dot};

/// An unknown joins the working set when its expected gradient passes this share of its threshold.
const ADMIT: f64 = 0.92;
/// Its gradient is kept exact while it might pass this share.
const NEAR: f64 = 0.95;

pub struct SmoothPath<'a> {
    problem: Problem<'a>,
    /// What multiplies each unknown's penalty. An infinite one holds it at zero.
    factors: Vec<f64>,
    limits: Limits,
    /// By unknown, its column's length with the rows weighted.
    lengths: Vec<f64>,
    /// The same without the rows whose loss is flat, such as outliers that are classified beyond doubt.
    scales: Vec<f64>,
    total_weight: f64,
    /// By row.
    inverse_weights: Vec<f64>,
    state: State,

    /// In rising order. It holds every unknown that is not zero.
    working: Vec<usize>,
    /// How far each gradient outside the working set may be off, per unit of its column's length,
    /// and the residuals for which that holds.
    doubts: Vec<f64>,
    screened: Matrix,
    /// A gradient's round-off, per unit of its column's length.
    noise: f64,
    factored: Option<Factored>,
    /// The most unknowns for which a factor beats conjugate gradients.
    most_factored: usize,
    /// What conjugate gradients add to the diagonal, as a share of it. It rises when steps fail.
    damping: f64,
    is_fresh: bool,
    wasted_passes: usize,
    /// Earlier coefficients and gradients, on the working set.
    history: Vec<[Vec<f64>; 2]>,
    /// All false between uses.
    marks: Vec<bool>,
    forecast: Option<Forecast>,
    /// The last two penalties' sizes and solutions.
    trail: Vec<(f64, Vec<f64>)>,
    unpenalised: Solution,
    is_separated: bool,
}

impl<'a> SmoothPath<'a> {
    /// Fits the unpenalised unknowns. `column_factors` multiply each column's penalty.
    pub fn new(problem: Problem<'a>, column_factors: &[f64], limits: Limits) -> Self {
        let (rows, outputs, lengths) =
            (problem.targets.len(), problem.outputs(), problem.x.lengths(problem.weights));
        // Moving all of a multinomial's unpenalised coefficients of a column changes nothing.
        let factor = |k: usize, j: usize| {
            if lengths[j] == 0.0 || (outputs > 1 && k == 0 && column_factors[j] == 0.0) {
                f64::INFINITY
            } else {
                column_factors[j]
            }
        };
        let factors: Vec<f64> =
            (0..outputs).flat_map(|k| (0..lengths.len()).map(move |j| factor(k, j))).collect();
        let state = State {
            coefs: vec![0.0; factors.len()],
            loss: 0.0,
            gradient: vec![0.0; factors.len()],
            residuals: Matrix::zeros(rows, outputs),
            curvature: Matrix::from_fn(rows, outputs, |i, _| problem.weights[i]),
        };
        let most_factored = if problem.x.is_sparse() { 400 } else { 1500 };
        let mut path = Self {
            working: (0..factors.len()).filter(|&unknown| factors[unknown] == 0.0).collect(),
            doubts: vec![f64::INFINITY; factors.len()],
            marks: vec![false; factors.len()],
            screened: state.residuals.clone(),

            total_weight: problem.weights.iter().sum(),
            inverse_weights: problem.weights.iter().map(|weight| 1.0 / weight).collect(),
            noise: 0.0,
            factored: None,
            is_fresh: false,
            wasted_passes: 0,
            history: Vec::new(),
            forecast: None,
            trail: Vec::new(),
            unpenalised: Solution::default(),
            is_separated: false,
            lengths: lengths.repeat(outputs),
            scales: lengths.repeat(outputs),
            most_factored,
            damping: 0.0,
            problem,
            factors,
            limits,
            state,
        };
        path.fit_unpenalised();
        path
    }

    /// Of weighted residuals, output after output, in the norm that is dual to the columns' lengths.
    fn residual_length(&self, residuals: impl Iterator<Item = f64>) -> f64 {
        let mut squares: Vec<f64> = residuals.map(|residual| residual * residual).collect();
        squares
            .chunks_mut(self.inverse_weights.len())
            .map(|squares| dot(squares, &self.inverse_weights))
            .sum::<f64>()
            .sqrt()
    }

    fn fit_unpenalised(&mut self) {
        let (free, budget) = (Penalty::default(), &mut Budget(self.limits.max_iter.min(200)));
        self.problem.evaluate(&mut self.state, &self.working);
        self.minimise(free, 1e-8, None, true, budget);
        if self.problem.loss != Loss::Squared {
            // At a finite optimum Newton's steps vanish. On the way to infinity they never do.
            let (step, mut farthest) = (self.direction(free, None, true, 0.0), 0.0f64);
            self.problem.sweep(
                &self.problem.select(&step.unknowns),
                &step.changes,
                &self.problem.select(&[]),
                |rows, scores| {
                    // Outliers that are beyond all doubt move far with any step, and tell nothing.
                    for (k, (at, i)) in
                        (0..scores.cols()).flat_map(|k| rows.clone().enumerate().map(move |row| (k, row)))
                    {
                        if self.state.residuals[(i, k)].abs() > 1e-25 * self.problem.weights[i] {
                            farthest = farthest.max(scores[(at, k)].abs());
                        }
                    }
                },
            );
            self.is_separated =
                self.fits_every_row() || (farthest > 0.1 && (budget.0 > 0 || self.limits.max_iter >= 200));
        }
        let verdict =
            self.minimise(free, 0.0, None, true, &mut Budget(if self.is_separated { 0 } else { budget.0 }));
        self.unpenalised = self.solution(free);
        self.unpenalised.status.converged = verdict.status(self.limits.tol).converged && !self.is_separated;
        self.screen(0.0);
    }

    fn solution(&self, penalty: Penalty) -> Solution {
        let (columns, coefs) = self
            .working
            .iter()
            .map(|&unknown| (unknown, self.state.coefs[unknown]))
            .filter(|&(_, b)| b != 0.0)
            .unzip();
        Solution { penalty, columns, coefs, status: Default::default() }
    }

    /// The gradient over the penalty factor; 0 where there is no penalty.
    fn pressures(&self) -> Vec<f64> {
        self.state
            .gradient
            .iter()
            .zip(&self.factors)
            .map(|(slope, &factor)| if factor > 0.0 { slope / factor } else { 0.0 })
            .collect()
    }

    /// Makes exact each gradient that might be near its threshold at `l1`, and returns the unknowns
    /// outside the working set that pass it.
    fn screen(&mut self, l1: f64) -> Vec<usize> {
        if self.working.len() == self.factors.len() {
            self.doubts.fill(0.0);
            self.screened = self.state.residuals.clone();
            return Vec::new();
        }
        // Along a path the residuals mostly shrink, and every gradient shrinks with them.
        let (now, then) = (self.state.residuals.values(), self.screened.values());
        let shrink = Some(dot(now, then) / dot(then, then))
            .filter(|shrink| *shrink > 0.0 && shrink.is_finite())
            .unwrap_or(1.0);
        let drift = self.residual_length(now.iter().zip(then).map(|(now, then)| now - shrink * then));
        self.screened = self.state.residuals.clone();
        let exact: Vec<f64> = self.working.iter().map(|&unknown| self.state.gradient[unknown]).collect();
        self.state
            .gradient
            .iter_mut()
            .zip(&mut self.doubts)
            .for_each(|(slope, doubt)| (*slope, *doubt) = (shrink * *slope, shrink * *doubt + drift));
        self.working.iter().zip(exact).for_each(|(&unknown, slope)| {
            (self.state.gradient[unknown], self.doubts[unknown]) = (slope, 0.0)
        });
        let nearness = |(((slope, doubt), length), factor): (((&f64, &f64), &f64), &f64)| {
            *doubt > 0.0 && slope.abs() + doubt * length > NEAR * l1 * factor
        };
        let doubtful = indices_where(
            self.state.gradient.iter().zip(&self.doubts).zip(&self.lengths).zip(&self.factors).map(nearness),
        );
        self.problem.complete_gradient(&mut self.state, &doubtful);
        doubtful.iter().for_each(|&unknown| self.doubts[unknown] = 0.0);
        doubtful
            .into_iter()
            .filter(|&unknown| self.state.gradient[unknown].abs() > l1 * self.factors[unknown])
            .collect()
    }

    /// Keeps the unknowns that are in play, and takes those that are `wanted`.
    fn choose_working(&mut self, wanted: impl Fn(usize) -> bool) {
        let entries = self.factors.iter().zip(&self.state.coefs).enumerate();
        let mut working = indices_where(entries.map(|(unknown, (&factor, &b))| {
            factor.is_finite() & (wanted(unknown) | (b != 0.0) | (factor == 0.0))
        }));
        if 5 * working.len() > 4 * self.factors.len() {
            working = indices_where(self.factors.iter().map(|factor| factor.is_finite()));
        }
        let doubtful: Vec<usize> =
            working.iter().copied().filter(|&unknown| self.doubts[unknown] > 0.0).collect();
        if !doubtful.is_empty() {
            self.problem.complete_gradient(&mut self.state, &doubtful);
        }
        if working != self.working {
            self.history.clear();
        }
        self.working = working;
    }

    /// Continues the line through the last two solutions, but not across zero.
    fn extrapolate(&mut self, penalty: Penalty, size: f64) -> bool {
        let [(first, before), (second, _)] = &self.trail[..] else { return false };
        let reach = if penalty.l1 > 0.0 {
            (second - size) / (first - second)
        } else {
            (second / size).ln() / (first / second).ln()
        };
        if !(reach > 0.0 && reach < 1.5) {
            return false;
        }
        for &unknown in &self.working {
            let b = self.state.coefs[unknown];
            let ahead = b + reach * (b - before[unknown]);
            self.state.coefs[unknown] =
                if penalty.l1 * self.factors[unknown] > 0.0 && ahead * b <= 0.0 { 0.0 } else { ahead };
        }
        self.problem.evaluate(&mut self.state, &self.working);
        true
    }

    fn solve_at(&mut self, penalty: Penalty, aim: f64, expected: &[f64], budget: &mut Budget) -> Solution {
        self.choose_working(|unknown| expected[unknown].abs() >= ADMIT * penalty.l1);
        let size = penalty.l1 + penalty.l2;
        let has_moved = self.extrapolate(penalty, size);
        let mut expected = Some(expected).filter(|_| !has_moved);
        let status = loop {
            let verdict = self.minimise(penalty, aim, expected.take(), false, budget);

            let violators = self.screen(penalty.l1);
            if violators.is_empty() || !verdict.status(aim.max(self.limits.tol)).converged {
                break verdict.status(self.limits.tol);
            }
            let mut wanted = vec![false; self.factors.len()];
            self.working.iter().chain(&violators).for_each(|&unknown| wanted[unknown] = true);
            self.choose_working(|unknown| wanted[unknown]);
        };
        let solution = Solution { status, ..self.solution(penalty) };
        // With a factor, the Newton step is the better guess.
        if solution.columns.len() <= self.most_factored {
            self.trail.clear();
        } else {
            self.trail.push((size, self.state.coefs.clone()));
        }
        self.trail.drain(..self.trail.len().saturating_sub(2));
        solution
    }
}

impl GeneralPath for SmoothPath<'_> {
    fn unpenalised(&self) -> &Solution {
        &self.unpenalised
    }

    fn is_separated(&self) -> bool {
        self.is_separated
    }

    fn steepest(&self) -> f64 {
        self.pressures().into_iter().fold(0.0, |a, b| a.max(b.abs()))
    }

    fn resume(&mut self, start: &Solution) {
        self.state.coefs.fill(0.0);
        start.columns.iter().zip(&start.coefs).for_each(|(&unknown, &b)| self.state.coefs[unknown] = b);
        self.choose_working(|_| true);
        self.problem.evaluate(&mut self.state, &self.working);
        self.screen(0.0);
        self.factored = None;
        self.forecast = Some(Forecast::new(self.pressures(), Some(start)));
    }

    fn solve(&mut self, goal: Penalty) -> Solution {
        if self.is_separated {
            return Solution { penalty: goal, ..self.unpenalised.clone() };
        }
        let mut forecast = self.forecast.take().unwrap_or_else(|| Forecast::new(self.pressures(), None));
        let (budget, mut expected) = (&mut Budget(self.limits.max_iter), Vec::new());
        let solution = loop {
            let penalty = if goal.l1 > 0.0 { next_stop(forecast.l1, goal) } else { goal };
            forecast.at(penalty.l1, &mut expected);
            let aim = match (penalty == goal, self.limits.polish) {
                (false, _) => 1e-3,
                (_, true) => self.limits.tol.min(1e-11),
                _ => self.limits.tol,
            };
            let solution = self.solve_at(penalty, aim, &expected, budget);
            forecast.record(penalty.l1, &self.pressures());
            if penalty == goal {
                break solution;
            }
        };
        self.forecast = Some(forecast);
        solution
    }
}

/// Without branches, which would often be mispredicted.
fn indices_where(flags: impl ExactSizeIterator<Item = bool>) -> Vec<usize> {
    let (mut indices, mut count) = (vec![0; flags.len() + 1], 0);
    for (index, flag) in flags.enumerate() {
        indices[count] = index;
        count += usize::from(flag);
    }
    indices.truncate(count);
    indices
}
