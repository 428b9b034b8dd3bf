//! Eigenvalues, singular values and the tridiagonal form.

use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::linalg::evd::tridiag::{tridiag_in_place, tridiag_in_place_scratch};
use faer::linalg::householder as reflectors;
use faer::{Conj, Par, Side};

use super::Matrix;

/// The eigenvalues of a symmetric matrix, given its lower triangle, in rising order.
pub fn eigenvalues(symmetric: &Matrix) -> Option<Vec<f64>> {
    symmetric.view().self_adjoint_eigenvalues(Side::Lower).ok()
}

/// A thin singular value decomposition, `left · diag(values) · rightᵀ`, largest value first.
pub struct Svd {
    pub left: Matrix,
    pub values: Vec<f64>,
    pub right: Matrix,
}

impl Svd {
    pub fn new(matrix: &Matrix) -> Option<Self> {
        let svd = matrix.view().thin_svd().ok()?;
        Some(Self {
            left: Matrix::copy_of(svd.U()),
            values: svd.S().column_vector().iter().copied().collect(),
            right: Matrix::copy_of(svd.V()),
        })
    }
}

/// `S = Q·T·Qᵀ` with `T` tridiagonal. It solves `(S + shift·I)x = b` for many shifts at about a
/// third of the cost of an eigendecomposition.
pub struct Tridiagonal {
    reduced: Matrix,
    block_factors: Matrix,
    diagonal: Vec<f64>,
    off_diagonal: Vec<f64>,
}

impl Tridiagonal {
    /// Reduces a symmetric matrix of at least two rows, given its lower triangle.
    pub fn new(mut symmetric: Matrix) -> Self {
        let size = symmetric.rows();
        let block = faer::linalg::qr::no_pivoting::factor::recommended_block_size::<f64>(size - 1, size - 1);
        let mut block_factors = Matrix::zeros(block, size - 1);
        let mut scratch = MemBuffer::new(tridiag_in_place_scratch::<f64>(size, Par::Seq, Default::default()));
        tridiag_in_place(
            symmetric.view_mut(),
            block_factors.view_mut(),
            Par::Seq,
            MemStack::new(&mut scratch),
            Default::default(),
        );
        Self {
            diagonal: (0..size).map(|i| symmetric[(i, i)]).collect(),
            off_diagonal: (1..size).map(|i| symmetric[(i, i - 1)]).collect(),
            reduced: symmetric,
            block_factors,
        }
    }

    /// An upper bound on the eigenvalues, at most three times the largest.
    pub fn largest_bound(&self) -> f64 {
        let largest = |values: &[f64]| values.iter().fold(0.0, |a: f64, b| a.max(b.abs()));
        largest(&self.diagonal) + 2.0 * largest(&self.off_diagonal)
    }

    pub fn is_positive_definite(&self, shift: f64) -> bool {
        pivots(&self.diagonal, &self.off_diagonal, shift).iter().all(|&pivot| pivot > 0.0)
    }

    /// One solution per shift, as columns. Each shifted matrix must be positive definite.
    pub fn solve(&self, rhs: &[f64], shifts: &[f64]) -> Matrix {
        let size = rhs.len();
        let mut rotated = Matrix::from_fn(size, 1, |i, _| rhs[i]);
        self.rotate(&mut rotated, true);
        let mut solutions = Matrix::zeros(size, shifts.len());
        for (k, &shift) in shifts.iter().enumerate() {
            solutions.col_mut(k).copy_from_slice(rotated.col(0));
            solve_tridiagonal(&self.diagonal, &self.off_diagonal, shift, solutions.col_mut(k));
        }
        self.rotate(&mut solutions, false);
        solutions
    }

    /// `x ← Q·x`, or `Qᵀx` if `inward`.
    fn rotate(&self, x: &mut Matrix, inward: bool) {
        let (size, block, count) = (x.rows() - 1, self.block_factors.rows(), x.cols());
        let mut scratch = MemBuffer::new(StackReq::any_of(&[
            reflectors::apply_block_householder_sequence_on_the_left_in_place_scratch::<f64>(
                size, block, count,
            ),
            reflectors::apply_block_householder_sequence_transpose_on_the_left_in_place_scratch::<f64>(
                size, block, count,
            ),
        ]));
        let apply = if inward {
            reflectors::apply_block_householder_sequence_transpose_on_the_left_in_place_with_conj
        } else {
            reflectors::apply_block_householder_sequence_on_the_left_in_place_with_conj
        };
        let basis = self.reduced.view().submatrix(1, 0, size, size);
        apply(
            basis,
            self.block_factors.view(),
            Conj::No,
            x.view_mut().subrows_mut(1, size),
            Par::Seq,
            MemStack::new(&mut scratch),
        );
    }
}

/// The pivots of `T + shift·I = L·D·Lᵀ`.
fn pivots(diagonal: &[f64], off_diagonal: &[f64], shift: f64) -> Vec<f64> {
    let mut pivots: Vec<f64> = diagonal.iter().map(|entry| entry + shift).collect();
    for (i, off) in off_diagonal.iter().enumerate() {
        pivots[i + 1] -= off * (off / pivots[i]);
    }
    pivots
}

/// `x ← (T + shift·I)⁻¹x`, for a symmetric tridiagonal `T` that the shift makes positive definite.
pub fn solve_tridiagonal(diagonal: &[f64], off_diagonal: &[f64], shift: f64, x: &mut [f64]) {
    let inverses: Vec<f64> =
        pivots(diagonal, off_diagonal, shift).iter().map(|pivot| pivot.recip()).collect();
    for (i, off) in off_diagonal.iter().enumerate() {
        x[i + 1] -= off * inverses[i] * x[i];
    }
    x.iter_mut().zip(&inverses).for_each(|(x, inverse)| *x *= inverse);
    for (i, off) in off_diagonal.iter().enumerate().rev() {
        x[i] -= off * inverses[i] * x[i + 1];
    }
}
