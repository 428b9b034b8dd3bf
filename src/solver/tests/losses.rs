//! Each loss's derivatives are those of its own value, and the methods agree on it.

use super::problems::Case;
use super::{ON_ROWS, Squared};
use crate::data::Observed;
use crate::linalg::dot;
use crate::solver::Loss;
use crate::solver::loss::{Cox, Huber, NegativeBinomial, Rows, Tweedie};
use crate::survival::Ties;

const ROWS: usize = 90;

/// Whole numbers from 1, with weights of which some are 0.
fn response() -> Observed {
    let column = |of: fn(usize) -> usize| (0..ROWS).map(|i| of(i) as f64).collect();
    let (events, weights) = (column(|i| usize::from(i % 4 != 1)), column(|i| i % 3));
    Observed { targets: column(|i| 1 + i * i % 7), weights, events, offsets: None }
}

fn losses(response: &Observed) -> Vec<Box<dyn Loss>> {
    let mut losses: Vec<Box<dyn Loss>> =
        vec![Box::new(NegativeBinomial { theta: 0.7 }), Box::new(Huber { delta: 1.3 })];
    losses.extend([1.0, 1.4, 2.0].map(|power| Box::new(Tweedie::new(power, &response.targets)) as _));
    losses.extend([Ties::Efron, Ties::Breslow].map(|ties| Box::new(Cox(response.risk_sets(ties))) as _));
    losses
}

/// The summed loss, its negative gradient, and its Hessian times `direction`.
fn derivatives(
    loss: &dyn Loss,
    response: &Observed,
    mut scores: Vec<f64>,
    direction: &[f64],
) -> (f64, Vec<f64>, Vec<f64>) {
    let (Observed { targets, weights, .. }, mut kept) =
        (response, vec![0.0; ROWS * loss.curvature_columns()]);
    let ([losses, extras], mut product) = (&mut [[0.0; ROWS]; 2], direction.to_vec());
    let curvature = &mut kept.chunks_mut(ROWS).collect::<Vec<_>>();
    loss.evaluate(Rows { first: 0, targets, weights, scores: &mut scores, losses, extras, curvature });
    loss.multiply_by_hessian(&kept.chunks(ROWS).collect::<Vec<_>>(), weights, &mut product);
    (dot(losses, weights), scores, product)
}

#[test]
fn derivatives_match_finite_differences() {
    let (response, direction) = (response(), (0..ROWS).map(|i| (i as f64).cos()).collect::<Vec<_>>());
    for (index, loss) in losses(&response).iter().enumerate() {
        let at = |step: f64| {
            let scores = (0..ROWS).map(|i| 1.0 + (1.7 * i as f64).sin() + step * direction[i]).collect();
            derivatives(&**loss, &response, scores, &direction)
        };
        let [before, here, after] = [-1e-5, 0.0, 1e-5].map(at);
        assert!(((before.0 - after.0) / 2e-5 - dot(&here.1, &direction)).abs() < 1e-6, "loss {index}");
        // Huber's loss gives its outliers a little curvature that they do not have.
        let allowed = if index == 1 { 3e-3 } else { 1e-7 };
        assert!(
            (0..ROWS).all(|i| ((before.1[i] - after.1[i]) / 2e-5 - here.2[i]).abs() < allowed),
            "loss {index}"
        );
    }
}

#[test]
fn every_method_finds_one_answer_that_its_gap_bounds() {
    let response = response();
    for (loss, is_sparse) in losses(&response).iter().flat_map(|own| [(own, false), (own, true)]) {
        let mut case = Case {
            loss: &**loss,
            response: response.clone(),
            is_sparse,
            ..Case::draw(7, ROWS, 12, &Squared)
        };
        case.x.col_mut(11).fill(1.0);
        case.factors[11] = 0.0;
        let strengths = Case::draw(7, ROWS, 12, &Squared).strengths(0.8);
        let objective = |solution: &crate::solver::Solution| {
            let b = solution.dense(12);
            let scores = (0..ROWS).map(|i| (0..12).map(|j| case.x[(i, j)] * b[j]).sum()).collect();
            let penalty =
                b[..11].iter().map(|b| solution.strength.l1 * b.abs() + 0.5 * solution.strength.l2 * b * b);
            derivatives(&**loss, &response, scores, &[0.0; ROWS]).0 + penalty.sum::<f64>()
        };
        let best = case.solve(ON_ROWS[0], &strengths, 1e-13);
        assert!(best[9].columns.len() > 4);
        for (method, tol) in ON_ROWS.into_iter().flat_map(|method| [(method, 1e-2), (method, 1e-10)]) {
            for (found, best) in case.solve(method, &strengths, tol).iter().zip(&best) {
                let (excess, gap) = (1.0 - objective(best) / objective(found), found.status.gap.unwrap());
                assert!(
                    found.status.converged && -1e-13 < excess && excess <= gap + 1e-13 && gap <= tol,
                    "{method:?}: {excess}, {gap}"
                );
            }
        }
    }
}
