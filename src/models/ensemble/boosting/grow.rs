//! Grows one boosted tree, always splitting the leaf that gains most.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use rayon::prelude::*;

use super::Boosting;
use super::histogram::{Group, Grouped, Histogram, LANES, Node, Pair, Split, unpack};
use crate::linalg::{vectorised, wide_pair};
use crate::models::ensemble::binning::{BINS, Binned};
use crate::models::ensemble::tree::Tree;
use crate::random::{Stream, below};

/// Summing fewer rows again costs less than keeping their histograms to subtract from.
pub(super) const FEWEST_KEPT_ROWS: usize = 256;
/// Below so many rows times groups, a node is not worth sharing among threads.
const FEWEST_SHARED: usize = 200_000;
/// What the residuals' sizes, and the curvatures, each add up to. Rounding leaves that within 31 bits.
const FULL_SCALE: f64 = 1e9;

/// A tree whose leaves have no values yet, each with its range of the `rows`.
pub(super) struct Leaves<'g> {
    pub tree: Tree,
    pub rows: &'g [u32],
    pub leaves: Vec<(usize, Range<usize>)>,
}

struct Leaf {
    node: usize,
    range: Range<usize>,
    depth: usize,
    total: Pair,
    split: Option<Split>,
    /// By group. Empty unless they were worth keeping.
    histograms: Vec<Histogram>,
}

pub(super) struct Grower<'a> {
    settings: &'a Boosting,
    bins: &'a Binned,
    groups: &'a [Group],
    /// Each term's group times [`LANES`], plus its lane, or `None` if it does not vary.
    places: Vec<Option<usize>>,
    /// By row.
    pairs: Vec<Pair>,
    /// The penalty in their units.
    penalty: f64,
    /// Each leaf's stand together.
    rows: Vec<u32>,
    spare_rows: Vec<u32>,
    gathered: [Vec<Pair>; 2],
    spare_histograms: Vec<Vec<Histogram>>,
}

impl<'a> Grower<'a> {
    pub fn new(settings: &'a Boosting, bins: &'a Binned, Grouped(groups): &'a Grouped, terms: usize) -> Self {
        let mut places = vec![None; terms];
        groups
            .iter()
            .flat_map(|group| &group.terms)
            .enumerate()
            .for_each(|(place, &term)| places[term] = Some(place));
        let (pairs, spare_rows) = (vec![0; bins.rows], vec![0; bins.rows]);
        Self {
            settings,
            bins,
            groups,
            places,
            pairs,
            penalty: 0.0,
            rows: Vec::new(),
            spare_rows,
            gathered: Default::default(),
            spare_histograms: Vec::new(),
        }
    }

