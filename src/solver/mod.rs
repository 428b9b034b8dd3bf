//! Solvers for `½‖y − Xb‖² + l1·‖b‖₁ + ½·l2·‖b‖²`, on data that is already centred and scaled.
//!
//! | Problem | Fast method | When that would lose digits |
//! |---|---|---|
//! | `l1 > 0`, cross-products given | [`gram_path`] | active set on a QR factor |
//! | `l1 > 0`, far more columns than rows | [`wide_paths`] | active set on a QR factor |
//! | `l1 = 0` | [`solve_shifted`] | [`LeastSquares`] |
//!
//! Other losses, penalty factors and sparse columns go through a [`GeneralPath`], and [`Subsets`]
//! chooses columns for least squares.

mod absolute;
mod active_set;
mod budget;
mod certificate;
mod cholesky_face;
mod dual_newton;
mod forecast;
mod lanczos;
mod least_squares;
mod path;
mod problem;
mod qr_face;
mod screen;
mod shifted;
mod smooth;
mod subsets;
mod wide;

pub use absolute::AbsolutePath;
pub use lanczos::solve_by_lanczos;
pub use least_squares::{LeastSquares, Spectrum};
pub use path::gram_path;
pub use problem::{Columns, Gram};
pub use screen::Screen;
pub use shifted::{CONDITION_LIMIT, eigenvalue_range, solve_shifted};
pub use smooth::{Loss as SmoothLoss, Problem as SmoothProblem, SmoothPath};
pub use subsets::{Subsets, largest_exact_size};
pub use wide::{WideTraining, wide_paths};

use crate::linalg::Matrix;

/// Above this condition number of the equilibrated columns, round-off reaches a fit's sixth digit.
pub const UNSTABLE_CONDITION: f64 = 1e9;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Penalty {
    pub l1: f64,
    pub l2: f64,
}

impl Penalty {
    /// Whether a gradient sits on a pure L1 penalty's threshold.
    fn is_touched_by(self, slope: f64) -> bool {
        self.l2 == 0.0 && (slope.abs() - self.l1).abs() < 1e-7 * self.l1
    }
}

/// When to stop.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The largest duality gap accepted, relative to the objective.
    pub tol: f64,
    /// Linear solves allowed per requested penalty.
    pub max_iter: usize,
    /// Go on to round-off, whatever `tol` allows.
    pub polish: bool,
}

impl Limits {
    /// The gap that a solver aims for.
    fn aim(&self) -> f64 {
        if self.polish { 0.0 } else { self.tol }
    }

    /// The gap that ends a fit. Beyond it, the Cholesky face hands over to the QR face.
    fn certified(&self) -> f64 {
        if self.polish { self.tol.min(1e-11) } else { self.tol }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Status {
    /// The duality gap over the objective. Direct solves have none.
    pub gap: Option<f64>,
    pub converged: bool,
    pub unstable: bool,
    /// Whether a column that is left out could take the place of others at no cost.
    pub is_tied: bool,
}

impl Status {
    /// Of a direct solve.
    pub const SOLVED: Self = Self { gap: None, converged: true, unstable: false, is_tied: false };
}

/// The non-zero coefficients at one penalty.
#[derive(Clone, Debug, Default)]
pub struct Solution {
    pub penalty: Penalty,
    pub columns: Vec<usize>,
    pub coefs: Vec<f64>,
    pub status: Status,
}

impl Solution {
    /// The columns that any solution uses, in order of first use, and each solution's coefficients on them.
    pub fn stack(solutions: &[Self], width: usize) -> (Vec<usize>, Matrix) {
        let (mut support, mut position) = (Vec::new(), vec![usize::MAX; width]);
        for &j in solutions.iter().flat_map(|solution| &solution.columns) {
            if position[j] == usize::MAX {
                position[j] = support.len();
                support.push(j);
            }
        }
        let mut coefs = Matrix::zeros(support.len(), solutions.len());
        for (k, solution) in solutions.iter().enumerate() {
            solution.columns.iter().zip(&solution.coefs).for_each(|(&j, &b)| coefs[(position[j], k)] = b);
        }
        (support, coefs)
    }
}

/// A sequence of fits to make, from strong penalties to weak ones.
#[derive(Clone, Copy)]
pub struct PathRequest<'a> {
    pub penalties: &'a [Penalty],
    /// A solution of the same problem at a stronger penalty.
    pub start: Option<&'a Solution>,
    pub limits: Limits,
}

/// A solver that has fitted its unpenalised columns, and goes on from strong penalties to weak ones.
pub trait GeneralPath {
    fn unpenalised(&self) -> &Solution;

    /// Whether the unpenalised columns separate the classes, so that no penalty has an optimum.
    fn is_separated(&self) -> bool {
        false
    }

    /// Before any penalty is solved: the smallest L1 weight that leaves the penalised columns out.
    fn steepest(&self) -> f64;

    /// Takes up from a solution of the same problem.
    fn resume(&mut self, start: &Solution);

    /// One solution per penalty.
    fn solve(self: Box<Self>, penalties: &[Penalty]) -> Vec<Solution>;
}
