//! A path job: every alpha on every fold, and on the rows whose fit is kept.

use std::borrow::Cow;

use rayon::prelude::*;

use super::alphas::AutomaticGrid;
use super::fit::{Fit, Fits};
use super::score::{errors_from_products, errors_on};
use super::statistics::{Group, Layout, Statistics};
use super::training::Training;
use super::{Path, leave_one_out, ridge};
use crate::metrics::Errors;
use crate::models::{Candidate, Fitted, Rank, Task};
use crate::resample::Fold;
use crate::solver::{
    Columns, Gram, Limits, PathRequest, Penalty, Solution, Status, WideTraining, gram_path, wide_paths,
};

/// How many decades an automatic grid may grow.
const MOST_EXTENSIONS: usize = 3;
/// It grows while its last step improves the loss by more than this share.
const WORTHWHILE_GAIN: f64 = 1e-6;
/// How many wide folds go down the path together.
const FOLDS_IN_STEP: usize = 12;

/// Fits the path's own alphas, or `alphas` instead, and returns the candidates in that order.
pub fn fit_path(
    path: &Path,
    statistics: &Statistics<'_>,
    task: &Task<'_>,
    alphas: Option<&[f64]>,
) -> Vec<Candidate> {
    let groups = statistics.groups(0);
    let all_rows = Training::new(statistics, path, &groups, None);
    let refit = task.kept_fold.is_none().then_some(None);
    let lanes = refit
        .into_iter()
        .chain(task.folds.iter().copied().map(Some))
        .map(|fold| Lane { fold, ..Lane::default() });
    let mut job = Job { all_rows: &all_rows, task, lanes: lanes.collect() };
    if let Some(alphas) = alphas.or(path.explicit_alphas()) {
        let mut falling = alphas.to_vec();
        falling.sort_by(|a, b| b.total_cmp(a));
        // Without a penalty the lasso is least squares, which has its own solver.
        let penalised = falling.partition_point(|&alpha| alpha > 0.0 || path.l1_ratio == 0.0);
        let mut candidates = job.run(&falling[..penalised]);
        candidates.extend(job.run(&falling[penalised..]));
        return alphas
            .iter()
            .map(|alpha| std::mem::take(&mut candidates[falling.partition_point(|other| other > alpha)]))
            .collect();
    }
    let grid = AutomaticGrid::new(&all_rows);
    let mut candidates = job.run(&grid.values(0));
    for extension in 1..=MOST_EXTENSIONS {
        let Some((weakest, others)) = candidates.split_last() else { break };
        let best_other = others.iter().map(|other| task.loss(other)).fold(f64::INFINITY, f64::min);
        if !(weakest.converged && task.loss(weakest) < (1.0 - WORTHWHILE_GAIN) * best_other) {
            break;
        }
        candidates.extend(job.run(&grid.values(extension)));
    }
    candidates
}

/// One training set's progress. The vectors cover the latest run of alphas.
#[derive(Default)]
struct Lane {
    fold: Option<Fold>,
    /// Where a longer L1 path takes up.
    last: Option<Solution>,
    statuses: Vec<Status>,
    deficiency: Option<Rank>,
    held_out: Vec<Errors>,
    kept: Vec<Fit>,
    training_errors: Vec<Errors>,
}

struct Job<'a> {
    all_rows: &'a Training<'a>,
    task: &'a Task<'a>,
    /// The first is the one whose fits are kept.
    lanes: Vec<Lane>,
}

