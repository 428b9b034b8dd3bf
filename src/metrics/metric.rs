//! The metrics, and what sort each is.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{MetricSettings, RowLoss};
use crate::data::Task;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    Mse,
    Rmse,
    Mae,
    MaxError,
    R2,
    PoissonDeviance,
    GammaDeviance,
    TweedieDeviance,
    Pinball,
    LogLoss,
    Accuracy,
    BalancedAccuracy,
    Auc,
    F1,
    Brier,
    PartialDeviance,
    CIndex,
    IntegratedBrier,
}

impl Metric {
    pub fn defaults(task: Task) -> [Self; 3] {
        match task {
            Task::Regression => [Self::Mse, Self::Mae, Self::R2],
            Task::Classification => [Self::Brier, Self::LogLoss, Self::Accuracy],
            Task::Survival => [Self::PartialDeviance, Self::CIndex, Self::IntegratedBrier],
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Mse => "mse",
            Self::Rmse => "rmse",
            Self::Mae => "mae",
            Self::MaxError => "max_error",
            Self::R2 => "r2",
            Self::PoissonDeviance => "poisson_deviance",
            Self::GammaDeviance => "gamma_deviance",
            Self::TweedieDeviance => "tweedie_deviance",
            Self::Pinball => "pinball",
            Self::LogLoss => "log_loss",
            Self::Accuracy => "accuracy",
            Self::BalancedAccuracy => "balanced_accuracy",
            Self::Auc => "auc",
            Self::F1 => "f1",
            Self::Brier => "brier",
            Self::PartialDeviance => "partial_deviance",
            Self::CIndex => "c_index",
            Self::IntegratedBrier => "integrated_brier",
        }
    }

    pub fn task(self) -> Task {
        match self {
            Self::Mse | Self::Rmse | Self::Mae | Self::MaxError | Self::R2 => Task::Regression,
            Self::PoissonDeviance | Self::GammaDeviance | Self::TweedieDeviance | Self::Pinball => {
                Task::Regression
            }
            Self::PartialDeviance | Self::CIndex | Self::IntegratedBrier => Task::Survival,
            _ => Task::Classification,
        }
    }

    /// For a regression metric that is the mean of more than a power of the error.
    pub fn row_loss(self, settings: MetricSettings) -> Option<RowLoss> {
        match self {
            Self::PoissonDeviance => Some(RowLoss::Deviance(1.0)),
            Self::GammaDeviance => Some(RowLoss::Deviance(2.0)),
            Self::TweedieDeviance => Some(RowLoss::Deviance(settings.power)),
            Self::Pinball => Some(RowLoss::Pinball(settings.quantile)),
            _ => None,
        }
    }

    /// Whether a prediction of 0 or less leaves it undefined.
    pub fn needs_positive_predictions(self) -> bool {
        matches!(self, Self::PoissonDeviance | Self::GammaDeviance | Self::TweedieDeviance)
    }

    pub fn is_higher_better(self) -> bool {
        matches!(
            self,
            Self::R2 | Self::Accuracy | Self::BalancedAccuracy | Self::Auc | Self::F1 | Self::CIndex
        )
    }

    /// The score turned so that lower is better, and undefined is worst.
    pub fn loss(self, score: f64) -> f64 {
        match score.is_finite() {
            false => f64::INFINITY,
            true if self.is_higher_better() => 1.0 - score,
            true => score,
        }
    }

    /// The size of the metric's values for errors of this size.
    pub fn scale(self, error: f64) -> f64 {
        match self {
            Self::Mse => error * error,
            Self::Rmse | Self::Mae | Self::MaxError | Self::PoissonDeviance | Self::Pinball => error,
            Self::GammaDeviance
            | Self::TweedieDeviance
            | Self::LogLoss
            | Self::Brier
            | Self::IntegratedBrier => 1e-3,
            _ => 1.0,
        }
    }

    pub(super) fn needs_only_squares(self) -> bool {
        matches!(self, Self::Mse | Self::Rmse | Self::R2)
    }

    /// Whether one set of held-out rows gives it a standard error.
    pub fn has_row_error(self) -> bool {
        self != Self::MaxError && self.task() != Task::Survival
    }

    /// Whether that comes from each row's influence, since it is no mean over the rows.
    pub(super) fn needs_influences(self) -> bool {
        matches!(self, Self::BalancedAccuracy | Self::Auc | Self::F1)
    }
}
