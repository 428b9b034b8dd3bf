//! Orders a category's levels by their mean targets, so that a threshold can divide them (Wright and König 2019).

use super::binning::BINS;
use crate::data::Observed;
use crate::linalg::{Matrix, axpy, dot, indices_where, norm, scale, sum};

/// A level's mean is shrunk as if it had so many further rows of the overall mean.
const PRIOR_ROWS: f64 = 5.0;
/// So few levels, or levels with so many rows, leave an order little noise to fit.
const FEW_LEVELS: usize = 10;
const AMPLE_ROWS: f64 = 50.0;

/// Each of so many `levels`' bin, given the training rows' `cells`. Where they outnumber the bins, neighbours
/// share one. A level without rows joins the most typical one. If the order `is_final`, so does one whose mean
/// is mostly noise.
pub(super) fn level_bins(
    cells: &[f64],
    levels: usize,
    response: &Observed,
    classes: Option<usize>,
    is_final: bool,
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
    let row_weight = sum(&response.weights) / cells.len() as f64;
    seen.iter().for_each(|&level| axpy(sums.col_mut(level), -weights[level], &means));
    if is_final && seen.len() > FEW_LEVELS {
        let variance = match classes {
            Some(_) => 1.0 - dot(&means, &means),
            None => {
                let rows = cells.iter().zip(&response.targets).zip(&response.weights);
                let square = |((_, target), weight): ((_, &f64), &f64)| weight * (target - means[0]).powi(2);
                rows.filter(|((level, _), _)| !level.is_nan()).map(square).sum::<f64>() / total
            }
        };
        // An analysis of variance gives the rows at which a level's mean is as much signal as noise.
        let between: f64 =
            seen.iter().map(|&level| dot(sums.col(level), sums.col(level)) / weights[level]).sum();
        let signal = (between - (seen.len() - 1) as f64 * variance * row_weight) / total;
        let fewest_rows =
            if signal > 0.0 { ((variance - signal) / signal).min(AMPLE_ROWS) } else { AMPLE_ROWS };
        seen.retain(|&level| weights[level] >= fewest_rows * row_weight);
    }
    let prior = PRIOR_ROWS * row_weight;
    seen.iter().for_each(|&level| scale(sums.col_mut(level), 1.0 / (weights[level] + prior)));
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
