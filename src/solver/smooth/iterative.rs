//! The Newton step by conjugate gradients, for more unknowns than a factor suits.

use super::SmoothPath;
use super::direction::Step;
use super::factored::Factored;
use super::hessian::Hessian;
use super::pass::Purpose;
use super::rows::Section;
use crate::linalg::{Bundles, Conjugate};
use crate::solver::Penalty;

/// In one step.
const MOST_ITERATIONS: usize = 500;
/// After a step of so many, copying the sparse columns pays.
const LONG_STEP: usize = 24;

impl SmoothPath<'_> {
    /// Makes the blocks those of the rising `face`: each class's own part of the Hessian, factored.
    /// There are none if a part is too large or too near singular for that to pay.
    fn update_blocks(&mut self, face: &[usize], penalty: Penalty) {
        let problem = self.problem;
        let parts: Vec<&[usize]> = (0..problem.outputs()).map(|k| &face[problem.part(face, k).0]).collect();
        let largest = self.most_factored.min(problem.x.rows() / 3);
        // Steps that fail point to dependent unknowns, which damping handles and these factors do not.
        if problem.x.is_sparse() || self.damping > 1e-3 || parts.iter().any(|part| part.len() > largest) {
            return self.blocks.clear();
        }
        if self.blocks.is_empty() || self.block_uses > face.len() / 8 {
            let is_rough = self.rounds(face.len());
            self.blocks.resize_with(parts.len(), Factored::default);
            for (block, part) in self.blocks.iter_mut().zip(&parts) {
                block.hessian = Hessian::at(&problem, &self.state.curvature, is_rough);
                block.hessian.learn(&problem, part);
                block.renew(part, penalty.l2, &self.factors);
            }
            self.block_uses = 0;
        }
        for (block, part) in self.blocks.iter_mut().zip(parts) {
            let entering = block.narrow_to(part.to_vec(), &mut self.marks, penalty.l2, &self.factors);
            block.hessian.learn(&problem, &block.hessian.missing(&entering));
            block.append(&entering, &self.factors, |_, _, _| true);
        }
        if self.blocks.iter().any(|block| block.is_too_rough(|| 0)) {
            self.stop_rounding();
            self.update_blocks(face, penalty);
        }
    }

    /// The Hessian on the bundled columns, times a `direction`.
    fn curve(&mut self, mut direction: &[f64]) -> Vec<f64> {
        let rows = self.problem.x.rows();
        let mut scores = vec![0.0; rows * self.bundles.len()];
        for (part, scores) in self.bundles.iter().zip(scores.chunks_mut(rows)) {
            part.add_to(scores, direction);
            direction = &direction[part.columns()..];
        }
        Section::split(self.problem, &mut self.state).for_each(|whole| whole.curve(0..rows, &mut scores));
        let products =
            self.bundles.iter().zip(scores.chunks(rows)).map(|(part, scores)| part.correlate(scores));
        products.collect::<Vec<_>>().concat()
    }

    /// Shrinks the residual by `accuracy`. The line search stops whatever crosses zero.
    pub(super) async fn by_conjugate_gradients(
        &mut self,
        face: Vec<usize>,
        penalty: Penalty,
        accuracy: f64,
    ) -> Step {
        self.update_blocks(&face, penalty);
        let problem = self.problem;
        let (mut step, slopes) = self.start(face, penalty);
        if let Some(sparse) = problem.x.as_sparse() {
            for (k, bundles) in self.bundles.iter_mut().enumerate() {
                bundles.refill(
                    sparse,
                    &problem.part(&step.unknowns, k).1,
                    |j| problem.unit(j),
                    problem.weights,
                );
            }
        }
        let typical = problem.mean_curvatures(&self.state.curvature);
        let diagonal = |unknown: usize| typical[unknown / problem.x.cols()] * self.lengths[unknown].powi(2);
        let diagonal: Vec<f64> = step.unknowns.iter().copied().map(diagonal).collect();
        let ridges: Vec<f64> = step
            .unknowns
            .iter()
            .zip(&diagonal)
            .map(|(&unknown, entry)| penalty.l2 * self.factors[unknown] + self.damping * entry)
            .collect();
        let inverses: Vec<f64> =
            diagonal.iter().zip(&ridges).map(|(entry, ridge)| 1.0 / (entry + ridge + 1e-280)).collect();
        let places_of = |block: &Factored| {
            block.unknowns.iter().filter_map(|unknown| step.unknowns.binary_search(unknown).ok()).collect()
        };
        let places: Vec<Vec<usize>> = self.blocks.iter().map(places_of).collect();
        let (mut search, mut goal) = (Conjugate::new(slopes), None);
        let is_bundled = !self.bundles.is_empty();
        for iteration in 0..MOST_ITERATIONS {
            if iteration == LONG_STEP && problem.x.is_sparse() {
                self.bundles.resize_with(problem.outputs(), Bundles::default);
            }
            let residual = &search.residual;
            let mut next: Vec<f64> =
                residual.iter().zip(&inverses).map(|(residual, inverse)| residual * inverse).collect();
            for (block, places) in self.blocks.iter().zip(&places) {
                let solved =
                    block.solve(&places.iter().map(|&place| residual[place]).collect::<Vec<_>>(), &[], 1.0);
                places.iter().zip(solved).for_each(|(&place, entry)| next[place] = entry);
            }
            self.block_uses += 1;
            search.turn(next);
            if search.energy <= *goal.get_or_insert(accuracy * accuracy * search.energy) {
                break;
            }

            let mut image = if is_bundled {
                self.curve(&search.direction)
            } else {
                let used = (step.unknowns.clone(), search.direction.clone());
                self.pass(Purpose::Curve, used, step.unknowns.clone()).await.products
            };
            image
                .iter_mut()
                .zip(&ridges)
                .zip(&search.direction)
                .for_each(|((image, ridge), entry)| *image += ridge * entry);
            if search.advance(&mut step.changes, &image).is_none() {
                break;
            }
        }
        step
    }
}
