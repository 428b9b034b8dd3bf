//! Describes a key that takes a grid.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Choices, Domain, Grid};
use crate::error::Mistake;
use crate::value::Value;

/// How a job covers a hyper-parameter's values. Grids are crossed in this order, outermost first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// A number. Each value gets a path of its own.
    Setting,
    /// One job fits all its values, as it does a lasso's alphas. An entry has at most one such key.
    Path,
    /// Its values are derived from each fit of the path, as a tree's prunings are. At most one, too.
    Derived,
    /// Not a number. Each value gets a path of its own.
    Choice,
}

/// Lists the values that a spec gives a key.
type ChoiceReader = fn(&toml::Value, &str) -> Result<Vec<Value>, Mistake>;

#[derive(Debug)]
pub struct Parameter {
    pub domain: Domain,
    pub role: Role,
    /// For a choice. Only its type can tell a list of values from one value that is a list.
    pub choices: Option<ChoiceReader>,
    /// 1 if higher values regularise more, −1 if lower ones do, else 0.
    pub direction: f64,
    /// With `"auto"`, its grid is the whole numbers up to this, and grows while the last is the best.
    grows_from: Option<usize>,
    /// Whether the summary shows it even where it was not tuned.
    pub is_always_shown: bool,
}

impl Parameter {
    pub const fn real(key: &'static str, lowest: f64, highest: f64) -> Self {
        let domain = Domain { key, lowest, highest, whole: false };
        Self {
            domain,
            role: Role::Setting,
            choices: None,
            direction: 0.0,
            grows_from: None,
            is_always_shown: false,
        }
    }

    pub const fn whole(key: &'static str, lowest: f64, highest: f64) -> Self {
        Self { domain: Domain { key, lowest, highest, whole: true }, ..Self::real(key, lowest, highest) }
    }

    pub const fn choice<T: DeserializeOwned + Serialize>(key: &'static str) -> Self {
        let read: ChoiceReader = |written, key| {
            Choices::<T>::deserialize(written.clone()).expect("the kind has read this key").values(key)
        };
        Self { role: Role::Choice, choices: Some(read), ..Self::real(key, 0.0, 0.0) }
    }

    pub const fn path(self) -> Self {
        Self { role: Role::Path, ..self }
    }

    pub const fn derived(self) -> Self {
        Self { role: Role::Derived, ..self }
    }

    pub const fn higher_is_simpler(self) -> Self {
        Self { direction: 1.0, ..self }
    }

    pub const fn lower_is_simpler(self) -> Self {
        Self { direction: -1.0, ..self }
    }

    pub const fn growing_from(self, last: usize) -> Self {
        Self { grows_from: Some(last), ..self }
    }

    pub const fn always_shown(self) -> Self {
        Self { is_always_shown: true, ..self }
    }

    pub fn key(&self) -> &'static str {
        self.domain.key
    }

    pub fn value(&self, number: f64) -> Value {
        if self.domain.whole { Value::Integer(number as i64) } else { number.into() }
    }

    /// What `"auto"` starts from, if the grid grows.
    pub fn starting_grid(&self) -> Option<Grid> {
        self.grows_from.map(Grid::up_to)
    }

    /// Of a key whose grid grows. Under `each`, every value is a model of its own, so it cannot.
    pub fn default_grid(&self, each: &[String]) -> Option<Grid> {
        if each.iter().any(|listed| listed == self.key()) { self.starting_grid() } else { Some(Grid::Auto) }
    }
}
