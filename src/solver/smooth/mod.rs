//! Paths for a smooth loss with any penalty factors, on dense or sparse columns: a proximal
//! Newton method (Lee, Sun and Saunders 2014) on a working set.
//!
//! Steps come from a factored Hessian that is renewed only when it has cost more passes than a
//! new one would, or from conjugate gradients when the unknowns are too many. After each penalty,
//! every gradient outside the working set is bounded or computed, so the certificate covers all.

mod direction;
mod factored;
mod hessian;
mod iterative;
mod loss;
mod newton;
mod pass;
mod ridge;
mod rows;
mod secants;
mod together;
mod trail;
mod walk;
mod working;

use self::factored::Factored;
use self::loss::State;
pub use self::loss::{Loss, Problem};
use self::pass::{Pass, Purpose};
use self::together::Tray;
use self::trail::Trail;
use super::budget::Budget;
use super::forecast::Forecast;
use super::{GeneralPath, Limits, Penalty, Solution};
use crate::linalg::{Bundles, Matrix};

pub struct SmoothPath<'a> {
    problem: Problem<'a>,
    tray: Tray<'a>,
    /// What multiplies each unknown's penalty. An infinite one holds it at zero.
    factors: Vec<f64>,
    limits: Limits,
    /// By unknown, its column's length with the rows weighted.
    lengths: Vec<f64>,
    /// The same without the rows whose loss is flat, such as outliers that are classified beyond doubt.
    scales: Vec<f64>,
    total_weight: f64,

    state: State,

    /// In rising order. It holds every unknown that is not zero.
    working: Vec<usize>,
    /// How far each gradient outside the working set may be off, per unit of its column's length,
    /// and the residuals for which that holds.
    doubts: Vec<f64>,
    screened: Matrix,
    /// A gradient's round-off, per unit of its column's length.
    noise: f64,
    factored: Option<Factored>,
    /// Whether Hessians may come from rounded columns. They steer the steps, but do not move the optimum.
    may_round: bool,
    /// The most unknowns for which a factor beats conjugate gradients.
    most_factored: usize,
    /// What conjugate gradients add to the diagonal, as a share of it. It rises when steps fail.
    damping: f64,
    /// What preconditions them, by class, and for how many iterations it has.
    blocks: Vec<Factored>,
    block_uses: usize,
    /// How many unknowns their last step had.
    last_face: usize,
    /// By output, a copy of the sparse columns in play. Empty until their steps get long.
    bundles: Vec<Bundles>,
    is_fresh: bool,
    wasted_passes: usize,
    /// Earlier coefficients and gradients, on the working set.
    history: Vec<[Vec<f64>; 2]>,
    /// All false between uses.
    marks: Vec<bool>,
    forecast: Option<Forecast>,
    trail: Trail,
    unpenalised: Solution,
    is_separated: bool,
}

impl<'a> SmoothPath<'a> {
    /// Fits the unpenalised unknowns. `column_factors` multiply each column's penalty.
    pub fn new(problem: Problem<'a>, column_factors: &[f64], limits: Limits) -> Self {
        let (outputs, lengths) = (problem.outputs(), problem.lengths());
        // Moving all of a multinomial's unpenalised coefficients of a column changes nothing.
        let factor = |k: usize, j: usize| {
            if lengths[j] == 0.0 || (outputs > 1 && k == 0 && column_factors[j] == 0.0) {
                f64::INFINITY
            } else {
                column_factors[j]
            }
        };
        let factors: Vec<f64> =
            (0..outputs).flat_map(|k| (0..lengths.len()).map(move |j| factor(k, j))).collect();
        let state = State::new(&problem, vec![0.0; factors.len()]);
        let most_factored = if problem.x.is_sparse() { 400 } else { 1500 };
        let mut path = Self {
            working: (0..factors.len()).filter(|&unknown| factors[unknown] == 0.0).collect(),
            doubts: vec![f64::INFINITY; factors.len()],
            marks: vec![false; factors.len()],
            screened: state.residuals.clone(),

            total_weight: problem.weights.iter().sum(),
            tray: Tray::default(),
            noise: 0.0,
            factored: None,
            may_round: problem.loss != Loss::Squared && !problem.x.is_sparse(),
            is_fresh: false,
            wasted_passes: 0,
            history: Vec::new(),
            forecast: None,
            trail: Trail::default(),
            unpenalised: Solution::default(),
            is_separated: false,
            lengths: lengths.repeat(outputs),
            scales: lengths.repeat(outputs),
            most_factored,
            damping: 0.0,
            blocks: Vec::new(),
            block_uses: 0,
            last_face: 0,
            bundles: Vec::new(),
            problem,
            factors,
            limits,
            state,
        };
        together::run([(path.tray.clone(), path.fit_unpenalised())]);
        path
    }

