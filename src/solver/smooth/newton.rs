//! Newton iterations on the working set, and the certificate that ends them.

use super::SmoothPath;
use super::direction::Step;
use super::loss::Loss;
use crate::solver::budget::Budget;
use crate::solver::{Penalty, Status};

/// Earlier points that correct a stale Hessian.
const HISTORY: usize = 6;
/// Passes that a penalty would take even with a fresh Hessian.
const UNAVOIDABLE_PASSES: usize = 3;
/// Iterations without any gain after which round-off has the last word.
const PATIENCE: usize = 25;
/// Iterations after which a rough Hessian is taken to be what holds them up.
const MOST_ROUGH_ITERATIONS: usize = 24;
/// The most unknowns to factor once conjugate gradients have proved slow.
const MOST_FACTORED_IN_NEED: usize = 2500;

/// How far the current point is from the optimum on the working set.
#[derive(Clone, Copy)]
pub(super) struct Verdict {
    pub objective: f64,
    /// The duality gap over the objective, unless nothing is penalised.
    gap: Option<f64>,
    /// The worst violation of an optimality condition, as a cosine with the residual.
    cosine: f64,
    is_round_off: bool,
    is_tied: bool,
}

impl Verdict {
    /// With a ridge part the gap falls as the square of the error, so the cosine must be small too.
    pub fn meets(self, tol: f64) -> bool {
        self.objective.is_finite() && (self.is_round_off || self.distance() <= tol)
    }

    fn distance(self) -> f64 {
        self.cosine.max(self.gap.unwrap_or(0.0))
    }

    pub fn status(self, tol: f64) -> Status {
        Status { gap: self.gap, converged: self.meets(tol), is_tied: self.is_tied, unstable: false }
    }
}

