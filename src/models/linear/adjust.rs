//! Undoes part of a penalised fit's shrinkage: `rescale` and `relax`.

use super::fit::Fits;
use super::refit::Refit;
use super::training::Training;
use crate::linalg::Matrix;
use crate::solver::Status;

impl Fits {
    /// One fit per alpha becomes one per alpha and value of `relax`, if there are any.
    pub(super) fn adjusted(mut self, training: &Training<'_>, alphas: &[f64], relax: &[f64]) -> Self {
        if training.model.rescale {
            for (k, &alpha) in alphas.iter().enumerate() {
                let l2 = training.penalty(alpha).l2;
                self.coefs
                    .col_mut(k)
                    .iter_mut()
                    .zip(&self.support)
                    .for_each(|(b, &j)| *b *= training.scaling.unshrinking(j, l2));
            }
        }
        if relax.is_empty() {
            return self;
        }
        let mut refit = Refit::new(training, &self.support);
        let (mut coefs, mut statuses) =
            (Matrix::zeros(self.support.len(), alphas.len() * relax.len()), Vec::new());
        for (k, &status) in self.statuses.iter().enumerate() {
            let penalised = self.coefs.col(k);
            let (free, refitted) =
                refit.solve(&(0..penalised.len()).filter(|&i| penalised[i] != 0.0).collect::<Vec<_>>());
            for &share in relax {
                let blends = penalised
                    .iter()
                    .zip(&free)
                    .map(|(penalised, free)| share * penalised + (1.0 - share) * free);
                coefs.col_mut(statuses.len()).iter_mut().zip(blends).for_each(|(b, blend)| *b = blend);
                statuses.push(Status {
                    unstable: status.unstable || (refitted.unstable && share < 1.0),
                    ..status
                });
            }
        }
        Self { coefs, statuses, inverse: None, ..self }
    }
}
