//! Walks an L1 path from cross-products, or from columns where those lose digits.

use super::active_set::ActiveSet;
use super::budget::{Budget, Halt};
use super::certificate::{Evidence, certify};
use super::cholesky_face::CholeskyFace;
use super::forecast::{Forecast, next_stop};
use super::problem::{Columns, Gram, Problem};
use super::qr_face::QrFace;
use super::{Limits, PathRequest, Penalty, Solution, Status, UNSTABLE_CONDITION};
use crate::linalg::{Matrix, aligned, dot, multiply_staircase};

/// Solves one penalty on the QR face and certifies it.
pub(super) fn solve_carefully(
    set: &mut ActiveSet<QrFace>,
    problem: &mut Columns,
    penalty: Penalty,
    limits: Limits,
    budget: &mut Budget,
) -> Solution {
    let outcome = set.solve(problem, penalty, &vec![0.0; problem.x.cols()], limits.aim(), budget);
    let mut solution = set.solution(penalty);
    if outcome.is_ok() {
        solution.status = certify_on_columns(problem, &solution, true, limits.tol);
        solution.status.unstable = set.face.condition(problem, &set.support.columns) > UNSTABLE_CONDITION;
    } else {
        *set = ActiveSet::resume(problem, Some(&solution));
    }
    solution
}

/// Certifies `solution`, whose residual `problem` holds.
pub(super) fn certify_on_columns(
    problem: &Columns,
    solution: &Solution,
    projected: bool,
    tol: f64,
) -> Status {
    let mut gradient = vec![0.0; problem.x.cols()];
    problem.correlate_residual(&problem.occupied(), &mut gradient);
    let residual_squares = dot(&problem.residual, &problem.residual);
    certify(
        solution,
        &Evidence { outline: &problem.outline, gradient: &gradient, residual_squares, projected },
        tol,
    )
}

/// One solution per requested penalty. From the first that the cross-products cannot certify,
/// the path goes on with `columns`, which must have the same cross-products.
pub fn gram_path(
    mut gram: Gram,
    request: PathRequest<'_>,
    columns: impl FnOnce() -> Columns,
) -> Vec<Solution> {
    let (mut solutions, exhausted) = propose(&mut gram, request);
    certify_all(&gram, &mut solutions, request.limits.certified());
    let settled = solutions
        .iter()
        .zip(exhausted)
        .take_while(|(solution, exhausted)| solution.status.converged || *exhausted)
        .count();
    solutions.truncate(settled);
    if settled < request.penalties.len() {
        let mut problem = columns();
        let mut set = ActiveSet::resume(&problem, solutions.last().or(request.start));
        for &penalty in &request.penalties[settled..] {
            let budget = &mut Budget(request.limits.max_iter);
            solutions.push(solve_carefully(&mut set, &mut problem, penalty, request.limits, budget));
        }
    }
    solutions
}

/// Uncertified solutions, as far as the Cholesky face gets, and which ran out of iterations.
fn propose(gram: &mut Gram, request: PathRequest<'_>) -> (Vec<Solution>, Vec<bool>) {
    let mut set = ActiveSet::<CholeskyFace>::resume(gram, request.start);
    let everything: Vec<usize> = (0..set.gradient.len()).collect();
    let mut expected = vec![0.0; everything.len()];
    gram.gradient(&set.support.columns, &set.support.coefs, &everything, &mut expected);
    let mut forecast = Forecast::new(expected.clone(), request.start);
    let (mut solutions, mut exhausted) = (Vec::new(), Vec::new());
    for &goal in request.penalties {
        let mut budget = Budget(request.limits.max_iter);
        let outcome = loop {
            let penalty = next_stop(forecast.l1, goal);
            forecast.at(penalty.l1, &mut expected);
            let outcome = set.solve(gram, penalty, &expected, request.limits.aim(), &mut budget);
            if outcome.is_ok() {
                forecast.record(penalty.l1, &set.gradient);
            }
            if outcome.is_err() || penalty == goal {
                break outcome;
            }
        };
        if outcome == Err(Halt::Stuck) {
            break;
        }
        solutions.push(set.solution(goal));
        exhausted.push(outcome.is_err());
    }
    (solutions, exhausted)
}

/// Certifies a whole path from one matrix product.
fn certify_all(gram: &Gram, solutions: &mut [Solution], tol: f64) {
    let outline = &gram.outline;
    let width = outline.norms.len();
    let (support, coefs) = Solution::stack(solutions, width);
    let mut used = Matrix::zeros(aligned(width), support.len());
    support
        .iter()
        .enumerate()
        .for_each(|(k, &j)| used.col_mut(k)[..width].copy_from_slice(&gram.products.col(j)[..width]));
    let fitted = multiply_staircase(used.view().subrows(0, width), &coefs);
    for (k, solution) in solutions.iter_mut().enumerate() {
        let gradient: Vec<f64> =
            outline.correlations.iter().zip(fitted.col(k)).map(|(c, fitted)| c - fitted).collect();
        let explained: f64 = solution
            .columns
            .iter()
            .zip(&solution.coefs)
            .map(|(&j, b)| b * (outline.correlations[j] + gradient[j]))
            .sum();
        let residual_squares = outline.target_norm.powi(2) - explained;
        solution.status = certify(
            solution,
            &Evidence { outline, gradient: &gradient, residual_squares, projected: false },
            tol,
        );
    }
}
