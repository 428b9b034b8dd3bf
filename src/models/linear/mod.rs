//! Linear models. Squared loss on dense terms is solved here, from statistics that the folds
//! share; everything else goes to the general solvers.

mod adjust;
mod factors;
mod fit;
mod general;
mod job;
mod leave_one_out;
mod refinement;
mod refit;
mod ridge;
mod score;
mod subset;
mod training;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::fit::Fit;
pub use self::general::Logistic;
pub use self::subset::{Search, Subset};
use super::family::{Family, Job, Needs, Shape, Work};

use crate::data::Task;
use crate::error::Mistake;
use crate::features::Scale;
use crate::models::statistics::Layout;
use crate::solver::{Limits, Penalty};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(extend("enum" = ["none", "l1", "lasso", "l2", "ridge", "elasticnet"]))]
pub enum PenaltyKind {
    None,
    #[serde(alias = "lasso")]
    L1,
    #[serde(alias = "ridge")]
    L2,
    ElasticNet,
}

/// Whose meaning `alpha` has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Convention {
    #[default]
    Sklearn,
    Glmnet,
    Textbook,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum Loss {
    Squared,
    Absolute,
    Logistic {
        /// Whether each class gets the same total weight.
        balanced: bool,
        /// Whether positions are values of `C`.
        by_c: bool,
    },
}

/// Everything about a linear model but the strength of its penalty.
#[derive(Clone, Debug, Serialize)]
pub struct Linear {
    pub loss: Loss,
    pub penalty: PenaltyKind,
    /// The L1 share of the penalty, whatever its kind.
    pub l1_ratio: f64,
    pub convention: Convention,
    /// What multiplies the penalty of some terms, by name.
    pub factors: BTreeMap<String, f64>,
    /// Whether to undo the ridge part's shrinkage, as Zou and Hastie (2005) do.
    pub rescale: bool,
    pub scale: Scale,
    pub intercept: bool,
    pub tol: f64,
    pub max_iter: usize,
}

pub static LEAST_SQUARES: Linear = Linear {
    loss: Loss::Squared,
    penalty: PenaltyKind::None,
    l1_ratio: 0.0,
    convention: Convention::Sklearn,
    factors: BTreeMap::new(),
    rescale: false,
    scale: Scale::Sd,
    intercept: true,
    tol: 1e-8,
    max_iter: 100_000,
};

impl Linear {
    pub(super) fn is_least_squares(&self) -> bool {
        self.loss == Loss::Squared && self.penalty == PenaltyKind::None
    }

    /// By term.
    fn penalty_factors(&self, shape: &Shape<'_>) -> Result<Vec<f64>, Mistake> {
        let mut factors = vec![1.0; shape.width()];
        if !self.factors.is_empty() {
            let find = shape.expansion.finder(&shape.data.columns);
            for (name, &factor) in &self.factors {
                find(name)
                    .map_err(|mistake| mistake.at(name).at("penalty_factor"))?
                    .into_iter()
                    .for_each(|j| factors[j] = factor);
            }
        }
        Ok(factors)
    }

    /// A fit that is kept goes on to round-off.
    fn limits(&self, keeps: bool) -> Limits {
        Limits { tol: self.tol, max_iter: self.max_iter, polish: keeps }
    }

    /// `None` where the general solvers take over.
    fn layout(&self, shape: &Shape<'_>) -> Option<Layout> {
        let is_dense_squared = self.loss == Loss::Squared && !general::stays_sparse(self, shape);
        // With penalty factors, a square matrix stands in for the rows, and must be the smaller.
        let gains = || {
            self.factors.is_empty()
                || (!self.rescale && 2 * shape.width() < shape.splits.fewest_training_rows())
        };
        (is_dense_squared && gains()).then(|| self.dense_layout(shape))
    }

    fn dense_layout(&self, shape: &Shape<'_>) -> Layout {
        let rows = shape.splits.fewest_training_rows();
        // An L1 path tolerates singular cross-products, and gains from sharing them a little longer.
        let widest = if self.l1_ratio > 0.0 { rows.max((2 * rows).min(4000)) } else { rows - 1 };
        if shape.width() <= widest.max(shape.splits.rows() / 2) { Layout::Products } else { Layout::Columns }
    }

    /// The weights of `loss + l1·‖b‖₁ + ½·l2·‖b‖²` that have the convention's minimiser. The loss
    /// is a weighted sum over rows, halved if it is squared.
    fn penalty(&self, position: f64, total_weight: f64, target_sd: f64) -> Penalty {
        let by_c = matches!(self.loss, Loss::Logistic { by_c: true, .. });
        let (alpha, rows) = if by_c { (1.0 / position, 1.0) } else { (position, total_weight) };
        let (l1, l2) = (alpha * self.l1_ratio, alpha * (1.0 - self.l1_ratio));
        match self.convention {
            Convention::Sklearn if self.penalty == PenaltyKind::L2 && self.loss == Loss::Squared => {
                Penalty { l1, l2 }
            }
            Convention::Glmnet if target_sd > 0.0 => Penalty { l1: rows * l1, l2: rows * l2 / target_sd },
            Convention::Sklearn | Convention::Glmnet => Penalty { l1: rows * l1, l2: rows * l2 },
            Convention::Textbook => Penalty { l1: l1 / 2.0, l2 },
        }
    }
}

impl Family for Linear {
    fn suits(&self, task: Task) -> bool {
        matches!(self.loss, Loss::Logistic { .. }) == (task == Task::Classification)
    }

    fn check(&self, shape: &Shape<'_>, _: &[f64]) -> Result<(), Mistake> {
        self.penalty_factors(shape).map(drop)
    }

    /// Unscaled terms meet the solvers as they are, and get squared there.
    fn largest_term(&self) -> f64 {
        if self.scale == Scale::None { 1e140 } else { 1e300 }
    }

    fn needs(&self, shape: &Shape<'_>) -> Needs {
        self.layout(shape).map_or(Needs::Rows, Needs::Statistics)
    }

    fn bytes(&self, shape: &Shape<'_>, fits: usize) -> usize {
        self.layout(shape).map_or_else(
            || general::bytes(self, shape, fits),
            |layout| layout.bytes(shape.width(), shape.splits, fits),
        )
    }

    fn cost(&self, shape: &Shape<'_>, candidates: f64) -> f64 {
        let (cells, width) = (shape.cells() as f64, shape.width() as f64);
        match self.layout(shape) {
            Some(Layout::Products) => {
                width * (cells / (shape.splits.count() + 1) as f64 + width * (width + 10.0 * candidates))
            }
            Some(Layout::Columns) => 2.0 * cells * candidates,
            None => 30.0 * cells * shape.expansion.density(&shape.data.cells) * candidates,
        }
    }

    fn job<'a>(&'a self, work: Work<'a>) -> Box<dyn Job + 'a> {
        match work.statistics {
            Some(statistics) => Box::new(job::SquaredJob::new(self, None, statistics, work)),
            None => Box::new(general::GeneralJob::new(self, work)),
        }
    }
}
