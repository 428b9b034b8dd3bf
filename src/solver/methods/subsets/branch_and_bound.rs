//! Branch and bound on the tree of dropped columns (Furnival and Wilson 1974), with each node's
//! columns ordered by the cost of dropping them (Hofmann, Gatu and Kontoghiorghes 2007).
//!
//! No subset fits better than a set that contains it, so a branch ends once its sum of squares
//! reaches the record of every size below it.

use super::records::Records;
use super::{DEPENDENT, Subsets};
use crate::linalg::{Matrix, dot, multiply, norm};

/// The search squares the condition number, and beyond this could miss a subset.
const LARGEST_CONDITION: f64 = 1e5;

/// Offers every subset of `free` that could set a record together with `fixed`, which has been
/// projected out. Returns whether it was well conditioned; if not, it `may_give_up`.
pub(super) fn search(free: &Subsets, fixed: &[usize], records: &mut Records, may_give_up: bool) -> bool {
    let (count, independent) = (free.ids.len(), free.independent_places());
    if let Some(dependent) = (0..count).find(|&at| independent.get(at) != Some(&at)) {
        // Every independent subset lacks some column of this dependency: branch on the first.
        let earlier = free.only(&(0..=dependent).collect::<Vec<_>>());
        let mut as_target = Subsets { ids: earlier.ids[..dependent].to_vec(), ..earlier };
        as_target.matrix.set_cols(dependent + 1);
        let (inverse, _) = as_target.inverse();
        let involved =
            (0..dependent).filter(|&at| inverse.gain(at).is_some_and(|loss| loss.sqrt() > DEPENDENT));
        let circuit: Vec<usize> = [dependent].into_iter().chain(involved).collect();
        let branch = |i: usize| {
            let ids: Vec<usize> = circuit[..i].iter().map(|&at| free.ids[at]).collect();
            let rest = free.only(&(0..count).filter(|&at| at != circuit[i]).collect::<Vec<_>>()).given(&ids);
            fixed.len() + i >= records.to_beat.len()
                || search(&rest, &[fixed, &ids].concat(), records, may_give_up)
        };
        return (0..circuit.len()).map(branch).fold(true, |all, is_reliable| all & is_reliable);
    }
    let (inverse, squares) = free.inverse();
    let is_reliable =
        (0..count).all(|at| norm(inverse.matrix.col(at)) * norm(free.matrix.col(at)) <= LARGEST_CONDITION);
    if is_reliable || !may_give_up {
        let products = multiply(inverse.matrix.view().transpose(), inverse.matrix.view());
        let column = |at: usize| Column {
            id: free.ids[at],
            place: at,
            coef: dot(inverse.matrix.col(at), inverse.target()),
            diagonal: products[(at, at)],
            ratio: 0.0,
            cost: 0.0,
        };
        records.offer(fixed.len() + count, squares, || [fixed, &free.ids].concat());
        let mut levels: Vec<Level> = (0..=count)
            .map(|depth| Level { columns: Vec::new(), inverse: Matrix::zeros(count - depth, count - depth) })
            .collect();
        levels[0].columns.extend((0..count).map(column));
        descend(&mut levels, &products, 0, squares, &mut fixed.to_vec(), records);
    }
    is_reliable
}

/// A column that a node may still drop.
#[derive(Clone, Copy)]
struct Column {
    id: usize,
    /// In the parent's inverse.
    place: usize,
    coef: f64,
    /// Its entry of the inverse cross-products.
    diagonal: f64,
    /// Its entry of the parent's inverse in the dropped column, over that column's diagonal.
    ratio: f64,
    cost: f64,
}

/// Room for one node of each depth.
struct Level {
    columns: Vec<Column>,
    inverse: Matrix,
}

/// Visits the node in `levels[0]`, made by dropping column `dropped` of the `parent` inverse.
fn descend(
    levels: &mut [Level],
    parent: &Matrix,
    dropped: usize,
    squares: f64,
    fixed: &mut Vec<usize>,
    records: &mut Records,
) {
    let Some((Level { columns, inverse }, deeper)) =
        levels.split_first_mut().filter(|(level, _)| !level.columns.is_empty())
    else {
        return;
    };
    crate::cancel::checkpoint();
    columns.iter_mut().for_each(|column| column.cost = column.coef * column.coef / column.diagonal);
    columns.sort_unstable_by(|a, b| b.cost.total_cmp(&a.cost));
    let (count, base) = (columns.len(), fixed.len());
    records.offer(base + count - 1, squares + columns[count - 1].cost, || {
        fixed.iter().copied().chain(columns[..count - 1].iter().map(|column| column.id)).collect()
    });
    // Child i keeps the columns before i, drops that one, and reaches the sizes from `base + i` up.
    let is_promising = |i: usize, records: &Records| {
        let mut reached = records.to_beat.iter().take(base + count - 1).skip(base + i);
        reached.any(|&record| squares + columns[i].cost < record)
    };
    let Some(first) = (0..count - 1).find(|&i| is_promising(i, records)) else { return };
    for (i, column) in columns.iter().enumerate().skip(first) {
        let (above, shared) = (parent.col(column.place), parent[(column.place, dropped)]);
        for (k, other) in columns.iter().enumerate().skip(i + 1) {
            let entry = above[other.place] - other.ratio * shared;
            (inverse[(k, i)], inverse[(i, k)]) = (entry, entry);
        }
    }
    fixed.extend(columns[..count - 1].iter().map(|column| column.id));
    for i in (first..count - 1).rev() {
        fixed.truncate(base + i);
        if is_promising(i, records) {
            let (pivot, entries) = (columns[i], inverse.col(i));
            let after = |(place, column): (usize, &Column)| {
                let ratio = entries[place] / pivot.diagonal;
                let coef = column.coef - ratio * pivot.coef;
                Column { place, ratio, coef, diagonal: column.diagonal - ratio * entries[place], ..*column }
            };
            deeper[0].columns.clear();
            deeper[0].columns.extend(columns.iter().enumerate().skip(i + 1).map(after));
            descend(deeper, inverse, i, squares + pivot.cost, fixed, records);
        }
    }
    fixed.truncate(base);
}
