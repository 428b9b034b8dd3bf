//! A model's grid, as paths of candidates.

use serde::{Deserialize, Serialize};

use super::{Method, Needs, Shape};
use crate::data::Task;
use crate::error::Mistake;
use crate::features::Terms;
use crate::value::Value;

/// Hyper-parameters by their keys in the spec.
pub type Params = Vec<(&'static str, Value)>;

pub struct Parameter {
    pub key: &'static str,
    /// 1 if higher values regularise more, −1 if lower ones do, else 0.
    pull: f64,
    pub is_whole: bool,
    pub lowest: f64,
    pub highest: f64,
}

const fn real(key: &'static str, pull: f64, lowest: f64, highest: f64) -> Parameter {
    Parameter { key, pull, is_whole: false, lowest, highest }
}

const fn whole(key: &'static str, pull: f64, lowest: f64, highest: f64) -> Parameter {
    Parameter { key, pull, is_whole: true, lowest, highest }
}

const fn named(key: &'static str) -> Parameter {
    real(key, 0.0, 0.0, 0.0)
}

/// Every key that takes a grid, in the order of the reports' columns.
const PARAMETERS: [Parameter; 23] = [
    whole("degree", 0.0, 1.0, 1000.0),
    real("alpha", 1.0, 0.0, 1e100),
    real("C", -1.0, 1e-100, 1e100),
    real("l1_ratio", 0.0, 0.0, 1.0),
    real("relax", 1.0, 0.0, 1.0),
    named("method"),
    whole("size", -1.0, 0.0, 1e6),
    whole("k", 1.0, 1.0, 1e6),
    named("weighting"),
    whole("max_depth", -1.0, 1.0, 1e6),
    whole("min_samples_split", 1.0, 2.0, 1e9),
    whole("min_samples_leaf", 1.0, 1.0, 1e9),
    real("ccp_alpha", 1.0, 0.0, 1e200),
    named("criterion"),
    named("hidden"),
    named("activation"),
    real("weight_decay", 1.0, 0.0, 1e6),
    real("dropout", 1.0, 0.0, 0.99),
    named("optimizer"),
    real("learning_rate", 0.0, 1e-12, 1e6),
    whole("batch_size", 0.0, 1.0, 1e9),
    whole("epochs", -1.0, 1.0, 1e7),
    real("var_smoothing", 1.0, 0.0, 1e6),
];

pub fn parameter_keys() -> impl Iterator<Item = &'static str> + Clone {
    PARAMETERS.iter().map(|parameter| parameter.key)
}

impl Parameter {
    pub fn of(key: &str) -> &'static Self {
        PARAMETERS.iter().find(|parameter| parameter.key == key).expect("every grid key is listed")
    }

    pub fn value(&self, number: f64) -> Value {
        if self.is_whole { Value::Integer(number as i64) } else { number.into() }
    }
}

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
}

impl Model {
    /// Before any grid grows or is refined. A grid that the data decides counts as 100 values.
    pub fn candidates(&self) -> usize {
        self.paths.iter().map(|path| path.length(None)).sum()
    }

    /// Whether its fits may leave terms out.
    pub fn selects_terms(&self) -> bool {
        self.paths.iter().any(|path| match &path.method {
            Method::Linear(linear) => linear.l1_ratio > 0.0,
            method => matches!(method, Method::Subset(_)),
        })
    }

    pub fn suits(&self, task: Task) -> bool {
        self.paths.iter().all(|path| path.method.family(task).is_none_or(|family| family.suits(task)))
    }
}

/// A hyper-parameter whose values are all fitted by one job.
#[derive(Clone, Debug, Serialize)]
pub struct Axis {
    pub key: &'static str,
    /// Empty if the data decides them.
    pub values: Vec<f64>,
    /// Whether more values follow these while the last is the best.
    pub grows: bool,
}

impl Axis {
    /// Higher means more strongly regularised.
    pub(super) fn strength(&self, value: f64) -> f64 {
        Parameter::of(self.key).pull * value
    }
}

