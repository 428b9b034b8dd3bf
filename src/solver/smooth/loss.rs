//! The smooth losses, and their passes over the rows.

use std::ops::Range;

use crate::linalg::{Bands, Matrix, dot, exp_of_negative, ln_1p_of_fraction, vectorised};

#[derive(Clone, Copy, PartialEq)]
pub enum Loss {
    /// Half the squared error.
    Squared,
    /// For targets of 0 and 1.
    Binary,
    /// For targets from 0 up to this many classes.
    Multinomial(usize),
}

/// A weighted sum of losses. Unknown `k·columns + j` is the coefficient of column `j` in output `k`.
pub struct Problem<'a> {
    pub x: &'a Bands,
    pub loss: Loss,
    pub targets: &'a [f64],
    pub weights: &'a [f64],
}

/// The loss and its derivatives at some coefficients.
pub(super) struct State {
    pub coefs: Vec<f64>,
    pub loss: f64,
    /// Of the negative loss, by unknown.
    pub gradient: Vec<f64>,
    /// The weighted residuals, a column per output.
    pub residuals: Matrix,
    /// The second derivative by row or, for a multinomial, the probabilities that give it.
    pub curvature: Matrix,
}

/// Some unknowns, sorted by output.
pub(super) struct Selection {
    /// Per output, the columns, and their places in the list that was given.
    parts: Vec<(Vec<usize>, Vec<usize>)>,
}

