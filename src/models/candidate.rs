//! What a path job returns.

use serde::{Deserialize, Serialize};

use super::{Fitted, Point};
use crate::metrics::{DominantRow, Score};

/// A design with dependent terms.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Rank {
    pub rank: usize,
    pub terms: usize,
}

/// Why a fit did not converge, where more iterations would not help.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub enum Failure {
    /// The unpenalised terms separate the classes, so no finite optimum exists. Holds a phrase that names them.
    Separation(std::sync::Arc<str>),
    /// The loss falls as some coefficients grow without end. Holds a phrase that names their terms.
    Unbounded(std::sync::Arc<str>),
    /// Some training rows have no events.
    NoEvents,
    /// A network's loss blew up.
    Divergence,
    /// A term that is constant within a class has no smoothing.
    ZeroVariance,
}

/// A coefficient times its term's standard deviation.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Effect {
    pub class: Option<usize>,
    pub term: usize,
    pub size: f32,
}

/// One point of a grid. Its flags cover the fits on all folds and the kept fit.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Candidate {
    pub point: Point,
    /// By metric.
    pub scores: Vec<Score>,
    /// What it is chosen by. Lower is better.
    pub tuning_loss: Score,
    /// By fold, then metric.
    pub fold_scores: Vec<f64>,
    /// By metric, if they were asked for.
    pub training_scores: Vec<f64>,
    /// The kept fit's mean squared error and number of free coefficients, for a criterion.
    pub fit_summary: Option<(f64, usize)>,
    /// The same for the fit with every term, where that need not be a candidate.
    pub full_summary: Option<(f64, usize)>,
    /// The value of `[cv]`'s information criterion, if it has one.
    pub criterion: Option<f64>,
    pub nonzero: Option<usize>,
    pub gap: Option<f64>,
    pub converged: bool,
    pub failure: Option<Failure>,
    pub unstable: bool,
    /// Whether other coefficients are just as optimal.
    pub is_tied: bool,
    pub deficiency: Option<Rank>,
    pub dominant_row: Option<DominantRow>,
    /// For a final model's plots: the non-zero effects of its path's leading terms.
    pub effects: Vec<Effect>,
    /// Dropped once it is clear that the candidate cannot be chosen.
    pub fit: Option<Fitted>,
}
