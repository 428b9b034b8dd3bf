//! Linear models. Squared loss on dense terms is solved from statistics that the folds share, and
//! everything else from the rows.

mod fit;
mod from_rows;
mod from_statistics;
mod keys;
mod logistic;
mod objective;
mod subset;

use std::collections::BTreeMap;

pub use self::fit::Fit;
pub use self::keys::{LogisticKeys, RegressionKeys};
pub use self::logistic::Logistic;
use self::objective::{Convention, LossKind, PenaltyKind};
use self::subset::Subset;
pub use self::subset::SubsetKeys;
use super::family::{Family, Needs, Shape};
use super::job::{Job, Work};
use super::statistics::Layout;
use crate::data::Task;
use crate::error::{Mistake, list};
use crate::features::Scale;
use crate::keys::spelling;
use crate::solver::strategy::{self, Method, Profile};
use crate::solver::{Limits, Strength};

/// Everything about a linear model but the strength of its penalty.
#[derive(Clone, Debug)]
pub struct Linear {
    pub loss: LossKind,
    pub penalty: PenaltyKind,
    /// The L1 share of the penalty, whatever its kind.
    pub l1_ratio: f64,
    pub convention: Convention,
    /// Whether the path's values are those of `C`, and not of `alpha`.
    pub by_c: bool,
    /// Whether each class gets the same total weight.
    pub balanced: bool,
    /// What multiplies the penalty of some terms, by name.
    pub factors: BTreeMap<String, f64>,
    /// Whether to undo the ridge part's shrinkage, as Zou and Hastie (2005) do.
    pub rescale: bool,
    pub scale: Scale,
    pub intercept: bool,
    pub tol: f64,
    pub max_iter: usize,
    /// In place of the strategy's choice.
    pub solver: Option<Method>,
}

/// What a job settles before it fits anything.
struct Setup {
    method: Method,
    profile: Profile,
    /// The penalty factors, by term.
    factors: Vec<f64>,
}

pub static LEAST_SQUARES: Linear = Linear {
    loss: LossKind::Squared,
    penalty: PenaltyKind::None,
    l1_ratio: 0.0,
    convention: Convention::Sklearn,
    by_c: false,
    balanced: false,
    factors: BTreeMap::new(),
    rescale: false,
    scale: Scale::Sd,
    intercept: true,
    tol: 1e-8,
    max_iter: 100_000,
    solver: None,
};

impl Linear {
    /// By term.
    fn penalty_factors(&self, shape: &Shape<'_>) -> Result<Vec<f64>, Mistake> {
        let mut factors = vec![1.0; shape.width()];
        if !self.factors.is_empty() {
            let find = shape.expansion.finder(&shape.data.columns);
            for (name, &factor) in &self.factors {
                let terms = find(name).map_err(|mistake| mistake.at(name).at("penalty_factor"))?;
                terms.into_iter().for_each(|j| factors[j] = factor);
            }
        }
        Ok(factors)
    }

    /// A fit that is kept goes on to round-off.
    fn limits(&self, keeps: bool) -> Limits {
        Limits { tol: self.tol, max_iter: self.max_iter, polish: keeps }
    }

    fn profile(&self, shape: &Shape<'_>) -> Profile {
        let outputs = if shape.outputs() > 2 { shape.outputs() } else { 1 };
        Profile {
            rows: shape.splits.rows(),
            fewest_training_rows: shape.splits.fewest_training_rows(),
            folds: shape.splits.count(),
            terms: shape.width(),
            density: shape.expansion.density(&shape.data.cells),
            form: self.solver_loss(outputs).form(),
            outputs,
            is_elastic_net: self.solver_penalty(&[], outputs).is_elastic_net(),
            is_penalised: self.penalty != PenaltyKind::None,
            has_l1: self.l1_ratio > 0.0,
            has_factors: !self.factors.is_empty(),
            is_rescaled: self.rescale,
        }
    }

    fn method(&self, profile: &Profile) -> Result<Method, Mistake> {
        let Some(forced) = self.solver else {
            let unsolvable =
                || Mistake::new("no method can fit this loss with this penalty", "choose another of either");
            return strategy::choose(profile).ok_or_else(|| unsolvable().at("penalty"));
        };
        let able: Vec<String> =
            Method::ALL.iter().filter(|method| method.can_solve(profile)).map(spelling).collect();
        let message = format!("`solver = \"{}\"` cannot fit this model", spelling(&forced));
        let unable = Mistake::new(message, format!("remove it, or use one of {}", list(&able))).at("solver");
        forced.can_solve(profile).ok_or(unable).map(|()| forced)
    }

