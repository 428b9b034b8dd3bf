//! Cox's (1972) partial likelihood, with the ties of Breslow (1974) or Efron (1977). Weights count as
//! they do in R's `coxph`.

use std::ops::Range;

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
    /// By event, the size of its risk set in the saturated model, inverted.
    inverse_saturated: Vec<f64>,
    /// The runs of tied events that Efron's method takes out of the risk set bit by bit.
    partly_gone: Vec<Range<usize>>,
    /// By row, the first of the events that it is at risk of.
    first_events: Vec<u32>,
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
        let (mut first_events, mut partly_gone) = (vec![u32::MAX; times.len()], Vec::new());
        for tied in keyed.chunk_by(|a, b| a.0 == b.0) {
            let first = events.len();
            tied.iter().for_each(|&(_, row)| first_events[row as usize] = first as u32);
            let (start, count) = (end, tied.len() as f64);
            end += tied.len() as u32;
            let tied_weight: f64 = tied.iter().map(|&(_, row)| weights[row as usize]).sum();
            for (earlier, &(_, row)) in tied.iter().enumerate().filter(|(_, ((_, is_event), _))| *is_event) {
                let left = if ties == Ties::Efron { earlier as f64 / count } else { 0.0 };
                events.push(Event { row, start, end, left, tied_weight });
                mean_weights.push(tied_weight / count);
            }
            partly_gone.extend(Some(first..events.len()).filter(|run| ties == Ties::Efron && run.len() > 1));
        }
        first_events.iter_mut().for_each(|first| *first = (events.len() as u32).min(*first));
        let inverse_saturated =
            events.iter().map(|event| 1.0 / (event.tied_weight * (1.0 - event.left))).collect();
        let (order, event_weights) =
            (keyed.iter().map(|&(_, row)| row).collect(), crate::linalg::times(has_event, weights));
        Self {
            order,
            events,
            mean_weights,
            inverse_saturated,
            partly_gone,
            first_events,
            weights: weights.to_vec(),
            event_weights,
        }
    }

    /// Each row's weight times its relative risk, and the score whose risk is 1.
    pub fn risks(&self, scores: &[f64]) -> (Vec<f64>, f64) {
        let mut highest = [f64::MIN; 8];
        for (scores, weights) in scores.chunks(8).zip(self.weights.chunks(8)) {
            for ((most, &score), &weight) in highest.iter_mut().zip(scores).zip(weights) {
                let score = if weight > 0.0 { score } else { f64::MIN };
                *most = if score > *most { score } else { *most };
            }
        }
        let highest = highest.into_iter().fold(f64::MIN, f64::max);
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
        let (mut totals, mut total) = (vec![0.0; values.len() + 1], 0.0);
        for (out, value) in totals.iter_mut().zip(values).rev() {
            total += value;
            *out = total;
        }
        let mut by_row: Vec<f64> = self.first_events.iter().map(|&first| totals[first as usize]).collect();
        for tied in &self.partly_gone {
            let events = &self.events[tied.clone()];
            let gone: f64 =
                events.iter().zip(&values[tied.clone()]).map(|(event, value)| event.left * value).sum();
            events.iter().for_each(|event| by_row[event.row as usize] -= gone);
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
        let mut logs = crate::linalg::times(sums, &self.inverse_saturated);
        // The latest event has the smallest risk set, so it is the first to underflow.
        if logs.first().is_some_and(|&smallest| smallest < 1e-290) {
            return f64::INFINITY;
        }
        vectorised!(logs.iter_mut().for_each(|value| *value = ln(*value)));
        let lowered: Vec<f64> = scores.iter().map(|score| score - highest).collect();
        (dot(&logs, &self.mean_weights) - dot(&lowered, &self.event_weights)).max(0.0)
    }

    /// The sum over the events of the odds against their own rows, which bounds a duality gap.
    pub fn odds(&self, risks: &[f64], sums: &[f64]) -> f64 {
        let (mut total, mut own, mut sets) = (0.0, 0.0, 0.0);
        for (k, event) in self.events.iter().enumerate() {
            own += self.weights[event.row as usize].powi(2) / (event.tied_weight * risks[event.row as usize]);
            sets += sums[k] * self.inverse_saturated[k];
            if self.events.get(k + 1).is_none_or(|next| next.end != event.end) {
                (total, own, sets) = (total + self.mean_weights[k] * own * sets, 0.0, 0.0);
            }
        }
        total
    }
}
