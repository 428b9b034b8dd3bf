//! Grows one tree of a forest on a bootstrap sample. Splits minimise the squared error, which for classes is
//! Gini's impurity.

use std::ops::Range;
use std::sync::Arc;

use super::Forest;
use crate::data::Observed;
use crate::linalg::matching_bytes;
use crate::models::ensemble::binning::{BINS, Binned};
use crate::models::ensemble::tree::{Rule, Tree};
use crate::random::{Stream, below, uniform};

/// The training rows.
pub(super) struct Sample {
    bins: Binned,
    /// Numbers, or with several outputs their indices.
    targets: Vec<f64>,
    outputs: usize,
    /// The weight up to and with each row. Empty if all are equal.
    cumulative: Vec<f64>,
    /// The terms that have more than one bin.
    varying: Vec<usize>,
}

impl Sample {
    pub fn new(bins: Binned, Observed { targets, mut weights, .. }: Observed, outputs: usize) -> Self {
        if weights.iter().all(|&weight| weight == weights[0]) {
            weights.clear();
        }
        (1..weights.len()).for_each(|i| weights[i] += weights[i - 1]);
        Self { varying: bins.varying_terms(), bins, targets, outputs, cumulative: weights }
    }

    /// How often each row is drawn: as many as there are, with replacement and in proportion to their weights.
    fn draw(&self, stream: &mut Stream) -> Vec<u32> {
        let mut counts = vec![0; self.targets.len()];
        for _ in 0..counts.len() {
            counts[match self.cumulative.split_last() {
                None => below(self.targets.len(), stream),
                Some((total, others)) => {
                    let point = total * uniform(stream);
                    others.partition_point(|&own| own <= point)
                }
            }] += 1;
        }
        counts
    }

    /// The low bits of an amount, which hold its count.
    fn count_bits(&self) -> u32 {
        self.targets.len().ilog2() + 1
    }

    fn count(&self, amount: i64) -> i64 {
        amount & ((1 << self.count_bits()) - 1)
    }

    /// The rows that have been drawn so many times each.
    fn drawn(&self, counts: &[u32]) -> Vec<Drawn> {
        let sizes: f64 =
            counts.iter().zip(&self.targets).map(|(&count, target)| f64::from(count) * target.abs()).sum();
        let factor = (1u64 << (62 - self.count_bits())) as f64 / sizes.max(1e-280);
        let (mut drawn, mut kept) = (vec![Drawn { row: 0, output: 0, amount: 0 }; counts.len()], 0);
        for ((row, &count), &target) in (0..).zip(counts).zip(&self.targets) {
            let (output, value) =
                if self.outputs > 1 { (target as u32, 0) } else { (0, (target * factor) as i64) };
            drawn[kept] =
                Drawn { row, output, amount: ((value << self.count_bits()) + 1).wrapping_mul(count.into()) };
            kept += usize::from(count > 0);
        }
        drawn.truncate(kept);
        drawn
    }

    /// What a leaf of these rows predicts, given the `totals` of their amounts. Zeros are left out.
    fn means(&self, rows: &[Drawn], totals: &[i64]) -> impl Iterator<Item = (usize, f64)> {
        let count = self.count(totals.iter().sum()) as f64;
        let part = |drawn: &Drawn| self.count(drawn.amount) as f64 * self.targets[drawn.row as usize];
        let sum = move |total: i64| if self.outputs > 1 { total as f64 } else { rows.iter().map(part).sum() };
        totals.iter().map(move |&total| sum(total) / count).enumerate().filter(|(_, mean)| *mean != 0.0)
    }
}

#[derive(Clone, Copy)]
struct Drawn {
    row: u32,
    /// With several outputs, its class.
    output: u32,
    /// Its count and, with one output, in the high bits that many times its rounded target. So one
    /// addition sums both.
    amount: i64,
}

#[derive(Clone, Copy)]
struct Split {
    /// Positive numbers are in the order of their bits.
    gain_bits: u64,
    term: usize,
    rule: Rule,
}

/// `HAS_CLASSES` if there are several outputs.
pub(super) struct Grower<'a, const HAS_CLASSES: bool> {
    forest: &'a Forest,
    sample: &'a Sample,
    tried_terms: usize,
    /// The sums of the amounts, by bin and output. All zeros between two searches.
    histogram: Vec<i64>,
    /// The same by output: for the present node, and for the left side of a split.
    totals: Vec<i64>,
    left: Vec<i64>,
    /// By the last bin on the left, that side's count.
    counts: [i64; BINS],
}

impl<'a, const HAS_CLASSES: bool> Grower<'a, HAS_CLASSES> {
    pub fn new(forest: &'a Forest, sample: &'a Sample, tried_terms: usize) -> Self {
        let [histogram, totals, left] = [BINS, 1, 1].map(|bins| vec![0; bins * sample.outputs]);
        Self { forest, sample, tried_terms, histogram, totals, left, counts: [0; BINS] }
    }

