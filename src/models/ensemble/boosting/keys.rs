//! The keys of `kind = "boosting"`.

use super::Boosting;
use crate::error::Mistake;
use crate::keys::{Choices, Grid, Parameter, all_used, spelling, table};
use crate::models::ensemble::feature_count::{FeatureCount, FeatureCounts, MAX_FEATURES, Word};
use crate::models::ensemble::{MAX_DEPTH, MIN_SAMPLES_LEAF, TREES};
use crate::models::family::Family;
use crate::models::loss::{self, LossChoice, LossKind};
use crate::models::{Keys, Settings};

table! {
    BoostingKeys {
        /// How many trees; a grid. Default: "auto".
        trees: Grid,
        /// The share of each tree's step that is taken; a grid. Default: 0.1.
        learning_rate: Grid,
        /// The most leaves in a tree; a grid. Default: 10, unless there is a `max_depth`.
        max_leaves: Grid,
        /// A grid. Default: no limit.
        max_depth: Grid,
        /// The fewest rows in a leaf; a grid.
        min_samples_leaf: Grid,
        /// The share of the rows that each tree is grown on; a grid. Default: 1.
        subsample: Grid,
        /// How many terms each split chooses among; a grid. Default: "all".
        max_features: FeatureCounts,
        /// The weight of an L2 penalty on the leaves' values; a grid. Default: 0.
        leaf_penalty: Grid,
        /// Default: "squared", or the log loss for classes.
        loss: LossKind,
        /// Of a Tweedie loss; a grid.
        power: Grid,
        /// Of a negative binomial loss; a grid.
        theta: Grid,
        /// Of Huber's loss; a grid.
        delta: Grid,
        /// The quantile to fit; a list gives a model for each.
        quantile: Grid,
    }
}

/// A tree's sets of levels are numbered in 16 bits.
const MOST_LEAVES: usize = 65_536;

static PARAMETERS: &[Parameter] = &[
    TREES,
    Parameter::real("learning_rate", 1e-4, 1.0).lower_is_simpler(),
    Parameter::whole("max_leaves", 2.0, MOST_LEAVES as f64).lower_is_simpler(),
    MAX_DEPTH,
    MIN_SAMPLES_LEAF,
    Parameter::real("subsample", 1e-3, 1.0),
    MAX_FEATURES,
    Parameter::real("leaf_penalty", 0.0, 1e100).higher_is_simpler(),
    loss::POWER,
    loss::THETA,
    loss::DELTA,
    loss::QUANTILE,
];

impl Keys for BoostingKeys {
    fn parameters(&self) -> &'static [Parameter] {
        PARAMETERS
    }

    fn fill(&mut self, _: &[String]) -> Result<(), Mistake> {
        let (given, kind) = (self.clone(), self.loss.unwrap_or(LossKind::Squared));
        self.trees.get_or_insert(Grid::Auto);
        self.max_features.get_or_insert(FeatureCounts(Choices::one(FeatureCount::Word(Word::All))));
        if self.max_depth.is_none() {
            self.max_leaves.get_or_insert(Grid::one(10.0));
        }
        let usual = [
            (&mut self.learning_rate, 0.1),
            (&mut self.min_samples_leaf, 5.0),
            (&mut self.subsample, 1.0),
            (&mut self.leaf_penalty, 0.0),
        ];
        usual.into_iter().for_each(|(key, value)| _ = key.get_or_insert(Grid::one(value)));
        kind.fill_settings([&mut self.power, &mut self.theta, &mut self.delta, &mut self.quantile]);
        all_used(&given, self, &format!("with `loss = \"{}\"`", spelling(&kind)), loss::owner_of)
    }

    fn family(&self, settings: &Settings<'_>) -> Box<dyn Family> {
        let filled = "every key has been filled in";
        Box::new(Boosting {
            loss: self.loss.map(|kind| LossChoice::new(kind, settings)),
            most_rounds: settings.largest,
            learning_rate: settings.get("learning_rate").expect(filled),
            max_leaves: settings.get("max_leaves").unwrap_or(MOST_LEAVES),
            max_depth: settings.get("max_depth").unwrap_or(usize::MAX),
            min_samples_leaf: settings.get("min_samples_leaf").expect(filled),
            subsample: settings.get("subsample").expect(filled),
            max_features: settings.get("max_features").expect(filled),
            leaf_penalty: settings.get("leaf_penalty").expect(filled),
            seed: settings.seed,
        })
    }

    fn default_name(&self) -> Option<String> {
        self.loss
            .filter(|&kind| kind != LossKind::Squared)
            .map(|kind| format!("{}-boosting", spelling(&kind).replace('_', "-")))
    }

    fn automatic_key(&self) -> Option<&'static str> {
        matches!(self.trees, Some(Grid::Auto)).then_some("trees")
    }

    fn untunable_key(&self) -> Option<&'static str> {
        loss::untunable_key(&self.quantile)
    }
}
