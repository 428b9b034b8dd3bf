//! Squared loss with penalty factors. The general solver takes a square matrix with the training
//! rows' cross-products, so its passes cost nothing per row.

use super::training::Training;
use crate::linalg::{Bands, Matrix};
use crate::solver::{GeneralPath, Limits, PathRequest, SmoothLoss, SmoothPath, SmoothProblem, Solution};

/// Hands `work` a solver on the terms that vary, which it also gets. `factors` are by term.
fn with_solver<T>(
    training: &Training<'_>,
    factors: &[f64],
    limits: Limits,
    work: impl FnOnce(SmoothPath<'_>, &[usize]) -> T,
) -> T {
    let terms = training.scaling.varying();
    let root = training.square_root_of(&terms);
    let x = Bands::dense(root.rows(), |rows| {
        Matrix::copy_of(root.view().submatrix(rows.start, 0, rows.len(), terms.len()))
    });
    let weights = vec![1.0; root.rows()];
    let problem = SmoothProblem {
        x: &x,
        units: None,
        loss: SmoothLoss::Squared,
        targets: root.col(terms.len()),
        weights: &weights,
    };
    work(SmoothPath::new(problem, &terms.iter().map(|&j| factors[j]).collect::<Vec<_>>(), limits), &terms)
}

/// The smallest L1 weight that leaves the penalised terms out.
pub(super) fn steepest_slope(training: &Training<'_>, factors: &[f64]) -> f64 {
    with_solver(training, factors, training.model.limits(false), |solver, _| solver.steepest())
}

pub(super) fn path(training: &Training<'_>, factors: &[f64], request: PathRequest<'_>) -> Vec<Solution> {
    with_solver(training, factors, request.limits, |mut solver, terms| {
        if let Some(start) = request.start {
            let columns = start.columns.iter().filter_map(|j| terms.binary_search(j).ok()).collect();
            solver.resume(&Solution { columns, ..start.clone() });
        }
        let mut solutions = Box::new(solver).solve(request.penalties);
        solutions
            .iter_mut()
            .flat_map(|solution| &mut solution.columns)
            .for_each(|column| *column = terms[*column]);
        solutions
    })
}
