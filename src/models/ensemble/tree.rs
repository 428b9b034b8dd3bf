//! One tree of an ensemble. Stored models keep these types as postcard bytes, so their fields must not change.

use std::hint::select_unpredictable;

use serde::{Deserialize, Serialize};

use super::binning::{BINS, Binned};
use crate::linalg::vectorised;

/// So many rows go down a large tree side by side, so that one need not wait for the last...
const IN_STEP: usize = 8;
/// ...and so many down a small one.
const AT_ONCE: usize = 2048;

/// Which bins of a term go to the right.
#[derive(Clone, Copy)]
pub(super) enum Rule {
    /// Those above the `threshold`, and perhaps that of the gaps.
    Above {
        threshold: u8,
        with_gaps: bool,
    },
    Among(BinSet),
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub(super) struct BinSet([u64; BINS / 64]);

impl BinSet {
    pub fn insert(&mut self, bin: usize) {
        self.0[bin / 64] |= 1 << (bin % 64);
    }

    #[inline(always)]
    fn has(&self, bin: u8) -> bool {
        self.0[usize::from(bin / 64)] >> (bin % 64) & 1 == 1
    }
}

/// Taking 1 off the gaps' bin makes it the highest.
#[inline(always)]
fn is_above(bin: u8, threshold: u8, shift: u8) -> bool {
    bin.wrapping_sub(shift) > threshold
}

impl Rule {
    /// Moves the `items` that go left to the front, in their order, and returns their number.
    #[inline(always)]
    pub fn partition<T: Copy>(self, items: &mut [T], spare: &mut [T], bin: impl Fn(&T) -> u8) -> usize {
        #[inline(always)]
        fn by<T: Copy>(items: &mut [T], spare: &mut [T], goes_right: impl Fn(&T) -> bool) -> usize {
            let mut right = 0;
            for i in 0..items.len() {
                // Writing to both sides spares a branch that the CPU could not predict.
                let item = items[i];
                (items[i - right], spare[right]) = (item, item);
                right += usize::from(goes_right(&item));
            }
            let left = items.len() - right;
            items[left..].copy_from_slice(&spare[..right]);
            left
        }
        match self {
            Self::Above { threshold, with_gaps } => {
                let shift = u8::from(with_gaps);
                by(items, spare, |item| is_above(bin(item), threshold - shift, shift))
            }
            Self::Among(set) => by(items, spare, |item| set.has(bin(item))),
        }
    }
}

/// A leaf sends every row left, to itself.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
struct Node {
    term: u32,
    /// The right child follows it.
    left: u32,
    threshold: u8,
    shift: u8,
    /// One more than the index of its set of bins, or 0 if it goes by the threshold.
    set: u16,
    /// Where a leaf's values start, and how many it has.
    values: [u32; 2],
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct Tree {
    nodes: Vec<Node>,
    sets: Vec<BinSet>,
    /// Each after its output.
    values: Vec<(u32, f64)>,
}

fn leaf(index: usize) -> Node {
    Node { term: 0, left: index as u32, threshold: u8::MAX, shift: 0, set: 0, values: [0; 2] }
}

impl Tree {
    /// One leaf, whose index is 0.
    pub fn new() -> Self {
        Self { nodes: vec![leaf(0)], sets: Vec::new(), values: Vec::new() }
    }

    /// Gives a leaf two children, and returns the index of the left one.
    pub fn split(&mut self, node: usize, term: usize, rule: Rule) -> usize {
        let left = self.nodes.len();
        let own = Node { term: term as u32, ..leaf(left) };
        self.nodes[node] = match rule {
            Rule::Above { threshold, with_gaps } => {
                Node { threshold: threshold - u8::from(with_gaps), shift: with_gaps.into(), ..own }
            }
            Rule::Among(set) => {
                self.sets.push(set);
                Node { set: u16::try_from(self.sets.len()).expect("`max_leaves` is limited"), ..own }
            }
        };
        self.nodes.extend([leaf(left), leaf(left + 1)]);
        left
    }

    /// Gives a leaf what it adds to some outputs.
    pub fn fill(&mut self, node: usize, values: impl IntoIterator<Item = (usize, f64)>) {
        let first = self.values.len();
        self.values.extend(values.into_iter().map(|(output, value)| (output as u32, value)));
        self.nodes[node].values = [first as u32, (self.values.len() - first) as u32];
    }