impl SmoothPath<'_> {
    fn objective(&self, penalty: Penalty) -> f64 {
        let state = &self.state;
        let cost = |&unknown: &usize| {
            let b = state.coefs[unknown];
            self.factors[unknown] * (penalty.l1 * b.abs() + 0.5 * penalty.l2 * b * b)
        };
        state.loss + self.working.iter().map(cost).sum::<f64>()
    }

    /// The gap is taken at the rescaled residual, with the ridge part as extra rows.
    pub(super) fn judge(&mut self, penalty: Penalty) -> Verdict {
        let (state, residual) = (&self.state, self.state.squares.sqrt());
        let terms: f64 =
            self.working.iter().map(|&unknown| self.scales[unknown] * state.coefs[unknown].abs()).sum();
        let reach = if self.problem.loss == Loss::Squared {
            terms
        } else {
            residual * terms / self.total_weight.sqrt()
        };
        self.noise = 16.0 * f64::EPSILON * (residual + reach);
        let (mut worst, mut steepest, mut ridge, mut sizes, mut alignment, mut rest) =
            (0.0f64, 1.0f64, 0.0, 0.0, 0.0, 0.0);
        for &unknown in &self.working {
            let (b, l1, l2) = (
                state.coefs[unknown],
                penalty.l1 * self.factors[unknown],
                penalty.l2 * self.factors[unknown],
            );
            let slope = state.gradient[unknown] - l2 * b;
            worst = worst.max(
                if b == 0.0 { slope.abs() - l1 } else { (slope - l1.copysign(b)).abs() }
                    / self.scales[unknown],
            );
            if l1 > 0.0 {
                steepest = steepest.max(slope.abs() / l1);
                (ridge, sizes, alignment) =
                    (ridge + 0.5 * l2 * b * b, sizes + l1 * b.abs(), alignment + b * slope);
            } else {
                rest += if l2 > 0.0 { 0.5 * slope * slope / l2 } else { (slope * b).abs() };
            }
        }
        let (objective, cut) = (self.objective(penalty), 1.0 - 1.0 / steepest);
        let shrinking =
            if cut > 0.0 { self.problem.shrinking_cost(state, cut) + cut * cut * ridge } else { 0.0 };
        let gap = shrinking + (sizes - alignment / steepest).abs() + rest;
        Verdict {
            objective,
            gap: (penalty != Penalty::default()).then_some(if gap == 0.0 { 0.0 } else { gap / objective }),
            cosine: worst / residual,
            is_round_off: worst <= self.noise,
            is_tied: sizes > 0.0
                && self.working.iter().any(|&unknown| {
                    state.coefs[unknown] == 0.0
                        && penalty.is_touched_by(state.gradient[unknown] / self.factors[unknown])
                }),
        }
    }

    /// Iterates until the verdict meets `aim`, or can't. An exact Hessian at every step shows
    /// separation soonest.
    pub(super) async fn minimise(
        &mut self,
        penalty: Penalty,
        aim: f64,
        mut expected: Option<&[f64]>,
        is_exact: bool,
        budget: &mut Budget,
    ) -> Verdict {
        let (mut nearest, mut lowest, mut idle) = (f64::INFINITY, f64::INFINITY, 0);
        let mut verdict = self.judge(penalty);
        for iteration in 0.. {
            idle = if verdict.distance() < 0.7 * nearest || verdict.objective < lowest * (1.0 - 1e-12) {
                0
            } else {
                idle + 1
            };
            (nearest, lowest) = (nearest.min(verdict.distance()), lowest.min(verdict.objective));
            let is_stuck = idle > if verdict.meets(self.limits.tol) { 2 } else { PATIENCE };
            if verdict.meets(aim)
                || is_stuck
                || (is_exact && self.fits_every_row())
                || budget.spend().is_err()
            {
                break;
            }
            self.wasted_passes += usize::from(iteration >= UNAVOIDABLE_PASSES);
            let was_guess = expected.is_some();
            let step =
                self.direction(penalty, expected.take(), is_exact, 0.3 * aim / verdict.distance()).await;
            let (share, was_fresh) =
                (self.advance(&step, penalty, verdict.objective).await, std::mem::take(&mut self.is_fresh));
            if self.factored.is_none() {
                // Conjugate gradients fail on dependent unknowns, which a factor sorts out.
                self.damping = if share < 1.0 { (10.0 * self.damping).max(1e-4) } else { self.damping / 4.0 };
                if iteration >= 15 {
                    self.most_factored = MOST_FACTORED_IN_NEED;
                }
            } else if share == 0.0 && was_fresh && !was_guess {
                if self.factored.as_ref().is_some_and(|factored| !factored.hessian.is_rough) {
                    break;
                }
                self.stop_rounding();
            } else if share < 1.0 {
                self.factored = None;
            }
            if iteration == MOST_ROUGH_ITERATIONS && !is_exact {
                self.stop_rounding();
            }
            verdict = self.judge(penalty);
        }
        verdict
    }

    /// The objective can't show a gain that is smaller than this, its own round-off.
    pub(super) fn blur(&self, objective: f64) -> f64 {
        64.0 * f64::EPSILON * objective + self.noise * self.state.loss.sqrt()
    }

    /// Takes as much of the step as lowers the objective, and returns that share.
    async fn advance(&mut self, step: &Step, penalty: Penalty, objective: f64) -> f64 {
        let (before, mut share) = (self.point(), 1.0);
        let start: Vec<f64> = step.unknowns.iter().map(|&unknown| self.state.coefs[unknown]).collect();
        let blur = self.blur(objective);
        loop {
            for (((&unknown, sign), change), &from) in
                step.unknowns.iter().zip(&step.signs).zip(&step.changes).zip(&start)
            {
                let b = if share > 0.0 { from + share * change } else { from };
                self.state.coefs[unknown] = if sign * b < 0.0 { 0.0 } else { b };
            }
            self.evaluate().await;
            if share == 0.0 || self.objective(penalty) <= objective + blur {
                break;
            }
            share = if share > 1e-12 { share / 3.0 } else { 0.0 };
        }
        if self
            .factored
            .as_ref()
            .is_some_and(|factored| self.problem.loss != Loss::Squared || factored.l2 != penalty.l2)
        {
            self.history.push(before);
            self.history.drain(..self.history.len().saturating_sub(HISTORY));
        }
        share
    }

    /// The coefficients and the gradient on the working set.
    pub(super) fn point(&self) -> [Vec<f64>; 2] {
        [&self.state.coefs, &self.state.gradient]
            .map(|values| self.working.iter().map(|&unknown| values[unknown]).collect())
    }

    /// Whether every row's own class has over half of the probability.
    pub(super) fn fits_every_row(&self) -> bool {
        self.problem.loss != Loss::Squared
            && self.problem.weights.iter().all(|&weight| weight == 0.0 || self.state.loss < 0.69 * weight)
    }
}
