//! Losses. Each is a function of a row's scores, or linear predictors, and is never negative.

mod absolute;
mod logistic;
mod multinomial;
mod squared;

use std::borrow::Cow;

pub use self::absolute::Absolute;
pub use self::logistic::Logistic;
pub use self::multinomial::Multinomial;
pub use self::squared::Squared;
use crate::data::Observed;
use crate::linalg::Matrix;

/// What the methods may assume of a loss.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// Half the squared error.
    Quadratic,
    /// Convex, with a second derivative almost everywhere.
    Smooth,
    /// The absolute error.
    Absolute,
}

/// The link function, which turns a mean into a score.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Deserialize, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Link {
    #[default]
    Identity,
    /// Also the logit and the softmax, whose scores are log probabilities up to a constant.
    Log,
}

impl Link {
    pub fn mean(self, score: f64) -> f64 {
        if self == Self::Log { libm::exp(score) } else { score }
    }
}

/// A few hundred rows, for a loss to work on at once.
pub struct Rows<'a, 'c> {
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

    /// Multiplies some rows' `scores` by their weighted second derivatives.
    fn multiply_by_hessian(&self, curvature: &[&mut [f64]], _weights: &[f64], scores: &mut [f64]) {
        scores.iter_mut().zip(&*curvature[0]).for_each(|(score, curvature)| *score *= curvature);
    }
}
