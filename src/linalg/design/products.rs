//! Cross-products of a design's columns, summed over its blocks.

use std::ops::Range;
use std::sync::OnceLock;

use rayon::prelude::*;

use super::row_blocks::{MOST_QUANTISED, RowBlock, RowBlocks};
use crate::linalg::dense::cross::{oblong, square};
use crate::linalg::dense::multi_vector::MOST_VECTORS;
use crate::linalg::quantised::columns::Quantised;
use crate::linalg::{Matrix, Weighted, axpy, even_group_size};

impl RowBlocks {
    /// The products of the `left` columns with the `right` ones.
    pub fn cross(&self, left: &[usize], right: &[Weighted<'_>]) -> Matrix {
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

    /// The same for a dense design, but from [`Quantised`] columns.
    pub fn quantised_cross(&self, left: &[usize], right: &[Weighted<'_>]) -> Matrix {
        let size = even_group_size(self.blocks.len(), MOST_QUANTISED);
        let part = |(index, (blocks, quantised)): (usize, (&[RowBlock], &OnceLock<Quantised>))| {
            let matrices = || blocks.iter().filter_map(RowBlock::dense).collect::<Vec<_>>();
            let first = index * size * self.blocks[0].rows();
            quantised.get_or_init(|| Quantised::of(&matrices())).cross(first, left, right)
        };
        let mut parts: Vec<Matrix> =
            self.blocks.par_chunks(size).zip(&self.quantised).enumerate().map(part).collect();
        let mut sum = parts.swap_remove(0);
        parts.iter().for_each(|part| axpy(sum.values_mut(), 1.0, part.values()));
        sum
    }

    /// The columns' products with each other, under weights that are not negative.
    pub fn gram(&self, columns: &[usize], weights: &[f64]) -> Matrix {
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
