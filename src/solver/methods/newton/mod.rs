//! A proximal Newton method on a working set (Lee, Sun and Saunders 2014), for any smooth loss, penalty
//! and penalty factors, on dense or sparse columns.
//!
//! A step comes from a factored Hessian, from a pooled one or conjugate gradients when the unknowns are
//! too many for that, or from the methods of `proximal`, which alone take any penalty and limits.

mod direction;
mod divergence;
mod extrapolation;
mod factored;
mod hessian;
mod iterative;
mod lbfgs;
mod line_search;
mod pass;
mod pooled;
mod proximal;
mod state;
mod working_set;

use self::direction::Stale;
use self::extrapolation::Extrapolation;
use self::iterative::Iterative;
use self::pass::{Pass, Purpose};
use self::pooled::Pooled;
use self::state::State;
use self::working_set::SlopeBounds;
use super::RowSolver;
use crate::linalg::{Storage, indices_where, largest_size, sum};
use crate::solver::lockstep::{self, Mailbox};
use crate::solver::loss::{Form, Link};
use crate::solver::path::{Budget, PathMethod, follow};
use crate::solver::penalty::groups;
use crate::solver::strategy::{MOST_FACTORED, Method};
use crate::solver::{PathRequest, Problem, Solution, Strength};

pub struct Newton<'a> {
    problem: Problem<'a>,
    mailbox: Mailbox<Pass<'a>>,
    /// What multiplies each unknown's penalty. An infinite one holds it at zero.
    factors: Vec<f64>,
    /// By unknown, its column's length with the rows weighted.
    lengths: Vec<f64>,
    /// The same without the rows whose loss is flat, such as outliers that are classified beyond doubt.
    scales: Vec<f64>,
    total_weight: f64,
    typical_curvature: f64,
    state: State,
    /// In rising order. It holds every unknown that is not zero.
    working: Vec<usize>,
    slope_bounds: SlopeBounds,
    /// The slopes that are expected at the next optimum, until the first step has used them.
    expected: Option<Vec<f64>>,
    /// The same for the coefficients, under coordinate descent.
    guess: Option<Vec<f64>>,
    /// A gradient's round-off, per unit of its column's length.
    noise: f64,
    by_coordinates: bool,
    /// The most unknowns for which a factor beats conjugate gradients.
    most_factored: usize,
    stale: Stale,
    iterative: Iterative,
    pooled: Option<Pooled>,
    extrapolation: Extrapolation,
    /// How many strengths are behind it.
    solved: usize,
    unpenalised: Solution,
    is_separated: bool,
    /// Unknowns that are known to have a finite optimum, even if none of them is penalised.
    finite_without_penalty: Vec<usize>,
}

impl<'a> Newton<'a> {
    /// Fits the unpenalised unknowns.
    pub fn new(method: Method, problem: Problem<'a>) -> Self {
        let (outputs, width, lengths) = (problem.loss.outputs(), problem.x.cols(), problem.lengths());
        let factor = |unknown: usize| match (lengths[unknown % width], problem.factors[unknown % width]) {
            (0.0, _) => f64::INFINITY,
            // Moving all of a multinomial's unpenalised coefficients of a column changes nothing.
            (_, 0.0) if outputs > 1 && unknown < width => f64::INFINITY,
            _ if unknown + 1 == width && !problem.loss.is_row_wise() => f64::INFINITY,
            (_, factor) => factor,
        };
        let (factors, lengths): (Vec<f64>, _) =
            ((0..outputs * width).map(factor).collect(), lengths.repeat(outputs));
        let (state, is_sparse) = (State::new(&problem), problem.x.is_sparse());
        let mut newton = Self {
            problem,
            mailbox: Mailbox::new(),
            total_weight: sum(&problem.response.weights),
            typical_curvature: problem.loss.typical_curvature(problem.response),
            working: indices_where(factors.len(), |unknown| factors[unknown] == 0.0),
            slope_bounds: SlopeBounds::new(&state, &factors, &lengths),
            expected: None,
            guess: None,
            noise: 0.0,
            by_coordinates: method == Method::CoordinateDescent
                || !problem.penalty.is_elastic_net()
                || !problem.bounds.is_empty(),
            most_factored: if method == Method::NewtonCg { 0 } else { MOST_FACTORED[usize::from(is_sparse)] },
            stale: Stale {
                may_quantise: problem.loss.form() != Form::Quadratic && problem.x.storage() == Storage::Dense,
                may_use_root: problem.x.storage() == Storage::Dense
                    && outputs == 1
                    && problem.loss.is_row_wise(),
                ..Stale::default()
            },
            iterative: Iterative::default(),
            pooled: None,
            extrapolation: Extrapolation::default(),
            unpenalised: Solution::default(),
            is_separated: false,
            solved: 0,
            finite_without_penalty: Vec::new(),
            scales: lengths.clone(),
            factors,
            lengths,
            state,
        };
        if newton.by_coordinates {
            let penalised =
                indices_where(newton.factors.len(), |unknown| newton.factors[unknown].is_normal());
            newton.slope_bounds.groups = groups(problem.penalty, &penalised).map(<[_]>::to_vec).collect();
        }
        lockstep::run(
            [(newton.mailbox.share(), newton.fit_unpenalised())],
            |pass| pass.progress,
            Pass::make_all,
        );
        newton
    }

