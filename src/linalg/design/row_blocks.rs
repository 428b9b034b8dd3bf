//! A dense or sparse design, as a few operations on its columns.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::codebook::{Codebook, Entry};
use super::compressed_rows::CompressedRows;
use crate::linalg::dense::cross::gather;
use crate::linalg::dense::multi_vector::{Strip, add_correlations};
use crate::linalg::quantised::columns::Quantised;
use crate::linalg::{Matrix, SparseColumns, dot, even_group_size, subtract_combination};

/// Blocks in one quantised part. More rows would leave each entry fewer bits.
pub const MOST_QUANTISED: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Storage {
    Dense,
    SparseColumns,
    CompressedRows,
}

/// Consecutive rows of a design.
pub enum RowBlock {
    Dense(Matrix),
    Sparse(SparseColumns),
    Compressed(CompressedRows),
}

impl RowBlock {
    pub fn rows(&self) -> usize {
        match self {
            Self::Dense(matrix) => matrix.rows(),
            Self::Sparse(sparse) => sparse.rows,
            Self::Compressed(rows) => rows.rows(),
        }
    }

    pub fn dense(&self) -> Option<&Matrix> {
        if let Self::Dense(matrix) = self { Some(matrix) } else { None }
    }

    /// `out -= Σ factors[i] · column(columns[i])`.
    pub fn subtract(&self, out: &mut [f64], columns: &[usize], factors: &[f64]) {
        match self {
            Self::Dense(matrix) => subtract_combination(out, |j| matrix.col(j), columns, factors),
            Self::Sparse(sparse) => sparse.subtract(out, columns, factors),
            Self::Compressed(rows) => {
                rows.add_combinations(out, columns, &factors.iter().map(|by| -by).collect::<Vec<_>>())
            }
        }
    }

    /// Adds each column's products with the `vectors` to `out`, column by column. Sparse columns
    /// take one vector, and other blocks up to six.
    pub fn add_dots(&self, out: &mut [f64], columns: &[usize], vectors: &[f64]) {
        match self {
            Self::Dense(matrix) => add_correlations(out, Strip::whole(matrix), columns, vectors),
            Self::Sparse(sparse) => sparse.add_dots(out, columns, vectors),
            Self::Compressed(rows) => rows.add_correlations(out, columns, vectors),
        }
    }
}

/// A dense design is cut into blocks that stay in the cache between two uses.
pub struct RowBlocks {
    pub blocks: Vec<RowBlock>,
    cols: usize,
    /// By group of blocks, made at first use.
    pub quantised: Vec<OnceLock<Quantised>>,
}

impl RowBlocks {
    /// `rows(range)` gives those rows.
    pub fn dense(count: usize, rows: impl Fn(Range<usize>) -> Matrix + Sync) -> Self {
        let height = if count <= 768 { count } else { 264 };
        let firsts = (0..count).into_par_iter().step_by(height).with_min_len(8);
        let blocks: Vec<Matrix> = firsts.map(|first| rows(first..count.min(first + height))).collect();
        let quantised =
            blocks.chunks(even_group_size(blocks.len(), MOST_QUANTISED)).map(|_| OnceLock::new()).collect();
        Self { cols: blocks[0].cols(), quantised, blocks: blocks.into_iter().map(RowBlock::Dense).collect() }
    }

    /// `entries(rows)` gives those rows' entries in order, in their columns' `units`.
    pub fn compressed(
        count: usize,
        units: Vec<f64>,
        entries: impl Fn(&[usize]) -> Vec<Entry> + Sync,
    ) -> Self {
        // Enough to repay the tables that a pass makes for each block.
        const HEIGHT: usize = 8192;
        let sample: Vec<usize> = (0..count).step_by(count.div_ceil(2048)).collect();
        let (cols, book) = (units.len(), Arc::new(Codebook::new(units, &entries(&sample), sample.len())));
        let block = |first: usize| {
            let rows: Vec<usize> = (first..count.min(first + HEIGHT)).collect();
            RowBlock::Compressed(CompressedRows::new(book.clone(), rows.len(), entries(&rows)))
        };
        Self {
            cols,
            blocks: (0..count).into_par_iter().step_by(HEIGHT).map(block).collect(),
            quantised: Vec::new(),
        }
    }

    pub fn storage(&self) -> Storage {
        match self.blocks[0] {
            RowBlock::Dense(_) => Storage::Dense,
            RowBlock::Sparse(_) => Storage::SparseColumns,
            RowBlock::Compressed(_) => Storage::CompressedRows,
        }
    }

