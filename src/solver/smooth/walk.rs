//! From one penalty to the next.

use super::trail::Trail;
use super::{SmoothPath, together};
use crate::solver::budget::Budget;
use crate::solver::forecast::{Forecast, next_stop};
use crate::solver::{Penalty, Solution};

/// An unknown joins the working set when its expected gradient passes this share of its threshold.
const ADMIT: f64 = 0.92;
/// Without an L1 part the path is smooth, and a polynomial of up to this degree continues it.
const RIDGE_DEGREE: usize = 12;
/// The gap at which a penalty on the way to another is left.
const ROUGH: f64 = 1e-3;

/// The scale on which the path bends least.
fn place_of(penalty: Penalty) -> f64 {
    if penalty.l1 > 0.0 { penalty.l1 } else { penalty.l2.ln() }
}

impl SmoothPath<'_> {
    /// Takes each path along its own penalties. They must be on one design, with equally many outputs.
    pub fn solve_in_step<'p>(paths: impl IntoIterator<Item = (Self, &'p [Penalty])>) -> Vec<Vec<Solution>> {
        together::run(paths.into_iter().map(|(path, penalties)| (path.tray.clone(), path.walk(penalties))))
    }

    async fn walk(mut self, penalties: &[Penalty]) -> Vec<Solution> {
        if self.is_separated {
            return penalties
                .iter()
                .map(|&penalty| Solution { penalty, ..self.unpenalised.clone() })
                .collect();
        }
        let mut forecast = self.forecast.take().unwrap_or_else(|| Forecast::new(self.pressures(), None));
        let (mut solutions, mut expected) = (Vec::new(), Vec::new());
        for &goal in penalties {
            let budget = &mut Budget(self.limits.max_iter);
            solutions.push(loop {
                let penalty = if goal.l1 > 0.0 { next_stop(forecast.l1, goal) } else { goal };
                forecast.at(penalty.l1, &mut expected);
                let aim = if penalty == goal { self.limits.certified() } else { ROUGH };
                let solution = self.solve_at(penalty, aim, &expected, budget).await;
                forecast.record(penalty.l1, &self.pressures());
                if penalty == goal {
                    break solution;
                }
            });
        }
        solutions
    }

    async fn solve_at(
        &mut self,
        penalty: Penalty,
        aim: f64,
        expected: &[f64],
        budget: &mut Budget,
    ) -> Solution {
        self.choose_working(|unknown| expected[unknown].abs() >= ADMIT * penalty.l1).await;
        let has_moved = self.extrapolate(penalty).await;
        let mut expected = (!has_moved).then_some(expected);
        let status = loop {
            let verdict = self.minimise(penalty, aim, expected.take(), false, budget).await;

            let violators = self.screen(penalty.l1).await;
            if violators.is_empty() || !verdict.status(aim.max(self.limits.tol)).converged {
                break verdict.status(self.limits.tol);
            }
            let mut wanted = vec![false; self.factors.len()];
            self.working.iter().chain(&violators).for_each(|&unknown| wanted[unknown] = true);
            self.choose_working(|unknown| wanted[unknown]).await;
        };
        let solution = Solution { status, ..self.solution(penalty) };
        self.extend_trail(&solution);
        solution
    }

    /// Continues the trail, but not across zero.
    async fn extrapolate(&mut self, penalty: Penalty) -> bool {
        let place = place_of(penalty);
        let Some(guess) = self.trail.leads_to(place).then(|| self.trail.at(place)).flatten() else {
            return false;
        };
        for &unknown in &self.working {
            let (b, ahead) = (&mut self.state.coefs[unknown], guess[unknown]);
            *b = if penalty.l1 * self.factors[unknown] > 0.0 && ahead * *b <= 0.0 { 0.0 } else { ahead };
        }
        self.evaluate().await;
        true
    }

    fn extend_trail(&mut self, solution: &Solution) {
        let penalty = solution.penalty;
        // Across kinks, a factor's Newton step is the better guess.
        if penalty.l1 > 0.0 && solution.columns.len() <= self.most_factored {
            self.trail = Trail::default();
            return;
        }
        let mut coefs = self.state.coefs.clone();
        // A high degree magnifies errors, which one more step removes without a pass over the rows.
        if penalty.l1 == 0.0 && solution.status.converged {
            let step = self.by_factor(penalty);
            step.unknowns.iter().zip(step.changes).for_each(|(&unknown, change)| coefs[unknown] += change);
        }
        self.trail.record(place_of(penalty), coefs, if penalty.l1 > 0.0 { 1 } else { RIDGE_DEGREE });
    }
}
