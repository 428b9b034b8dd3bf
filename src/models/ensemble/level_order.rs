//! Orders a category's levels by their mean targets, so that a threshold can divide them (Wright and König 2019).

use super::binning::BINS;
use crate::data::Observed;
use crate::linalg::{Matrix, axpy, dot, indices_where, norm, scale, sum};

/// A level's mean is shrunk as if it had so many further rows of the overall mean.
const PRIOR_ROWS: f64 = 5.0;

/// Each of so many `levels`' bin, given the training rows' `cells`. Where they outnumber the bins, neighbours
/// share one. A level without rows joins the most typical one.
pub(super) fn level_bins(
    cells: &[f64],
    levels: usize,
    response: &Observed,
    classes: Option<usize>,
) -> Vec<u8> {
    let (mut weights, mut sums) = (vec![0.0; levels], Matrix::zeros(classes.unwrap_or(1), levels));
    for ((&level, &target), &weight) in
        cells.iter().zip(&response.targets).zip(&response.weights).filter(|((level, _), _)| !level.is_nan())
    {
        let (output, value) = if classes.is_some() { (target as usize, 1.0) } else { (0, target) };
        weights[level as usize] += weight;
        sums[(output, level as usize)] += weight * value;
    }
    let mut seen = indices_where(levels, |level| weights[level] > 0.0);
    let (total, mut means) = (seen.iter().map(|&level| weights[level]).sum::<f64>(), vec![0.0; sums.rows()]);
    seen.iter().for_each(|&level| axpy(&mut means, 1.0 / total, sums.col(level)));
    let prior = PRIOR_ROWS * sum(&response.weights) / cells.len() as f64;
    for &level in &seen {
        axpy(sums.col_mut(level), -weights[level], &means);
        scale(sums.col_mut(level), 1.0 / (weights[level] + prior));
    }
    let direction = leading_direction(&sums, &weights, &seen);
    let scores: Vec<f64> = (0..levels).map(|level| dot(sums.col(level), &direction)).collect();
    seen.sort_by(|&a, &b| scores[a].total_cmp(&scores[b]));
    let bin = |rank: usize| (1 + rank * (BINS - 1).min(seen.len()) / seen.len().max(1)) as u8;
    let typical = (0..seen.len()).min_by(|&a, &b| scores[seen[a]].abs().total_cmp(&scores[seen[b]].abs()));
    let mut bins = vec![bin(typical.unwrap_or(0)); levels];
    seen.iter().enumerate().for_each(|(rank, &level)| bins[level] = bin(rank));
    bins
}

/// The first principal component of the levels' `deviations`, by the power method.
fn leading_direction(deviations: &Matrix, weights: &[f64], seen: &[usize]) -> Vec<f64> {
    let mut direction: Vec<f64> = (1..=deviations.rows()).map(|output| output as f64).collect();
    for _ in 0..if direction.len() > 2 { 30 } else { 0 } {
        let mut next = vec![0.0; direction.len()];
        for &level in seen {
            axpy(&mut next, weights[level] * dot(deviations.col(level), &direction), deviations.col(level));
        }
        let length = norm(&next).max(1e-300);
        direction = next.into_iter().map(|entry| entry / length).collect();
    }
    direction
}
