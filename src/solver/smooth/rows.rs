//! Each loss, row by row.

use std::ops::Range;

use super::loss::{Loss, Problem, State};
use crate::linalg::{dot, exp_of_negative, ln_1p, ln_1p_of_fraction, vectorised};

/// What a pass adds up.
#[derive(Clone, Copy, Default)]
pub(super) struct Sums {
    pub loss: f64,
    pub squares: f64,
    pub odds: f64,
    pub reach: f64,
}

impl Sums {
    pub fn merge(self, other: Self) -> Self {
        Self {
            loss: self.loss + other.loss,
            squares: self.squares + other.squares,
            odds: self.odds + other.odds,
            reach: self.reach.max(other.reach),
        }
    }
}

/// A state's part in one section of the rows. The methods get some of those rows and their scores,
/// output after output, which they overwrite.
pub(super) struct Section<'s> {
    problem: Problem<'s>,
    first: usize,
    /// By output.
    residuals: Vec<&'s mut [f64]>,
    curvature: Vec<&'s mut [f64]>,
    scratch: Vec<f64>,
    pub sums: Sums,
}

impl<'s> Section<'s> {
    pub fn split(problem: Problem<'s>, state: &'s mut State) -> impl Iterator<Item = Self> {
        let mut rests = [&mut state.residuals, &mut state.curvature]
            .map(|matrix| matrix.values_mut().chunks_mut(problem.weights.len()).collect::<Vec<_>>());
        problem.x.sections().map(move |rows| {
            let [residuals, curvature] = rests
                .each_mut()
                .map(|rests| rests.iter_mut().filter_map(|rest| rest.split_off_mut(..rows.len())).collect());
            Self {
                problem,
                first: rows.start,
                residuals,
                curvature,
                scratch: Vec::new(),
                sums: Sums::default(),
            }
        })
    }

    fn own(&self, rows: &Range<usize>) -> Range<usize> {
        rows.start - self.first..rows.end - self.first
    }

    /// Leaves the weighted residuals.
    pub fn evaluate(&mut self, rows: Range<usize>, scores: &mut [f64]) {
        let (own, targets, weights) =
            (self.own(&rows), &self.problem.targets[rows.clone()], &self.problem.weights[rows]);
        self.scratch.clear();
        self.scratch.resize(2 * own.len(), 0.0);
        let ((losses, odds), curvature) = (self.scratch.split_at_mut(own.len()), &mut self.curvature);
        vectorised(
            #[inline(always)]
            || match self.problem.loss {
                Loss::Squared => squared(scores, targets, weights, losses, &mut curvature[0][own.clone()]),
                Loss::Binary => {
                    binary(scores, targets, weights, losses, odds, &mut curvature[0][own.clone()])
                }
                Loss::Multinomial(_) => {
                    multinomial(scores, targets, weights, losses, odds, curvature, own.start)
                }
            },
        );
        self.sums.loss += dot(losses, weights);
        self.sums.odds += dot(odds, weights);
        self.sums.squares += squares(scores, weights);
        for (kept, residuals) in self.residuals.iter_mut().zip(scores.chunks(own.len())) {
            kept[own.clone()].copy_from_slice(residuals);
        }
    }

    /// Leaves the residuals of the last evaluation.
    pub fn recall(&self, rows: Range<usize>, scores: &mut [f64]) {
        for (kept, scores) in self.residuals.iter().zip(scores.chunks_mut(rows.len())) {
            scores.copy_from_slice(&kept[self.own(&rows)]);
        }
    }

    /// Multiplies by the second derivatives.
    pub fn curve(&self, rows: Range<usize>, scores: &mut [f64]) {
        let factors = || self.curvature.iter().map(|curvature| &curvature[self.own(&rows)]);
        if let Loss::Multinomial(_) = self.problem.loss {
            let mut means = vec![0.0; rows.len()];
            for (scores, shares) in scores.chunks(rows.len()).zip(factors()) {
                means
                    .iter_mut()
                    .zip(scores)
                    .zip(shares)
                    .for_each(|((mean, score), share)| *mean += share * score);
            }
            for scores in scores.chunks_mut(rows.len()) {
                for ((score, mean), weight) in
                    scores.iter_mut().zip(&means).zip(&self.problem.weights[rows.clone()])
                {
                    *score = weight * (*score - mean);
                }
            }
        }
        for (scores, factors) in scores.chunks_mut(rows.len()).zip(factors()) {
            scores.iter_mut().zip(factors).for_each(|(score, factor)| *score *= factor);
        }
    }

