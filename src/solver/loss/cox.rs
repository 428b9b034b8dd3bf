//! Cox's partial likelihood as a loss: the saturated log-likelihood less that of the scores.

use super::{Link, Loss, Rows, gap_by_chi_squared};
use crate::data::Observed;
use crate::linalg::{Matrix, dot, sum, times, vectorised};
use crate::survival::RiskSets;

pub struct Cox(pub RiskSets);

impl Loss for Cox {
    /// It keeps each row's expected number of events, each row's risk, and then a number for each event.
    fn evaluate(&self, Rows { weights, scores, losses, extras, curvature, .. }: Rows<'_, '_>) {
        let (sets, total) = (&self.0, sum(weights));
        let (risks, highest) = sets.risks(scores);
        let sums = sets.sums(&risks);
        losses.fill(sets.half_deviance_from(scores, highest, &sums) / total);
        extras.fill(sets.odds(&risks, &sums) / total);
        vectorised!(curvature[2].iter_mut().zip(&sums).for_each(|(kept, sum)| *kept = 1.0 / sum));
        let hazards = sets.spread(&times(&sets.mean_weights, curvature[2]));
        curvature[0]
            .iter_mut()
            .zip(&risks)
            .zip(hazards)
            .for_each(|((kept, risk), hazard)| *kept = risk * hazard);
        curvature[1].copy_from_slice(&risks);
        let expected = sets.event_weights.iter().zip(&*curvature[0]);
        scores.iter_mut().zip(expected).for_each(|(score, (seen, expected))| *score = seen - expected);
    }

    fn typical_curvature(&self, Observed { events, weights, .. }: &Observed) -> f64 {
        dot(events, weights) / sum(weights)
    }

    fn link(&self) -> Link {
        Link::LogHazard
    }

    fn is_row_wise(&self) -> bool {
        false
    }

    fn curvature_columns(&self) -> usize {
        3
    }

    fn gap(&self, cut: f64, loss: f64, odds: f64) -> f64 {
        gap_by_chi_squared(cut, loss, odds)
    }

    /// The mean of a risk set changes slowly as the set grows, so a run of events can share one.
    fn couplings(&self, curvature: &Matrix) -> Vec<Vec<f64>> {
        let (sets, [risks, inverses]) = (&self.0, [1, 2].map(|k| curvature.col(k)));
        let (weights, mut start, mut vectors) = (&sets.mean_weights, 0, Vec::new());
        while start < weights.len() {
            let run = start..weights.len().min(start + 1 + start / 2);
            let (root, mut shares) = (sum(&weights[run.clone()]).sqrt(), vec![0.0; weights.len()]);
            run.clone().for_each(|k| shares[k] = weights[k] * inverses[k] / root);
            vectors.push(times(risks, &sets.spread(&shares)));
            start = run.end;
        }
        vectors
    }

    /// The Hessian is the sum over the events of the covariance within their risk sets.
    fn multiply_by_hessian(&self, curvature: &[&[f64]], _: &[f64], scores: &mut [f64]) {
        let (sets, [expected, risks, inverses]) = (&self.0, [0, 1, 2].map(|k| curvature[k]));
        let mut means = sets.sums(&times(risks, scores));
        for ((mean, inverse), weight) in means.iter_mut().zip(inverses).zip(&sets.mean_weights) {
            *mean = *mean * inverse * weight * inverse;
        }
        for ((score, spread), (expected, risk)) in
            scores.iter_mut().zip(sets.spread(&means)).zip(expected.iter().zip(risks))
        {
            *score = expected * *score - risk * spread;
        }
    }
}
