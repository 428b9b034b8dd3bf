//! Block coordinate descent on the model (Tseng and Yun 2009).

use super::anderson::Anderson;
use super::model::{Block, Curvature, Model, Point};
use crate::linalg::vectorised;

const MOST_SWEEPS: usize = 300;
/// Proximal gradient steps on a group, each time that a sweep comes to it.
const STEPS_PER_GROUP: usize = 3;
/// A factor of so many unknowns costs about as much as one sweep more.
const UNKNOWNS_PER_SWEEP: usize = 20;
const FEWEST_SWEEPS: usize = 5;
/// Of a block that is zero.
const SWEEPS_PER_VISIT: usize = 4;

impl Model<'_> {
    /// Ends once a sweep moves the coefficients by the share `accuracy` of what the first did, and says
    /// whether it has come to that.
    pub(super) fn minimise(&self, mut point: Point, accuracy: f64) -> (Point, bool) {
        let mut anderson = Anderson::default();
        let (mut goal, mut since_newton) = (None, 0);
        for sweep in 0..MOST_SWEEPS {
            crate::cancel::checkpoint();
            let before = point.coefs.clone();
            let [moved, size] = self.sweep(&mut point, sweep % SWEEPS_PER_VISIT == 0);
            let goal = goal.get_or_insert(accuracy * moved).max(4.0 * f64::EPSILON * size);
            if moved <= goal || moved.is_nan() {
                return (point, !moved.is_nan());
            }
            since_newton += 1;
            // Newton's method takes over once the sweeps have cost as much as it would.
            let newton_cost =
                FEWEST_SWEEPS + point.coefs.iter().filter(|&&b| b != 0.0).count() / UNKNOWNS_PER_SWEEP;
            match self.curvature {
                Curvature::Whole(hessian) if since_newton >= newton_cost => {
                    self.solve_on_support(hessian, &mut point);
                    (anderson, since_newton) = (Anderson::default(), 0);
                }
                // It would need the whole Hessian first.
                Curvature::Root(_) if since_newton >= 4 * newton_cost => break,
                _ => _ = anderson.extrapolate(&before, &point).map(|trial| self.accept(&mut point, trial)),
            }
        }
        (point, false)
    }

    /// Returns the largest change and the largest coefficient, each times the root of its curvature. Blocks
    /// that are zero mostly stay so, and are passed over unless it `visits_all`.
    fn sweep(&self, point: &mut Point, visits_all: bool) -> [f64; 2] {
        let (mut changes, mut moved, mut size) = (self.changes(point), 0.0f64, 0.0f64);
        let largest = self.blocks.iter().map(|block| block.places.len()).max().unwrap_or(0);
        let [mut slopes, mut b, mut present] = [(); 3].map(|()| vec![0.0; largest]);
        let may_skip = !visits_all && matches!(self.curvature, Curvature::Root(_));
        let mut last = None;
        for block in &self.blocks {
            let (coefs, count) = (&point.coefs[block.places.clone()], block.places.len());
            if may_skip && coefs.iter().all(|&b| b == 0.0) {
                continue;
            }
            let (slopes, present) = (&mut slopes[..count], &mut present[..count]);
            let earlier =
                last.replace(block).map_or((block, &[][..]), |last| (last, &b[..last.places.len()]));
            self.update_image(point, earlier, block, slopes);
            self.slopes(block, point, &changes, slopes);
            let b = &mut b[..count];
            b.iter_mut().zip(&point.coefs[block.places.start..]).for_each(|(b, coef)| *b = *coef);
            self.minimise_block(block, b, slopes, present);
            self.set(block, point, b);
            let root = block.curvature.sqrt();
            for (place, change) in block.places.clone().zip(&*b) {
                changes[place] = point.coefs[place] - self.start.coefs[place];
                (moved, size) = (moved.max(change.abs() * root), size.max(point.coefs[place].abs() * root));
            }
        }
        last.into_iter()
            .for_each(|last| self.update_image(point, (last, &b[..last.places.len()]), last, &mut []));
        [moved, size]
    }

    /// Moves `b` to the block's minimiser, or a few proximal gradient steps towards it. There the smooth part has these `slopes`.
    #[inline(always)]
    fn minimise_block(&self, block: &Block<'_>, b: &mut [f64], slopes: &mut [f64], present: &mut [f64]) {
        if let Some((group, weight)) = block.exact {
            return vectorised!(group.minimise(b, slopes, weight, block.l2));
        }
        let (step, steps) = (1.0 / block.curvature, if b.len() > 1 { STEPS_PER_GROUP } else { 1 });
        for left in (0..steps).rev() {
            for ((b, present), slope) in b.iter_mut().zip(&mut *present).zip(&*slopes) {
                (*present, *b) = (*b, *b + step * slope);
            }
            self.problem.descend(block.unknowns, block.l1, step, present, b);
            if left == 0 || b == present {
                break;
            }
            for (j, change) in b.iter().zip(&*present).map(|(now, then)| now - then).enumerate() {
                slopes
                    .iter_mut()
                    .zip(block.hessian.col(j))
                    .for_each(|(slope, entry)| *slope -= entry * change);
                slopes[j] -= block.l2 * change;
            }
        }
    }
}
