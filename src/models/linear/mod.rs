//! Least squares, ridge, the lasso and the elastic net.

mod alphas;
mod fit;
mod job;
mod leave_one_out;
mod ridge;
mod score;
mod statistics;
mod training;

use serde::{Deserialize, Serialize};

pub use self::fit::Fit;
pub use self::job::fit_path;
pub use self::statistics::{Layout, Statistics};
use super::Params;
use crate::features::Scale;
use crate::resample::Splits;
use crate::solver::Penalty;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum PenaltyKind {
    None,
    #[serde(alias = "lasso")]
    L1,
    #[serde(alias = "ridge")]
    L2,
    ElasticNet,
}

/// Whose meaning `alpha` has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Convention {
    #[default]
    Sklearn,
    Glmnet,
    Textbook,
}

#[derive(Clone, Debug, Serialize)]
pub struct Path {
    pub penalty: PenaltyKind,
    /// The L1 share of the penalty, whatever its kind.
    pub l1_ratio: f64,
    /// `None` for the automatic grid.
    pub alphas: Option<Vec<f64>>,
    pub convention: Convention,
    pub scale: Scale,
    pub intercept: bool,
    pub tol: f64,
    pub max_iter: usize,
}

impl Path {
    pub const LEAST_SQUARES: Self = Self {
        penalty: PenaltyKind::None,
        l1_ratio: 0.0,
        alphas: None,
        convention: Convention::Sklearn,
        scale: Scale::Sd,
        intercept: true,
        tol: 1e-8,
        max_iter: 100_000,
    };

    pub(super) fn explicit_alphas(&self) -> Option<&[f64]> {
        if self.penalty == PenaltyKind::None { Some(&[0.0]) } else { self.alphas.as_deref() }
    }

    pub(super) fn length(&self) -> usize {
        self.explicit_alphas().map_or(alphas::AUTOMATIC_COUNT, <[f64]>::len)
    }

    pub(super) fn params(&self, alpha: f64) -> Params {
        match self.penalty {
            PenaltyKind::None => Params::new(),
            PenaltyKind::L1 | PenaltyKind::L2 => vec![("alpha", alpha.into())],
            PenaltyKind::ElasticNet => vec![("alpha", alpha.into()), ("l1_ratio", self.l1_ratio.into())],
        }
    }

    /// Unscaled terms meet the solvers as they are, and get squared there.
    pub(super) fn largest_term(&self) -> f64 {
        if self.scale == Scale::None { 1e140 } else { 1e300 }
    }

    pub(super) fn layout(&self, width: usize, splits: &Splits) -> Layout {
        let rows = splits.fewest_training_rows();
        // An L1 path tolerates singular cross-products, and gains from sharing them a little longer.
        let widest = if self.l1_ratio > 0.0 { rows.max((2 * rows).min(4000)) } else { rows - 1 };
        if width <= widest.max(splits.rows() / 2) { Layout::Products } else { Layout::Columns }
    }

    /// The weights of `½Σr² + l1·‖b‖₁ + ½·l2·‖b‖²` that have the convention's minimiser.
    fn penalty(&self, alpha: f64, rows: usize, target_sd: f64) -> Penalty {
        let (l1, l2, rows) = (alpha * self.l1_ratio, alpha * (1.0 - self.l1_ratio), rows as f64);
        match self.convention {
            Convention::Sklearn if self.penalty == PenaltyKind::L2 => Penalty { l1, l2 },
            Convention::Glmnet if target_sd > 0.0 => Penalty { l1: rows * l1, l2: rows * l2 / target_sd },
            Convention::Sklearn | Convention::Glmnet => Penalty { l1: rows * l1, l2: rows * l2 },
            Convention::Textbook => Penalty { l1: l1 / 2.0, l2 },
        }
    }
}