    /// Notes the largest score. Outliers that are beyond all doubt move far with any step, and tell nothing.
    pub fn reach(&mut self, rows: Range<usize>, scores: &[f64]) {
        for (residuals, scores) in self.residuals.iter().zip(scores.chunks(rows.len())) {
            for (i, score) in rows.clone().zip(scores) {
                if residuals[i - self.first].abs() > 1e-25 * self.problem.weights[i] {
                    self.sums.reach = self.sums.reach.max(score.abs());
                }
            }
        }
    }
}

/// Of each output's weighted residuals in turn, in the norm that is dual to the columns' lengths.
pub(super) fn squares(residuals: &[f64], weights: &[f64]) -> f64 {
    const RUN: usize = 272;
    let (mut plain, mut total) = ([0.0; RUN], 0.0);
    for (residuals, weights) in
        residuals.chunks(weights.len()).flat_map(|own| own.chunks(RUN).zip(weights.chunks(RUN)))
    {
        vectorised(
            #[inline(always)]
            || {
                for ((plain, residual), &weight) in plain.iter_mut().zip(residuals).zip(weights) {
                    *plain = residual / if weight > 0.0 { weight } else { 1.0 };
                }
            },
        );
        total += dot(residuals, &plain);
    }
    total
}

/// Like the others, it turns scores into weighted residuals, and writes the rows' losses and curvatures.
#[inline(always)]
fn squared(scores: &mut [f64], targets: &[f64], weights: &[f64], losses: &mut [f64], curvature: &mut [f64]) {
    for (((score, target), weight), loss) in scores.iter_mut().zip(targets).zip(weights).zip(losses) {
        let residual = target - *score;
        (*loss, *score) = (0.5 * residual * residual, weight * residual);
    }
    curvature.copy_from_slice(weights);
}

#[inline(always)]
fn binary(
    scores: &mut [f64],
    targets: &[f64],
    weights: &[f64],
    losses: &mut [f64],
    odds: &mut [f64],
    curvature: &mut [f64],
) {
    let count = scores.len();
    let (targets, weights) = (&targets[..count], &weights[..count]);
    let (losses, odds, curvature) = (&mut losses[..count], &mut odds[..count], &mut curvature[..count]);
    // Short loops overlap their long chains of dependent steps better than one would.
    for i in 0..count {
        odds[i] = exp_of_negative(-scores[i].abs());
    }
    for i in 0..count {
        losses[i] = ln_1p_of_fraction(odds[i]);
    }
    for i in 0..count {
        let (sign, lesser) = (2.0 * targets[i] - 1.0, odds[i]);
        let (margin, likelier) = (sign * scores[i], 1.0 / (1.0 + lesser));
        losses[i] -= if margin < 0.0 { margin } else { 0.0 };
        odds[i] = if margin > 0.0 { lesser } else { 1.0 / lesser };
        curvature[i] = weights[i] * lesser * likelier * likelier;
        scores[i] = weights[i] * sign * if margin > 0.0 { lesser * likelier } else { likelier };
    }
}

/// `shares` gets the probabilities, from row `first` on. `losses` and `odds` must start at zero.
#[inline(always)]
fn multinomial(
    scores: &mut [f64],
    targets: &[f64],
    weights: &[f64],
    losses: &mut [f64],
    odds: &mut [f64],
    shares: &mut [&mut [f64]],
    first: usize,
) {
    let count = targets.len();
    // The other classes' part is summed apart, so that a tiny one keeps its digits.
    let (mut highest, mut own, mut others) = (vec![f64::MIN; count], vec![0.0; count], vec![0.0; count]);
    let (losses, odds, weights) = (&mut losses[..count], &mut odds[..count], &weights[..count]);
    for scores in scores.chunks_exact(count) {
        for i in 0..count {
            highest[i] = if scores[i] > highest[i] { scores[i] } else { highest[i] };
        }
    }
    for (k, scores) in scores.chunks_exact_mut(count).enumerate() {
        for i in 0..count {
            let (shortfall, is_own) = (highest[i] - scores[i], f64::from(targets[i] == k as f64));
            scores[i] = exp_of_negative(-shortfall);
            losses[i] += is_own * shortfall;
            own[i] += is_own * scores[i];
            others[i] += (1.0 - is_own) * scores[i];
        }
    }
    let mut inverses = highest;
    for i in 0..count {
        inverses[i] = 1.0 / (own[i] + others[i]);
        odds[i] = others[i] / own[i];
        losses[i] += ln_1p(own[i] - 1.0 + others[i]);
    }
    for (k, scores) in scores.chunks_exact_mut(count).enumerate() {
        let shares = &mut shares[k][first..][..count];
        for i in 0..count {
            shares[i] = scores[i] * inverses[i];
            scores[i] =
                weights[i] * if targets[i] == k as f64 { others[i] * inverses[i] } else { -shares[i] };
        }
    }
}
