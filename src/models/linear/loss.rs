//! A spec's words for the losses, and what each means to the solver and to the scores.

use crate::data::{Observed, TargetRange};
use crate::keys::words;
use crate::metrics::{Metric, RowLoss, Scoring, USUAL_POWER};
use crate::solver::Loss;
use crate::solver::loss::{self, Link};
use crate::survival::Ties;

// The last two come from `kind`, so `loss` cannot name them.
words! {
    LossKind {
        Squared, Absolute, Poisson, Gamma, Tweedie, NegativeBinomial, Huber, Quantile,
        #[serde(skip_deserializing)] Logistic, #[serde(skip_deserializing)] Cox
    }
}

/// A loss with its settings.
#[derive(Clone, Copy, Debug)]
pub struct LossChoice {
    pub kind: LossKind,
    /// Its `power`, `theta`, `delta` or `quantile`. Without a `delta`, each training set learns one.
    pub setting: Option<f64>,
    /// Whether `[cv]` chooses among several values of that.
    pub is_tuned: bool,
    pub ties: Ties,
}

impl LossKind {
    /// The key of its setting, if it has one.
    pub(super) fn key(self) -> Option<&'static str> {
        match self {
            Self::Tweedie => Some("power"),
            Self::NegativeBinomial => Some("theta"),
            Self::Huber => Some("delta"),
            Self::Quantile => Some("quantile"),
            _ => None,
        }
    }

    /// Whether it has corners, which only the interior-point method takes.
    pub(super) fn is_kinked(self) -> bool {
        matches!(self, Self::Absolute | Self::Quantile)
    }
}

impl LossChoice {
    /// For a `response` with so many scores per row. `learnt_delta` stands in for a missing `delta`.
    pub(super) fn for_solver(self, response: &Observed, outputs: usize, learnt_delta: f64) -> Box<dyn Loss> {
        let setting = self.setting.unwrap_or(learnt_delta);
        match self.kind {
            LossKind::Squared => Box::new(loss::Squared),
            LossKind::Absolute => Box::new(loss::Absolute { quantile: 0.5 }),
            LossKind::Quantile => Box::new(loss::Absolute { quantile: setting }),
            LossKind::Poisson => Box::new(loss::Tweedie::new(1.0, &response.targets)),
            LossKind::Gamma => Box::new(loss::Tweedie::new(2.0, &response.targets)),
            LossKind::Tweedie => Box::new(loss::Tweedie::new(setting, &response.targets)),
            LossKind::NegativeBinomial => Box::new(loss::NegativeBinomial { theta: setting }),
            LossKind::Huber => Box::new(loss::Huber { delta: setting }),
            LossKind::Logistic if outputs > 1 => Box::new(loss::Multinomial { classes: outputs }),
            LossKind::Logistic => Box::new(loss::Logistic),
            LossKind::Cox => Box::new(loss::Cox(response.risk_sets(self.ties))),
        }
    }

    /// The solver's loss on no rows, for what does not depend on them.
    pub(super) fn blank(self) -> Box<dyn Loss> {
        self.for_solver(&Observed::unweighted(Vec::new()), 1, 1.0)
    }

    pub(super) fn link(self) -> Link {
        self.blank().link()
    }

    /// Whether a training set must learn a δ, to fit with or to compare several by.
    pub(super) fn learns_delta(self) -> bool {
        self.kind == LossKind::Huber && (self.setting.is_none() || self.is_tuned)
    }

    /// What it is tuned on. That must be the same for all values of a setting that is tuned too.
    pub(super) fn own(self, learnt_delta: f64) -> Option<RowLoss> {
        let fixed = self.setting.filter(|_| !self.is_tuned);
        Some(match self.kind {
            LossKind::Poisson => RowLoss::Deviance(1.0),
            LossKind::Gamma => RowLoss::Deviance(2.0),
            LossKind::Tweedie => RowLoss::Deviance(fixed.unwrap_or(USUAL_POWER)),
            LossKind::NegativeBinomial => RowLoss::NegativeBinomial(self.setting?),
            LossKind::Huber => RowLoss::Huber(fixed.unwrap_or(learnt_delta)),
            LossKind::Quantile => RowLoss::Pinball(self.setting?),
            LossKind::Squared | LossKind::Absolute | LossKind::Logistic | LossKind::Cox => return None,
        })
    }

    pub(super) fn targets(self) -> TargetRange {
        Self { is_tuned: false, ..self }.own(1.0).map_or(TargetRange::Any, RowLoss::targets)
    }

    pub(super) fn scoring(self) -> Scoring {
        let metric = match self.kind {
            LossKind::Poisson | LossKind::NegativeBinomial => Some(Metric::PoissonDeviance),
            LossKind::Gamma => Some(Metric::GammaDeviance),
            LossKind::Tweedie => Some(Metric::TweedieDeviance),
            LossKind::Quantile => Some(Metric::Pinball),
            _ => None,
        };
        Scoring {
            has_own_loss: self.own(1.0).is_some(),
            stays_positive: self.link() == Link::Log,
            metric,
            power: self.setting.filter(|_| self.kind == LossKind::Tweedie),
            quantile: self.setting.filter(|_| self.kind == LossKind::Quantile),
            ties: (self.kind == LossKind::Cox).then_some(self.ties),
        }
    }
}
