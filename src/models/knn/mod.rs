//! Nearest neighbours. The path runs over `k`, and one search serves all of it.

mod kd_tree;
mod points;
mod scan;

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::kd_tree::KdTree;
use self::points::{Nearest, Neighbour, Points, gather};
use self::scan::Scan;
use super::family::{Family, Job, Outcome, Shape, TrainingSet, Work, lane_by_lane};
use super::{Fitted, Predict};
use crate::error::Mistake;
use crate::features::{Design, Scale, Scaling};

/// The default grid runs from 1 to this.
pub const LARGEST_DEFAULT_K: usize = 30;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Weighting {
    #[default]
    Uniform,
    Distance,
}

#[derive(Clone, Debug, Serialize)]
pub struct Knn {
    pub weighting: Weighting,
    pub scale: Scale,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Neighbours {
    k: usize,
    memory: Arc<Memory>,
}

#[derive(Debug, Deserialize, Serialize)]
struct Memory {
    points: Points,
    targets: Vec<f64>,
    weights: Vec<f64>,
    classes: Option<usize>,
    weighting: Weighting,
    /// Waiting for it is safe: building it never uses the pool.
    #[serde(skip)]
    index: OnceLock<Index>,
}

#[derive(Debug)]
enum Index {
    Tree(KdTree),
    Scan(Scan),
}

impl Family for Knn {
    fn check(&self, shape: &Shape<'_>, ks: &[f64]) -> Result<(), Mistake> {
        let (rows, is_default) =
            (shape.splits.fewest_training_rows(), ks.iter().map(|&k| k as usize).eq(1..=LARGEST_DEFAULT_K));
        match ks.iter().find(|&&k| k as usize > rows && !is_default) {
            Some(k) => Err(Mistake::new(
                format!("`k` cannot be {k} with {rows} training rows"),
                format!("use at most {rows}"),
            )
            .at("k")),
            None => Ok(()),
        }
    }

    fn cost(&self, shape: &Shape<'_>, _: f64) -> f64 {
        shape.cells() as f64 * (20.0 + (shape.splits.rows() / (shape.splits.count() + 1)) as f64)
    }

    fn bytes(&self, shape: &Shape<'_>, fits: usize) -> usize {
        (fits + 2) * (12 * shape.cells() + 100 * shape.splits.rows())
    }

    fn job<'a>(&'a self, work: Work<'a>) -> Box<dyn Job + 'a> {
        lane_by_lane(work, |training, ks| self.fit(training, ks))
    }
}

impl Knn {
    fn fit(&self, training: &TrainingSet<'_>, ks: &[f64]) -> Outcome {
        let (design, rows) = (training.work.design, &training.rows);
        let standardiser = Scaling::of(design, rows, self.scale, true).standardiser();
        let points =
            Points { values: gather(design, rows, &standardiser.terms), standardiser, count: rows.len() };
        let memory = Arc::new(Memory {
            points,
            targets: training.targets(),
            weights: training.weights(),
            classes: training.classes(),
            weighting: self.weighting,
            index: OnceLock::new(),
        });
        let ks: Vec<usize> = ks.iter().map(|&k| rows.len().min(k as usize)).collect();
        training.outcome(
            |positions, found| {
                memory.predict(design, positions, &ks).iter().for_each(|predictions| found(predictions))
            },
            || ks.iter().map(|&k| Fitted::Knn(Neighbours { k, memory: memory.clone() })).collect(),
        )
    }
}

impl Memory {
    /// The predictions for each of the falling `ks`.
    fn predict(&self, design: &Design<'_>, positions: &[u32], ks: &[usize]) -> Vec<Vec<f64>> {
        let (points, dimensions) = (&self.points, self.points.dimensions());
        let index = self.index.get_or_init(|| {
            if dimensions < 16 && points.count >= 200 << dimensions {
                Index::Tree(KdTree::new(points))
            } else {
                Index::Scan(Scan::new(points))
            }
        });
        let of_chunk = |positions: &[u32]| {
            let queries = gather(design, positions, &points.standardiser.terms);
            let mut all: Vec<Nearest> = positions
                .iter()
                .map(|_| Nearest { found: Vec::with_capacity(ks[0]), wanted: ks[0] })
                .collect();
            match index {
                Index::Tree(tree) => all.iter_mut().enumerate().for_each(|(q, nearest)| {
                    tree.search(points, &queries[q * dimensions..][..dimensions], nearest)
                }),
                Index::Scan(scan) => scan.search(points, &queries, &mut all),
            }
            let mut predictions =
                vec![Vec::with_capacity(positions.len() * self.classes.unwrap_or(1)); ks.len()];
            all.iter().for_each(|nearest| self.vote(&nearest.found, ks, &mut predictions));
            predictions
        };
        let chunks: Vec<Vec<Vec<f64>>> = positions.par_chunks(48).map(of_chunk).collect();
        (0..ks.len()).map(|k| chunks.iter().flat_map(|chunk| &chunk[k]).copied().collect()).collect()
    }

    fn vote(&self, neighbours: &[Neighbour], ks: &[usize], predictions: &mut [Vec<f64>]) {
        let (mut sums, mut total, mut counted) = (vec![0.0; self.classes.unwrap_or(1)], 0.0, 0);
        for (&k, predictions) in ks.iter().zip(predictions).rev() {
            for &(distance, index) in neighbours.iter().take(k).skip(counted) {
                let nearness = match self.weighting {
                    Weighting::Uniform => 1.0,
                    // Rows that coincide with the query outweigh all others.
                    Weighting::Distance if neighbours[0].0 == 0.0 => f64::from(distance == 0.0),
                    Weighting::Distance => 1.0 / distance.sqrt(),
                };
                let (weight, target) =
                    (nearness * self.weights[index as usize], self.targets[index as usize]);
                if self.classes.is_some() {
                    sums[target as usize] += weight
                } else {
                    sums[0] += weight * target
                }
                total += weight;
            }
            counted = k;
            predictions.extend(sums.iter().map(|sum| sum / total));
        }
    }
}

impl Predict for Neighbours {
    fn predict(&self, design: &Design<'_>, positions: &[u32]) -> Vec<f64> {
        self.memory.predict(design, positions, &[self.k]).remove(0)
    }

    fn suits(&self, width: usize, outputs: usize) -> bool {
        let Memory { points, targets, weights, classes, .. } = &*self.memory;
        let are_classes = |classes: usize| targets.iter().all(|&target| (target as usize) < classes);
        points.standardiser.suits(width)
            && (1..=points.count).contains(&self.k)
            && [targets.len(), weights.len()] == [points.count; 2]
            && points.values.len() == points.count * points.dimensions()
            && classes.unwrap_or(1) == outputs
            && classes.is_none_or(are_classes)
    }
}
