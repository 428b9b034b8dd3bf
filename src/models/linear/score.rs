//! The errors of a whole path of fits at once.

use rayon::prelude::*;

use super::fit::Fits;
use super::training::Training;
use crate::features::{Design, error_weights};
use crate::linalg::{Matrix, multiply_staircase};
use crate::metrics::Errors;

/// Each fit's squared error on its fold's held-out rows, if that is safe and cheap without
/// visiting them.
pub(super) fn errors_from_products(training: &Training<'_>, fits: &Fits) -> Option<Vec<Errors>> {
    let block = training.held_out_moments.filter(|block| block.count > 2 * fits.support.len())?;
    let squares = training.scaling.squared_errors(block, &fits.support, &fits.coefs)?;
    Some(squares.into_iter().map(|squares| Errors::from_squares(block.weight, squares)).collect())
}

/// Gathers rows of the scaled target, followed by some scaled terms.
pub(super) struct Tiler<'a> {
    design: &'a Design<'a>,
    /// Each one's index, origin, offset and inverse scale.
    columns: Vec<(usize, f64, f64, f64)>,
}

impl<'a> Tiler<'a> {
    pub fn new(training: &'a Training<'_>, terms: &[usize]) -> Self {
        let scaling = &training.scaling;
        let column = |&j: &usize| (j, scaling.origin[j], scaling.offset[j], scaling.inverse_scales[j]);
        Self {
            design: &training.statistics.design,
            columns: [training.width()].iter().chain(terms).map(column).collect(),
        }
    }

    pub fn tile(&self, rows: &[u32]) -> Matrix {
        let (mut tile, mut scratch) = (Matrix::zeros(self.columns.len(), rows.len()), Vec::new());
        for (k, &position) in rows.iter().enumerate() {
            let row = self.design.row(position, &mut scratch);
            for (out, &(j, origin, offset, inverse)) in tile.col_mut(k).iter_mut().zip(&self.columns) {
                *out = (row[j] - origin - offset) * inverse;
            }
        }
        Matrix::copy_of(tile.view().transpose())
    }
}

/// Each fit's errors on some rows.
pub(super) fn errors_on(training: &Training<'_>, fits: &Fits, rows: &[u32]) -> Vec<Errors> {
    let count = fits.coefs.cols();
    let (tiler, weights) = (Tiler::new(training, &fits.support), error_weights(&fits.coefs));
    let merge = |totals: Vec<Errors>, more: Vec<Errors>| {
        totals.into_iter().zip(&more).map(|(total, more)| total.merge(more)).collect()
    };
    let of_chunk = |rows: &[u32]| {
        let of_tile = |rows: &[u32]| {
            let errors = multiply_staircase(tiler.tile(rows).view(), &weights);
            (0..count)
                .map(|k| {
                    Errors::of(training.statistics.data, errors.col(k), |i| {
                        training.statistics.design.data_row(rows[i])
                    })
                })
                .collect()
        };
        rows.chunks(168).map(of_tile).fold(vec![Errors::default(); count], merge)
    };
    let chunks: Vec<Vec<Errors>> = rows.par_chunks(16 * 168).map(of_chunk).collect();
    chunks.into_iter().fold(vec![Errors::default(); count], merge)
}
