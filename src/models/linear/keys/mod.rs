//! The keys of the kinds "linear", "logistic" and "cox", which share most of them.

mod table;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::table::Table;
use super::{Convention, LEAST_SQUARES, Linear, LossChoice, LossKind, PenaltyChoice, PenaltyKind};
use crate::error::Mistake;
use crate::keys::{Grid, Parameter, all_used, spelling};
use crate::models::family::Family;
use crate::models::{Keys, Settings, loss};

const LINEAR: usize = 0;
const LOGISTIC: usize = 1;
const COX: usize = 2;

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(transparent)]
pub struct LinearKeys<const KIND: usize>(Table);
pub type RegressionKeys = LinearKeys<LINEAR>;
pub type LogisticKeys = LinearKeys<LOGISTIC>;
pub type CoxKeys = LinearKeys<COX>;

static PARAMETERS: &[Parameter] = &[
    Parameter::real("alpha", 0.0, 1e100).path().higher_is_simpler().always_shown(),
    Parameter::real("C", 1e-100, 1e100).path().lower_is_simpler().always_shown(),
    Parameter::real("l1_ratio", 0.0, 1.0),
    Parameter::real("relax", 0.0, 1.0).derived().higher_is_simpler(),
    loss::POWER,
    loss::THETA,
    loss::DELTA,
    loss::QUANTILE,
    Parameter::real("gamma", 1.001, 1e12),
    Parameter::real("adaptive", 0.0, 10.0),
];

impl<const KIND: usize> Keys for LinearKeys<KIND> {
    fn parameters(&self) -> &'static [Parameter] {
        PARAMETERS
    }

    fn fill(&mut self, _: &[String]) -> Result<(), Mistake> {
        let Some(penalty) = self.0.penalty else {
            let message = format!("a {} model needs a `penalty`", ["linear", "logistic", "Cox"][KIND]);
            return Err(Mistake::new(
                message,
                "set it to \"none\", \"l1\", \"l2\", \"elasticnet\", \"group\", \"mcp\" or \"scad\"",
            ));
        };
        if self.loss().is_kinked() && (!penalty.is_elastic_net() || self.0.is_bounded()) {
            let (key, what) = match self.0.positive {
                _ if !penalty.is_elastic_net() => {
                    ("penalty", format!("`penalty = \"{}\"`", spelling(&penalty)))
                }
                Some(true) => ("positive", "`positive`".into()),
                _ => ("bounds", "`bounds`".into()),
            };
            let message = format!("no solver fits `loss = \"{}\"` with {what}", spelling(&self.loss()));
            return Err(Mistake::new(
                message,
                "use the lasso, ridge or an elastic net without limits, or `loss = \"huber\"`",
            )
            .at(key));
        }
        let filled = self.0.filled(penalty, self.loss())?;
        let context = match self.loss() {
            LossKind::Squared if self.0.is_bounded() => "limits on the coefficients and ".into(),
            LossKind::Squared => String::new(),
            kind @ (LossKind::Logistic | LossKind::Cox) => format!("`kind = \"{}\"` and ", spelling(&kind)),
            loss => format!("`loss = \"{}\"` and ", spelling(&loss)),
        };
        let context = format!("with {context}`penalty = \"{}\"`", spelling(&penalty));
        all_used(&self.0, &filled, &context, |key| match key {
            "l1_ratio" | "rescale" if penalty != PenaltyKind::ElasticNet => {
                Some("set `penalty = \"elasticnet\"`")
            }
            "alpha" | "C" | "penalty_factor" | "refine" | "adaptive" => Some("choose a penalty"),
            "groups" => Some("set `penalty = \"group\"`"),
            "gamma" => Some("set `penalty = \"mcp\"` or `\"scad\"`"),
            _ => loss::owner_of(key),
        })?;
        self.0 = filled;
        Ok(())
    }

    fn family(&self, settings: &Settings<'_>) -> Box<dyn Family> {
        let (keys, penalty) = (&self.0, self.0.penalty.unwrap_or(PenaltyKind::None));
        let l1_ratio = settings.get("l1_ratio");
        Box::new(Linear {
            loss: LossChoice {
                ties: keys.ties.unwrap_or_default(),
                ..LossChoice::new(self.loss(), settings)
            },
            penalty: PenaltyChoice {
                kind: penalty,
                setting: settings.get("gamma").or(l1_ratio).unwrap_or(0.0),
                factors: keys.penalty_factor.clone().unwrap_or_default(),
                adaptive: settings.get("adaptive"),
                groups: keys.groups.clone().unwrap_or_default(),
                is_positive: keys.positive == Some(true),
                bounds: keys.bounds.clone().unwrap_or_default(),
            },
            l1_ratio: match penalty {
                PenaltyKind::None | PenaltyKind::L2 => 0.0,
                PenaltyKind::ElasticNet => l1_ratio.unwrap_or(1.0),
                _ => 1.0,
            },
            convention: keys.convention.unwrap_or_default(),
            by_c: keys.c.is_some(),
            balanced: keys.class_weight.is_some(),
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
        keys.positive.take_if(|positive| !*positive);
        keys.bounds.take_if(|bounds| bounds.is_empty());
        keys.groups.take_if(|groups| groups.is_empty());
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
        let penalty =
            penalty.map(|name| if self.0.adaptive.is_some() { format!("adaptive-{name}") } else { name });
        let loss = match self.loss() {
            LossKind::Squared => return penalty.or(Some("ols".into())),
            LossKind::Absolute => "lad".into(),
            loss => spelling(&loss).replace('_', "-"),
        };
        Some([loss].into_iter().chain(penalty).collect::<Vec<String>>().join("-"))
    }

    fn automatic_key(&self) -> Option<&'static str> {
        matches!(self.0.alpha, Some(Grid::Auto)).then_some("alpha")
    }

    fn untunable_key(&self) -> Option<&'static str> {
        loss::untunable_key(&self.0.quantile)
    }

    fn refine(&self) -> usize {
        self.0.refine.unwrap_or(0)
    }

    fn takes(&self, key: &str) -> bool {
        match key {
            "C" | "class_weight" => KIND == LOGISTIC,
            "loss" | "convention" | "relax" | "rescale" | "power" | "theta" | "delta" | "quantile" => {
                KIND == LINEAR
            }
            "ties" => KIND == COX,
            "intercept" => KIND != COX,
            _ => true,
        }
    }
}

impl<const KIND: usize> LinearKeys<KIND> {
    fn loss(&self) -> LossKind {
        match KIND {
            LOGISTIC => LossKind::Logistic,
            COX => LossKind::Cox,
            _ => self.0.loss.unwrap_or(LossKind::Squared),
        }
    }
}
