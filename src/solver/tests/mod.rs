//! Forces each method on the same problems, and checks them by code that shares nothing with the solvers.

mod losses;
mod penalties;
mod problems;

use self::problems::Case;
use super::Loss;
use super::loss::{Absolute, Logistic, Multinomial, Squared};
use super::penalty::ElasticNet;
use super::strategy::Method::{self, *};

const ON_ROWS: [Method; 4] = [Newton, NewtonCg, NewtonInStep, CoordinateDescent];

/// Every method finds the first one's fits, and reports a gap that bounds the independent one.
fn assert_agreement(case: &Case, methods: &[Method], l1_ratio: f64) {
    let strengths = case.strengths(l1_ratio);
    let expected = case.solve(methods[0], &strengths, 1e-12);
    for (&method, tol) in methods.iter().flat_map(|method| [(method, 1e-3), (method, 1e-11)]) {
        let solutions = case.solve(method, &strengths, tol);
        assert_eq!(solutions.len(), strengths.len(), "{method:?}");
        for (found, expected) in solutions.iter().zip(&expected) {
            let (gap, place) = (case.gap(found), format!("{method:?} at {:?} to {tol}", found.strength));
            assert!(found.status.converged && gap <= tol, "{place}: the gap is {gap}");
            let reported = found.status.gap.unwrap_or(0.0);
            // The dual Newton method has a better dual point than the residual, which only the optimum bounds.
            let least = if method == WideActiveSet {
                1.0 - case.objective(expected) / case.objective(found)
            } else {
                gap
            };
            assert!(least - 1e-13 <= reported && reported <= tol, "{place}: {reported} for a gap of {gap}");
            let coefs = found.dense(case.unknowns()).into_iter().zip(expected.dense(case.unknowns()));
            let distance = coefs.fold(0.0, |most: f64, (a, b)| most.max((a - b).abs()));
            assert!(tol > 1e-11 || distance < 1e-7, "{place}: a coefficient is off by {distance}");
        }
    }
}

#[test]
fn squared_loss_has_one_answer() {
    // On the wide problem, a small L1 share makes the active columns outnumber the rows.
    for (seed, (rows, columns)) in (0..).zip([(80, 12), (40, 36), (24, 150)]) {
        let case = Case::draw(seed, rows, columns, &Squared);
        for l1_ratio in [1.0, 0.5, 0.02] {
            assert_agreement(&case, &[&[ActiveSet, WideActiveSet], &ON_ROWS[..]].concat(), l1_ratio);
        }
        assert_agreement(&case, &[&[Direct, Kernel], &ON_ROWS[..]].concat(), 0.0);
    }
}

#[test]
fn log_loss_has_one_answer_on_dense_and_sparse_columns() {
    // The largest problem gets a quantised Hessian.
    let losses: [(&dyn Loss, usize); 3] =
        [(&Logistic, 150), (&Multinomial { classes: 3 }, 150), (&Logistic, 9000)];
    for ((loss, rows), is_sparse) in losses.into_iter().flat_map(|own| [(own, false), (own, true)]) {
        for l1_ratio in [1.0, 0.5, 0.0] {
            assert_agreement(&Case { is_sparse, ..Case::draw(3, rows, 14, loss) }, &ON_ROWS, l1_ratio);
        }
    }
}

#[test]
fn offsets_are_part_of_the_fit() {
    let mut case = Case::draw(4, 120, 8, &Logistic);
    case.response.offsets = Some((0..120).map(|i| f64::from(i % 5) - 2.0).collect());
    assert_agreement(&case, &ON_ROWS, 0.7);
}

#[test]
fn a_lasso_that_stops_early_reports_exactly_its_gap() {
    let case = Case::draw(5, 80, 30, &Squared);
    let solutions = case.solve(NewtonCg, &case.strengths(1.0), 1e-2);
    assert!(solutions.iter().any(|solution| case.gap(solution) > 1e-5));
    assert!(
        solutions.iter().all(|solution| (solution.status.gap.unwrap() - case.gap(solution)).abs() < 1e-12)
    );
}

#[test]
fn absolute_loss_finds_the_best_corner() {
    let case = Case::draw(6, 300, 2, &Absolute { quantile: 0.5 });
    for solution in case.solve(InteriorPoint, &case.strengths(1.0), 1e-9) {
        // The optimum makes two residuals or coefficients zero.
        let rows = (0..300).map(|i| [case.x[(i, 0)], case.x[(i, 1)], case.response.targets[i]]);
        let lines: Vec<[f64; 3]> = rows.chain([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]).collect();
        let objective = |b: &[f64]| {
            let residuals = lines[..300].iter().map(|[u, v, y]| (y - u * b[0] - v * b[1]).abs());
            residuals.sum::<f64>() + solution.strength.l1 * (b[0].abs() + b[1].abs())
        };
        let corners = lines.iter().enumerate().flat_map(|(i, &[a, b, y])| {
            lines[..i]
                .iter()
                .map(move |[c, d, z]| [y * d - b * z, a * z - y * c].map(|top| top / (a * d - b * c)))
        });
        let excess =
            objective(&solution.dense(2)) / corners.map(|b| objective(&b)).fold(f64::MAX, f64::min) - 1.0;
        assert!(solution.status.converged && excess <= solution.status.gap.unwrap() + 1e-13 && excess < 1e-9);
    }
}
