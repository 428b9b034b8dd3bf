//! Linear models that need the general solvers: logistic and absolute loss, sparse terms, and
//! penalty factors on wide ones.

mod adjust;
mod alone;
mod basis;
mod grid;
mod in_step;
mod lane;
mod logistic;
mod separation;
mod terms;

use std::sync::Mutex;

use rayon::prelude::*;

use self::lane::{LaneProblem, Solved};
pub use self::logistic::Logistic;
use super::{Linear, Loss, PenaltyKind};

use crate::linalg::even_group_size;
use crate::models::automatic::AutomaticGrid;
use crate::models::family::{Job, Lane, Outcome, Shape, TrainingSet, Work};
use crate::pool::map_few_at_once;
use crate::solver::Solution;

/// Whether the terms are kept as their non-zeros. Up to some width, squared loss gains more from
/// shared cross-products, which need no dense copy either.
pub(super) fn stays_sparse(model: &Linear, shape: &Shape<'_>) -> bool {
    let narrowest = match model.loss {
        Loss::Squared => 1500.min(shape.splits.rows().max(250)),
        Loss::Logistic { .. } => 250,
        Loss::Absolute => usize::MAX,
    };
    model.penalty != PenaltyKind::None
        && shape.width() > narrowest
        && shape.expansion.density(&shape.data.cells) < 0.05
}

/// One per class, but one for two classes or none.
fn outputs(shape: &Shape<'_>) -> usize {
    shape
        .data
        .classes
        .as_ref()
        .map(|classes| classes.levels.len())
        .filter(|&classes| classes > 2)
        .unwrap_or(1)
}

pub(super) fn bytes(model: &Linear, shape: &Shape<'_>, fits: usize) -> usize {
    let (rows, outputs) = (shape.splits.rows(), outputs(shape));
    let unknowns = outputs * shape.width();
    let (terms, factored) = match stays_sparse(model, shape) {
        true => ((12.0 * shape.expansion.density(&shape.data.cells) * shape.cells() as f64) as usize, 400),
        false if model.penalty == PenaltyKind::None => (32 * shape.cells(), unknowns),
        false => (
            if model.loss == Loss::Absolute || model.l1_ratio == 0.0 { 24 } else { 8 } * shape.cells(),
            unknowns.min(1500),
        ),
    };
    let nonzero = if model.l1_ratio > 0.0 { unknowns.min(rows) / 4 } else { unknowns };
    // Ridge has two dozen penalties under way.
    let per_row = if model.l1_ratio == 0.0 { 400 } else { 64 };
    let (copies, lanes) = match in_step::suits(model, shape) {
        true => (fits.min(2), (fits * in_step::most_lanes(model, shape)).min(shape.splits.count() + 1)),
        false => (fits, fits),
    };
    copies * terms
        + lanes * (24 * factored * factored + 200 * unknowns + per_row * rows * outputs + 3000 * nonzero)
}

const ALL_ROWS: Lane = Lane { fold: None, keeps: false };

pub(super) struct GeneralJob<'a> {
    model: &'a Linear,
    work: Work<'a>,
    factors: Vec<f64>,
    /// Each lane, and where a longer path takes up.
    lanes: Vec<(Lane, Option<Solution>)>,
    grid: Option<AutomaticGrid>,
}

impl<'a> GeneralJob<'a> {
    pub fn new(model: &'a Linear, work: Work<'a>) -> Self {
        let factors = model.penalty_factors(&work.shape).expect("the plan has found these terms");
        Self {
            model,
            lanes: work.lanes.iter().map(|&lane| (lane, None)).collect(),
            work,
            factors,
            grid: None,
        }
    }

    /// By lane, its outcome and its end, if it can go in step with others.
    fn run_in_step(&self, positions: &[f64]) -> Vec<Option<(Outcome, Option<Solution>)>> {
        let is_plain = self.work.variants.is_empty() && !self.model.rescale && !positions.contains(&0.0);
        if !is_plain || self.lanes.len() < 3 || !in_step::suits(self.model, &self.work.shape) {
            return self.lanes.iter().map(|_| None).collect();
        }
        let all_rows = TrainingSet::new(&self.work, ALL_ROWS);
        let host = LaneProblem::new(self.model, &all_rows, &self.factors);
        let x = host.copy(Default::default());
        let run_group = |lanes: &[(Lane, Option<Solution>)]| {
            let trainings: Vec<_> =
                lanes.iter().map(|(lane, _)| TrainingSet::new(&self.work, *lane)).collect();
            let starts = trainings.par_iter().zip(lanes).with_max_len(1);
            let mut problems: Vec<_> = starts
                .map(|(training, (_, start))| {
                    (LaneProblem::new(self.model, training, &self.factors), start.as_ref())
                })
                .collect();
            let all = in_step::solve(&host, &x, &mut problems, positions);
            let conclude = |((problem, _), solved): (&(LaneProblem<'_>, _), Option<Solved>)| {
                solved.map(|solved| (problem.outcome(&solved), solved.end))
            };
            problems.par_iter().zip(all).with_max_len(1).map(conclude).collect::<Vec<_>>()
        };
        let size = even_group_size(self.lanes.len(), in_step::most_lanes(self.model, &self.work.shape));
        let groups: Vec<_> = self.lanes.chunks(size).collect();
        map_few_at_once(&groups, |lanes| run_group(lanes)).into_iter().flatten().collect()
    }
}

impl Job for GeneralJob<'_> {
    fn automatic(&mut self, extension: usize) -> Vec<f64> {
        let grid = self.grid.get_or_insert_with(|| {
            let all_rows = TrainingSet::new(&self.work, ALL_ROWS);
            let problem = LaneProblem::new(self.model, &all_rows, &self.factors);
            problem.automatic_grid(&problem.copy(Default::default()))
        });
        grid.values(extension)
    }

    fn run(&mut self, positions: &[f64]) -> Vec<Outcome> {
        let mut done = self.run_in_step(positions);
        // Lanes hand on their storage, which an allocator would be slow to reuse.
        let spares = Mutex::new(Vec::new());
        let spares = || spares.lock().expect("no holder of the lock has panicked");
        let run_alone = |&index: &usize| {
            let (lane, start) = &self.lanes[index];
            let training = TrainingSet::new(&self.work, *lane);
            let (problem, spare) = (LaneProblem::new(self.model, &training, &self.factors), spares().pop());
            let x = problem.copy(spare.unwrap_or_default());
            let solved = problem.solve(&x, positions, start.as_ref());
            spares().extend(x.into_sparse());
            (problem.outcome(&solved), solved.end)
        };
        let left: Vec<usize> = (0..done.len()).filter(|&index| done[index].is_none()).collect();
        left.iter().zip(map_few_at_once(&left, run_alone)).for_each(|(&index, own)| done[index] = Some(own));
        let (outcomes, ends): (Vec<_>, Vec<_>) = done.into_iter().flatten().unzip();
        self.lanes.iter_mut().zip(ends).for_each(|((_, start), end)| *start = end);
        outcomes
    }
}
