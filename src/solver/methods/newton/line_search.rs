//! Newton iterations on the working set, with a backtracking line search.

use std::borrow::Cow;

use super::Newton;
use super::direction::Step;
use crate::linalg::pick;
use crate::solver::Strength;
use crate::solver::certificate::{Certificate, Evidence, certify};
use crate::solver::loss::{Form, Link};
use crate::solver::path::Budget;
use crate::solver::penalty::groups;
use crate::solver::strategy::MOST_FACTORED_IN_NEED;

/// Earlier points that L-BFGS corrects a stale Hessian by.
const HISTORY: usize = 6;
/// Passes that a strength would take even with a fresh Hessian.
const UNAVOIDABLE_PASSES: usize = 3;
/// After so many iterations without a gain, only round-off is left.
const PATIENCE: usize = 25;
/// After so many iterations, conjugate gradients are taken to be too slow...
const MOST_ITERATIVE_STEPS: usize = 15;
/// ...after so many, the pooled Hessian to be too far off...
const MOST_POOLED_STEPS: usize = 100;
/// ...and after so many, a quantised Hessian to be too rough.
const MOST_QUANTISED_STEPS: usize = 24;

impl Newton<'_> {
    /// On the working set.
    fn certify(&mut self, strength: Strength) -> Certificate {
        let (state, loss, residual_norm) = (&self.state, self.problem.loss, self.state.sums.squares.sqrt());
        let terms: f64 =
            self.working.iter().map(|&unknown| self.scales[unknown] * state.coefs[unknown].abs()).sum();
        // The scores' round-off reaches the residuals times the curvature, which for classes falls with them.
        let share = match loss.link() {
            Link::Identity | Link::LogHazard => 1.0,
            Link::Log => self.typical_curvature,
            Link::Logit => residual_norm / self.total_weight.sqrt(),
        };
        self.noise = 16.0 * f64::EPSILON * (residual_norm + share * terms);
        let mut gradient = Cow::Borrowed(&state.gradient[..]);
        if !self.problem.bounds.is_empty() {
            for group in groups(self.problem.penalty, &self.working) {
                let weights = [strength.l1, strength.l2].map(|weight| weight * self.factors[group[0]]);
                self.problem.discount_limits(group, weights, &state.coefs, gradient.to_mut());
            }
        }
        let evidence = Evidence {
            unknowns: &self.working,
            coefs: &state.coefs,
            gradient: &gradient,
            lengths: &self.scales,
            factors: &self.factors,
            loss: state.sums.loss,
            loss_gap: &|cut| if cut > 0.0 { loss.gap(cut, state.sums.loss, state.sums.extras) } else { 0.0 },
            residual_norm,
            noise: self.noise,
        };
        certify(self.problem.penalty, strength, &evidence)
    }

    /// Iterates until the certificate meets `aim`, or can't. If it `is_exact`, every step has a fresh
    /// Hessian, which shows separation soonest.
    pub(super) async fn minimise(
        &mut self,
        strength: Strength,
        aim: f64,
        is_exact: bool,
        budget: &mut Budget,
    ) -> Certificate {
        let (mut nearest, mut lowest, mut idle) = (f64::INFINITY, f64::INFINITY, 0);
        let mut now = self.certify(strength);
        for iteration in 0.. {
            let has_gained = now.distance() < 0.7 * nearest || now.objective < lowest * (1.0 - 1e-12);
            idle = if has_gained { 0 } else { idle + 1 };
            (nearest, lowest) = (nearest.min(now.distance()), lowest.min(now.objective));
            let is_stuck = idle > if now.meets(self.problem.limits.tol) { 2 } else { PATIENCE };
            if now.meets(aim) || is_stuck || (is_exact && self.fits_every_row()) || budget.spend().is_err() {
                break;
            }
            self.stale.wasted_passes += usize::from(iteration >= UNAVOIDABLE_PASSES);
            let was_guess = self.expected.is_some();
            let step = self.direction(strength, is_exact, 0.3 * aim / now.distance()).await;
            let share;
            (share, now) = self.advance(&step, strength, now.objective).await;
            let was_fresh = std::mem::take(&mut self.stale.is_fresh);
            match &self.stale.factored {
                None => {
                    self.iterative.adapt(share < 1.0);
                    // Coordinate descent has no L-BFGS to make up for a Hessian that is far off.
                    let is_slow = share < 1.0 || (iteration > 0 && now.distance() > 0.3 * nearest);
                    if is_slow && !was_fresh && self.problem.loss.form() != Form::Quadratic {
                        (self.stale.whole, self.stale.root) = (None, None);
                    }
                    // Conjugate gradients fail on dependent unknowns, which a factor sorts out.
                    let most = if self.pooled.is_some() { MOST_POOLED_STEPS } else { MOST_ITERATIVE_STEPS };
                    if iteration >= most && !self.by_coordinates {
                        (self.most_factored, self.pooled) = (MOST_FACTORED_IN_NEED, None);
                    }
                }
                Some(factored) if share == 0.0 && was_fresh && !was_guess => {
                    match factored.hessian.is_quantised {
                        true => self.stale.stop_quantising(),
                        false => break,
                    }
                }
                Some(_) if share < 1.0 => self.stale.factored = None,
                Some(_) => {}
            }
            if iteration == MOST_QUANTISED_STEPS && !is_exact {
                self.stale.stop_quantising();
                self.stale.may_use_root = false;
            }
        }
        now
    }

    /// Takes as much of the step as lowers the objective. Returns that share, and the new point's certificate.
    async fn advance(&mut self, step: &Step, strength: Strength, objective: f64) -> (f64, Certificate) {
        let (before, start, mut share) = (self.point(), pick(&self.state.coefs, &step.unknowns), 1.0);
        // The objective cannot show a gain that is smaller than its own round-off.
        // A deviance is a difference, so it has some even where it is 0.
        let is_deviance = matches!(self.problem.loss.link(), Link::Log | Link::LogHazard);
        let size = objective + if is_deviance { self.total_weight * self.typical_curvature } else { 0.0 };
        let highest = objective + 64.0 * f64::EPSILON * size + self.noise * self.state.sums.loss.sqrt();
        let certificate = loop {
            for (i, &unknown) in step.unknowns.iter().enumerate() {
                let b = if share > 0.0 { start[i] + share * step.changes[i] } else { start[i] };
                self.state.coefs[unknown] =
                    if step.signs[i] * b < 0.0 { 0.0 } else { self.problem.clamped(unknown, b, start[i]) };
            }
            self.evaluate().await;
            let certificate = self.certify(strength);
            if share == 0.0 || certificate.objective <= highest {
                break certificate;
            }
            share = if share > 1e-12 { share / 3.0 } else { 0.0 };
        };
        let is_quadratic = self.problem.loss.form() == Form::Quadratic;
        if self.stale.factored.as_ref().is_some_and(|factored| !is_quadratic || factored.l2 != strength.l2) {
            self.stale.history.push(before);
            self.stale.history.drain(..self.stale.history.len().saturating_sub(HISTORY));
        }
        (share, certificate)
    }

    /// The coefficients and the gradient on the working set.
    pub(super) fn point(&self) -> [Vec<f64>; 2] {
        [&self.state.coefs, &self.state.gradient].map(|values| pick(values, &self.working))
    }
}
