//! Block coordinate descent on the model (Tseng and Yun 2009).

use super::anderson::Anderson;
use super::model::{Model, Point};

const MOST_SWEEPS: usize = 300;
/// Proximal gradient steps on a group, each time that a sweep comes to it.
const STEPS_PER_GROUP: usize = 2;
/// A factor of so many unknowns costs about as much as one sweep more.
const UNKNOWNS_PER_SWEEP: usize = 20;
const FEWEST_SWEEPS: usize = 5;

impl Model<'_> {
    /// Returns the coefficients once a sweep moves them by the share `accuracy` of what the first did.
    pub(super) fn minimise(&self, accuracy: f64) -> Vec<f64> {
        let (mut point, mut anderson) = (self.start.clone(), Anderson::default());
        let (mut goal, mut since_newton) = (None, 0);
        for sweep in 1.. {
            crate::cancel::checkpoint();
            let before = point.coefs.clone();
            let [moved, size] = self.sweep(&mut point);
            let goal = goal.get_or_insert(accuracy * moved).max(4.0 * f64::EPSILON * size);
            if moved <= goal || moved.is_nan() || sweep == MOST_SWEEPS {
                break;
            }
            since_newton += 1;
            // Newton's method takes over once the sweeps have cost as much as it would.
            if since_newton
                >= FEWEST_SWEEPS + point.coefs.iter().filter(|&&b| b != 0.0).count() / UNKNOWNS_PER_SWEEP
            {
                self.solve_on_support(&mut point);
                (anderson, since_newton) = (Anderson::default(), 0);
            } else if let Some(trial) = anderson.extrapolate(&before, &point) {
                self.accept(&mut point, trial);
            }
        }
        point.coefs
    }

    /// Returns the largest change and the largest coefficient, each times the root of its curvature.
    fn sweep(&self, point: &mut Point) -> [f64; 2] {
        let (mut changes, mut moved, mut size) = (self.changes(point), 0.0f64, 0.0f64);
        let [mut slopes, mut b, mut present] = <[Vec<f64>; 3]>::default();
        for block in &self.blocks {
            self.slopes(block, point, &changes, &mut slopes);
            point.coefs[block.places.clone()].clone_into(&mut b);
            let (step, steps) = (1.0 / block.curvature, if b.len() > 1 { STEPS_PER_GROUP } else { 1 });
            for left in (0..steps).rev() {
                present.clone_from(&b);
                b.iter_mut().zip(&slopes).for_each(|(b, slope)| *b += step * slope);
                self.problem.descend(block.unknowns, block.l1, step, &present, &mut b);
                if left == 0 || b == present {
                    break;
                }
                for (j, change) in b.iter().zip(&present).map(|(now, then)| now - then).enumerate() {
                    slopes
                        .iter_mut()
                        .zip(block.hessian.col(j))
                        .for_each(|(slope, entry)| *slope -= entry * change);
                    slopes[j] -= block.l2 * change;
                }
            }
            self.set(block, point, &mut b);
            let root = block.curvature.sqrt();
            for (place, change) in block.places.clone().zip(&b) {
                changes[place] = point.coefs[place] - self.start.coefs[place];
                (moved, size) = (moved.max(change.abs() * root), size.max(point.coefs[place].abs() * root));
            }
        }
        [moved, size]
    }
}
