//! Puts each term's values into at most 255 bins, which are learnt from the training rows.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::level_order::level_bins;
use crate::data::Observed;
use crate::features::{Design, Scratch};
use crate::linalg::indices_where;
use crate::models::Shape;
use crate::models::job::TrainingRows;

/// The first is for gaps.
pub(super) const BINS: usize = 256;
/// So many rows are enough to place the edges.
const MOST_SAMPLED: usize = 1 << 16;
/// The terms of so many rows are held as numbers at once.
const AT_ONCE: usize = 256;

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Bins {
    /// Rising. A number's bin is one more than the count of those below it.
    Edges(Vec<f64>),
    /// Each level's bin. They are in the order of their mean targets.
    Levels(Vec<u8>),
}

/// What a kind of ensemble asks of its bins.
#[derive(Clone, Copy)]
pub(super) struct Needs {
    /// The fewest, for a number with over 64 values.
    pub rows_per_bin: usize,
    /// Whether its splits only cut a category along the order of the bins.
    pub keeps_level_order: bool,
}

/// By term.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct Binning(pub Vec<Bins>);

/// The bins of some rows, term after term.
pub(super) struct Binned {
    pub rows: usize,
    bins: Vec<u8>,
}

/// Roughly the memory that one training set's bins take, and their learning.
pub(super) fn bytes(shape: &Shape<'_>) -> usize {
    2 * shape.cells() + 8 * (shape.splits.rows().min(MOST_SAMPLED) * 2 + 2 * BINS) * shape.width()
}

impl Binned {
    #[inline(always)]
    pub fn column(&self, term: usize) -> &[u8] {
        &self.bins[term * self.rows..][..self.rows]
    }

    #[inline(always)]
    pub fn get(&self, row: usize, term: usize) -> u8 {
        self.bins[term * self.rows + row]
    }

    /// The terms that have more than one bin.
    pub fn varying_terms(&self) -> Vec<usize> {
        let varies = |term: usize| self.column(term).iter().any(|&bin| bin != self.get(0, term));
        indices_where(self.bins.len() / self.rows, varies)
    }
}

impl Bins {
    /// With that of the gaps.
    pub fn count(&self) -> usize {
        match self {
            Self::Edges(edges) => edges.len() + 2,
            Self::Levels(bins) => usize::from(bins.iter().copied().max().unwrap_or(0)) + 1,
        }
    }

    fn write(&self, values: &[f64], out: &mut [u8]) {
        match self {
            Self::Edges(edges) => {
                for (out, few) in out.chunks_mut(8).zip(values.chunks(8)) {
                    let few: [f64; 8] = std::array::from_fn(|k| few[k.min(few.len() - 1)]);
                    for ((out, below), value) in out.iter_mut().zip(counts_below(edges, few)).zip(few) {
                        *out = if value.is_nan() { 0 } else { below as u8 + 1 };
                    }
                }
            }
            Self::Levels(bins) => {
                for (out, &level) in out.iter_mut().zip(values) {
                    *out = bins.get(level as usize).copied().filter(|_| !level.is_nan()).unwrap_or(0);
                }
            }
        }
    }
}

/// Several bisections side by side, so that none waits for the last.
#[inline(always)]
fn counts_below<const N: usize>(edges: &[f64], values: [f64; N]) -> [usize; N] {
    let (mut counts, mut size) = ([0; N], edges.len() + 1);
    while size > 1 {
        let half = size / 2;
        for (count, value) in counts.iter_mut().zip(values) {
            *count = std::hint::select_unpredictable(edges[*count + half - 1] < value, *count + half, *count);
        }
        size -= half;
    }
    counts
}

