//! Grows a tree depth first. Each term is sorted once, and every split keeps the orders.

use std::ops::Range;

use rayon::prelude::*;

use super::impurity::{Impurity, sortable};
use super::{Criterion, Node, Pruned, Tree};
use crate::cancel::checkpoint;
use crate::linalg::{Matrix, weighted_median};
use crate::models::job::TrainingRows;

/// Costs this close, as a share of their node's, tie: the first column wins, then the lowest threshold.
const TIE: f64 = 1e-11;

/// A row, and the rank of its value among a term's distinct ones.
#[derive(Clone, Copy, Default)]
struct Entry {
    row: u32,
    rank: u32,
}

/// A whole tree, with what pruning needs to know of each node.
pub(super) struct Grown {
    tree: Pruned,
    depths: Vec<usize>,
    /// The impurity times the node's share of the weight.
    costs: Vec<f64>,
}

struct Grower<'a, I> {
    settings: &'a Tree,
    criterion: Criterion,
    classes: Option<usize>,
    impurity: I,
    /// The terms, then the target.
    columns: Matrix,
    /// By term. Each node's rows are one stretch of every order.
    orders: Vec<Vec<Entry>>,
    /// By row: the target, centred on the current node where that helps, and the weight.
    observations: Vec<(f64, f64)>,
}

fn sorted(values: &[f64]) -> Vec<Entry> {
    let mut keyed: Vec<(i64, u32)> =
        values.iter().zip(0..).map(|(value, row)| (sortable((value + 0.0).to_bits() as i64), row)).collect();
    keyed.sort_unstable_by_key(|&(key, _)| key);
    keyed
        .chunk_by(|a, b| a.0 == b.0)
        .zip(0..)
        .flat_map(|(tied, rank)| tied.iter().map(move |&(_, row)| Entry { row, rank }))
        .collect()
}

impl Grown {
    pub fn new(
        settings: &Tree,
        criterion: Criterion,
        impurity: impl Impurity,
        training: &TrainingRows<'_>,
        max_depth: usize,
    ) -> Self {
        let columns = training.work.design.columns_at(&training.rows);
        // Without terms, the target's order stands in as the list of rows.
        let orders =
            (0..(columns.cols() - 1).max(1)).into_par_iter().map(|j| sorted(columns.col(j))).collect();
        let observations = training.targets().into_iter().zip(training.weights()).collect();
        let mut grower = Grower {
            settings,
            criterion,
            classes: training.classes(),
            impurity,
            columns,
            orders,
            observations,
        };
        let mut grown = Self { tree: Pruned::default(), depths: Vec::new(), costs: Vec::new() };
        let (rows, total) = (training.rows.len(), training.weights().iter().sum::<f64>());
        let (mut pending, mut scratch) = (
            vec![(0..rows, 0, None)],
            (vec![0.0; rows], vec![false; rows], vec![Entry::default(); rows + 1]),
        );
        while let Some((members, depth, parent)) = pending.pop() {
            let index = grown.depths.len();
            if let Some(parent) = parent {
                let parent: &mut Node = &mut grown.tree.nodes[parent];
                parent.right = index;
            }
            let cost = grower.describe(members.clone(), &mut grown.tree.values);
            let may_split = depth < max_depth && members.len() >= settings.min_samples_split && cost > 0.0;
            let mut node = Node::default();
            if let Some((term, left)) =
                may_split.then(|| grower.best_split(members.clone(), cost, &mut scratch.0)).flatten()
            {
                let middle = members.start + left;
                let [below, above] = [middle - 1, middle]
                    .map(|at| grower.columns[(grower.orders[term][at].row as usize, term)]);
                // Between neighbouring numbers the midpoint may round up.
                node = Node {
                    term,
                    threshold: Some(below.midpoint(above))
                        .filter(|&midpoint| midpoint < above)
                        .unwrap_or(below),
                    right: 0,
                };
                grower.partition(
                    members.clone(),
                    term,
                    middle,
                    depth + 1 < max_depth,
                    &mut scratch.1,
                    &mut scratch.2,
                );
                pending.extend([
                    (middle..members.end, depth + 1, Some(index)),
                    (members.start..middle, depth + 1, None),
                ]);
            }
            grown.tree.nodes.push(node);
            grown.depths.push(depth);
            grown.costs.push(cost / total);
        }
        grown
    }

