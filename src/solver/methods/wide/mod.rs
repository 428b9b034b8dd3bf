//! The active set with far more columns than rows, for several folds in step.
//!
//! Each fold solves exactly on a small working set. One pass over the [`QuantisedDesign`] then bounds
//! the gradient of every other column for all folds, so that the KKT check covers all columns.

mod dual_newton;
mod quantised;

use std::sync::Arc;

use rayon::prelude::*;

use self::dual_newton::DualNewton;
use self::quantised::Products;
pub use self::quantised::QuantisedDesign;
use super::active_set::{ActiveSet, CholeskyFactor, Columns, LeastSquares, QrFactor};
use crate::linalg::{Matrix, even_group_size, pick, times};
use crate::solver::lockstep::{self, Mailbox};
use crate::solver::path::{Budget, Halt, PathMethod, follow};
use crate::solver::screening::Slopes;
use crate::solver::strategy::FEWEST_WIDE_IN_STEP;
use crate::solver::{Limits, PathRequest, Solution, Status, Strength};

/// A column leaves the working set when its expected slope is below this share of `l1`.
const EVICTION_SHARE: f64 = 0.88;

/// One fold's training rows, centred and scaled.
pub trait WideTraining: Sync {
    /// Its rows of the quantised design.
    fn rows(&self) -> &[u32];
    /// What each of that design's columns is multiplied by.
    fn inverse_scales(&self) -> &[f64];
    /// Writes column `j` to the start of `out`. The one after the last feature is the target.
    fn column(&self, j: usize, out: &mut [f64]);
    fn max_rank(&self) -> usize;
}

/// For each fold, one solution per requested strength.
pub fn wide_paths(
    design: &QuantisedDesign,
    folds: &[(&dyn WideTraining, PathRequest<'_>)],
) -> Vec<Vec<Solution>> {
    let correlate = |passes: &mut [Pass<'_>]| {
        let residuals: Vec<_> = passes.iter().map(|pass| (pass.rows, &pass.residual[..])).collect();
        let products = Arc::new(design.correlate(&residuals));
        (0..).zip(passes).for_each(|(index, pass)| pass.products = Some((products.clone(), index)));
    };
    // A thread with folds of its own never waits for another's. The grouping changes no result.
    let most = folds.len().div_ceil(rayon::current_num_threads()).max(FEWEST_WIDE_IN_STEP);
    let groups = folds.par_chunks(even_group_size(folds.len(), most)).with_max_len(1);
    let in_step = groups.flat_map_iter(|few| {
        let tasks = few.iter().map(|&(training, request)| {
            let mailbox = Mailbox::new();
            (mailbox.share(), async move {
                follow(&mut Wide::new(design, training, request, mailbox), request).await
            })
        });
        lockstep::run(tasks, |_| 0, correlate)
    });
    in_step.collect()
}

/// One fold's part in a pass: its residual, and then its place among the products.
struct Pass<'a> {
    rows: &'a [u32],
    residual: Vec<f64>,
    products: Option<(Arc<Products>, usize)>,
}

/// What solves on the working set.
enum Inner {
    Fast(ActiveSet<Columns, CholeskyFactor>),
    Dual(DualNewton),
    Careful(ActiveSet<Columns, QrFactor>),
}

/// One fold on its way along the path. Each working column has a slot, which the inner methods know it by.
struct Wide<'a> {
    design: &'a QuantisedDesign,
    training: &'a dyn WideTraining,
    mailbox: Mailbox<Pass<'a>>,
    limits: Limits,
    working: Columns,
    column_in: Vec<usize>,
    is_working: Vec<bool>,
    vacant: Vec<usize>,
    /// The scaled columns' lengths, over all rows.
    lengths: Vec<f64>,
    /// As measured or as expected, to within `error` per unit of length.
    gradient: Vec<f64>,
    error: f64,
    inner: Inner,
    has_fallen_back: bool,
    /// The latest solution, by slot. `working` holds its residual.
    latest: Solution,
}

impl<'a> Wide<'a> {
    fn new(
        design: &'a QuantisedDesign,
        training: &'a dyn WideTraining,
        request: PathRequest<'_>,
        mailbox: Mailbox<Pass<'a>>,
    ) -> Self {
        let width = design.lengths.len();
        // Rows of zeros change nothing, and align the columns.
        let mut target = Matrix::zeros(training.rows().len().next_multiple_of(8), 1);
        training.column(width, target.col_mut(0));
        target.reserve_cols(width.min(8 * target.rows()));
        let working = Columns::new(target, training.max_rank());
        let mut wide = Self {
            design,
            training,
            mailbox,
            limits: request.limits,
            inner: Inner::Fast(ActiveSet::resume(&working, None)),
            working,
            column_in: Vec::new(),
            is_working: vec![false; width],
            vacant: Vec::new(),
            lengths: times(&design.lengths, training.inverse_scales()),
            gradient: vec![0.0; width],
            error: 0.0,
            has_fallen_back: false,
            latest: Solution::default(),
        };
        if let Some(start) = request.start {
            // They take the first slots, in order.
            wide.place(&start.columns);
            wide.latest = Solution { columns: (0..start.columns.len()).collect(), ..start.clone() };
            wide.restore_residual();
            if !wide.suits_dual() {
                wide.inner = Inner::Fast(ActiveSet::resume(&wide.working, Some(&wide.latest)));
            }
        }
        wide
    }

