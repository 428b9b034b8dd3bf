//! Compares models in pairs, on the test splits that they share.

mod inference;
mod ranks;

use rayon::prelude::*;

pub use self::inference::LEVEL;
use self::inference::{Student, holm};
use self::ranks::ROUND_OFF;
pub use self::ranks::{Friedman, best};
use crate::metrics::{Judged, Metric, MetricSettings, Score, Statistic, effective_rows};
use crate::plan::DatasetPlan;
use crate::record::ModelResult;

/// Among more models than this, each is compared only with the best.
pub const MOST_PAIRED: usize = 30;

/// One model's test score less another's. What is undefined is NaN.
pub struct Comparison {
    pub models: [usize; 2],
    pub difference: Score,
    pub interval: [f64; 2],
    pub p_value: f64,
    /// Holm's, over all the pairs.
    pub p_adjusted: f64,
    /// Holm's, over the pairs that the best model is in. NaN for the others.
    pub p_best: f64,
    pub method: &'static str,
}

/// The test rows of one pass over the data, which holds out no row twice.
pub fn first_pass_rows(dataset: &DatasetPlan) -> Vec<u32> {
    let folds = dataset.test.folds().take(dataset.test.per_repeat());
    folds.flat_map(|fold| dataset.test.held_out(fold)).copied().collect()
}

/// A model's predictions for those rows, unless it failed on a split.
pub fn first_pass_predictions(dataset: &DatasetPlan, result: &ModelResult) -> Option<Vec<f64>> {
    let splits = result.tests.iter().take(dataset.test.per_repeat());
    let parts: Option<Vec<&[f64]>> =
        splits.map(|split| Some(&split.choice.as_ref()?.predictions[..])).collect();
    Some(parts?.concat()).filter(|predictions| !predictions.is_empty())
}

/// What the models of one dataset are paired on: test rows, splits or replicates.
pub struct Pairing<'a> {
    dataset: &'a DatasetPlan,
    results: &'a [ModelResult],
    /// Empty unless the units are rows.
    rows: Vec<u32>,
    weights: Vec<f64>,
    /// How many there are, or for weighted rows their effective number.
    units: f64,
    student: Student,
}

impl<'a> Pairing<'a> {
    /// `None` without a test or a second model.
    pub fn new(dataset: &'a DatasetPlan, results: &'a [ModelResult]) -> Option<Self> {
        let shape = Some(dataset.test_shape).filter(|shape| shape.splits > 0 && results.len() > 1)?;
        let rows = if shape.uses_row_losses() { first_pass_rows(dataset) } else { Vec::new() };
        let weights: Vec<f64> = rows.iter().map(|&row| dataset.data.weight(row)).collect();
        let units = match shape.replicates {
            _ if shape.uses_row_losses() => effective_rows(&weights),
            1 => shape.splits as f64,
            replicates => replicates as f64,
        };
        Some(Self { dataset, results, rows, weights, units, student: Student::new(units - 1.0) })
    }

    fn method(&self, metric: Metric) -> &'static str {
        match self.dataset.test_shape {
            shape if shape.replicates > 1 => "paired t over replicates",
            shape if !shape.uses_row_losses() => "Nadeau-Bengio corrected t",
            _ if metric.has_row_error() => "paired t over test rows",
            _ => "difference only",
        }
    }

    fn settings(&self, model: usize) -> MetricSettings {
        self.dataset.metric_settings.for_model(self.dataset.models[model].scoring())
    }

    /// A model's value on each unit, if it has them.
    fn values(&self, model: usize, metric: Metric) -> Option<Vec<f64>> {
        let (dataset, result) = (self.dataset, &self.results[model]);
        let judged: Vec<&Judged> =
            result.tests.iter().map(|split| split.choice.as_ref()?.test.as_ref()).collect::<Option<_>>()?;
        if !dataset.test_shape.uses_row_losses() {
            return Some(dataset.test_shape.unit_parts(metric, &judged));
        }
        let predictions = first_pass_predictions(dataset, result).filter(|_| metric.has_row_error())?;
        Some(metric.row_parts(
            &dataset.data,
            &self.rows,
            &predictions,
            judged.first()?.spread,
            self.settings(model),
        ))
    }

    fn difference(&self, scores: [f64; 2], values: [&Option<Vec<f64>>; 2]) -> Score {
        let (shape, value) = (self.dataset.test_shape, scores[0] - scores[1]);
        let [Some(a), Some(b)] = values else { return Score { value, se: f64::NAN } };
        let differences = || a.iter().zip(b).map(|(a, b)| a - b);
        let found = if shape.uses_row_losses() {
            let total: f64 = self.weights.iter().sum();
            let mean = differences().zip(&self.weights).map(|(d, w)| w * d).sum::<f64>() / total;
            let squares: f64 = differences().zip(&self.weights).map(|(d, w)| w * (d - mean).powi(2)).sum();
            Score { value, se: (squares / total / (self.units - 1.0)).sqrt() }
        } else {
            shape.combine(&differences().collect::<Vec<_>>(), Statistic::Mean)
        };
        // Two routes to one fit must not be told apart by their last digits.
        let noise = ROUND_OFF * scores[0].abs().max(scores[1].abs());
        if found.value.abs() <= noise && found.se <= noise { Score { value: 0.0, se: 0.0 } } else { found }
    }

    /// On the dataset's metric of this index.
    pub fn compare(&self, index: usize) -> Vec<Comparison> {
        let (metric, count) = (self.dataset.metrics[index], self.results.len());
        let score = |model: usize| self.results[model].test_scores[index].value;
        let compare = |models: [usize; 2], values: [&Option<Vec<f64>>; 2]| {
            // Losses at two quantiles measure different things, so no test applies.
            let are_alike = metric != Metric::Pinball || self.settings(models[0]) == self.settings(models[1]);
            let difference = self.difference(models.map(score), if are_alike { values } else { [&None; 2] });
            let (interval, p_value) = self.student.test(difference);
            Comparison {
                models,
                difference,
                interval,
                p_value,
                p_adjusted: f64::NAN,
                p_best: f64::NAN,
                method: self.method(metric),
            }
        };
        let best = best(metric, (0..count).map(score)).unwrap_or(0);
        let mut found: Vec<Comparison> = if count <= MOST_PAIRED {
            let values: Vec<_> = (0..count).into_par_iter().map(|model| self.values(model, metric)).collect();
            let pairs: Vec<_> = (0..count).flat_map(|a| (a + 1..count).map(move |b| [a, b])).collect();
            pairs.into_par_iter().map(|pair| compare(pair, pair.map(|model| &values[model]))).collect()
        } else {
            let (reference, others) =
                (self.values(best, metric), (0..count).into_par_iter().filter(|&other| other != best));
            others.map(|other| compare([best, other], [&reference, &self.values(other, metric)])).collect()
        };
        let adjusted = holm(&found.iter().map(|pair| pair.p_value).collect::<Vec<_>>());
        found.iter_mut().zip(adjusted).for_each(|(pair, p_value)| pair.p_adjusted = p_value);
        let with_best = |pair: &Comparison| if pair.models.contains(&best) { pair.p_value } else { f64::NAN };
        let adjusted = holm(&found.iter().map(with_best).collect::<Vec<_>>());
        found.iter_mut().zip(adjusted).for_each(|(pair, p_value)| pair.p_best = p_value);
        found
    }
}
