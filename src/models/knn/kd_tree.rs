//! Neighbours in few dimensions (Friedman, Bentley and Finkel 1977).

use std::ops::Range;

use super::halving::Halving;
use super::nearest::{Nearest, Neighbour, OFFER};
use super::points::Points;
use crate::linalg::{squared_distances, vectorised};

/// Points that are measured at once.
const RUN: usize = OFFER;

/// Its nodes are those of a [`Halving`].
#[derive(Debug)]
pub(super) struct KdTree {
    inverse_scales: Vec<f64>,
    splits: Vec<(usize, f64)>,
    /// By node and dimension, its points' lowest and highest coordinates.
    boxes: Vec<[f64; 2]>,
    /// By node, its earliest point, which lets a search skip mere ties.
    earliest: Vec<u32>,
    order: Vec<u32>,
    /// By leaf, its runs.
    runs: Vec<Range<usize>>,
    /// By run, its stretch of that order.
    members: Vec<Range<usize>>,
    /// By run and dimension, its points' coordinates.
    values: Vec<[f64; RUN]>,
}

impl KdTree {
    pub fn suits(count: usize, dimensions: usize) -> bool {
        (1..16).contains(&dimensions) && count >= 300 << dimensions
    }

    pub fn shape_for(points: &Points) -> Halving {
        // In more dimensions boxes rule out less, so small ones are not worth their tests.
        Halving::new(points, RUN << (points.dimensions() / 2).saturating_sub(1).min(3))
    }

    pub fn new(points: &Points, Halving { splits, leaves }: Halving) -> Self {
        let (dimensions, nodes) = (points.dimensions(), splits.len() + leaves.len());
        let mut tree = Self {
            inverse_scales: points.standardiser.inverse_scales.clone(),
            splits,
            boxes: vec![[0.0; 2]; nodes * dimensions],
            earliest: vec![0; nodes],
            order: Vec::with_capacity(points.count),
            runs: Vec::new(),
            members: Vec::new(),
            values: Vec::new(),
        };
        (tree.splits.len()..).zip(&leaves).for_each(|(node, members)| tree.add_leaf(points, node, members));
        for node in (0..tree.splits.len()).rev() {
            let children = [2 * node + 1, 2 * node + 2];
            tree.earliest[node] = tree.earliest[children[0]].min(tree.earliest[children[1]]);
            for j in 0..dimensions {
                let [first, second] = children.map(|child| tree.boxes[child * dimensions + j]);
                tree.boxes[node * dimensions + j] = [first[0].min(second[0]), first[1].max(second[1])];
            }
        }
        tree
    }

    fn add_leaf(&mut self, points: &Points, node: usize, members: &[u32]) {
        let dimensions = points.dimensions();
        (0..dimensions)
            .for_each(|j| self.boxes[node * dimensions + j] = points.range(j, members.iter().copied()));
        self.runs.push(self.members.len()..self.members.len() + members.len().div_ceil(RUN));
        for run in members.chunks(RUN) {
            let coordinates = |j: usize| {
                std::array::from_fn(|m| {
                    run.get(m).map_or(f64::INFINITY, |&member| points.point(member as usize)[j])
                })
            };
            self.values.extend((0..dimensions).map(coordinates));
            self.members.push(self.order.len()..self.order.len() + run.len());
            self.order.extend(run);
        }
        self.earliest[node] = members.iter().copied().min().unwrap_or(u32::MAX);
    }

    /// Queries in the order of their leaves are near each other.
    pub fn leaf_of(&self, query: &[f64]) -> usize {
        let mut node = 0;
        while let Some(&(j, value)) = self.splits.get(node) {
            node = 2 * node + 1 + usize::from(query[j] >= value);
        }
        node
    }

    /// No point of the node comes before this.
    #[inline(always)]
    fn bound(&self, node: usize, query: &[f64]) -> Neighbour {
        let sides = self.boxes[node * query.len()..].iter().zip(query).zip(&self.inverse_scales);
        let distance = sides.fold(0.0, |sum, ((&[low, high], &value), inverse)| {
            let edge = if value < low { low } else { value };
            let step = (value - if edge > high { high } else { edge }) * inverse;
            sum + step * step
        });
        Neighbour::new(distance, self.earliest[node])
    }

    /// Calls `found` with each query's neighbours.
    pub fn search(&self, queries: &[f64], nearest: &mut Nearest, mut found: impl FnMut(&[Neighbour])) {
        let mut reach = f64::INFINITY;
        for query in queries.chunks(self.inverse_scales.len()) {
            // The last query's reach is a good guess, and a bar from the start saves most of the work.
            for bar in [1.4 * reach, 3.0 * reach, f64::INFINITY] {
                nearest.restart(Neighbour::new(bar, u32::MAX));
                vectorised!(self.collect(query, nearest));
                if nearest.has_enough() {
                    break;
                }
            }
            let neighbours = nearest.in_order();
            reach = neighbours.last().map_or(reach, |last| last.distance());
            found(neighbours);
        }
    }

    #[inline(always)]
    fn collect(&self, query: &[f64], nearest: &mut Nearest) {
        let (mut pending, mut count) = ([0; 64], 1);
        while count > 0 {
            count -= 1;
            let mut node = pending[count];
            if self.bound(node, query) >= nearest.bar {
                continue;
            }
            while let Some(&(j, value)) = self.splits.get(node) {
                let side = usize::from(query[j] > value);
                let far = 2 * node + 2 - side;
                // Without a branch: most far sides are out of reach in this dimension alone.
                let gap = (self.boxes[far * query.len() + j][side] - query[j]) * self.inverse_scales[j];
                let is_inside = (gap < 0.0) != (side == 1);
                pending[count] = far;
                count += usize::from(is_inside | (gap * gap <= nearest.bar.distance()));
                node = 2 * node + 1 + side;
            }
            for run in self.runs[node - self.splits.len()].clone() {
                self.measure(run, query, nearest);
            }
        }
    }

    #[inline(always)]
    fn measure(&self, run: usize, query: &[f64], nearest: &mut Nearest) {
        let mut distances = [0.0; RUN];
        if squared_distances(&mut distances, &self.values[run * query.len()..], query, &self.inverse_scales)
            > nearest.bar.distance()
        {
            return;
        }
        let members = &self.order[self.members[run].clone()];
        let mut within = (0..RUN)
            .fold(0u64, |mask, m| mask | u64::from(distances[m] <= nearest.bar.distance()) << m)
            & ((1 << members.len()) - 1);
        nearest.offer(std::iter::from_fn(|| {
            let m = within.trailing_zeros() as usize;
            within &= within.wrapping_sub(1);
            Some(Neighbour::new(*distances.get(m)?, members[m]))
        }));
    }
}
