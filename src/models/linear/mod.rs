//! Linear models. Squared loss on dense terms is solved from statistics that the folds share, and
//! everything else from the rows.

mod adaptive;
mod fit;
mod from_rows;
mod from_statistics;
mod keys;
mod logistic;
mod penalty;
mod pls;
mod subset;

pub use self::fit::Fit;
pub use self::keys::{CoxKeys, LogisticKeys, RegressionKeys};
pub use self::logistic::Logistic;
use self::penalty::{Convention, PenaltyChoice, PenaltyKind, TermPenalties};
pub use self::pls::PlsKeys;
use self::subset::Subset;
pub use self::subset::SubsetKeys;
use super::automatic::AutomaticGrid;
use super::family::{Family, Needs, Shape};
use super::job::{Job, Work};
use super::loss::{LossChoice, LossKind};
use super::statistics::Layout;
use crate::data::{OffsetKind, Task};
use crate::error::{Mistake, list};
use crate::features::Scale;
use crate::keys::spelling;
use crate::metrics::Scoring;
use crate::solver::loss::Link;
use crate::solver::strategy::{self, Method, Profile};
use crate::solver::{Limits, Strength};

/// Everything about a linear model but the strength of its penalty.
#[derive(Clone, Debug)]
pub struct Linear {
    pub loss: LossChoice,
    pub penalty: PenaltyChoice,
    /// The share of alpha that weights that penalty. The ridge part has the rest.
    pub l1_ratio: f64,
    pub convention: Convention,
    /// Whether the path's values are those of `C`, and not of `alpha`.
    pub by_c: bool,
    /// Whether each class gets the same total weight.
    pub balanced: bool,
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
    terms: TermPenalties,
}

pub static LEAST_SQUARES: Linear = Linear {
    loss: LossChoice::plain(LossKind::Squared),
    penalty: PenaltyChoice::NONE,
    l1_ratio: 0.0,
    convention: Convention::Sklearn,
    by_c: false,
    balanced: false,
    rescale: false,
    scale: Scale::Sd,
    intercept: true,
    tol: 1e-8,
    max_iter: 100_000,
    solver: None,
};

impl Linear {
    /// [`AutomaticGrid::with_l1`], with the span that suits the penalty.
    fn grid_with_l1(
        &self,
        unit: Strength,
        steepest: f64,
        curvature: f64,
        size @ [rows, terms]: [usize; 2],
    ) -> AutomaticGrid {
        let grid = AutomaticGrid::with_l1(unit, steepest, curvature, size);
        // Without shrinkage a wide fit soon passes through every row. Adaptive factors spread the terms out.
        let stretch = if self.penalty.kind.is_concave() && terms > rows { 0.65 } else { 1.0 };
        grid.stretched(stretch * (1.0 + self.penalty.adaptive.unwrap_or(0.0) / 2.0))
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
            form: self.loss.blank().form(),
            is_row_wise: self.loss.blank().is_row_wise(),
            outputs,
            is_elastic_net: self.penalty.kind.is_elastic_net() && !self.penalty.is_bounded(),
            is_bounded: self.penalty.is_bounded(),
            has_offsets: shape.data.response.offset.is_some(),
            is_penalised: self.penalty.kind != PenaltyKind::None,
            has_l1: self.l1_ratio > 0.0,
            has_factors: !self.penalty.factors.is_empty() || self.penalty.adaptive.is_some(),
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
        let (terms, profile) = (self.penalty.by_term(&work.shape), self.profile(&work.sample_shape));
        let (terms, method) =
            terms.and_then(|terms| Ok((terms, self.method(&profile)?))).expect("the plan has checked them");
        let (job, solver, sparse) = (&work.label, spelling(&method), profile.stays_sparse());
        tracing::debug!(job, solver, sparse, rows = profile.rows, terms = profile.terms, "method chosen");
        Setup { method, profile, terms }
    }

    /// The weights of the solvers' objective that have the convention's minimiser at a value of the path.
    /// The loss is a weighted sum over rows, halved if it is squared and doubled if it is the pinball loss.
    fn strength(&self, value: f64, total_weight: f64, target_sd: f64) -> Strength {
        let (alpha, rows) = if self.by_c { (1.0 / value, 1.0) } else { (value, total_weight) };
        let rows = if self.loss.kind == LossKind::Quantile { 2.0 * rows } else { rows };
        let (l1, l2) = (alpha * self.l1_ratio, alpha * (1.0 - self.l1_ratio));
        match self.convention {
            Convention::Sklearn
                if self.penalty.kind == PenaltyKind::L2 && self.loss.kind == LossKind::Squared =>
            {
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
        task == match self.loss.kind {
            LossKind::Logistic => Task::Classification,
            LossKind::Cox => Task::Survival,
            _ => Task::Regression,
        }
    }

    /// An exposure multiplies a mean or a hazard.
    fn takes_offsets(&self, kind: OffsetKind) -> bool {
        kind == OffsetKind::Offset || matches!(self.loss.link(), Link::Log | Link::LogHazard)
    }

    fn has_log_link(&self) -> bool {
        self.loss.has_log_link()
    }

    fn scoring(&self) -> Scoring {
        self.loss.scoring()
    }

    fn check(&self, shape: &Shape<'_>, _: &[f64]) -> Result<(), Mistake> {
        self.loss.check_targets(shape.data)?;
        self.penalty.by_term(shape)?;
        let needs_one_score = [
            ("an offset", shape.data.response.offset.is_some()),
            ("limits on the coefficients", self.penalty.is_bounded()),
        ];
        shape.ensure_one_score(
            needs_one_score.into_iter().find_map(|(what, is_given)| is_given.then_some(what)),
        )?;
        self.method(&self.profile(shape)).map(drop)
    }

    /// Unscaled terms meet the solvers as they are, and get squared there.
    fn largest_term(&self) -> f64 {
        if self.scale == Scale::None { 1e140 } else { 1e300 }
    }

    fn selects_terms(&self) -> bool {
        self.l1_ratio > 0.0 || self.penalty.is_bounded()
    }

    fn is_least_squares(&self) -> bool {
        self.loss.kind == LossKind::Squared
            && self.penalty.kind == PenaltyKind::None
            && !self.penalty.is_bounded()
    }

    fn needs_full_rank(&self) -> bool {
        self.penalty.kind == PenaltyKind::None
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
                // A fold that learns its own terms shares nothing.
                let sharing = if shape.expansion.learns(shape.data) { 1 } else { shape.splits.count() + 1 };
                cells * (width + 100.0) / (4 * sharing) as f64
                    + width * width * (width / 4.0 + 10.0 * candidates)
                    + 20.0 * shape.splits.rows() as f64 * candidates
            }
            Some(Layout::Columns) => 2.0 * cells * candidates,
            None => candidates * from_rows::cost(&self.profile(shape)),
        }
    }

    fn job<'a>(&'a self, work: Work<'a>) -> Box<dyn Job + 'a> {
        match work.statistics {
            Some(statistics) => Box::new(from_statistics::StatisticsJob::new(self, None, statistics, work)),
            None => Box::new(from_rows::RowsJob::new(self, work)),
        }
    }
}
