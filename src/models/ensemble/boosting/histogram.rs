//! Sums the rows' derivatives by bin, and finds the best split in those sums. They are integers, so they are
//! exact in any order, and a node's are its parent's less its sibling's.

use std::array::from_fn;

use crate::linalg::vectorised;
use crate::models::ensemble::binning::{BINS, Binned, Binning, Bins};
use crate::models::ensemble::tree::{BinSet, Rule};

/// Terms in a group. Its histogram fits the nearest cache, and one vector holds a gain for each.
pub(super) const LANES: usize = 8;
/// A level's residuals are shrunk as if it had so many further rows without any.
const PRIOR_ROWS: f64 = 60.0;

/// A residual in the high 32 bits, and a curvature in the low 31.
pub(super) type Pair = i64;
pub(super) type Histogram = [[Pair; LANES]; BINS];

#[inline(always)]
pub(super) fn unpack(pair: Pair) -> [i32; 2] {
    [(pair >> 32) as i32, pair as i32]
}

/// A few terms, with each row's bins side by side.
pub(super) struct Group {
    pub terms: Vec<usize>,
    rows: Vec<[u8; LANES]>,
    /// The most that any of them has.
    pub bins: usize,
    has_gaps: bool,
    is_category: [bool; LANES],
}

/// The terms that vary. Those with like numbers of bins stand together.
pub(super) struct Grouped(pub Vec<Group>);

impl Grouped {
    pub fn new(binning: &Binning, bins: &Binned) -> Self {
        let mut terms = bins.varying_terms();
        terms.sort_by_cached_key(|&term| std::cmp::Reverse(binning.0[term].count()));
        let group = |terms: &[usize]| {
            let mut rows = vec![[0; LANES]; bins.rows];
            for (lane, &term) in terms.iter().enumerate() {
                rows.iter_mut().zip(bins.column(term)).for_each(|(row, &bin)| row[lane] = bin);
            }
            // Of two levels, a threshold finds the only split.
            let is_category = |lane: usize| {
                terms
                    .get(lane)
                    .is_some_and(|&term| matches!(&binning.0[term], own @ Bins::Levels(_) if own.count() > 3))
            };
            let has_gaps = terms.iter().any(|&term| bins.column(term).contains(&0));
            Group {
                terms: terms.to_vec(),
                rows,
                bins: binning.0[terms[0]].count(),
                has_gaps,
                is_category: from_fn(is_category),
            }
        };
        Self(terms.chunks(LANES).map(group).collect())
    }
}

/// What a split of one node must respect, in the units of its pairs.
pub(super) struct Node {
    pub total: Pair,
    pub curvature_per_row: f64,
    pub least_curvature: i32,
    pub penalty: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Split {
    pub gain: f64,
    pub term: usize,
    pub rule: Rule,
    pub left: Pair,
}

impl Node {
    /// Twice what the loss's quadratic model falls by.
    fn gain(&self, left: Pair) -> f64 {
        let worth = |pair: Pair| {
            let [residual, curvature] = unpack(pair).map(f64::from);
            residual * residual / (curvature + self.penalty)
        };
        let (whole, parts) = (worth(self.total), [left, self.total - left]);
        let is_allowed = parts.iter().all(|&part| unpack(part)[1] >= self.least_curvature);
        if is_allowed { worth(parts[0]) + worth(parts[1]) - whole * (1.0 + 1e-12) } else { 0.0 }
    }

    /// A gap or a level that only new rows have goes with the majority.
    fn is_right_larger(&self, left: Pair) -> bool {
        unpack(left)[1] < unpack(self.total - left)[1]
    }
}

impl Group {
    /// `pairs` go with the `rows`.
    #[inline(never)]
    pub fn sum(&self, rows: &[u32], pairs: &[Pair], histogram: &mut Histogram) {
        histogram[..self.bins].fill([0; LANES]);
        let mut add = |bins: &[u8; LANES], pair: Pair| {
            for lane in 0..LANES {
                histogram[usize::from(bins[lane])][lane] += pair;
            }
        };
        if rows.len() == self.rows.len() {
            self.rows.iter().zip(pairs).for_each(|(bins, &pair)| add(bins, pair));
        } else {
            rows.iter().zip(pairs).for_each(|(&row, &pair)| add(&self.rows[row as usize], pair));
        }
    }

    pub fn subtract(&self, histogram: &mut Histogram, part: &Histogram) {
        vectorised!(for (sum, own) in
            histogram[..self.bins].as_flattened_mut().iter_mut().zip(part.as_flattened())
        {
            *sum -= own;
        })
    }

