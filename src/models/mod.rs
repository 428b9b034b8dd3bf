//! Model families. Each fits a whole path of candidates on all folds at once.
//!
//! This file is the registry: the planner and the engine know families only through it.

mod automatic;
pub mod bayes;
mod candidate;
mod family;
mod frequencies;

pub mod knn;
pub mod linear;
pub mod mlp;
mod path;
mod path_job;
mod statistics;
pub mod tree;

use serde::{Deserialize, Serialize};

pub use self::candidate::{Candidate, Effect, Failure, Rank};
use self::family::Family;
pub use self::family::{Needs, Shape};
pub use self::path::{Axis, Model, Parameter, Params, Path, Point, parameter_keys};
pub use self::path_job::{Request, Shared};
use crate::data::Task;
use crate::features::Design;

#[derive(Clone, Debug, Serialize)]
pub enum Method {
    Baseline,
    Linear(linear::Linear),
    Subset(linear::Subset),
    Knn(knn::Knn),
    Tree(tree::Tree),
    Mlp(mlp::Mlp),
    NaiveBayes(bayes::NaiveBayes),
    /// Another tool's predictions, in this file. Nothing is fitted.
    Predictions(#[serde(skip)] std::path::PathBuf),
}

impl Method {
    fn family(&self, task: Task) -> Option<&dyn Family> {
        Some(match self {
            // The training mean is least squares without terms.
            Self::Baseline if task == Task::Regression => &linear::LEAST_SQUARES,
            Self::Baseline => &frequencies::Frequencies,
            Self::Linear(family) => family,
            Self::Subset(family) => family,
            Self::Knn(family) => family,
            Self::Tree(family) => family,
            Self::Mlp(family) => family,
            Self::NaiveBayes(family) => family,
            Self::Predictions(_) => return None,
        })
    }
}

/// A fitted model, without its feature expansion.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fitted {
    Linear(linear::Fit),
    Logistic(linear::Logistic),
    Frequencies(frequencies::Shares),
    Knn(knn::Neighbours),
    Tree(tree::Pruned),
    Mlp(mlp::Trained),
    NaiveBayes(bayes::Likelihoods),
}

pub trait Predict: Sync {
    /// A number, or a probability per class, for each of `positions`.
    fn predict(&self, design: &Design<'_>, positions: &[u32]) -> Vec<f64>;

    /// False if a stored fit has been damaged. A regression has one output.
    fn suits(&self, width: usize, outputs: usize) -> bool;

    /// The linear parts, each with its class.
    fn coefficients(&self) -> Vec<(Option<usize>, &linear::Fit)> {
        Vec::new()
    }
}

impl Fitted {
    pub fn model(&self) -> &dyn Predict {
        match self {
            Self::Linear(fit) => fit,
            Self::Logistic(fit) => fit,
            Self::Frequencies(fit) => fit,
            Self::Knn(fit) => fit,
            Self::Tree(fit) => fit,
            Self::Mlp(fit) => fit,
            Self::NaiveBayes(fit) => fit,
        }
    }

    /// On every row of the design.
    pub fn predict(&self, design: &Design<'_>) -> Vec<f64> {
        self.model().predict(design, &(0..design.rows() as u32).collect::<Vec<_>>())
    }

    /// How many terms the [`support`](Self::support) has.
    pub fn nonzero(&self) -> Option<usize> {
        if let Self::Linear(fit) = self {
            Some(fit.terms.len())
        } else {
            self.support().map(|terms| terms.len())
        }
    }

    /// The terms with a coefficient other than zero, in rising order, if the model has coefficients.
    pub fn support(&self) -> Option<Vec<usize>> {
        let parts = self.model().coefficients();
        let mut terms: Vec<usize> = parts.iter().flat_map(|(_, fit)| &fit.terms).copied().collect();
        terms.sort();
        terms.dedup();
        (!parts.is_empty()).then_some(terms)
    }
}
