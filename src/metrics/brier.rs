//! The integrated Brier score, with inverse probability of censoring weights (Graf et al. 1999).

use crate::data::Observed;
use crate::linalg::{dot, exp_of_negative, vectorised};
use crate::survival::Curve;

/// So many evenly spaced times span these quantiles of the training rows' times.
const TIMES: usize = 50;
const QUANTILES: [f64; 2] = [0.1, 0.9];

pub(super) struct Brier {
    /// Each with one over the chance of being uncensored then.
    times: Vec<(f64, f64)>,
    /// Of the scored rows.
    row_times: Vec<f64>,
    weights: Vec<f64>,
    /// One over the chance of being uncensored at the row's event; 0 if it has none.
    event_factors: Vec<f64>,
}

impl Brier {
    /// Learns the censoring from the `trained` leading rows, to score those from the `first` on.
    pub fn new(all: &Observed, trained: usize, first: usize) -> Self {
        let (times, events) = (&all.targets[..trained], &all.events[..trained]);
        // An event comes before a censoring at the same time, so it is no longer at risk of that.
        let ends: Vec<f64> = times
            .iter()
            .zip(events)
            .map(|(&time, &event)| if event > 0.0 { time.next_down() } else { time })
            .collect();
        let is_censored: Vec<f64> = events.iter().map(|event| 1.0 - event).collect();
        let censoring = Curve::kaplan_meier(&ends, &is_censored, &all.weights[..trained]);
        let factor = |time: f64| {
            Some(1.0 / censoring.survival(time, 0.0)).filter(|factor| factor.is_finite()).unwrap_or(0.0)
        };
        let mut sorted = times.to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        let [start, end] = QUANTILES.map(|quantile| {
            let place = quantile * (trained - 1) as f64;
            let (below, above) = (sorted[place as usize], sorted[place.ceil() as usize]);
            below + place.fract() * (above - below)
        });
        let time = |k: usize| {
            if k + 1 == TIMES { end } else { start + k as f64 * ((end - start) / (TIMES - 1) as f64) }
        };
        Self {
            times: (0..TIMES).map(time).map(|time| (time, factor(time))).collect(),
            row_times: all.targets[first..].to_vec(),
            weights: all.weights[first..].to_vec(),
            event_factors: (first..all.rows())
                .map(|row| all.events[row] * factor(all.targets[row]))
                .collect(),
        }
    }

    /// The rows' weighted sum of their mean losses over time, by the trapezoidal rule.
    pub fn sum(&self, curve: &Curve, scores: &[f64]) -> f64 {
        let risks: Vec<f64> = scores.iter().map(|&score| curve.relative_risk(score)).collect();
        let mut losses = vec![0.0; risks.len()];
        for (k, &(time, factor)) in self.times.iter().enumerate() {
            let (hazard, share) = (curve.hazard(time), if k == 0 || k + 1 == TIMES { 0.5 } else { 1.0 });
            let rows = risks.iter().zip(&self.row_times).zip(&self.event_factors);
            vectorised!(for (loss, ((risk, &own_time), own_factor)) in losses.iter_mut().zip(rows) {
                let alive = exp_of_negative(-hazard * risk);
                *loss += share
                    * if own_time > time {
                        factor * (1.0 - alive).powi(2)
                    } else {
                        own_factor * alive * alive
                    };
            });
        }
        dot(&losses, &self.weights) / (TIMES - 1) as f64
    }
}
