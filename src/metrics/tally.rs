//! Sums up predictions, and computes each metric from the sums.

use serde::{Deserialize, Serialize};

use super::errors::Errors;
use super::hits::{self, Hits, Ranks};
use super::influence::Classified;
use super::losses::Losses;
use super::survival::Risks;
use super::{Metric, MetricSettings, RowLoss, Score, Spread};
use crate::data::{Dataset, Observed};

/// All that the metrics need to know of some rows' predictions.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub enum Tally {
    Errors(Errors),
    Hits(Box<Hits>),
    Risks(Risks),
}

impl Tally {
    /// `predictions` has a number, or a probability per class, for each of `rows`. `centre` is as
    /// in [`Errors::of`].
    pub(super) fn of(
        data: &Dataset,
        row_losses: &[(Option<Metric>, RowLoss)],
        (rows, observed): (&[u32], &Observed),
        predictions: &[f64],
        ranks: Ranks,
        centre: Option<f64>,
    ) -> Self {
        if let Some(classes) = data.classes() {
            return Self::Hits(Box::new(Hits::of(data, classes, rows, predictions, ranks)));
        }
        let errors: Vec<f64> = observed
            .targets
            .iter()
            .zip(predictions)
            .map(|(target, prediction)| prediction - target)
            .collect();
        Self::Errors(Errors::of(
            data,
            row_losses,
            &errors,
            |i| rows[i],
            |i| predictions[i],
            centre,
            Some(observed),
        ))
    }

    /// Enough where the scorer [needs only squares](super::Scorer::needs_only_squares).
    pub fn from_squares(weight: f64, squares: f64) -> Self {
        Self::Errors(Errors::from_squares(weight, squares))
    }

    /// The weighted sum of a regression's squared errors.
    pub fn squared_error(&self) -> f64 {
        self.losses(Metric::Mse).sum
    }

    /// Adds the tally of some more rows.
    pub fn merge(&mut self, more: &Self) {
        match (self, more) {
            (Self::Errors(errors), Self::Errors(more)) => errors.merge(more),
            (Self::Hits(hits), Self::Hits(more)) => hits.merge(more),
            (Self::Risks(risks), Self::Risks(more)) => risks.merge(more),
            _ => unreachable!("a dataset has one task"),
        }
    }

    pub(super) fn losses(&self, metric: Metric) -> Losses {
        match self {
            Self::Errors(errors) => errors.losses(metric),
            Self::Hits(hits) => hits.losses(metric),
            Self::Risks(risks) => risks.losses(metric),
        }
    }

    /// Of the model's own loss, if it is tuned on that.
    pub(super) fn own_losses(&self) -> Option<Losses> {
        if let Self::Errors(errors) = self { errors.row_losses(None) } else { None }
    }

    /// The sum of the rows' weights.
    pub fn weight(&self) -> f64 {
        self.losses(Metric::Mse).mass.total
    }

    pub(super) fn settled(mut self, metrics: &[Metric]) -> Self {
        if let Self::Hits(hits) = &mut self {
            hits.settle(metrics);
        }
        self
    }

    /// One tally, or one for each left-out row, each with its targets' mean squared deviation.
    pub(super) fn pool<'a>(
        parts: impl ExactSizeIterator<Item = (&'a Self, f64)>,
        metrics: &[Metric],
    ) -> Option<Self> {
        let (are_rows, mut pooled) = (parts.len() > 1, None::<Self>);
        for (part, deviation) in parts {
            let part = match part {
                Self::Errors(errors) if are_rows => &Self::Errors(errors.at_deviation(deviation)),
                part => part,
            };
            match &mut pooled {
                Some(pooled) => pooled.merge(part),
                None => pooled = Some(part.clone()),
            }
        }
        Some(pooled?.settled(metrics))
    }
}

impl Metric {
    /// `variance` is the target's, for `r2`.
    pub fn of(self, tally: &Tally, variance: f64) -> f64 {
        let mean = tally.losses(self).mean();
        match (self, tally) {
            (Self::Rmse, _) => mean.sqrt(),
            (Self::R2, _) if variance > 0.0 => 1.0 - mean / variance,
            (Self::R2, _) => f64::NAN,
            (Self::MaxError, Tally::Errors(errors)) if !mean.is_nan() => errors.largest(),
            (Self::BalancedAccuracy, Tally::Hits(hits)) => hits.balanced_accuracy(),
            (Self::Auc, Tally::Hits(hits)) => hits.auc(),
            (Self::F1, Tally::Hits(hits)) => hits.f1(),
            _ => mean,
        }
    }

    /// How far a function of the mean loss moves with it: the delta method.
    fn slope(self, mean_loss: f64) -> f64 {
        match self {
            Self::MaxError => f64::NAN,
            Self::Rmse if mean_loss == 0.0 => 0.0,
            Self::Rmse => 0.5 / mean_loss.sqrt(),
            _ => 1.0,
        }
    }

    /// With a standard error from the rows.
    pub(super) fn row_score(self, tally: &Tally, spread: Spread) -> Score {
        let losses = tally.losses(self);
        let se = match tally {
            Tally::Errors(errors) if self == Self::R2 => errors.r2_standard_error(spread),
            Tally::Hits(hits) if self.needs_influences() => hits.standard_error(self),
            _ => self.slope(losses.mean()) * losses.standard_error(),
        };
        Score { value: self.of(tally, spread.variance), se }
    }

    /// Each row's part in the score: their weighted mean moves as the metric does.
    pub fn row_parts(
        self,
        data: &Dataset,
        rows: &[u32],
        predictions: &[f64],
        spread: Spread,
        settings: MetricSettings,
    ) -> Vec<f64> {
        if let Some(loss) = self.row_loss(settings) {
            return loss.of(&data.observe(rows.iter().copied()).targets, predictions);
        }
        if let Some(classes) = data.classes().filter(|_| self.needs_influences()) {
            let rows: Vec<_> =
                rows.iter().map(|&row| (data.target(row) as usize, data.weight(row))).collect();
            return Classified { rows: &rows, probabilities: predictions, positive: classes.positive }
                .influences(self);
        }
        let observed = data.observe(rows.iter().copied());
        let mean =
            Tally::of(data, &[], (rows, &observed), predictions, Ranks::Unused, None).losses(self).mean();
        let part = |(&row, own): (&u32, &[f64])| match (self, data.target(row)) {
            (Self::Mae, target) => (own[0] - target).abs(),
            (Self::R2, target) => {
                let expected = mean / spread.variance * (target - spread.centre).powi(2);
                (expected - (own[0] - target).powi(2)) / spread.variance
            }
            (_, target) if data.classes().is_none() => self.slope(mean) * (own[0] - target).powi(2),
            (_, class) => hits::row_losses(own, class as usize)[hits::place_of(self)],
        };
        rows.iter().zip(predictions.chunks(predictions.len() / rows.len())).map(part).collect()
    }
}
