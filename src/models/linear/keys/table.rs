//! Every key of the linear kinds, and which of them apply to a loss and a penalty.

use std::collections::BTreeMap;

use crate::error::{Mistake, excerpt};
use crate::keys::{Domain, Grid, count, either, number, table, words};
use crate::models::linear::{Convention, LEAST_SQUARES, LossKind, PenaltyKind};
use crate::solver::strategy::Method;
use crate::survival::Ties;

words! { ClassWeight { Balanced } }

table! {
    Table {
        /// The penalty on the coefficients of the scaled terms.
        penalty: PenaltyKind,
        /// The penalty's weight; a grid. Default: "auto".
        alpha: Grid,
        /// For "logistic", in place of `alpha`, which is then 1/(rows·C); a grid.
        #[serde(rename = "C")]
        c: Grid,
        /// The L1 share of an elastic net or a group lasso; a grid. Default: 0.5, or 0 for a group lasso.
        l1_ratio: Grid,
        /// Whose meaning `alpha` has. Default: "sklearn", but "glmnet" for an elastic net without `alpha` or `l1_ratio`.
        convention: Convention,
        /// Default: true.
        intercept: bool,
        /// For "linear". Default: "squared".
        loss: LossKind,
        /// The variance of a Tweedie target goes with its mean to this power, from 1 to 2; a grid. Default: 1.5.
        power: Grid,
        /// The variance of a negative binomial count is μ + μ²/theta; a grid. Default: 1.
        theta: Grid,
        /// Where Huber's loss turns linear, in the target's units; a grid. Default: 1.345 robust sds of the residuals.
        delta: Grid,
        /// The quantile to fit; a list gives a model for each. Default: 0.5.
        quantile: Grid,
        /// For "cox". Default: "efron".
        ties: Ties,
        /// Named lists of columns, each of which is kept or dropped as one group. Default: a group for each column.
        groups: BTreeMap<String, Vec<String>>,
        /// How soon MCP or SCAD stops shrinking; a grid. Default: 3 for MCP, and 3.7 for SCAD.
        gamma: Grid,
        /// Divides each term's penalty by its coefficient in a ridge fit, to this power; a grid.
        adaptive: Grid,
        /// Whether no coefficient may be negative. Default: false.
        positive: bool,
        /// The lowest and the highest coefficient of some terms, in the data's units, such as [0, inf].
        bounds: BTreeMap<String, [f64; 2]>,
        /// Blends the penalised fit (1) with least squares on its terms (0); a grid.
        relax: Grid,
        /// Multiplies an elastic net's coefficients by 1 + λ₂, as Zou and Hastie do. Default: false.
        rescale: bool,
        /// What multiplies the penalty of some terms; 0 leaves one unpenalised.
        penalty_factor: BTreeMap<String, f64>,
        /// "balanced" gives each class the same total weight in a logistic fit.
        class_weight: ClassWeight,
        /// The largest duality gap accepted, relative to the objective. Default: 1e-8.
        tol: f64,
        /// Linear solves allowed per fit. Default: 100000.
        max_iter: usize,
        /// Rounds of finer alphas around the best. Default: 0.
        refine: usize,
        /// Forces a method, to test or to time it. Default: the fastest for the problem.
        solver: Method,
    }
}

