//! What a family is given to fit one path, and what it hands back.

use rayon::prelude::*;

use super::statistics::Statistics;
use super::{Failure, Fitted, Rank, Shape};
use crate::data::Observed;
use crate::features::Design;
use crate::metrics::{RowLoss, Scorer, Tally};
use crate::resample::Fold;
use crate::solver::Status;

/// The rows of one fit: all but a fold, or the whole sample.
#[derive(Clone, Copy)]
pub struct TrainingSet {
    /// `None` trains on all rows.
    pub fold: Option<Fold>,
    /// Whether its fits are the ones that are kept.
    pub keeps: bool,
}

pub struct Work<'a> {
    /// What the log calls the job.
    pub label: String,
    pub shape: Shape<'a>,
    /// The same, but with all folds where this job is for one that has a design of its own.
    pub sample_shape: Shape<'a>,
    pub design: &'a Design<'a>,
    /// If the family needs them.
    pub statistics: Option<&'a Statistics<'a>>,
    pub scorer: &'a Scorer<'a>,
    pub sets: Vec<TrainingSet>,
    /// The values of the derived key. Empty if the path has none.
    pub variants: &'a [f64],
    pub wants_training_scores: bool,
}

pub trait Job {
    /// The path's values to fit when the spec lists none, for `extension` 0, or some that follow them.
    fn automatic(&mut self, _extension: usize) -> Vec<f64> {
        Vec::new()
    }

    /// One outcome per training set. The path's `values` go from strong regularisation to weak, and on from those
    /// of any earlier call.
    fn run(&mut self, values: &[f64]) -> Vec<Outcome>;
}

/// One training set's results. The vectors go by the path's value, then variant, and are empty if they don't apply.
#[derive(Default)]
pub struct Outcome {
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

impl Outcome {
    /// Adds the results for further values of the path.
    pub fn append(&mut self, more: Self) {
        self.statuses.extend(more.statuses);
        self.held_out.extend(more.held_out);
        self.kept.extend(more.kept);
        self.training.extend(more.training);
        self.deficiency = more.deficiency;
    }
}

/// A training set's rows. Held-out targets reach only the scorer.
pub struct TrainingRows<'a> {
    pub work: &'a Work<'a>,
    pub set: TrainingSet,
    pub rows: Vec<u32>,
    /// The loss that the fits may be tuned on.
    pub own_loss: Option<RowLoss>,
}

impl<'a> TrainingRows<'a> {
    pub fn new(work: &'a Work<'a>, set: TrainingSet) -> Self {
        Self { work, set, rows: work.shape.splits.training(set.fold), own_loss: None }
    }

    pub fn response(&self) -> Observed {
        let Work { shape, design, .. } = self.work;
        let mut response = shape.data.observe(self.rows.iter().map(|&position| design.data_row(position)));
        response.targets.iter_mut().for_each(|target| *target = shape.expansion.target(*target));
        response
    }

    pub fn targets(&self) -> Vec<f64> {
        self.rows.iter().map(|&position| self.work.design.target(position)).collect()
    }

    pub fn weights(&self) -> Vec<f64> {
        self.rows.iter().map(|&position| self.work.design.weight(position)).collect()
    }

    /// `None` in a regression.
    pub fn classes(&self) -> Option<usize> {
        self.work.shape.data.classes().map(|classes| classes.levels.len())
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
        let tallies = |held_out: Option<&[u32]>| {
            let (scorer, mut tallies) =
                (self.work.scorer.of_fits(&self.rows, held_out, self.own_loss), Vec::new());
            predict(&scorer.positions, &mut |predictions| tallies.push(scorer.tally_fitted(predictions)));
            tallies
        };
        Outcome {
            held_out: self
                .set
                .fold
                .map_or_default(|fold| tallies(Some(self.work.shape.splits.held_out(fold)))),
            training: if self.set.keeps && self.work.wants_training_scores {
                tallies(None)
            } else {
                Vec::new()
            },
            kept: if self.set.keeps { fits() } else { Vec::new() },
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

/// The job of a family whose training sets share nothing. `fit` gets one of them and the path's values.
pub fn fit_separately<'a>(
    work: Work<'a>,
    fit: impl Fn(&TrainingRows<'_>, &[f64]) -> Outcome + Sync + 'a,
) -> Box<dyn Job + 'a> {
    struct Separately<'a, F>(Work<'a>, F);

    impl<F: Fn(&TrainingRows<'_>, &[f64]) -> Outcome + Sync> Job for Separately<'_, F> {
        fn run(&mut self, values: &[f64]) -> Vec<Outcome> {
            let Self(work, fit) = &*self;
            crate::pool::map_few_at_once(&work.sets, |&set| fit(&TrainingRows::new(work, set), values))
        }
    }
    Box::new(Separately(work, fit))
}

/// Predicts in parallel, a fixed number of rows at a time.
pub fn in_chunks(
    positions: &[u32],
    at_once: usize,
    predict: impl Fn(&[u32]) -> Vec<f64> + Sync + Send,
) -> Vec<f64> {
    positions.par_chunks(at_once).map(predict).collect::<Vec<_>>().concat()
}