impl Job<'_> {
    /// `alphas` fall, below any that were run before.
    fn run(&mut self, alphas: &[f64]) -> Vec<Candidate> {
        if alphas.is_empty() {
            return Vec::new();
        }
        let run = Run { all_rows: self.all_rows, task: self.task, alphas };
        let statistics = self.all_rows.statistics;
        let may_skip_refits = statistics.splits.pooled && self.lanes.len() > 1;
        let mut shortcuts =
            if may_skip_refits { leave_one_out::errors(self.all_rows, alphas) } else { Vec::new() };
        let mut pending: Vec<&mut Lane> = Vec::new();
        for lane in &mut self.lanes {
            match lane.fold.and_then(|fold| shortcuts.get_mut(fold.block)?.take()) {
                Some(errors) => (lane.held_out, lane.statuses, lane.deficiency) = (errors, Vec::new(), None),
                None => pending.push(lane),
            }
        }
        if run.has_l1() && statistics.layout == Layout::Columns {
            let size = pending.len().div_ceil(pending.len().div_ceil(FOLDS_IN_STEP));
            pending.chunks_mut(size).for_each(|lanes| run.solve_in_step(lanes));
        } else {
            pending
                .par_chunk_by_mut(|a, b| a.partition() == b.partition())
                .for_each(|lanes| run.solve_partition(lanes));
        }
        let fits = std::mem::take(&mut self.lanes[0].kept);
        fits.into_par_iter().enumerate().map(|(k, fit)| self.candidate(alphas[k], k, fit)).collect()
    }

    fn candidate(&self, alpha: f64, k: usize, fit: Fit) -> Candidate {
        let errors: Vec<Errors> =
            self.lanes.iter().filter_map(|lane| lane.held_out.get(k).copied()).collect();
        let statuses = || self.lanes.iter().filter_map(|lane| lane.statuses.get(k));
        Candidate {
            training_errors: self.lanes[0].training_errors.get(k).copied(),
            nonzero: fit.terms.len(),
            gap: statuses().filter_map(|status| status.gap).reduce(f64::max),
            converged: statuses().all(|status| status.converged),
            unstable: statuses().any(|status| status.unstable),
            deficiency: self.lanes.iter().find_map(|lane| lane.deficiency).filter(|_| alpha == 0.0),
            fit: Some(Fitted::Linear(fit)),
            ..self.task.scored(alpha, &errors)
        }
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
    task: &'a Task<'a>,
    alphas: &'a [f64],
}

impl<'a> Run<'a> {
    fn has_l1(&self) -> bool {
        self.all_rows.penalty(self.alphas[0]).l1 > 0.0
    }

    fn keeps(&self, lane: &Lane) -> bool {
        lane.fold.is_none() || self.task.kept_fold.is_some()
    }

    fn training(&self, lane: &Lane, groups: &'a [Group]) -> (Training<'a>, Vec<Penalty>) {
        let training = Training::new(self.all_rows.statistics, self.all_rows.path, groups, lane.fold);
        let penalties = self.alphas.iter().map(|&alpha| training.penalty(alpha)).collect();
        (training, penalties)
    }

    fn request<'r>(&self, lane: &'r Lane, penalties: &'r [Penalty]) -> PathRequest<'r> {
        let Path { tol, max_iter, .. } = *self.all_rows.path;
        PathRequest {
            penalties,
            start: lane.last.as_ref(),
            limits: Limits { tol, max_iter, polish: self.keeps(lane) },
        }
    }

    /// Solves one repeat's folds, each on its own.
    fn solve_partition(&self, lanes: &mut [&mut Lane]) {
        let groups = self.all_rows.statistics.groups(lanes[0].partition());
        let solve = |lane: &mut &mut Lane| {
            let (training, penalties) = self.training(lane, &groups);
            let mut fits = if self.has_l1() {
                let gram = Gram::new(training.products(), training.max_rank());
                let careful = || Columns::new(training.matrix(), training.max_rank());
                lane.take_path(gram_path(gram, self.request(lane, &penalties), careful), &training)
            } else {
                ridge::solve(&training, self.alphas, self.keeps(lane))
            };
            let summarised = self
                .task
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
        let totals: Vec<f64> = (0..self.alphas.len())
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
        let screen = statistics.screen(self.all_rows.path.intercept, &self.all_rows.scaling.origin);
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
            let mut fits = lane.take_path(solutions, training);
            self.record(lane, training, &mut fits);
        });
    }

    fn record(&self, lane: &mut Lane, training: &Training<'_>, fits: &mut Fits) {
        if lane.fold.is_some() {
            lane.held_out =
                fits.held_out.take().unwrap_or_else(|| errors_on(training, fits, training.held_out()));
        }
        if self.keeps(lane) {
            lane.kept = self
                .alphas
                .par_iter()
                .enumerate()
                .with_min_len(16)
                .map(|(k, &alpha)| fits.keep(k, training, alpha == 0.0))
                .collect();
            if self.task.wants_training_errors {
                lane.training_errors =
                    errors_on(training, fits, &training.statistics.splits.training(lane.fold));
            }
        }
        (lane.statuses, lane.deficiency) = (std::mem::take(&mut fits.statuses), fits.deficiency);
    }
}