    fn restore_residual(&mut self) {
        self.working.gradient(&self.latest.columns, &self.latest.coefs, &[], &mut []);
    }

    /// Gives a slot to each column that has none. False if they all had one.
    fn place(&mut self, columns: &[usize]) -> bool {
        let new: Vec<usize> = columns.iter().copied().filter(|&j| !self.is_working[j]).collect();
        for &j in &new {
            let slot = self.vacant.pop().unwrap_or(self.column_in.len());
            self.column_in.resize(self.column_in.len().max(slot + 1), 0);
            (self.column_in[slot], self.is_working[j]) = (j, true);
            self.working.place(slot, |out| self.training.column(j, out));
            if let Inner::Dual(dual) = &mut self.inner {
                dual.forget(slot);
            }
        }
        !new.is_empty()
    }

    fn evict_below(&mut self, level: f64) {
        let mut is_needed = vec![false; self.column_in.len()];
        let active = match &self.inner {
            Inner::Fast(set) => &set.support.columns,
            Inner::Careful(set) => &set.support.columns,
            Inner::Dual(dual) => &dual.slots_in_kernel(),
        };
        active.iter().chain(&self.latest.columns).for_each(|&slot| is_needed[slot] = true);
        for slot in self.working.summary.occupied() {
            let j = self.column_in[slot];
            if !is_needed[slot] && self.gradient[j].abs() + 0.5 * self.error * self.lengths[j] < level {
                self.working.vacate(slot);
                self.is_working[j] = false;
                self.vacant.push(slot);
            }
        }
    }

    /// The dual's systems are the smaller ones once the active columns outnumber the rows.
    fn suits_dual(&self) -> bool {
        self.latest.strength.l2 > 0.0
            && self.latest.columns.len() >= self.training.rows().len()
            && !self.has_fallen_back
    }

    /// Solves on the working set, turning to a more careful method where one fails.
    fn solve_on_slots(&mut self, strength: Strength, budget: &mut Budget) -> Solution {
        if matches!(self.inner, Inner::Fast(_)) && self.suits_dual() {
            tracing::debug!("the active terms outnumber the rows, so the dual Newton method takes over");
            self.inner = Inner::Dual(DualNewton::new(&self.working, self.latest.strength.l1));
        }
        loop {
            let (working, limits) = (&mut self.working, self.limits);
            let outcome = match &mut self.inner {
                Inner::Fast(set) => {
                    let expected = pick(&self.gradient, &self.column_in);
                    let outcome = set.solve(working, strength, &expected, limits.aim(), budget);
                    let solution = outcome.map(|()| set.solution(strength));
                    solution.map(|fit| Solution {
                        status: working.certify(&fit, false, limits.certified()),
                        ..fit
                    })
                }
                Inner::Dual(dual) => dual.solve(working, strength, limits, budget),
                Inner::Careful(set) => return set.solve_carefully(working, strength, limits, budget),
            };
            match outcome {
                Ok(solution) if solution.status.converged => return solution,
                Err(Halt::OutOfIterations) => {
                    self.restore_residual();
                    return Solution { strength, status: Status::default(), ..self.latest.clone() };
                }
                _ => tracing::debug!("round-off stops a fast method, so a more careful one takes over"),
            }
            self.has_fallen_back = true;
            self.inner = match self.inner {
                Inner::Dual(_) => Inner::Fast(ActiveSet::resume(working, Some(&self.latest))),
                _ => Inner::Careful(ActiveSet::resume(working, Some(&self.latest))),
            };
        }
    }
}

impl PathMethod for Wide<'_> {
    async fn measure(&mut self, _: f64) {
        let pass =
            Pass { rows: self.training.rows(), residual: self.working.residual.clone(), products: None };
        let (products, index) = self.mailbox.request(pass).await.products.expect("the pass has been made");
        self.error = self.design.read(&products, index, self.training.inverse_scales(), &mut self.gradient);
    }

    fn slopes(&self) -> Slopes<'_> {
        Slopes { values: &self.gradient, margins: &self.lengths, error: self.error }
    }

    async fn prepare(&mut self, strength: Strength, expected: &[f64], likely: &[usize]) {
        self.gradient.copy_from_slice(expected);
        self.evict_below(EVICTION_SHARE * strength.l1);
        self.place(likely);
    }

    async fn solve(&mut self, strength: Strength, _: bool, budget: &mut Budget) -> Option<Solution> {
        self.latest = self.solve_on_slots(strength, budget);
        Some(Solution { columns: pick(&self.column_in, &self.latest.columns), ..self.latest.clone() })
    }

    async fn admit(&mut self, violators: &[usize]) -> bool {
        self.place(violators)
    }
}
