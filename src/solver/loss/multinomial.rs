//! The log loss of several classes, with a score for each. The targets are the classes' indices.

use std::borrow::Cow;

use super::{Link, Logistic, Loss, Rows};
use crate::data::Observed;
use crate::linalg::{Matrix, exp_of_negative, ln_1p, vectorised};

pub struct Multinomial {
    pub classes: usize,
}

impl Loss for Multinomial {
    /// It keeps the probabilities as the curvature, and the extras are as for two classes.
    fn evaluate(&self, Rows { targets, weights, scores, losses, extras, curvature, .. }: Rows<'_, '_>) {
        vectorised!({
            let count = targets.len();
            // The other classes' part is summed apart, so that a tiny one keeps its digits.
            let (mut highest, mut own, mut others) =
                (vec![f64::MIN; count], vec![0.0; count], vec![0.0; count]);
            let (losses, odds, weights) = (&mut losses[..count], &mut extras[..count], &weights[..count]);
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
                let shares = &mut curvature[k][..count];
                for i in 0..count {
                    shares[i] = scores[i] * inverses[i];
                    scores[i] = weights[i]
                        * if targets[i] == k as f64 { others[i] * inverses[i] } else { -shares[i] };
                }
            }
        })
    }

    fn typical_curvature(&self, response: &Observed) -> f64 {
        Logistic.typical_curvature(response)
    }

    fn link(&self) -> Link {
        Link::Logit
    }

    fn gap(&self, cut: f64, loss: f64, odds: f64) -> f64 {
        Logistic.gap(cut, loss, odds)
    }

    fn proves_separation(&self, loss: f64, weights: &[f64]) -> bool {
        Logistic.proves_separation(loss, weights)
    }

    fn outputs(&self) -> usize {
        self.classes
    }

    fn second_derivatives<'c>(
        &self,
        shares: &'c Matrix,
        weights: &[f64],
        [k, m]: [usize; 2],
    ) -> Cow<'c, [f64]> {
        let (shares, own) = (shares.col(k).iter().zip(shares.col(m)), f64::from(k == m));
        shares.zip(weights).map(|((first, second), weight)| weight * first * (own - second)).collect()
    }

    fn multiply_by_hessian(&self, shares: &[&[f64]], weights: &[f64], scores: &mut [f64]) {
        let mut means = vec![0.0; weights.len()];
        for (scores, shares) in scores.chunks(weights.len()).zip(shares) {
            means.iter_mut().zip(scores).zip(*shares).for_each(|((mean, score), p)| *mean += p * score);
        }
        for (scores, shares) in scores.chunks_mut(weights.len()).zip(shares) {
            for (((score, mean), weight), share) in scores.iter_mut().zip(&means).zip(weights).zip(*shares) {
                *score = weight * (*score - mean) * share;
            }
        }
    }
}
