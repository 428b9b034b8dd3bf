//! A dense or sparse design, as a few operations on its columns.

use std::ops::Range;
use std::sync::OnceLock;

use rayon::prelude::*;

use super::cross::gather;
use super::joint::{Strip, add_correlations};
use super::rounded::Rounded;
use super::{Matrix, SparseColumns, Weighted, dots, even_group_size, subtract_combination};

/// Bands in one rounded part. More rows would leave each entry fewer bits.
pub(super) const MOST_ROUNDED: usize = 8;

/// Consecutive rows of a design.
pub enum Band {
    Dense(Matrix),
    Sparse(SparseColumns),
}

impl Band {
    pub fn rows(&self) -> usize {
        match self {
            Self::Dense(matrix) => matrix.rows(),
            Self::Sparse(sparse) => sparse.rows,
        }
    }

    pub(super) fn dense(&self) -> Option<&Matrix> {
        if let Self::Dense(matrix) = self { Some(matrix) } else { None }
    }

    /// `out -= Σ factors[i] · column(columns[i])`.
    pub fn subtract(&self, out: &mut [f64], columns: &[usize], factors: &[f64]) {
        match self {
            Self::Dense(matrix) => subtract_combination(out, |j| matrix.col(j), columns, factors),
            Self::Sparse(sparse) => sparse.subtract(out, columns, factors),
        }
    }

    /// Adds each column's products with the `vectors` to `out`, column by column. A sparse band
    /// takes one vector, and a dense one up to six.
    pub fn add_dots(&self, out: &mut [f64], columns: &[usize], vectors: &[f64]) {
        match self {
            Self::Dense(matrix) if vectors.len() > matrix.rows() || matrix.rows() >= 128 => {
                add_correlations(out, Strip::whole(matrix), columns, vectors)
            }
            Self::Dense(matrix) => {
                let mut out = out.iter_mut();
                dots(
                    |j| matrix.col(j),
                    columns,
                    vectors,
                    |_, product| out.next().into_iter().for_each(|sum| *sum += product),
                );
            }
            Self::Sparse(sparse) => sparse.add_dots(out, columns, vectors),
        }
    }

    /// Makes `out` hold some columns, each multiplied by its weights from the `first` on.
    pub(super) fn gather(&self, out: &mut Matrix, first: usize, columns: &[Weighted<'_>]) {
        match self {
            Self::Dense(matrix) => gather(out, (first, Strip::whole(matrix)), columns),
            Self::Sparse(sparse) => {
                out.set_cols(0);
                out.set_cols(columns.len());
                for (k, &(j, weights)) in columns.iter().enumerate() {
                    let (indices, values) = sparse.column(j);
                    indices
                        .iter()
                        .zip(values)
                        .for_each(|(&i, x)| out[(i as usize, k)] = x * weights[first + i as usize]);
                }
            }
        }
    }
}

/// A dense design is cut into bands that stay in the cache between two uses.
pub struct Bands {
    pub(super) bands: Vec<Band>,
    cols: usize,
    /// By group of bands, made at first use.
    pub(super) rounded: Vec<OnceLock<Rounded>>,
}

impl Bands {
    /// `rows(range)` gives those rows.
    pub fn dense(count: usize, rows: impl Fn(Range<usize>) -> Matrix + Sync) -> Self {
        let height = if count <= 768 { count } else { 264 };
        let bands: Vec<Matrix> = (0..count)
            .into_par_iter()
            .step_by(height)
            .with_min_len(8)
            .map(|first| rows(first..count.min(first + height)))
            .collect();
        let rounded =
            bands.chunks(even_group_size(bands.len(), MOST_ROUNDED)).map(|_| OnceLock::new()).collect();
        Self { cols: bands[0].cols(), rounded, bands: bands.into_iter().map(Band::Dense).collect() }
    }

    pub fn sparse(columns: SparseColumns) -> Self {
        Self { cols: columns.starts.len() - 1, bands: vec![Band::Sparse(columns)], rounded: Vec::new() }
    }

    /// A sparse design's storage, for another to use.
    pub fn into_sparse(mut self) -> Option<SparseColumns> {
        if let Band::Sparse(columns) = self.bands.pop()? { Some(columns) } else { None }
    }

    pub fn as_sparse(&self) -> Option<&SparseColumns> {
        if let Band::Sparse(sparse) = &self.bands[0] { Some(sparse) } else { None }
    }

