//! A spec's words for the parts of the objective, and the solver's type for each.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Linear;
use crate::keys::words;
use crate::solver::{Loss, Penalty, loss, penalty};

// A logistic loss comes from `kind`, so `loss` cannot name it.
words! { LossKind { Squared, Absolute, #[serde(skip_deserializing)] Logistic } }

impl Linear {
    /// For so many scores per row.
    pub(super) fn solver_loss(&self, outputs: usize) -> Box<dyn Loss> {
        match self.loss {
            LossKind::Squared => Box::new(loss::Squared),
            LossKind::Absolute => Box::new(loss::Absolute),
            LossKind::Logistic if outputs > 1 => Box::new(loss::Multinomial { classes: outputs }),
            LossKind::Logistic => Box::new(loss::Logistic),
        }
    }

    /// For a problem with so many outputs, whose columns are these terms and then any intercept.
    pub(super) fn solver_penalty(&self, _terms: &[usize], _outputs: usize) -> Box<dyn Penalty> {
        use PenaltyKind::*;
        match self.penalty {
            None | L1 | L2 | ElasticNet => Box::new(penalty::ElasticNet),
        }
    }
}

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

impl PenaltyKind {
    /// The share of alpha that weights the penalty, unless `l1_ratio` gives it. The ridge part has the rest.
    pub fn l1_ratio(self) -> f64 {
        f64::from(!matches!(self, Self::None | Self::L2))
    }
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