    /// Among the lanes that are `allowed`.
    pub fn best_split(&self, histogram: &Histogram, node: &Node, allowed: [bool; LANES]) -> Option<Split> {
        let (histogram, mut best) = (&histogram[..self.bins], None::<Split>);
        let mut offer = |split: Split| {
            if split.gain > best.map_or(0.0, |best| best.gain) {
                best = Some(split);
            }
        };
        let lanes = |is_category: bool| {
            (0..self.terms.len()).filter(move |&lane| allowed[lane] && self.is_category[lane] == is_category)
        };
        for first in (0..=usize::from(self.has_gaps)).filter(|_| lanes(false).next().is_some()) {
            let (worths, ends) = vectorised!(scan(&histogram[first..], node));
            let lane =
                lanes(false).reduce(|best, lane| if worths[lane] > worths[best] { lane } else { best });
            let Some(lane) = lane.filter(|&lane| worths[lane] > 0.0) else { continue };
            let last = first + ends[lane] as usize;
            let left: Pair = histogram[first..=last].iter().map(|bin| bin[lane]).sum();
            let next = (last + 1..self.bins).find(|&next| histogram[next][lane] != 0);
            let threshold =
                if last == 0 { 0 } else { next.map_or(BINS - 1, |next| (last + next - 1) / 2) as u8 };
            let with_gaps = if histogram[0][lane] == 0 { node.is_right_larger(left) } else { first == 1 };
            offer(Split {
                gain: node.gain(left),
                term: self.terms[lane],
                rule: Rule::Above { threshold, with_gaps },
                left,
            });
        }
        for lane in lanes(true) {
            divide_levels(histogram, lane, node)
                .into_iter()
                .for_each(|split| offer(Split { term: self.terms[lane], ..split }));
        }
        best
    }
}

/// By lane, the highest worth of the two sides of any threshold, and the last bin on its left.
#[inline(always)]
fn scan(histogram: &[[Pair; LANES]], node: &Node) -> ([f32; LANES], [u32; LANES]) {
    let ([all_residuals, all_curvature], penalty) = (unpack(node.total), node.penalty.min(1e15) as f32);
    let (mut residuals, mut curvature) = ([0i32; LANES], [0i32; LANES]);
    let (mut highest, mut ends) = ([0f32; LANES], [0; LANES]);
    for (bin, pairs) in (0u32..).zip(histogram) {
        for lane in 0..LANES {
            let [residual, own] = unpack(pairs[lane]);
            (residuals[lane], curvature[lane]) =
                (residuals[lane].wrapping_add(residual), curvature[lane].wrapping_add(own));
            let rest = all_curvature.wrapping_sub(curvature[lane]);
            let [left, right] = [residuals[lane] as f32, all_residuals.wrapping_sub(residuals[lane]) as f32];
            let [below, above] = [curvature[lane] as f32 + penalty, rest as f32 + penalty];
            let worth = (left * left * above + right * right * below) / (below * above);
            let worth = if curvature[lane].min(rest) >= node.least_curvature { worth } else { 0.0 };
            ends[lane] = if worth > highest[lane] { bin } else { ends[lane] };
            highest[lane] = if worth > highest[lane] { worth } else { highest[lane] };
        }
    }
    (highest, ends)
}

/// The best division of a category's levels has them in the order of their mean residuals (Fisher 1958). Its
/// gain is that of shrunken residuals, since the many ways to divide levels would otherwise fit noise.
fn divide_levels(histogram: &[[Pair; LANES]], lane: usize, node: &Node) -> Option<Split> {
    let ([all_residuals, all_curvature], prior) =
        (unpack(node.total).map(f64::from), PRIOR_ROWS * node.curvature_per_row);
    let deviation = |(bin, pairs): (usize, &[Pair; LANES])| {
        let [residual, curvature] = unpack(pairs[lane]).map(f64::from);
        (pairs[lane] != 0)
            .then(|| ((residual - curvature * all_residuals / all_curvature) / (curvature + prior), bin))
    };
    let mut levels: Vec<(f64, usize)> = histogram.iter().enumerate().filter_map(deviation).collect();
    levels.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let (mut left, mut shrunk, mut best) = (0, 0.0, (0.0, 0, 0));
    let all_shrunk: f64 =
        levels.iter().map(|&(mean, bin)| mean * f64::from(unpack(histogram[bin][lane])[1])).sum();
    for (count, &(mean, bin)) in (1..).zip(&levels) {
        left += histogram[bin][lane];
        shrunk += mean * f64::from(unpack(histogram[bin][lane])[1]);
        let [residual, curvature] = unpack(left).map(f64::from);
        let excess = residual - curvature * all_residuals / all_curvature;
        let gain = node.gain(left)
            * ((shrunk - all_shrunk * curvature / all_curvature) / excess).clamp(0.0, 1.0).powi(2);
        best = if gain > best.0 { (gain, count, left) } else { best };
    }
    let (gain, count, left) = Some(best).filter(|best| best.1 > 0)?;
    // A level without rows here has no deviation.
    let mut goes_right = [levels[count - 1].0 + levels[count].0 < 0.0; BINS];
    levels.iter().enumerate().for_each(|(rank, &(_, bin))| goes_right[bin] = rank >= count);
    let mut set = BinSet::default();
    (0..BINS).filter(|&bin| goes_right[bin]).for_each(|bin| set.insert(bin));
    Some(Split { gain, term: 0, rule: Rule::Among(set), left })
}
