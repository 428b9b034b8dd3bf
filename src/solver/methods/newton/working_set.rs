//! The Newton method's part in the path loop: its working set, and bounds on the slopes outside it.
//!
//! A slope can change by no more than its column's length times the change of the residuals. So most
//! slopes need not be computed again at each strength, as in the safe rules of El Ghaoui et al. (2012).

use super::pass::Purpose;
use super::state::{State, squares};
use super::{Extrapolation, Newton};
use crate::linalg::{Matrix, axpy, dot, indices_where, times, vectorised};
use crate::solver::path::{Budget, PathMethod};
use crate::solver::penalty::{groups, with_values};
use crate::solver::screening::Slopes;
use crate::solver::{Solution, Strength};

/// A slope is kept exact while it might pass this share of `l1`.
const NEAR: f64 = 0.95;
/// The tolerance for a strength on the way to a requested one.
const ROUGH: f64 = 1e-3;

pub(super) struct SlopeBounds {
    slopes: Vec<f64>,
    /// Under coordinate descent, what is screened in their place: the threshold of each one's group.
    thresholds: Vec<f64>,
    /// How far each slope may be off.
    errors: Vec<f64>,
    /// The residuals for which that holds.
    residuals: Matrix,
    /// By unknown, one over its penalty factor, or 0 if it has no penalty; and its length times that.
    inverse_factors: Vec<f64>,
    sensitivities: Vec<f64>,
}

impl SlopeBounds {
    pub fn new(state: &State, factors: &[f64], lengths: &[f64]) -> Self {
        let inverse_factors: Vec<f64> =
            factors.iter().map(|&factor| if factor > 0.0 { 1.0 / factor } else { 0.0 }).collect();
        Self {
            slopes: vec![0.0; factors.len()],
            thresholds: Vec::new(),
            errors: factors.iter().map(|own| if own.is_normal() { f64::INFINITY } else { 0.0 }).collect(),
            residuals: state.residuals.clone(),
            sensitivities: times(lengths, &inverse_factors),
            inverse_factors,
        }
    }

    fn make_exact(&mut self, unknowns: &[usize], gradient: &[f64]) {
        for &unknown in unknowns {
            (self.slopes[unknown], self.errors[unknown]) =
                (gradient[unknown] * self.inverse_factors[unknown], 0.0);
        }
    }
}

impl Newton<'_> {
    /// Makes exact each slope that might be near `l1`.
    pub(super) async fn update_slopes(&mut self, l1: f64) {
        let SlopeBounds { slopes, errors, residuals, sensitivities, .. } = &mut self.slope_bounds;
        let (now, then) = (self.state.residuals.values(), residuals.values_mut());
        if self.working.len() < slopes.len() {
            // Along a path the residuals mostly shrink, and every slope shrinks with them.
            let shrink =
                Some(dot(now, then) / dot(then, then)).filter(|ratio| *ratio > 0.0 && ratio.is_finite());
            let shrink = shrink.unwrap_or(1.0);
            axpy(then, -1.0 / shrink, now);
            let drift = shrink * squares(then, &self.problem.response.weights).sqrt();
            vectorised!(for ((slope, error), sensitivity) in
                slopes.iter_mut().zip(errors).zip(&*sensitivities)
            {
                (*slope, *error) = (shrink * *slope, shrink * *error + drift * sensitivity);
            });
        }
        then.copy_from_slice(now);
        self.slope_bounds.make_exact(&self.working, &self.state.gradient);
        let (SlopeBounds { slopes, errors, .. }, problem) = (&self.slope_bounds, self.problem);
        if !self.by_coordinates {
            let near = Slopes { values: slopes, margins: errors, error: 1.0 }.exceeding(NEAR * l1);
            return self.compute_slopes(near).await;
        }
        let penalised = indices_where(slopes.len(), |unknown| self.factors[unknown].is_normal());
        let threshold = |group: &[usize], slope: &dyn Fn(usize) -> f64| {
            with_values(group, slope, |own| problem.penalty.threshold(own))
        };
        // An error that is not known yet is infinite.
        let largest = |unknown: usize| (slopes[unknown].abs() + errors[unknown]).min(1e150);
        let near = groups(problem.penalty, &penalised).filter(|group| threshold(group, &largest) > NEAR * l1);
        let mut near: Vec<usize> = near.flatten().copied().collect();
        near.sort_unstable();
        self.compute_slopes(near).await;
        let SlopeBounds { slopes, thresholds, .. } = &mut self.slope_bounds;
        thresholds.resize(slopes.len(), 0.0);
        for group in groups(problem.penalty, &penalised) {
            let own = threshold(group, &|unknown| problem.unless_beyond(unknown, 0.0, slopes[unknown], 0.0));
            group.iter().for_each(|&unknown| thresholds[unknown] = own);
        }
    }

    /// Those of the `unknowns` that are not exact already.
    async fn compute_slopes(&mut self, mut unknowns: Vec<usize>) {
        unknowns.retain(|&unknown| self.slope_bounds.errors[unknown] > 0.0);
        if !unknowns.is_empty() {
            self.pass(Purpose::Correlate, Solution::default(), unknowns.clone()).await;
            self.slope_bounds.make_exact(&unknowns, &self.state.gradient);
        }
    }

    /// The working set becomes the `wanted` unknowns, and the groups that are not zero or not penalised.
    pub(super) async fn choose_working(&mut self, wanted: &[usize]) {
        let is_in_play =
            |unknown: &&usize| self.state.coefs[**unknown] != 0.0 || self.factors[**unknown] == 0.0;
        let kept =
            self.working.iter().filter(is_in_play).flat_map(|unknown| self.problem.penalty.group(unknown));
        let mut working: Vec<usize> = wanted.iter().chain(kept).copied().collect();
        working.sort();
        working.dedup();
        // With nearly all of them in, the bounds would cost more than they save.
        if 5 * working.len() > 4 * self.factors.len() {
            working = indices_where(self.factors.len(), |_| true);
        }
        working.retain(|&unknown| self.factors[unknown].is_finite());
        self.compute_slopes(working.clone()).await;
        if working != self.working {
            (self.stale.history, self.pooled) = (Vec::new(), None);
        }
        self.working = working;
    }
}

