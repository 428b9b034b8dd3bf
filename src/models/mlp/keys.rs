//! The keys of `kind = "mlp"`. The defaults are scikit-learn's.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Activation, Mlp, Optimizer};
use crate::error::Mistake;
use crate::keys::{Choices, Grid, Parameter, all_used, count, number, table, words};
use crate::models::family::Family;
use crate::models::{Keys, Settings};

table! {
    MlpKeys {
        /// The sizes of a network's hidden layers; a list of lists is a grid. Default: [100].
        hidden: Choices<Layers>,
        /// Default: "relu".
        activation: Choices<Activation>,
        /// Adds this times half the squared weights to the mean loss; a grid. Default: 0.
        weight_decay: Grid,
        /// The share of hidden units dropped in training; a grid. Default: 0.
        dropout: Grid,
        /// Default: "adam".
        optimizer: Choices<Optimizer>,
        /// A grid. Default: 0.001.
        learning_rate: Grid,
        /// Nesterov's momentum, for "sgd". Default: 0.9.
        momentum: f64,
        /// Rows per step, or "full". Default: 200.
        batch_size: Choices<BatchSize>,
        /// Passes over the rows; a grid. Default: 200.
        epochs: Grid,
    }
}

words! { Full { Full } }

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number of rows, or \"full\"")]
pub enum BatchSize {
    Rows(usize),
    All(Full),
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected the layers' sizes, as in [32, 16]")]
pub enum Layers {
    One(usize),
    Many(Vec<usize>),
}

impl Layers {
    fn sizes(&self) -> Vec<usize> {
        match self {
            Self::One(size) => vec![*size],
            Self::Many(sizes) => sizes.clone(),
        }
    }
}

static PARAMETERS: [Parameter; 8] = [
    Parameter::choice::<Layers>("hidden").always_shown(),
    Parameter::choice::<Activation>("activation"),
    Parameter::real("weight_decay", 0.0, 1e6).higher_is_simpler(),
    Parameter::real("dropout", 0.0, 0.99).higher_is_simpler(),
    Parameter::choice::<Optimizer>("optimizer"),
    Parameter::real("learning_rate", 1e-12, 1e6),
    Parameter::choice::<BatchSize>("batch_size"),
    Parameter::whole("epochs", 1.0, 1e7).path().lower_is_simpler(),
];

impl Keys for MlpKeys {
    fn parameters(&self) -> &'static [Parameter] {
        &PARAMETERS
    }

    fn fill(&mut self, _: &[String]) -> Result<(), Mistake> {
        let given = self.clone();
        for layers in &mut self.hidden.get_or_insert(Choices::one(Layers::One(100))).0 {
            *layers = Layers::Many(layers.sizes());
            count("hidden", layers.sizes().len(), 0, 100)
                .map_err(|mistake| Mistake { message: "a network has too many layers".into(), ..mistake })?;
            layers.sizes().into_iter().try_for_each(|size| count("hidden", size, 1, 1_000_000).map(drop))?;
        }
        for size in &self.batch_size.get_or_insert(Choices::one(BatchSize::Rows(200))).0 {
            if let &BatchSize::Rows(rows) = size {
                count("batch_size", rows, 1, 1_000_000_000)?;
            }
        }
        self.activation.get_or_insert_default();
        self.weight_decay.get_or_insert(Grid::one(0.0));
        self.dropout.get_or_insert(Grid::one(0.0));
        self.learning_rate.get_or_insert(Grid::one(1e-3));
        self.epochs.get_or_insert(Grid::one(200.0));
        let has_momentum = self.optimizer.get_or_insert_default().0.contains(&Optimizer::Sgd);
        self.momentum = has_momentum
            .then(|| number("momentum", given.momentum.unwrap_or(0.9), 0.0, 0.9999))
            .transpose()?;
        all_used(&given, self, "with `optimizer = \"adam\"`", |_| Some("set `optimizer = \"sgd\"`"))
    }

    fn family(&self, settings: &Settings<'_>) -> Box<dyn Family> {
        Box::new(Mlp {
            hidden: settings.get("hidden").unwrap_or_default(),
            activation: settings.get("activation").unwrap_or_default(),
            weight_decay: settings.get("weight_decay").unwrap_or_default(),
            dropout: settings.get("dropout").unwrap_or_default(),
            optimizer: settings.get("optimizer").unwrap_or_default(),
            learning_rate: settings.get("learning_rate").unwrap_or_default(),
            momentum: self.momentum.unwrap_or_default(),
            batch_size: settings.get("batch_size").unwrap_or(u32::MAX as usize),
            scale: settings.scale,
            seed: settings.seed,
        })
    }

    fn counterpart(&self, foreign: &str) -> Option<&'static str> {
        match foreign {
            "alpha" => Some("weight_decay"),
            "solver" => Some("optimizer"),
            _ => None,
        }
    }
}
