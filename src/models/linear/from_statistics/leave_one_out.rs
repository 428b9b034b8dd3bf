//! Exact leave-one-out from a single decomposition: a row's error is its residual over one minus
//! its leverage (Allen 1974).
//!
//! Where scales are learnt, leaving a row out also takes a small share off each term's penalty.
//! The fit is then corrected by an iteration whose error falls by that share at every step.

use rayon::prelude::*;

use super::score::Tiler;
use super::training::Training;
use crate::features::Scale;
use crate::linalg::{Matrix, axpy, dot, multiply, times, vectorised};
use crate::metrics::Tally;
use crate::models::linear::Convention;
use crate::models::statistics::Layout;
use crate::solver::{Spectrum, WideTraining};

/// Nearer to a leverage of one, the division loses too many digits.
const SMALLEST_COMPLEMENT: f64 = 1e-3;
/// What the iteration leaves of the coefficients, as a share of them.
const ACCURACY: f64 = 1e-12;

/// For each row, its error at each of the falling `alphas`, or `None` where it needs a refit.
/// Empty if the shortcut does not hold.
pub fn errors(all_rows: &Training<'_>, alphas: &[f64]) -> Vec<Option<Vec<Tally>>> {
    let Some(shortcut) = Shortcut::new(all_rows, alphas) else { return Vec::new() };
    tracing::debug!("leave-one-out errors come from the leverages");
    let rows = all_rows.statistics.splits.training(None);
    rows.par_chunks(96).flat_map_iter(|rows| shortcut.errors(rows)).collect()
}

struct Shortcut<'a> {
    all_rows: &'a Training<'a>,
    tiler: Tiler<'a>,
    spectrum: Spectrum,
    /// By alpha, the ridge weight for a row that takes nothing off it.
    shifts: Vec<f64>,
    /// By alpha and singular value, the share of the fit that the penalty removes.
    shrinkage: Matrix,
    /// Whether the penalty depends on the terms' scales, and whether on the target's.
    learns: [bool; 2],
}

impl<'a> Shortcut<'a> {
    fn new(all_rows: &'a Training<'a>, alphas: &[f64]) -> Option<Self> {
        let (model, count, is_penalised) = (all_rows.model, all_rows.scaling.count as f64, alphas[0] > 0.0);
        let learns = [model.scale != Scale::None, model.convention == Convention::Glmnet]
            .map(|learns| learns && is_penalised);
        let can_correct =
            model.intercept && model.scale != Scale::Rms && all_rows.statistics.layout == Layout::Products;
        let is_plain_ridge = model.l1_ratio == 0.0 && !model.rescale && (learns == [false; 2] || can_correct);
        if all_rows.statistics.design.is_weighted() || (is_penalised && !is_plain_ridge) {
            return None;
        }
        // Without a row at the mean, a variance is larger by this factor.
        let growth = count / (count - 1.0);
        let target_sd = all_rows.scaling.sds[all_rows.width()] * growth.sqrt();
        let shift = |&alpha: &f64| {
            model.strength(alpha, count - 1.0, target_sd).l2 * if learns[0] { growth } else { 1.0 }
        };
        let (shifts, terms): (Vec<f64>, _) = (alphas.iter().map(shift).collect(), all_rows.scaling.varying());
        let spectrum = all_rows.least_squares(&terms).spectrum(shifts[shifts.len() - 1])?;
        let shrinkage = Matrix::from_fn(shifts.len(), spectrum.values.len(), |a, k| {
            shifts[a] / (spectrum.values[k].powi(2) + shifts[a])
        });
        Some(Self { all_rows, tiler: Tiler::new(all_rows, &terms), spectrum, shifts, shrinkage, learns })
    }

    fn errors(&self, rows: &[u32]) -> Vec<Option<Vec<Tally>>> {
        let Spectrum { values, right, projections } = &self.spectrum;
        let (tile, rank) = (self.tiler.tile(rows), values.len());
        // The rows of the left singular vectors.
        let mut left = multiply(right.view().transpose(), tile.view().subcols(1, right.rows()).transpose());
        left.values_mut().iter_mut().zip(values.iter().cycle()).for_each(|(entry, value)| *entry /= value);
        let shrunk = |entry: &dyn Fn(usize, usize) -> f64| {
            multiply(self.shrinkage.view(), Matrix::from_fn(rank, rows.len(), entry).view())
        };
        let (mut errors, mut complements) =
            (shrunk(&|k, i| left[(k, i)] * projections[k]), shrunk(&|k, i| left[(k, i)].powi(2)));
        // A design that spans every direction leaves exactly nothing outside it.
        let spans_all = rank == self.all_rows.max_rank();
        let mut is_sound = vec![true; rows.len()];
        for (i, is_sound) in is_sound.iter_mut().enumerate() {
            let room = self.all_rows.max_rank() as f64 / self.all_rows.scaling.count as f64;
            let (residual, outside, floor) = match spans_all {
                true => (0.0, 0.0, 0.0),
                false => (
                    tile[(i, 0)] - dot(left.col(i), projections),
                    room - dot(left.col(i), left.col(i)),
                    SMALLEST_COMPLEMENT,
                ),
            };
            for (error, complement) in errors.col_mut(i).iter_mut().zip(complements.col_mut(i)) {
                *complement += outside;
                *error = (residual + *error) / *complement;
                *is_sound &= *complement > floor;
            }
        }
        if self.learns != [false; 2] {
            self.correct(&mut errors, &mut is_sound, &complements, &left, self.discounts(&tile));
        }
        let summarise = |i: usize| {
            let summary = |&error: &f64| self.all_rows.scorer.tally_errors(&rows[i..=i], &[error]);
            is_sound[i].then(|| errors.col(i).iter().map(summary).collect())
        };
        (0..rows.len()).map(summarise).collect()
    }

