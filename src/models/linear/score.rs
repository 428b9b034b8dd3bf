//! The errors of a whole path of fits at once.

use rayon::prelude::*;

use super::fit::Fits;
use super::training::Training;
use crate::linalg::{Matrix, multiply, vectorised};
use crate::metrics::Errors;

/// Each fit's squared error on its fold's held-out rows, if that is safe and cheap without
/// visiting them.
pub(super) fn errors_from_products(training: &Training<'_>, fits: &Fits) -> Option<Vec<Errors>> {
    let block = training.held_out_moments.filter(|block| block.count > 2 * fits.support.len())?;
    let squares = training.scaling.squared_errors(block, &fits.support, &fits.coefs)?;
    Some(squares.into_iter().map(|squares| Errors::from_squares(block.count, squares)).collect())
}

/// Writes the scaled `terms` of each row as a column of `tile`.
pub(super) fn fill_tile(training: &Training<'_>, terms: &[usize], rows: &[u32], tile: &mut Matrix) {
    let (design, scaling) = (&training.statistics.design, &training.scaling);
    let mut scratch = Vec::new();
    tile.set_cols(rows.len());
    vectorised(
        #[inline(always)]
        || {
            for (k, &position) in rows.iter().enumerate() {
                let (row, out) = (design.row(position, &mut scratch), tile.col_mut(k));
                if terms.len() == row.len() {
                    scaling.apply_to_row(row, out);
                } else {
                    out.iter_mut().zip(terms).for_each(|(out, &j)| *out = scaling.apply(j, row[j]));
                }
            }
        },
    );
}

/// Each fit's errors on some rows.
pub(super) fn errors_on(training: &Training<'_>, fits: &Fits, rows: &[u32]) -> Vec<Errors> {
    let count = fits.coefs.cols();
    let terms: Vec<usize> = fits.support.iter().copied().chain([training.width()]).collect();
    let weights =
        Matrix::from_fn(
            terms.len(),
            count,
            |i, k| if i < fits.support.len() { fits.coefs[(i, k)] } else { -1.0 },
        );
    let merge = |totals: Vec<Errors>, more: Vec<Errors>| {
        totals.into_iter().zip(&more).map(|(total, more)| total.merge(more)).collect()
    };
    let of_chunk = |rows: &[u32]| {
        let mut tile = Matrix::zeros(terms.len(), 0);
        let of_tile = |rows: &[u32]| {
            fill_tile(training, &terms, rows, &mut tile);
            let errors = multiply(tile.view().transpose(), weights.view());
            (0..count)
                .map(|k| Errors::of(errors.col(k), |i| training.statistics.design.data_row(rows[i])))
                .collect()
        };
        rows.chunks(192).map(of_tile).fold(vec![Errors::default(); count], merge)
    };
    let chunks: Vec<Vec<Errors>> = rows.par_chunks(16 * 192).map(of_chunk).collect();
    chunks.into_iter().fold(vec![Errors::default(); count], merge)
}
