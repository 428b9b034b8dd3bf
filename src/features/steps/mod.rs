//! The steps that turn a row's cells into its terms. This file lists them, in order.

mod components;
mod impute;
mod monomials;
mod pool;
mod products;
mod transforms;
mod yeo_johnson;

use std::any::Any;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::components::{Components, Rotation};
use self::impute::Impute;
use self::monomials::Monomials;
use self::pool::Pool;
use self::products::Products;
use self::transforms::Transforms;
use super::encoder::Encoder;
use super::spline::Spline;
use super::{ColumnTransform, Terms};
use crate::data::{Column, Dataset};
use crate::error::Mistake;
use crate::linalg::{Matrix, indices_where};

/// The steps that change a row's cells, before they are encoded as terms. They add none.
pub(super) fn on_cells(
    terms: &Terms,
    columns: &[Column],
    transformed: &[(usize, ColumnTransform)],
) -> Vec<Box<dyn Step>> {
    let mut steps: Vec<Box<dyn Step>> =
        vec![Box::new(Impute { columns: columns.len(), spares_indicated: terms.keeps_levels })];
    let pooled = indices_where(columns.len(), |j| terms.pools(&columns[j]));
    if let Some(fewest_rows) = terms.min_level.filter(|_| !pooled.is_empty()) {
        steps.push(Box::new(Pool { columns: pooled, fewest_rows }));
    }
    if !transformed.is_empty() {
        steps.push(Box::new(Transforms(transformed.to_vec())));
    }
    steps
}

/// The steps that follow the `encoder`, and may add terms. A row stays sparse only if there are none.
pub(super) fn on_terms(
    terms: &Terms,
    columns: &[Column],
    encoder: &Encoder,
) -> Result<Vec<Box<dyn Step>>, Mistake> {
    let mut steps: Vec<Box<dyn Step>> = vec![
        Box::new(Monomials::new(terms, columns, encoder)?),
        Box::new(Products::new(&terms.products, columns, encoder)?),
    ];
    steps.retain(|step| step.added() > 0);
    if let Some((count, scale)) = terms.pca {
        let terms = encoder.width() + steps.iter().map(|step| step.added()).sum::<usize>();
        if count > terms {
            let message = format!("`pca` asks for {count} components, but there are only {terms} terms");
            return Err(Mistake::new(message, format!("ask for at most {terms}")).at("pca"));
        }
        steps.push(Box::new(Components { terms, count, scale }));
    }
    Ok(steps)
}

/// What the steps have learnt from some training rows. Stored models keep it, and get a new field's default.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Learnt {
    /// The value that stands for a missing one, by column. Empty if nothing is imputed.
    fills: Vec<f64>,
    /// The columns whose first level no training row has, each with the level that takes its
    /// place as the reference.
    pub(super) references: Vec<(usize, usize)>,
    /// By column and level, whether it has enough rows not to be pooled.
    common_levels: Vec<Vec<bool>>,
    /// Of each column under Yeo and Johnson's transform.
    powers: Vec<f64>,
    pub(super) splines: Vec<Spline>,
    rotation: Rotation,
}

/// The rows that a step learns from, as the steps before it leave them.
pub(super) struct TrainingData<'a> {
    pub data: &'a Dataset,
    /// Whether the step must also cope with what only new data may have.
    pub for_new_data: bool,
    /// Listed only if some step asks.
    pub rows: &'a dyn Fn() -> &'a [u32],
    /// Gives some cells or terms of every training row.
    pub columns: &'a dyn Fn(&[usize]) -> Matrix,
}

impl TrainingData<'_> {
    fn weights(&self) -> Vec<f64> {
        (self.rows)().iter().map(|&row| self.data.weight(row)).collect()
    }

    /// What `learn(column, values, weights)` makes of each of some `columns`.
    pub fn each_column<T: Send>(
        &self,
        columns: &[usize],
        learn: impl Fn(usize, Vec<f64>, &[f64]) -> T + Sync,
    ) -> Vec<T> {
        const MOST_CELLS: usize = 1 << 22;
        if columns.is_empty() {
            return Vec::new();
        }
        let (weights, mut learnt) = (self.weights(), Vec::new());
        for few in columns.chunks(MOST_CELLS.div_ceil(weights.len())) {
            let values = (self.columns)(few);
            let each = few.par_iter().enumerate().with_min_len(1 + 4000 / weights.len());
            learnt.par_extend(each.map(|(k, &j)| learn(j, values.col(k).to_vec(), &weights)));
        }
        learnt
    }
}

/// All that some terms are made from, given each term's `sources`.
fn sources_of(terms: &[usize], sources: &[Vec<usize>]) -> Vec<usize> {
    let mut all: Vec<usize> = terms.iter().flat_map(|&term| &sources[term]).copied().collect();
    all.sort_unstable();
    all.dedup();
    all
}

pub(super) trait Step: Comparable + Send + Sync {
    /// Rewrites a row in place. The last [`added`](Self::added) entries are for it to fill.
    fn apply(&self, learnt: &Learnt, row: &mut [f64]);

    /// How many terms it appends.
    fn added(&self) -> usize {
        0
    }

    /// The most of those that one row can make non-zero.
    fn most_nonzero(&self) -> usize {
        self.added()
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