    async fn pass(&mut self, purpose: Purpose, used: (Vec<usize>, Vec<f64>), wanted: Vec<usize>) -> Pass<'a> {
        let pass = Pass::new(self.problem, purpose, std::mem::take(&mut self.state), used, wanted);
        let mut pass = self.tray.make(pass).await;
        self.state = std::mem::take(&mut pass.state);
        pass
    }

    /// The gradient is only written on the working set.
    async fn evaluate(&mut self) {
        self.pass(Purpose::Evaluate, self.state.nonzero(&self.working), self.working.clone()).await;
    }

    /// Writes the gradient of some further unknowns.
    async fn complete_gradient(&mut self, unknowns: Vec<usize>) {
        if !unknowns.is_empty() {
            self.pass(Purpose::Correlate, Default::default(), unknowns).await;
        }
    }

    /// Whether the working columns are too many for the cache.
    fn is_bound_by_memory(&self) -> bool {
        let x = self.problem.x;
        !x.is_sparse() && x.rows() * self.working.len().min(x.cols()) > 400_000
    }

    /// Whether a Hessian on so many unknowns gains from rounded columns.
    fn rounds(&self, unknowns: usize) -> bool {
        self.may_round && self.problem.x.rows() * unknowns > 100_000
    }

    async fn fit_unpenalised(&mut self) {
        let (free, budget) = (Penalty::default(), &mut Budget(self.limits.max_iter.min(200)));
        self.evaluate().await;
        self.minimise(free, 1e-8, None, true, budget).await;
        if self.problem.loss != Loss::Squared {
            // At a finite optimum Newton's steps vanish. On the way to infinity they never do.
            let step = self.direction(free, None, true, 0.0).await;
            let mut moves: Vec<(usize, f64)> = step.unknowns.into_iter().zip(step.changes).collect();
            moves.sort_unstable_by_key(|&(unknown, _)| unknown);

            let farthest = self.pass(Purpose::Reach, moves.into_iter().unzip(), Vec::new()).await.reach;
            self.is_separated =
                self.fits_every_row() || (farthest > 0.1 && (budget.0 > 0 || self.limits.max_iter >= 200));
        }
        let verdict = self
            .minimise(free, 0.0, None, true, &mut Budget(if self.is_separated { 0 } else { budget.0 }))
            .await;
        self.unpenalised = self.solution(free);
        self.unpenalised.status.converged = verdict.status(self.limits.tol).converged && !self.is_separated;
        self.screen(0.0).await;
    }

    fn solution(&self, penalty: Penalty) -> Solution {
        let (columns, coefs) = self.state.nonzero(&self.working);
        Solution { penalty, columns, coefs, status: Default::default() }
    }

    /// The gradient over the penalty factor; 0 where there is no penalty.
    fn pressures(&self) -> Vec<f64> {
        self.state
            .gradient
            .iter()
            .zip(self.factors.iter())
            .map(|(slope, &factor)| if factor > 0.0 { slope / factor } else { 0.0 })
            .collect()
    }
}

impl GeneralPath for SmoothPath<'_> {
    fn unpenalised(&self) -> &Solution {
        &self.unpenalised
    }

    fn is_separated(&self) -> bool {
        self.is_separated
    }

    fn steepest(&self) -> f64 {
        self.pressures().into_iter().fold(0.0, |a, b| a.max(b.abs()))
    }

    fn resume(&mut self, start: &Solution) {
        self.state.coefs.fill(0.0);
        start.columns.iter().zip(&start.coefs).for_each(|(&unknown, &b)| self.state.coefs[unknown] = b);
        let tray = self.tray.clone();
        let measure = async {
            self.choose_working(|_| true).await;
            self.evaluate().await;
            self.screen(0.0).await;
        };
        together::run([(tray, measure)]);
        self.factored = None;
        self.forecast = Some(Forecast::new(self.pressures(), Some(start)));
    }

    fn solve(mut self: Box<Self>, penalties: &[Penalty]) -> Vec<Solution> {
        let mut solutions = self.solve_ridge(penalties);
        let rest = &penalties[solutions.len()..];
        if let Some(last) = solutions.last().filter(|_| !rest.is_empty()) {
            self.resume(last);
        }
        solutions.extend(Self::solve_in_step([(*self, rest)]).into_iter().flatten());
        solutions
    }
}
