//! The Newton step by conjugate gradients (Dembo and Steihaug 1983), for more unknowns than a factor suits.

use super::Newton;
use super::direction::Step;
use super::pass::{Purpose, Section};
use crate::linalg::{ConjugateGradients, SlicedEll, axpy, times};
use crate::solver::strategy::FEWEST_SLICED_ITERATIONS;
use crate::solver::{Solution, Strength};

/// In one step.
const MOST_ITERATIONS: usize = 500;

#[derive(Default)]
pub(super) struct Iterative {
    /// What is added to the Hessian's diagonal, as a share of it.
    pub damping: f64,
    /// How many unknowns the last step had.
    pub last_size: usize,
    /// By output, a copy of the sparse columns in play. Empty until the steps get long.
    copies: Vec<SlicedEll>,
}

impl Iterative {
    /// Damps the next step more if the last had to be cut short, and less if not.
    pub fn adapt(&mut self, was_cut: bool) {
        self.damping = if was_cut { (10.0 * self.damping).max(1e-4) } else { self.damping / 4.0 };
    }
}

impl Newton<'_> {
    /// The Hessian on some rising `unknowns`, times a `direction`.
    pub(super) async fn multiply(&mut self, unknowns: &[usize], direction: Vec<f64>) -> Vec<f64> {
        let used = Solution { columns: unknowns.to_vec(), coefs: direction, ..Solution::default() };
        self.pass(Purpose::Curve, used, unknowns.to_vec()).await.products
    }

    /// The Hessian's diagonal entry if all rows had the mean curvature, given the `totals` by output.
    pub(super) fn typical_diagonal(&self, totals: &[f64], unknown: usize) -> f64 {
        totals[unknown / self.problem.x.cols()] / self.total_weight * self.lengths[unknown].powi(2)
    }

    /// The Hessian on the copied columns, times a `direction`.
    fn multiply_on_copies(&mut self, mut direction: &[f64]) -> Vec<f64> {
        let (rows, copies) = (self.problem.x.rows(), &self.iterative.copies);
        let mut scores = vec![0.0; rows * copies.len()];
        for (part, scores) in copies.iter().zip(scores.chunks_mut(rows)) {
            part.add_to(scores, direction);
            direction = &direction[part.columns()..];
        }
        Section::serve_all(self.problem, Purpose::Curve, &mut self.state, &mut scores);
        copies.iter().zip(scores.chunks(rows)).flat_map(|(part, scores)| part.correlate(scores)).collect()
    }

    /// On the rising `active` unknowns. It shrinks the residual by `accuracy`, and leaves it to the line
    /// search to stop whatever crosses zero.
    pub(super) async fn by_conjugate_gradients(
        &mut self,
        active: Vec<usize>,
        strength: Strength,
        accuracy: f64,
    ) -> Step {
        let (problem, is_copied) = (self.problem, !self.iterative.copies.is_empty());
        let (mut step, slopes) = self.start(active, strength);
        for ((k, copy), sparse) in
            self.iterative.copies.iter_mut().enumerate().zip(problem.x.as_sparse().into_iter().cycle())
        {
            let columns = problem.part(&step.unknowns, k).1;
            copy.refill(sparse, &columns, |j| problem.unit(j), &problem.response.weights);
        }
        let totals = problem.total_curvatures(&self.state);
        // What is added to each diagonal entry, and the Jacobi preconditioner.
        let diagonal = |&unknown: &usize| {
            let entry = self.typical_diagonal(&totals, unknown);
            let added = strength.l2 * self.factors[unknown] + self.iterative.damping * entry;
            (added, 1.0 / (entry + added + 1e-280))
        };
        let (added, inverses): (Vec<f64>, Vec<f64>) = step.unknowns.iter().map(diagonal).unzip();
        let (mut search, mut goal) = (ConjugateGradients::new(slopes), None);
        for iteration in 0..MOST_ITERATIONS {
            crate::cancel::checkpoint();
            if iteration == FEWEST_SLICED_ITERATIONS && problem.x.is_sparse() {
                self.iterative.copies.resize_with(problem.loss.outputs(), SlicedEll::default);
            }
            search.turn(times(&search.residual, &inverses));
            if search.energy <= *goal.get_or_insert(accuracy * accuracy * search.energy) {
                break;
            }
            let mut image = if is_copied {
                self.multiply_on_copies(&search.direction)
            } else {
                self.multiply(&step.unknowns, search.direction.clone()).await
            };
            axpy(&mut image, 1.0, &times(&added, &search.direction));
            if search.advance(&mut step.changes, &image).is_none() {
                break;
            }
        }
        step
    }
}
