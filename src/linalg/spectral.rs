//! Eigenvalues, singular values and the tridiagonal form.

use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::linalg::evd::tridiag::{tridiag_in_place, tridiag_in_place_scratch};
use faer::linalg::householder as reflectors;
use faer::{Conj, Par, Side};

use super::{Matrix, vectorised};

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
        let pivot = |before: f64, (entry, off): (&f64, &f64)| {
            Some(entry + shift - off * (off / before)).filter(|&pivot| pivot > 0.0)
        };
        self.diagonal.iter().zip([0.0].iter().chain(&self.off_diagonal)).try_fold(1.0, pivot).is_some()
    }

    pub fn size(&self) -> usize {
        self.diagonal.len()
    }

    /// One solution per shift, as columns. `rhs` has a column for each, or one for all. Each
    /// shifted matrix must be positive definite.
    pub fn solve(&self, mut rhs: Matrix, shifts: &[f64]) -> Matrix {
        self.rotate(&mut rhs, true);
        let mut solutions = solve_tridiagonal(&self.diagonal, &self.off_diagonal, shifts, &rhs);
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

/// `(T + shift·I)⁻¹rhs` for each shift, as in [`Tridiagonal::solve`]. The shifts must make the symmetric tridiagonal
/// `T` positive definite. They advance together, since each one's steps wait on a division.
pub fn solve_tridiagonal(diagonal: &[f64], off_diagonal: &[f64], shifts: &[f64], rhs: &Matrix) -> Matrix {
    let (size, last) = (rhs.rows(), rhs.cols().saturating_sub(1));
    let mut inverses = Matrix::zeros(shifts.len(), size);
    let mut solutions = Matrix::from_fn(shifts.len(), size, |k, i| rhs[(i, k.min(last))]);
    let (mut inverse, mut x) = (vec![0.0; shifts.len()], vec![0.0; shifts.len()]);
    vectorised(
        #[inline(always)]
        || {
            for (i, &off) in [0.0].iter().chain(off_diagonal).take(size).enumerate() {
                for (((inverse, x), shift), rhs) in
                    inverse.iter_mut().zip(&mut x).zip(shifts).zip(solutions.col(i))
                {
                    *inverse = 1.0 / (diagonal[i] + shift - off * (off * *inverse));
                    *x = (rhs - off * *x) * *inverse;
                }
                inverses.col_mut(i).copy_from_slice(&inverse);
                solutions.col_mut(i).copy_from_slice(&x);
            }
            for (i, off) in off_diagonal[..size - 1].iter().enumerate().rev() {
                for ((own, x), inverse) in solutions.col_mut(i).iter_mut().zip(&mut x).zip(inverses.col(i)) {
                    *own -= off * inverse * *x;
                    *x = *own;
                }
            }
        },
    );
    Matrix::copy_of(solutions.view().transpose())
}
