//! Cross-products of a design's columns, summed over its blocks.

use std::ops::Range;
use std::sync::OnceLock;

use rayon::prelude::*;

use super::compressed_rows::CompressedRows;
use super::row_blocks::{MOST_QUANTISED, RowBlock, RowBlocks, Storage};
use crate::linalg::dense::cross::{oblong, square};
use crate::linalg::dense::multi_vector::MOST_VECTORS;
use crate::linalg::quantised::columns::Quantised;
use crate::linalg::{Matrix, Weighted, axpy, even_group_size, times};

impl RowBlocks {
    /// The products of the `left` columns with the `right` ones.
    pub fn cross(&self, left: &[usize], right: &[Weighted<'_>]) -> Matrix {
        if self.storage() == Storage::CompressedRows {
            let product =
                |&(j, weights): &Weighted<'_>| self.correlate(left, &times(&self.column(j), weights));
            let products: Vec<Vec<f64>> = right.iter().map(product).collect();
            return Matrix::from_fn(left.len(), right.len(), |i, k| products[k][i]);
        }
        let Some(sparse) = self.as_sparse() else {
            return self
                .in_halves(left.len() * right.len(), |blocks| oblong(self.strips(blocks), left, right));
        };
        let (mut products, mut column) = (Matrix::zeros(left.len(), right.len()), vec![0.0; sparse.rows]);
        for (k, &(j, weights)) in right.iter().enumerate() {
            let (rows, values) = sparse.column(j);
            rows.iter().zip(values).for_each(|(&i, x)| column[i as usize] = x * weights[i as usize]);
            sparse.add_dots(products.col_mut(k), left, &column);
            rows.iter().for_each(|&i| column[i as usize] = 0.0);
        }
        products
    }

    /// What is `found` in each [`Quantised`] part of a dense design, given its first row.
    fn in_quantised_parts<T: Send>(&self, found: impl Fn(usize, &Quantised) -> T + Sync) -> Vec<T> {
        let size = even_group_size(self.blocks.len(), MOST_QUANTISED);
        let part = |(index, (blocks, quantised)): (usize, (&[RowBlock], &OnceLock<Quantised>))| {
            let matrices = || blocks.iter().filter_map(RowBlock::dense).collect::<Vec<_>>();
            found(index * size * self.blocks[0].rows(), quantised.get_or_init(|| Quantised::of(&matrices())))
        };
        self.blocks.par_chunks(size).zip(&self.quantised).enumerate().map(part).collect()
    }

    /// [`Self::cross`] for a dense design, from quantised columns.
    pub fn quantised_cross(&self, left: &[usize], right: &[Weighted<'_>]) -> Matrix {
        total(self.in_quantised_parts(|first, part| part.cross(first, left, right)))
    }

    /// The same for products with `v`. A second column says how far each may be off.
    pub fn quantised_correlate(&self, columns: &[usize], v: &[f64]) -> Matrix {
        total(self.in_quantised_parts(|first, part| part.correlate(columns, &v[first..])))
    }

    /// The columns' products with each other, under weights that are not negative.
    pub fn gram(&self, columns: &[usize], weights: &[f64]) -> Matrix {
        if self.storage() == Storage::CompressedRows {
            let all = self.in_halves(self.cols(), |blocks| {
                CompressedRows::gram(&self.compressed_blocks(blocks).collect::<Vec<_>>(), weights)
            });
            return Matrix::from_fn(columns.len(), columns.len(), |i, j| all[(columns[i], columns[j])]);
        }
        if self.is_sparse() || columns.len() <= 2 * MOST_VECTORS {
            return self.cross(columns, &weighted(columns, weights));
        }
        let roots: Vec<f64> = weights.iter().map(|weight| weight.sqrt()).collect();
        self.in_halves(columns.len().pow(2), |blocks| square(self.strips(blocks), &weighted(columns, &roots)))
    }

    /// A sum over the blocks, with so many `entries`.
    fn in_halves(&self, entries: usize, over: impl Fn(Range<usize>) -> Matrix + Sync) -> Matrix {
        let count = self.blocks.len();
        if count == 1 || self.rows() * entries < 1 << 21 {
            return over(0..count);
        }
        let (mut first, second) = rayon::join(|| over(0..count / 2), || over(count / 2..count));
        axpy(first.values_mut(), 1.0, second.values());
        first
    }
}

fn weighted<'a>(columns: &[usize], weights: &'a [f64]) -> Vec<Weighted<'a>> {
    columns.iter().map(|&j| (j, weights)).collect()
}

fn total(mut parts: Vec<Matrix>) -> Matrix {
    let mut sum = parts.swap_remove(0);
    parts.iter().for_each(|part| axpy(sum.values_mut(), 1.0, part.values()));
    sum
}
