//! The Newton method's part in the path loop: its working set, and bounds on the slopes outside it.
//!
//! A slope can change by no more than its column's length times the change of the residuals. So most
//! slopes need not be computed again at each strength, as in the safe rules of El Ghaoui et al. (2012).

use super::pass::Purpose;
use super::state::{State, squares};
use super::{Extrapolation, Newton};
use crate::linalg::{Matrix, Storage, axpy, dot, indices_where, times, vectorised};
use crate::solver::loss::Form;
use crate::solver::path::{Budget, PathMethod};
use crate::solver::penalty::with_values;
use crate::solver::screening::Slopes;
use crate::solver::strategy::FEWEST_QUANTISED_VALUES;
use crate::solver::{Solution, Strength};

/// A slope is kept exact while it might pass this share of `l1`.
const NEAR: f64 = 0.95;
/// The tolerance for a strength on the way to a requested one.
const ROUGH: f64 = 1e-3;

pub(super) struct SlopeBounds {
    slopes: Vec<f64>,
    /// Under coordinate descent, what is screened in their place: the threshold of each one's group.
    thresholds: Vec<f64>,
    /// The penalised groups, for that.
    pub groups: Vec<Vec<usize>>,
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
            groups: Vec::new(),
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
        if self.working.len() < self.factors.iter().filter(|factor| factor.is_finite()).count() {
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
        // Compressed rows keep all unknowns in the working set.
        if self.problem.x.storage() != Storage::CompressedRows {
            then.copy_from_slice(now);
        }
        self.slope_bounds.make_exact(&self.working, &self.state.gradient);
        let (problem, mut near) = (self.problem, self.near(l1));
        let is_wide = problem.x.storage() == Storage::Dense && problem.x.cols() > 2 * problem.x.rows();
        if is_wide
            && l1 > 0.0
            && near.len().saturating_sub(self.working.len()) * problem.x.rows() > FEWEST_QUANTISED_VALUES
        {
            self.narrow_bounds(near);
            near = self.near(l1);
        }
        self.compute_slopes(near).await;
        if !self.by_coordinates {
            return;
        }
        let SlopeBounds { slopes, thresholds, groups, .. } = &mut self.slope_bounds;
        thresholds.resize(slopes.len(), 0.0);
        for group in &*groups {
            let slope = |unknown: usize| problem.unless_beyond(unknown, 0.0, slopes[unknown], 0.0);
            let own = with_values(group, slope, |own| problem.penalty.threshold(own));
            group.iter().for_each(|&unknown| thresholds[unknown] = own);
        }
    }

    /// The unknowns whose slopes might be near `l1`, in rising order.
    fn near(&self, l1: f64) -> Vec<usize> {
        let SlopeBounds { slopes, errors, groups, .. } = &self.slope_bounds;
        if !self.by_coordinates {
            return Slopes { values: slopes, margins: errors, error: 1.0 }.exceeding(NEAR * l1);
        }
        // An error that is not known yet is infinite.
        let largest = |unknown: usize| (slopes[unknown].abs() + errors[unknown]).min(1e150);
        let is_near = |group: &&Vec<usize>| {
            with_values(group, largest, |own| self.problem.penalty.threshold(own)) > NEAR * l1
        };
        let mut near: Vec<usize> = groups.iter().filter(is_near).flatten().copied().collect();
        near.sort_unstable();
        near
    }

    /// From quantised columns, which take a quarter of the reading.
    fn narrow_bounds(&mut self, mut unknowns: Vec<usize>) {
        let SlopeBounds { slopes, errors, inverse_factors, .. } = &mut self.slope_bounds;
        unknowns.retain(|&unknown| errors[unknown] > 0.0);
        for output in 0..self.problem.loss.outputs() {
            let (places, columns) = self.problem.part(&unknowns, output);
            let found = self.problem.x.quantised_correlate(&columns, self.state.residuals.col(output));
            for (k, (&unknown, &j)) in unknowns[places].iter().zip(&columns).enumerate() {
                let factor = self.problem.unit(j) * inverse_factors[unknown];
                (slopes[unknown], errors[unknown]) =
                    (found[(k, 0)] * factor, (found[(k, 1)] * factor).max(1e-300));
            }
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
        // With nearly all of them in, the bounds would cost more than they save. Compressed rows are read whole anyway.
        if 5 * working.len() > 4 * self.factors.len() || self.problem.x.storage() == Storage::CompressedRows {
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
        let mut coefs = self.state.coefs.clone();
        for &unknown in &self.working {
            let (b, ahead) = (coefs[unknown], guess[unknown]);
            // A member of a group passes through zero without stopping.
            let stops =
                if self.problem.penalty.group(&unknown).len() > 1 { b == 0.0 } else { ahead * b <= 0.0 };
            let is_kinked = strength.l1 * self.factors[unknown] > 0.0;
            coefs[unknown] = if is_kinked && stops { 0.0 } else { self.problem.clamped(unknown, ahead, 0.0) };
        }
        // A quadratic loss has the same model everywhere, so descent can start there without a pass.
        if self.by_coordinates && self.problem.loss.form() == Form::Quadratic {
            self.guess = Some(coefs);
            return;
        }
        self.state.coefs = coefs;
        self.evaluate().await;
    }

    async fn solve(&mut self, strength: Strength, is_goal: bool, budget: &mut Budget) -> Option<Solution> {
        let limits = self.problem.limits;
        let aim = if is_goal { limits.certified() } else { ROUGH };
        let certificate = self.minimise(strength, aim, false, budget).await;
        (self.expected, self.guess) = (None, None);
        let mut status = certificate.status(aim.max(limits.tol));
        if is_goal && self.outruns_penalty(strength).await {
            (status.converged, status.diverges) = (false, true);
        }
        Some(Solution { status, ..self.solution(strength) })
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
        self.solved += 1;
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
