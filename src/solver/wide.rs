//! L1 paths with far more columns than rows, for several folds in step.
//!
//! Each fold solves exactly on a small working set. One pass over the [`Screen`] then bounds the
//! gradient of every other column for all folds. A column that might violate its condition joins
//! the working set and the fit is redone, so the certificate covers all columns.

use rayon::prelude::*;

use super::active_set::ActiveSet;
use super::budget::{Budget, Halt};
use super::cholesky_face::CholeskyFace;
use super::dual_newton::DualNewton;
use super::forecast::{Forecast, next_stop};
use super::path::{certify_on_columns, solve_carefully};
use super::problem::{Columns, Problem};
use super::qr_face::QrFace;
use super::screen::{Products, Screen};
use super::{PathRequest, Penalty, Solution};
use crate::linalg::{Matrix, even_group_size, vectorised};

/// A column joins the working set when its expected gradient passes this share of `l1`...
const ADMIT: f64 = 0.92;
/// ...and leaves it below this share.
const EVICT: f64 = 0.88;
/// With fewer folds, a pass over the screen would wait on memory.
const FEWEST_IN_STEP: usize = 4;

/// One fold's training rows, centred and scaled.
pub trait WideTraining: Sync {
    /// Its rows of the screen.
    fn rows(&self) -> &[u32];
    /// What each of the screen's columns is multiplied by.
    fn inverse_scales(&self) -> &[f64];
    /// Writes column `j` to the start of `out`. The one after the last feature is the target.
    fn column(&self, j: usize, out: &mut [f64]);
    fn max_rank(&self) -> usize;
}

