//! Survival curves: that of Kaplan and Meier (1958), and a Cox model's baseline.

use serde::{Deserialize, Serialize};

use super::{RiskSets, Ties};
use crate::linalg::exp;

/// Stands for the infinite hazard at which a Kaplan–Meier curve reaches 0, which JSON could not store.
const CERTAIN: f64 = 1e300;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Estimator {
    /// It ignores the scores.
    KaplanMeier,
    /// Breslow's cumulative hazard, which treats ties as the fit did.
    Hazard(Ties),
}

impl Estimator {
    pub fn ties(self) -> Ties {
        if let Self::Hazard(ties) = self { ties } else { Ties::Breslow }
    }
}

/// A cumulative hazard, which steps up at each time of an event.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Curve {
    /// The score that the hazards are for.
    centre: f64,
    /// Rising.
    times: Vec<f64>,
    hazards: Vec<f64>,
}

impl Curve {
    /// The risk `sets` must be those of the `times`, under the estimator's ties.
    pub fn new(sets: &RiskSets, times: &[f64], scores: &[f64], estimator: Estimator) -> Self {
        let (risks, centre) = sets.risks(scores);
        let sums = sets.sums(&risks);
        let (mut curve, mut hazard, mut end) =
            (Self { centre, times: Vec::new(), hazards: Vec::new() }, 0.0, sums.len());
        for tied in sets.events.chunk_by(|a, b| a.end == b.end).rev() {
            end -= tied.len();
            let step: f64 = (end..end + tied.len()).map(|event| sets.mean_weights[event] / sums[event]).sum();
            hazard += match estimator {
                Estimator::KaplanMeier if tied[0].start == 0 => CERTAIN,
                Estimator::KaplanMeier => -libm::log1p(-step.min(1.0)),
                Estimator::Hazard(_) => step,
            };
            curve.times.push(times[tied[0].row as usize]);
            curve.hazards.push(hazard.min(CERTAIN));
        }
        curve
    }

    pub fn kaplan_meier(times: &[f64], has_event: &[f64], weights: &[f64]) -> Self {
        let sets = RiskSets::new(times, has_event, weights, Ties::Breslow);
        Self::new(&sets, times, &vec![0.0; times.len()], Estimator::KaplanMeier)
    }

    /// The times at which it steps.
    pub fn times(&self) -> &[f64] {
        &self.times
    }

    /// Up to and including `time`, for a row whose relative risk is 1.
    pub fn hazard(&self, time: f64) -> f64 {
        self.times.partition_point(|&step| step <= time).checked_sub(1).map_or(0.0, |last| self.hazards[last])
    }

    #[inline(always)]
    pub fn relative_risk(&self, score: f64) -> f64 {
        exp(score - self.centre)
    }

    /// The chance that a row with this `score` has no event up to and including `time`.
    pub fn survival(&self, time: f64, score: f64) -> f64 {
        exp(-self.hazard(time) * self.relative_risk(score))
    }

    /// False if a stored curve has been damaged.
    pub fn is_intact(&self) -> bool {
        self.times.len() == self.hazards.len()
    }
}
