//! Tells a fit that is on its way to infinity from one that has converged. Both have vanishing slopes, but
//! only at a finite optimum do Newton's steps vanish too.

use super::Newton;
use super::direction::Step;
use super::pass::Purpose;
use crate::solver::loss::Link;
use crate::solver::{Solution, Strength};

/// A row that a fit is running away with has less than this share of the typical curvature left.
const FLAT: f64 = 1e-3;

impl Newton<'_> {
    /// Whether a Newton `step` still moves some row's score.
    pub(super) async fn moves_far(&mut self, step: Step) -> bool {
        let mut moves: Vec<(usize, f64)> = step.unknowns.into_iter().zip(step.changes).collect();
        moves.sort_unstable_by_key(|&(unknown, _)| unknown);
        self.pass(Purpose::Reach, Solution::new(Strength::default(), moves.into_iter()), Vec::new())
            .await
            .reach
            > 0.1
    }

    pub(super) fn fits_every_row(&self) -> bool {
        self.problem.loss.proves_separation(self.state.sums.loss, &self.problem.response.weights)
    }

    /// For a penalty that stops growing, such as MCP. It is a matter of which coefficients are past that
    /// point, so it is only asked when more are.
    pub(super) async fn outruns_penalty(&mut self, strength: Strength) -> bool {
        let (problem, coefs) = (self.problem, &self.state.coefs);
        if problem.penalty.is_norm_like() || problem.loss.link() == Link::Identity {
            return false;
        }
        let is_past = |&unknown: &usize| {
            coefs[unknown] != 0.0
                && problem.penalty.gradient(strength.l1 * self.factors[unknown], &[coefs[unknown]])[0] == 0.0
        };
        let past: Vec<usize> = self.working.iter().copied().filter(is_past).collect();
        let curvature = self.state.curvature.values()[..problem.loss.outputs() * problem.x.rows()].iter();
        let is_flat = |(second, &weight): (&f64, &f64)| *second < FLAT * self.typical_curvature * weight;
        let has_flat_rows =
            problem.loss.outputs() > 1 || curvature.zip(&problem.response.weights).any(is_flat);
        if !has_flat_rows || past.iter().all(|unknown| self.finite_without_penalty.contains(unknown)) {
            return false;
        }
        self.finite_without_penalty = past;
        self.iterative.damping = 0.0;
        let step = self.by_proximal_descent(strength, true, 0.0).await;
        self.moves_far(step).await
    }
}
