//! The errors of a whole path of fits at once.

use rayon::prelude::*;

use super::fit::Fits;
use super::training::Training;
use crate::features::{Design, Shift, error_weights};
use crate::linalg::{Matrix, multiply_staircase};
use crate::metrics::{Errors, mean_target};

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
    shifts: Vec<Shift>,
}

impl<'a> Tiler<'a> {
    pub fn new(training: &'a Training<'_>, terms: &[usize]) -> Self {
        let shifts = [training.width()].iter().chain(terms).map(|&j| training.scaling.shift(j)).collect();
        Self { design: &training.statistics.design, shifts }
    }

    pub fn tile(&self, rows: &[u32]) -> Matrix {
        let mut tile = Matrix::blank(rows.len(), self.shifts.len());
        self.design.scaled_columns(rows, &self.shifts, &mut tile);
        tile
    }
}

/// Each fit's errors on some rows.
pub(super) fn errors_on(training: &Training<'_>, fits: &Fits, rows: &[u32]) -> Vec<Errors> {
    let count = fits.coefs.cols();
    let (tiler, weights) = (Tiler::new(training, &fits.support), error_weights(&fits.coefs));
    let (data, design) = (training.statistics.data, &training.statistics.design);
    // A single holdout's standard errors come from its rows.
    let centre = (training.statistics.splits.count() == 1)
        .then(|| mean_target(data, rows.iter().map(|&row| design.data_row(row))));
    let merge = |totals: Vec<Errors>, more: Vec<Errors>| {
        totals.into_iter().zip(&more).map(|(total, more)| total.merge(more)).collect()
    };
    let of_chunk = |rows: &[u32]| {
        let of_tile = |rows: &[u32]| {
            let errors = multiply_staircase(tiler.tile(rows).view(), &weights);
            (0..count)
                .map(|k| Errors::about(data, errors.col(k), |i| design.data_row(rows[i]), centre))
                .collect()
        };
        rows.chunks(168).map(of_tile).fold(vec![Errors::default(); count], merge)
    };
    let chunks: Vec<Vec<Errors>> = rows.par_chunks(16 * 168).map(of_chunk).collect();
    chunks.into_iter().fold(vec![Errors::default(); count], merge)
}
