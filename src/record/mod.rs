//! What a run found, as plain values, and the rules that choose among candidates.

mod selection;
mod warnings;

use serde::{Deserialize, Serialize};

pub use self::selection::{Entry, Ranking, Rule, finer_positions};
pub use self::warnings::{Warning, WarningKind, warnings};
use crate::metrics::{Errors, Score};
use crate::models::{Candidate, Fitted, Model, Params};

/// The chosen candidate of one tuning, and how it did. This is what a closing job stores.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Choice {
    /// Index into the model's paths.
    pub path: usize,
    /// With its fit, if it is the final model.
    pub candidate: Candidate,
    pub training_errors: Option<Errors>,
    pub test_errors: Option<Errors>,
    /// By test row, if a report wants them.
    pub predictions: Vec<f64>,
}

/// One model tuned on one set of training rows.
pub struct Tuning {
    /// `None` if no candidate converged.
    pub choice: Option<Choice>,
    pub unconverged: usize,
    /// In grid order. Only kept for the final model.
    pub entries: Vec<Entry>,
}

impl Tuning {
    pub fn params(&self, model: &Model) -> Params {
        self.choice
            .as_ref()
            .map_or(Params::new(), |choice| model.paths[choice.path].params(choice.candidate.position))
    }

    pub fn fit(&self) -> Option<&Fitted> {
        self.choice.as_ref()?.candidate.fit.as_ref()
    }
}

/// One model on one dataset.
pub struct ModelResult {
    /// The tuning that gives the final model.
    pub last: Tuning,
    /// One per test split, without entries.
    pub tests: Vec<Tuning>,
    /// By metric.
    pub training_scores: Vec<f64>,
    /// By metric; undefined without a test, or if a split has no converged candidate.
    pub test_scores: Vec<Score>,
    /// By test split, then metric.
    pub split_scores: Vec<Vec<f64>>,
    /// By entry of `last`, then metric, if a report wants them.
    pub training_curve: Vec<Vec<f64>>,
}

impl ModelResult {
    fn tunings(&self) -> impl DoubleEndedIterator<Item = &Tuning> {
        self.tests.iter().chain([&self.last])
    }

    pub fn converged(&self) -> bool {
        self.tunings().all(|tuning| tuning.choice.is_some())
    }

    pub fn unstable(&self) -> bool {
        self.tunings().filter_map(|tuning| tuning.choice.as_ref()).any(|choice| choice.candidate.unstable)
    }
}
