//! What a family says about its keys in a `[[model]]`.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::family::Family;
use crate::error::Mistake;
use crate::features::Scale;
use crate::keys::{Parameter, Params, chosen};

/// A kind's own keys, as a [`table!`](crate::keys::table) declares them.
pub trait Keys: AsTable {
    /// Those that take a grid.
    fn parameters(&self) -> &'static [Parameter] {
        &[]
    }

    /// Checks the keys and fills in their defaults. `each` is the entry's key of that name.
    fn fill(&mut self, _each: &[String]) -> Result<(), Mistake> {
        Ok(())
    }

    /// The family for one path of the filled entry.
    fn family(&self, settings: &Settings<'_>) -> Box<dyn Family>;

    /// Removes the filled keys that the config hash leaves out: a key that is added to a released kind
    /// must go here at its default, so that older hashes stay as they are.
    fn drop_from_hash(&mut self) {}

    /// For an entry without a `name`, if the kind's name is not enough.
    fn default_name(&self) -> Option<String> {
        None
    }

    /// The path's key, if the filled entry leaves its values to [`Job::automatic`](super::job::Job).
    fn automatic_key(&self) -> Option<&'static str> {
        None
    }

    /// A key with several values that no score can choose among, so that each is a model of its own.
    fn untunable_key(&self) -> Option<&'static str> {
        None
    }

    /// Rounds of finer values around the best.
    fn refine(&self) -> usize {
        0
    }

    /// Whether the model sees any terms, and so takes `features` and `each`.
    fn has_terms(&self) -> bool {
        true
    }

    /// The file that holds the model's predictions, if another tool has made them.
    fn predictions_file(&self) -> Option<&str> {
        None
    }

    /// False for a key of the table that belongs to another kind, where two kinds share a table.
    fn takes(&self, _key: &str) -> bool {
        true
    }

    /// This kind's own key for what other kinds call `foreign`.
    fn counterpart(&self, _foreign: &str) -> Option<&'static str> {
        None
    }
}

pub trait AsTable {
    fn as_table(&self) -> toml::Table;
}

impl<T: Serialize> AsTable for T {
    fn as_table(&self) -> toml::Table {
        toml::Table::try_from(self).expect("keys that were read from TOML can be written to it")
    }
}

/// What is fixed along one path.
pub struct Settings<'a> {
    /// One value of each grid key but the path's and the derived one.
    pub params: &'a Params,
    /// The keys of which the model has several values.
    pub tuned: &'a [&'static str],
    /// The largest of the values that the spec lists for the path's key.
    pub largest: Option<f64>,
    pub scale: Scale,
    pub seed: u64,
}

impl Settings<'_> {
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        self.params.iter().find(|(known, _)| *known == key).and_then(|(_, value)| chosen(value))
    }
}
