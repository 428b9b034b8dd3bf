//! Exact leave-one-out from a single decomposition: a row's error is its residual over one minus
//! its leverage.

use rayon::prelude::*;

use super::Convention;
use super::score::Tiler;
use super::training::Training;
use crate::features::Scale;
use crate::linalg::{Matrix, dot, multiply};
use crate::metrics::Errors;
use crate::solver::WideTraining;

/// Nearer to a leverage of one, the division loses too many digits.
const SMALLEST_COMPLEMENT: f64 = 1e-3;

/// For each row, its error at each of the falling `alphas`, or `None` where it needs a refit.
/// Empty if the shortcut does not hold.
pub(super) fn errors(all_rows: &Training<'_>, alphas: &[f64]) -> Vec<Option<Vec<Errors>>> {
    let (model, count) = (all_rows.model, all_rows.scaling.count);
    // A penalty must not depend on what is learnt from the row that is left out.
    let is_fixed = model.l1_ratio == 0.0
        && model.scale == Scale::None
        && model.convention != Convention::Glmnet
        && !model.rescale;
    if all_rows.statistics.design.is_weighted() || (alphas[0] > 0.0 && !is_fixed) {
        return Vec::new();
    }
    let shifts: Vec<f64> =
        alphas.iter().map(|&alpha| model.penalty(alpha, (count - 1) as f64, 1.0).l2).collect();
    let terms = all_rows.scaling.varying();
    let Some(spectrum) = all_rows.least_squares(&terms).spectrum(shifts[shifts.len() - 1]) else {
        return Vec::new();
    };
    let rank = spectrum.values.len();
    let to_left = Matrix::from_fn(terms.len(), rank, |j, k| spectrum.right[(j, k)] / spectrum.values[k]);
    let shrinkage =
        Matrix::from_fn(shifts.len(), rank, |a, k| shifts[a] / (spectrum.values[k].powi(2) + shifts[a]));
    let unexplained = Matrix::from_fn(shifts.len(), rank, |a, k| shrinkage[(a, k)] * spectrum.projections[k]);
    // A design that spans every direction leaves exactly nothing outside it.
    let spans_all = rank == all_rows.max_rank();
    let tiler = Tiler::new(all_rows, &terms);
    let of_rows = |rows: &[u32]| {
        let tile = tiler.tile(rows);
        let left = multiply(to_left.view().transpose(), tile.view().subcols(1, terms.len()).transpose());
        let residuals = multiply(unexplained.view(), left.view());
        let complements =
            multiply(shrinkage.view(), Matrix::from_fn(rank, rows.len(), |k, i| left[(k, i)].powi(2)).view());
        let of_row = |i: usize| {
            let (residual, complement, floor) = match spans_all {
                true => (0.0, 0.0, 0.0),
                false => (
                    tile[(i, 0)] - dot(left.col(i), &spectrum.projections),
                    all_rows.max_rank() as f64 / count as f64 - dot(left.col(i), left.col(i)),
                    SMALLEST_COMPLEMENT,
                ),
            };
            let at_shift = |a: usize| {
                let complement = complement + complements[(a, i)];
                (complement > floor).then(|| {
                    Errors::of(
                        all_rows.statistics.data,
                        &[(residual + residuals[(a, i)]) / complement],
                        |_| all_rows.statistics.design.data_row(rows[i]),
                    )
                })
            };
            (0..shifts.len()).map(at_shift).collect()
        };
        (0..rows.len()).map(of_row).collect::<Vec<_>>()
    };
    all_rows.statistics.splits.training(None).par_chunks(256).flat_map_iter(of_rows).collect()
}
