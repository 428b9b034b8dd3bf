//! The keys of `kind = "tree"`.

use super::{Criterion, DEEPEST_DEFAULT, Tree};
use crate::error::Mistake;
use crate::keys::{Choices, Grid, Parameter, table};
use crate::models::family::Family;
use crate::models::{Keys, Settings};

table! {
    TreeKeys {
        /// A grid. Default: "auto", which is 1 to 12 and grows, unless the tree has another limit.
        max_depth: Grid,
        /// The fewest rows that a node needs to be split; a grid. Default: 2.
        min_samples_split: Grid,
        /// The fewest rows in a leaf; a grid. Default: 1.
        min_samples_leaf: Grid,
        /// The cost of a leaf in pruning; a grid. Default: 0.
        ccp_alpha: Grid,
        /// What a tree's splits minimise. Default: "squared_error" or "gini".
        criterion: Choices<Criterion>,
    }
}

const MAX_DEPTH: Parameter = Parameter::whole("max_depth", 1.0, 1e6)
    .path()
    .lower_is_simpler()
    .growing_from(DEEPEST_DEFAULT)
    .always_shown();

static PARAMETERS: [Parameter; 5] = [
    MAX_DEPTH,
    Parameter::whole("min_samples_split", 2.0, 1e9).higher_is_simpler(),
    Parameter::whole("min_samples_leaf", 1.0, 1e9).higher_is_simpler(),
    Parameter::real("ccp_alpha", 0.0, 1e200).derived().higher_is_simpler(),
    Parameter::choice::<Criterion>("criterion"),
];

impl Keys for TreeKeys {
    fn parameters(&self) -> &'static [Parameter] {
        &PARAMETERS
    }

    fn fill(&mut self, each: &[String]) -> Result<(), Mistake> {
        let limits = [&self.max_depth, &self.min_samples_split, &self.min_samples_leaf, &self.ccp_alpha];
        if limits.iter().all(|limit| limit.is_none()) {
            self.max_depth = MAX_DEPTH.default_grid(each);
        }
        Ok(())
    }

    fn family(&self, settings: &Settings<'_>) -> Box<dyn Family> {
        Box::new(Tree {
            criterion: settings.get("criterion"),
            min_samples_split: settings.get("min_samples_split").unwrap_or(2),
            min_samples_leaf: settings.get("min_samples_leaf").unwrap_or(1),
        })
    }
}
