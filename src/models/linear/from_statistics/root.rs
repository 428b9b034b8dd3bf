//! Squared loss beyond the plain elastic net. The Newton method takes a square root of the training
//! rows' cross-products in place of the rows, so its passes cost nothing per row.

use super::training::Training;
use crate::data::Observed;
use crate::linalg::{Matrix, RowBlocks, pick, times};
use crate::models::linear::{Setup, adaptive};
use crate::solver::loss::Squared;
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
    let (model, scaling) = (training.model, &training.scaling);
    let columns = setup.terms.by_column(&terms, &pick(&scaling.inverse_scales, &terms), false);
    let problem = Problem {
        x: &RowBlocks::dense(root.rows(), |rows| Matrix::copy_of(block(rows))),
        units: None,
        response: &Observed::unweighted(root.col(terms.len()).to_vec()),
        loss: &Squared,
        penalty: &*model.penalty.for_solver(&columns.groups, 1, scaling.weight),
        factors: &columns.factors,
        bounds: &columns.bounds,
        limits,
    };
    let curvature = scaling.mean_squared_length() / scaling.count as f64;
    let learnt = model
        .penalty
        .adaptive
        .map(|power| times(problem.factors, &adaptive::weights(problem, &columns.groups, power, curvature)));
    let problem = Problem { factors: learnt.as_deref().unwrap_or(problem.factors), ..problem };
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
