//! The steps that turn a row's cells into its terms. This file lists them, in order.

mod impute;
mod monomials;

use std::any::Any;

use serde::{Deserialize, Serialize};

use self::impute::Impute;
use self::monomials::Monomials;
use super::Terms;
use super::indicators::Indicators;
use crate::data::{Column, Dataset};
use crate::error::Mistake;

/// The steps that change a row's cells, before categories become indicators. They add none.
pub(super) fn on_cells(_: &Terms, columns: &[Column]) -> Result<Vec<Box<dyn Step>>, Mistake> {
    Ok(vec![Box::new(Impute { columns: columns.len() })])
}

/// The steps that follow the `indicators`, and may add terms. A row stays sparse only if there are none.
pub(super) fn on_terms(
    terms: &Terms,
    columns: &[Column],
    indicators: &Indicators,
) -> Result<Vec<Box<dyn Step>>, Mistake> {
    let mut steps: Vec<Box<dyn Step>> = Vec::new();
    let monomials = Monomials::new(terms, columns, indicators)?;
    if monomials.added() > 0 {
        steps.push(Box::new(monomials));
    }
    Ok(steps)
}

/// What the steps have learnt from some training rows. Stored models keep it, so a new field needs
/// `#[serde(default)]`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Learnt {
    /// The value that stands for a missing one, by column. Empty if nothing is imputed.
    fills: Vec<f64>,
    /// The columns whose first level no training row has, each with the level that takes its
    /// place as the reference.
    pub(super) references: Vec<(usize, usize)>,
}

/// The rows that a step learns from, as the steps before it leave them.
pub(super) struct TrainingData<'a> {
    pub data: &'a Dataset,
    /// Whether the step must also cope with what only new data may have.
    pub for_new_data: bool,
    /// Gives one cell or term of every training row, each with the row's weight.
    pub column: &'a dyn Fn(usize) -> Vec<(f64, f64)>,
}

pub(super) trait Step: Comparable + Send + Sync {
    /// Rewrites a row in place. The last [`added`](Self::added) entries are for it to fill.
    fn apply(&self, learnt: &Learnt, row: &mut [f64]);

    /// How many terms it appends.
    fn added(&self) -> usize {
        0
    }

    /// Renames what it changes, and names what it appends.
    fn name(&self, _names: &mut Vec<String>) {}

    /// Lists what each term that it appends is made from, given the same for the earlier ones.
    fn trace(&self, _sources: &mut Vec<Vec<usize>>) {}

    /// Does to bounds on the entries' absolute values what `apply` does to the entries.
    fn bound(&self, _magnitudes: &mut [f64]) {}

    /// Writes the step's own field of `learnt`.
    fn learn(&self, _: &TrainingData<'_>, _learnt: &mut Learnt) {}

    /// Whether folds of this data may learn different things.
    fn learns(&self, _: &Dataset) -> bool {
        false
    }

    /// Whether `apply` would change nothing, which spares a copy of each row.
    fn is_idle(&self, _: &Learnt) -> bool {
        false
    }

    /// False if what was stored for it has been damaged.
    fn is_intact(&self, _: &Learnt) -> bool {
        true
    }
}

/// Models whose steps are equal share a design.
pub(super) trait Comparable: Any {
    fn equals(&self, other: &dyn Any) -> bool;
}

impl<T: PartialEq + Any> Comparable for T {
    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }
}

impl PartialEq for dyn Step {
    fn eq(&self, other: &Self) -> bool {
        self.equals(other)
    }
}