    pub fn finished(mut self) -> std::sync::Arc<Self> {
        self.nodes.shrink_to_fit();
        self.values.shrink_to_fit();
        self.into()
    }

    /// Calls `add(row, output, value)` for what each row's leaf holds.
    #[inline(always)]
    pub fn visit_leaves(&self, bins: &Binned, mut add: impl FnMut(usize, usize, f64)) {
        let values = |node: &Node| &self.values[node.values[0] as usize..][..node.values[1] as usize];
        let output = self.values.first().map_or(0, |&(output, _)| output);
        if self.nodes.len() > usize::from(u8::MAX) || self.values.iter().any(|&(own, _)| own != output) {
            return self.route_by_row(bins, |row, leaf| {
                values(leaf).iter().for_each(|&(output, value)| add(row, output as usize, value))
            });
        }
        let mut table = [0.0; 256];
        table
            .iter_mut()
            .zip(&self.nodes)
            .for_each(|(entry, node)| *entry = values(node).first().map_or(0.0, |&(_, value)| value));
        for first in (0..bins.rows).step_by(AT_ONCE) {
            let places = &mut [0; AT_ONCE][..AT_ONCE.min(bins.rows - first)];
            self.route_by_node(bins, first, places);
            (first..)
                .zip(places)
                .for_each(|(row, place)| add(row, output as usize, table[usize::from(*place)]));
        }
    }

    /// In a small tree, it is quicker for each node to look at all rows, since one vector holds many.
    fn route_by_node(&self, bins: &Binned, first: usize, places: &mut [u8]) {
        vectorised!(for (node, index) in
            self.nodes.iter().zip(0..).filter(|(node, index)| node.left != u32::from(*index))
        {
            let (rows, left) =
                (places.iter_mut().zip(&bins.column(node.term as usize)[first..]), node.left as u8);
            if let Some(set) = node.set.checked_sub(1).map(|set| &self.sets[usize::from(set)]) {
                let children: [u8; BINS] = std::array::from_fn(|bin| left + u8::from(set.has(bin as u8)));
                for (place, &bin) in rows {
                    *place = select_unpredictable(*place == index, children[usize::from(bin)], *place);
                }
            } else {
                let Node { threshold, shift, .. } = *node;
                for (place, &bin) in rows {
                    *place = select_unpredictable(
                        *place == index,
                        left + u8::from(is_above(bin, threshold, shift)),
                        *place,
                    );
                }
            }
        })
    }

    #[inline(always)]
    fn route_by_row(&self, bins: &Binned, mut visit: impl FnMut(usize, &Node)) {
        for first in (0..bins.rows).step_by(IN_STEP) {
            let (mut places, mut moved) = ([0; IN_STEP], self.nodes.len() > 1);
            while std::mem::take(&mut moved) {
                for (row, place) in (first..).zip(&mut places) {
                    let node = &self.nodes[*place as usize];
                    let bin = bins.get(row.min(bins.rows - 1), node.term as usize);
                    let goes_right = match node.set {
                        0 => is_above(bin, node.threshold, node.shift),
                        set => self.sets[usize::from(set - 1)].has(bin),
                    };
                    moved |= node.left != *place;
                    *place = node.left + u32::from(goes_right);
                }
            }
            (first..bins.rows).zip(places).for_each(|(row, place)| visit(row, &self.nodes[place as usize]));
        }
    }

    pub fn is_intact(&self, width: usize, outputs: usize) -> bool {
        let is_sound = |(index, node): (usize, &Node)| {
            let is_leaf = node.left as usize == index && (node.threshold, node.set) == (u8::MAX, 0);
            (is_leaf || (index + 1..self.nodes.len() - 1).contains(&(node.left as usize)))
                && ((node.term as usize) < width || self.nodes.len() == 1)
                && usize::from(node.set) <= self.sets.len()
                && node.values.iter().map(|&own| own as usize).sum::<usize>() <= self.values.len()
        };
        !self.nodes.is_empty()
            && self.nodes.iter().enumerate().all(is_sound)
            && self.values.iter().all(|&(output, _)| (output as usize) < outputs)
    }
}