    pub fn grow(&mut self, stream: &mut Stream) -> Arc<Tree> {
        crate::cancel::checkpoint();
        let (mut rows, mut terms) =
            (self.sample.drawn(&self.sample.draw(stream)), self.sample.varying.clone());
        let (mut tree, mut spare, mut open) = (Tree::new(), rows.clone(), vec![(0, 0..rows.len(), 0)]);
        while let Some((node, range, depth)) = open.pop() {
            let own = &mut rows[Range::clone(&range)];
            if HAS_CLASSES {
                self.totals.fill(0);
                own.iter().for_each(|drawn| self.totals[drawn.output as usize] += drawn.amount);
            } else {
                self.totals[0] = own.iter().map(|drawn| drawn.amount).sum();
            }
            let Some(Split { term, rule, .. }) = self.best_split(own, depth, &mut terms, stream) else {
                tree.fill(node, self.sample.means(own, &self.totals));
                continue;
            };
            let (column, left) = (self.sample.bins.column(term), tree.split(node, term, rule));
            let middle = range.start + rule.partition(own, &mut spare, |drawn| column[drawn.row as usize]);
            open.extend([(left + 1, middle..range.end, depth + 1), (left, range.start..middle, depth + 1)]);
        }
        tree.finished()
    }

    /// Among some of the `terms`, drawn at random. If none of those can divide the rows, more are drawn.
    fn best_split(
        &mut self,
        rows: &[Drawn],
        depth: usize,
        terms: &mut [usize],
        stream: &mut Stream,
    ) -> Option<Split> {
        let (total, target) = (self.sample.count(self.totals.iter().sum()), |drawn: &Drawn| {
            self.sample.targets[drawn.row as usize]
        });
        let is_small = total < 2 * self.forest.min_samples_leaf as i64;
        if is_small
            || depth >= self.forest.max_depth
            || rows.iter().all(|drawn| target(drawn) == target(&rows[0]))
        {
            return None;
        }
        let mut best = None;
        for tried in 0..terms.len() {
            if tried >= self.tried_terms && best.is_some() {
                break;
            }
            terms.swap(tried, tried + below(terms.len() - tried, stream));
            self.search(terms[tried], rows, total, &mut best);
        }
        best
    }

    /// Improves on the `best` split if a term can. Only the bins that have rows are visited.
    #[inline(never)]
    fn search(&mut self, term: usize, rows: &[Drawn], total: i64, best: &mut Option<Split>) {
        let (column, outputs) =
            (self.sample.bins.column(term), if HAS_CLASSES { self.totals.len() } else { 1 });
        let (histogram, mut is_used) = (&mut self.histogram[..BINS * outputs], [0u8; BINS]);
        for drawn in rows {
            let bin = usize::from(column[drawn.row as usize]);
            histogram[bin * outputs + if HAS_CLASSES { drawn.output as usize } else { 0 }] += drawn.amount;
            is_used[bin] = 1;
        }
        let (mut used, mut count) = ([0u8; BINS], 0);
        for (word, flags) in is_used.as_chunks().0.iter().enumerate() {
            let mut mask = matching_bytes(flags, [1]);
            while mask != 0 {
                (used[count % BINS], count) = (64 * word as u8 + mask.trailing_zeros() as u8, count + 1);
                mask &= mask - 1;
            }
        }
        let (used, has_gaps) = (&used[..count], is_used[0] == 1);
        for gaps_go_right in [true, false].into_iter().skip(usize::from(!has_gaps)) {
            let bins = &used[usize::from(gaps_go_right)..];
            let found =
                if gaps_go_right { self.scan::<false>(bins, total) } else { self.scan::<true>(bins, total) };
            let (gain_bits, last) = (found >> 8, !found as u8);
            if gain_bits > best.map_or(0, |best| best.gain_bits) {
                let threshold = match used.get(used.partition_point(|&bin| bin <= last)) {
                    _ if last == 0 => 0,
                    Some(next) => last.midpoint(next - 1),
                    None => u8::MAX,
                };
                // A gap that only new rows have goes with the majority.
                let with_gaps =
                    if has_gaps { gaps_go_right } else { 2 * self.counts[usize::from(last)] < total };
                *best = Some(Split { gain_bits, term, rule: Rule::Above { threshold, with_gaps } });
            }
        }
    }

    /// Moves the `bins` to the left one by one. Returns the bits of the highest gain, of which the lowest eight
    /// make way for the inverse of its last bin. Comparing those takes no branch.
    #[inline(always)]
    fn scan<const CLEARS: bool>(&mut self, bins: &[u8], total: i64) -> u64 {
        let (shift, fewest, outputs) =
            (self.sample.count_bits(), self.forest.min_samples_leaf as i64, self.totals.len());
        let (mask, whole) = ((1 << shift) - 1, (self.totals[0] >> shift) as f64);
        let (mut highest, mut amount) = (0, 0);
        if HAS_CLASSES {
            self.left.fill(0);
        }
        for &bin in bins {
            let take = |sum: &mut i64| if CLEARS { std::mem::take(sum) } else { *sum };
            let (count, spread) = if HAS_CLASSES {
                for (left, sum) in self.left.iter_mut().zip(&mut self.histogram[usize::from(bin) * outputs..])
                {
                    let own = take(sum);
                    (*left, amount) = (*left + own, amount + own);
                }
                let excesses = self
                    .left
                    .iter()
                    .zip(&self.totals)
                    .map(|(left, all)| (left * total - all * amount) as f64);
                (amount, excesses.fold(0.0, |sum, excess| sum + excess * excess))
            } else {
                amount += take(&mut self.histogram[usize::from(bin)]);
                (
                    amount & mask,
                    ((amount >> shift) as f64 * total as f64 - whole * (amount & mask) as f64).powi(2),
                )
            };
            self.counts[usize::from(bin)] = count;
            let gain = spread / (count * (total - count)) as f64;
            let allowed = !((count - fewest) | (total - count - fewest)) >> 63;
            highest = highest.max(((gain.to_bits() | 0xff) ^ u64::from(bin)) & allowed as u64);
        }
        highest
    }
}
