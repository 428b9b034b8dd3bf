//! The active set along a path, from cross-products, or from columns where those lose digits.

use super::active_set::{ActiveSet, CholeskyFactor, Columns, Gram, LeastSquares, QrFactor};
use crate::linalg::{aligned, multiply_staircase};
use crate::solver::lockstep::run_alone;
use crate::solver::path::{Budget, Halt, PathMethod, follow};
use crate::solver::screening::Slopes;
use crate::solver::{Limits, PathRequest, Solution, Status, Strength};

/// One solution per requested strength. From the first that the cross-products cannot certify,
/// the path goes on with `columns`, which must have the same cross-products.
pub fn gram_path(
    mut gram: Gram,
    request: PathRequest<'_>,
    columns: impl FnOnce() -> Columns,
) -> Vec<Solution> {
    let mut set = ActiveSet::resume(&gram, request.start);
    gram.gradient(&set.support.columns, &set.support.coefs, &gram.summary.occupied(), &mut set.gradient);
    let mut fast = Fast { gram, set, expected: Vec::new(), limits: request.limits };
    let mut solutions = run_alone(follow(&mut fast, request));
    certify_all(&fast.gram, &mut solutions, request.limits.certified());
    if solutions.len() < request.strengths.len() {
        tracing::debug!(fits = solutions.len(), "cross-products lose digits, so a QR factor takes over");
        let (problem, start) = (columns(), solutions.last().or(request.start));
        let mut careful =
            Careful { set: ActiveSet::resume(&problem, start), problem, limits: request.limits };
        let rest = PathRequest { strengths: &request.strengths[solutions.len()..], start, ..request };
        solutions.extend(run_alone(follow(&mut careful, rest)));
    }
    solutions
}

/// Certifies a whole path from one matrix product, and cuts it before the first fit that fails.
fn certify_all(Gram { products, summary, .. }: &Gram, solutions: &mut Vec<Solution>, tol: f64) {
    let (support, coefs) = Solution::stack(solutions, summary.norms.len());
    let used = products.select(&support, aligned(products.rows()));
    let fitted = multiply_staircase(used.view().subrows(0, summary.norms.len()), &coefs);
    let fails = |(k, solution): (usize, &mut Solution)| {
        let gradient: Vec<f64> =
            summary.correlations.iter().zip(fitted.col(k)).map(|(c, fit)| c - fit).collect();
        let explained: f64 =
            solution.entries().map(|(j, b)| b * (summary.correlations[j] + gradient[j])).sum();
        let had_iterations_left = solution.status.converged;
        solution.status = summary.status(solution, &gradient, summary.target_norm.powi(2) - explained, tol);
        had_iterations_left && !solution.status.converged
    };
    let first_failure = solutions.iter_mut().enumerate().position(fails);
    solutions.truncate(first_failure.unwrap_or(usize::MAX));
}

/// Its solutions are yet to be certified.
struct Fast {
    gram: Gram,
    set: ActiveSet<Gram, CholeskyFactor>,
    expected: Vec<f64>,
    limits: Limits,
}

impl PathMethod for Fast {
    fn slopes(&self) -> Slopes<'_> {
        Slopes::exact(&self.set.gradient)
    }

    async fn prepare(&mut self, _: Strength, expected: &[f64], _: &[usize]) {
        expected.clone_into(&mut self.expected);
    }

    async fn solve(&mut self, strength: Strength, _: bool, budget: &mut Budget) -> Option<Solution> {
        let outcome = self.set.solve(&mut self.gram, strength, &self.expected, self.limits.aim(), budget);
        let status = Status { converged: outcome.is_ok(), ..Status::default() };
        (outcome != Err(Halt::Stuck)).then(|| Solution { status, ..self.set.solution(strength) })
    }
}

struct Careful {
    problem: Columns,
    set: ActiveSet<Columns, QrFactor>,
    limits: Limits,
}

impl PathMethod for Careful {
    const PREFERS_SHORT_STEPS: bool = false;

    fn slopes(&self) -> Slopes<'_> {
        Slopes::exact(&self.set.gradient)
    }

    async fn prepare(&mut self, _: Strength, _: &[f64], _: &[usize]) {}

    async fn solve(&mut self, strength: Strength, _: bool, budget: &mut Budget) -> Option<Solution> {
        Some(self.set.solve_carefully(&mut self.problem, strength, self.limits, budget))
    }
}
