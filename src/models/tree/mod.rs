//! Classification and regression trees. One grown tree gives every depth and pruning level.

mod grow;
mod impurity;
mod keys;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::grow::Grown;
use self::impurity::{Deviations, Mixture, Poisson, Squares};
pub use self::keys::TreeKeys;
use super::family::{Family, Shape};
use super::job::{Job, Outcome, TrainingRows, Work, fit_separately, in_chunks};
use super::{Fitted, Predict};
use crate::data::Task;
use crate::error::Mistake;
use crate::features::{Design, Scratch};

/// The automatic grid runs from 1 to this, before it grows.
const DEEPEST_DEFAULT: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Criterion {
    #[serde(alias = "friedman_mse")]
    SquaredError,
    AbsoluteError,
    Poisson,
    Gini,
    #[serde(alias = "log_loss")]
    Entropy,
}

#[derive(Debug)]
struct Tree {
    /// By default the task decides.
    pub criterion: Option<Criterion>,
    pub min_samples_split: usize,
    pub min_samples_leaf: usize,
}

/// Rows with a value up to the threshold go to the next node, and the others to `right`, which is
/// 0 in a leaf.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
struct Node {
    term: usize,
    threshold: f64,
    right: usize,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Pruned {
    nodes: Vec<Node>,
    /// Each node's prediction, or its classes' shares.
    values: Vec<f64>,
}

impl Family for Tree {
    fn suits(&self, task: Task) -> bool {
        self.criterion.is_none_or(|criterion| {
            matches!(criterion, Criterion::Gini | Criterion::Entropy) == (task == Task::Classification)
        })
    }

    fn check(&self, shape: &Shape<'_>, _: &[f64]) -> Result<(), Mistake> {
        match self.criterion == Some(Criterion::Poisson)
            && (0..shape.data.rows() as u32).any(|row| shape.data.target(row) < 0.0)
        {
            true => Err(Mistake::new(
                "the Poisson criterion needs a target that is never negative",
                "use \"squared_error\"",
            )
            .at("criterion")),
            false => Ok(()),
        }
    }

    fn largest_term(&self) -> f64 {
        f64::MAX
    }

    fn values_after(&self, _: &Shape<'_>, last: f64) -> Vec<f64> {
        (1..=DEEPEST_DEFAULT).map(|step| last + step as f64).collect()
    }

    /// Each node holds a prediction, in the grown tree and in each kept depth.
    fn bytes(&self, shape: &Shape<'_>, fits: usize) -> usize {
        let nodes = shape.splits.rows().min(2 << DEEPEST_DEFAULT);
        fits * (24 * shape.cells() + 300 * shape.splits.rows()) + 8 * (fits + 2) * nodes * shape.outputs()
    }

    fn cost(&self, shape: &Shape<'_>, _: f64) -> f64 {
        2000.0 * shape.cells() as f64
    }

    fn job<'a>(&'a self, work: Work<'a>) -> Box<dyn Job + 'a> {
        fit_separately(work, |training, depths| self.fit(training, depths))
    }
}

impl Tree {
    /// `depths` rise. A path without any has the one value 0, for no limit.
    fn fit(&self, training: &TrainingRows<'_>, depths: &[f64]) -> Outcome {
        let depths: Vec<usize> =
            depths.iter().map(|&depth| if depth == 0.0 { usize::MAX } else { depth as usize }).collect();
        let (deepest, classes) = (depths[depths.len() - 1], training.classes().unwrap_or(0));
        let criterion =
            self.criterion.unwrap_or(if classes > 0 { Criterion::Gini } else { Criterion::SquaredError });
        let grown = match criterion {
            Criterion::SquaredError => Grown::new(self, criterion, Squares::default(), training, deepest),
            Criterion::AbsoluteError => Grown::new(self, criterion, Deviations::default(), training, deepest),
            Criterion::Poisson => Grown::new(self, criterion, Poisson::default(), training, deepest),
            Criterion::Gini => Grown::new(self, criterion, Mixture::<false>::new(classes), training, deepest),
            Criterion::Entropy => {
                Grown::new(self, criterion, Mixture::<true>::new(classes), training, deepest)
            }
        };
        let alphas = if training.work.variants.is_empty() { &[0.0] } else { training.work.variants };
        let fits = || {
            depths
                .iter()
                .flat_map(|&depth| alphas.iter().map(move |&alpha| (depth, alpha)))
                .map(|(depth, alpha)| grown.pruned(depth, alpha))
        };
        training.outcome(
            |positions, found| fits().for_each(|fit| found(&fit.predict(training.work.design, positions))),
            || fits().map(Fitted::Tree).collect(),
        )
    }
}

impl Pruned {
    fn outputs(&self) -> usize {
        self.values.len() / self.nodes.len()
    }
}

impl Predict for Pruned {
    fn predict(&self, design: &Design<'_>, positions: &[u32]) -> Vec<f64> {
        in_chunks(positions, 1024, |positions| {
            let (mut predictions, mut scratch, outputs) = (Vec::new(), Scratch::default(), self.outputs());
            for &position in positions {
                let (row, mut index) = (design.row(position, &mut scratch), 0);
                while let Node { term, threshold, right: right @ 1.. } = self.nodes[index] {
                    index = if row[term] <= threshold { index + 1 } else { right };
                }
                predictions.extend(&self.values[index * outputs..][..outputs]);
            }
            predictions
        })
    }

    fn is_intact(&self, width: usize, outputs: usize) -> bool {
        let is_sound = |(index, node): (usize, &Node)| {
            node.right == 0 || (node.term < width && (index + 2..self.nodes.len()).contains(&node.right))
        };
        !self.nodes.is_empty()
            && self.values.len() == outputs * self.nodes.len()
            && self.nodes.iter().enumerate().all(is_sound)
    }
}
