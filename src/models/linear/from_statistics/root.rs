//! Squared loss beyond the plain elastic net. The Newton method takes a square root of the training
//! rows' cross-products in place of the rows, so its passes cost nothing per row.

use super::training::Training;
use crate::data::Observed;
use crate::linalg::{Matrix, RowBlocks, pick};
use crate::models::linear::Setup;
use crate::solver::{Limits, PathRequest, Problem, RowSolver, Solution, row_solver};

/// Hands `work` a solver on the terms that vary, which it also gets.
pub(super) fn with_solver<T>(
    training: &Training<'_>,
    setup: &Setup,
    limits: Limits,
    work: impl FnOnce(Box<dyn RowSolver + '_>, &[usize]) -> T,
) -> T {
    let terms = training.scaling.varying();
    let root = training.square_root_of(&terms);
    let block = |rows: std::ops::Range<usize>| root.view().submatrix(rows.start, 0, rows.len(), terms.len());
    let problem = Problem {
        x: &RowBlocks::dense(root.rows(), |rows| Matrix::copy_of(block(rows))),
        units: None,
        response: &Observed::unweighted(root.col(terms.len()).to_vec()),
        loss: &*training.model.solver_loss(1),
        penalty: &*training.model.solver_penalty(&terms, 1),
        factors: &pick(&setup.factors, &terms),
        limits,
    };
    work(row_solver(setup.method, problem), &terms)
}

pub(super) fn path(training: &Training<'_>, setup: &Setup, request: PathRequest<'_>) -> Vec<Solution> {
    with_solver(training, setup, request.limits, |solver, terms| {
        let places =
            |start: &Solution| start.columns.iter().filter_map(|j| terms.binary_search(j).ok()).collect();
        let start = request.start.map(|start| Solution { columns: places(start), ..start.clone() });
        let solutions = solver.path(PathRequest { start: start.as_ref(), ..request });
        solutions.into_iter().map(|own| Solution { columns: pick(terms, &own.columns), ..own }).collect()
    })
}
