//! Neighbours in few dimensions (Friedman, Bentley and Finkel 1977).

use super::points::{Nearest, Neighbour, Points};

const LEAF: usize = 24;

/// Node `i` has the children `2i + 1` and `2i + 2`, which halve its points.
#[derive(Debug)]
pub(super) struct KdTree {
    order: Vec<u32>,
    /// The points in that order.
    values: Vec<f64>,
    /// By node, its points' lowest coordinates and then their highest.
    boxes: Vec<f64>,
    /// By node, its earliest point, which lets a search skip mere ties.
    earliest: Vec<u32>,
}

impl KdTree {
    pub fn new(points: &Points) -> Self {
        let nodes = 2 * points.count.div_ceil(LEAF).next_power_of_two();
        let mut tree = Self {
            order: Vec::new(),
            values: Vec::new(),
            boxes: vec![0.0; 2 * nodes * points.dimensions()],
            earliest: vec![0; nodes],
        };
        let mut order: Vec<u32> = (0..points.count as u32).collect();
        tree.build(points, 0, &mut order);
        Self {
            values: order.iter().flat_map(|&index| points.point(index as usize)).copied().collect(),
            order,
            ..tree
        }
    }

    fn build(&mut self, points: &Points, node: usize, members: &mut [u32]) {
        let dimensions = points.dimensions();
        let (lowest, highest) =
            self.boxes[2 * node * dimensions..][..2 * dimensions].split_at_mut(dimensions);
        lowest.fill(f64::INFINITY);
        highest.fill(f64::NEG_INFINITY);
        for &index in &*members {
            for (j, &value) in points.point(index as usize).iter().enumerate() {
                (lowest[j], highest[j]) = (lowest[j].min(value), highest[j].max(value));
            }
        }
        self.earliest[node] = members.iter().copied().min().unwrap_or(0);
        if members.len() > LEAF {
            let widths: Vec<f64> = (0..dimensions)
                .map(|j| (highest[j] - lowest[j]) * points.standardiser.inverse_scales[j])
                .collect();
            let (widest, half) = (crate::linalg::first_largest(&widths), members.len() / 2);
            let coordinate = |index: u32| points.point(index as usize).get(widest).copied().unwrap_or(0.0);
            members.select_nth_unstable_by(half, |&a, &b| {
                coordinate(a).total_cmp(&coordinate(b)).then(a.cmp(&b))
            });
            let (left, right) = members.split_at_mut(half);
            self.build(points, 2 * node + 1, left);
            self.build(points, 2 * node + 2, right);
        }
    }

    /// No point of the node comes before this. `corner` is scratch.
    fn bound(&self, points: &Points, node: usize, query: &[f64], corner: &mut [f64]) -> Neighbour {
        let (lowest, highest) = self.boxes[2 * node * query.len()..][..2 * query.len()].split_at(query.len());
        corner
            .iter_mut()
            .zip(query)
            .zip(lowest.iter().zip(highest))
            .for_each(|((corner, value), (&low, &high))| *corner = value.max(low).min(high));
        (points.distance(query, corner), self.earliest[node])
    }

    pub fn search(&self, points: &Points, query: &[f64], nearest: &mut Nearest) {
        let (mut pending, mut corner) = (Vec::with_capacity(64), vec![0.0; query.len()]);
        pending.push(((0.0, 0), 0, 0..self.order.len()));
        while let Some((bound, node, members)) = pending.pop() {
            if bound >= nearest.bar() {
                continue;
            }
            if members.len() <= LEAF {
                members.for_each(|at| {
                    nearest.offer((
                        points.distance(query, &self.values[at * query.len()..][..query.len()]),
                        self.order[at],
                    ))
                });
                continue;
            }
            let middle = members.start + members.len() / 2;
            let [left, right] = [(2 * node + 1, members.start..middle), (2 * node + 2, middle..members.end)]
                .map(|(child, members)| (self.bound(points, child, query, &mut corner), child, members));
            pending.extend(if left.0 < right.0 { [right, left] } else { [left, right] });
        }
    }
}
