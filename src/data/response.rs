//! What a model is fitted to and scored against: the target, and what goes with it in each row.

use serde::{Deserialize, Serialize};

use super::dataset::LARGEST_TARGET;
use super::{Column, Label};
use crate::error::Mistake;
use crate::linalg::{dot, exp};
use crate::survival::{Curve, Estimator, RiskSets, Ties};

/// What sort of target a dataset has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    /// A number.
    Regression,
    /// One of some classes.
    Classification,
    /// The time until an event, which some rows have not had yet.
    Survival,
}

impl Task {
    pub(crate) const ALL: [Self; 3] = [Self::Regression, Self::Classification, Self::Survival];
}

/// How a column enters the linear predictor, with a coefficient of 1.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum OffsetKind {
    /// As it is.
    Offset,
    /// As its logarithm.
    Exposure,
}

impl OffsetKind {
    pub fn key(self) -> &'static str {
        if self == Self::Offset { "offset" } else { "exposure" }
    }

    /// What a value of the column adds to the linear predictor.
    pub(super) fn read(self, value: f64) -> Result<f64, Mistake> {
        match self {
            _ if value.is_nan() => Err(Mistake::new(format!("the {} is missing", self.key()), "fill it in")),
            Self::Offset if value.abs() <= LARGEST_TARGET => Ok(value),
            Self::Offset => {
                Err(Mistake::new(format!("the offset is beyond {LARGEST_TARGET:e}"), "correct it"))
            }
            Self::Exposure if value > 0.0 => Ok(libm::log(value)),
            Self::Exposure => Err(Mistake::new(
                format!("the exposure is {value}, but must be above 0"),
                "correct it, or remove the row: without exposure it says nothing about a rate",
            )),
        }
    }
}

/// The targets that a loss or a metric can take.
#[derive(Clone, Copy, PartialEq)]
pub enum TargetRange {
    Any,
    NotNegative,
    Positive,
}

/// Describes the cells that follow a row's features: its target, and then any weight, offset and event.
#[derive(Default)]
pub struct Response {
    /// The target's column.
    pub name: String,
    pub kind: TargetKind,
    /// Weights are positive: rows of weight 0 are dropped.
    pub is_weighted: bool,
    /// The column that gives each row's offset.
    pub offset: Option<Column>,
    /// Whether the offsets are logarithms, which multiply a mean. Otherwise they add to it.
    pub has_log_offsets: bool,
}

#[derive(Default)]
pub enum TargetKind {
    #[default]
    Number,
    Class(Classes),
    /// With a cell that is 1 for an event, and 0 if the time is censored.
    Time,
}

impl Response {
    pub fn task(&self) -> Task {
        match self.kind {
            TargetKind::Number => Task::Regression,
            TargetKind::Class(_) => Task::Classification,
            TargetKind::Time => Task::Survival,
        }
    }

    pub fn offset_kind(&self) -> Option<OffsetKind> {
        self.offset.as_ref()?.offset
    }

    /// How many cells after the target a row's offset is.
    pub fn offset_place(&self) -> Option<usize> {
        self.offset.is_some().then_some(1 + usize::from(self.is_weighted))
    }

    /// How many cells it takes in each row.
    pub(super) fn width(&self) -> usize {
        1 + usize::from(self.is_weighted)
            + usize::from(self.offset.is_some())
            + usize::from(self.task() == Task::Survival)
    }
}

/// The response of some rows, as a loss takes it.
#[derive(Clone)]
pub struct Observed {
    /// Numbers, or the indices of classes.
    pub targets: Vec<f64>,
    /// A row of weight 0 takes no part.
    pub weights: Vec<f64>,
    /// A known part of each row's linear predictor.
    pub offsets: Option<Vec<f64>>,
    /// 1 where a survival time ends in an event, and 0 where it is censored. Empty for other targets.
    pub events: Vec<f64>,
}

impl Observed {
    pub fn unweighted(targets: Vec<f64>) -> Self {
        Self { weights: vec![1.0; targets.len()], targets, offsets: None, events: Vec::new() }
    }

    pub fn rows(&self) -> usize {
        self.targets.len()
    }

    /// These rows at their `places` among `count` rows. The others get no weight.
    pub fn scattered(&self, places: &[u32], count: usize) -> Self {
        let scatter = |values: &Vec<f64>| {
            let mut all = vec![0.0; count];
            places.iter().zip(values).for_each(|(&place, &value)| all[place as usize] = value);
            all
        };
        Self {
            targets: scatter(&self.targets),
            weights: scatter(&self.weights),
            offsets: self.offsets.as_ref().map(scatter),
            events: if self.events.is_empty() { Vec::new() } else { scatter(&self.events) },
        }
    }

    /// The weighted population variance.
    pub fn target_variance(&self) -> f64 {
        let (total, first) = (self.weights.iter().sum::<f64>(), self.targets.first().copied().unwrap_or(0.0));
        let rows = || self.targets.iter().zip(&self.weights);
        let mean = rows().map(|(y, weight)| weight * (y - first)).sum::<f64>() / total;
        rows().map(|(y, weight)| weight * (y - first - mean).powi(2)).sum::<f64>() / total
    }

    /// The mean target per unit of exposure, if the offsets are logarithms.
    pub fn log_rate(&self) -> f64 {
        let zeros = vec![0.0; self.rows()];
        let offsets = self.offsets.as_ref().unwrap_or(&zeros);
        let highest = offsets.iter().copied().fold(f64::MIN, f64::max);
        let mut exposures = offsets.clone();
        crate::linalg::vectorised!(for own in &mut exposures {
            *own = exp(*own - highest);
        });
        let exposure = dot(&exposures, &self.weights);
        libm::log((dot(&self.targets, &self.weights) / exposure).max(1e-300)) - highest
    }

    pub fn risk_sets(&self, ties: Ties) -> RiskSets {
        RiskSets::new(&self.targets, &self.events, &self.weights, ties)
    }

    /// Of survival times, given a model's score for each.
    pub fn curve(&self, scores: &[f64], estimator: Estimator) -> Curve {
        Curve::new(&self.risk_sets(estimator.ties()), &self.targets, scores, estimator)
    }
}

/// The values of a classification's target, which its cells index.
#[derive(Clone, Debug)]
pub struct Classes {
    /// In sort order; at least two.
    pub levels: Vec<Label>,
    /// Each as a file writes it, which the digest leaves out.
    pub spellings: Vec<String>,
    /// The class that `f1` and a binary model's coefficients are about.
    pub positive: usize,
}

impl Classes {
    /// For classes that no file has spelt.
    pub fn new(levels: Vec<Label>, positive: usize) -> Self {
        Self { spellings: levels.iter().map(Label::to_string).collect(), levels, positive }
    }
}