    /// The smallest subtree of at most this depth that minimises cost plus `alpha` per leaf
    /// (Breiman, Friedman, Olshen and Stone 1984). An `alpha` of 0 prunes nothing.
    pub fn pruned(&self, max_depth: usize, alpha: f64) -> Pruned {
        let (nodes, outputs) = (&self.tree.nodes, self.tree.outputs());
        let (mut is_leaf, mut best) =
            (vec![true; nodes.len()], self.costs.iter().map(|cost| cost + alpha).collect::<Vec<_>>());
        for index in
            (0..nodes.len()).rev().filter(|&index| nodes[index].right > 0 && self.depths[index] < max_depth)
        {
            let below = best[index + 1] + best[nodes[index].right];
            if alpha == 0.0 || below < best[index] * (1.0 - TIE) {
                (is_leaf[index], best[index]) = (false, below);
            }
        }
        let (mut pruned, mut pending) = (Pruned::default(), vec![(0, None)]);
        while let Some((index, parent)) = pending.pop() {
            let place = pruned.nodes.len();
            if let Some(parent) = parent {
                let parent: &mut Node = &mut pruned.nodes[parent];
                parent.right = place;
            }
            pruned.nodes.push(if is_leaf[index] { Node::default() } else { nodes[index] });
            pruned.values.extend(&self.tree.values[index * outputs..][..outputs]);
            if !is_leaf[index] {
                pending.extend([(nodes[index].right, Some(place)), (index + 1, None)]);
            }
        }
        pruned
    }
}

impl<I: Impurity> Grower<'_, I> {
    /// Appends the node's prediction to `values`, and returns its cost.
    fn describe(&mut self, members: Range<usize>, values: &mut Vec<f64>) -> f64 {
        let (rows, targets) = (
            self.orders[0][members].iter().map(|entry| entry.row as usize),
            self.columns.col(self.columns.cols() - 1),
        );
        let own = || rows.clone().map(|row| (targets[row], self.observations[row].1));
        let (first, weight) =
            (own().next().map_or(0.0, |(target, _)| target), own().map(|(_, weight)| weight).sum::<f64>());
        let (is_pure, start) = (own().all(|(target, _)| target == first), values.len());
        values.resize(start + self.classes.unwrap_or(1), 0.0);
        match (self.classes, self.criterion) {
            (Some(_), _) => {
                own().for_each(|(class, own)| values[start + class as usize] += own);
                values[start..].iter_mut().for_each(|share| *share /= weight);
            }
            (_, Criterion::AbsoluteError) => values[start] = weighted_median(&mut own().collect::<Vec<_>>()),
            _ => {
                values[start] =
                    first + own().map(|(target, own)| own * (target - first)).sum::<f64>() / weight
            }
        }
        let centre = if matches!(self.criterion, Criterion::SquaredError | Criterion::AbsoluteError) {
            values[start]
        } else {
            0.0
        };
        self.impurity.clear();
        for row in rows {
            self.observations[row].0 = targets[row] - centre;
            self.impurity.add(self.observations[row].0, self.observations[row].1);
        }
        if is_pure { 0.0 } else { self.impurity.cost() }
    }

    /// The term, and how many rows go left.
    fn best_split(
        &mut self,
        members: Range<usize>,
        cost: f64,
        right_costs: &mut [f64],
    ) -> Option<(usize, usize)> {
        checkpoint();
        let (count, fewest) = (members.len(), self.settings.min_samples_leaf);
        let (mut best, mut bar) = (None, f64::INFINITY);
        for (term, order) in
            self.orders[..self.columns.cols() - 1].iter().enumerate().filter(|_| count >= 2 * fewest)
        {
            let entries = &order[members.clone()];
            if entries[fewest - 1].rank == entries[count - fewest].rank {
                continue;
            }
            self.impurity.clear();
            for (entry, right) in entries[1..].iter().zip(&mut right_costs[..count - 1]).rev() {
                let (target, weight) = self.observations[entry.row as usize];
                self.impurity.add(target, weight);
                *right = self.impurity.cost();
            }
            self.impurity.clear();
            for (at, (pair, right)) in entries[..=count - fewest].windows(2).zip(&*right_costs).enumerate() {
                let (target, weight) = self.observations[pair[0].row as usize];
                self.impurity.add(target, weight);
                let total = self.impurity.cost() + right;
                if total < bar && pair[0].rank != pair[1].rank && at + 1 >= fewest {
                    (best, bar) = (Some((term, at + 1)), total - TIE * cost);
                }
            }
        }
        best
    }

    /// Moves the rows that are before `middle` in one term's order there in the others too. Leaves
    /// need only the first order.
    fn partition(
        &mut self,
        members: Range<usize>,
        term: usize,
        middle: usize,
        in_all: bool,
        goes_left: &mut [bool],
        rights: &mut [Entry],
    ) {
        members.clone().for_each(|at| goes_left[self.orders[term][at].row as usize] = at < middle);
        for order in self.orders.iter_mut().take(if in_all { usize::MAX } else { 1 }) {
            let (entries, mut left) = (&mut order[members.clone()], 0);
            for at in 0..entries.len() {
                // Written to both sides, since a branch here would be mispredicted half of the time.
                let entry = entries[at];
                (entries[left], rights[at - left]) = (entry, entry);
                left += usize::from(goes_left[entry.row as usize]);
            }
            entries[left..].copy_from_slice(&rights[..members.end - middle]);
        }
    }
}
