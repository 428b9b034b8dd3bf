//! A spec's words for the losses, and what each means to the solver and to the scores.

use super::Settings;
use crate::data::{Dataset, Observed, TargetRange};
use crate::error::Mistake;
use crate::keys::{Grid, Parameter, spelling, words};
use crate::linalg::weighted_median;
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

pub const POWER: Parameter = Parameter::real("power", 1.0, 2.0);
pub const THETA: Parameter = Parameter::real("theta", 1e-6, 1e9);
pub const DELTA: Parameter = Parameter::real("delta", 1e-75, 1e75);
pub const QUANTILE: Parameter = Parameter::real("quantile", 1e-4, 0.9999);

/// With δ at so many standard deviations, Huber's loss keeps 95% of the efficiency of least squares on normal errors.
pub const HUBER_DEVIATIONS: f64 = 1.345;
const NORMAL_QUARTILE: f64 = 0.674_489_750_196_081_7;

/// Huber's δ for some residuals, each with its weight, of a fit at the `last` δ. `None` if they are all 0.
pub fn robust_delta(mut residuals: Vec<(f64, f64)>, last: f64) -> Option<f64> {
    residuals.iter_mut().for_each(|(residual, _)| *residual = residual.abs());
    let (sum, total) = residuals
        .iter()
        .fold((0.0, 0.0), |(sum, total), (size, weight)| (sum + size * weight, total + weight));
    let (median, mean) = (weighted_median(&mut residuals), sum / total);
    let scaled = |size: f64| HUBER_DEVIATIONS * size / NORMAL_QUARTILE;
    // Where most rows are fitted exactly, the median says nothing of the others. Their mean may be wild.
    Some(if median > 1e-6 * mean { scaled(median) } else { scaled(mean).min(last) })
        .filter(|delta| delta.is_normal())
}

/// What would make use of a key that belongs to one loss.
pub fn owner_of(key: &str) -> Option<&'static str> {
    match key {
        "power" => Some("set `loss = \"tweedie\"`"),
        "theta" => Some("set `loss = \"negative_binomial\"`"),
        "delta" => Some("set `loss = \"huber\"`"),
        "quantile" => Some("set `loss = \"quantile\"`"),
        _ => None,
    }
}

/// No score can choose among several quantiles.
pub fn untunable_key(quantile: &Option<Grid>) -> Option<&'static str> {
    matches!(quantile, Some(Grid::List(_) | Grid::Span(_))).then_some(QUANTILE.key())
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
    fn key(self) -> Option<&'static str> {
        match self {
            Self::Tweedie => Some("power"),
            Self::NegativeBinomial => Some("theta"),
            Self::Huber => Some("delta"),
            Self::Quantile => Some("quantile"),
            _ => None,
        }
    }

    /// Of the keys `power`, `theta`, `delta` and `quantile`, fills in its own and removes the others.
    pub fn fill_settings(self, keys: [&mut Option<Grid>; 4]) {
        let usual = [
            (Self::Tweedie, Some(USUAL_POWER)),
            (Self::NegativeBinomial, Some(1.0)),
            (Self::Huber, None),
            (Self::Quantile, Some(0.5)),
        ];
        for (key, (owner, usual)) in keys.into_iter().zip(usual) {
            *key = key.take().or(usual.map(Grid::one)).filter(|_| owner == self);
        }
    }

    /// Whether it has corners, which only the interior-point method takes.
    pub fn is_kinked(self) -> bool {
        matches!(self, Self::Absolute | Self::Quantile)
    }
}

impl LossChoice {
    pub const fn plain(kind: LossKind) -> Self {
        Self { kind, setting: None, is_tuned: false, ties: Ties::Efron }
    }

    /// On one path.
    pub fn new(kind: LossKind, settings: &Settings<'_>) -> Self {
        let key = kind.key().unwrap_or_default();
        Self { setting: settings.get(key), is_tuned: settings.tuned.contains(&key), ..Self::plain(kind) }
    }

    pub fn check_targets(self, data: &Dataset) -> Result<(), Mistake> {
        let remedy = match self.targets() {
            TargetRange::Positive => "choose another loss, such as \"tweedie\", which takes zeros",
            _ => "choose another loss",
        };
        let user = format!("`loss = \"{}\"`", spelling(&self.kind));
        data.ensure_targets(self.targets(), &user, remedy).map_err(|mistake| mistake.at("loss"))
    }

    pub fn has_log_link(self) -> bool {
        self.link() == Link::Log
    }

    /// For a `response` with so many scores per row. `learnt_delta` stands in for a missing `delta`.
    pub fn for_solver(self, response: &Observed, outputs: usize, learnt_delta: f64) -> Box<dyn Loss> {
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
    pub fn blank(self) -> Box<dyn Loss> {
        self.for_solver(&Observed::unweighted(Vec::new()), 1, 1.0)
    }

    pub fn link(self) -> Link {
        self.blank().link()
    }

    /// Whether a training set must learn a δ, to fit with or to compare several by.
    pub fn learns_delta(self) -> bool {
        self.kind == LossKind::Huber && (self.setting.is_none() || self.is_tuned)
    }

    /// What it is tuned on. That must be the same for all values of a setting that is tuned too.
    pub fn own(self, learnt_delta: f64) -> Option<RowLoss> {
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

    fn targets(self) -> TargetRange {
        Self { is_tuned: false, ..self }.own(1.0).map_or(TargetRange::Any, RowLoss::targets)
    }

    pub fn scoring(self) -> Scoring {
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
            target_transform: None,
        }
    }
}
