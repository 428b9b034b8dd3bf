//! The proximal Newton step for any penalty and limits: it minimises the loss's quadratic model plus the
//! penalty itself.

mod accelerated_gradient;
mod anderson;
mod coordinate_descent;
mod model;
mod support;

use self::model::Model;
use super::Newton;
use super::direction::Step;
use super::hessian::Hessian;
use crate::solver::Strength;
use crate::solver::loss::Form;
use crate::solver::penalty::groups;
use crate::solver::strategy::MOST_DESCENDED;

/// A model from a stale Hessian is not worth solving any closer.
const CLOSEST_ON_STALE: f64 = 1e-2;

impl Newton<'_> {
    /// Shrinking the error to the share `enough` would finish the fit.
    pub(super) async fn by_proximal_descent(
        &mut self,
        strength: Strength,
        is_exact: bool,
        enough: f64,
    ) -> Step {
        let (problem, size) = (self.problem, self.working.len());
        let is_quadratic = problem.loss.form() == Form::Quadratic;
        let accuracy = enough.max(if is_quadratic || is_exact { 1e-10 } else { CLOSEST_ON_STALE }).min(0.1);
        if size > MOST_DESCENDED {
            self.stale.whole = None;
            return self.by_accelerated_gradient(strength, accuracy.max(CLOSEST_ON_STALE)).await;
        }
        let is_due = !is_quadratic && (is_exact || self.stale.wasted_passes >= self.hessian_cost(size));
        let kept =
            self.stale.whole.take().filter(|hessian| !is_due && hessian.size() <= size + size / 2 + 200);
        let mut hessian = kept.unwrap_or_else(|| {
            (self.stale.wasted_passes, self.stale.is_fresh) = (0, true);
            Hessian::at(&problem, &self.state.curvature, false)
        });
        // In this order, a group's members get neighbouring places.
        let by_group: Vec<usize> = groups(problem.penalty, &self.working).flatten().copied().collect();
        hessian.extend(&problem, &by_group);
        let model = Model::new(self, &hessian, strength);
        let found = model.minimise(accuracy);
        let changes = self
            .working
            .iter()
            .map(|&unknown| found[hessian.place(unknown)] - self.state.coefs[unknown])
            .collect();
        self.stale.whole = Some(hessian);
        Step { unknowns: self.working.clone(), signs: vec![0.0; size], changes }
    }
}