/// Halfway between neighbouring values: between all of them if they are few, else so that the bins are about
/// equally full.
fn edges(values: &[f64], most_bins: usize) -> Vec<f64> {
    // These integers sort as the numbers do, and faster. The map undoes itself.
    let flip = |bits: i64| bits ^ (((bits >> 63) as u64) >> 1) as i64;
    let mut keys: Vec<i64> = values
        .iter()
        .filter(|value| !value.is_nan())
        .map(|value| flip((value + 0.0).to_bits() as i64))
        .collect();
    keys.sort_unstable();
    let runs: Vec<(f64, usize)> =
        keys.chunk_by(|a, b| a == b).map(|run| (f64::from_bits(flip(run[0]) as u64), run.len())).collect();
    // A value with more than a bin's worth of rows gets a bin, and the others share the rest.
    let usual = keys.len().div_ceil(most_bins);
    let heavy = || runs.iter().filter(|(_, rows)| *rows > usual);
    let light_rows = keys.len() - heavy().map(|(_, rows)| rows).sum::<usize>();
    let share = light_rows as f64 / most_bins.saturating_sub(2 * heavy().count()).max(1) as f64;
    let (mut edges, mut waiting) = (Vec::new(), 0.0);
    for &[(low, rows), (high, next_rows)] in runs.array_windows() {
        waiting += if rows > usual { 0.0 } else { rows as f64 };
        if (runs.len() <= most_bins || rows.max(next_rows) > usual || waiting >= share)
            && edges.len() < BINS - 2
        {
            edges.push(Some(low.midpoint(high)).filter(|&middle| middle < high).unwrap_or(low));
            waiting -= if waiting >= share { share } else { 0.0 };
        }
    }
    edges
}

impl Binning {
    /// `response` is that of the training rows.
    pub fn learn(training: &TrainingRows<'_>, response: &Observed, needs: Needs) -> Self {
        let (design, rows) = (training.work.design, &training.rows);
        // Steps of the golden ratio follow no period that the rows may have.
        let spread = |k: u64| {
            rows[((u128::from(k.wrapping_mul(0x9e37_79b9_7f4a_7c15)) * rows.len() as u128) >> 64) as usize]
        };
        let mut sample: Vec<u32> = if rows.len() > MOST_SAMPLED {
            (0..MOST_SAMPLED as u64).map(spread).collect()
        } else {
            rows.clone()
        };
        sample.sort_unstable();
        let (columns, levels) = (design.columns_at(&sample), design.expansion.levels());
        let bins = |(term, &levels): (usize, &usize)| {
            if levels == 0 {
                return Bins::Edges(edges(
                    columns.col(term),
                    (rows.len() / needs.rows_per_bin).clamp(64, BINS - 1),
                ));
            }
            let mut scratch = Scratch::default();
            let all: Vec<f64> = match sample.len() < rows.len() {
                true => rows.iter().map(|&position| design.row(position, &mut scratch)[term]).collect(),
                false => columns.col(term).to_vec(),
            };
            Bins::Levels(level_bins(&all, levels, response, training.classes(), needs.keeps_level_order))
        };
        Self(levels.par_iter().enumerate().with_min_len(1 + 20_000 / sample.len()).map(bins).collect())
    }

    pub fn apply(&self, design: &Design<'_>, positions: &[u32]) -> Binned {
        let mut bins = vec![0; positions.len() * self.0.len()];
        for (first, few) in (0..).step_by(AT_ONCE).zip(positions.chunks(AT_ONCE)) {
            let columns = design.columns_at(few);
            for (term, (own, out)) in self.0.iter().zip(bins.chunks_mut(positions.len())).enumerate() {
                own.write(columns.col(term), &mut out[first..][..few.len()]);
            }
        }
        Binned { rows: positions.len(), bins }
    }

    pub fn is_intact(&self, width: usize) -> bool {
        self.0.len() == width && self.0.iter().all(|bins| bins.count() <= BINS)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counts(values: &[f64]) -> Vec<usize> {
        let (bins, mut found) = (Bins::Edges(edges(values, BINS - 1)), vec![0; values.len()]);
        bins.write(values, &mut found);
        (0..bins.count()).map(|bin| found.iter().filter(|&&own| usize::from(own) == bin).count()).collect()
    }

    #[test]
    fn few_values_get_a_bin_each_and_gaps_the_first() {
        let next = 1f64.next_up();
        assert_eq!(
            counts(&[next, -0.0, f64::NAN, 1.0, -1e308, 0.0, 1e308, next.next_up(), 1.0]),
            [1, 1, 2, 2, 1, 1, 1]
        );
    }

    #[test]
    fn a_common_value_leaves_the_others_their_bins() {
        let values: Vec<f64> =
            (0..20_000).map(|i| if i % 4 == 0 { f64::from(i - 9000) } else { 0.0 }).collect();
        let mut counts = counts(&values);
        counts.sort_unstable();
        assert_eq!(counts.pop(), Some(15_001));
        assert!(counts.len() > 250 && counts.len() < BINS && counts.iter().all(|&count| count <= 21));
    }
}
