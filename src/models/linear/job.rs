//! A path job with squared loss: every alpha or size on every fold, and on the rows whose fit is kept.

use std::borrow::Cow;

use rayon::prelude::*;

use super::fit::{Fit, Fits};
use super::score::{errors_from_products, errors_on};
use super::training::Training;
use super::{Linear, Subset, factors, leave_one_out, ridge};
use crate::linalg::even_group_size;
use crate::metrics::{Errors, Tally};
use crate::models::automatic::AutomaticGrid;
use crate::models::family::{Job, Outcome, Work};
use crate::models::statistics::{Group, Layout, Statistics, folds_in_step};
use crate::models::{Fitted, Rank};
use crate::resample::Fold;
use crate::solver::{
    Columns, Gram, PathRequest, Penalty, Solution, Status, WideTraining, gram_path, wide_paths,
};

/// One training set's progress. The vectors cover the latest run of alphas.
#[derive(Default)]
struct Lane {
    fold: Option<Fold>,
    keeps: bool,
    /// Where a longer L1 path takes up.
    last: Option<Solution>,
    statuses: Vec<Status>,
    deficiency: Option<Rank>,
    held_out: Vec<Errors>,
    kept: Vec<Fit>,
    training_errors: Vec<Errors>,
}

pub(super) struct SquaredJob<'a> {
    all_rows: Training<'a>,
    /// If the positions are sizes, not alphas.
    subset: Option<&'a Subset>,
    work: Work<'a>,
    /// By term, if the model has penalty factors.
    factors: Option<Vec<f64>>,
    lanes: Vec<Lane>,
    grid: Option<AutomaticGrid>,
}

impl<'a> SquaredJob<'a> {
    pub fn new(
        model: &'a Linear,
        subset: Option<&'a Subset>,
        statistics: &'a Statistics<'a>,
        work: Work<'a>,
    ) -> Self {
        let lanes = work
            .lanes
            .iter()
            .map(|lane| Lane { fold: lane.fold, keeps: lane.keeps, ..Lane::default() })
            .collect();
        Self {
            all_rows: Training::new(statistics, model, statistics.first_groups(), None),
            subset,
            factors: (!model.factors.is_empty())
                .then(|| model.penalty_factors(&work.shape).expect("the plan has found these terms")),
            work,
            lanes,
            grid: None,
        }
    }

    /// Adds the results for `alphas`, which one solver must serve, to each lane's outcome.
    fn solve(&mut self, alphas: &[f64], outcomes: &mut [Outcome]) {
        if alphas.is_empty() || outcomes.is_empty() {
            return;
        }
        let run = Run {
            all_rows: &self.all_rows,
            subset: self.subset,
            factors: self.factors.as_deref().filter(|_| alphas[0] > 0.0),
            work: &self.work,
            alphas,
        };
        let statistics = self.all_rows.statistics;
        let may_skip_refits = statistics.splits.pooled
            && self.lanes.len() > 1
            && self.subset.is_none()
            && run.factors.is_none()
            && self.work.variants.is_empty();
        let mut shortcuts =
            if may_skip_refits { leave_one_out::errors(&self.all_rows, alphas) } else { Vec::new() };
        let mut pending: Vec<&mut Lane> = Vec::new();
        for lane in &mut self.lanes {
            match lane.fold.and_then(|fold| shortcuts.get_mut(fold.block)?.take()) {
                Some(errors) => (lane.held_out, lane.statuses) = (errors, vec![Status::SOLVED; alphas.len()]),
                None => pending.push(lane),
            }
        }
        if run.has_l1() && statistics.layout == Layout::Columns {
            let most = folds_in_step(statistics.splits.rows(), rayon::current_num_threads());
            let size = even_group_size(pending.len(), most);
            pending.chunks_mut(size).for_each(|lanes| run.solve_in_step(lanes));
        } else {
            pending
                .par_chunk_by_mut(|a, b| a.partition() == b.partition())
                .for_each(|lanes| run.solve_partition(lanes));
        }
        for (lane, outcome) in self.lanes.iter_mut().zip(outcomes) {
            // Taken, not drained: with a lane per row, the room that they keep would double the memory.
            outcome.statuses.extend(std::mem::take(&mut lane.statuses));
            outcome.deficiency = lane.deficiency.take();
            outcome.held_out.extend(std::mem::take(&mut lane.held_out).into_iter().map(Tally::Errors));
            outcome.training.extend(lane.training_errors.drain(..).map(Tally::Errors));
            outcome.kept.extend(lane.kept.drain(..).map(Fitted::Linear));
        }
    }
}

