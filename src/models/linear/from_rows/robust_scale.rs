//! Huber's δ, from the spread of a training set's residuals.

use crate::linalg::{axpy, sum};
use crate::models::loss::{HUBER_DEVIATIONS, robust_delta};
use crate::solver::loss::Huber;
use crate::solver::penalty::ElasticNet;
use crate::solver::strategy::Method;
use crate::solver::{Limits, PathRequest, Problem, Solution, Strength, row_solver};

const MOST_ROUNDS: usize = 100;

fn delta_of(residuals: &[f64], weights: &[f64], last: f64) -> Option<f64> {
    robust_delta(residuals.iter().copied().zip(weights.iter().copied()).collect(), last)
}

/// Fits and measures the median absolute residual in turn, until that settles. The fit has no penalty, as in
/// R's `rlm`, unless the model `is_penalised`. Then it is the lasso at the noise's own level (Sun and Zhang
/// 2012), since a free fit of many terms would leave too little.
pub(super) fn huber_delta(problem: Problem<'_>, is_penalised: bool) -> f64 {
    let (response, lengths) = (problem.response, problem.x.lengths(&problem.response.weights));
    let (weights, total) = (&response.weights, sum(&response.weights));
    let factor = |(&factor, length): (&f64, &f64)| {
        if factor > 0.0 && is_penalised { length / total.sqrt() } else { 0.0 }
    };
    let factors: Vec<f64> = problem.factors.iter().zip(&lengths).map(factor).collect();
    let noise_level =
        total * (2.0 * libm::log(lengths.len() as f64) / response.rows() as f64).sqrt() / HUBER_DEVIATIONS;
    let residuals = |fit: &Solution| {
        let mut residuals = response.targets.clone();
        response.offsets.iter().for_each(|offsets| axpy(&mut residuals, -1.0, offsets));
        axpy(&mut residuals, -1.0, &problem.x.combine(&fit.columns, &fit.coefs));
        residuals
    };
    let (tol, settled) = if is_penalised { (1e-8, 1e-2) } else { (1e-11, 1e-9) };
    let limits = Limits { tol, max_iter: 1000, polish: false };
    let first = delta_of(&residuals(&Solution::default()), weights, f64::INFINITY).unwrap_or(1.0);
    let (mut delta, mut last) = (first, None);
    for _ in 0..MOST_ROUNDS {
        let loss = &Huber { delta };
        let solver = row_solver(
            Method::Newton,
            Problem { loss, penalty: &ElasticNet, factors: &factors, bounds: &[], limits, ..problem },
        );
        let strengths = &[Strength { l1: noise_level * delta, l2: 0.0 }];
        let fit = if is_penalised {
            solver.path(PathRequest { strengths, start: last.as_ref(), limits }).remove(0)
        } else {
            solver.unpenalised().clone()
        };
        // A δ that keeps falling means an exact fit, for which any will do.
        let Some(next) = delta_of(&residuals(&fit), weights, delta).filter(|&next| next > 1e-9 * first)
        else {
            break;
        };
        last = Some(fit);
        if (std::mem::replace(&mut delta, next) - next).abs() <= settled * next {
            break;
        }
    }
    delta
}