    /// Of the statistics that the method works from, if it does.
    fn layout(&self, shape: &Shape<'_>) -> Option<Layout> {
        match self.method(&self.profile(shape)).ok()? {
            Method::ActiveSet | Method::Direct | Method::NewtonOnRoot => Some(Layout::Products),
            Method::WideActiveSet | Method::Kernel => Some(Layout::Columns),
            _ => None,
        }
    }

    fn setup(&self, work: &Work<'_>) -> Setup {
        let (factors, profile) = (self.penalty_factors(&work.shape), self.profile(&work.sample_shape));
        let (factors, method) = factors
            .and_then(|factors| Ok((factors, self.method(&profile)?)))
            .expect("the plan has checked them");
        let (job, solver, sparse) = (&work.label, spelling(&method), profile.stays_sparse());
        tracing::debug!(job, solver, sparse, rows = profile.rows, terms = profile.terms, "method chosen");
        Setup { method, profile, factors }
    }

    /// The weights of the solvers' objective that have the convention's minimiser at a value of the path.
    /// The loss is a weighted sum over rows, halved if it is squared.
    fn strength(&self, value: f64, total_weight: f64, target_sd: f64) -> Strength {
        let (alpha, rows) = if self.by_c { (1.0 / value, 1.0) } else { (value, total_weight) };
        let (l1, l2) = (alpha * self.l1_ratio, alpha * (1.0 - self.l1_ratio));
        match self.convention {
            Convention::Sklearn if self.penalty == PenaltyKind::L2 && self.loss == LossKind::Squared => {
                Strength { l1, l2 }
            }
            Convention::Glmnet if target_sd > 0.0 => Strength { l1: rows * l1, l2: rows * l2 / target_sd },
            Convention::Sklearn | Convention::Glmnet => Strength { l1: rows * l1, l2: rows * l2 },
            Convention::Textbook => Strength { l1: l1 / 2.0, l2 },
        }
    }
}

impl Family for Linear {
    fn suits(&self, task: Task) -> bool {
        (self.loss == LossKind::Logistic) == (task == Task::Classification)
    }

    fn check(&self, shape: &Shape<'_>, _: &[f64]) -> Result<(), Mistake> {
        self.penalty_factors(shape)?;
        self.method(&self.profile(shape)).map(drop)
    }

    /// Unscaled terms meet the solvers as they are, and get squared there.
    fn largest_term(&self) -> f64 {
        if self.scale == Scale::None { 1e140 } else { 1e300 }
    }

    fn selects_terms(&self) -> bool {
        self.l1_ratio > 0.0
    }

    fn is_least_squares(&self) -> bool {
        self.loss == LossKind::Squared && self.penalty == PenaltyKind::None
    }

    fn needs_full_rank(&self) -> bool {
        self.penalty == PenaltyKind::None
    }

    fn has_intercept(&self) -> bool {
        self.intercept
    }

    fn needs(&self, shape: &Shape<'_>) -> Needs {
        self.layout(shape).map_or(Needs::Rows, Needs::Statistics)
    }

    fn bytes(&self, shape: &Shape<'_>, fits: usize) -> usize {
        self.layout(shape).map_or_else(
            || from_rows::bytes(self, &self.profile(shape), fits),
            |layout| layout.bytes(shape.width(), shape.splits, fits),
        )
    }

    fn cost(&self, shape: &Shape<'_>, candidates: f64) -> f64 {
        let (cells, width) = (shape.cells() as f64, shape.width() as f64);
        match self.layout(shape) {
            Some(Layout::Products) => {
                width * (cells / (shape.splits.count() + 1) as f64 + width * (width + 10.0 * candidates))
            }
            Some(Layout::Columns) => 2.0 * cells * candidates,
            None => 30.0 * cells * shape.expansion.density(&shape.data.cells) * candidates,
        }
    }

    fn job<'a>(&'a self, work: Work<'a>) -> Box<dyn Job + 'a> {
        match work.statistics {
            Some(statistics) => Box::new(from_statistics::StatisticsJob::new(self, None, statistics, work)),
            None => Box::new(from_rows::RowsJob::new(self, work)),
        }
    }
}