impl PathMethod for Newton<'_> {
    async fn measure(&mut self, l1: f64) {
        self.update_slopes(l1).await;
    }

    fn slopes(&self) -> Slopes<'_> {
        Slopes::exact(if self.by_coordinates {
            &self.slope_bounds.thresholds
        } else {
            &self.slope_bounds.slopes
        })
    }

    async fn prepare(&mut self, strength: Strength, expected: &[f64], likely: &[usize]) {
        self.choose_working(likely).await;
        let Some(guess) = self.extrapolation.at(strength) else {
            self.expected = Some(expected.to_vec());
            return;
        };
        for &unknown in &self.working {
            let (b, ahead) = (&mut self.state.coefs[unknown], guess[unknown]);
            *b = if strength.l1 * self.factors[unknown] > 0.0 && ahead * *b <= 0.0 {
                0.0
            } else {
                self.problem.clamped(unknown, ahead, 0.0)
            };
        }
        self.evaluate().await;
    }

    async fn solve(&mut self, strength: Strength, is_goal: bool, budget: &mut Budget) -> Option<Solution> {
        let limits = self.problem.limits;
        let aim = if is_goal { limits.certified() } else { ROUGH };
        let certificate = self.minimise(strength, aim, false, budget).await;
        self.expected = None;
        Some(Solution { status: certificate.status(aim.max(limits.tol)), ..self.solution(strength) })
    }

    async fn admit(&mut self, violators: &[usize]) -> bool {
        let is_new = |unknown: &usize| {
            self.working.binary_search(unknown).is_err() && self.factors[*unknown].is_finite()
        };
        let has_new = violators.iter().any(is_new);
        if has_new {
            self.choose_working(&[&self.working, violators].concat()).await;
        }
        has_new
    }

    fn accept(&mut self, &Solution { strength, ref columns, status, .. }: &Solution) {
        // Across the kinks of an L1 path, a factor's Newton step is the better guess. Where the problem is
        // not convex, a guess could lie in another valley.
        let is_factored = strength.l1 > 0.0 && columns.len() <= self.most_factored && !self.by_coordinates;
        if is_factored || !self.problem.penalty.is_norm_like() {
            self.extrapolation = Extrapolation::default();
            return;
        }
        let mut coefs = self.state.coefs.clone();
        // A high degree magnifies errors, which one more step removes without a pass over the rows.
        if strength.l1 == 0.0 && status.converged && !self.by_coordinates {
            let step = if self.pooled.is_some() {
                self.by_pooled_hessian(strength)
            } else {
                self.by_factor(strength)
            };
            step.unknowns.iter().zip(step.changes).for_each(|(&unknown, change)| coefs[unknown] += change);
        }
        self.extrapolation.record(strength, coefs);
    }
}
