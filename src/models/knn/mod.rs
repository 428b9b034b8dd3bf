//! Nearest neighbours. The path runs over `k`, and one search serves all of it.

mod halving;
mod kd_tree;
mod keys;
mod nearest;
mod packed;
mod points;
mod scan;

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::halving::Halving;
use self::kd_tree::KdTree;
pub use self::keys::KnnKeys;
use self::nearest::{Nearest, Neighbour};
use self::points::{Points, gather};
use self::scan::Scan;
use super::family::{Family, Shape};
use super::job::{Job, Outcome, TrainingRows, Work, fit_separately};
use super::{Fitted, Predict};
use crate::cancel::checkpoint;
use crate::error::Mistake;
use crate::features::{Design, Scale};

/// The automatic grid runs from 1 to this, before it grows.
const LARGEST_DEFAULT_K: usize = 30;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Weighting {
    #[default]
    Uniform,
    Distance,
}

#[derive(Debug)]
struct Knn {
    weighting: Weighting,
    scale: Scale,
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
        let votes = 16 * LARGEST_DEFAULT_K * shape.outputs().min(4) * shape.splits.most_held_out_rows();
        (fits + 2) * (12 * shape.cells() + 100 * shape.splits.rows()) + fits * votes
    }

    /// Ten steps to four times as many, since neighbouring large values hardly differ.
    fn values_after(&self, shape: &Shape<'_>, last: f64) -> Vec<f64> {
        let ks = (1..=10).map(|step| (last * libm::pow(4.0, f64::from(step) / 10.0)).round());
        ks.take_while(|&k| k as usize <= shape.splits.fewest_training_rows()).collect()
    }

    fn job<'a>(&'a self, work: Work<'a>) -> Box<dyn Job + 'a> {
        let shared = self.shared_shape(&work);
        fit_separately(work, move |training, ks| self.fit(training, ks, shared.as_ref()))
    }
}

impl Knn {
    /// A tree's shape for all rows, and the terms that vary in them, if several folds can use it.
    fn shared_shape(&self, work: &Work<'_>) -> Option<(Halving, Vec<usize>)> {
        let splits = work.shape.splits;
        if work.sets.len() < 2 || !KdTree::suits(splits.fewest_training_rows(), work.shape.width()) {
            return None;
        }
        let points = Points::new(work.design, &splits.training(None), self.scale);
        (points.dimensions() > 0).then(|| (KdTree::shape_for(&points), points.standardiser.terms))
    }

    fn fit(
        &self,
        training: &TrainingRows<'_>,
        ks: &[f64],
        shared: Option<&(Halving, Vec<usize>)>,
    ) -> Outcome {
        let (design, rows) = (training.work.design, &training.rows);
        let points = Points::new(design, rows, self.scale);
        let index = shared
            .filter(|(_, terms)| *terms == points.standardiser.terms)
            .map(|(shape, _)| Index::Tree(KdTree::new(&points, shape.restricted(design.rows(), rows))));
        let memory = Arc::new(Memory {
            points,
            targets: training.targets(),
            weights: training.weights(),
            classes: training.classes(),
            weighting: self.weighting,
            index: index.map(OnceLock::from).unwrap_or_default(),
        });
        // A kept fit will need it, and now the other folds keep the threads busy.
        memory.index();
        let ks: Vec<usize> = ks.iter().map(|&k| rows.len().min(k as usize)).collect();
        training.outcome(
            |positions, found| memory.predict(design, positions, &ks, &mut |predictions| found(&predictions)),
            || ks.iter().map(|&k| Fitted::Knn(Neighbours { k, memory: memory.clone() })).collect(),
        )
    }
}

/// Whether a row's neighbours take much less room than its votes at each of the falling `ks`, as they
/// do with many classes.
fn keeps_neighbours(ks: &[usize], outputs: usize) -> bool {
    ks.len() * outputs > 4 * ks[0]
}

impl Memory {
    fn index(&self) -> &Index {
        let points = &self.points;
        self.index.get_or_init(|| match KdTree::suits(points.count, points.dimensions()) {
            true => Index::Tree(KdTree::new(points, KdTree::shape_for(points))),
            false => Index::Scan(Scan::new(points)),
        })
    }

