//! A model's grid, as paths of candidates.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::family::Family;
use super::{Needs, Shape};
use crate::data::{OffsetKind, Task, Transform};
use crate::error::Mistake;
use crate::features::Terms;
use crate::keys::{Parameter, Params};
use crate::metrics::Scoring;

/// The grid keys of `[features]`, which every family with terms has.
pub static FEATURE_PARAMETERS: [Parameter; 4] = [
    Parameter::whole("degree", 1.0, 1000.0).always_shown(),
    Parameter::whole("splines", 1.0, 100.0),
    Parameter::whole("min_level", 1.0, 1e9).higher_is_simpler(),
    Parameter::whole("pca", 1.0, 1e6).always_shown(),
];

/// One row of the comparison.
#[derive(Clone, Debug)]
pub struct Model {
    pub name: String,
    /// Its `[[model]]` in the spec.
    pub entry: usize,
    /// In grid order.
    pub paths: Vec<Path>,
    /// Rounds of finer values around the best.
    pub refine: usize,
    /// Holds its predictions, if another tool has made them.
    pub predictions_file: Option<PathBuf>,
}

impl Model {
    /// Before any grid grows or is refined. A grid that the data decides counts as 100 values.
    pub fn candidates(&self) -> usize {
        self.paths.iter().map(|path| path.length(None)).sum()
    }

    /// Whether its fits may leave terms out.
    pub fn selects_terms(&self) -> bool {
        self.paths.iter().any(|path| path.family.selects_terms())
    }

    /// That of its first path. The others may differ in their power.
    pub fn scoring(&self) -> Scoring {
        self.paths[0].scoring()
    }

    pub fn suits(&self, task: Task) -> bool {
        let has_numbers = |path: &Path| path.terms.target_transform.is_none() || task == Task::Regression;
        self.paths.iter().all(|path| path.family.suits(task) && has_numbers(path))
    }
}

/// A hyper-parameter whose values are all fitted by one job.
#[derive(Clone, Debug)]
pub struct Axis {
    pub parameter: &'static Parameter,
    /// Empty if the data decides them.
    pub values: Vec<f64>,
    /// Whether more values follow these while the last is the best.
    pub grows: bool,
}

impl Axis {
    /// Higher means more strongly regularised.
    pub(super) fn strength(&self, value: f64) -> f64 {
        self.parameter.direction * value
    }
}

/// Where a candidate lies on its path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Point {
    /// Of the path's key.
    pub value: f64,
    /// Of the derived key.
    pub variant: f64,
}

/// Candidates that share one fit per fold, or one sequence of warm starts.
#[derive(Clone, Debug)]
pub struct Path {
    pub terms: Terms,
    pub family: Arc<dyn Family>,
    /// The hyper-parameters that are the same along the path.
    pub settings: Params,
    /// How strongly those settings regularise that do.
    pub setting_strengths: Vec<f64>,
    /// Such as `alpha`.
    pub axis: Option<Axis>,
    /// What is derived from each fit, such as its prunings.
    pub variants: Option<Axis>,
}

impl Path {
    /// All that decides its fits, for the cache.
    pub fn identity(&self) -> impl Serialize {
        let axes = [&self.axis, &self.variants]
            .map(|axis| axis.as_ref().map(|axis| (axis.parameter.key(), &axis.values, axis.grows)));
        (&self.terms, format!("{:?}", self.family), axes)
    }

    pub fn scoring(&self) -> Scoring {
        let (own, target_transform) = (self.family.scoring(), self.terms.target_transform);
        // Of the losses, only a quantile's means the same in the data's units.
        let has_own_loss = own.has_own_loss && (target_transform.is_none() || own.quantile.is_some());
        let stays_positive =
            own.stays_positive && target_transform.is_none() || target_transform == Some(Transform::Log);
        Scoring { target_transform, has_own_loss, stays_positive, ..own }
    }

    pub fn length(&self, shape: Option<&Shape<'_>>) -> usize {
        let automatic =
            || shape.and_then(|shape| self.family.automatic_length(shape)).unwrap_or(super::automatic::COUNT);
        let length = |axis: &Axis| if axis.values.is_empty() { automatic() } else { axis.values.len() };
        self.axis.iter().chain(&self.variants).map(length).product()
    }

    fn coordinates(&self, point: Point) -> impl Iterator<Item = (&Axis, f64)> {
        self.axis.iter().zip([point.value]).chain(self.variants.iter().zip([point.variant]))
    }

    pub fn params(&self, point: Point) -> Params {
        let along =
            self.coordinates(point).map(|(axis, value)| (axis.parameter.key(), axis.parameter.value(value)));
        self.settings.iter().cloned().chain(along).collect()
    }

    /// Higher means more strongly regularised; earlier entries count first.
    pub fn strengths(&self, point: Point) -> [f64; 4] {
        let along = self.coordinates(point).map(|(axis, value)| axis.strength(value));
        let mut strengths = along.chain(self.setting_strengths.iter().copied());
        [(); 4].map(|()| strengths.next().unwrap_or(0.0))
    }

    /// Finds what would keep the path from running on this data. A mistake is placed in the model's table.
    pub fn check(&self, shape: &Shape<'_>) -> Result<(), Mistake> {
        if let Some(kind) = shape.data.response.offset_kind().filter(|&kind| !self.family.takes_offsets(kind))
        {
            let able = match kind {
                OffsetKind::Exposure => "one with a log link, such as `loss = \"poisson\"`",
                OffsetKind::Offset => "a linear, logistic or Cox model",
            };
            let message = format!("this model cannot honour `{}`", kind.key());
            return Err(Mistake::new(
                message,
                format!("use {able}, or remove `{}` so that its column is a feature", kind.key()),
            ));
        }
        if let Some(transform) = self.terms.target_transform {
            let refuse = |other: &str, remedy: &str| {
                Err(Mistake::new(format!("`target_transform` cannot go with {other}"), remedy))
            };
            match shape.data.response.offset_kind() {
                _ if self.family.has_log_link() => {
                    refuse("a loss that has a log link already", "keep one of them")
                }
                Some(kind) => refuse(&format!("`{}`", kind.key()), "keep one of them"),
                None => shape.data.ensure_transformable(None, transform),
            }
            .map_err(|mistake| mistake.at("target_transform"))?;
        }
        self.family.check(shape, self.axis.as_ref().map_or(&[][..], |axis| &axis.values))
    }

    pub fn needs(&self, shape: &Shape<'_>) -> Needs {
        self.family.needs(shape)
    }

    /// Roughly the memory of the job, with `threads` fits under way.
    pub fn bytes(&self, shape: &Shape<'_>, threads: usize) -> usize {
        self.family.bytes(shape, threads.min(shape.splits.count() + 1))
    }

    /// Roughly its arithmetic operations.
    pub fn cost(&self, shape: &Shape<'_>) -> f64 {
        self.family.cost(shape, self.length(Some(shape)) as f64) * (shape.splits.count() + 1) as f64
    }
}
