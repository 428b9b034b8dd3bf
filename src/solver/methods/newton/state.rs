//! The loss and its derivatives at some coefficients.

use std::borrow::Cow;
use std::ops::Range;

use crate::linalg::{Matrix, dot, sum, vectorised};
use crate::solver::Problem;

#[derive(Default)]
pub(super) struct State {
    pub coefs: Vec<f64>,
    pub sums: Sums,
    /// Of the negative loss, by unknown.
    pub gradient: Vec<f64>,
    /// The weighted residuals, and what the loss keeps of its second derivatives. A column per output.
    pub residuals: Matrix,
    pub curvature: Matrix,
}

/// Weighted sums over the rows.
#[derive(Clone, Copy, Default)]
pub(super) struct Sums {
    pub loss: f64,
    /// Of the squared residuals.
    pub squares: f64,
    /// For [`Loss::gap`](crate::solver::Loss::gap).
    pub extras: f64,
    /// Of the first column of what the loss keeps.
    pub curvature: f64,
}

impl Sums {
    pub fn add(&mut self, more: Self) {
        self.loss += more.loss;
        self.squares += more.squares;
        self.extras += more.extras;
        self.curvature += more.curvature;
    }
}

impl State {
    /// At zero, and not yet evaluated.
    pub fn new(problem: &Problem<'_>) -> Self {
        let (zeros, outputs) = (vec![0.0; problem.loss.outputs() * problem.x.cols()], problem.loss.outputs());
        let [residuals, curvature] = [outputs, problem.loss.curvature_columns()]
            .map(|count| Matrix::zeros(problem.response.rows(), count));
        Self { gradient: zeros.clone(), coefs: zeros, residuals, curvature, sums: Sums::default() }
    }
}

impl Problem<'_> {
    /// Where an output's unknowns are among some rising ones, and their columns.
    pub(super) fn part(&self, unknowns: &[usize], output: usize) -> (Range<usize>, Vec<usize>) {
        let width = self.x.cols();
        let [first, end] =
            [output, output + 1].map(|k| unknowns.partition_point(|&unknown| unknown < k * width));
        (first..end, unknowns[first..end].iter().map(|unknown| unknown - output * width).collect())
    }

    /// Each row's weighted second derivative by two of its outputs.
    pub(super) fn second_derivatives<'c>(&self, curvature: &'c Matrix, k: usize, m: usize) -> Cow<'c, [f64]> {
        self.loss.second_derivatives(curvature, &self.response.weights, [k, m])
    }

    /// By output, the sum of the rows' weighted second derivatives.
    pub(super) fn total_curvatures(&self, state: &State) -> Vec<f64> {
        match self.loss.outputs() {
            1 => vec![state.sums.curvature],
            outputs => (0..outputs).map(|k| sum(&self.second_derivatives(&state.curvature, k, k))).collect(),
        }
    }
}

/// The weighted sum of the squared residuals, given the residuals times the weights, output after output.
pub(super) fn squares(residuals: &[f64], weights: &[f64]) -> f64 {
    const RUN: usize = 272;
    let (mut plain, mut total) = ([0.0; RUN], 0.0);
    for (residuals, weights) in
        residuals.chunks(weights.len()).flat_map(|own| own.chunks(RUN).zip(weights.chunks(RUN)))
    {
        vectorised!(for ((plain, residual), &weight) in plain.iter_mut().zip(residuals).zip(weights) {
            *plain = residual / if weight > 0.0 { weight } else { 1.0 };
        });
        total += dot(residuals, &plain);
    }
    total
}