    /// Beyond this, a refit costs less than the iteration's steps would. The costs are in nanoseconds.
    fn largest_discount(&self) -> f64 {
        let (terms, rows) = (self.spectrum.right.rows() as f64, self.all_rows.scaling.count as f64);
        let refit =
            25_000.0 + terms * terms * (0.25 * terms + 0.4 * rows.sqrt() + 0.1 * self.shifts.len() as f64);
        let step = self.shifts.len() as f64 * terms * (1.2 + 0.06 * terms);
        ACCURACY.powf(1.0 / (1.0 + refit / step)).min(0.1)
    }

    /// By term and row, the share that leaving the row out takes off the term's penalty.
    fn discounts(&self, tile: &Matrix) -> Matrix {
        let (others, target_sd) =
            (self.all_rows.scaling.count as f64 - 1.0, self.all_rows.scaling.sds[self.all_rows.width()]);
        let variance_left = |z: f64, learns: bool| if learns { 1.0 - z * z / others } else { 1.0 };
        let target_parts: Vec<f64> =
            tile.col(0).iter().map(|y| 1.0 / variance_left(y / target_sd, self.learns[1]).sqrt()).collect();
        Matrix::from_fn(tile.cols() - 1, tile.rows(), |j, i| {
            1.0 - variance_left(tile[(i, j + 1)], self.learns[0]) * target_parts[i]
        })
    }

    /// With `A` the other rows' cross-products plus the shift `λ`, and `e` the discounts, the
    /// coefficients change by the sum over k ≥ 1 of `(λ·A⁻¹·diag(e))ᵏ` times themselves. `A⁻¹` is
    /// `W + u·uᵀ/complement`, where `W` is that of all rows and `u` is `W` times the row.
    fn correct(
        &self,
        errors: &mut Matrix,
        is_sound: &mut [bool],
        complements: &Matrix,
        left: &Matrix,
        mut discounts: Matrix,
    ) {
        let (Spectrum { values, right, projections }, mut largest) = (&self.spectrum, 0.0f64);
        let allowed = self.largest_discount();
        for (i, is_sound) in is_sound.iter_mut().enumerate() {
            *is_sound &= discounts.col(i).iter().all(|discount| discount.abs() <= allowed);
            if !*is_sound {
                discounts.col_mut(i).fill(0.0);
            }
            largest = discounts.col(i).iter().fold(largest, |largest, discount| largest.max(discount.abs()));
        }
        let (rank, count) = (values.len(), is_sound.len());
        for (a, &shift) in self.shifts.iter().enumerate() {
            let inverses: Vec<f64> = values.iter().map(|value| value / (value * value + shift)).collect();
            let (of_rows, of_target) =
                (|k, i| inverses[k] * left[(k, i)], |k, _| inverses[k] * projections[k]);
            let influences = multiply(right.view(), Matrix::from_fn(rank, count, of_rows).view());
            let whole = multiply(right.view(), Matrix::from_fn(rank, 1, of_target).view());
            let fitted_shares = times(&inverses, values);
            let mut changes = Matrix::from_fn(right.rows(), count, |j, i| {
                whole[(j, 0)] - errors[(a, i)] * influences[(j, i)]
            });
            let mut bound = 1.0;
            loop {
                let entries = changes.values_mut().iter_mut().zip(discounts.values());
                vectorised!(entries.for_each(|(change, discount)| *change *= discount));
                let amounts: Vec<f64> = (0..count)
                    .map(|i| shift * dot(influences.col(i), changes.col(i)) / complements[(a, i)])
                    .collect();
                (0..count).for_each(|i| errors[(a, i)] -= amounts[i]);
                bound *= largest;
                if bound * largest < ACCURACY {
                    break;
                }
                // λ·W is the identity, less the share of each singular direction that is fitted.
                let mut fitted = multiply(right.view().transpose(), changes.view());
                for column in fitted.values_mut().chunks_mut(rank) {
                    column.iter_mut().zip(&fitted_shares).for_each(|(entry, share)| *entry *= share);
                }
                axpy(changes.values_mut(), -1.0, multiply(right.view(), fitted.view()).values());
                (0..count).for_each(|i| axpy(changes.col_mut(i), amounts[i], influences.col(i)));
            }
        }
    }
}
