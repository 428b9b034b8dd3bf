//! Linear models that need the general solvers: logistic and absolute loss, penalty factors, and
//! sparse terms. Each fold is solved on its own scaled copy of its rows.

mod basis;
mod logistic;
mod problem;
mod terms;

use std::sync::Mutex;

pub use self::logistic::Logistic;
use self::problem::LaneProblem;
use super::{Loss, Path, PenaltyKind};
use crate::error::Mistake;
use crate::models::automatic::AutomaticGrid;
use crate::models::family::{Job, Lane, Outcome, Shape, TrainingSet, Work};
use crate::pool::map_few_at_once;
use crate::solver::Solution;

/// Whether the terms are kept as their non-zeros. Up to some width, squared loss gains more from
/// shared cross-products, which need no dense copy either.
pub(super) fn stays_sparse(path: &Path, shape: &Shape<'_>) -> bool {
    let narrowest = match path.loss {
        Loss::Squared => 1500.min(shape.splits.rows().max(250)),
        Loss::Logistic { .. } => 250,
        Loss::Absolute => usize::MAX,
    };
    path.penalty != PenaltyKind::None
        && shape.width() > narrowest
        && shape.expansion.density(&shape.data.cells) < 0.05
}

/// By term.
pub(super) fn penalty_factors(path: &Path, shape: &Shape<'_>) -> Result<Vec<f64>, Mistake> {
    let mut factors = vec![1.0; shape.width()];
    if !path.factors.is_empty() {
        let find = shape.expansion.finder(&shape.data.columns);
        for (name, &factor) in &path.factors {
            find(name)
                .map_err(|mistake| mistake.at(name).at("penalty_factor"))?
                .into_iter()
                .for_each(|j| factors[j] = factor);
        }
    }
    Ok(factors)
}

pub(super) fn bytes(path: &Path, shape: &Shape<'_>, fits: usize) -> usize {
    let (rows, outputs) = (
        shape.splits.rows(),
        shape
            .data
            .classes
            .as_ref()
            .map(|classes| classes.levels.len())
            .filter(|&classes| classes > 2)
            .unwrap_or(1),
    );
    let unknowns = outputs * shape.width();
    let (terms, factored) = match stays_sparse(path, shape) {
        true => ((12.0 * shape.expansion.density(&shape.data.cells) * shape.cells() as f64) as usize, 400),
        false if path.penalty == PenaltyKind::None => (32 * shape.cells(), unknowns),
        false => (
            if path.loss == Loss::Absolute || path.l1_ratio == 0.0 { 24 } else { 8 } * shape.cells(),
            unknowns.min(1500),
        ),
    };
    let nonzero = if path.l1_ratio > 0.0 { unknowns.min(rows) / 4 } else { unknowns };
    fits * (terms + 24 * factored * factored + 200 * unknowns + 64 * rows * outputs + 3000 * nonzero)
}

pub(super) struct GeneralJob<'a> {
    path: &'a Path,
    work: Work<'a>,
    factors: Vec<f64>,
    /// Each lane, and where a longer path takes up.
    lanes: Vec<(Lane, Option<Solution>)>,
    grid: Option<AutomaticGrid>,
}

impl<'a> GeneralJob<'a> {
    pub fn new(path: &'a Path, work: Work<'a>) -> Self {
        let factors = penalty_factors(path, &work.shape).expect("the plan has found these terms");
        Self { path, lanes: work.lanes.iter().map(|&lane| (lane, None)).collect(), work, factors, grid: None }
    }
}

impl Job for GeneralJob<'_> {
    fn automatic(&mut self, extension: usize) -> Vec<f64> {
        let all_rows = TrainingSet::new(&self.work, Lane { fold: None, keeps: false });
        self.grid
            .get_or_insert_with(|| {
                LaneProblem::new(self.path, &all_rows, &self.factors, Default::default()).automatic_grid()
            })
            .values(extension)
    }

    fn run(&mut self, positions: &[f64]) -> Vec<Outcome> {
        // Lanes hand on their storage, which an allocator would be slow to reuse.
        let spares = Mutex::new(Vec::new());
        let spares = || spares.lock().expect("no holder of the lock has panicked");
        let solve = |(lane, start): &(Lane, Option<Solution>)| {
            let (training, spare) = (TrainingSet::new(&self.work, *lane), spares().pop());
            let problem = LaneProblem::new(self.path, &training, &self.factors, spare.unwrap_or_default());
            let solved = problem.run(positions, start.as_ref());
            spares().extend(problem.x.into_sparse());
            solved
        };
        let (outcomes, ends): (Vec<_>, Vec<_>) = map_few_at_once(&self.lanes, solve).into_iter().unzip();
        self.lanes.iter_mut().zip(ends).for_each(|((_, start), end)| *start = end);
        outcomes
    }
}
