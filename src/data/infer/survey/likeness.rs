//! Measures how much more alike some pairs of rows are than rows taken at random.
//!
//! Rows that are alike and fall on both sides of a split are what makes a test score too good.

use rand_chacha::rand_core::RngCore;

use crate::data::table::Table;
use crate::random::stream;

/// More pairs would not change a verdict.
const MOST_PAIRS: usize = 20_000;

pub(super) type Pair = [usize; 2];

/// The same ones every time.
pub(super) fn random_pairs(rows: usize) -> Vec<Pair> {
    let mut random = stream(0, "pairs", 0);
    let pairs = (0..MOST_PAIRS).map(|_| [(); 2].map(|()| random.next_u64() as usize % rows));
    pairs.filter(|[a, b]| a != b).collect()
}

/// Each row of `order` with the next.
pub(super) fn neighbours(order: &[usize]) -> Vec<Pair> {
    order.array_windows().step_by(order.len().div_ceil(MOST_PAIRS).max(1)).copied().collect()
}

/// The rows that have a `key`, in its order. Ties keep that of the file.
pub(super) fn rows_by(table: &Table, key: impl Fn(usize) -> Option<f64>) -> Vec<usize> {
    let mut keyed: Vec<(f64, usize)> = (0..table.rows()).filter_map(|row| Some((key(row)?, row))).collect();
    keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
    keyed.into_iter().map(|(_, row)| row).collect()
}

/// A column, as a way to tell rows apart.
pub(super) struct Signal<'a> {
    table: &'a Table,
    pub column: usize,
    pub is_category: bool,
    /// The mean distance of random pairs.
    usual: f64,
}

/// 0 is as for random pairs, and 1 means that the rows of each pair are equal.
#[derive(Clone, Copy)]
pub(super) struct Likeness {
    pub value: f64,
    pairs: usize,
}

impl Likeness {
    /// Whether it is well beyond chance, and large enough to move a score.
    pub fn is_clear(self) -> bool {
        self.value > (3.0 / (self.pairs as f64).sqrt()).max(0.08)
    }
}

impl<'a> Signal<'a> {
    pub fn new(table: &'a Table, column: usize, is_category: bool, random: &[Pair]) -> Self {
        let signal = Self { table, column, is_category, usual: 1.0 };
        Self { usual: 1.0 - signal.likeness(random).value, ..signal }
    }

    pub fn likeness(&self, pairs: &[Pair]) -> Likeness {
        let distance = |pair: &Pair| {
            let [a, b] = pair.map(|row| self.table.value(row, self.column));
            Some(if self.is_category { f64::from(a?.to_bits() != b?.to_bits()) } else { (a? - b?).abs() })
        };
        let (sum, pairs) =
            pairs.iter().filter_map(distance).fold((0.0, 0), |(sum, count), own| (sum + own, count + 1));
        let value = 1.0 - sum / pairs as f64 / self.usual;
        Likeness { value: if value.is_nan() { 0.0 } else { value }, pairs }
    }

    /// Whether the rows are as good as sorted by it in this order, in either direction.
    pub fn is_sorted_in(&self, order: &[usize]) -> bool {
        let values: Vec<f64> = order.iter().filter_map(|&row| self.table.value(row, self.column)).collect();
        if self.is_category {
            let mut runs: Vec<u64> =
                values.chunk_by(|a, b| a.to_bits() == b.to_bits()).map(|run| run[0].to_bits()).collect();
            let count = runs.len();
            runs.sort_unstable();
            runs.dedup();
            return count <= runs.len() + values.len() / 50;
        }
        let falls = values.array_windows().filter(|[a, b]| a > b).count();
        let rises = values.array_windows().filter(|[a, b]| a < b).count();
        50 * rises.min(falls) <= rises + falls
    }
}

/// The target, and some of the features that have many different values.
pub(super) struct Signals<'a> {
    pub table: &'a Table,
    pub target: Signal<'a>,
    pub features: Vec<Signal<'a>>,
    /// The columns that hold dates or are named as a time.
    pub times: Vec<usize>,
}

impl Signals<'_> {
    /// The mean over the features but `column`. It is 0 unless there are `fewest` of them.
    pub fn feature_likeness(&self, pairs: &[Pair], column: Option<usize>, fewest: usize) -> f64 {
        let others = self.features.iter().filter(|feature| Some(feature.column) != column);
        let values: Vec<f64> = others.map(|feature| feature.likeness(pairs).value).collect();
        if values.len() < fewest { 0.0 } else { values.iter().sum::<f64>() / values.len() as f64 }
    }
}
