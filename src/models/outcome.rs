//! What a path job is asked for, and what it returns.

use serde::{Deserialize, Serialize};

use super::Fitted;
use crate::metrics::{Average, DominantRow, Errors, Score, Scorer};
use crate::resample::Fold;

pub struct Task<'a> {
    pub scorer: &'a Scorer<'a>,
    pub average: Average,
    /// The folds to score: all of them, or none where no one would read the scores.
    pub folds: &'a [Fold],
    /// The fold whose own fit is kept, in place of a fit on all rows.
    pub kept_fold: Option<Fold>,
    pub wants_fold_scores: bool,
    pub wants_training_errors: bool,
}

/// A design with dependent terms.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Rank {
    pub rank: usize,
    pub terms: usize,
}

/// One point of a grid. Its flags cover the fits on all folds and the kept fit.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Candidate {
    /// Where it lies on its path's axis.
    pub position: f64,
    /// By metric.
    pub scores: Vec<Score>,
    /// By fold, then metric.
    pub fold_scores: Vec<f64>,
    pub training_errors: Option<Errors>,
    pub nonzero: usize,
    pub gap: Option<f64>,
    pub converged: bool,
    pub unstable: bool,
    pub deficiency: Option<Rank>,
    pub dominant_row: Option<DominantRow>,
    /// Dropped once it is clear that the candidate cannot be chosen.
    pub fit: Option<Fitted>,
}

impl Task<'_> {
    /// A candidate with its scores, from its held-out errors on each fold.
    pub fn scored(&self, position: f64, errors: &[Errors]) -> Candidate {
        let reported = if self.wants_fold_scores { errors } else { &[] };
        Candidate {
            position,
            scores: self.scorer.cv_scores(errors, self.average),
            fold_scores: reported.iter().flat_map(|errors| self.scorer.of_fold(errors)).collect(),
            dominant_row: self.scorer.dominant_row(errors),
            ..Candidate::default()
        }
    }

    /// The tuning metric, turned so that lower is better.
    pub fn loss(&self, candidate: &Candidate) -> f64 {
        self.scorer.metrics[0].loss(candidate.scores[0].value)
    }
}
