//! A path job that is solved from the rows: any loss but the squared one, sparse terms, and penalty
//! factors on wide ones.

mod basis;
mod problem;
mod robust_scale;
mod separation;
mod solve;

use rayon::prelude::*;

use self::problem::FoldProblem;
use super::{Linear, Setup};
use crate::linalg::{Storage, even_group_size};
use crate::models::automatic::AutomaticGrid;
use crate::models::job::{Job, Outcome, TrainingSet, Work};
use crate::pool::map_few_at_once;
use crate::solver::Solution;
use crate::solver::loss::Form;
use crate::solver::strategy::{MOST_DESCENDED, MOST_FACTORED, MOST_POOLED, Method, Profile};

const ALL_ROWS: TrainingSet = TrainingSet { fold: None, keeps: false };

/// Roughly the memory with this many fits under way.
pub(super) fn bytes(model: &Linear, profile: &Profile, fits: usize) -> usize {
    let &Profile { rows, outputs, has_l1, .. } = profile;
    let (unknowns, cells) = (outputs * profile.terms, rows * (profile.terms + 1));
    let dense = unknowns.min(MOST_FACTORED[0]);
    let method = model.method(profile).unwrap_or(Method::Newton);
    let sparse = (12.0 * profile.density * cells as f64) as usize;
    let (terms, factored) = match method {
        _ if !profile.is_penalised => (32 * cells, unknowns),
        _ if profile.storage() == Storage::CompressedRows => (
            // An automatic ridge grid, or an alpha of 0, takes a dense copy for a while.
            if has_l1 { (20.0 * profile.density * cells as f64) as usize + 10 * rows } else { 8 * cells },
            unknowns,
        ),
        // Coordinate descent keeps half a Hessian, and may factor it.
        _ if !profile.is_elastic_net => {
            let terms = if profile.stays_sparse() { sparse } else { 8 * cells };
            (terms, unknowns.min(MOST_DESCENDED).min(if has_l1 { 2 * rows } else { unknowns }))
        }
        _ if profile.stays_sparse() => (sparse, MOST_FACTORED[1]),
        _ if profile.form == Form::Absolute || method == Method::NewtonInRowSpace => (24 * cells, dense),
        _ if !has_l1 && profile.terms <= MOST_POOLED => (8 * cells, dense.max(profile.terms)),
        _ => (8 * cells, dense),
    };
    let nonzero = if has_l1 { unknowns.min(rows) / 4 } else { unknowns };
    let (copies, sets) = match method {
        Method::NewtonInStep => (fits.min(2), (fits * profile.folds_in_step()).min(profile.folds + 1)),
        _ => (fits, fits),
    };
    copies * terms + sets * (24 * factored * factored + 200 * unknowns + 64 * rows * outputs + 3000 * nonzero)
}

/// Roughly the operations for one fit along a path: a few passes, and its part in a Hessian and its factor.
pub(super) fn cost(profile: &Profile) -> f64 {
    let (rows, outputs, terms) = (profile.rows as f64, profile.outputs as f64, profile.terms as f64);
    let entries = if profile.storage() == Storage::Dense { terms } else { 8.0 * terms * profile.density };
    let unknowns = if profile.has_l1 { (outputs * terms / 2.0).min(rows) } else { outputs * terms.min(rows) };
    let (factored, passes) = if unknowns < MOST_FACTORED[0] as f64 { (unknowns, 5.0) } else { (0.0, 15.0) };
    passes * rows * outputs * (2.0 * entries + 40.0)
        + factored.powi(2) * (rows / 30.0 + factored / 10.0 + 100.0)
}

pub(super) struct RowsJob<'a> {
    model: &'a Linear,
    setup: Setup,
    work: Work<'a>,
    /// Each training set, and the solution from which a longer path takes up.
    sets: Vec<(TrainingSet, Option<Solution>)>,
    grid: Option<AutomaticGrid>,
}

impl<'a> RowsJob<'a> {
    pub fn new(model: &'a Linear, work: Work<'a>) -> Self {
        let sets = work.sets.iter().map(|&set| (set, None)).collect();
        Self { model, setup: model.setup(&work), work, sets, grid: None }
    }

    fn problem(&self, set: TrainingSet) -> FoldProblem<'_> {
        FoldProblem::new(self.model, &self.setup, &self.work, set)
    }
}

impl Job for RowsJob<'_> {
    fn automatic(&mut self, extension: usize) -> Vec<f64> {
        let grid = self.grid.unwrap_or_else(|| self.problem(ALL_ROWS).automatic_grid());
        self.grid.insert(grid).values(extension)
    }

    fn run(&mut self, values: &[f64]) -> Vec<Outcome> {
        let is_plain = self.work.variants.is_empty() && !self.model.rescale && !values.contains(&0.0);
        let shares = self.setup.method == Method::NewtonInStep && is_plain && self.sets.len() > 2;
        let whole = shares.then(|| self.problem(ALL_ROWS)).map(|all_rows| (all_rows.own_terms(), all_rows));
        let run_group = |sets: &&[(TrainingSet, Option<Solution>)]| {
            let start = |(set, start): &(_, Option<Solution>)| (self.problem(*set), start.clone());
            let mut folds: Vec<_> = sets.par_iter().with_max_len(1).map(start).collect();
            let shared = match &whole {
                Some((x, all_rows)) => solve::in_step(all_rows, x, &mut folds, values),
                None => vec![None],
            };
            let finish = |((problem, start), solved): (&(FoldProblem<'_>, Option<Solution>), Option<_>)| {
                let solved = solved.unwrap_or_else(|| problem.solve(values, start.as_ref()));
                (problem.outcome(&solved), solved.end)
            };
            folds.par_iter().zip(shared).with_max_len(1).map(finish).collect::<Vec<_>>()
        };
        let size =
            if shares { even_group_size(self.sets.len(), self.setup.profile.folds_in_step()) } else { 1 };
        let groups: Vec<_> = self.sets.chunks(size).collect();
        let (outcomes, ends): (Vec<_>, Vec<_>) =
            map_few_at_once(&groups, run_group).into_iter().flatten().unzip();
        self.sets.iter_mut().zip(ends).for_each(|((_, start), end)| *start = end);
        outcomes
    }
}