    /// Finds each position's `k` nearest points, and lets `keep` turn them into `width` items.
    /// Returns all items, and each position's place among them.
    fn search<T: Copy + Send>(
        &self,
        design: &Design<'_>,
        positions: &[u32],
        k: usize,
        (blank, width): (T, usize),
        keep: impl Fn(&[Neighbour], &mut [f64], &mut [T]) + Sync,
    ) -> (Vec<T>, Vec<usize>) {
        const AT_ONCE: usize = 192;
        let (points, dimensions, terms) =
            (&self.points, self.points.dimensions(), &self.points.standardiser.terms);
        let index = self.index();
        let mut order: Vec<usize> = (0..positions.len()).collect();
        if let Index::Tree(tree) = index {
            let leaves_of = |positions: &[u32]| {
                gather(design, positions, terms)
                    .chunks(dimensions)
                    .map(|query| tree.leaf_of(query) as u32)
                    .collect::<Vec<_>>()
            };
            let leaves: Vec<u32> = positions.par_chunks(4096).flat_map_iter(leaves_of).collect();
            order.sort_unstable_by_key(|&i| leaves[i]);
        }
        let mut items = vec![blank; positions.len() * width];
        items.par_chunks_mut(AT_ONCE * width).zip(order.par_chunks(AT_ONCE)).for_each(|(items, few)| {
            checkpoint();
            let queries = gather(design, &few.iter().map(|&i| positions[i]).collect::<Vec<_>>(), terms);
            let (nearest, mut items) = (&mut Nearest::new(k), items.chunks_mut(width));
            let mut sums = vec![0.0; self.classes.unwrap_or(1)];
            let found = |neighbours: &[Neighbour]| {
                items.next().into_iter().for_each(|own| keep(neighbours, &mut sums, own))
            };
            match index {
                Index::Tree(tree) => tree.search(&queries, nearest, found),
                Index::Scan(scan) => scan.search(points, &queries, few.len(), nearest, found),
            }
        });
        let mut places = vec![0; order.len()];
        order.iter().enumerate().for_each(|(place, &i)| places[i] = place);
        (items, places)
    }

    /// Passes the predictions for each of the falling `ks` to `found`.
    fn predict(&self, design: &Design<'_>, positions: &[u32], ks: &[usize], found: &mut dyn FnMut(Vec<f64>)) {
        let outputs = self.classes.unwrap_or(1);
        if keeps_neighbours(ks, outputs) {
            let copy = |neighbours: &[Neighbour], _: &mut [f64], own: &mut [Neighbour]| {
                own[..neighbours.len()].copy_from_slice(neighbours)
            };
            let (neighbours, places) =
                self.search(design, positions, ks[0], (Neighbour::FARTHEST, ks[0]), copy);
            for &k in ks {
                let mut predictions = vec![0.0; places.len() * outputs];
                predictions.par_chunks_mut(outputs).zip(&places).with_min_len(256).for_each_init(
                    || vec![0.0; outputs],
                    |sums, (own, place)| {
                        // With fewer training rows than k, the rest is padding.
                        let padded = &neighbours[place * ks[0]..][..k];
                        let found = padded.partition_point(|&neighbour| neighbour != Neighbour::FARTHEST);
                        self.vote(&padded[..found], &[k], sums, own)
                    },
                );
                found(predictions);
            }
            return;
        }
        let vote = |neighbours: &[Neighbour], sums: &mut [f64], own: &mut [f64]| {
            self.vote(neighbours, ks, sums, own)
        };
        let (votes, places) = self.search(design, positions, ks[0], (0.0, ks.len() * outputs), vote);
        let mut predictions: Vec<Vec<f64>> =
            ks.iter().map(|_| Vec::with_capacity(places.len() * outputs)).collect();
        for few in places.chunks(256) {
            for (k, predictions) in predictions.iter_mut().rev().enumerate() {
                for place in few {
                    (0..outputs).for_each(|output| {
                        predictions.push(votes[(place * ks.len() + k) * outputs + output])
                    });
                }
            }
        }
        predictions.into_iter().for_each(found);
    }

    /// Writes the predictions for rising k. `sums` is scratch, with a place per output.
    fn vote(&self, neighbours: &[Neighbour], ks: &[usize], sums: &mut [f64], predictions: &mut [f64]) {
        let (mut total, mut counted) = (0.0, 0);
        sums.fill(0.0);
        for (&k, predictions) in ks.iter().rev().zip(predictions.chunks_mut(sums.len())) {
            for neighbour in neighbours.iter().take(k).skip(counted) {
                let nearness = match self.weighting {
                    Weighting::Uniform => 1.0,
                    // Rows that coincide with the query outweigh all others.
                    Weighting::Distance if neighbours[0].distance() == 0.0 => {
                        f64::from(neighbour.distance() == 0.0)
                    }
                    Weighting::Distance => 1.0 / neighbour.distance().sqrt(),
                };
                let (weight, target) =
                    (nearness * self.weights[neighbour.index()], self.targets[neighbour.index()]);
                if self.classes.is_some() {
                    sums[target as usize] += weight
                } else {
                    sums[0] += weight * target
                }
                total += weight;
            }
            counted = k;
            predictions.iter_mut().zip(&*sums).for_each(|(prediction, sum)| *prediction = sum / total);
        }
    }
}

impl Predict for Neighbours {
    fn predict(&self, design: &Design<'_>, positions: &[u32]) -> Vec<f64> {
        let mut predictions = Vec::new();
        self.memory.predict(design, positions, &[self.k], &mut |own| predictions = own);
        predictions
    }

    fn is_intact(&self, width: usize, outputs: usize) -> bool {
        let Memory { points, targets, weights, classes, .. } = &*self.memory;
        let are_classes = |classes: usize| targets.iter().all(|&target| (target as usize) < classes);
        points.standardiser.is_intact(width)
            && (1..=points.count).contains(&self.k)
            && [targets.len(), weights.len()] == [points.count; 2]
            && points.values.len() == points.count * points.dimensions()
            && points.values.iter().all(|value| value.is_finite())
            && classes.unwrap_or(1) == outputs
            && classes.is_none_or(are_classes)
    }
}
