//! What a model family provides, and what it is given.

use rayon::prelude::*;

use super::statistics::{Layout, Statistics};
use super::{Failure, Fitted, Rank};
use crate::data::{Dataset, Task};
use crate::error::Mistake;
use crate::features::{Design, Expansion};
use crate::metrics::{Scorer, Tally};
use crate::resample::{Fold, Splits};
use crate::solver::Status;

/// The size of a job's problem. A family's method depends on nothing else.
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
        self.data.classes.as_ref().map_or(1, |classes| classes.levels.len())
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

pub(super) trait Family: Sync {
    fn suits(&self, _: Task) -> bool {
        true
    }

    /// `positions` are those that the spec lists.
    fn check(&self, _: &Shape<'_>, _positions: &[f64]) -> Result<(), Mistake> {
        Ok(())
    }

    /// Terms are squared before or after scaling.
    fn largest_term(&self) -> f64 {
        1e140
    }

    /// The number of positions when the spec lists none, if that is not the usual one.
    fn automatic_length(&self, _: &Shape<'_>) -> Option<usize> {
        None
    }

    /// What a default grid that ends at `last` grows by, while `last` is its best position.
    fn positions_after(&self, _: &Shape<'_>, _last: f64) -> Vec<f64> {
        Vec::new()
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

/// One training set of a job.
#[derive(Clone, Copy)]
pub(super) struct Lane {
    /// `None` trains on all rows.
    pub fold: Option<Fold>,
    /// Whether its fits are the ones that are kept.
    pub keeps: bool,
}

pub(super) struct Work<'a> {
    pub shape: Shape<'a>,
    pub design: &'a Design<'a>,
    /// If the family needs them.
    pub statistics: Option<&'a Statistics<'a>>,
    pub scorer: &'a Scorer<'a>,
    pub lanes: Vec<Lane>,
    /// Empty if the path has none.
    pub variants: &'a [f64],
    pub wants_training_scores: bool,
}

pub(super) trait Job {
    /// The positions to fit when the spec lists none, for `extension` 0, or some that follow them.
    fn automatic(&mut self, _extension: usize) -> Vec<f64> {
        Vec::new()
    }

    /// One outcome per lane. `positions` go from strong regularisation to weak, and on from those
    /// of any earlier call.
    fn run(&mut self, positions: &[f64]) -> Vec<Outcome>;
}

/// One lane's results. The vectors go by position, then variant, and are empty if they don't apply.
#[derive(Default)]
pub(super) struct Outcome {
    /// Empty if every fit is fine.
    pub statuses: Vec<Status>,
    pub failure: Option<Failure>,
    /// Of the unpenalised fit.
    pub deficiency: Option<Rank>,
    pub held_out: Vec<Tally>,
    pub kept: Vec<Fitted>,
    pub training: Vec<Tally>,
    pub full_summary: Option<(f64, usize)>,
}

/// A lane's training rows. Held-out targets reach only the scorer.
pub(super) struct TrainingSet<'a> {
    pub work: &'a Work<'a>,
    pub lane: Lane,
    pub rows: Vec<u32>,
}

impl<'a> TrainingSet<'a> {
    pub fn new(work: &'a Work<'a>, lane: Lane) -> Self {
        Self { work, lane, rows: work.shape.splits.training(lane.fold) }
    }

    pub fn targets(&self) -> Vec<f64> {
        self.rows.iter().map(|&position| self.work.design.target(position)).collect()
    }

    pub fn weights(&self) -> Vec<f64> {
        self.rows.iter().map(|&position| self.work.design.weight(position)).collect()
    }

    /// `None` in a regression.
    pub fn classes(&self) -> Option<usize> {
        self.work.shape.data.classes.as_ref().map(|classes| classes.levels.len())
    }

    /// The weight of each class's rows. Empty in a regression.
    pub fn class_weights(&self) -> Vec<f64> {
        let Some(mut totals) = self.classes().map(|classes| vec![0.0; classes]) else { return Vec::new() };
        self.targets()
            .into_iter()
            .zip(self.weights())
            .for_each(|(class, weight)| totals[class as usize] += weight);
        totals
    }

    /// `predict(positions, found)` passes each candidate's predictions to `found`, in order.
    pub fn outcome(
        &self,
        predict: impl Fn(&[u32], &mut dyn FnMut(&[f64])),
        fits: impl FnOnce() -> Vec<Fitted>,
    ) -> Outcome {
        let tallies = |positions: &[u32]| {
            let mut tallies = Vec::new();
            predict(positions, &mut |predictions| {
                tallies.push(self.work.scorer.tally(positions, predictions))
            });
            tallies
        };
        Outcome {
            held_out: self.lane.fold.map_or_default(|fold| tallies(self.work.shape.splits.held_out(fold))),
            training: if self.lane.keeps && self.work.wants_training_scores {
                tallies(&self.rows)
            } else {
                Vec::new()
            },
            kept: if self.lane.keeps { fits() } else { Vec::new() },
            ..Outcome::default()
        }
    }

    /// For fits that predict one by one.
    pub fn outcome_of(&self, fits: &[Fitted]) -> Outcome {
        self.outcome(
            |positions, found| {
                fits.iter().for_each(|fit| found(&fit.model().predict(self.work.design, positions)))
            },
            || fits.to_vec(),
        )
    }
}

/// The job of a family whose lanes share nothing. `fit` gets a lane and the positions.
pub(super) fn lane_by_lane<'a>(
    work: Work<'a>,
    fit: impl Fn(&TrainingSet<'_>, &[f64]) -> Outcome + Sync + 'a,
) -> Box<dyn Job + 'a> {
    struct LaneByLane<'a, F>(Work<'a>, F);

    impl<F: Fn(&TrainingSet<'_>, &[f64]) -> Outcome + Sync> Job for LaneByLane<'_, F> {
        fn run(&mut self, positions: &[f64]) -> Vec<Outcome> {
            let Self(work, fit) = &*self;
            crate::pool::map_few_at_once(&work.lanes, |&lane| fit(&TrainingSet::new(work, lane), positions))
        }
    }
    Box::new(LaneByLane(work, fit))
}

/// Predicts in parallel, a fixed number of rows at a time.
pub(super) fn in_chunks(
    positions: &[u32],
    at_once: usize,
    predict: impl Fn(&[u32]) -> Vec<f64> + Sync + Send,
) -> Vec<f64> {
    positions.par_chunks(at_once).map(predict).collect::<Vec<_>>().concat()
}
