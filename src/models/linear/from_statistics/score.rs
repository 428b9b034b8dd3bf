//! The errors of a whole path of fits at once.

use rayon::prelude::*;

use super::fits::Fits;
use super::training::Training;
use crate::features::{Design, Moments, Shift, error_weights};
use crate::linalg::{Matrix, multiply_staircase};
use crate::metrics::Tally;

/// Each fit's squared error on its fold's held-out rows, if that is safe and cheap without
/// visiting them.
pub fn errors_from_products(training: &Training<'_>, fits: &Fits) -> Option<Vec<Tally>> {
    let is_worthwhile =
        |block: &&Moments| training.scorer.needs_only_squares() && block.count > 2 * fits.support.len();
    let block = training.held_out_moments.filter(is_worthwhile)?;
    let squares = training.scaling.squared_errors(block, &fits.support, &fits.coefs)?;
    Some(squares.into_iter().map(|squares| Tally::from_squares(block.weight, squares)).collect())
}

/// Gathers rows of the scaled target, followed by some scaled terms.
pub struct Tiler<'a> {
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
pub fn errors_on(training: &Training<'_>, fits: &Fits, rows: &[u32]) -> Vec<Tally> {
    let (tiler, weights) = (Tiler::new(training, &fits.support), error_weights(&fits.coefs));
    let of_tile = |rows: &[u32]| {
        let errors = multiply_staircase(tiler.tile(rows).view(), &weights);
        (0..errors.cols()).map(|k| training.scorer.tally_errors(rows, errors.col(k))).collect()
    };
    let merge = |mut totals: Vec<Tally>, more: Vec<Tally>| {
        totals.iter_mut().zip(&more).for_each(|(total, more)| total.merge(more));
        totals
    };
    let chunks = rows.par_chunks(16 * 168).filter_map(|rows| rows.chunks(168).map(of_tile).reduce(merge));
    chunks.collect::<Vec<_>>().into_iter().reduce(merge).unwrap_or_default()
}
