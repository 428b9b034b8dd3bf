//! Cox's (1972) partial likelihood, with the ties of Breslow (1974) or Efron (1977). Weights count as
//! they do in R's `coxph`.

use super::Ties;
use crate::linalg::{dot, exp_of_negative, ln, vectorised};

/// One event. Its risk set is `order[..end]`, less the share `left` of the tied events `order[start..end]`.
#[derive(Clone, Copy)]
pub(super) struct Event {
    pub row: u32,
    pub start: u32,
    pub end: u32,
    pub left: f64,
    /// The sum of the tied events' weights.
    pub tied_weight: f64,
}

/// The rows that are at risk at each event.
pub struct RiskSets {
    /// The rows that have a weight, from the latest time to the earliest.
    order: Vec<u32>,
    /// In the same order, each with the mean weight of those that it ties with.
    pub(super) events: Vec<Event>,
    pub mean_weights: Vec<f64>,
    weights: Vec<f64>,
    /// By row, its weight if it has an event, else 0.
    pub event_weights: Vec<f64>,
}

impl RiskSets {
    /// `has_event` is 1 for an event and 0 for a censored time.
    pub fn new(times: &[f64], has_event: &[f64], weights: &[f64], ties: Ties) -> Self {
        // A row that is censored at the time of an event is still at risk of it.
        let key = |row: u32| (-times[row as usize], has_event[row as usize] > 0.0);
        let rows = (0..times.len() as u32).filter(|&row| weights[row as usize] > 0.0);
        let mut keyed: Vec<_> = rows.map(|row| (key(row), row)).collect();
        keyed.sort_unstable_by(|a, b| a.partial_cmp(b).expect("times are finite"));
        let (mut events, mut mean_weights, mut end) = (Vec::new(), Vec::new(), 0);
        for tied in keyed.chunk_by(|a, b| a.0 == b.0) {
            let (start, count) = (end, tied.len() as f64);
            end += tied.len() as u32;
            let tied_weight: f64 = tied.iter().map(|&(_, row)| weights[row as usize]).sum();
            for (earlier, &(_, row)) in tied.iter().enumerate().filter(|(_, ((_, is_event), _))| *is_event) {
                let left = if ties == Ties::Efron { earlier as f64 / count } else { 0.0 };
                events.push(Event { row, start, end, left, tied_weight });
                mean_weights.push(tied_weight / count);
            }
        }
        let (order, event_weights) =
            (keyed.iter().map(|&(_, row)| row).collect(), crate::linalg::times(has_event, weights));
        Self { order, events, mean_weights, weights: weights.to_vec(), event_weights }
    }

    /// Each row's weight times its relative risk, and the score whose risk is 1.
    pub fn risks(&self, scores: &[f64]) -> (Vec<f64>, f64) {
        let rows = scores.iter().zip(&self.weights);
        let highest = rows.fold(
            f64::MIN,
            |most, (&score, &weight)| if weight > 0.0 && score > most { score } else { most },
        );
        let mut risks = self.weights.clone();
        vectorised!(for (risk, score) in risks.iter_mut().zip(scores) {
            *risk *= exp_of_negative((score - highest).min(0.0));
        });
        (risks, highest)
    }

    /// By event, the sum of the rows' `values` over its risk set.
    pub fn sums(&self, values: &[f64]) -> Vec<f64> {
        let (mut totals, mut total) = (vec![0.0; self.order.len() + 1], 0.0);
        for (out, &row) in totals[1..].iter_mut().zip(&self.order) {
            total += values[row as usize];
            *out = total;
        }
        let sum = |event: &Event| {
            event.left * totals[event.start as usize] + (1.0 - event.left) * totals[event.end as usize]
        };
        self.events.iter().map(sum).collect()
    }

    /// By row, the sum of the events' `values` over the risk sets that it is in. It transposes [`Self::sums`].
    pub fn spread(&self, values: &[f64]) -> Vec<f64> {
        let mut steps = vec![0.0; self.order.len() + 1];
        for (event, value) in self.events.iter().zip(values) {
            steps[event.start as usize] += event.left * value;
            steps[event.end as usize] += (1.0 - event.left) * value;
        }
        let (mut by_row, mut total) = (vec![0.0; self.weights.len()], 0.0);
        for (&row, step) in self.order.iter().zip(&steps[1..]).rev() {
            total += step;
            by_row[row as usize] = total;
        }
        by_row
    }

    /// The saturated log partial likelihood less that of the `scores`.
    pub fn half_deviance(&self, scores: &[f64]) -> f64 {
        let (risks, highest) = self.risks(scores);
        self.half_deviance_from(scores, highest, &self.sums(&risks))
    }

    /// The same, given what [`Self::risks`] and their [`Self::sums`] are.
    pub fn half_deviance_from(&self, scores: &[f64], highest: f64, sums: &[f64]) -> f64 {
        let ratio = |(event, sum): (&Event, &f64)| sum / (event.tied_weight * (1.0 - event.left));
        let mut logs: Vec<f64> = self.events.iter().zip(sums).map(ratio).collect();
        // The latest event has the smallest risk set, so it is the first to underflow.
        if logs.first().is_some_and(|&smallest| smallest < 1e-290) {
            return f64::INFINITY;
        }
        vectorised!(logs.iter_mut().for_each(|value| *value = ln(*value)));
        let own = |event: &Event| self.weights[event.row as usize] * (scores[event.row as usize] - highest);
        (dot(&logs, &self.mean_weights) - self.events.iter().map(own).sum::<f64>()).max(0.0)
    }

    /// The sum over the events of the odds against their own rows, which bounds a duality gap.
    pub fn odds(&self, risks: &[f64], sums: &[f64]) -> f64 {
        let (mut first, mut total) = (0, 0.0);
        for tied in self.events.chunk_by(|a, b| a.end == b.end) {
            let own = |event: &Event| {
                (self.weights[event.row as usize] / event.tied_weight).powi(2) / risks[event.row as usize]
            };
            let sets = tied.iter().zip(&sums[first..]).map(|(event, sum)| sum / (1.0 - event.left));
            total += self.mean_weights[first] * tied.iter().map(own).sum::<f64>() * sets.sum::<f64>();
            first += tied.len();
        }
        total
    }
}
