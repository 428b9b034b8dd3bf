//! Eigenvalues, singular values and the tridiagonal form.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::tridiag::{tridiag_in_place, tridiag_in_place_scratch};
use faer::linalg::householder as reflectors;
use faer::{Conj, Par, Side};

use crate::linalg::{Matrix, largest_size, vectorised};

/// The eigenvalues of a symmetric matrix, given its lower triangle, in rising order.
pub fn eigenvalues(symmetric: &Matrix) -> Option<Vec<f64>> {
    symmetric.view().self_adjoint_eigenvalues(Side::Lower).ok()
}

/// Of a small symmetric matrix: its eigenvalues in rising order, and a column for each one's vector.
pub fn eigenpairs(matrix: &Matrix) -> Option<(Vec<f64>, Matrix)> {
    let (found, size) = (matrix.view().self_adjoint_eigen(faer::Side::Lower).ok()?, matrix.rows());
    Some(((0..size).map(|k| found.S()[k]).collect(), Matrix::from_fn(size, size, |i, k| found.U()[(i, k)])))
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
        let values = svd.S().column_vector().iter().copied().collect();
        Some(Self { left: Matrix::copy_of(svd.U()), values, right: Matrix::copy_of(svd.V()) })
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
        crate::cancel::checkpoint();
        let size = symmetric.rows();
        let block = faer::linalg::qr::no_pivoting::factor::recommended_block_size::<f64>(size - 1, size - 1);
        let mut block_factors = Matrix::zeros(block, size - 1);
        let mut scratch = MemBuffer::new(tridiag_in_place_scratch::<f64>(size, Par::Seq, Default::default()));
        let stack = MemStack::new(&mut scratch);
        tridiag_in_place(symmetric.view_mut(), block_factors.view_mut(), Par::Seq, stack, Default::default());
        Self {
            diagonal: (0..size).map(|i| symmetric[(i, i)]).collect(),
            off_diagonal: (1..size).map(|i| symmetric[(i, i - 1)]).collect(),
            reduced: symmetric,
            block_factors,
        }
    }

    /// An upper bound on the eigenvalues, at most three times the largest.
    pub fn largest_bound(&self) -> f64 {
        largest_size(&self.diagonal) + 2.0 * largest_size(&self.off_diagonal)
    }

    pub fn is_positive_definite(&self, shift: f64) -> bool {
        let pivot = |before: f64, (entry, off): (&f64, &f64)| {
            Some(entry + shift - off * (off / before)).filter(|&pivot| pivot > 0.0)
        };
        self.diagonal.iter().zip([0.0].iter().chain(&self.off_diagonal)).try_fold(1.0, pivot).is_some()
    }

    /// One solution per shift, as columns. Each shifted matrix must be positive definite.
    pub fn solve(&self, rhs: &[f64], shifts: &[f64]) -> Matrix {
        let mut rhs = Matrix::from_fn(rhs.len(), 1, |i, _| rhs[i]);
        self.rotate(&mut rhs, true);
        let mut solutions = solve_tridiagonal(&self.diagonal, &self.off_diagonal, shifts, rhs.col(0));
        self.rotate(&mut solutions, false);
        solutions
    }

    /// `x ← Q·x`, or `Qᵀx` if `inward`.
    fn rotate(&self, x: &mut Matrix, inward: bool) {
        let (size, block, count) = (x.rows() - 1, self.block_factors.rows(), x.cols());
        // The transposed sequence needs the same room.
        let room = reflectors::apply_block_householder_sequence_on_the_left_in_place_scratch::<f64>;
        let mut scratch = MemBuffer::new(room(size, block, count));
        let apply = if inward {
            reflectors::apply_block_householder_sequence_transpose_on_the_left_in_place_with_conj
        } else {
            reflectors::apply_block_householder_sequence_on_the_left_in_place_with_conj
        };
        let (basis, x) = (self.reduced.view().submatrix(1, 0, size, size), x.view_mut().subrows_mut(1, size));
        apply(basis, self.block_factors.view(), Conj::No, x, Par::Seq, MemStack::new(&mut scratch));
    }
}

/// `(T + shift·I)⁻¹rhs` for each shift, which must make the symmetric tridiagonal `T` positive definite.
/// The shifts advance together, since each one's steps wait on a division.
pub fn solve_tridiagonal(diagonal: &[f64], off_diagonal: &[f64], shifts: &[f64], rhs: &[f64]) -> Matrix {
    let [mut inverses, mut solutions] = [(); 2].map(|()| Matrix::zeros(shifts.len(), rhs.len()));
    let (mut inverse, mut x) = (vec![0.0; shifts.len()], vec![0.0; shifts.len()]);
    vectorised!({
        for (i, (&off, &rhs)) in [0.0].iter().chain(off_diagonal).zip(rhs).enumerate() {
            for ((inverse, x), shift) in inverse.iter_mut().zip(&mut x).zip(shifts) {
                *inverse = 1.0 / (diagonal[i] + shift - off * (off * *inverse));
                *x = (rhs - off * *x) * *inverse;
            }
            inverses.col_mut(i).copy_from_slice(&inverse);
            solutions.col_mut(i).copy_from_slice(&x);
        }
        for (i, off) in off_diagonal[..rhs.len() - 1].iter().enumerate().rev() {
            for ((own, x), inverse) in solutions.col_mut(i).iter_mut().zip(&mut x).zip(inverses.col(i)) {
                *own -= off * inverse * *x;
                *x = *own;
            }
        }
    });
    Matrix::copy_of(solutions.view().transpose())
}
