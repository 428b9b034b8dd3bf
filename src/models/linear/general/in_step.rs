//! Large lanes share one copy of the terms, and each pass over it.
//!
//! A lane gives the rows outside its training set no weight, and scales the columns in its own way.
//! It takes the copy's centres, for which its intercept makes up exactly.

use rayon::prelude::*;

use super::lane::{LaneProblem, Solved};
use crate::linalg::Bands;
use crate::models::family::{Shape, TrainingSet};
use crate::models::linear::{Linear, Loss};
use crate::solver::{GeneralPath, SmoothPath, SmoothProblem, Solution};

/// Lanes that go down the path together. More would gain less from a pass than they lose by waiting
/// for each other. A multinomial's classes share passes already, and sparse ones can't be shared.
pub(super) fn most_lanes(model: &Linear, shape: &Shape<'_>) -> usize {
    match super::outputs(shape) {
        _ if super::stays_sparse(model, shape) => 1,
        1 => 6,
        _ => 3,
    }
}

/// Sparse lanes gain memory. Of dense designs, small ones stay in the cache, wide ones use other columns
/// in each lane, and ridge shares its passes among penalties.
pub(super) fn suits(model: &Linear, shape: &Shape<'_>) -> bool {
    let rows = shape.splits.fewest_training_rows();
    let gains_by_passes =
        model.l1_ratio > 0.0 && shape.cells() >= 400_000 * super::outputs(shape) && rows >= shape.width() / 2;
    model.loss != Loss::Absolute
        && rows >= (shape.splits.rows() / 2).max(1000)
        && (gains_by_passes || super::stays_sparse(model, shape))
}

/// A lane in the terms of the shared copy.
struct Guest {
    units: Vec<f64>,
    targets: Vec<f64>,
    weights: Vec<f64>,
}

/// `host` is the problem on all rows, and `x` its terms. Gives `None` for a lane that is too unlike it.
pub(super) fn solve(
    host: &LaneProblem<'_>,
    x: &Bands,
    lanes: &mut [(LaneProblem<'_>, Option<&Solution>)],
    positions: &[f64],
) -> Vec<Option<Solved>> {
    let admit = |lane: &mut LaneProblem<'_>| {
        let units = (lane.scores == host.scores).then(|| lane.terms.adopt_centres(&host.terms))??;
        lane.factors.clone_from(&host.factors);
        let [targets, weights] = [&lane.targets, &lane.weights].map(|values| spread(lane.training, values));
        Some(Guest { units, targets, weights })
    };
    let guests: Vec<Option<Guest>> = lanes.iter_mut().map(|(lane, _)| admit(lane)).collect();

    let penalties: Vec<_> = lanes.iter().map(|(lane, _)| lane.penalties(positions)).collect();
    let begin = |index: usize| {
        let (Guest { units, targets, weights }, (lane, start)) = (guests[index].as_ref()?, &lanes[index]);
        let problem = SmoothProblem { x, units: Some(units), loss: lane.smooth_loss(), targets, weights };
        let mut model = SmoothPath::new(problem, &lane.factors, lane.limits());
        start.iter().for_each(|start| model.resume(start));
        Some((model, &penalties[index][..]))
    };
    let paths: Vec<_> = (0..lanes.len()).into_par_iter().with_max_len(1).map(begin).collect();
    let separations: Vec<Option<bool>> =
        paths.iter().map(|model| Some(model.as_ref()?.0.is_separated())).collect();
    let mut all = SmoothPath::solve_in_step(paths.into_iter().flatten()).into_iter();
    let solved = |is_separated: Option<bool>| {
        let (is_separated, solutions) = (is_separated?, all.next()?);
        Some(Solved { end: solutions.last().cloned(), solutions, is_separated, deficiency: None })
    };
    separations.into_iter().map(solved).collect()
}

/// Values of the training rows, at their places among all rows. The others get zeros.
fn spread(training: &TrainingSet<'_>, values: &[f64]) -> Vec<f64> {
    let mut all = vec![0.0; training.work.shape.splits.rows()];
    training.rows.iter().zip(values).for_each(|(&row, &value)| all[row as usize] = value);
    all
}