impl Problem<'_> {
    pub fn outputs(&self) -> usize {
        if let Loss::Multinomial(classes) = self.loss { classes } else { 1 }
    }

    pub(super) fn select(&self, unknowns: &[usize]) -> Selection {
        let (mut parts, width) = (vec![(Vec::new(), Vec::new()); self.outputs()], self.x.cols());
        for (place, &unknown) in unknowns.iter().enumerate() {
            let output = if parts.len() == 1 { 0 } else { unknown / width };
            parts[output].0.push(unknown - output * width);
            parts[output].1.push(place);
        }
        Selection { parts }
    }

    /// One pass over the rows. `respond` gets a band's scores at `coefs`, a column per output, and
    /// overwrites them. Returns the `wanted` products of the columns with what it wrote.
    pub(super) fn sweep(
        &self,
        used: &Selection,
        coefs: &[f64],
        wanted: &Selection,
        mut respond: impl FnMut(Range<usize>, &mut Matrix),
    ) -> Vec<f64> {
        let negated: Vec<Vec<f64>> = used
            .parts
            .iter()
            .map(|(_, places)| places.iter().map(|&place| -coefs[place]).collect())
            .collect();
        let mut sums: Vec<Vec<f64>> =
            wanted.parts.iter().map(|(columns, _)| vec![0.0; columns.len()]).collect();
        for (rows, band) in self.x.each() {
            let mut scores = Matrix::zeros(rows.len(), self.outputs());
            (0..self.outputs()).for_each(|k| band.subtract(scores.col_mut(k), &used.parts[k].0, &negated[k]));
            respond(rows, &mut scores);
            (0..self.outputs()).for_each(|k| band.add_dots(&mut sums[k], &wanted.parts[k].0, scores.col(k)));
        }
        let mut products = vec![0.0; sums.iter().map(Vec::len).sum()];
        for ((_, places), sums) in wanted.parts.iter().zip(sums) {
            places.iter().zip(sums).for_each(|(&place, sum)| products[place] = sum);
        }
        products
    }

    /// Brings `state` up to date with its coefficients, which are zero outside of `working`. The
    /// gradient is only written there.
    pub(super) fn evaluate(&self, state: &mut State, working: &[usize]) {
        let used: Vec<usize> =
            working.iter().copied().filter(|&unknown| state.coefs[unknown] != 0.0).collect();
        let coefs: Vec<f64> = used.iter().map(|&unknown| state.coefs[unknown]).collect();
        state.loss = 0.0;
        let gradient = self.sweep(&self.select(&used), &coefs, &self.select(working), |rows, scores| {
            let (targets, weights, mut losses) =
                (&self.targets[rows.clone()], &self.weights[rows.clone()], vec![0.0; rows.len()]);
            match self.loss {
                Loss::Squared => squared(scores.col_mut(0), targets, weights, &mut losses),
                Loss::Binary => vectorised(
                    #[inline(always)]
                    || {
                        binary(
                            scores.col_mut(0),
                            targets,
                            weights,
                            &mut losses,
                            &mut state.curvature.col_mut(0)[rows.clone()],
                        )
                    },
                ),
                Loss::Multinomial(_) => vectorised(
                    #[inline(always)]
                    || multinomial(scores, targets, weights, &mut losses, &mut state.curvature, rows.start),
                ),
            }
            state.loss += dot(&losses, weights);
            (0..scores.cols())
                .for_each(|k| state.residuals.col_mut(k)[rows.clone()].copy_from_slice(scores.col(k)));
        });
        working.iter().zip(gradient).for_each(|(&unknown, slope)| state.gradient[unknown] = slope);
    }

    /// Writes the gradient of some further unknowns.
    pub(super) fn complete_gradient(&self, state: &mut State, unknowns: &[usize]) {
        let slopes = self.sweep(&self.select(&[]), &[], &self.select(unknowns), |rows, scores| {
            (0..scores.cols())
                .for_each(|k| scores.col_mut(k).copy_from_slice(&state.residuals.col(k)[rows.clone()]));
        });
        unknowns.iter().zip(slopes).for_each(|(&unknown, slope)| state.gradient[unknown] = slope);
    }

    /// The Hessian times `v`, both on the `face`.
    pub(super) fn curve(&self, curvature: &Matrix, face: &Selection, v: &[f64]) -> Vec<f64> {
        self.sweep(face, v, face, |rows, scores| {
            let outputs = 0..scores.cols();
            let own = |k: usize| &curvature.col(k)[rows.clone()];
            if let Loss::Multinomial(_) = self.loss {
                let mut means = vec![0.0; rows.len()];
                outputs.clone().for_each(|k| {
                    means
                        .iter_mut()
                        .zip(scores.col(k))
                        .zip(own(k))
                        .for_each(|((mean, score), share)| *mean += share * score)
                });
                outputs.clone().for_each(|k| {
                    scores
                        .col_mut(k)
                        .iter_mut()
                        .zip(&means)
                        .zip(&self.weights[rows.clone()])
                        .for_each(|((score, mean), weight)| *score = weight * (*score - mean))
                });
            }
            outputs.for_each(|k| {
                scores.col_mut(k).iter_mut().zip(own(k)).for_each(|(score, factor)| *score *= factor)
            });
        })
    }

    /// The second derivative of each row's loss by two of its outputs.
    pub(super) fn second_derivatives(&self, curvature: &Matrix, k: usize, m: usize) -> Vec<f64> {
        if self.outputs() == 1 {
            return curvature.col(0).to_vec();
        }
        let shares = curvature.col(k).iter().zip(curvature.col(m));
        shares
            .zip(self.weights)
            .map(|((first, second), weight)| weight * first * (f64::from(k == m) - second))
            .collect()
    }

    /// By output, the second derivative per unit of weight.
    pub(super) fn mean_curvatures(&self, curvature: &Matrix) -> Vec<f64> {
        let total: f64 = self.weights.iter().sum();
        (0..self.outputs())
            .map(|k| self.second_derivatives(curvature, k, k).iter().sum::<f64>() / total)
            .collect()
    }

    /// A block of the Hessian.
    pub(super) fn hessian(&self, curvature: &Matrix, left: &[usize], right: &[usize]) -> Matrix {
        let (mut block, is_square) = (Matrix::zeros(left.len(), right.len()), left == right);
        let (lefts, rights) = (self.select(left), self.select(right));
        for (k, (left, left_places)) in lefts.parts.iter().enumerate().filter(|(_, part)| !part.0.is_empty())
        {
            for (m, (right, right_places)) in rights
                .parts
                .iter()
                .enumerate()
                .filter(|(m, part)| !part.0.is_empty() && (!is_square || *m <= k))
            {
                // Between two outputs the derivatives are negative.
                let sign = if k == m { 1.0 } else { -1.0 };
                let products = self.x.cross(
                    left,
                    right,
                    &self
                        .second_derivatives(curvature, k, m)
                        .iter()
                        .map(|second| sign * second)
                        .collect::<Vec<_>>(),
                );
                for (b, &column) in right_places.iter().enumerate() {
                    for (&row, product) in left_places.iter().zip(products.col(b)) {
                        block[(row, column)] = sign * product;
                        if is_square && k != m {
                            block[(column, row)] = sign * product;
                        }
                    }
                }
            }
        }
        block
    }

    /// The most that the loss adds to the duality gap when the residuals shrink by the share `cut`.
    /// For classes it is a Kullback–Leibler divergence, bounded by convexity and by χ².
    pub(super) fn shrinking_cost(&self, state: &State, cut: f64) -> f64 {
        if self.loss == Loss::Squared {
            return cut * cut * state.loss;
        }
        if cut > 1e-2 {
            return cut * state.loss;
        }
        // Only the own class's residual is positive, but for the sign that a binary model gives it.
        let missed = |residual: f64| {
            if self.loss == Loss::Binary {
                residual.abs()
            } else if residual > 0.0 {
                residual
            } else {
                0.0
            }
        };
        let mut odds = state.residuals.clone();
        vectorised(
            #[inline(always)]
            || {
                for k in 0..odds.cols() {
                    for (entry, weight) in odds.col_mut(k).iter_mut().zip(self.weights) {
                        *entry = missed(*entry) / (weight - missed(*entry)).abs();
                    }
                }
            },
        );
        (cut * state.loss)
            .min(cut * cut * (0..odds.cols()).map(|k| dot(odds.col(k), self.weights)).sum::<f64>())
    }
}

