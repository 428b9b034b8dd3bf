//! A spec's words for the parts of the objective, and the solver's type for each.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::keys::words;
use crate::solver::{Loss, Penalty, loss, penalty};

// A logistic loss comes from `kind`, so `loss` cannot name it.
words! { LossKind { Squared, Absolute, #[serde(skip_deserializing)] Logistic } }

impl LossKind {
    /// For so many scores per row.
    pub fn for_outputs(self, outputs: usize) -> Box<dyn Loss> {
        match self {
            Self::Squared => Box::new(loss::Squared),
            Self::Absolute => Box::new(loss::Absolute),
            Self::Logistic if outputs > 1 => Box::new(loss::Multinomial { classes: outputs }),
            Self::Logistic => Box::new(loss::Logistic),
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
    /// For a problem whose first columns are these `terms`, with so many `columns` in each of its `outputs`.
    pub fn for_terms(self, _terms: &[usize], _columns: usize, _outputs: usize) -> Box<dyn Penalty> {
        match self {
            Self::None | Self::L1 | Self::L2 | Self::ElasticNet => Box::new(penalty::ElasticNet),
        }
    }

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
