//! Solves a fold's problem: on its own copy of the terms, or in step with others on a shared one.

use rayon::prelude::*;

use super::basis::Basis;
use super::problem::{FoldProblem, Solved};
use crate::linalg::{RowBlocks, dot};
use crate::models::Rank;
use crate::models::automatic::AutomaticGrid;
use crate::models::linear::fit::blend;
use crate::solver::strategy::Method;
use crate::solver::{Newton, PathRequest, Problem, RowSolver, Solution, Status, Strength};

/// Solves the `folds`, each from its start, on the terms `x` of `all_rows`. A fold gives its held-out
/// rows no weight, scales the columns in its own way, and lets its intercept make up for their centres.
/// One that is too unlike all rows for that gets `None`.
pub(super) fn in_step(
    all_rows: &FoldProblem<'_>,
    x: &RowBlocks,
    folds: &mut [(FoldProblem<'_>, Option<Solution>)],
    values: &[f64],
) -> Vec<Option<Solved>> {
    let adapt = |(fold, _): &mut (FoldProblem<'_>, _)| {
        let is_alike = fold.scores == all_rows.scores && !fold.lacks_events();
        let units = is_alike.then(|| fold.terms.adopt_centres(&all_rows.terms))??;
        fold.set_penalty();
        let response = fold.response.scattered(&fold.training.rows, x.rows());
        Some((units, fold.loss_on(&response), response, fold.strengths(values)))
    };
    let adapted: Vec<_> = folds.par_iter_mut().with_max_len(1).map(adapt).collect();
    let begin = |index: usize| {
        let ((units, loss, response, strengths), (fold, start)) = (adapted[index].as_ref()?, &folds[index]);
        let problem =
            Problem { units: Some(units), response, loss: &**loss, ..fold.on(x, &fold.columns.factors) };
        let request = PathRequest { strengths, start: start.as_ref(), limits: problem.limits };
        Some((Newton::new(Method::NewtonInStep, problem), request))
    };
    let solvers: Vec<_> = (0..folds.len()).into_par_iter().with_max_len(1).map(begin).collect();
    let separations: Vec<_> = solvers.iter().map(|own| Some(own.as_ref()?.0.is_separated())).collect();
    let mut paths = Newton::paths_in_step(solvers.into_iter().flatten()).into_iter();
    separations.into_iter().map(|is_separated| Some(Solved::new(is_separated?, paths.next()?))).collect()
}

impl FoldProblem<'_> {
    pub fn solve(&self, values: &[f64], start: Option<&Solution>) -> Solved {
        if self.outputs == 0 || self.lacks_events() {
            let empty = Solution {
                status: Status { converged: self.outputs == 0, ..Status::SOLVED },
                ..Solution::default()
            };
            return Solved::new(false, vec![empty; values.len()]);
        }
        let (x, mut strengths, mut solved) = (self.own_terms(), self.strengths(values), Solved::default());
        let is_last_free = strengths.pop_if(|last| *last == Strength::default()).is_some();
        if !strengths.is_empty() {
            let is_rotated = self.setup.method == Method::NewtonInRowSpace && !x.is_sparse();
            let basis = is_rotated.then(|| Basis::of_rows(&x, &self.terms, &self.response.weights)).flatten();
            let x = basis.as_ref().map_or(&x, |basis| &basis.x);
            let solver = self.solver(x, &self.columns.factors[self.columns.factors.len() - x.cols()..]);
            let request = PathRequest { strengths: &strengths, start, limits: self.limits() };
            solved = Solved::new(solver.is_separated(), solver.path(request));
            basis.iter().for_each(|basis| basis.restore(&mut solved.solutions, self.outputs));
        }
        if is_last_free {
            // Limits hold for the terms themselves, so they rule out other columns.
            let basis = self
                .columns
                .bounds
                .is_empty()
                .then(|| Basis::orthogonal(&x, &self.terms, &self.response.weights))
                .flatten();
            let (x, done) = (basis.as_ref().map_or(&x, |basis| &basis.x), solved.solutions.len());
            let factors = vec![0.0; x.cols()];
            let solver = self.solver(x, &factors);
            solved.solutions.push(solver.unpenalised().clone());
            solved.is_separated |= solver.is_separated();
            if let Some(basis) = &basis {
                basis.restore(&mut solved.solutions[done..], self.outputs);
                solved.deficiency = Some(Rank { rank: basis.rank(), terms: self.terms.count() })
                    .filter(|own| own.rank < own.terms);
            }
        }
        if self.model.rescale {
            solved.solutions.iter_mut().for_each(|solution| self.rescale(&x, solution));
        }
        if !self.training.work.variants.is_empty() {
            solved.solutions =
                solved.solutions.iter().flat_map(|solution| self.relaxed(&x, solution)).collect();
        }
        solved
    }

    /// Undoes the ridge part's shrinkage, and keeps the mean fit as it is.
    fn rescale(&self, x: &RowBlocks, solution: &mut Solution) {
        let (scaled, total, l2) = (&self.terms.standardiser, self.total_weight(), solution.strength.l2);
        let mean_fit =
            |own: &Solution| dot(&x.combine(&own.columns, &own.coefs), &self.response.weights) / total;
        let (before, mut coefs) = (mean_fit(solution), solution.dense(x.cols()));
        for (k, (b, &j)) in coefs.iter_mut().zip(&scaled.terms).enumerate() {
            *b *= 1.0
                + l2 * self.columns.factors[k]
                    / (total * (self.terms.spreads[j] * scaled.inverse_scales[k]).powi(2));
        }
        let rescaled = |coefs: &[f64]| Solution::new(solution.strength, coefs.iter().copied().enumerate());
        if self.model.intercept {
            coefs[self.terms.count()] += before - mean_fit(&rescaled(&coefs));
        }
        *solution = Solution { status: solution.status, ..rescaled(&coefs) };
    }

    /// One solution per value of `relax`.
    fn relaxed(&self, x: &RowBlocks, solution: &Solution) -> Vec<Solution> {
        let mut factors: Vec<f64> = self
            .columns
            .factors
            .iter()
            .map(|&factor| if factor == 0.0 { 0.0 } else { f64::INFINITY })
            .collect();
        solution.columns.iter().for_each(|&k| factors[k] = 0.0);
        let (free, mut coefs) = (self.solver(x, &factors).unpenalised().clone(), vec![0.0; x.cols()]);
        let blended = |&share: &f64| {
            blend(share, &solution.dense(x.cols()), &free.dense(x.cols()), &mut coefs);
            let converged = solution.status.converged && (free.status.converged || share == 1.0);
            let status = Status { converged, ..solution.status };
            Solution { status, ..Solution::new(solution.strength, coefs.iter().copied().enumerate()) }
        };
        self.training.work.variants.iter().map(blended).collect()
    }

    pub fn automatic_grid(&self) -> AutomaticGrid {
        let (x, unit, weights) = (self.own_terms(), self.strengths(&[1.0])[0], &self.response.weights);
        let curvature = self.loss.typical_curvature(&self.response);
        if unit.l1 == 0.0 {
            let range = self.terms.eigenvalue_range(&x, weights).unwrap_or([1.0; 2]);
            return AutomaticGrid::without_l1(unit, Some(range.map(|value| curvature * value).into()));
        }
        let (steepest, size) = (
            self.solver(&x, &self.columns.factors).steepest(),
            [x.rows(), self.training.work.design.width()],
        );
        self.model.grid_with_l1(unit, steepest, curvature * self.terms.mean_squared_length(&x, weights), size)
    }
}
