//! FISTA (Beck and Teboulle 2009) on the model, with the restarts of O'Donoghue and Candès (2015). It takes
//! a pass for each iteration, but no Hessian, so it serves working sets of any size.

use crate::linalg::{dot, pick, times};
use crate::solver::Strength;
use crate::solver::methods::newton::Newton;
use crate::solver::methods::newton::direction::Step;
use crate::solver::penalty::groups;

const MOST_ITERATIONS: usize = 500;

fn less(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

impl Newton<'_> {
    /// Ends once an iteration moves by the share `accuracy` of what the first did.
    pub(super) async fn by_accelerated_gradient(&mut self, strength: Strength, accuracy: f64) -> Step {
        let (problem, working, [start, gradient]) = (self.problem, self.working.clone(), self.point());
        let totals = problem.total_curvatures(&self.state);
        let diagonal = |&unknown: &usize| self.typical_diagonal(&totals, unknown);
        let (mut metric, mut blocks) = (vec![0.0; working.len()], Vec::new());
        for group in groups(problem.penalty, &working) {
            let places: Vec<usize> =
                group.iter().filter_map(|unknown| working.binary_search(unknown).ok()).collect();
            let largest = group.iter().map(diagonal).fold(1e-280, f64::max);
            places.iter().for_each(|&place| metric[place] = largest);
            blocks.push((group, places, self.factors[group[0]]));
        }
        let size = |a: &[f64], b: &[f64]| dot(&times(a, &metric), b);
        // The latest point and the one ahead of it, each with the Hessian times its change from the start.
        let mut latest = [start.clone(), vec![0.0; start.len()]];
        let (mut ahead, mut stiffness, mut since_restart, mut goal) = (latest.clone(), 1.0, 0.0, None);
        for _ in 0..MOST_ITERATIONS {
            crate::cancel::checkpoint();
            let mut coefs = ahead[0].clone();
            for (group, places, factor) in &blocks {
                let (present, l2) = (pick(&ahead[0], places), strength.l2 * factor);
                let step = 1.0 / (stiffness * metric[places[0]] + l2);
                let mut b: Vec<f64> = places
                    .iter()
                    .map(|&i| coefs[i] + step * (gradient[i] - ahead[1][i] - l2 * coefs[i]))
                    .collect();
                problem.descend(group, strength.l1 * factor, step, &present, &mut b);
                places.iter().zip(b).for_each(|(&place, b)| coefs[place] = b);
            }
            let (image, step) =
                (self.multiply(&working, less(&coefs, &start)).await, less(&coefs, &ahead[0]));
            let moved = size(&step, &step);
            if dot(&step, &less(&image, &ahead[1])) > stiffness * moved {
                stiffness *= 1.5;
                continue;
            }
            since_restart =
                if size(&step, &less(&coefs, &latest[0])) < 0.0 { 0.0 } else { since_restart + 1.0 };
            let (momentum, next) = (since_restart / (since_restart + 3.0), [coefs, image]);
            ahead = [0, 1].map(|k| {
                next[k].iter().zip(&latest[k]).map(|(now, then)| now + momentum * (now - then)).collect()
            });
            latest = next;
            if moved.is_nan() || moved <= *goal.get_or_insert(accuracy * accuracy * moved) {
                break;
            }
        }
        Step { signs: vec![0.0; working.len()], unknowns: working.clone(), changes: less(&latest[0], &start) }
    }
}