/// Like the others, it turns scores into weighted residuals.
fn squared(scores: &mut [f64], targets: &[f64], weights: &[f64], losses: &mut [f64]) {
    for (((score, target), weight), loss) in scores.iter_mut().zip(targets).zip(weights).zip(losses) {
        let residual = target - *score;
        (*loss, *score) = (0.5 * residual * residual, weight * residual);
    }
}

#[inline(always)]
fn binary(scores: &mut [f64], targets: &[f64], weights: &[f64], losses: &mut [f64], curvature: &mut [f64]) {
    for ((((score, target), weight), loss), curvature) in
        scores.iter_mut().zip(targets).zip(weights).zip(losses).zip(curvature)
    {
        let sign = 2.0 * target - 1.0;
        let (margin, odds) = (sign * *score, exp_of_negative(-score.abs()));
        let likelier = 1.0 / (1.0 + odds);
        *loss = ln_1p_of_fraction(odds) - if margin < 0.0 { margin } else { 0.0 };
        *curvature = weight * odds * likelier * likelier;
        *score = weight * sign * if margin > 0.0 { odds * likelier } else { likelier };
    }
}

#[inline(always)]
fn multinomial(
    scores: &mut Matrix,
    targets: &[f64],
    weights: &[f64],
    losses: &mut [f64],
    shares: &mut Matrix,
    first: usize,
) {
    let count = targets.len();
    // The other classes' part is summed apart, so that a tiny one keeps its digits.
    let (mut highest, mut own, mut others) = (vec![f64::MIN; count], vec![0.0; count], vec![0.0; count]);
    for k in 0..scores.cols() {
        for (highest, &score) in highest.iter_mut().zip(scores.col(k)) {
            *highest = if score > *highest { score } else { *highest };
        }
    }
    for k in 0..scores.cols() {
        let (scores, highest, own, others, losses) = (
            &mut scores.col_mut(k)[..count],
            &highest[..count],
            &mut own[..count],
            &mut others[..count],
            &mut losses[..count],
        );
        for i in 0..count {
            let (shortfall, is_own) = (highest[i] - scores[i], f64::from(targets[i] == k as f64));
            scores[i] = exp_of_negative(-shortfall);
            losses[i] += is_own * shortfall;
            own[i] += is_own * scores[i];
            others[i] += (1.0 - is_own) * scores[i];
        }
    }
    let inverses: Vec<f64> = own.iter().zip(&others).map(|(own, others)| 1.0 / (own + others)).collect();
    losses
        .iter_mut()
        .zip(own.iter().zip(&others))
        .for_each(|(loss, (own, others))| *loss += (own - 1.0 + others).ln_1p());
    for k in 0..scores.cols() {
        let (scores, shares, inverses, others, weights) = (
            &mut scores.col_mut(k)[..count],
            &mut shares.col_mut(k)[first..][..count],
            &inverses[..count],
            &others[..count],
            &weights[..count],
        );
        for i in 0..count {
            shares[i] = scores[i] * inverses[i];
            scores[i] =
                weights[i] * if targets[i] == k as f64 { others[i] * inverses[i] } else { -shares[i] };
        }
    }
}