    /// Each block of compressed rows, after its first row.
    pub fn compressed_blocks(&self, blocks: Range<usize>) -> impl Iterator<Item = (usize, &CompressedRows)> {
        self.each().take(blocks.end).skip(blocks.start).filter_map(|(rows, block)| match block {
            RowBlock::Compressed(own) => Some((rows.start, own)),
            _ => None,
        })
    }

    pub fn sparse(columns: SparseColumns) -> Self {
        let cols = columns.starts.len() - 1;
        Self { cols, blocks: vec![RowBlock::Sparse(columns)], quantised: Vec::new() }
    }

    pub fn as_sparse(&self) -> Option<&SparseColumns> {
        if let RowBlock::Sparse(sparse) = &self.blocks[0] { Some(sparse) } else { None }
    }

    pub fn is_sparse(&self) -> bool {
        self.as_sparse().is_some()
    }

    pub fn rows(&self) -> usize {
        self.blocks.iter().map(RowBlock::rows).sum()
    }

    pub fn cols(&self) -> usize {
        self.cols
    }

    /// Each block, after its rows.
    pub fn each(&self) -> impl Iterator<Item = (Range<usize>, &RowBlock)> {
        self.blocks.iter().scan(0, |end, block| {
            *end += block.rows();
            Some((*end - block.rows()..*end, block))
        })
    }

    /// Blocks per section. Threads share a large design by sections, whatever their number.
    fn section_size(&self) -> usize {
        self.blocks.len().div_ceil(48).max((1 << 16) / (self.blocks[0].rows() * self.cols + 1) + 1)
    }

    /// The rows of each section.
    pub fn sections(&self) -> impl Iterator<Item = Range<usize>> {
        let (height, rows) = (self.section_size() * self.blocks[0].rows(), self.rows());
        (0..rows).step_by(height).map(move |first| first..rows.min(first + height))
    }

    pub fn section(&self, index: usize) -> impl Iterator<Item = (Range<usize>, &RowBlock)> {
        self.each().skip(index * self.section_size()).take(self.section_size())
    }

    pub fn column(&self, j: usize) -> Vec<f64> {
        let mut column = vec![0.0; self.rows()];
        self.each().for_each(|(rows, block)| block.subtract(&mut column[rows], &[j], &[-1.0]));
        column
    }

    /// Some columns' products with `v`.
    pub fn correlate(&self, columns: &[usize], v: &[f64]) -> Vec<f64> {
        let mut products = vec![0.0; columns.len()];
        self.each().for_each(|(rows, block)| block.add_dots(&mut products, columns, &v[rows]));
        products
    }

    /// Not for sparse columns: the entries in some rising `rows`, each times its entry of `factors`, above `spare` rows of zeros.
    pub fn entries(&self, rows: &[usize], columns: &[usize], factors: &[f64], spare: usize) -> Matrix {
        let mut all = Matrix::zeros(rows.len() + spare, columns.len());
        if self.storage() == Storage::CompressedRows {
            for (k, &j) in columns.iter().enumerate() {
                let column = self.column(j);
                all.col_mut(k).iter_mut().zip(rows).for_each(|(out, &i)| *out = column[i] * factors[i]);
            }
        }
        for (first, x) in self.strips(0..self.blocks.len()) {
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
        if let Some(sparse) = self.as_sparse() {
            sparse.for_each(&(0..self.cols).collect::<Vec<_>>(), |j, rows, values| {
                squares[j] = rows.iter().zip(values).map(|(&i, x)| weights[i as usize] * x * x).sum()
            });
        }
        for (first, x) in self.compressed_blocks(0..self.blocks.len()) {
            x.add_squares(&mut squares, &weights[first..]);
        }
        for (first, x) in self.strips(0..self.blocks.len()) {
            let mut weighted = Matrix::zeros(x.rows, 1);
            for (j, sum) in squares.iter_mut().enumerate() {
                gather(&mut weighted, (first, x), &[(j, weights)]);
                *sum += dot(x.col(j), weighted.col(0));
            }
        }
        squares.into_iter().map(f64::sqrt).collect()
    }

    /// Some dense blocks, each after its first row.
    pub fn strips(&self, blocks: Range<usize>) -> impl Iterator<Item = (usize, Strip<'_>)> {
        let own = self.each().take(blocks.end).skip(blocks.start);
        own.filter_map(|(rows, block)| Some((rows.start, Strip::whole(block.dense()?))))
    }
}
