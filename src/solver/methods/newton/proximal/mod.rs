//! The proximal Newton step for any penalty and limits: it minimises the loss's quadratic model plus the
//! penalty itself.

mod accelerated_gradient;
mod anderson;
mod coordinate_descent;
mod model;
mod root;
mod small_group;
mod support;

use self::model::{Curvature, Model};
pub(super) use self::root::Root;
use super::Newton;
use super::direction::Step;
use super::hessian::Hessian;
use crate::solver::Strength;
use crate::solver::loss::Form;
use crate::solver::penalty::groups;
use crate::solver::strategy::{FEWEST_ON_ROOT, MOST_DESCENDED};

/// A model from a stale Hessian is not worth solving any closer.
const CLOSEST_ON_STALE: f64 = 1e-2;

/// Nor is one from a rough root.
const CLOSEST_ON_ROOT: f64 = 1e-4;

impl Newton<'_> {
    /// Shrinking the error to the share `enough` would finish the fit.
    pub(super) async fn by_proximal_descent(
        &mut self,
        strength: Strength,
        is_exact: bool,
        enough: f64,
    ) -> Step {
        // The unpenalised fit may have left one, which would be taken for this step's.
        self.stale.factored = None;
        let (problem, size) = (self.problem, self.working.len());
        let is_quadratic = problem.loss.form() == Form::Quadratic;
        let accuracy = enough.max(if is_quadratic || is_exact { 1e-10 } else { CLOSEST_ON_STALE }).min(0.1);
        let is_square =
            (size >= FEWEST_ON_ROOT && 4 * problem.x.cols() >= problem.x.rows()) || size > MOST_DESCENDED;
        if self.stale.may_use_root && is_square && !is_exact && problem.penalty.is_norm_like() {
            // The root's error goes with the whole way from the last solution, of which a guess leaves a tenth.
            let closest = CLOSEST_ON_ROOT * if self.guess.is_some() { 10.0 } else { 1.0 };
            return self.on_root(strength, accuracy.max(closest));
        }
        if size > MOST_DESCENDED {
            self.stale.whole = None;
            return self.by_accelerated_gradient(strength, accuracy.max(CLOSEST_ON_STALE)).await;
        }
        let is_due = !is_quadratic && (is_exact || self.stale.wasted_passes >= self.hessian_cost(size));
        let kept =
            self.stale.whole.take().filter(|hessian| !is_due && hessian.size() <= size + size / 2 + 200);
        let mut hessian = kept.unwrap_or_else(|| {
            (self.stale.wasted_passes, self.stale.is_fresh) = (0, true);
            Hessian::at(&problem, &self.state, false)
        });
        // In this order, a group's members get neighbouring places.
        let by_group: Vec<usize> = groups(problem.penalty, &self.working).flatten().copied().collect();
        hessian.extend(&problem, &by_group);
        let step = self.descend(Curvature::Whole(&hessian), strength, accuracy).0;
        self.stale.whole = Some(hessian);
        step
    }

    fn on_root(&mut self, strength: Strength, accuracy: f64) -> Step {
        let is_due = self.problem.loss.form() != Form::Quadratic && self.stale.wasted_passes > 0;
        let mut root = self.stale.root.take().filter(|_| !is_due).unwrap_or_else(|| {
            (self.stale.wasted_passes, self.stale.is_fresh) = (0, true);
            Root::at(self.state.curvature.col(0))
        });
        root.hold(&self.problem, groups(self.problem.penalty, &self.working));
        let (step, has_settled) = self.descend(Curvature::Root(&root), strength, accuracy);
        self.stale.may_use_root = has_settled || self.working.len() > MOST_DESCENDED;
        (self.stale.whole, self.stale.root) = (None, self.stale.may_use_root.then_some(root));
        step
    }

    /// The step to the model's minimiser, and whether it has reached the `accuracy`.
    fn descend(&mut self, curvature: Curvature<'_>, strength: Strength, accuracy: f64) -> (Step, bool) {
        let guess = self.guess.take();
        let model = Model::new(self, curvature, strength);
        let start = guess.map_or_else(|| model.start.clone(), |coefs| model.point_at(&coefs));
        let (point, has_settled) = model.minimise(start, accuracy);
        let (changes, mut step) = (model.changes(&point), Step::default());
        for place in model.blocks.iter().flat_map(|block| block.places.clone()) {
            step.unknowns.push(model.unknowns[place]);
            step.changes.push(changes[place]);
            step.signs.push(0.0);
        }
        (step, has_settled)
    }
}
