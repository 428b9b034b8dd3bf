//! The products of some columns with some others, summed over strips of rows.

use super::multi_vector::{MOST_VECTORS, Strip, add_correlations};
use crate::linalg::{Matrix, add_outer_products, aligned, vectorised};

/// So many rows of six columns fit in the first-level cache.
const TALLEST_STRIP: usize = 640;

/// A column, and a weight for each row.
pub type Weighted<'a> = (usize, &'a [f64]);

impl Matrix {
    /// `self[:, left]ᵀ · self[:, right]`, for few columns on the right.
    pub fn cross(&self, left: &[usize], right: &[usize]) -> Self {
        let strip = |first: usize| (0, Strip::new(self, first..self.rows().min(first + TALLEST_STRIP)));
        let right: Vec<Weighted<'_>> = right.iter().map(|&j| (j, &[1.0; TALLEST_STRIP][..])).collect();
        oblong((0..self.rows()).step_by(TALLEST_STRIP).map(strip), left, &right)
    }
}

/// Makes `out` hold some columns, each multiplied by its weights from the `first` on.
pub fn gather(out: &mut Matrix, (first, x): (usize, Strip<'_>), columns: &[Weighted<'_>]) {
    out.set_cols(columns.len());
    vectorised!(for (k, &(j, weights)) in columns.iter().enumerate() {
        let entries = x.col(j).iter().zip(&weights[first..]);
        out.col_mut(k).iter_mut().zip(entries).for_each(|(out, (x, weight))| *out = x * weight);
    });
}

/// The columns' products with each other. Each strip comes after the place of its first weight.
pub fn square<'a>(strips: impl Iterator<Item = (usize, Strip<'a>)>, columns: &[Weighted<'_>]) -> Matrix {
    let (mut products, mut scaled) = (Matrix::zeros(columns.len(), columns.len()), Matrix::default());
    for (first, x) in strips {
        if scaled.rows() < x.rows {
            scaled = Matrix::zeros(aligned(x.rows), 0);
        }
        gather(&mut scaled, (first, x), columns);
        add_outer_products(&mut products, 1.0, scaled.view().subrows(0, x.rows).transpose());
    }
    products.mirror_lower();
    products
}

/// Only the right columns are copied.
pub fn oblong<'a>(
    strips: impl Iterator<Item = (usize, Strip<'a>)>,
    left: &[usize],
    right: &[Weighted<'_>],
) -> Matrix {
    /// These left columns stay in the cache while all the right ones pass.
    const AT_ONCE: usize = 96;
    let mut sums: Vec<Vec<f64>> =
        right.chunks(MOST_VECTORS).map(|few| vec![0.0; left.len() * few.len()]).collect();
    let mut weighted = Matrix::default();
    for (first, x) in strips.filter(|_| !left.is_empty()) {
        if weighted.rows() != x.rows {
            weighted = Matrix::zeros(x.rows, 0);
        }
        gather(&mut weighted, (first, x), right);
        for (first, few) in (0..).step_by(AT_ONCE).zip(left.chunks(AT_ONCE)) {
            for (sums, vectors) in sums.iter_mut().zip(weighted.values().chunks(MOST_VECTORS * x.rows)) {
                let count = vectors.len() / x.rows;
                add_correlations(&mut sums[first * count..][..few.len() * count], x, few, vectors);
            }
        }
    }
    Matrix::from_fn(left.len(), right.len(), |i, k| {
        let (group, place) = (k / MOST_VECTORS, k % MOST_VECTORS);
        sums[group][i * MOST_VECTORS.min(right.len() - group * MOST_VECTORS) + place]
    })
}
