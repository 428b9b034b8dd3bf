//! Cross-products of a design's columns, summed over its bands.

use std::ops::Range;
use std::sync::OnceLock;

use rayon::prelude::*;

use super::bands::{Band, Bands, MOST_ROUNDED, alike};
use super::cross::{oblong, square};
use super::joint::MOST_VECTORS;
use super::rounded::Rounded;
use super::{Matrix, Weighted, axpy, even_group_size};

impl Bands {
    /// The products of the `left` columns with the `right` ones.
    pub fn cross(&self, left: &[usize], right: &[Weighted<'_>]) -> Matrix {
        let [band @ Band::Sparse(_)] = &self.bands[..] else {
            return self.in_halves(left.len() * right.len(), |bands| oblong(self.strips(bands), left, right));
        };
        let (mut products, mut column) =
            (Matrix::zeros(left.len(), right.len()), Matrix::zeros(band.rows(), 0));
        for (k, &weighted) in right.iter().enumerate() {
            band.gather(&mut column, 0, &[weighted]);
            band.add_dots(products.col_mut(k), left, column.col(0));
        }
        products
    }

    /// The same for a dense design, but from [`Rounded`] columns.
    pub fn rounded_cross(&self, left: &[usize], right: &[Weighted<'_>]) -> Matrix {
        let size = even_group_size(self.bands.len(), MOST_ROUNDED);
        let part = |(index, (bands, rounded)): (usize, (&[Band], &OnceLock<Rounded>))| {
            let matrices = || bands.iter().filter_map(Band::dense).collect::<Vec<_>>();
            rounded.get_or_init(|| Rounded::of(&matrices())).cross(
                index * size * self.bands[0].rows(),
                left,
                right,
            )
        };
        let mut parts: Vec<Matrix> =
            self.bands.par_chunks(size).zip(&self.rounded).enumerate().map(part).collect();
        let mut sum = parts.swap_remove(0);
        parts.iter().for_each(|part| axpy(sum.values_mut(), 1.0, part.values()));
        sum
    }

    /// The columns' products with each other, under weights that are not negative.
    pub fn gram(&self, columns: &[usize], weights: &[f64]) -> Matrix {
        if self.is_sparse() || columns.len() <= 2 * MOST_VECTORS {
            return self.cross(columns, &alike(columns, weights));
        }
        let roots: Vec<f64> = weights.iter().map(|weight| weight.sqrt()).collect();
        self.in_halves(columns.len().pow(2), |bands| square(self.strips(bands), &alike(columns, &roots)))
    }

    /// A sum over the bands, with so many `entries`.
    fn in_halves(&self, entries: usize, over: impl Fn(Range<usize>) -> Matrix + Sync) -> Matrix {
        let count = self.bands.len();
        if count == 1 || self.rows() * entries < 1 << 21 {
            return over(0..count);
        }
        let (mut first, second) = rayon::join(|| over(0..count / 2), || over(count / 2..count));
        axpy(first.values_mut(), 1.0, second.values());
        first
    }
}
