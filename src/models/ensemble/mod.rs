//! Forests and boosted trees. Both grow trees on binned terms, and one run gives every number of trees.

mod binning;
pub mod boosting;
mod feature_count;
pub mod forest;
mod level_order;
mod packed;
mod tree;

use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::binning::Binning;
use self::tree::Tree;
use super::job::{Outcome, TrainingRows, in_chunks};
use super::{Fitted, Predict};
use crate::features::Design;
use crate::keys::Parameter;
use crate::linalg::{exp, softmax, vectorised};

/// Rows whose bins and sums stay in the cache while all trees pass.
const AT_ONCE: usize = 2048;

const TREES: Parameter = Parameter::whole("trees", 1.0, 1e5).path().lower_is_simpler().always_shown();
const MIN_SAMPLES_LEAF: Parameter = Parameter::whole("min_samples_leaf", 1.0, 1e9).higher_is_simpler();
const MAX_DEPTH: Parameter = Parameter::whole("max_depth", 1.0, 1e6).lower_is_simpler();

/// How the sum of a row's leaves becomes its prediction.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum Combination {
    /// The start plus the leaves' mean.
    Mean,
    /// The mean of the leaves and the start, which keeps every probability above 0.
    Vote,
    /// The start and the row's offset plus the sum.
    Sum,
    /// The same, as the logarithm of the prediction.
    LogSum,
    /// The same, as the log odds or the classes' scores.
    LogitSum,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Ensemble {
    binning: Arc<Binning>,
    combination: Combination,
    /// By output. Two classes have one output, which is about the second.
    start: Vec<f64>,
    /// In each round: one, or in boosting one for each output.
    trees_per_round: usize,
    #[serde(with = "packed")]
    trees: Vec<Arc<Tree>>,
}

impl Ensemble {
    fn rounds(&self) -> usize {
        self.trees.len() / self.trees_per_round
    }

    fn has_two_classes(&self) -> bool {
        self.start.len() == 1 && matches!(self.combination, Combination::Vote | Combination::LogitSum)
    }

    /// The results of the first so many `rounds`, for each of some rising numbers.
    fn outcome(&self, training: &TrainingRows<'_>, rounds: &[f64], fitted: fn(Self) -> Fitted) -> Outcome {
        let design = training.work.design;
        let predict = |positions: &[u32], found: &mut dyn FnMut(&[f64])| {
            let mut parts: Vec<Progress<'_>> =
                positions.par_chunks(AT_ONCE).map(|own| Progress::new(self, design, own)).collect();
            for &count in rounds {
                found(
                    &parts.par_iter_mut().map(|part| part.after(count as usize)).collect::<Vec<_>>().concat(),
                );
            }
        };
        let first = |&count: &f64| {
            let trees = self.trees[..count as usize * self.trees_per_round].to_vec();
            fitted(Self { binning: self.binning.clone(), start: self.start.clone(), trees, ..*self })
        };
        training.outcome(predict, || rounds.iter().map(first).collect())
    }
}

/// Some rows on their way through the trees.
struct Progress<'a> {
    ensemble: &'a Ensemble,
    bins: binning::Binned,
    offsets: Vec<f64>,
    /// Row after row, over the trees that are `done`.
    sums: Vec<f64>,
    done: usize,
}

impl<'a> Progress<'a> {
    fn new(ensemble: &'a Ensemble, design: &Design<'_>, positions: &[u32]) -> Self {
        let (offsets, sums) = (
            positions.iter().map(|&own| design.offset(own)).collect(),
            vec![0.0; positions.len() * ensemble.start.len()],
        );
        Self { ensemble, bins: ensemble.binning.apply(design, positions), offsets, sums, done: 0 }
    }

    /// Their predictions after so many rounds, which must be no fewer than last time.
    fn after(&mut self, rounds: usize) -> Vec<f64> {
        let Ensemble { combination, start, trees, trees_per_round, .. } = self.ensemble;
        let (sums, outputs) = (&mut self.sums[..], start.len());
        for tree in &trees[std::mem::replace(&mut self.done, rounds * trees_per_round)..self.done] {
            crate::cancel::checkpoint();
            tree.visit_leaves(&self.bins, |row, output, value| sums[row * outputs + output] += value);
        }
        let (mut values, count) = (self.sums.clone(), rounds as f64);
        for (own, offset) in values.chunks_mut(start.len()).zip(&self.offsets) {
            for (sum, start) in own.iter_mut().zip(start) {
                *sum = match combination {
                    Combination::Mean => start + *sum / count,
                    Combination::Vote => (start + *sum) / (count + 1.0),
                    _ => start + offset + *sum,
                };
            }
        }
        match combination {
            Combination::LogSum => vectorised!(for value in &mut values {
                *value = exp(*value);
            }),
            Combination::LogitSum if start.len() > 1 => values.chunks_mut(start.len()).for_each(softmax),
            Combination::LogitSum => {
                let mut pairs = vec![[0.0; 2]; values.len()];
                vectorised!(for (pair, &value) in pairs.iter_mut().zip(&values) {
                    let odds = exp(value);
                    *pair = [1.0 / (1.0 + odds), odds / (1.0 + odds)];
                });
                return pairs.into_flattened();
            }
            Combination::Vote if start.len() == 1 => {
                return values.into_iter().flat_map(|share| [1.0 - share, share]).collect();
            }
            _ => {}
        }
        values
    }
}

impl Predict for Ensemble {
    fn predict(&self, design: &Design<'_>, positions: &[u32]) -> Vec<f64> {
        in_chunks(positions, AT_ONCE, |own| Progress::new(self, design, own).after(self.rounds()))
    }

    fn is_intact(&self, width: usize, outputs: usize) -> bool {
        let own = self.start.len();
        (if self.has_two_classes() { 2 } else { own }) == outputs
            && (1..=self.trees.len()).contains(&self.trees_per_round)
            && self.binning.is_intact(width)
            && self.trees.iter().all(|tree| tree.is_intact(width, own))
    }
}
