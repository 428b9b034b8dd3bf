//! Model families. Each fits a whole path of candidates on all folds at once.
//!
//! This file is the registry: the spec, the planner and the engine know families only through it.

mod automatic;
mod baseline;
mod bayes;
mod candidate;
mod ensemble;
mod family;
mod job;
mod keys;
mod knn;
pub mod linear;
mod loss;
mod mlp;
mod path;
mod path_job;
mod predictions;
mod registry;
mod shared;
mod statistics;
mod tree;

pub use self::candidate::{Candidate, Effect, Failure, Rank};
pub use self::family::{Family, Needs, Shape};
pub use self::keys::{Keys, Settings};
pub use self::path::{Axis, FEATURE_PARAMETERS, Model, Path, Point};
pub use self::path_job::Request;
pub use self::registry::{parameter_keys, parameters};
pub use self::shared::Shared;
use crate::features::Design;

// Each line gives a `kind`, its keys and, unless it borrows another's, its fitted model. The first is
// the default. Stored models go by the fitted model's name, so that must not change.
registry::families! {
    Linear: linear::RegressionKeys, Linear(linear::Fit);
    Logistic: linear::LogisticKeys, Logistic(linear::Logistic);
    Cox: linear::CoxKeys;
    Subset: linear::SubsetKeys;
    Pls: linear::PlsKeys;
    Knn: knn::KnnKeys, Knn(knn::Neighbours);
    Tree: tree::TreeKeys, Tree(tree::Pruned);
    Mlp: mlp::MlpKeys, Mlp(mlp::Trained);
    Forest: ensemble::forest::ForestKeys, Forest(ensemble::Ensemble);
    Boosting: ensemble::boosting::BoostingKeys, Boosting(ensemble::Ensemble);
    NaiveBayes: bayes::BayesKeys, NaiveBayes(bayes::Likelihoods);
    Baseline: baseline::BaselineKeys, Frequencies(baseline::Shares);
    Predictions: predictions::PredictionsKeys;
}

pub trait Predict: Sync {
    /// A number, or a probability per class, for each of `positions`.
    fn predict(&self, design: &Design<'_>, positions: &[u32]) -> Vec<f64>;

    /// False if a stored fit has been damaged. A regression has one output.
    fn is_intact(&self, width: usize, outputs: usize) -> bool;

    /// The linear parts, each with its class.
    fn coefficients(&self) -> Vec<(Option<usize>, &linear::Fit)> {
        Vec::new()
    }
}

impl Fitted {
    /// On every row of the design, in the data's units.
    pub fn predict(&self, design: &Design<'_>) -> Vec<f64> {
        let mut predictions = self.model().predict(design, &(0..design.rows() as u32).collect::<Vec<_>>());
        if let Some(transform) = design.expansion.target_transform {
            predictions.iter_mut().for_each(|value| *value = transform.invert(*value));
        }
        predictions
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
