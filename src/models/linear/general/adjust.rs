//! `rescale` and `relax`, for the general solvers.

use super::lane::LaneProblem;
use crate::linalg::{Bands, dot};
use crate::solver::{Solution, Status};

impl LaneProblem<'_> {
    /// Applies `rescale`, and gives one solution per value of `relax`.
    pub fn adjusted(&self, x: &Bands, mut solution: Solution) -> Vec<Solution> {
        let (total, relax) =
            (if self.model.rescale { self.total_weight() } else { 0.0 }, self.training.work.variants);
        if self.model.rescale {
            let scaled = &self.terms.standardiser;
            let mean_fit = |solution: &Solution| {
                dot(&x.combine(&solution.columns, &solution.coefs), &self.weights) / total
            };
            let before = mean_fit(&solution);
            for (b, &k) in
                solution.coefs.iter_mut().zip(&solution.columns).filter(|(_, k)| **k < self.terms.count())
            {
                *b *= 1.0
                    + solution.penalty.l2 * self.factors[k]
                        / (total * (self.terms.spreads[scaled.terms[k]] * scaled.inverse_scales[k]).powi(2));
            }
            let shift = before - mean_fit(&solution);
            if self.model.intercept {
                solution.columns.push(self.terms.count());
                solution.coefs.push(shift);
            }
        }
        if relax.is_empty() {
            return vec![solution];
        }
        let mut factors: Vec<f64> =
            self.factors.iter().map(|&factor| if factor == 0.0 { 0.0 } else { f64::INFINITY }).collect();
        solution.columns.iter().for_each(|&k| factors[k] = 0.0);
        let free = self.solver(x, &factors).unpenalised().clone();
        let blend = |&share: &f64| {
            let mut coefs = std::collections::BTreeMap::new();
            for (part, share) in [(&solution, share), (&free, 1.0 - share)] {
                part.columns
                    .iter()
                    .zip(&part.coefs)
                    .for_each(|(&k, b)| *coefs.entry(k).or_insert(0.0) += share * b);
            }
            let (columns, coefs) = coefs.into_iter().unzip();
            Solution {
                columns,
                coefs,
                penalty: solution.penalty,
                status: Status {
                    converged: solution.status.converged && (free.status.converged || share == 1.0),
                    ..solution.status
                },
            }
        };
        relax.iter().map(blend).collect()
    }
}
