//! What a model family provides.

use super::job::{Job, Work};
use super::statistics::Layout;
use crate::data::{Dataset, OffsetKind, Task};
use crate::error::Mistake;
use crate::features::Expansion;
use crate::metrics::Scoring;
use crate::resample::Splits;
use crate::survival::Estimator;

/// The size of a job's problem. A family's method depends on nothing else.
#[derive(Clone, Copy)]
pub struct Shape<'a> {
    pub data: &'a Dataset,
    pub expansion: &'a Expansion,
    pub splits: &'a Splits,
}

impl Shape<'_> {
    pub(super) fn width(&self) -> usize {
        self.expansion.width()
    }

    /// How many numbers a prediction has.
    pub fn outputs(&self) -> usize {
        self.data.classes().map_or(1, |classes| classes.levels.len())
    }

    /// Refuses what the model is given, if anything, where it has a score for each of several classes.
    pub(super) fn ensure_one_score(&self, given: Option<&str>) -> Result<(), Mistake> {
        given.filter(|_| self.outputs() > 2).map_or(Ok(()), |what| {
            let classes = self.outputs();
            let message = format!("a model of {classes} classes cannot have {what}, since only the differences of their scores count");
            Err(Mistake::new(message, "go without, or merge the classes into two"))
        })
    }

    /// Rows times terms.
    pub(super) fn cells(&self) -> usize {
        self.splits.rows() * (self.width() + 1)
    }
}

/// What a path needs computed beforehand. Paths with equal terms and needs share it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Needs {
    Rows,
    Statistics(Layout),
}

/// When a grid that the spec leaves open grows.
pub struct Growth {
    /// How many times it may.
    pub extensions: usize,
    /// It does while so many last values improve the loss by more than the share `least_gain`.
    pub patience: usize,
    pub least_gain: f64,
}

/// A kind of model with its settings fixed, but for the path's key. Its `Debug` text names it in the
/// cache, so that must show every setting.
pub trait Family: std::fmt::Debug + Send + Sync {
    fn suits(&self, task: Task) -> bool {
        task != Task::Survival
    }

    /// Whether it can honour a dataset's exposure or offset.
    fn takes_offsets(&self, _: OffsetKind) -> bool {
        false
    }

    /// Whether its linear predictor is the logarithm of a mean.
    fn has_log_link(&self) -> bool {
        false
    }

    fn scoring(&self) -> Scoring {
        Scoring::default()
    }

    /// How its survival curves are estimated from its scores.
    fn estimator(&self, data: &Dataset) -> Estimator {
        match self.scoring().ties {
            None if data.response.offset.is_none() => Estimator::KaplanMeier,
            ties => Estimator::Hazard(ties.unwrap_or_default()),
        }
    }

    /// Finds what would keep the path from running on this data. `values` are those that the spec lists.
    fn check(&self, _: &Shape<'_>, _values: &[f64]) -> Result<(), Mistake> {
        Ok(())
    }

    /// The largest absolute value that a term may take. Most families square them.
    fn largest_term(&self) -> f64 {
        1e140
    }

    /// The number of the path's values when the spec lists none, if that is not the usual one.
    fn automatic_length(&self, _: &Shape<'_>) -> Option<usize> {
        None
    }

    /// What a default grid that ends at `last` grows by, while `last` is its best value.
    fn values_after(&self, _: &Shape<'_>, _last: f64) -> Vec<f64> {
        Vec::new()
    }

    fn growth(&self) -> Growth {
        Growth { extensions: 3, patience: 1, least_gain: 1e-6 }
    }

    /// Whether its fits may leave terms out.
    fn selects_terms(&self) -> bool {
        false
    }

    /// Whether its fits are least squares, which an information criterion can judge.
    fn is_least_squares(&self) -> bool {
        false
    }

    /// Whether a term for every level of a category would leave its fit undecided.
    fn needs_full_rank(&self) -> bool {
        false
    }

    /// Whether it takes a category's level, and a gap, as they are.
    fn takes_levels(&self) -> bool {
        false
    }

    fn has_intercept(&self) -> bool {
        true
    }

    fn needs(&self, _: &Shape<'_>) -> Needs {
        Needs::Rows
    }

    /// Roughly the memory with this many fits under way.
    fn bytes(&self, shape: &Shape<'_>, fits: usize) -> usize {
        16 * shape.cells() * fits
    }

    /// Roughly the operations for one fold.
    fn cost(&self, shape: &Shape<'_>, candidates: f64) -> f64 {
        10.0 * shape.cells() as f64 * candidates
    }

    fn job<'a>(&'a self, work: Work<'a>) -> Box<dyn Job + 'a>;
}
