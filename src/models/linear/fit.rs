//! Linear fits: on scaled terms while they are scored, in original units once they are kept.

use serde::{Deserialize, Serialize};

use super::refinement::{Inverse, refine};
use super::training::Training;
use crate::features::Design;
use crate::linalg::{Matrix, dot, exact_residual};
use crate::metrics::Errors;
use crate::models::family::in_chunks;
use crate::models::{Predict, Rank};
use crate::solver::Status;

/// One training set's fits along a path.
#[derive(Default)]
pub(super) struct Fits {
    /// The terms that any of them uses.
    pub support: Vec<usize>,
    /// A column per fit, a row per term of the support.
    pub coefs: Matrix,
    pub statuses: Vec<Status>,
    /// If the solver came by them more cheaply than by coefficients.
    pub held_out: Option<Vec<Errors>>,
    /// For an unpenalised fit.
    pub deficiency: Option<Rank>,
    pub inverse: Option<Inverse>,
    /// The fits that are least squares on their own non-zero terms, and need refinement.
    pub ill_conditioned_subsets: Vec<usize>,
}

impl Fits {
    /// Fit `k`, in original units.
    pub fn keep(&self, k: usize, training: &Training<'_>, is_unpenalised: bool) -> Fit {
        let scaling = &training.scaling;
        let mut coefs: Vec<f64> =
            self.support.iter().zip(self.coefs.col(k)).map(|(&j, b)| b * scaling.inverse_scales[j]).collect();
        let (origins, target): (Vec<f64>, _) =
            (self.support.iter().map(|&j| scaling.origin[j]).collect(), training.width());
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

/// A linear model in the data's own units.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Fit {
    pub intercept: f64,
    /// The terms whose coefficient is not zero, in rising order.
    pub terms: Vec<usize>,
    pub coefs: Vec<f64>,
    /// Those terms' standard deviations on the training rows; about 0 without an intercept.
    pub sds: Vec<f64>,
}

impl Fit {
    /// From terms with their coefficients, and every term's standard deviation.
    pub(super) fn new(intercept: f64, coefs: impl Iterator<Item = (usize, f64)>, sds: &[f64]) -> Self {
        let mut nonzero: Vec<(usize, f64)> = coefs.collect();
        nonzero.retain(|&(_, b)| b != 0.0);
        nonzero.sort_unstable_by_key(|&(j, _)| j);
        let (terms, coefs): (Vec<usize>, Vec<f64>) = nonzero.into_iter().unzip();
        Self { intercept, sds: terms.iter().map(|&j| sds[j]).collect(), terms, coefs }
    }

    /// A coefficient for every term.
    pub fn dense(&self, width: usize) -> Vec<f64> {
        let mut dense = vec![0.0; width];
        self.terms.iter().zip(&self.coefs).for_each(|(&j, &b)| dense[j] = b);
        dense
    }
}

impl Predict for Fit {
    fn predict(&self, design: &Design<'_>, positions: &[u32]) -> Vec<f64> {
        let (dense, density) = (self.dense(design.width()), design.density());
        in_chunks(
            positions,
            ((1 << 18) as f64 / (density * dense.len() as f64 + 1.0)) as usize + 1,
            |positions| {
                let mut scratch = Vec::new();
                let of_row = |&position: &u32| {
                    let mut sum = 0.0;
                    if density < 0.25 {
                        design.for_each_nonzero(position, &mut scratch, |j, value| sum += dense[j] * value);
                    } else {
                        sum = dot(&dense, design.row(position, &mut scratch));
                    }
                    self.intercept + sum
                };
                positions.iter().map(of_row).collect()
            },
        )
    }

    fn suits(&self, width: usize, outputs: usize) -> bool {
        outputs == 1 && self.terms.len() == self.coefs.len() && self.terms.iter().all(|&j| j < width)
    }

    fn coefficients(&self) -> Vec<(Option<usize>, &Self)> {
        vec![(None, self)]
    }
}
