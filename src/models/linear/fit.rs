//! Linear fits: on scaled terms while they are scored, in original units once they are kept.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::training::Training;
use crate::features::Design;
use crate::linalg::{Matrix, axpy, dot, exact_residual, vectorised};
use crate::metrics::Errors;
use crate::models::family::in_chunks;
use crate::models::{Predict, Rank};
use crate::solver::Status;

/// `x ← (XᵀX)⁻¹x`.
pub(super) type Inverse = Box<dyn Fn(&mut [f64]) + Send + Sync>;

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
            for _ in 0..2 {
                if polish(training, &self.support, inverse, &mut intercept, &mut coefs) < 1e-11 {
                    break;
                }
            }
        }

        Fit::new(intercept, self.support.iter().copied().zip(coefs), scaling.spreads())
    }
}

/// One step of iterative refinement, with residuals of the raw data in extended precision.
/// Returns the step's size beside the coefficients'.
fn polish(
    training: &Training<'_>,
    support: &[usize],
    inverse: &Inverse,
    intercept: &mut f64,
    coefs: &mut [f64],
) -> f64 {
    let (design, scaling, width) = (&training.statistics.design, &training.scaling, training.width());
    let mut dense = vec![0.0; width];
    support.iter().zip(&*coefs).for_each(|(&j, &b)| dense[j] = b);
    let sums_over = |rows: &[u32]| {
        let (mut sums, mut scratch) = (vec![0.0; width + 1], Vec::new());
        for &position in rows {
            let row = design.row(position, &mut scratch);
            let residual =
                design.weight(position) * exact_residual(row[width], *intercept, &row[..width], &dense);
            vectorised(
                #[inline(always)]
                || {
                    sums[..width]
                        .iter_mut()
                        .zip(row)
                        .zip(&scaling.origin)
                        .for_each(|((sum, x), origin)| *sum += (x - origin) * residual)
                },
            );
            sums[width] += residual;
        }
        sums
    };
    let mut sums = vec![0.0; width + 1];
    let parts: Vec<Vec<f64>> =
        training.statistics.splits.training(training.fold).par_chunks(2048).map(sums_over).collect();
    parts.iter().for_each(|part| axpy(&mut sums, 1.0, part));
    let mut step: Vec<f64> = support
        .iter()
        .map(|&j| (sums[j] - scaling.offset[j] * sums[width]) * scaling.inverse_scales[j])
        .collect();
    inverse(&mut step);
    if training.model.intercept {
        *intercept += sums[width] / scaling.weight;
    }
    let (mut moved, mut size) = (0.0, f64::MIN_POSITIVE);
    for ((&j, b), step) in support.iter().zip(coefs).zip(step) {
        let change = step * scaling.inverse_scales[j];
        *b += change;
        *intercept -= change * (scaling.origin[j] + scaling.offset[j]);
        moved += change.abs() * scaling.sds[j];
        size += b.abs() * scaling.sds[j];
    }
    moved / size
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
