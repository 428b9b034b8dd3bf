//! A summary of a classifier's probabilities.

use serde::{Deserialize, Serialize};

use super::Metric;
use super::influence::Classified;
use super::losses::{Losses, Mass, Worst};
use crate::data::{Classes, Dataset};
use crate::linalg::first_largest;

/// What `auc` and the standard errors need of a tally.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ranks {
    Unused,
    Summarised,
    /// The rows themselves, until [`Hits::settle`].
    Kept,
}

/// The weight of the rows that have a class, that are predicted to, and both.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
struct Counts {
    actual: f64,
    predicted: f64,
    both: f64,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Hits {
    mass: Mass,
    /// Of each of the [`row_losses`]: the weighted sum and sum of squares.
    sums: [[f64; 2]; 3],
    worst_log_loss: Worst,
    counts: Vec<Counts>,
    positive: usize,
    auc: f64,
    /// Those that come from influences.
    standard_errors: Vec<(Metric, f64)>,
    /// Under [`Ranks::Kept`], each row's class and weight, and the probabilities.
    rows: Vec<(usize, f64)>,
    probabilities: Vec<f64>,
}

/// The log loss, the Brier score and correctness.
pub(super) fn row_losses(shares: &[f64], class: usize) -> [f64; 3] {
    let distance: f64 =
        shares.iter().enumerate().map(|(k, share)| (share - f64::from(k == class)).powi(2)).sum();
    [
        -shares[class].clamp(f64::EPSILON, 1.0 - f64::EPSILON).ln(),
        if shares.len() == 2 { distance / 2.0 } else { distance },
        f64::from(first_largest(shares) == class),
    ]
}

/// Among the [`row_losses`].
pub(super) fn place_of(metric: Metric) -> usize {
    match metric {
        Metric::LogLoss => 0,
        Metric::Brier => 1,
        _ => 2,
    }
}

impl Hits {
    pub(super) fn of(
        data: &Dataset,
        classes: &Classes,
        rows: &[u32],
        probabilities: &[f64],
        ranks: Ranks,
    ) -> Self {
        let count = classes.levels.len();
        let mut hits = Self {
            counts: vec![Counts::default(); count],
            positive: classes.positive,
            auc: f64::NAN,
            ..Self::default()
        };
        let rows_read: Vec<(usize, f64)> =
            rows.iter().map(|&row| (data.target(row) as usize, data.weight(row))).collect();
        for ((&row, &(class, weight)), shares) in
            rows.iter().zip(&rows_read).zip(probabilities.chunks_exact(count))
        {
            let predicted = first_largest(shares);
            let losses = row_losses(shares, class);
            for (sums, loss) in hits.sums.iter_mut().zip(losses) {
                *sums = [sums[0] + weight * loss, sums[1] + weight * loss * loss];
            }
            if weight * losses[0] > hits.worst_log_loss.loss {
                hits.worst_log_loss = Worst { row, loss: weight * losses[0] };
            }
            hits.mass.add(Mass::of(weight));
            hits.counts[class].actual += weight;
            hits.counts[predicted].predicted += weight;
            hits.counts[class].both += weight * losses[2];
        }
        match ranks {
            Ranks::Unused => {}
            Ranks::Summarised => hits.auc = hits.rank(&rows_read, probabilities),
            Ranks::Kept => (hits.rows, hits.probabilities) = (rows_read, probabilities.to_vec()),
        }
        hits
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.mass.add(other.mass);
        self.sums
            .as_flattened_mut()
            .iter_mut()
            .zip(other.sums.as_flattened())
            .for_each(|(sum, more)| *sum += more);
        if other.worst_log_loss.loss > self.worst_log_loss.loss {
            self.worst_log_loss = other.worst_log_loss;
        }
        for (counts, more) in self.counts.iter_mut().zip(&other.counts) {
            counts.actual += more.actual;
            counts.predicted += more.predicted;
            counts.both += more.both;
        }
        self.auc = f64::NAN;
        self.rows.extend(&other.rows);
        self.probabilities.extend(&other.probabilities);
    }

    /// Works out what needs all the kept rows, and drops them.
    pub(super) fn settle(&mut self, metrics: &[Metric]) {
        let (rows, probabilities) = (std::mem::take(&mut self.rows), std::mem::take(&mut self.probabilities));
        if rows.is_empty() {
            return;
        }
        if metrics.contains(&Metric::Auc) {
            self.auc = self.rank(&rows, &probabilities);
        }
        let classified = Classified { rows: &rows, probabilities: &probabilities, positive: self.positive };
        let wanted = metrics.iter().filter(|metric| metric.needs_influences());
        self.standard_errors = wanted.map(|&metric| (metric, classified.standard_error(metric))).collect();
    }

    pub(super) fn standard_error(&self, metric: Metric) -> f64 {
        self.standard_errors.iter().find(|(own, _)| *own == metric).map_or(f64::NAN, |&(_, se)| se)
    }

    pub(super) fn losses(&self, metric: Metric) -> Losses {
        // The other losses are bounded, so no row can swamp the rest.
        let ([sum, squares], worst) = (
            self.sums[place_of(metric)],
            if metric == Metric::LogLoss { self.worst_log_loss } else { Worst::default() },
        );
        Losses { mass: self.mass, sum, squares, worst }
    }

    /// The positive class's value of two, or else the mean over the classes that have one.
    fn against_the_rest(&self, value: impl Fn(usize) -> f64) -> f64 {
        if self.counts.len() == 2 {
            value(self.positive)
        } else {
            mean_of_defined((0..self.counts.len()).map(value))
        }
    }

    pub(super) fn balanced_accuracy(&self) -> f64 {
        mean_of_defined(self.counts.iter().map(|counts| counts.both / counts.actual))
    }

    pub(super) fn f1(&self) -> f64 {
        self.against_the_rest(|class| {
            let Counts { actual, predicted, both } = self.counts[class];
            2.0 * both / (actual + predicted)
        })
    }

    pub(super) fn auc(&self) -> f64 {
        if self.rows.is_empty() { self.auc } else { self.rank(&self.rows, &self.probabilities) }
    }

    /// The area under the ROC curve, with half credit for ties.
    fn rank(&self, rows: &[(usize, f64)], probabilities: &[f64]) -> f64 {
        self.against_the_rest(|class| {
            let shares = probabilities.iter().skip(class).step_by(self.counts.len());
            let mut ranked: Vec<(f64, f64)> = shares
                .zip(rows)
                .map(|(&share, &(actual, weight))| (share, if actual == class { weight } else { -weight }))
                .collect();
            ranked.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            let (mut area, mut positives, mut negatives) = (0.0, 0.0, 0.0);
            for tied in ranked.chunk_by(|a, b| a.0 == b.0) {
                let [more, fewer] = [1.0, -1.0]
                    .map(|sign| tied.iter().map(|(_, weight)| (sign * weight).max(0.0)).sum::<f64>());
                area += more * (negatives + fewer / 2.0);
                positives += more;
                negatives += fewer;
            }
            area / (positives * negatives)
        })
    }
}

fn mean_of_defined(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values
        .filter(|value| !value.is_nan())
        .fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}
