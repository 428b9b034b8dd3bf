//! Rows of terms.

use std::borrow::Cow;

use rayon::prelude::*;

use super::{Expansion, Learnt, Scratch};
use crate::data::{Cells, Dataset};
use crate::linalg::{Matrix, vectorised};

/// How one term is centred and scaled.
#[derive(Clone, Copy)]
pub struct Shift {
    pub term: usize,
    pub origin: f64,
    pub offset: f64,
    pub inverse: f64,
}

/// Some rows of a table under an expansion. Rows outside it, such as test rows, are out of reach.
#[derive(Clone)]
pub struct Design<'a> {
    cells: &'a Cells,
    /// The dataset, if it has weights.
    weighted: Option<&'a Dataset>,
    /// How many cells after the target a row's offset is.
    offset_place: Option<usize>,
    rows: &'a [u32],
    pub expansion: &'a Expansion,
    pub learnt: Learnt,
    /// Whether the cells are the terms.
    is_plain: bool,
}

impl<'a> Design<'a> {
    pub fn new(data: &'a Dataset, rows: &'a [u32], expansion: &'a Expansion, learnt: Learnt) -> Self {
        Self {
            weighted: data.response.is_weighted.then_some(data),
            offset_place: data.response.offset_place(),
            ..Self::unweighted(&data.cells, rows, expansion, learnt)
        }
    }

    pub fn unweighted(cells: &'a Cells, rows: &'a [u32], expansion: &'a Expansion, learnt: Learnt) -> Self {
        let is_plain = (expansion.width() == 0 && expansion.target_transform.is_none())
            || (expansion.is_identity(&learnt) && cells.sparse_rows().is_none());
        Self { cells, weighted: None, offset_place: None, rows, expansion, learnt, is_plain }
    }

    /// For new rows, which have their offsets in place of a target.
    pub fn with_offsets(self) -> Self {
        Self { offset_place: Some(0), ..self }
    }

    /// What is added to the row's linear predictor.
    pub fn offset(&self, position: u32) -> f64 {
        self.offset_place.map_or(0.0, |place| self.cells.trailing(self.data_row(position), place))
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

    pub fn is_weighted(&self) -> bool {
        self.weighted.is_some()
    }

    #[inline(always)]
    pub fn weight(&self, position: u32) -> f64 {
        self.weighted.map_or(1.0, |data| data.weight(self.data_row(position)))
    }

    pub fn target(&self, position: u32) -> f64 {
        self.expansion.target(self.cells.trailing(self.data_row(position), 0))
    }

    #[inline(always)]
    fn plain_row(&self, position: u32) -> Option<&'a [f64]> {
        self.is_plain.then(|| {
            let row = self.cells.row(self.data_row(position));
            &row[row.len() - 1 - self.width()..]
        })
    }

    /// The row's terms, then its target. `scratch` holds them if the dataset does not.
    #[inline(always)]
    pub fn row<'s>(&'s self, position: u32, scratch: &'s mut Scratch) -> &'s [f64] {
        self.plain_row(position).unwrap_or_else(|| {
            self.expansion.expand(self.cells, self.data_row(position), &self.learnt, scratch)
        })
    }

    /// Calls `visit(term, value)` for the row's non-zero terms, in rising order.
    #[inline(always)]
    pub fn for_each_nonzero(&self, position: u32, scratch: &mut Scratch, mut visit: impl FnMut(usize, f64)) {
        self.expansion.for_each_term(
            self.cells,
            self.data_row(position),
            &self.learnt,
            scratch,
            |j, value| {
                if value != 0.0 {
                    visit(j, value)
                }
            },
        );
    }

    /// The terms that take exactly two values at `positions`, each with the lower and the higher.
    pub fn two_valued(&self, positions: &[u32]) -> Vec<(usize, [f64; 2])> {
        let mut scratch = Scratch::default();
        let first = &self.row(positions[0], &mut scratch)[..self.width()];
        let mut found: Vec<(usize, [f64; 2])> = first.iter().map(|&value| [value; 2]).enumerate().collect();
        for &position in positions {
            let row = self.row(position, &mut scratch);
            found.retain_mut(|(term, [low, high])| {
                let value = row[*term];
                if low == high {
                    (*low, *high) = (low.min(value), high.max(value));
                }
                value == *low || value == *high
            });
            if found.is_empty() {
                break;
            }
        }
        found.retain(|(_, [low, high])| low < high);
        found
    }

    /// A bound on the share of the terms that are not zero.
    pub fn density(&self) -> f64 {
        self.expansion.density(self.cells)
    }

    /// Writes a column per shift, with a row per position.
    pub fn scaled_columns(&self, positions: &[u32], shifts: &[Shift], out: &mut Matrix) {
        /// A cache line of each column is written at once.
        const AT_ONCE: usize = 8;
        let mut scratch = <[Scratch; AT_ONCE]>::default();
        for (first, few) in (0..).step_by(AT_ONCE).zip(positions.chunks(AT_ONCE)) {
            let mut slots = scratch.iter_mut().zip(0..);
            let rows: [&[f64]; AT_ONCE] = std::array::from_fn(|_| {
                slots.next().map_or(&[][..], |(scratch, k)| {
                    &self.row(few[(few.len() - 1).min(k)], scratch)[..=self.width()]
                })
            });
            vectorised!({
                for (k, &Shift { term, origin, offset, inverse }) in shifts.iter().enumerate() {
                    let mut values = [0.0; AT_ONCE];
                    for (value, row) in values.iter_mut().zip(&rows) {
                        *value = (row[term] - origin - offset) * inverse;
                    }
                    match out.col_mut(k)[first..].first_chunk_mut() {
                        Some(line) => *line = values,
                        None => out.col_mut(k)[first..].copy_from_slice(&values[..few.len()]),
                    }
                }
            });
        }
    }

    /// The terms and then the target, each contiguous.
    pub fn columns(&self) -> Matrix {
        self.columns_at(&(0..self.rows() as u32).collect::<Vec<_>>())
    }

    /// The same for some of the rows.
    pub fn columns_at(&self, positions: &[u32]) -> Matrix {
        const AT_ONCE: usize = 32;
        let expand = |&position: &u32| {
            self.plain_row(position).map_or_else(
                || Cow::Owned(self.row(position, &mut Scratch::default()).to_vec()),
                Cow::Borrowed,
            )
        };
        let rows: Vec<Cow<'_, [f64]>> = positions.par_iter().with_min_len(256).map(expand).collect();
        let mut columns = Matrix::blank(rows.len(), self.width() + 1);
        columns.values_mut().par_chunks_mut(AT_ONCE * rows.len().max(1)).enumerate().for_each(
            |(chunk, few)| {
                for (first, eight) in (0..).step_by(8).zip(rows.chunks(8)) {
                    for (j, column) in (chunk * AT_ONCE..).zip(few.chunks_exact_mut(rows.len())) {
                        column[first..].iter_mut().zip(eight).for_each(|(entry, row)| *entry = row[j]);
                    }
                }
            },
        );
        columns
    }
}
