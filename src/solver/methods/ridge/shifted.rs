//! Ridge and least squares from a cross-product or kernel matrix, where that loses few digits.
//! One tridiagonal form serves all ridge weights (after Eldén 1977).

use crate::linalg::{Cholesky, Matrix, Tridiagonal, eigenvalues};
use crate::solver::CONDITION_LIMIT;
use crate::solver::strategy::FEWEST_TRIDIAGONAL_SHIFTS;

pub struct Shifted {
    /// One column per shift, for the leading shifts that are well enough conditioned.
    pub solutions: Matrix,
    /// The factor of the unshifted system, if that was solved.
    pub unshifted: Option<Cholesky>,
}

/// Solves `(system + shift·I)x = rhs` for falling shifts, given the system's lower triangle.
pub fn solve_shifted(system: &Matrix, rhs: &[f64], shifts: &[f64]) -> Shifted {
    let size = rhs.len();
    let mut solutions = Matrix::zeros(size, 0);
    let diagonal = || (0..size).map(|j| system[(j, j)]);
    // The reduction mixes the columns, so short ones would drown in the round-off of long ones.
    let is_balanced =
        diagonal().fold(0.0, f64::max) <= CONDITION_LIMIT * diagonal().fold(f64::INFINITY, f64::min);
    if shifts.len() >= FEWEST_TRIDIAGONAL_SHIFTS && size > 2 && is_balanced {
        let reduced = Tridiagonal::new(system.clone());
        let floor = reduced.largest_bound() / CONDITION_LIMIT;
        let safe =
            shifts.partition_point(|&shift| shift > 0.0 && reduced.is_positive_definite(shift - floor));
        solutions = reduced.solve(rhs, &shifts[..safe]);
    }
    // A Cholesky factor is indifferent to the columns' scales, so it may succeed where that failed.
    let mut factor = Cholesky::default();
    for (k, &shift) in shifts.iter().enumerate().skip(solutions.cols()) {
        crate::cancel::checkpoint();
        if !factor.factor_within(system, shift, CONDITION_LIMIT) {
            break;
        }
        solutions.set_cols(k + 1);
        solutions.col_mut(k).copy_from_slice(rhs);
        factor.solve(solutions.col_mut(k));
    }
    let solved_unshifted = solutions.cols() == shifts.len() && shifts.last() == Some(&0.0);
    Shifted { solutions, unshifted: solved_unshifted.then_some(factor) }
}

/// The smallest non-zero and the largest eigenvalue, if round-off leaves no doubt about them.
/// Only among `equilibrated` columns is an eigenvalue at round-off level sure to be zero.
pub fn eigenvalue_range(system: &Matrix, equilibrated: bool) -> Option<(f64, f64)> {
    let values = eigenvalues(system)?;
    let &largest = values.last()?;
    let &smallest = values.iter().find(|&&value| !equilibrated || value > 1e-14 * largest)?;
    (smallest * CONDITION_LIMIT > largest).then_some((smallest, largest))
}
