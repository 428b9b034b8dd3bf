//! Minimises `Σ loss + l1·penalty(b) + ½·l2·‖b‖²` on columns that are already centred and scaled.
//!
//! A [`Loss`] and a [`Penalty`] state the problem, and [`strategy`] picks one of the `methods` for it.
//! `path` takes every iterative method from strong penalties to weak ones, with `screening` to
//! keep its working set small. `certificate` decides whether a fit is optimal.

mod certificate;
mod lockstep;
pub mod loss;
mod methods;
mod path;
pub mod penalty;
mod screening;
pub mod strategy;
#[cfg(test)]
mod tests;

pub use self::loss::Loss;
pub use self::methods::active_set::{Columns, Gram};
pub use self::methods::gram::gram_path;
pub use self::methods::newton::Newton;
pub use self::methods::ridge::{Orthogonal, Spectrum, eigenvalue_range, solve_by_lanczos, solve_shifted};
pub use self::methods::subsets::{Subsets, largest_exact_size};
pub use self::methods::wide::{QuantisedDesign, WideTraining, wide_paths};
pub use self::methods::{RowSolver, row_solver};
pub use self::penalty::Penalty;
use crate::data::Observed;
use crate::linalg::{Matrix, RowBlocks, first_uses, times};

/// Above this condition number of the equilibrated columns, round-off reaches a fit's sixth digit.
pub const UNSTABLE_CONDITION: f64 = 1e9;
/// Cross-products with a condition number up to this leave a solution about nine digits.
pub const CONDITION_LIMIT: f64 = 1e7;

/// A problem given by its rows. Unknown `k·columns + j` is the coefficient of column `j` in output `k`.
#[derive(Clone, Copy)]
pub struct Problem<'a> {
    pub x: &'a RowBlocks,
    /// What multiplies each column, if `x` is shared with problems that scale it otherwise.
    pub units: Option<&'a [f64]>,
    pub response: &'a Observed,
    pub loss: &'a dyn Loss,
    pub penalty: &'a dyn Penalty,
    /// What multiplies each column's penalty. An infinite one holds its coefficients at zero.
    pub factors: &'a [f64],
    /// By column, the lowest and the highest coefficient. Empty if there are no limits, as with several outputs.
    pub bounds: &'a [[f64; 2]],
    pub limits: Limits,
}

impl Problem<'_> {
    /// The method for its loss with the elastic net.
    pub fn plain_method(&self) -> strategy::Method {
        if self.loss.form() == loss::Form::Absolute {
            strategy::Method::InteriorPoint
        } else {
            strategy::Method::Newton
        }
    }

    fn unit(&self, column: usize) -> f64 {
        self.units.map_or(1.0, |units| units[column])
    }

    /// The columns' lengths, with the rows weighted.
    fn lengths(&self) -> Vec<f64> {
        let lengths = self.x.lengths(&self.response.weights);
        self.units.map(|units| times(&lengths, units)).unwrap_or(lengths)
    }
}

/// A point of a path: the weight of the penalty, and that of the ridge part which any may have.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Strength {
    pub l1: f64,
    pub l2: f64,
}

/// When to stop.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The largest duality gap accepted, relative to the objective.
    pub tol: f64,
    /// Linear solves allowed per requested strength.
    pub max_iter: usize,
    /// Go on to round-off, whatever `tol` allows.
    pub polish: bool,
}

impl Limits {
    /// The gap that an exact method aims for.
    fn aim(&self) -> f64 {
        if self.polish { 0.0 } else { self.tol }
    }

    /// The gap that ends a fit. A fast method that cannot reach it hands over to a careful one.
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
    /// Whether the optimum lies at infinity, as it may once a penalty has stopped growing.
    pub diverges: bool,
}

impl Status {
    /// Of a direct solve.
    pub const SOLVED: Self =
        Self { gap: None, converged: true, unstable: false, is_tied: false, diverges: false };
}

/// The non-zero coefficients at one strength.
#[derive(Clone, Debug, Default)]
pub struct Solution {
    pub strength: Strength,
    pub columns: Vec<usize>,
    pub coefs: Vec<f64>,
    pub status: Status,
}

impl Solution {
    /// From columns with their coefficients, of which it keeps those that are not zero.
    pub fn new(strength: Strength, entries: impl Iterator<Item = (usize, f64)> + Clone) -> Self {
        // Counted first, since a path keeps these, and spare room would add half to it.
        let nonzero = entries.filter(|&(_, b)| b != 0.0);
        let count = nonzero.clone().count();
        let mut parts = (Vec::with_capacity(count), Vec::with_capacity(count));
        parts.extend(nonzero);
        Self { strength, columns: parts.0, coefs: parts.1, status: Status::default() }
    }

    pub fn entries(&self) -> impl Iterator<Item = (usize, f64)> + Clone {
        self.columns.iter().copied().zip(self.coefs.iter().copied())
    }

    /// A coefficient for each of `width` columns.
    pub fn dense(&self, width: usize) -> Vec<f64> {
        let mut coefs = vec![0.0; width];
        self.entries().for_each(|(j, b)| coefs[j] = b);
        coefs
    }

    /// The columns that any solution uses, in order of first use, and each solution's coefficients on them.
    pub fn stack(solutions: &[Self], width: usize) -> (Vec<usize>, Matrix) {
        let (support, position) = first_uses(solutions.iter().flat_map(|solution| &solution.columns), width);
        let mut coefs = Matrix::zeros(support.len(), solutions.len());
        for (k, solution) in solutions.iter().enumerate() {
            solution.entries().for_each(|(j, b)| coefs[(position[j], k)] = b);
        }
        (support, coefs)
    }
}

/// A sequence of fits to make, from strong penalties to weak ones.
#[derive(Clone, Copy)]
pub struct PathRequest<'a> {
    pub strengths: &'a [Strength],
    /// A solution of the same problem at a greater strength.
    pub start: Option<&'a Solution>,
    pub limits: Limits,
}