/// For each fold, one solution per requested penalty.
pub fn wide_paths<T: WideTraining>(screen: &Screen, folds: &[(&T, PathRequest<'_>)]) -> Vec<Vec<Solution>> {
    // A thread with folds of its own never waits for another's. The grouping changes no result.
    let most = folds.len().div_ceil(rayon::current_num_threads()).max(FEWEST_IN_STEP);
    let groups = folds.par_chunks(even_group_size(folds.len(), most)).with_max_len(1);
    groups.flat_map_iter(|few| paths_in_step(screen, few)).collect()
}

fn paths_in_step<T: WideTraining>(screen: &Screen, folds: &[(&T, PathRequest<'_>)]) -> Vec<Vec<Solution>> {
    let mut lanes: Vec<Lane<'_, T>> =
        folds.par_iter().map(|&(training, request)| Lane::new(screen, training, request)).collect();
    let mut products = Products::default();
    loop {
        let mut running: Vec<_> = lanes.iter_mut().filter(|lane| !lane.is_done()).collect();
        if running.is_empty() {
            return lanes.into_iter().map(|lane| lane.solutions).collect();
        }
        let residuals: Vec<_> =
            running.iter().map(|lane| (lane.training.rows(), &lane.working.residual[..])).collect();
        screen.correlate(&residuals, &mut products);
        running.par_iter_mut().with_max_len(1).enumerate().for_each(|(index, lane)| {
            let error = screen.read(&products, index, lane.training.inverse_scales(), &mut lane.gradient);
            lane.advance(error);
        });
    }
}

enum Method {
    Fast(ActiveSet<CholeskyFace>),
    Dual(DualNewton),
    Careful(ActiveSet<QrFace>),
}

/// One fold on its way down the path. Its solutions name slots until they are accepted.
struct Lane<'a, T> {
    training: &'a T,
    request: PathRequest<'a>,
    working: Columns,
    column_in: Vec<usize>,
    is_working: Vec<bool>,
    vacant: Vec<usize>,
    /// The scaled columns' lengths, over all rows.
    lengths: Vec<f64>,
    gradient: Vec<f64>,
    forecast: Option<Forecast>,
    method: Method,
    dual_failed: bool,
    budget: Budget,
    /// The latest solution on the working set, whose residual `working` holds.
    proposal: Solution,
    solutions: Vec<Solution>,
}

impl<'a, T: WideTraining> Lane<'a, T> {
    fn new(screen: &Screen, training: &'a T, request: PathRequest<'a>) -> Self {
        let width = screen.lengths.len();
        // Rows of zeros change nothing, and align the columns.
        let mut target = Matrix::zeros(training.rows().len().next_multiple_of(8), 1);
        training.column(width, target.col_mut(0));
        target.reserve_cols(width.min(8 * target.rows()));
        let mut lane = Self {
            training,
            request,
            working: Columns::new(target, training.max_rank()),
            column_in: Vec::new(),
            is_working: vec![false; width],
            vacant: Vec::new(),
            lengths: screen
                .lengths
                .iter()
                .zip(training.inverse_scales())
                .map(|(length, inverse)| length * inverse)
                .collect(),
            gradient: vec![0.0; width],
            forecast: None,
            method: Method::Fast(ActiveSet::default()),
            dual_failed: false,
            budget: Budget(request.limits.max_iter),
            proposal: Solution::default(),
            solutions: Vec::new(),
        };
        if let Some(start) = request.start {
            lane.proposal =
                Solution { columns: start.columns.iter().map(|&j| lane.admit(j)).collect(), ..start.clone() };
            lane.restore_residual();
            if !lane.suits_dual() {
                lane.method = Method::Fast(ActiveSet::resume(&lane.working, Some(&lane.proposal)));
            }
        }
        lane
    }

    fn is_done(&self) -> bool {
        self.solutions.len() == self.request.penalties.len()
    }

    fn restore_residual(&mut self) {
        self.working.gradient(&self.proposal.columns, &self.proposal.coefs, &[], &mut []);
    }

    fn admit(&mut self, j: usize) -> usize {
        let slot = self.vacant.pop().unwrap_or(self.column_in.len());
        self.column_in.resize(self.column_in.len().max(slot + 1), 0);
        self.column_in[slot] = j;
        self.is_working[j] = true;
        self.working.place(slot, |out| self.training.column(j, out));
        if let Method::Dual(dual) = &mut self.method {
            dual.forget(slot);
        }
        slot
    }

    /// Admits each column whose gradient, moved by `error` per unit of length, passes `threshold`.
    fn admit_above(&mut self, threshold: f64, error: f64) -> bool {
        const RUN: usize = 16;
        let mut passing = Vec::new();
        let passes = |((slope, length), is_working): ((&f64, &f64), &bool)| {
            (slope.abs() + error * length > threshold) & !is_working
        };
        let runs = self.gradient.chunks(RUN).zip(self.lengths.chunks(RUN)).zip(self.is_working.chunks(RUN));
        vectorised(
            #[inline(always)]
            || {
                for (first, ((slopes, lengths), marks)) in (0..).step_by(RUN).zip(runs) {
                    // Most runs have none, which a vectorised test shows.
                    let run = || slopes.iter().zip(lengths).zip(marks).map(passes);
                    if run().fold(false, |any, passes| any | passes) {
                        passing.extend((first..).zip(run()).filter(|&(_, passes)| passes).map(|(j, _)| j));
                    }
                }
            },
        );
        passing.iter().for_each(|&j| _ = self.admit(j));
        !passing.is_empty()
    }

    fn evict_below(&mut self, threshold: f64, error: f64) {
        let mut needed = vec![false; self.column_in.len()];
        let active = match &self.method {
            Method::Fast(set) => &set.support.columns,
            Method::Careful(set) => &set.support.columns,
            Method::Dual(_) => &self.proposal.columns,
        };
        active.iter().chain(&self.proposal.columns).for_each(|&slot| needed[slot] = true);
        for slot in self.working.occupied() {
            let j = self.column_in[slot];
            let in_kernel = matches!(&self.method, Method::Dual(dual) if dual.uses(slot));
            if !needed[slot] && !in_kernel && self.gradient[j].abs() + error * self.lengths[j] < threshold {
                self.working.vacate(slot);
                self.is_working[j] = false;
                self.vacant.push(slot);
            }
        }
    }

    /// Judges the proposal by its gradient, which may be off by `error` per unit of length, then makes the next one.
    fn advance(&mut self, error: f64) {
        let goal = self.request.penalties[self.solutions.len()];
        let reached = self.proposal.penalty;
        let forecast = match self.forecast.take() {
            None => Forecast::new(self.gradient.clone(), self.request.start),
            Some(mut forecast) => {
                if self.proposal.status.converged && self.admit_above(reached.l1, error) {
                    self.forecast = Some(forecast);
                    return self.propose(reached);
                }
                forecast.record(reached.l1, &self.gradient);
                if reached == goal {
                    let columns = self.proposal.columns.iter().map(|&slot| self.column_in[slot]).collect();
                    self.solutions.push(Solution { columns, ..self.proposal.clone() });
                    self.budget = Budget(self.request.limits.max_iter);
                }
                forecast
            }
        };
        if let Some(&goal) = self.request.penalties.get(self.solutions.len()) {
            let penalty = next_stop(forecast.l1, goal);
            forecast.at(penalty.l1, &mut self.gradient);
            self.evict_below(EVICT * penalty.l1, 0.5 * error);
            self.admit_above(ADMIT * penalty.l1, 0.5 * error);
            self.propose(penalty);
        }
        self.forecast = Some(forecast);
    }

    fn suits_dual(&self) -> bool {
        self.proposal.penalty.l2 > 0.0
            && self.proposal.columns.len() >= self.training.rows().len()
            && !self.dual_failed
    }

    /// Solves on the working set, turning to a more careful method where one fails.
    fn propose(&mut self, penalty: Penalty) {
        if matches!(self.method, Method::Fast(_)) && self.suits_dual() {
            self.method = Method::Dual(DualNewton::new(&self.working, self.proposal.penalty.l1));
        }
        let limits = self.request.limits;
        loop {
            let (working, budget) = (&mut self.working, &mut self.budget);
            let outcome = match &mut self.method {
                Method::Fast(set) => {
                    let expected: Vec<f64> = self.column_in.iter().map(|&j| self.gradient[j]).collect();
                    set.solve(working, penalty, &expected, limits.aim(), budget)
                        .map(|()| set.solution(penalty))
                }
                Method::Dual(dual) => dual.solve(working, penalty, limits, budget),
                Method::Careful(set) => {
                    self.proposal = solve_carefully(set, working, penalty, limits, budget);
                    return;
                }
            };
            match outcome {
                Ok(mut solution) => {
                    if matches!(self.method, Method::Fast(_)) {
                        solution.status = certify_on_columns(working, &solution, false, limits.certified());
                    }
                    if solution.status.converged {
                        self.proposal = solution;
                        return;
                    }
                }
                Err(Halt::OutOfIterations) => {
                    (self.proposal.penalty, self.proposal.status) = (penalty, Default::default());
                    return self.restore_residual();
                }
                Err(Halt::Stuck) => {}
            }
            self.dual_failed = true;
            self.method = match self.method {
                Method::Dual(_) => Method::Fast(ActiveSet::resume(working, Some(&self.proposal))),
                _ => Method::Careful(ActiveSet::resume(working, Some(&self.proposal))),
            };
        }
    }
}
