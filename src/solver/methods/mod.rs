//! The methods that [`strategy`](super::strategy) chooses among.

pub mod active_set;
pub mod gram;
mod interior_point;
pub mod newton;
pub mod ridge;
pub mod subsets;
pub mod wide;

use super::strategy::Method;
use super::{PathRequest, Problem, Solution};

/// A method on the rows that has fitted its unpenalised columns, and can go on along a path.
pub trait RowSolver {
    /// That fit. It has not converged if those columns separate the classes.
    fn unpenalised(&self) -> &Solution;

    /// Whether they do, so that no strength has an optimum.
    fn is_separated(&self) -> bool {
        false
    }

    /// The smallest `l1` that leaves the penalised columns out.
    fn steepest(&self) -> f64;

    fn path(self: Box<Self>, request: PathRequest<'_>) -> Vec<Solution>;
}

pub fn row_solver<'a>(method: Method, problem: Problem<'a>) -> Box<dyn RowSolver + 'a> {
    match method {
        Method::InteriorPoint => Box::new(interior_point::InteriorPoint::new(problem)),
        _ => Box::new(newton::Newton::new(method, problem)),
    }
}