    /// Takes each solver along its own path. They must be on one design, with equally many outputs.
    pub fn paths_in_step<'r>(
        solvers: impl IntoIterator<Item = (Self, PathRequest<'r>)>,
    ) -> Vec<Vec<Solution>> {
        let task = |(solver, request): (Self, _)| (solver.mailbox.share(), solver.own_path(request));
        lockstep::run(solvers.into_iter().map(task), |pass| pass.progress, Pass::make_all)
    }

    async fn own_path(mut self, request: PathRequest<'_>) -> Vec<Solution> {
        let mut solutions = match request.start.filter(|start| start.status.diverges) {
            Some(start) => vec![start.clone()],
            None if self.is_separated => vec![self.unpenalised.clone()],
            None => self.follow_from_start(request).await,
        };
        // A weaker penalty cannot bring a diverging fit back.
        let last = solutions.pop().unwrap_or_default();
        let rest = request.strengths[solutions.len()..].iter();
        solutions.extend(rest.map(|&strength| Solution { strength, ..last.clone() }));
        solutions
    }

    async fn follow_from_start(&mut self, request: PathRequest<'_>) -> Vec<Solution> {
        if let Some(start) = request.start {
            (self.state.coefs, self.stale.factored) = (start.dense(self.factors.len()), None);
            self.choose_working(&(0..self.factors.len()).collect::<Vec<_>>()).await;
            self.evaluate().await;
        }
        let outside = indices_where(self.factors.len(), |unknown| self.is_out_of_range(unknown));
        if !outside.is_empty() {
            self.clamp(&outside);
            let groups: Vec<usize> =
                outside.iter().flat_map(|unknown| self.problem.penalty.group(unknown)).copied().collect();
            self.choose_working(&groups).await;
            self.evaluate().await;
        }
        follow(self, request).await
    }

    /// As zero is, where an unknown's limits exclude it.
    fn is_out_of_range(&self, unknown: usize) -> bool {
        let [low, high] = self.problem.range(unknown);
        self.factors[unknown].is_finite() && !(low..=high).contains(&self.state.coefs[unknown])
    }

    fn clamp(&mut self, unknowns: &[usize]) {
        for &unknown in unknowns {
            self.state.coefs[unknown] = self.problem.clamped(unknown, self.state.coefs[unknown], 0.0);
        }
    }

    async fn pass(&mut self, purpose: Purpose, used: Solution, wanted: Vec<usize>) -> Pass<'a> {
        let (problem, state) = (self.problem, std::mem::take(&mut self.state));
        let pass = Pass {
            problem,
            purpose,
            state,
            used,
            wanted,
            products: Vec::new(),
            reach: 0.0,
            progress: self.solved,
        };
        let mut pass = self.mailbox.request(pass).await;
        self.state = std::mem::take(&mut pass.state);
        pass
    }

    /// Brings the state up to date with its coefficients. The gradient is only written on the working set.
    async fn evaluate(&mut self) {
        self.pass(Purpose::Evaluate, self.solution(Strength::default()), self.working.clone()).await;
    }

    async fn fit_unpenalised(&mut self) {
        let (free, limits) = (Strength::default(), self.problem.limits);
        let budget = &mut Budget(limits.max_iter.min(200));
        self.clamp(&self.working.clone());
        self.evaluate().await;
        self.minimise(free, 1e-8, true, budget).await;
        if self.problem.loss.link() != Link::Identity {
            // At a finite optimum Newton's steps vanish. On the way to infinity they never do.
            let step = self.direction(free, true, 0.0).await;
            let moves_far = self.moves_far(step).await;
            self.is_separated =
                self.fits_every_row() || (moves_far && (budget.0 > 0 || limits.max_iter >= 200));
        }
        let certificate =
            self.minimise(free, 0.0, true, &mut Budget(if self.is_separated { 0 } else { budget.0 })).await;
        self.unpenalised = self.solution(free);
        self.unpenalised.status.converged = certificate.meets(limits.tol) && !self.is_separated;
        self.update_slopes(0.0).await;
    }

    fn solution(&self, strength: Strength) -> Solution {
        Solution::new(strength, self.working.iter().map(|&unknown| (unknown, self.state.coefs[unknown])))
    }
}

impl RowSolver for Newton<'_> {
    fn unpenalised(&self) -> &Solution {
        &self.unpenalised
    }

    fn is_separated(&self) -> bool {
        self.is_separated
    }

    fn steepest(&self) -> f64 {
        largest_size(self.slopes().values)
    }

    fn path(self: Box<Self>, request: PathRequest<'_>) -> Vec<Solution> {
        Self::paths_in_step([(*self, request)]).remove(0)
    }
}
