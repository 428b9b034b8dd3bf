//! Centres and scales learnt from a training set's blocks, and its statistics in those units.

use serde::{Deserialize, Serialize};

use super::moments::{Moments, unit_for};
use super::{Design, Shift, Standardiser};
use crate::linalg::{Matrix, Triangle, add_outer_products, dot, multiply_staircase, vectorised};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Scale {
    /// The population standard deviation.
    #[default]
    Sd,
    /// The root mean square.
    Rms,
    None,
}

impl Scale {
    /// What a term is multiplied by: 0 if it is constant.
    pub fn inverse(self, sd: f64, root_mean_square: f64, centred: bool) -> f64 {
        // Without an intercept, a column of ones is the user's own, unless it is scaled by its sd.
        let spread = if centred || self == Self::Sd { sd } else { root_mean_square };
        match self {
            _ if spread < 1e-300 => 0.0,
            Self::Sd => 1.0 / sd,
            Self::Rms => 1.0 / root_mean_square,
            Self::None => 1.0,
        }
    }
}

/// Covers the terms and, last, the target, which is centred but never scaled.
pub struct Scaling {
    pub count: usize,
    /// The sum of the rows' weights.
    pub weight: f64,
    /// The centre is `origin + offset`: the mean, or 0 without an intercept.
    pub origin: Vec<f64>,
    pub offset: Vec<f64>,
    /// 0 for a constant term.
    pub inverse_scales: Vec<f64>,
    pub sds: Vec<f64>,
    pub root_mean_squares: Vec<f64>,
    pub is_centred: bool,
}

impl Scaling {
    pub fn learn(blocks: &[&Moments], scale: Scale, centred: bool) -> Self {
        let count: usize = blocks.iter().map(|block| block.count).sum();
        let weight: f64 = blocks.iter().map(|block| block.weight).sum();
        let size = blocks[0].origin.len();
        let shares = || blocks.iter().map(|&block| (block, block.weight / weight));
        let (mut lowest, mut highest) = (blocks[0].lowest.clone(), blocks[0].highest.clone());
        let (mut origin, mut offset, mut variances) = (vec![0.0; size], vec![0.0; size], vec![0.0; size]);
        for (block, share) in shares() {
            for j in 0..size {
                lowest[j] = lowest[j].min(block.lowest[j]);
                highest[j] = highest[j].max(block.highest[j]);
                origin[j] += share * (block.origin[j] + block.offset[j]);
            }
        }
        (0..size).filter(|&j| lowest[j] == highest[j]).for_each(|j| origin[j] = lowest[j]);
        for (block, share) in shares() {
            (0..size).for_each(|j| offset[j] += share * (block.origin[j] - origin[j] + block.offset[j]));
        }
        let units: Vec<f64> = (0..size).map(|j| unit_for(lowest[j], highest[j])).collect();
        let inverse_units: Vec<f64> = units.iter().map(|unit| 1.0 / unit).collect();
        for (block, share) in shares() {
            let per_row = share / block.weight;
            for j in 0..size {
                // A block of zeros has the unit 1, which may exceed the others'.
                let ratio = (block.units[j] * inverse_units[j]).min(1.0);
                let shift = (block.origin[j] - origin[j] + block.offset[j] - offset[j]) * inverse_units[j];
                variances[j] += per_row * block.squares[j] * ratio * ratio + share * shift * shift;
            }
        }
        let sds: Vec<f64> = (0..size).map(|j| variances[j].sqrt() * units[j]).collect();
        let root_mean_squares: Vec<f64> = (0..size)
            .map(|j| (variances[j] + (origin[j] * inverse_units[j]).powi(2)).sqrt() * units[j])
            .collect();
        let inverse_scale = |j: usize| {
            if j == size - 1 { 1.0 } else { scale.inverse(sds[j], root_mean_squares[j], centred) }
        };
        let inverse_scales = (0..size).map(inverse_scale).collect();
        if !centred {
            origin.fill(0.0);
            offset.fill(0.0);
        }
        Self { count, weight, origin, offset, inverse_scales, sds, root_mean_squares, is_centred: centred }
    }

    /// From some positions of a design.
    pub fn of(design: &Design<'_>, positions: &[u32], scale: Scale, centred: bool) -> Self {
        Self::learn(&[&Moments::of(design, positions, false)], scale, centred)
    }

    pub fn standardiser(&self) -> Standardiser {
        let terms = self.varying();
        let centres = terms.iter().map(|&j| self.origin[j] + self.offset[j]).collect();
        Standardiser {
            centres,
            inverse_scales: terms.iter().map(|&j| self.inverse_scales[j]).collect(),
            terms,
        }
    }

    pub fn shift(&self, term: usize) -> Shift {
        Shift {
            term,
            origin: self.origin[term],
            offset: self.offset[term],
            inverse: self.inverse_scales[term],
        }
    }

    /// Undoes what a ridge weight would take off the coefficient of a lone term.
    pub fn unshrinking(&self, term: usize, l2: f64) -> f64 {
        1.0 + l2 / (self.weight * (self.spreads()[term] * self.inverse_scales[term]).powi(2))
    }