/// Where a candidate lies on its path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Point {
    pub position: f64,
    pub variant: f64,
}

/// Candidates that share one fit per fold, or one sequence of warm starts.
#[derive(Clone, Debug, Serialize)]
pub struct Path {
    pub terms: Terms,
    pub method: Method,
    /// The hyper-parameters that are the same along the path.
    #[serde(skip)]
    pub settings: Params,
    /// Such as `alpha`.
    pub axis: Option<Axis>,
    /// What is derived from the fit at each position, such as its prunings.
    pub variants: Option<Axis>,
}

impl Path {
    pub fn length(&self, shape: Option<&Shape<'_>>) -> usize {
        let automatic = || {
            shape
                .and_then(|shape| self.method.family(shape.data.task())?.automatic_length(shape))
                .unwrap_or(super::automatic::COUNT)
        };
        let length = |axis: &Axis| if axis.values.is_empty() { automatic() } else { axis.values.len() };
        self.axis.iter().chain(&self.variants).map(length).product()
    }

    fn coordinates(&self, point: Point) -> impl Iterator<Item = (&Axis, f64)> {
        self.axis.iter().zip([point.position]).chain(self.variants.iter().zip([point.variant]))
    }

    pub fn params(&self, point: Point) -> Params {
        let along =
            self.coordinates(point).map(|(axis, value)| (axis.key, Parameter::of(axis.key).value(value)));
        self.settings.iter().cloned().chain(along).collect()
    }

    /// Higher means more strongly regularised; earlier entries count first.
    pub fn strengths(&self, point: Point) -> [f64; 4] {
        let settings = self
            .settings
            .iter()
            .map(|(key, value)| (Parameter::of(key).pull, value.as_number().unwrap_or(0.0)))
            .filter(|(pull, _)| *pull != 0.0);
        let mut strengths = self
            .coordinates(point)
            .map(|(axis, value)| axis.strength(value))
            .chain(settings.map(|(pull, value)| pull * value));
        [(); 4].map(|()| strengths.next().unwrap_or(0.0))
    }

    /// Finds what would keep the path from running on this data. A mistake is placed in the model's table.
    pub fn check(&self, shape: &Shape<'_>) -> Result<(), Mistake> {
        let positions = self.axis.as_ref().map_or(&[][..], |axis| &axis.values);
        self.method.family(shape.data.task()).map_or(Ok(()), |family| family.check(shape, positions))
    }

    /// The largest absolute value that a term may take.
    pub fn largest_term(&self, task: Task) -> f64 {
        self.method.family(task).map_or(f64::MAX, |family| family.largest_term())
    }

    pub fn needs(&self, shape: &Shape<'_>) -> Needs {
        self.method.family(shape.data.task()).map_or(Needs::Rows, |family| family.needs(shape))
    }

    /// Roughly the memory of the job, with `threads` fits under way.
    pub fn bytes(&self, shape: &Shape<'_>, threads: usize) -> usize {
        self.method
            .family(shape.data.task())
            .map_or(0, |family| family.bytes(shape, threads.min(shape.splits.count() + 1)))
    }

    /// Roughly its arithmetic operations.
    pub fn cost(&self, shape: &Shape<'_>) -> f64 {
        self.method.family(shape.data.task()).map_or(0.0, |family| {
            family.cost(shape, self.length(Some(shape)) as f64) * (shape.splits.count() + 1) as f64
        })
    }

    pub fn has_intercept(&self) -> bool {
        match &self.method {
            Method::Linear(fit) | Method::Subset(super::linear::Subset { fit, .. }) => fit.intercept,
            _ => true,
        }
    }

    /// Whether an information criterion can judge its fits.
    pub fn is_least_squares(&self) -> bool {
        match &self.method {
            Method::Linear(path) => path.is_least_squares(),
            method => matches!(method, Method::Subset(_)),
        }
    }
}