impl Table {
    /// Exactly the keys that apply to this penalty and loss, with their defaults.
    pub(super) fn filled(&self, penalty: PenaltyKind, loss: LossKind) -> Result<Self, Mistake> {
        let (is_squared, is_net) = (loss == LossKind::Squared, penalty == PenaltyKind::ElasticNet);
        let mut filled = Self {
            penalty: Some(penalty),
            intercept: self.intercept.or(Some(true)).filter(|_| loss != LossKind::Cox),
            loss: Some(loss).filter(|loss| !matches!(loss, LossKind::Logistic | LossKind::Cox)),
            positive: self.positive,
            bounds: self.checked_bounds()?,
            class_weight: self.class_weight,
            solver: self.solver,
            power: self.power.clone(),
            theta: self.theta.clone(),
            delta: self.delta.clone(),
            quantile: self.quantile.clone(),
            ties: (loss == LossKind::Cox).then(|| self.ties.unwrap_or_default()),
            ..Self::default()
        };
        let or = |given: &Option<Grid>, usual: f64| given.clone().or(Some(Grid::one(usual)));
        loss.fill_settings([&mut filled.power, &mut filled.theta, &mut filled.delta, &mut filled.quantile]);
        if penalty != PenaltyKind::None || !is_squared || self.is_bounded() {
            let max_iter = self.max_iter.unwrap_or(LEAST_SQUARES.max_iter);
            filled.tol = Some(number("tol", self.tol.unwrap_or(LEAST_SQUARES.tol), 0.0, 0.5)?);
            filled.max_iter = Some(count("max_iter", max_iter, 1, 1_000_000_000_000)?);
        }
        if penalty == PenaltyKind::None {
            return Ok(filled);
        }
        match (&self.alpha, &self.c) {
            (Some(_), Some(_)) => return Err(either("alpha", "C")),
            (None, Some(grid)) => filled.c = Some(grid.clone()),
            (alpha, None) => filled.alpha = alpha.clone().or(Some(Grid::Auto)),
        }
        filled.refine = Some(count("refine", self.refine.unwrap_or(0), 0, 10)?);
        filled.penalty_factor = self.penalty_factor.clone();
        for (term, &factor) in self.penalty_factor.iter().flatten().filter(|(_, factor)| **factor != 0.0) {
            number("penalty_factor", factor, 1e-30, 1e30).map_err(|mistake| {
                Mistake::new(mistake.message, format!("{}, or 0", mistake.remedy))
                    .at(term)
                    .at("penalty_factor")
            })?;
        }
        // Under scikit-learn's convention, an elastic net's mix of penalties depends on the target's units.
        // So it is the default only where the spec gives a number that must mean what it does there.
        let mixes_units = is_net && (is_squared || loss == LossKind::Absolute);
        let has_numbers = self.l1_ratio.is_some() || !matches!(filled.alpha, Some(Grid::Auto));
        let usual = if mixes_units && !has_numbers { Convention::Glmnet } else { Convention::Sklearn };
        filled.convention = Some(self.convention.unwrap_or(usual)).filter(|&convention| {
            (is_squared && penalty.is_elastic_net()) || (mixes_units && convention != Convention::Textbook)
        });
        filled.relax =
            self.relax.clone().filter(|_| is_squared && penalty != PenaltyKind::L2 && !self.is_bounded());
        filled.rescale = self.rescale.or(Some(false)).filter(|_| is_net && is_squared && !self.is_bounded());
        filled.adaptive = self.adaptive.clone();
        match penalty {
            PenaltyKind::ElasticNet => filled.l1_ratio = or(&self.l1_ratio, 0.5),
            PenaltyKind::Group => {
                (filled.l1_ratio, filled.groups) = (or(&self.l1_ratio, 0.0), self.groups.clone())
            }
            PenaltyKind::Mcp | PenaltyKind::Scad => {
                let (usual, lowest) = if penalty == PenaltyKind::Mcp { (3.0, 1.001) } else { (3.7, 2.001) };
                let gamma = filled.gamma.insert(self.gamma.clone().unwrap_or(Grid::one(usual)));
                gamma.values(Domain { key: "gamma", lowest, highest: 1e12, whole: false })?;
            }
            _ => {}
        }
        Ok(filled)
    }

    pub(super) fn is_bounded(&self) -> bool {
        self.positive == Some(true) || self.bounds.as_ref().is_some_and(|bounds| !bounds.is_empty())
    }

    fn checked_bounds(&self) -> Result<Option<BTreeMap<String, [f64; 2]>>, Mistake> {
        let is_range = |[low, high]: [f64; 2]| low <= high && low < f64::INFINITY && high > f64::NEG_INFINITY;
        self.bounds.iter().flatten().find(|(_, range)| !is_range(**range)).map_or(
            Ok(self.bounds.clone()),
            |(term, _)| {
                let message = format!("the bounds of `{}` leave no value", excerpt(term));
                Err(Mistake::new(message, "write the lowest and then the highest, such as [0, inf]")
                    .at(term)
                    .at("bounds"))
            },
        )
    }
}
