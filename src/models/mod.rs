//! Model families. Each fits a whole path of candidates on all folds at once.
//!
//! This file is the registry: the planner and the engine know families only through it.

pub mod linear;
mod outcome;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use self::outcome::{Candidate, Rank, Task};
use crate::data::Dataset;
use crate::features::{Design, Expansion, Terms};
use crate::resample::Splits;
use crate::value::Value;

/// Hyper-parameters by their keys in the spec.
pub type Params = Vec<(&'static str, Value)>;

/// The order of the parameter columns in reports.
pub const PARAMETER_KEYS: [&str; 3] = ["degree", "alpha", "l1_ratio"];

/// One row of the comparison.
#[derive(Clone, Debug)]
pub struct Model {
    pub name: String,
    /// Its `[[model]]` in the spec.
    pub entry: usize,
    /// In grid order.
    pub paths: Vec<Path>,
    /// Rounds of finer values around the best.
    pub refine: usize,
}

impl Model {
    /// Before any grid grows or is refined.
    pub fn candidates(&self) -> usize {
        self.paths.iter().map(Path::length).sum()
    }
}

/// Candidates that differ only in their position along one axis, such as `alpha`.
#[derive(Clone, Debug, Serialize)]
pub struct Path {
    pub terms: Terms,
    pub method: Method,
}

#[derive(Clone, Debug, Serialize)]
pub enum Method {
    Baseline,
    Linear(linear::Path),
}

/// What a path needs computed beforehand. Paths with equal terms and needs share it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Needs {
    Linear(linear::Layout),
}

pub enum Shared<'a> {
    Linear(linear::Statistics<'a>),
}

impl Needs {
    pub fn compute<'a>(self, design: Design<'a>, splits: &'a Splits) -> Shared<'a> {
        match self {
            Self::Linear(layout) => Shared::Linear(linear::Statistics::new(design, splits, layout)),
        }
    }

    /// Roughly the memory of the shared part and of `threads` fits.
    pub fn bytes(self, width: usize, splits: &Splits, threads: usize) -> usize {
        match self {
            Self::Linear(layout) => layout.bytes(width, splits, threads),
        }
    }
}

impl Path {
    fn linear(&self) -> &linear::Path {
        match &self.method {
            // The training mean is least squares without terms.
            Method::Baseline => &linear::Path::LEAST_SQUARES,
            Method::Linear(path) => path,
        }
    }

    pub fn length(&self) -> usize {
        self.linear().length()
    }

    pub fn params(&self, position: f64) -> Params {
        match &self.method {
            Method::Baseline => Params::new(),
            Method::Linear(path) => {
                [("degree", self.terms.degree.into())].into_iter().chain(path.params(position)).collect()
            }
        }
    }

    /// The key of the path's axis and its values, if the spec lists them.
    pub fn explicit_axis(&self) -> Option<(&'static str, &[f64])> {
        self.linear().explicit_alphas().map(|alphas| ("alpha", alphas))
    }

    /// Higher means more strongly regularised.
    pub fn strength(&self, position: f64) -> f64 {
        position
    }

    /// The largest absolute value that a term may take.
    pub fn largest_term(&self) -> f64 {
        self.linear().largest_term()
    }

    pub fn needs(&self, width: usize, splits: &Splits) -> Needs {
        Needs::Linear(self.linear().layout(width, splits))
    }

    /// Fits and scores the path's candidates, or those at `positions` instead.
    pub fn fit(&self, shared: &Shared<'_>, task: &Task<'_>, positions: Option<&[f64]>) -> Vec<Candidate> {
        match shared {
            Shared::Linear(statistics) => linear::fit_path(self.linear(), statistics, task, positions),
        }
    }
}

/// A fitted model, without its feature expansion.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fitted {
    Linear(linear::Fit),
}

impl Fitted {
    /// Predicts from a row of terms. An entry past the last term is ignored.
    pub fn predictor(&self, expansion: &Expansion) -> impl Fn(&[f64]) -> f64 + Sync + use<> {
        match self {
            Self::Linear(fit) => fit.predictor(expansion.width()),
        }
    }

    /// False if a stored fit has been damaged.
    pub fn suits(&self, expansion: &Expansion) -> bool {
        match self {
            Self::Linear(fit) => {
                fit.terms.len() == fit.coefs.len() && fit.terms.iter().all(|&j| j < expansion.width())
            }
        }
    }

    pub fn coefficients(&self) -> Option<&linear::Fit> {
        match self {
            Self::Linear(fit) => Some(fit),
        }
    }

    pub fn predict(&self, data: &Dataset, rows: &[u32], expansion: &Expansion) -> Vec<f64> {
        let predict = self.predictor(expansion);
        let at_once = (1 << 16) / (expansion.width() + 1) + 1;
        rows.par_iter()
            .with_min_len(at_once)
            .map_init(Vec::new, |scratch, &row| predict(expansion.apply(data.cells.row(row), scratch)))
            .collect()
    }
}