    pub fn is_sparse(&self) -> bool {
        self.as_sparse().is_some()
    }

    pub fn rows(&self) -> usize {
        self.bands.iter().map(Band::rows).sum()
    }

    pub fn cols(&self) -> usize {
        self.cols
    }

    /// Each band, after its rows.
    pub fn each(&self) -> impl Iterator<Item = (Range<usize>, &Band)> {
        self.bands.iter().scan(0, |end, band| {
            *end += band.rows();
            Some((*end - band.rows()..*end, band))
        })
    }

    /// Bands per section. Threads share a large design by sections, whatever their number.
    fn section_size(&self) -> usize {
        self.bands.len().div_ceil(48).max((1 << 16) / (self.bands[0].rows() * self.cols + 1) + 1)
    }

    /// The rows of each section.
    pub fn sections(&self) -> impl Iterator<Item = Range<usize>> {
        let (height, rows) = (self.section_size() * self.bands[0].rows(), self.rows());
        (0..rows).step_by(height).map(move |first| first..rows.min(first + height))
    }

    pub(super) fn section(&self, index: usize) -> impl Iterator<Item = (Range<usize>, &Band)> {
        self.each().skip(index * self.section_size()).take(self.section_size())
    }

    /// Some columns' products with `v`.
    pub fn correlate(&self, columns: &[usize], v: &[f64]) -> Vec<f64> {
        let mut products = vec![0.0; columns.len()];
        self.each().for_each(|(rows, band)| band.add_dots(&mut products, columns, &v[rows]));
        products
    }

    /// Some columns, each multiplied by `factors` row by row.
    pub fn columns(&self, columns: &[usize], factors: &[f64]) -> Matrix {
        let (mut all, columns) = (Matrix::zeros(self.rows(), columns.len()), alike(columns, factors));
        for (rows, band) in self.each() {
            let mut part = Matrix::zeros(rows.len(), 0);
            band.gather(&mut part, rows.start, &columns);
            (0..columns.len()).for_each(|k| all.col_mut(k)[rows.clone()].copy_from_slice(part.col(k)));
        }
        all
    }

    /// A dense design's entries in some rising `rows`, each times its entry of `factors`, above `spare` rows of zeros.
    pub fn entries(&self, rows: &[usize], columns: &[usize], factors: &[f64], spare: usize) -> Matrix {
        let mut all = Matrix::zeros(rows.len() + spare, columns.len());
        for (first, x) in self.strips(0..self.bands.len()) {
            let [start, end] = [first, first + x.rows].map(|row| rows.partition_point(|&i| i < row));
            for (k, &j) in columns.iter().enumerate() {
                let (column, out) = (x.col(j), &mut all.col_mut(k)[start..end]);
                out.iter_mut()
                    .zip(&rows[start..])
                    .for_each(|(out, &i)| *out = column[i - first] * factors[i]);
            }
        }
        all
    }

    /// Each column's length, with its rows weighted.
    pub fn lengths(&self, weights: &[f64]) -> Vec<f64> {
        let mut squares = vec![0.0; self.cols];
        for (rows, band) in self.each() {
            let (weights, mut weighted) = (&weights[rows.clone()], Matrix::zeros(rows.len(), 0));
            for (j, sum) in squares.iter_mut().enumerate() {
                *sum += match band {
                    Band::Dense(matrix) => {
                        band.gather(&mut weighted, 0, &[(j, weights)]);
                        super::dot(matrix.col(j), weighted.col(0))
                    }
                    Band::Sparse(sparse) => {
                        let (indices, values) = sparse.column(j);
                        indices.iter().zip(values).map(|(&i, x)| weights[i as usize] * x * x).sum()
                    }
                };
            }
        }
        squares.into_iter().map(f64::sqrt).collect()
    }

    /// Some dense bands, each after its first row.
    pub(super) fn strips(&self, bands: Range<usize>) -> impl Iterator<Item = (usize, Strip<'_>)> {
        let own = self.each().take(bands.end).skip(bands.start);
        own.filter_map(|(rows, band)| Some((rows.start, Strip::whole(band.dense()?))))
    }
}

pub(super) fn alike<'a>(columns: &[usize], weights: &'a [f64]) -> Vec<Weighted<'a>> {
    columns.iter().map(|&j| (j, weights)).collect()
}
