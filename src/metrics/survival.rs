//! The scores of survival models. They need a fit's scores on its training rows too.

use serde::{Deserialize, Serialize};

use super::Metric;
use super::brier::Brier;
use super::losses::{Losses, Mass};
use crate::data::Observed;
use crate::linalg::sum;
use crate::survival::{Curve, Estimator, RiskSets, Ties};

/// Sums over some held-out rows.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Risks {
    weight: f64,
    deviance: f64,
    brier: f64,
    /// The weight of the pairs whose order in time is known, and of those that the scores put in that order.
    pairs: f64,
    concordant: f64,
}

impl Risks {
    pub(super) fn merge(&mut self, other: &Self) {
        self.weight += other.weight;
        self.deviance += other.deviance;
        self.brier += other.brier;
        self.pairs += other.pairs;
        self.concordant += other.concordant;
    }

    /// None of these scores has a part for each row, so they have no squares.
    pub(super) fn losses(&self, metric: Metric) -> Losses {
        let (sum, total) = match metric {
            Metric::CIndex => (self.concordant, self.pairs),
            Metric::IntegratedBrier => (self.brier, self.weight),
            _ => (self.deviance, self.weight),
        };
        Losses { mass: Mass::of(total), sum, squares: f64::NAN, ..Losses::default() }
    }
}

/// What the candidates of one split have in common.
pub(super) struct SurvivalSplit {
    /// The training rows, and then any held-out ones.
    all: Observed,
    trained: usize,
    /// The first of the rows that are scored.
    first: usize,
    /// Of the training rows, and of all.
    sets: Option<[RiskSets; 2]>,
    /// The scored rows from the latest time to the earliest, with the censored first among equal times.
    by_time: Option<Vec<usize>>,
    brier: Option<(Brier, RiskSets, Estimator)>,
}

impl SurvivalSplit {
    /// If all rows were `trained` on, they are the ones that are scored.
    pub fn new(all: Observed, trained: usize, metrics: &[Metric], ties: Ties, estimator: Estimator) -> Self {
        let Observed { targets: times, events, weights, .. } = &all;
        let sets = |end: usize, ties| RiskSets::new(&times[..end], &events[..end], &weights[..end], ties);
        let first = if trained == all.rows() { 0 } else { trained };
        let by_time = || {
            let mut rows: Vec<usize> = (first..all.rows()).collect();
            rows.sort_by(|&a, &b| times[b].total_cmp(&times[a]).then(events[a].total_cmp(&events[b])));
            rows
        };
        let brier = || (Brier::new(&all, trained, first), sets(trained, estimator.ties()), estimator);
        Self {
            sets: metrics
                .contains(&Metric::PartialDeviance)
                .then(|| [first, all.rows()].map(|end| sets(end, ties))),
            by_time: metrics.contains(&Metric::CIndex).then(by_time),
            brier: metrics.contains(&Metric::IntegratedBrier).then(brier),
            trained,
            first,
            all,
        }
    }

    pub fn tally(&self, scores: &[f64]) -> Risks {
        let (training, scored) = (&scores[..self.trained], &scores[self.first..]);
        // What the held-out rows add to the deviance (Verweij and van Houwelingen 1993).
        let deviance = |[before, all]: &[RiskSets; 2]| {
            2.0 * (all.half_deviance(scores) - before.half_deviance(&scores[..self.first]))
        };
        let brier = |(brier, sets, estimator): &(Brier, RiskSets, Estimator)| {
            brier.sum(&Curve::new(sets, &self.all.targets, training, *estimator), scored)
        };
        let [concordant, pairs] =
            self.by_time.as_ref().map_or([0.0; 2], |by_time| self.concordance(by_time, scores));
        Risks {
            weight: sum(&self.all.weights[self.first..]),
            deviance: self.sets.as_ref().map_or(f64::NAN, deviance),
            brier: self.brier.as_ref().map_or(f64::NAN, brier),
            pairs,
            concordant,
        }
    }

    /// Harrell's (1982), with half credit for equal scores. A pair's weight is the product of its rows'.
    /// A Fenwick tree sums the weights of the later rows by the rank of their scores.
    fn concordance(&self, by_time: &[usize], scores: &[f64]) -> [f64; 2] {
        let Observed { targets: times, events, weights, .. } = &self.all;
        let mut ranked = scores[self.first..].to_vec();
        ranked.sort_unstable_by(f64::total_cmp);
        let rank = |row: usize| ranked.partition_point(|&score| score < scores[row]);
        let (mut tree, mut later, mut concordant, mut pairs) = (vec![0.0; ranked.len() + 2], 0.0, 0.0, 0.0);
        let below = |tree: &[f64], end: usize| {
            let nodes = std::iter::successors(Some(end), |&node| Some(node & node.checked_sub(1)?));
            nodes.map(|node| tree[node]).sum::<f64>()
        };
        for tied in by_time.chunk_by(|&a, &b| times[a] == times[b] && events[a] == events[b]) {
            for (&row, rank) in tied.iter().filter(|&&row| events[row] > 0.0).map(|row| (row, rank(*row))) {
                concordant += weights[row] * below(&tree, rank).midpoint(below(&tree, rank + 1));
                pairs += weights[row] * later;
            }
            for &row in tied {
                let mut node = rank(row) + 1;
                while node < tree.len() {
                    tree[node] += weights[row];
                    node += node.isolate_lowest_one();
                }
                later += weights[row];
            }
        }
        [concordant, pairs]
    }
}
