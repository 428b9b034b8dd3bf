//! A sum of smooth losses, and its derivatives.

use std::borrow::Cow;
use std::ops::Range;

use crate::linalg::{Bands, Matrix, axpy, sum};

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
#[derive(Clone, Copy)]
pub struct Problem<'a> {
    pub x: &'a Bands,
    /// What multiplies each column, if `x` is shared with other problems.
    pub units: Option<&'a [f64]>,
    pub loss: Loss,
    pub targets: &'a [f64],
    /// A row of weight 0 takes no part.
    pub weights: &'a [f64],
}

/// The loss and its derivatives at some coefficients.
#[derive(Default)]
pub(super) struct State {
    pub coefs: Vec<f64>,
    pub loss: f64,
    /// The sum of the weighted, squared residuals.
    pub squares: f64,
    /// The weighted sum of the odds against each row's own class.
    pub odds: f64,
    /// Of the negative loss, by unknown.
    pub gradient: Vec<f64>,
    /// The weighted residuals, a column per output.
    pub residuals: Matrix,
    /// The second derivative by row or, for a multinomial, the probabilities that give it.
    pub curvature: Matrix,
}

impl State {
    /// Not yet evaluated.
    pub fn new(problem: &Problem<'_>, coefs: Vec<f64>) -> Self {
        let by_row = || Matrix::zeros(problem.targets.len(), problem.outputs());
        Self {
            gradient: vec![0.0; coefs.len()],
            coefs,
            residuals: by_row(),
            curvature: by_row(),
            ..Self::default()
        }
    }

    /// Those of `unknowns` that are not zero, and their coefficients.
    pub fn nonzero(&self, unknowns: &[usize]) -> (Vec<usize>, Vec<f64>) {
        // Counted first, since a path keeps these, and spare room would add half to it.
        let used =
            || unknowns.iter().map(|&unknown| (unknown, self.coefs[unknown])).filter(|&(_, b)| b != 0.0);
        let count = used().count();
        let mut parts = (Vec::with_capacity(count), Vec::with_capacity(count));
        parts.extend(used());
        parts
    }
}

impl Problem<'_> {
    pub fn outputs(&self) -> usize {
        if let Loss::Multinomial(classes) = self.loss { classes } else { 1 }
    }

    pub(super) fn unit(&self, column: usize) -> f64 {
        self.units.map_or(1.0, |units| units[column])
    }

    /// The columns' lengths, with the rows weighted.
    pub(super) fn lengths(&self) -> Vec<f64> {
        self.x
            .lengths(self.weights)
            .into_iter()
            .enumerate()
            .map(|(j, length)| length * self.unit(j))
            .collect()
    }

    /// Where an output's unknowns are among some rising ones, and their columns.
    pub(super) fn part(&self, unknowns: &[usize], output: usize) -> (Range<usize>, Vec<usize>) {
        let width = self.x.cols();
        let [first, end] =
            [output, output + 1].map(|k| unknowns.partition_point(|&unknown| unknown < k * width));
        (first..end, unknowns[first..end].iter().map(|unknown| unknown - output * width).collect())
    }

    /// Per output, the columns of unknowns in any order, and their places in that list.
    pub(super) fn by_output(&self, unknowns: &[usize]) -> Vec<(Vec<usize>, Vec<usize>)> {
        let (mut parts, width) = (vec![(Vec::new(), Vec::new()); self.outputs()], self.x.cols());
        for (place, &unknown) in unknowns.iter().enumerate() {
            parts[unknown / width].0.push(unknown % width);
            parts[unknown / width].1.push(place);
        }
        parts
    }

    /// The sum of [`Self::pooled_curvature`].
    pub(super) fn total_curvature(&self, curvature: &Matrix) -> f64 {
        let pooled = (self.outputs() > 1).then(|| self.pooled_curvature(curvature));
        sum(pooled.as_deref().unwrap_or(curvature.values()))
    }

    /// By row, the mean second derivative along the directions that change its loss.
    pub(super) fn pooled_curvature(&self, curvature: &Matrix) -> Vec<f64> {
        let mut pooled = vec![0.0; self.weights.len()];
        for k in 0..self.outputs() {
            axpy(
                &mut pooled,
                1.0 / (self.outputs() - 1).max(1) as f64,
                &self.second_derivatives(curvature, k, k),
            );
        }
        pooled
    }

    /// The second derivative of each row's loss by two of its outputs.
    pub(super) fn second_derivatives<'c>(&self, curvature: &'c Matrix, k: usize, m: usize) -> Cow<'c, [f64]> {
        if self.outputs() == 1 {
            return curvature.col(0).into();
        }
        let (shares, own) = (curvature.col(k).iter().zip(curvature.col(m)), f64::from(k == m));
        shares.zip(self.weights).map(|((first, second), weight)| weight * first * (own - second)).collect()
    }

    /// By output, the second derivative per unit of weight.
    pub(super) fn mean_curvatures(&self, curvature: &Matrix) -> Vec<f64> {
        let total = sum(self.weights);
        (0..self.outputs()).map(|k| sum(&self.second_derivatives(curvature, k, k)) / total).collect()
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
        (cut * state.loss).min(cut * cut * state.odds)
    }
}
