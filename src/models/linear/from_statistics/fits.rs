//! A path's fits on scaled terms, until they are kept in the data's own units.

use super::refinement::{Inverse, refine};
use super::refit::Refit;
use super::training::Training;
use crate::linalg::{Matrix, exact_residual, indices_where, pick, times};
use crate::metrics::Tally;
use crate::models::Rank;
use crate::models::linear::fit::{Fit, blend};
use crate::solver::{Solution, Status};

/// One training set's fits along a path.
#[derive(Default)]
pub struct Fits {
    /// The terms that any of them uses.
    pub support: Vec<usize>,
    /// A column per fit, a row per term of the support.
    pub coefs: Matrix,
    pub statuses: Vec<Status>,
    /// If the solver came by them more cheaply than by coefficients.
    pub held_out: Option<Vec<Tally>>,
    /// For an unpenalised fit.
    pub deficiency: Option<Rank>,
    pub inverse: Option<Inverse>,
    /// The fits that are least squares on their own non-zero terms, and need refinement.
    pub ill_conditioned_subsets: Vec<usize>,
}

impl Fits {
    pub fn of_path(solutions: &[Solution], width: usize) -> Self {
        let (support, coefs) = Solution::stack(solutions, width);
        let statuses = solutions.iter().map(|solution| solution.status).collect();
        Self { support, coefs, statuses, ..Self::default() }
    }

    /// Undoes part of the shrinkage. One fit per alpha becomes one per alpha and value of `relax`, if there are any.
    pub fn adjusted(mut self, training: &Training<'_>, alphas: &[f64], relax: &[f64]) -> Self {
        for (k, &alpha) in alphas.iter().enumerate().filter(|_| training.model.rescale) {
            let (l2, coefs) = (training.strength(alpha).l2, self.coefs.col_mut(k));
            coefs.iter_mut().zip(&self.support).for_each(|(b, &j)| *b *= training.scaling.unshrinking(j, l2));
        }
        if relax.is_empty() {
            return self;
        }
        let (mut refit, mut statuses) = (Refit::new(training, &self.support), Vec::new());
        let mut coefs = Matrix::zeros(self.support.len(), alphas.len() * relax.len());
        for (k, &status) in self.statuses.iter().enumerate() {
            let penalised = self.coefs.col(k);
            let (free, refitted) = refit.solve(&indices_where(penalised.len(), |i| penalised[i] != 0.0));
            for &share in relax {
                blend(share, penalised, &free, coefs.col_mut(statuses.len()));
                statuses.push(Status {
                    unstable: status.unstable || (refitted.unstable && share < 1.0),
                    ..status
                });
            }
        }
        Self { coefs, statuses, inverse: None, ..self }
    }

    /// Fit `k`, in original units.
    pub fn keep(&self, k: usize, training: &Training<'_>, is_unpenalised: bool) -> Fit {
        let scaling = &training.scaling;
        let mut coefs = times(self.coefs.col(k), &pick(&scaling.inverse_scales, &self.support));
        let (origins, target) = (pick(&scaling.origin, &self.support), training.width());
        let offset: f64 = self.support.iter().zip(&coefs).map(|(&j, b)| scaling.offset[j] * b).sum();
        let mut intercept =
            exact_residual(scaling.origin[target], offset - scaling.offset[target], &origins, &coefs);
        if let Some(inverse) = self.inverse.as_ref().filter(|_| is_unpenalised) {
            refine(training, &self.support, inverse, &mut intercept, &mut coefs);
        }
        let mut fit = Fit::new(intercept, self.support.iter().copied().zip(coefs), scaling.spreads());
        if self.ill_conditioned_subsets.contains(&k)
            && let Some(inverse) = training.inverse_on(&fit.terms)
        {
            refine(training, &fit.terms, &inverse, &mut fit.intercept, &mut fit.coefs);
        }
        fit
    }
}
