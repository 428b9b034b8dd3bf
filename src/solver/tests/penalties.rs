//! Coordinate descent on the penalties beyond the elastic net, against their optimality conditions.

use super::problems::Case;
use super::{Logistic, Multinomial, Squared};
use crate::solver::penalty::{FoldedConcave, SparseGroup};
use crate::solver::strategy::MOST_DESCENDED;
use crate::solver::strategy::Method::{CoordinateDescent, NewtonInStep};
use crate::solver::{Loss, Penalty, Strength};

fn length(values: impl Iterator<Item = f64>) -> f64 {
    values.map(|value| value * value).sum::<f64>().sqrt()
}

/// For groups of `size` neighbouring unknowns.
fn assert_groups_optimal(case: Case<'_>, size: usize, l1_share: f64, strengths: &[Strength]) {
    let penalty =
        SparseGroup::new(l1_share, &(0..case.unknowns()).map(|j| Some(j / size)).collect::<Vec<_>>());
    let case = Case { penalty: &penalty, ..case };
    for solution in
        [CoordinateDescent, NewtonInStep].into_iter().flat_map(|method| case.solve(method, strengths, 1e-10))
    {
        let (b, l1) = (solution.dense(case.unknowns()), solution.strength.l1);
        for (b, slopes) in b.chunks(size).zip(case.gradient(&case.residuals(&b).1).chunks(size)) {
            let (each, whole) = (l1 * l1_share, l1 * (1.0 - l1_share) * (b.len() as f64).sqrt());
            let own = length(b.iter().copied());
            let misses = length(b.iter().zip(slopes).map(|(&b, slope)| match b {
                0.0 => (slope.abs() - each).max(0.0),
                _ => slope - each.copysign(b) - whole * b / own,
            }));
            let violation = misses - if own == 0.0 { whole } else { 0.0 };
            assert!(
                solution.status.converged && violation < 1e-6 * l1,
                "{violation} at {l1}, in groups of {size}"
            );
        }
    }
}

#[test]
fn groups_are_optimal_on_a_hessian_and_on_its_root() {
    let losses: [&dyn Loss; 3] = [&Squared, &Logistic, &Multinomial { classes: 3 }];
    for (loss, (rows, columns)) in losses.into_iter().flat_map(|loss| [(loss, (150, 14)), (loss, (70, 300))])
    {
        for (size, l1_share, is_sparse) in [(3, 0.0, false), (7, 0.4, false), (4, 0.0, true)] {
            let case = Case { is_sparse, ..Case::draw(8, rows, columns, loss) };
            let strengths = case.strengths(1.0);
            assert_groups_optimal(case, size, l1_share, &strengths);
        }
    }
}

#[test]
fn groups_are_optimal_with_too_many_unknowns_for_a_hessian() {
    let case = Case { is_sparse: true, ..Case::draw(9, 20, MOST_DESCENDED + 200, &Squared) };
    let strengths = case.strengths(1.0);
    assert_groups_optimal(case, MOST_DESCENDED / 2 + 100, 0.0, &strengths[3..6]);
}

#[test]
fn thresholding_minimises_its_problem() {
    let penalties: [&dyn Penalty; 3] =
        [&FoldedConcave::mcp(3.0, 1.0), &FoldedConcave::scad(3.7, 1.0), &SparseGroup::new(0.3, &[None])];
    for (penalty, goal) in
        penalties.into_iter().flat_map(|own| (-30..30).map(move |k| (own, 0.17 * f64::from(k))))
    {
        let (value, mut found) = (|x: f64| 0.5 * (x - goal).powi(2) + 0.8 * penalty.value(1.0, &[x]), [goal]);
        penalty.prox(1.0, 0.8, &mut found);
        assert!((-600..600).all(|k| value(found[0]) <= value(0.01 * f64::from(k)) + 1e-14), "{goal}");
    }
}

#[test]
fn mcp_on_separable_classes_diverges_for_good() {
    let (mut case, penalty) = (Case::draw(10, 60, 5, &Logistic), FoldedConcave::mcp(3.0, 60.0));
    case.response.targets =
        (0..60).map(|i| f64::from(case.x[(i, 2)] + 0.01 * case.x[(i, 3)] > 0.0)).collect();
    let case = Case { penalty: &penalty, ..case };
    let solutions = case.solve(CoordinateDescent, &case.strengths(1.0), 1e-8);
    let first = solutions.iter().position(|solution| solution.status.diverges).unwrap();
    assert!(
        solutions.len() == 10
            && solutions[first..].iter().all(|own| own.status.diverges && !own.status.converged)
    );
}
