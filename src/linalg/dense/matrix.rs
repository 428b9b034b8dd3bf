//! A column-major matrix and its products.

use std::ops::{Index, IndexMut};

use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, MatMut, MatRef, Par};

/// A borrowed, possibly strided or transposed, matrix.
pub type View<'a> = MatRef<'a, f64>;

#[derive(Clone, Debug, Default, serde::Deserialize, serde::Serialize)]
pub struct Matrix {
    values: Vec<f64>,
    rows: usize,
    cols: usize,
}

impl Matrix {
    /// The zeros are written: on Linux, a fresh page that is read before it is written faults twice,
    /// and interrupts every other thread.
    pub fn zeros(rows: usize, cols: usize) -> Self {
        let mut matrix = Self { values: Vec::new(), rows, cols: 0 };
        matrix.reserve_cols(cols);
        matrix.set_cols(cols);
        matrix
    }

    /// Zeros whose pages are left for the threads that will overwrite them to fault in.
    pub fn blank(rows: usize, cols: usize) -> Self {
        Self { values: vec![0.0; rows * cols], rows, cols }
    }

    pub fn from_fn(rows: usize, cols: usize, entry: impl Fn(usize, usize) -> f64) -> Self {
        let mut values = Vec::with_capacity(rows * cols);
        for j in 0..cols {
            values.extend((0..rows).map(|i| entry(i, j)));
        }
        Self { values, rows, cols }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn cols(&self) -> usize {
        self.cols
    }

    #[inline(always)]
    pub fn col(&self, j: usize) -> &[f64] {
        &self.values[j * self.rows..][..self.rows]
    }

    #[inline(always)]
    pub fn col_mut(&mut self, j: usize) -> &mut [f64] {
        &mut self.values[j * self.rows..][..self.rows]
    }

    /// All entries, column after column.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    pub fn values_mut(&mut self) -> &mut [f64] {
        &mut self.values
    }

    /// Makes room to grow without being copied. Room that is never used costs no memory.
    pub fn reserve_cols(&mut self, cols: usize) {
        let _ = self.values.try_reserve_exact(self.rows * cols);
    }

    /// Adds columns of zeros or drops the last columns.
    pub fn set_cols(&mut self, cols: usize) {
        self.values.resize(self.rows * cols, 0.0);
        self.cols = cols;
    }

    /// Some columns, with zeros below them up to `rows`.
    pub fn select(&self, columns: &[usize], rows: usize) -> Self {
        let mut selected = Self::zeros(rows, columns.len());
        (0..).zip(columns).for_each(|(k, &j)| selected.col_mut(k)[..self.rows].copy_from_slice(self.col(j)));
        selected
    }

    /// The lower triangle of `a · aᵀ`.
    pub fn outer_products(a: View<'_>) -> Self {
        let mut products = Self::zeros(a.nrows(), a.nrows());
        add_outer_products(&mut products, 1.0, a);
        products
    }

    pub fn view(&self) -> View<'_> {
        MatRef::from_column_major_slice(&self.values, self.rows, self.cols)
    }

    pub fn view_mut(&mut self) -> MatMut<'_, f64> {
        MatMut::from_column_major_slice_mut(&mut self.values, self.rows, self.cols)
    }

    pub fn copy_of(view: View<'_>) -> Self {
        let mut copy = Self::zeros(view.nrows(), view.ncols());
        copy.assign(view);
        copy
    }

    /// Overwrites the matrix with `view`, which has as many rows and any number of columns.
    pub fn assign(&mut self, view: View<'_>) {
        const BLOCK: usize = 32;
        self.set_cols(view.ncols());
        // In blocks, so that a transposed view stays in the cache.
        for j in (0..self.cols).step_by(BLOCK) {
            for i in (0..self.rows).step_by(BLOCK) {
                let (rows, cols) = (BLOCK.min(self.rows - i), BLOCK.min(self.cols - j));
                self.view_mut().submatrix_mut(i, j, rows, cols).copy_from(view.submatrix(i, j, rows, cols));
            }
        }
    }

    /// Copies the lower triangle over the upper one.
    pub fn mirror_lower(&mut self) {
        const BLOCK: usize = 16;
        let size = self.rows;
        for first in (0..size).step_by(BLOCK) {
            for i in first + 1..size {
                for j in first..i.min(first + BLOCK) {
                    self.values[i * size + j] = self.values[j * size + i];
                }
            }
        }
    }
}

impl Index<(usize, usize)> for Matrix {
    type Output = f64;

    #[inline(always)]
    fn index(&self, (i, j): (usize, usize)) -> &f64 {
        &self.values[j * self.rows + i]
    }
}

impl IndexMut<(usize, usize)> for Matrix {
    #[inline(always)]
    fn index_mut(&mut self, (i, j): (usize, usize)) -> &mut f64 {
        &mut self.values[j * self.rows + i]
    }
}

pub fn multiply(a: View<'_>, b: View<'_>) -> Matrix {
    let mut product = Matrix::zeros(a.nrows(), b.ncols());
    matmul(product.view_mut(), Accum::Replace, a, b, 1.0, Par::Seq);
    product
}

/// `a · b`, without the work for the zeros that end the columns of `b`. A path's coefficients
/// have many, when their rows are in order of first use.
pub fn multiply_staircase(a: View<'_>, b: &Matrix) -> Matrix {
    const STEP: usize = 12;
    let height = |j: usize| b.col(j).iter().rposition(|&x| x != 0.0).map_or(0, |last| last + 1);
    let mut product = Matrix::zeros(a.nrows(), b.cols());
    for first in (0..b.cols()).step_by(STEP) {
        let count = STEP.min(b.cols() - first);
        let inner = (first..first + count).map(height).max().unwrap_or(0);
        let (a, b) = (a.subcols(0, inner), b.view().submatrix(0, first, inner, count));
        matmul(product.view_mut().subcols_mut(first, count), Accum::Replace, a, b, 1.0, Par::Seq);
    }
    product
}

/// A column length of at least `rows` that makes a product's loads aligned: an odd number of
/// cache lines, so that neighbouring columns don't share cache sets either.
pub fn aligned(rows: usize) -> usize {
    (rows.div_ceil(8) | 1) * 8
}

/// Adds `factor · a · aᵀ` to the lower triangle of `sum`.
pub fn add_outer_products(sum: &mut Matrix, factor: f64, a: View<'_>) {
    add_outer_products_to(sum.view_mut(), factor, a);
}

fn add_outer_products_to(sum: MatMut<'_, f64>, factor: f64, a: View<'_>) {
    /// Larger triangles are halved, always at the same places, so that threads can share them.
    const LARGEST_UNSPLIT: usize = 768;
    if a.nrows() <= LARGEST_UNSPLIT {
        let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
        return triangular::matmul(sum, lower, Accum::Add, a, full, a.transpose(), full, factor, Par::Seq);
    }
    let half = (a.nrows() / 2).next_multiple_of(48);
    let (top, bottom) = a.split_at_row(half);
    let (first, _, between, second) = sum.split_at_mut(half, half);
    let (upper, lower) =
        (|| add_outer_products_to(first, factor, top), || add_outer_products_to(second, factor, bottom));
    rayon::join(
        || matmul(between, Accum::Add, bottom, top.transpose(), factor, Par::Seq),
        || rayon::join(upper, lower),
    );
}