    /// The terms' root mean squares about their centres.
    pub fn spreads(&self) -> &[f64] {
        if self.is_centred { &self.sds } else { &self.root_mean_squares }
    }

    /// Of the scaled terms that vary.
    pub fn mean_squared_length(&self) -> f64 {
        let terms = self.varying();
        let squares = terms.iter().map(|&j| (self.spreads()[j] * self.inverse_scales[j]).powi(2));
        self.weight * squares.sum::<f64>() / terms.len() as f64
    }

    /// The terms that are not constant.
    pub fn varying(&self) -> Vec<usize> {
        (0..self.origin.len() - 1).filter(|&j| self.inverse_scales[j] > 0.0).collect()
    }

    /// What turns a block's deviations into scaled values.
    fn factors(&self, block: &Moments) -> Vec<f64> {
        (0..self.origin.len())
            .map(|j| if block.squares[j] == 0.0 { 0.0 } else { block.units[j] * self.inverse_scales[j] })
            .collect()
    }

    /// One column per block: its scaled mean, times the root of its size.
    fn weighted_means(&self, blocks: &[&Moments]) -> Matrix {
        Matrix::from_fn(self.origin.len(), blocks.len(), |j, b| {
            let block = blocks[b];
            (block.origin[j] - self.origin[j] + block.offset[j] - self.offset[j])
                * self.inverse_scales[j]
                * block.weight.sqrt()
        })
    }

    /// The lower triangle of the blocks' scaled cross-products (Chan, Golub and LeVeque 1979).
    pub fn products(&self, blocks: &[&Moments]) -> Matrix {
        let size = self.origin.len();
        let factors: Vec<Vec<f64>> = blocks.iter().map(|block| self.factors(block)).collect();
        let mut sum = Matrix::zeros(size, size);
        vectorised!({
            for j in 0..size {
                for (block, factors) in blocks.iter().zip(&factors) {
                    let own = factors[j];
                    for ((sum, product), factor) in
                        sum.col_mut(j)[j..].iter_mut().zip(&block.products.col(j)[j..]).zip(&factors[j..])
                    {
                        *sum += product * factor * own;
                    }
                }
            }
        });
        add_outer_products(&mut sum, 1.0, self.weighted_means(blocks).view());
        sum
    }

    /// A triangle with the same cross-products, from each block's [`Moments::factor`].
    pub fn triangle(&self, blocks: &[&Moments], block_factors: &[&Matrix]) -> Matrix {
        let mut triangle = Triangle::new(self.origin.len());
        for (block, rows) in blocks.iter().zip(block_factors) {
            let factors = self.factors(block);
            triangle.absorb(
                Matrix::from_fn(rows.rows(), rows.cols(), |j, k| rows[(j, k)] * factors[j])
                    .view()
                    .transpose(),
            );
        }
        triangle.absorb(self.weighted_means(blocks).view().transpose());
        triangle.matrix().clone()
    }

    /// Each fit's sum of squared errors on a block, from its cross-products. `coefs` has a column
    /// per fit and a row per term of `support`. `None` if cancellation would cost over five digits.
    pub fn squared_errors(&self, block: &Moments, support: &[usize], coefs: &Matrix) -> Option<Vec<f64>> {
        let used: Vec<usize> = [self.origin.len() - 1].iter().chain(support).copied().collect();
        let (factors, means) = (self.factors(block), self.weighted_means(&[block]));
        // With the diagonal halved, one triangle gives half of the quadratic form.
        let mut half = Matrix::zeros(used.len(), used.len());
        let mut rising: Vec<(usize, usize)> = used.iter().copied().zip(0..).collect();
        rising.sort_unstable();
        for (at, &(j, k)) in rising.iter().enumerate() {
            let (column, out) = (block.products.col(j), half.col_mut(k));
            for &(i, place) in &rising[at..] {
                out[place] = column[i] * factors[i] * factors[j] + means[(i, 0)] * means[(j, 0)];
            }
            out[k] /= 2.0;
        }
        let lengths: Vec<f64> = (0..used.len()).map(|k| (2.0 * half[(k, k)]).abs().sqrt()).collect();
        let weights = error_weights(coefs);
        let images = multiply_staircase(half.view(), &weights);
        let squares = |fit: usize| {
            let squares = 2.0 * dot(weights.col(fit), images.col(fit));
            let size: f64 =
                weights.col(fit).iter().zip(&lengths).map(|(weight, length)| weight.abs() * length).sum();
            (squares.is_finite() && squares > 1e-5 * size * size).then_some(squares)
        };
        (0..coefs.cols()).map(squares).collect()
    }
}

/// Turns the target, followed by the terms of `coefs`, into each fit's error.
pub fn error_weights(coefs: &Matrix) -> Matrix {
    Matrix::from_fn(coefs.rows() + 1, coefs.cols(), |k, fit| if k == 0 { -1.0 } else { coefs[(k - 1, fit)] })
}
