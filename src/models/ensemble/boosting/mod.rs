//! Gradient boosting (Friedman 2001), with Newton steps and histograms as in LightGBM (Ke et al. 2017).

mod booster;
mod grow;
mod histogram;
mod keys;
mod objective;

use std::sync::Mutex;

use self::booster::Booster;
pub use self::keys::BoostingKeys;
use super::binning;
use super::feature_count::FeatureCount;
use crate::data::{OffsetKind, Task};
use crate::error::Mistake;
use crate::metrics::Scoring;
use crate::models::Fitted;
use crate::models::family::{Family, Growth, Shape};
use crate::models::job::{Job, Outcome, TrainingRows, Work};
use crate::models::loss::LossChoice;
use crate::pool::map_few_at_once;

/// The automatic grid doubles the trees in so many steps,
const STEPS_PER_DOUBLING: f64 = 8.0;
/// and grows by so many at a time.
const STEPS_PER_EXTENSION: usize = 3;
/// The trees times the learning rate: where it first ends, where it typically does, and its limit.
const REACHES: [f64; 3] = [3.0, 40.0, 120.0];

#[derive(Debug)]
struct Boosting {
    /// By default the task decides.
    loss: Option<LossChoice>,
    /// If the spec lists them.
    most_rounds: Option<f64>,
    learning_rate: f64,
    max_leaves: usize,
    max_depth: usize,
    min_samples_leaf: usize,
    subsample: f64,
    max_features: FeatureCount,
    leaf_penalty: f64,
    seed: u64,
}

impl Boosting {
    /// The automatic numbers of trees up to a `reach`.
    fn automatic_counts(&self, reach: f64) -> Vec<f64> {
        let mut counts: Vec<f64> = (0..)
            .map(|step| libm::exp2(f64::from(step) / STEPS_PER_DOUBLING).round())
            .take_while(|&count| count <= (reach / self.learning_rate).min(1e5))
            .collect();
        counts.dedup();
        counts
    }

    /// All the trees that a fit grows, if an automatic grid ends at this `reach`.
    fn trees(&self, shape: &Shape<'_>, reach: f64) -> f64 {
        let per_round = if shape.outputs() > 2 { shape.outputs() } else { 1 };
        per_round as f64 * self.most_rounds.unwrap_or(reach / self.learning_rate)
    }

    fn leaves(&self, shape: &Shape<'_>) -> usize {
        self.max_leaves.min(1 << self.max_depth.min(20)).min(shape.splits.rows() / self.min_samples_leaf + 1)
    }
}

impl Family for Boosting {
    fn suits(&self, task: Task) -> bool {
        task == Task::Regression || (task == Task::Classification && self.loss.is_none())
    }

    fn takes_offsets(&self, kind: OffsetKind) -> bool {
        kind == OffsetKind::Offset || self.has_log_link()
    }

    fn has_log_link(&self) -> bool {
        self.loss.is_some_and(LossChoice::has_log_link)
    }

    fn takes_levels(&self) -> bool {
        true
    }

    fn scoring(&self) -> Scoring {
        self.loss.map_or_default(LossChoice::scoring)
    }

    fn check(&self, shape: &Shape<'_>, _: &[f64]) -> Result<(), Mistake> {
        shape.ensure_one_score(shape.data.response.offset.as_ref().map(|_| "an offset"))?;
        self.loss.map_or(Ok(()), |loss| loss.check_targets(shape.data))
    }

    fn largest_term(&self) -> f64 {
        f64::MAX
    }

    fn automatic_length(&self, _: &Shape<'_>) -> Option<usize> {
        Some(self.automatic_counts(REACHES[1]).len())
    }

    /// A curve of held-out losses is rough, and late gains are small beside their cost.
    fn growth(&self) -> Growth {
        Growth { extensions: usize::MAX, patience: STEPS_PER_EXTENSION, least_gain: 2e-3 }
    }

    /// An automatic grid keeps every training set's bins and trees between its extensions.
    fn bytes(&self, shape: &Shape<'_>, fits: usize) -> usize {
        let (rows, sets) =
            (shape.splits.rows(), if self.most_rounds.is_some() { fits } else { shape.splits.count() + 1 });
        let trees = (200 + 60 * self.leaves(shape)) * self.trees(shape, REACHES[2]) as usize;
        let histograms =
            2048 * (shape.width() + 8) * (self.leaves(shape).min(rows / grow::FEWEST_KEPT_ROWS) + 2);
        sets * (2 * shape.cells() + (30 + 8 * shape.outputs()) * rows + trees)
            + fits * (binning::bytes(shape) + histograms + (60 + 16 * shape.outputs()) * rows)
    }

    fn cost(&self, shape: &Shape<'_>, _: f64) -> f64 {
        let (rows, leaves, width) =
            (shape.splits.rows() as f64, self.leaves(shape) as f64, shape.width().next_multiple_of(8) as f64);
        let visits = rows * self.subsample * (1.0 + 0.4 * leaves.log2());
        self.trees(shape, REACHES[1])
            * (visits * (40.0 + 5.0 * width) + 100.0 * rows + leaves * (20_000.0 + 2500.0 * width))
    }

    fn job<'a>(&'a self, work: Work<'a>) -> Box<dyn Job + 'a> {
        let boosters = work.sets.iter().map(|_| Mutex::new(None)).collect();
        Box::new(BoostingJob { settings: self, work, boosters, may_go_on: false })
    }
}

struct BoostingJob<'a> {
    settings: &'a Boosting,
    work: Work<'a>,
    /// By training set, where a longer path takes up.
    boosters: Vec<Mutex<Option<Booster>>>,
    may_go_on: bool,
}

impl Job for BoostingJob<'_> {
    fn automatic(&mut self, extension: usize) -> Vec<f64> {
        self.may_go_on = true;
        let first = self.settings.automatic_counts(REACHES[0]).len();
        let end_of = |extension: usize| first + extension * STEPS_PER_EXTENSION;
        let all = self.settings.automatic_counts(REACHES[2]).into_iter();
        all.take(end_of(extension)).skip(extension.checked_sub(1).map_or(0, end_of)).collect()
    }

    fn run(&mut self, rounds: &[f64]) -> Vec<Outcome> {
        let sets: Vec<_> = self.work.sets.iter().zip(&self.boosters).collect();
        map_few_at_once(&sets, |&(&set, kept)| {
            let lock = || kept.lock().expect("no holder of the lock has panicked");
            let mut training = TrainingRows::new(&self.work, set);
            let earlier = lock().take();
            let mut booster = earlier.unwrap_or_else(|| Booster::new(self.settings, &training));
            booster.grow_to(self.settings, rounds[rounds.len() - 1] as usize);
            training.own_loss = booster.own_loss;
            let outcome = booster.ensemble.outcome(&training, rounds, Fitted::Boosting);
            *lock() = self.may_go_on.then_some(booster);
            outcome
        })
    }
}