impl Job for SquaredJob<'_> {
    fn automatic(&mut self, extension: usize) -> Vec<f64> {
        if let Some(subset) = self.subset {
            return if extension == 0 { subset.every_size(&self.work.shape) } else { Vec::new() };
        }
        let (all_rows, unit) = (&self.all_rows, self.all_rows.penalty(1.0));
        let grid = self.grid.get_or_insert_with(|| match unit.l1 > 0.0 {
            true => AutomaticGrid::with_l1(
                self.factors
                    .as_ref()
                    .map_or_else(|| all_rows.steepest_slope(), |own| factors::steepest_slope(all_rows, own))
                    / unit.l1,
                all_rows.width() > all_rows.scaling.count,
            )
            .reaching_past_ridge(all_rows.scaling.mean_squared_length() / unit.l2, all_rows.width()),
            false => {
                let (smallest, largest) = ridge::eigenvalues(all_rows).unwrap_or((1.0, 1.0));
                AutomaticGrid::without_l1(smallest / unit.l2, largest / unit.l2)
            }
        });
        grid.values(extension)
    }

    fn run(&mut self, positions: &[f64]) -> Vec<Outcome> {
        let mut outcomes: Vec<Outcome> = self.lanes.iter().map(|_| Outcome::default()).collect();
        // Without a penalty the lasso is least squares, which has its own solver.
        let is_ridge = self.all_rows.model.l1_ratio == 0.0 && self.factors.is_none();
        let penalised = positions.partition_point(|&alpha| alpha > 0.0 || is_ridge);
        self.solve(&positions[..penalised], &mut outcomes);
        self.solve(&positions[penalised..], &mut outcomes);
        if let Some((lane, outcome)) = self
            .lanes
            .first()
            .zip(outcomes.first_mut())
            .filter(|_| self.subset.is_some() && self.work.wants_training_scores)
        {
            let statistics = self.all_rows.statistics;
            outcome.full_summary = ridge::full_summary(&Training::new(
                statistics,
                self.all_rows.model,
                &statistics.groups(lane.partition()),
                lane.fold,
            ));
        }
        outcomes
    }
}

impl Lane {
    fn partition(&self) -> usize {
        self.fold.map_or(0, |fold| fold.partition)
    }

    fn take_path(&mut self, mut solutions: Vec<Solution>, training: &Training<'_>) -> Fits {
        let (support, coefs) = Solution::stack(&solutions, training.width());
        let statuses = solutions.iter().map(|solution| solution.status).collect();
        self.last = solutions.pop();
        Fits { support, coefs, statuses, ..Fits::default() }
    }
}

/// A run of alphas that one solver serves.
struct Run<'a> {
    all_rows: &'a Training<'a>,
    subset: Option<&'a Subset>,
    work: &'a Work<'a>,
    factors: Option<&'a [f64]>,
    alphas: &'a [f64],
}

impl<'a> Run<'a> {
    fn has_l1(&self) -> bool {
        self.all_rows.penalty(self.alphas[0]).l1 > 0.0
    }

    fn training(&self, lane: &Lane, groups: &'a [Group]) -> (Training<'a>, Vec<Penalty>) {
        let training = Training::new(self.all_rows.statistics, self.all_rows.model, groups, lane.fold);
        let penalties = self.alphas.iter().map(|&alpha| training.penalty(alpha)).collect();
        (training, penalties)
    }

    fn request<'r>(&self, lane: &'r Lane, penalties: &'r [Penalty]) -> PathRequest<'r> {
        PathRequest { penalties, start: lane.last.as_ref(), limits: self.all_rows.model.limits(lane.keeps) }
    }

