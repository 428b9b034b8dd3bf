//! Losses. Each is a function of a row's scores, or linear predictors, and is never negative.

mod absolute;
mod cox;
mod huber;
mod logistic;
mod multinomial;
mod negative_binomial;
mod squared;
mod tweedie;

use std::borrow::Cow;

pub use self::absolute::Absolute;
pub use self::cox::Cox;
pub use self::huber::Huber;
pub use self::logistic::Logistic;
pub use self::multinomial::Multinomial;
pub use self::negative_binomial::NegativeBinomial;
pub use self::squared::Squared;
pub use self::tweedie::Tweedie;
use crate::data::Observed;
use crate::linalg::{Matrix, exp, vectorised};

/// What the methods may assume of a loss.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// Half the squared error.
    Quadratic,
    /// Convex, with a second derivative almost everywhere.
    Smooth,
    /// The absolute error, plus [`Loss::tilt`] times the error.
    Absolute,
}

/// The link function, which turns a mean into a score.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Deserialize, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Link {
    #[default]
    Identity,
    Log,
    /// Also the softmax, whose scores are log probabilities up to a constant.
    Logit,
    /// The score is the logarithm of a hazard, up to a constant.
    LogHazard,
}

impl Link {
    /// For a model that predicts one number.
    #[inline(always)]
    pub fn mean(self, score: f64) -> f64 {
        if self == Self::Log { exp(score) } else { score }
    }
}

/// A few hundred rows, for a loss to work on at once.
pub struct Rows<'a, 'c> {
    /// Where they start among the rows that the loss was made for.
    pub first: usize,
    pub targets: &'a [f64],
    pub weights: &'a [f64],
    /// Output after output. Each becomes its row's weight times the loss's negative derivative.
    pub scores: &'a mut [f64],
    /// Zeros, to become the rows' unweighted losses.
    pub losses: &'a mut [f64],
    /// Zeros, for any further value by row whose weighted sum [`Loss::gap`] needs. See `logistic.rs`.
    pub extras: &'a mut [f64],
    /// By output. With one output, they become the rows' weights times the loss's second derivatives.
    pub curvature: &'a mut [&'c mut [f64]],
}

impl Rows<'_, '_> {
    /// Writes `exp(factor · score)` for [`Self::fill`]. The CPU overlaps the rows of two short loops better than
    /// those of one long one.
    fn with_powers(self, factor: f64) -> Self {
        vectorised!(for (power, score) in self.losses.iter_mut().zip(&*self.scores) {
            *power = exp(factor * score);
        });
        self
    }

    /// `of_row(target, known, score, power)` gives a row's loss, its negative derivative and its second derivative,
    /// where `known` is anything that the loss keeps by row. The extras become the parts of Pearson's χ².
    #[inline(always)]
    fn fill(self, known: Option<&[f64]>, of_row: impl Fn(f64, f64, f64, f64) -> [f64; 3]) {
        let count = self.scores.len();
        let known = &known.map_or(self.targets, |all| &all[self.first..])[..count];
        let (targets, weights, scores) = (&self.targets[..count], &self.weights[..count], self.scores);
        let (losses, extras, curvature) =
            (&mut self.losses[..count], &mut self.extras[..count], &mut self.curvature[0][..count]);
        vectorised!(for i in 0..count {
            let [loss, residual, second] = of_row(targets[i], known[i], scores[i], losses[i]);
            // A held-out row has no weight, and perhaps a loss that is not finite.
            let kept = |value: f64| if weights[i] > 0.0 { value } else { 0.0 };
            (losses[i], extras[i]) =
                (kept(if loss < 0.0 { 0.0 } else { loss }), kept(residual * (residual / (second + 1e-300))));
            (scores[i], curvature[i]) = (kept(weights[i] * residual), kept(weights[i] * second));
        })
    }
}

pub trait Loss: Send + Sync {
    fn evaluate(&self, rows: Rows<'_, '_>);

    /// The second derivative that is typical of a fit to this response. It places a ridge grid.
    fn typical_curvature(&self, response: &Observed) -> f64;

    fn form(&self) -> Form {
        Form::Smooth
    }

    fn link(&self) -> Link {
        Link::Identity
    }

    fn tilt(&self) -> f64 {
        0.0
    }

    /// False if a row's loss depends on the other rows' scores. Its methods then get all rows at once, and
    /// the design must end with a column of ones, whose coefficient is held at zero.
    fn is_row_wise(&self) -> bool {
        true
    }

    /// How many numbers it keeps of each row's curvature.
    fn curvature_columns(&self) -> usize {
        self.outputs()
    }

    /// A bound on the loss's part of the duality gap, when the residuals shrink by the share `cut`.
    /// This one follows from the conjugate's convexity, and a tighter one saves an iteration.
    fn gap(&self, cut: f64, loss: f64, _extras: f64) -> f64 {
        cut * loss
    }

    /// Whether a summed `loss` this small shows that the optimum lies at infinity.
    fn proves_separation(&self, _loss: f64, _weights: &[f64]) -> bool {
        false
    }

    /// Scores per row. A loss with several also gives the next two methods.
    fn outputs(&self) -> usize {
        1
    }

    /// Each row's weighted second derivative by two of its outputs, from what `evaluate` has kept.
    fn second_derivatives<'c>(
        &self,
        curvature: &'c Matrix,
        _weights: &[f64],
        _: [usize; 2],
    ) -> Cow<'c, [f64]> {
        curvature.col(0).into()
    }

    /// For a loss that is not row-wise, a few vectors by row. The Hessian by the scores is roughly the diagonal
    /// of [`Self::second_derivatives`] less their outer products.
    fn couplings(&self, _curvature: &Matrix) -> Vec<Vec<f64>> {
        Vec::new()
    }

    /// Multiplies some rows' `scores` by their weighted second derivatives.
    fn multiply_by_hessian(&self, curvature: &[&[f64]], _weights: &[f64], scores: &mut [f64]) {
        scores.iter_mut().zip(curvature[0]).for_each(|(score, curvature)| *score *= curvature);
    }
}

/// The gap of a loss whose extras are its squared residuals over its curvature: Pearson's χ², which bounds
/// a Kullback–Leibler divergence.
fn gap_by_chi_squared(cut: f64, loss: f64, chi_squared: f64) -> f64 {
    if cut > 1e-2 { cut * loss } else { (cut * loss).min(cut * cut * chi_squared) }
}
