//! Random forests (Breiman 2001).

mod grow;

use std::sync::Arc;

use rayon::prelude::*;

use self::grow::{Grower, Sample};
use super::binning::{self, Binning};
use super::feature_count::{FeatureCount, FeatureCounts, MAX_FEATURES, Word};
use super::tree::Tree;
use super::{Combination, Ensemble, MAX_DEPTH, MIN_SAMPLES_LEAF, TREES};
use crate::error::Mistake;
use crate::keys::{Grid, Parameter, table};
use crate::linalg::{dot, normalise, sum};
use crate::models::family::{Family, Shape};
use crate::models::job::{Job, Outcome, TrainingRows, Work, fit_separately};
use crate::models::{Fitted, Keys, Settings};
use crate::random::stream;

const USUAL_TREES: f64 = 300.0;
const USUAL_LEAF: usize = 2;

table! {
    ForestKeys {
        /// How many trees; a grid. Default: 300 in a forest, and "auto" in boosting.
        trees: Grid,
        /// How many terms each split chooses among: a count, a share, "sqrt", "third" or "all"; a grid.
        max_features: FeatureCounts,
        /// The fewest drawn rows in a leaf; a grid.
        min_samples_leaf: Grid,
        /// A grid. Default: no limit.
        max_depth: Grid,
    }
}

impl Keys for ForestKeys {
    fn parameters(&self) -> &'static [Parameter] {
        const { &[TREES, MAX_FEATURES, MIN_SAMPLES_LEAF, MAX_DEPTH] }
    }

    fn fill(&mut self, _: &[String]) -> Result<(), Mistake> {
        self.trees.get_or_insert(Grid::one(USUAL_TREES));
        self.min_samples_leaf.get_or_insert(Grid::one(USUAL_LEAF as f64));
        Ok(())
    }

    fn family(&self, settings: &Settings<'_>) -> Box<dyn Family> {
        Box::new(Forest {
            most_trees: settings.largest.unwrap_or(USUAL_TREES),
            max_features: settings.get("max_features"),
            min_samples_leaf: settings.get("min_samples_leaf").unwrap_or(USUAL_LEAF),
            max_depth: settings.get("max_depth").unwrap_or(usize::MAX),
            seed: settings.seed,
        })
    }
}

#[derive(Debug)]
struct Forest {
    most_trees: f64,
    /// By default the task decides.
    max_features: Option<FeatureCount>,
    min_samples_leaf: usize,
    max_depth: usize,
    seed: u64,
}

impl Forest {
    fn tried_terms(&self, shape: &Shape<'_>) -> usize {
        let usual = if shape.data.classes().is_some() { Word::Sqrt } else { Word::Third };
        self.max_features.unwrap_or(FeatureCount::Word(usual)).of(shape.width())
    }

    /// About how many leaves a tree has.
    fn leaves(&self, shape: &Shape<'_>) -> usize {
        (2 * shape.splits.rows() / (3 * self.min_samples_leaf)).min(1 << self.max_depth.min(40)) + 1
    }

    fn grow<const HAS_CLASSES: bool>(
        &self,
        sample: &Sample,
        tried_terms: usize,
        trees: usize,
    ) -> Vec<Arc<Tree>> {
        let grower = || Grower::<HAS_CLASSES>::new(self, sample, tried_terms);
        let indices = (0..trees).into_par_iter().with_max_len(8);
        indices
            .map_init(grower, |grower, index| grower.grow(&mut stream(self.seed, "forest", index)))
            .collect()
    }

    /// The numbers of `trees` rise.
    fn fit(&self, training: &TrainingRows<'_>, trees: &[f64]) -> Outcome {
        let mut response = training.response();
        let binning =
            Binning::learn(training, &response, binning::Needs { rows_per_bin: 1, keeps_level_order: true });
        let mut start = training.class_weights();
        normalise(&mut start);
        let combination = if start.is_empty() { Combination::Mean } else { Combination::Vote };
        if start.is_empty() {
            // A target that is far from zero would cost the sums their digits.
            start.push(dot(&response.targets, &response.weights) / sum(&response.weights));
            response.targets.iter_mut().for_each(|target| *target -= start[0]);
        } else if start.len() == 2 {
            start.remove(0);
        }
        let sample = Sample::new(binning.apply(training.work.design, &training.rows), response, start.len());
        let (tried, count) = (self.tried_terms(&training.work.shape), trees[trees.len() - 1] as usize);
        let grown = if start.len() > 1 {
            self.grow::<true>(&sample, tried, count)
        } else {
            self.grow::<false>(&sample, tried, count)
        };
        Ensemble { binning: Arc::new(binning), combination, start, trees_per_round: 1, trees: grown }.outcome(
            training,
            trees,
            Fitted::Forest,
        )
    }
}

impl Family for Forest {
    fn takes_levels(&self) -> bool {
        true
    }

    fn largest_term(&self) -> f64 {
        f64::MAX
    }

    /// The kept trees stand twice more: in the cache's file and in the stored model.
    fn bytes(&self, shape: &Shape<'_>, fits: usize) -> usize {
        fits * (binning::bytes(shape) + 100 * shape.splits.rows())
            + (fits + 2) * 60 * self.leaves(shape) * self.most_trees as usize
    }

    fn cost(&self, shape: &Shape<'_>, _: f64) -> f64 {
        let visits = shape.splits.rows() as f64 * (self.leaves(shape) as f64).log2();
        let classes = if shape.outputs() > 2 { 1.0 + shape.outputs() as f64 / 5.0 } else { 1.0 };
        self.most_trees * visits * (90.0 + 28.0 * self.tried_terms(shape) as f64 * classes)
    }

    fn job<'a>(&'a self, work: Work<'a>) -> Box<dyn Job + 'a> {
        fit_separately(work, |training, trees| self.fit(training, trees))
    }
}