    /// Solves one repeat's folds, each on its own.
    fn solve_partition(&self, lanes: &mut [&mut Lane]) {
        let groups = self.all_rows.statistics.groups(lanes[0].partition());
        let solve = |lane: &mut &mut Lane| {
            let (training, penalties) = self.training(lane, &groups);
            let fits = if let Some(subset) = self.subset {
                subset.solve(&training, &self.work.shape, self.alphas)
            } else if let Some(own) = self.factors {
                lane.take_path(factors::path(&training, own, self.request(lane, &penalties)), &training)
            } else if self.has_l1() {
                let gram = Gram::new(training.products(), training.max_rank());
                let careful = || Columns::new(training.matrix(), training.max_rank());
                lane.take_path(gram_path(gram, self.request(lane, &penalties), careful), &training)
            } else {
                let is_adjusted = training.model.rescale || !self.work.variants.is_empty();
                ridge::solve(&training, self.alphas, lane.keeps || is_adjusted)
            };
            let mut fits = fits.adjusted(&training, self.alphas, self.work.variants);
            let summarised = self
                .work
                .scorer
                .needs_only_squares()
                .then(|| errors_from_products(&training, &fits))
                .flatten();
            let is_summarised = summarised.is_some();
            fits.held_out = fits.held_out.or(summarised);
            self.record(lane, &training, &mut fits);
            is_summarised.then_some((training, fits))
        };
        let summarised: Vec<_> = lanes.par_iter_mut().with_max_len(1).map(solve).collect();
        // One row can only supply most of the loss if its fold does, so only then are rows visited.
        let totals: Vec<f64> = (0..self.alphas.len() * self.work.variants.len().max(1))
            .map(|k| lanes.iter().filter_map(|lane| lane.held_out.get(k)).map(Errors::squares).sum())
            .collect();
        for (lane, summarised) in lanes.iter_mut().zip(summarised) {
            if let Some((training, fits)) = summarised
                && lane.held_out.iter().zip(&totals).any(|(errors, total)| errors.squares() > total / 2.0)
            {
                lane.held_out = errors_on(&training, &fits, training.held_out());
            }
        }
    }

    fn solve_in_step(&self, lanes: &mut [&mut Lane]) {
        let statistics = self.all_rows.statistics;
        let screen = statistics.screen(self.all_rows.model.intercept, &self.all_rows.scaling.origin);
        let first = lanes[0].partition();
        let groups: Vec<Cow<'_, [Group]>> = (first..=lanes[lanes.len() - 1].partition())
            .map(|partition| statistics.groups(partition))
            .collect();
        let trainings: Vec<_> =
            lanes.par_iter().map(|lane| self.training(lane, &groups[lane.partition() - first])).collect();
        let folds: Vec<_> = lanes
            .iter()
            .zip(&trainings)
            .map(|(lane, (training, penalties))| (training, self.request(lane, penalties)))
            .collect();
        let paths = wide_paths(screen, &folds);
        lanes.par_iter_mut().zip(&trainings).zip(paths).for_each(|((lane, (training, _)), solutions)| {
            let mut fits =
                lane.take_path(solutions, training).adjusted(training, self.alphas, self.work.variants);
            self.record(lane, training, &mut fits);
        });
    }

    fn record(&self, lane: &mut Lane, training: &Training<'_>, fits: &mut Fits) {
        if lane.fold.is_some() {
            lane.held_out =
                fits.held_out.take().unwrap_or_else(|| errors_on(training, fits, training.held_out()));
        }
        if lane.keeps {
            let is_unpenalised = |k: usize| self.alphas[k / self.work.variants.len().max(1)] == 0.0;
            lane.kept = (0..fits.statuses.len())
                .into_par_iter()
                .with_min_len(1 + 20_000 / (fits.support.len() + 1))
                .map(|k| fits.keep(k, training, is_unpenalised(k)))
                .collect();
            if self.work.wants_training_scores {
                lane.training_errors =
                    errors_on(training, fits, &training.statistics.splits.training(lane.fold));
            }
        }
        (lane.statuses, lane.deficiency) = (std::mem::take(&mut fits.statuses), fits.deficiency);
    }
}
