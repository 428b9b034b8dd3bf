//! Turns a dataset's columns into the terms that models see, and learns their scaling.

mod expansion;
mod moments;
mod scaling;

pub use expansion::{Expansion, Terms};
pub use moments::Moments;
pub use scaling::{Scale, Scaling, error_weights};

use std::borrow::Cow;

use rayon::prelude::*;

use crate::data::Dataset;
use crate::linalg::Matrix;

/// Some rows of a dataset under an expansion. Rows outside it, such as test rows, are out of reach.
#[derive(Clone, Copy)]
pub struct Design<'a> {
    data: &'a Dataset,
    rows: &'a [u32],
    pub expansion: &'a Expansion,
}

impl<'a> Design<'a> {
    pub fn new(data: &'a Dataset, rows: &'a [u32], expansion: &'a Expansion) -> Self {
        Self { data, rows, expansion }
    }

    pub fn rows(&self) -> usize {
        self.rows.len()
    }

    /// The number of terms, and so the target's index in a row.
    pub fn width(&self) -> usize {
        self.expansion.width()
    }

    pub fn data_row(&self, position: u32) -> u32 {
        self.rows[position as usize]
    }

    /// The row's terms, then its target. `scratch` holds them if the dataset does not.
    #[inline(always)]
    pub fn row<'s>(&'s self, position: u32, scratch: &'s mut Vec<f64>) -> &'s [f64] {
        self.expansion.apply(self.data.cells.row(self.data_row(position)), scratch)
    }

    /// The terms and then the target, each contiguous.
    pub fn columns(&self) -> Matrix {
        const AT_ONCE: usize = 32;
        let expand = |&row: &u32| match self.expansion.as_plain(self.data.cells.row(row)) {
            Some(plain) => Cow::Borrowed(plain),
            None => Cow::Owned(self.expansion.apply(self.data.cells.row(row), &mut Vec::new()).to_vec()),
        };
        let rows: Vec<Cow<'_, [f64]>> = self.rows.par_iter().map(expand).collect();
        let mut columns = Matrix::zeros(rows.len(), self.width() + 1);
        columns.values_mut().par_chunks_mut(AT_ONCE * rows.len()).enumerate().for_each(|(chunk, few)| {
            for (first, eight) in (0..).step_by(8).zip(rows.chunks(8)) {
                for (j, column) in (chunk * AT_ONCE..).zip(few.chunks_exact_mut(rows.len())) {
                    column[first..].iter_mut().zip(eight).for_each(|(entry, row)| *entry = row[j]);
                }
            }
        });
        columns
    }
}
