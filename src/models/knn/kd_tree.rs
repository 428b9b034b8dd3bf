//! Neighbours in few dimensions (Friedman, Bentley and Finkel 1977).

use std::ops::Range;

use super::nearest::{Nearest, Neighbour, OFFER};
use super::points::Points;
use crate::linalg::{first_largest, squared_distances, vectorised};

/// Points that are measured at once.
const RUN: usize = OFFER;

/// Node `i` has the children `2i + 1` and `2i + 2`, which halve its points. All leaves are equally deep.
#[derive(Debug)]
pub(super) struct KdTree {
    inverse_scales: Vec<f64>,
    /// By inner node, a dimension and the value from which on the second child is nearer.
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
    pub fn new(points: &Points) -> Self {
        // In more dimensions boxes rule out less, so small ones are not worth their tests.
        let (dimensions, largest_leaf) =
            (points.dimensions(), RUN << (points.dimensions() / 2).saturating_sub(1).min(3));
        let leaves = points.count.div_ceil(largest_leaf).next_power_of_two();
        let mut tree = Self {
            inverse_scales: points.standardiser.inverse_scales.clone(),
            splits: vec![(0, 0.0); leaves - 1],
            boxes: vec![[f64::INFINITY, f64::NEG_INFINITY]; (2 * leaves - 1) * dimensions],
            earliest: vec![u32::MAX; 2 * leaves - 1],
            order: Vec::with_capacity(points.count),
            runs: Vec::new(),
            members: Vec::new(),
            values: Vec::new(),
        };
        tree.build(points, 0, &mut (0..points.count as u64).collect::<Vec<_>>());
        tree
    }

    /// The low half of each member is a point, and the high half is scratch.
    fn build(&mut self, points: &Points, node: usize, members: &mut [u64]) {
        let (dimensions, point) = (points.dimensions(), |member: u64| points.point(member as u32 as usize));
        let range = |j: usize, step: usize| {
            let values = members.iter().step_by(step).map(|&member| point(member)[j]);
            values.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], value| {
                [low.min(value), high.max(value)]
            })
        };
        if node >= self.splits.len() {
            (0..dimensions).for_each(|j| self.boxes[node * dimensions + j] = range(j, 1));
            self.runs.push(self.members.len()..self.members.len() + members.len().div_ceil(RUN));
            for run in members.chunks(RUN) {
                let coordinates = |j: usize| {
                    std::array::from_fn(|m| run.get(m).map_or(f64::INFINITY, |&member| point(member)[j]))
                };
                self.values.extend((0..dimensions).map(coordinates));
                self.members.push(self.order.len()..self.order.len() + run.len());
                self.order.extend(run.iter().map(|&member| member as u32));
            }
            self.earliest[node] = members.iter().map(|&member| member as u32).min().unwrap_or(u32::MAX);
            return;
        }
        // Any split gives the right neighbours, so a sample and single precision will do.
        let ranges: Vec<[f64; 2]> = (0..dimensions).map(|j| range(j, members.len().div_ceil(16))).collect();
        let widths: Vec<f64> = ranges
            .iter()
            .zip(&self.inverse_scales)
            .map(|([low, high], inverse)| (high - low) * inverse)
            .collect();
        let widest = first_largest(&widths);
        let (low, inverse) = (ranges[widest][0], self.inverse_scales[widest]);
        for member in &mut *members {
            let bits = (((point(*member)[widest] - low) * inverse) as f32).to_bits();
            let key = bits ^ ((bits as i32 >> 31) as u32 | 1 << 31);
            *member = u64::from(key) << 32 | u64::from(*member as u32);
        }
        let half = members.len() / 2;
        self.splits[node] = (widest, point(*members.select_nth_unstable(half).1)[widest]);
        let (left, right) = members.split_at_mut(half);
        for (child, members) in [(2 * node + 1, left), (2 * node + 2, right)] {
            self.build(points, child, members);
            self.earliest[node] = self.earliest[node].min(self.earliest[child]);
            for j in 0..dimensions {
                let ([low, high], own) =
                    (self.boxes[child * dimensions + j], &mut self.boxes[node * dimensions + j]);
                *own = [own[0].min(low), own[1].max(high)];
            }
        }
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
                vectorised(
                    #[inline(always)]
                    || self.collect(query, nearest),
                );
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
