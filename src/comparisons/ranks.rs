//! Ranks models, on one dataset and over several.

use statrs::function::gamma::checked_gamma_ur;

use crate::metrics::Metric;

/// Scores this close, relatively, differ by round-off alone.
pub(super) const ROUND_OFF: f64 = 1e-12;

/// The first of the best scores, if any is defined.
pub fn best(metric: Metric, scores: impl Iterator<Item = f64>) -> Option<usize> {
    let losses = scores.map(|score| metric.loss(score)).enumerate().filter(|(_, loss)| loss.is_finite());
    losses.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
}

/// Friedman's test that all models rank alike, corrected for ties.
pub struct Friedman {
    /// By model; 1 is best. NaN for a model that lacks a score on some dataset.
    pub mean_ranks: Vec<f64>,
    pub datasets: usize,
    pub statistic: f64,
    pub p_value: f64,
}

impl Friedman {
    /// From the losses by dataset, then model. `None` unless two models have scores on two datasets.
    pub fn new(mut losses: Vec<Vec<f64>>) -> Option<Self> {
        losses.retain(|dataset| dataset.iter().any(|loss| loss.is_finite()));
        let mut mean_ranks = vec![f64::NAN; losses.get(1)?.len()];
        let mut ranked: Vec<usize> = (0..mean_ranks.len())
            .filter(|&model| losses.iter().all(|dataset| dataset[model].is_finite()))
            .collect();
        if ranked.len() < 2 {
            return None;
        }
        let (datasets, models) = (losses.len() as f64, ranked.len() as f64);
        let (mut sums, mut ties) = (vec![0.0; mean_ranks.len()], 0.0);
        for dataset in &losses {
            ranked.sort_by(|&a, &b| dataset[a].total_cmp(&dataset[b]));
            let mut ahead = 0.0;
            for tied in ranked.chunk_by(|&a, &b| dataset[b] - dataset[a] <= ROUND_OFF * dataset[b].abs()) {
                let count = tied.len() as f64;
                tied.iter().for_each(|&model| sums[model] += ahead + (count + 1.0) / 2.0);
                ahead += count;
                ties += count.powi(3) - count;
            }
        }
        ranked.iter().for_each(|&model| mean_ranks[model] = sums[model] / datasets);
        let spread: f64 =
            ranked.iter().map(|&model| (sums[model] - datasets * (models + 1.0) / 2.0).powi(2)).sum();
        let (statistic, p_value) = if spread == 0.0 {
            (0.0, 1.0)
        } else {
            let statistic = 12.0 * spread / (datasets * models * (models + 1.0) - ties / (models - 1.0));
            (statistic, checked_gamma_ur((models - 1.0) / 2.0, statistic / 2.0).unwrap_or(f64::NAN))
        };
        Some(Self { mean_ranks, datasets: losses.len(), statistic, p_value })
    }
}
