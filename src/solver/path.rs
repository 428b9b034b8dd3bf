//! The path loop: predict, screen, solve, and check the KKT conditions (Friedman, Hastie and Tibshirani 2010).
//!
//! It is `async` only so that a method can pause at a pass over the data; see `lockstep`.

use super::screening::Slopes;
use super::{PathRequest, Solution, Strength};
use crate::linalg::largest_size;

/// What the loop asks of a method. One that works on all columns needs no working set.
pub trait PathMethod {
    /// Whether several short steps along the path cost it less than one long one.
    const PREFERS_SHORT_STEPS: bool = true;

    /// Brings the slopes up to date with the last solution, well enough to check them against `l1`.
    async fn measure(&mut self, _l1: f64) {}

    fn slopes(&self) -> Slopes<'_>;

    /// Gets ready for `strength`, at which the slopes are `expected`. The `likely` unknowns join the working set.
    async fn prepare(&mut self, strength: Strength, expected: &[f64], likely: &[usize]);

    /// Solves on the working set; a rough answer will do on the way to a goal. `None` gives up the path.
    async fn solve(&mut self, strength: Strength, is_goal: bool, budget: &mut Budget) -> Option<Solution>;

    /// Adds unknowns to the working set. False if it had them all.
    async fn admit(&mut self, _violators: &[usize]) -> bool {
        false
    }

    /// Hears of each solution that has passed the KKT check.
    fn accept(&mut self, _: &Solution) {}
}

/// One solution per requested strength, as far as the method gets. It must stand at the request's start.
pub async fn follow<M: PathMethod>(method: &mut M, request: PathRequest<'_>) -> Vec<Solution> {
    method.measure(0.0).await;
    let (mut forecast, mut solutions) = (Forecast::new(method.slopes().values, request.start), Vec::new());
    let mut budget = Budget(request.limits.max_iter);
    while let Some(&goal) = request.strengths.get(solutions.len()) {
        let strength = if M::PREFERS_SHORT_STEPS { next_stop(forecast.l1, goal) } else { goal };
        let expected = forecast.at(strength.l1);
        let likely = method.slopes().strong_rule(&expected, strength.l1);
        method.prepare(strength, &expected, &likely).await;
        let solution = loop {
            let Some(solution) = method.solve(strength, strength == goal, &mut budget).await else {
                return solutions;
            };
            method.measure(strength.l1).await;
            let violators = method.slopes().exceeding(strength.l1);
            if !solution.status.converged || !method.admit(&violators).await {
                break solution;
            }
        };
        if solution.status.diverges {
            solutions.push(solution);
            break;
        }
        method.accept(&solution);
        forecast.record(strength.l1, method.slopes().values);
        if strength == goal {
            solutions.push(solution);
            budget = Budget(request.limits.max_iter);
        }
    }
    solutions
}

/// The next strength on the way from `l1` to `goal`.
fn next_stop(l1: f64, goal: Strength) -> Strength {
    // Far below the top of the path the active set hardly changes.
    let ratio = if goal.l1 < 1e-9 * l1 { 0.01 } else { 0.7 };
    if goal.l1 > 0.0 && goal.l1 < 0.95 * ratio * l1 { Strength { l1: ratio * l1, ..goal } } else { goal }
}

/// Extrapolates the slopes along the path. For the lasso they are piecewise linear in `l1`.
struct Forecast {
    l1: f64,
    slopes: Vec<f64>,
    /// The change of the slopes over the last step, and that of `l1`.
    changes: Vec<f64>,
    step: f64,
}

impl Forecast {
    fn new(slopes: &[f64], start: Option<&Solution>) -> Self {
        let l1 = largest_size(slopes).min(start.map_or(f64::INFINITY, |start| start.strength.l1));
        Self { l1, slopes: slopes.to_vec(), changes: vec![0.0; slopes.len()], step: -1.0 }
    }

    fn record(&mut self, l1: f64, slopes: &[f64]) {
        if l1 < self.l1 {
            for ((change, known), &slope) in self.changes.iter_mut().zip(&mut self.slopes).zip(slopes) {
                (*change, *known) = (slope - *known, slope);
            }
            (self.step, self.l1) = (l1 - self.l1, l1);
        }
    }

    fn at(&self, l1: f64) -> Vec<f64> {
        let steps = ((l1 - self.l1) / self.step).clamp(0.0, 8.0);
        self.slopes.iter().zip(&self.changes).map(|(slope, change)| slope + steps * change).collect()
    }
}

/// Why an iteration ends early.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Halt {
    OutOfIterations,
    /// Round-off prevents progress.
    Stuck,
}

/// Linear solves left for the current fit.
pub struct Budget(pub usize);

impl Budget {
    pub fn spend(&mut self) -> Result<(), Halt> {
        crate::cancel::checkpoint();
        self.0 = self.0.checked_sub(1).ok_or(Halt::OutOfIterations)?;
        Ok(())
    }
}
