//! The keys of `kind = "linear"` and `kind = "logistic"`, which share most of them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Convention, LEAST_SQUARES, Linear, LossKind, PenaltyKind};
use crate::error::Mistake;
use crate::keys::{Grid, Parameter, all_used, count, either, number, spelling, table, words};
use crate::models::family::Family;
use crate::models::{Keys, Settings};
use crate::solver::strategy::Method;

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
        /// The L1 share of an elastic net; a grid. Default: 0.5.
        l1_ratio: Grid,
        /// Whose meaning `alpha` has. Default: "sklearn", but "glmnet" for an elastic net without `alpha` or `l1_ratio`.
        convention: Convention,
        /// Default: true.
        intercept: bool,
        /// For "linear". Default: "squared".
        loss: LossKind,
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

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(transparent)]
pub struct LinearKeys<const IS_LOGISTIC: bool>(Table);
pub type RegressionKeys = LinearKeys<false>;
pub type LogisticKeys = LinearKeys<true>;

static PARAMETERS: &[Parameter] = &[
    Parameter::real("alpha", 0.0, 1e100).path().higher_is_simpler().always_shown(),
    Parameter::real("C", 1e-100, 1e100).path().lower_is_simpler().always_shown(),
    Parameter::real("l1_ratio", 0.0, 1.0),
    Parameter::real("relax", 0.0, 1.0).derived().higher_is_simpler(),
];

impl<const IS_LOGISTIC: bool> Keys for LinearKeys<IS_LOGISTIC> {
    fn parameters(&self) -> &'static [Parameter] {
        PARAMETERS
    }

    fn fill(&mut self, _: &[String]) -> Result<(), Mistake> {
        let Some(penalty) = self.0.penalty else {
            let message =
                format!("a {} model needs a `penalty`", if IS_LOGISTIC { "logistic" } else { "linear" });
            return Err(Mistake::new(message, "set it to \"none\", \"l1\", \"l2\" or \"elasticnet\""));
        };
        let filled = self.0.filled(penalty, self.loss())?;
        let context = match self.loss() {
            LossKind::Squared => String::new(),
            LossKind::Logistic => "`kind = \"logistic\"` and ".into(),
            loss => format!("`loss = \"{}\"` and ", spelling(&loss)),
        };
        let context = format!("with {context}`penalty = \"{}\"`", spelling(&penalty));
        all_used(&self.0, &filled, &context, |key| match key {
            "l1_ratio" | "rescale" if penalty != PenaltyKind::ElasticNet => {
                Some("set `penalty = \"elasticnet\"`")
            }
            "alpha" | "C" | "penalty_factor" | "refine" => Some("choose a penalty"),
            _ => None,
        })?;
        self.0 = filled;
        Ok(())
    }

    fn family(&self, settings: &Settings<'_>) -> Box<dyn Family> {
        let (keys, penalty) = (&self.0, self.0.penalty.unwrap_or(PenaltyKind::None));
        Box::new(Linear {
            loss: self.loss(),
            penalty,
            l1_ratio: settings.get("l1_ratio").unwrap_or(penalty.l1_ratio()),
            convention: keys.convention.unwrap_or_default(),
            by_c: keys.c.is_some(),
            balanced: keys.class_weight.is_some(),
            factors: keys.penalty_factor.clone().unwrap_or_default(),
            rescale: keys.rescale == Some(true),
            scale: settings.scale,
            intercept: keys.intercept != Some(false),
            solver: keys.solver,
            tol: keys.tol.unwrap_or(LEAST_SQUARES.tol),
            max_iter: keys.max_iter.unwrap_or(LEAST_SQUARES.max_iter),
        })
    }

    fn drop_from_hash(&mut self) {
        let keys = &mut self.0;
        keys.loss.take_if(|loss| *loss == LossKind::Squared);
        keys.convention.take_if(|convention| *convention == Convention::Sklearn && keys.loss.is_some());
        keys.rescale.take_if(|rescale| !*rescale);
        keys.penalty_factor.take_if(|factors| factors.is_empty());
    }

    fn default_name(&self) -> Option<String> {
        let penalty = match self.0.penalty {
            None | Some(PenaltyKind::None) => None,
            Some(PenaltyKind::L1) => Some("lasso".into()),
            Some(PenaltyKind::L2) => Some("ridge".into()),
            Some(other) => Some(spelling(&other)),
        };
        let loss = match self.loss() {
            LossKind::Squared => return penalty.or(Some("ols".into())),
            LossKind::Absolute => "lad".into(),
            loss => spelling(&loss),
        };
        Some([loss].into_iter().chain(penalty).collect::<Vec<String>>().join("-"))
    }

    fn automatic_key(&self) -> Option<&'static str> {
        matches!(self.0.alpha, Some(Grid::Auto)).then_some("alpha")
    }

    fn refine(&self) -> usize {
        self.0.refine.unwrap_or(0)
    }

    fn takes(&self, key: &str) -> bool {
        match key {
            "C" | "class_weight" => IS_LOGISTIC,
            "loss" | "convention" | "relax" | "rescale" => !IS_LOGISTIC,
            _ => true,
        }
    }
}

impl<const IS_LOGISTIC: bool> LinearKeys<IS_LOGISTIC> {
    fn loss(&self) -> LossKind {
        if IS_LOGISTIC { LossKind::Logistic } else { self.0.loss.unwrap_or(LossKind::Squared) }
    }
}

impl Table {
    /// Exactly the keys that apply to this penalty and loss, with their defaults.
    fn filled(&self, penalty: PenaltyKind, loss: LossKind) -> Result<Self, Mistake> {
        let (is_squared, is_net) = (loss == LossKind::Squared, penalty == PenaltyKind::ElasticNet);
        let mut filled = Self {
            penalty: Some(penalty),
            intercept: self.intercept.or(Some(true)),
            loss: Some(loss).filter(|&loss| loss != LossKind::Logistic),
            class_weight: self.class_weight,
            solver: self.solver,
            ..Self::default()
        };
        if penalty != PenaltyKind::None || !is_squared {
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
        let mixes_units = is_net && loss != LossKind::Logistic;
        let has_numbers = self.l1_ratio.is_some() || !matches!(filled.alpha, Some(Grid::Auto));
        let usual = if mixes_units && !has_numbers { Convention::Glmnet } else { Convention::Sklearn };
        filled.convention = Some(self.convention.unwrap_or(usual))
            .filter(|&convention| is_squared || (mixes_units && convention != Convention::Textbook));
        filled.relax = self.relax.clone().filter(|_| is_squared && penalty != PenaltyKind::L2);
        filled.l1_ratio = self.l1_ratio.clone().or(Some(Grid::one(0.5))).filter(|_| is_net);
        filled.rescale = self.rescale.or(Some(false)).filter(|_| is_net && is_squared);
        Ok(filled)
    }
}
