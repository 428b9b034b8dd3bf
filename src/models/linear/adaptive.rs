//! The adaptive lasso (Zou 2006): penalty factors that are learnt from a ridge fit.

use crate::solver::penalty::ElasticNet;
use crate::solver::{Limits, PathRequest, Problem, Strength, row_solver};

/// By column, one over the size of its ridge coefficients to the `power`. A size is the length of those of
/// the column's group, over all outputs. `curvature` is the loss's along a typical term, per row.
pub(super) fn weights(
    problem: Problem<'_>,
    groups: &[Option<usize>],
    power: f64,
    curvature: f64,
) -> Vec<f64> {
    let factors: Vec<f64> = problem.factors.iter().map(|&factor| f64::from(factor > 0.0)).collect();
    // The penalty is slight beside many rows, and yet steadies a fit with about as many terms.
    let strength = Strength { l1: 0.0, l2: curvature * factors.iter().sum::<f64>().sqrt() };
    let limits = Limits { polish: true, ..problem.limits };
    let solver = row_solver(
        problem.plain_method(),
        Problem { penalty: &ElasticNet, factors: &factors, bounds: &[], limits, ..problem },
    );
    let ridge = solver.path(PathRequest { strengths: &[strength], start: None, limits }).remove(0);
    let width = factors.len();
    let slot = |column: usize| groups[column].map_or(column, |group| width + group);
    let mut squares = vec![0.0; (0..width).map(slot).max().map_or(0, |last| last + 1)];
    ridge.entries().for_each(|(unknown, b)| squares[slot(unknown % width)] += b * b);
    (0..width).map(|column| libm::pow(squares[slot(column)], -0.5 * power).clamp(1e-100, 1e100)).collect()
}