    /// On some rising `rows`, given every row's residual and curvature.
    pub fn grow(&mut self, rows: &[u32], derivatives: [&[f64]; 2], stream: &mut Stream) -> Leaves<'_> {
        self.round(derivatives);
        rows.clone_into(&mut self.rows);
        self.places.sort_unstable();
        let total = rows.iter().map(|&row| self.pairs[row as usize]).sum();
        let mut leaves = vec![Leaf {
            node: 0,
            range: 0..rows.len(),
            depth: 0,
            total,
            split: None,
            histograms: Vec::new(),
        }];
        self.find_splits(&mut leaves, Vec::new(), stream);
        // The bits of positive numbers are in their order.
        let entry =
            |index: usize, leaf: &Leaf| leaf.split.map(|split| (split.gain.to_bits(), Reverse(index)));
        let (mut tree, mut open) = (Tree::new(), BinaryHeap::from_iter(entry(0, &leaves[0])));
        while leaves.len() < self.settings.max_leaves
            && let Some((_, Reverse(index))) = open.pop()
        {
            let Leaf { node, ref range, depth, total, split, ref mut histograms } = leaves[index];
            let Split { term, rule, left, .. } = split.expect("an open leaf has a split");
            let (column, first) = (self.bins.column(term), tree.split(node, term, rule));
            let middle = range.start
                + rule.partition(&mut self.rows[range.clone()], &mut self.spare_rows, |&row| {
                    column[row as usize]
                });
            let child = |node, range, total| Leaf {
                node,
                range,
                depth: depth + 1,
                total,
                split: None,
                histograms: Vec::new(),
            };
            let mut children =
                [child(first, range.start..middle, left), child(first + 1, middle..range.end, total - left)];
            children.sort_by_key(|child| child.range.len());
            let parent = std::mem::take(histograms);
            if leaves.len() + 1 < self.settings.max_leaves {
                self.find_splits(&mut children, parent, stream);
            } else {
                self.recycle(parent);
            }
            open.extend(entry(index, &children[0]).into_iter().chain(entry(leaves.len(), &children[1])));
            let [smaller, larger] = children;
            leaves[index] = smaller;
            leaves.push(larger);
        }
        let finish = |leaf: Leaf| {
            self.recycle(leaf.histograms);
            (leaf.node, leaf.range)
        };
        Leaves { tree, leaves: leaves.into_iter().map(finish).collect(), rows: &self.rows }
    }

    fn recycle(&mut self, histograms: Vec<Histogram>) {
        self.spare_histograms.extend(Some(histograms).filter(|own| !own.is_empty()));
    }

    fn round(&mut self, [residuals, curvature]: [&[f64]; 2]) {
        let [by_residual, by_curvature] =
            [residuals, curvature].map(|values| FULL_SCALE / sum_of_sizes(values).max(1e-280));
        vectorised!(
            for ((out, residual), curvature) in self.pairs.iter_mut().zip(residuals).zip(curvature) {
                *out = wide_pair(curvature * by_curvature, residual * by_residual);
            }
        );
        self.penalty = self.settings.leaf_penalty * by_curvature;
    }

    /// What limits a leaf's split, and by group which terms it may use. `None` if it cannot be split.
    fn limits(&mut self, leaf: &Leaf, stream: &mut Stream) -> Option<(Node, Vec<[bool; LANES]>)> {
        let Boosting { min_samples_leaf, max_depth, max_features, .. } = *self.settings;
        if leaf.range.len() < 2 * min_samples_leaf || leaf.depth >= max_depth {
            return None;
        }
        let (terms, tried) = (self.places.len(), max_features.of(self.places.len()));
        let mut allowed = vec![[tried == terms; LANES]; self.groups.len()];
        for count in 0..if tried < terms { tried } else { 0 } {
            self.places.swap(count, count + below(terms - count, stream));
            self.places[count].into_iter().for_each(|place| allowed[place / LANES][place % LANES] = true);
        }
        // Rows are counted by their curvature, which spares the histograms a third number.
        let curvature_per_row = f64::from(unpack(leaf.total)[1]) / leaf.range.len() as f64;
        let least_curvature = (((min_samples_leaf as f64 - 0.5) * curvature_per_row) as i32).max(1);
        Some((Node { total: leaf.total, curvature_per_row, least_curvature, penalty: self.penalty }, allowed))
    }

    /// For the root, or for two siblings with the smaller first. The `parent`'s histograms may be empty.
    fn find_splits(&mut self, leaves: &mut [Leaf], parent: Vec<Histogram>, stream: &mut Stream) {
        let limits: Vec<_> = leaves.iter().map(|leaf| self.limits(leaf, stream)).collect();
        if limits.iter().all(Option::is_none) {
            return self.recycle(parent);
        }
        let subtracts = !parent.is_empty();
        if subtracts {
            leaves[1].histograms = parent;
        }
        let is_summed = |k: usize| if subtracts { k == 0 } else { limits[k].is_some() };
        for (k, leaf) in leaves.iter_mut().enumerate().filter(|&(k, _)| is_summed(k)) {
            self.gathered[k].clear();
            self.gathered[k]
                .extend(self.rows[leaf.range.clone()].iter().map(|&row| self.pairs[row as usize]));
            if leaf.range.len() >= FEWEST_KEPT_ROWS && leaf.depth + 1 < self.settings.max_depth {
                leaf.histograms = self
                    .spare_histograms
                    .pop()
                    .unwrap_or_else(|| vec![[[0; LANES]; BINS]; self.groups.len()]);
            }
        }
        let ranges: Vec<Range<usize>> = leaves.iter().map(|leaf| leaf.range.clone()).collect();
        let mut kept = leaves.iter_mut().map(|leaf| leaf.histograms.iter_mut());
        let mut kept = [(); 2].map(|()| kept.next().unwrap_or_default());
        let mut tasks: Vec<_> =
            self.groups.iter().map(|group| (group, kept.each_mut().map(Iterator::next), [None; 2])).collect();
        let Self { rows, gathered, .. } = &*self;
        let run = |(first, tasks): (usize, &mut [Task<'_>])| {
            let mut scratch: Option<Box<Histogram>> = None;
            for (index, (group, [smaller, larger], found)) in (first..).zip(tasks) {
                let allowed = |k: usize| {
                    limits
                        .get(k)?
                        .as_ref()
                        .map(|(node, allowed)| (node, allowed[index]))
                        .filter(|(_, own)| own.contains(&true))
                };
                let search = |k: usize, histogram: &Histogram| {
                    allowed(k).and_then(|(node, lanes)| group.best_split(histogram, node, lanes))
                };
                let scratch = &mut **scratch.get_or_insert_with(|| Box::new([[0; LANES]; BINS]));
                if is_summed(0) && (subtracts || smaller.is_some() || allowed(0).is_some()) {
                    let own = smaller.as_deref_mut().unwrap_or(scratch);
                    group.sum(&rows[ranges[0].clone()], &gathered[0], own);
                    found[0] = search(0, own);
                    larger.iter_mut().filter(|_| subtracts).for_each(|larger| group.subtract(larger, own));
                }
                if larger.is_some() || allowed(1).is_some() {
                    let own = larger.as_deref_mut().unwrap_or(scratch);
                    if !subtracts {
                        group.sum(&rows[ranges[1].clone()], &gathered[1], own);
                    }
                    found[1] = search(1, own);
                }
            }
        };
        let size = FEWEST_SHARED.div_ceil(ranges[0].len() + BINS);
        if tasks.len() <= size {
            run((0, &mut tasks));
        } else {
            tasks.par_chunks_mut(size).enumerate().for_each(|(index, tasks)| run((index * size, tasks)));
        }
        let best = [0, 1].map(|k| {
            tasks
                .iter()
                .filter_map(|(.., found)| found[k])
                .reduce(|best: Split, own| if own.gain > best.gain { own } else { best })
        });
        leaves.iter_mut().zip(best).for_each(|(leaf, split)| leaf.split = split);
    }
}

/// A group, where two siblings keep its histograms, and their best splits in it.
type Task<'a> = (&'a Group, [Option<&'a mut Histogram>; 2], [Option<Split>; 2]);

/// In an order that is the same on every CPU.
fn sum_of_sizes(values: &[f64]) -> f64 {
    let (runs, rest) = values.as_chunks::<16>();
    let mut sums = [0.0; 16];
    vectorised!(for run in runs {
        sums = std::array::from_fn(|k| sums[k] + run[k].abs());
    });
    sums.iter().chain(rest).map(|value| value.abs()).sum()
}
