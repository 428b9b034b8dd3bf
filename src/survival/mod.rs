//! The arithmetic of right-censored times, which the Cox loss, the survival metrics and `predict` share.

mod curve;
mod risk_sets;

use serde::{Deserialize, Serialize};

pub use self::curve::{Curve, Estimator};
pub use self::risk_sets::RiskSets;

/// How events at one time share their risk set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ties {
    #[default]
    Efron,
    Breslow,
}
