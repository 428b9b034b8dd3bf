//! How each model was tuned, and how it did.

use serde::{Deserialize, Serialize};

use super::Entry;
use crate::features::Learnt;
use crate::keys::Params;
use crate::metrics::{Judged, Score};
use crate::models::{Candidate, Failure, Fitted, Model};
use crate::survival::Curve;

/// The chosen candidate of one tuning, and how it did.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Choice {
    /// Index into the model's paths.
    pub path: usize,
    /// With its fit, if it is the final model.
    pub candidate: Candidate,
    /// The final model's imputations and reference levels.
    pub learnt: Learnt,
    /// By metric, for the final model.
    pub training_scores: Vec<f64>,
    pub test: Option<Judged>,
    /// A final survival model's baseline.
    pub curve: Option<Curve>,
    /// A number, or a probability per class, for each test row. They are kept for the first repeat
    /// of the first replicate, and for all splits if a report wants them.
    pub predictions: Vec<f64>,
    /// Some data rows, each with its prediction or the probability of its class. They are fitted rows
    /// of a final model, or test rows of another tool's.
    pub spot_predictions: Vec<(u32, f64)>,
    /// The names of the final model's leading terms that have a copy, each with that copy's.
    pub copied_terms: Vec<[String; 2]>,
    /// The terms in use, if the model selects among them. Dropped once they have been counted.
    pub support: Vec<usize>,
    /// In a simulation.
    pub recovery: Option<Recovery>,
}

/// One fit against the function f that generated its data.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Recovery {
    /// E(f̂ − f)²/E f².
    pub relative_risk: f64,
    /// Of the terms with coefficients other than zero.
    pub support_f1: f64,
    /// f̂ − f as a vector whose squared length is E(f̂ − f)². Dropped once it has been averaged.
    pub deviation: Vec<f64>,
}

/// One model tuned on one set of training rows.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Tuning {
    /// `None` if no candidate converged.
    pub choice: Option<Choice>,
    pub unconverged: usize,
    pub failure: Option<Failure>,
    /// Whether the tuning metric is undefined for every candidate.
    pub is_undecided: bool,
    /// A class that some training set lacks.
    pub absent_class: Option<usize>,
    /// In grid order. Only kept for the final model.
    pub entries: Vec<Entry>,
}

impl Tuning {
    pub fn params(&self, model: &Model) -> Params {
        self.choice.as_ref().map_or_default(|choice| model.paths[choice.path].params(choice.candidate.point))
    }

    pub fn fit(&self) -> Option<&Fitted> {
        self.choice.as_ref()?.candidate.fit.as_ref()
    }
}

/// A simulation's test fits against the truth. The last three sum to the expected squared error.
#[derive(Clone, Copy)]
pub struct TruthScores {
    pub relative_risk: Score,
    pub support_f1: Score,
    /// Undefined, as is the variance, without replicates.
    pub squared_bias: f64,
    pub variance: f64,
    pub noise: f64,
}

/// One model on one dataset.
pub struct ModelResult {
    /// The tuning that gives the final model.
    pub last: Tuning,
    /// One per test split, replicate after replicate, without entries.
    pub tests: Vec<Tuning>,
    /// By metric; undefined without a test, or if a split has no converged candidate.
    pub test_scores: Vec<Score>,
    /// By term, how many test splits' fits use it. Terms past its end are in none.
    pub selections: Vec<usize>,
    pub truth: Option<TruthScores>,
}

impl ModelResult {
    pub(super) fn tunings(&self) -> impl DoubleEndedIterator<Item = &Tuning> {
        self.tests.iter().chain([&self.last])
    }

    pub(super) fn choices(&self) -> impl DoubleEndedIterator<Item = &Choice> {
        self.tunings().filter_map(|tuning| tuning.choice.as_ref())
    }

    /// The final model, if it has been scored on folds.
    pub(super) fn cross_validated(&self) -> Option<&Candidate> {
        self.last
            .choice
            .as_ref()
            .map(|choice| &choice.candidate)
            .filter(|chosen| !chosen.fold_scores.is_empty())
    }

    /// Whether the first metric is undefined on the folds or on the test rows.
    pub(super) fn lacks_first_score(&self) -> bool {
        let is_tested = self.converged() && !self.tests.is_empty();
        self.cross_validated().is_some_and(|chosen| chosen.scores[0].value.is_nan())
            || (is_tested && self.test_scores[0].value.is_nan())
    }

    pub fn converged(&self) -> bool {
        self.tunings().all(|tuning| tuning.choice.is_some())
    }

    pub fn unstable(&self) -> bool {
        self.choices().any(|choice| choice.candidate.unstable)
    }
}
