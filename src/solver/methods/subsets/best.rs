//! The best subset of each size: which method finds it, and the plain enumeration.

use super::records::Records;
use super::{Subsets, branch_and_bound};
use crate::linalg::{Matrix, dot, vectorised};

/// Branch and bound copes with every size of this many columns.
const MOST_BOUNDED_COLUMNS: usize = 64;
/// Subsets times their columns' length: a few minutes' work.
const MOST_ENUMERATED: f64 = 3e11;
/// Below this, enumeration is quick enough to prefer when digits are at stake.
const QUICKLY_ENUMERATED: f64 = 1e9;

fn enumeration_work(columns: usize, rank: usize, size: usize) -> f64 {
    let counts = (0..size.min(columns)).scan(1.0, |count, k| {
        *count *= (columns - k) as f64 / (k + 1) as f64;
        Some(*count)
    });
    counts.sum::<f64>() * (rank.min(columns) + 16) as f64
}

/// The largest size that an exact search can finish, when at most `rank` columns are independent.
pub fn largest_exact_size(columns: usize, rank: usize) -> usize {
    if columns <= MOST_BOUNDED_COLUMNS.min(rank) {
        return columns;
    }
    (1..=columns).take_while(|&size| enumeration_work(columns, rank, size) <= MOST_ENUMERATED).count()
}

impl Subsets {
    /// The best subset for each of the rising `sizes`, and whether round-off leaves no doubt of it.
    pub fn best(self, sizes: &[usize]) -> (Vec<Vec<usize>>, bool) {
        let (columns, rank) = (self.ids.len(), self.independent_places().len());
        let largest = sizes[sizes.len() - 1].min(rank);
        let mut records =
            Records { to_beat: vec![f64::NEG_INFINITY; largest + 1], subsets: vec![None; largest + 1] };
        sizes.iter().for_each(|&size| records.to_beat[size.min(rank)] = f64::INFINITY);
        // Forward selection sets the first records.
        let (order, mut rest) = (self.clone().greedy(largest, 1.0), self.clone());
        for size in 0..=order.len() {
            records.offer(size, dot(rest.target(), rest.target()), || order[..size].to_vec());
            rest = rest.given(&order[size..order.len().min(size + 1)]);
        }
        let work = enumeration_work(columns, rank, largest);
        let has_many_bases = columns - rank > 8 && work <= MOST_ENUMERATED;
        let mut is_reliable = true;
        if columns <= MOST_BOUNDED_COLUMNS && !has_many_bases {
            is_reliable = branch_and_bound::search(&self, &[], &mut records, work <= QUICKLY_ENUMERATED);
        }
        if columns > MOST_BOUNDED_COLUMNS || has_many_bases || (!is_reliable && work <= QUICKLY_ENUMERATED) {
            self.enumerate(&mut Vec::new(), &mut records);
            is_reliable = true;
        }
        let best = |&size: &usize| records.subsets[size.min(rank)].clone().unwrap_or_else(|| order.clone());
        (sizes.iter().map(best).collect(), is_reliable)
    }

    /// By column, the most that it and a later one take off the sum of squares, to about eight digits
    /// of that sum. Infinite where cross-products would lose more.
    fn most_gained_by_pairs(&self) -> Vec<f64> {
        let count = self.ids.len();
        let products = Matrix::outer_products(self.matrix.view().transpose());
        let (lengths, slopes): (Vec<f64>, Vec<f64>) =
            (0..count).map(|j| (products[(j, j)], products[(count, j)])).unzip();
        let mut gains = vec![0.0; count];
        let most_with = |at: usize| {
            let (inverse, later) = (1.0 / lengths[at], &mut gains[at + 1..]);
            let others = products.col(at)[at + 1..].iter().zip(&lengths[at + 1..]).zip(&slopes[at + 1..]);
            vectorised!(for (gain, ((shared, length), slope)) in later.iter_mut().zip(others) {
                let (rest, slope) =
                    (length - shared * shared * inverse, slope - shared * slopes[at] * inverse);
                *gain = if rest > 1e-5 * length { slope * slope / rest } else { f64::INFINITY };
            });
            slopes[at].powi(2) * inverse
                + later.iter().fold(0.0, |most, &gain| if gain > most { gain } else { most })
        };
        (0..count).map(most_with).collect()
    }

    /// Offers `chosen` with each column, and goes on with the columns after that one.
    fn enumerate(&self, chosen: &mut Vec<usize>, records: &mut Records) {
        crate::cancel::checkpoint();
        let squares = dot(self.target(), self.target());
        let pair_gains = (chosen.len() + 3 == records.to_beat.len() && self.ids.len() > 8)
            .then(|| self.most_gained_by_pairs());
        for (at, gain) in (0..self.ids.len()).filter_map(|at| Some((at, self.gain(at)?))) {
            chosen.push(self.ids[at]);
            records.offer(chosen.len(), squares - gain, || chosen.clone());
            let is_promising = pair_gains
                .as_ref()
                .is_none_or(|gains| squares * (1.0 - 1e-7) - gains[at] < records.to_beat[chosen.len() + 1]);
            if chosen.len() + 1 < records.to_beat.len() && at + 1 < self.ids.len() && is_promising {
                let mut rest = self.only(&(at..self.ids.len()).collect::<Vec<_>>());
                rest.project_out(0, 1);
                rest.enumerate(chosen, records);
            }
            chosen.pop();
        }
    }
}
