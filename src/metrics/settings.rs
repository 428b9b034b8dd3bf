//! What some metrics take from the models that they score.

use serde::Serialize;

use super::Metric;
use crate::data::Transform;
use crate::survival::Ties;

/// Tweedie's default power, at which models of several powers are compared too.
pub const USUAL_POWER: f64 = 1.5;

/// What a model's loss means for its scores.
#[derive(Clone, Copy, Default)]
pub struct Scoring {
    /// Whether it can be tuned on that loss.
    pub has_own_loss: bool,
    /// The metric that is nearest to the loss, which joins the default ones.
    pub metric: Option<Metric>,
    /// Whether a deviance can always judge it.
    pub stays_positive: bool,
    pub power: Option<f64>,
    pub quantile: Option<f64>,
    pub ties: Option<Ties>,
    /// What the targets that it fits have been put through.
    pub target_transform: Option<Transform>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct MetricSettings {
    /// Of `tweedie_deviance`.
    pub power: f64,
    /// Of `pinball`.
    pub quantile: f64,
    /// Of `partial_deviance`.
    pub ties: Ties,
    pub tunes_on_own_loss: bool,
}

/// The one value that they all have.
pub fn shared<T: PartialEq>(mut values: impl Iterator<Item = T>) -> Option<T> {
    values.next().filter(|first| values.all(|other| other == *first))
}

impl MetricSettings {
    /// Each is the value that all the `models` with such a setting share, or else its default.
    pub fn new(models: &[Scoring], tunes_on_own_loss: bool) -> Self {
        Self {
            power: shared(models.iter().filter_map(|model| model.power)).unwrap_or(USUAL_POWER),
            quantile: shared(models.iter().filter_map(|model| model.quantile)).unwrap_or(0.5),
            ties: shared(models.iter().filter_map(|model| model.ties)).unwrap_or_default(),
            tunes_on_own_loss,
        }
    }

    /// A quantile is judged only as the quantile that it is.
    pub fn for_model(self, model: Scoring) -> Self {
        Self { quantile: model.quantile.unwrap_or(self.quantile), ..self }
    }

    /// The index of the one of the `metrics` that tunes a model without a loss of its own.
    pub fn tuning_index(self, metrics: &[Metric]) -> usize {
        metrics.iter().position(|&metric| self.tunes_on_own_loss && metric == Metric::Mse).unwrap_or(0)
    }
}
