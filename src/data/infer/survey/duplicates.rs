//! Finds rows that stand in the file more than once.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::quality::FixedState;
use rayon::prelude::*;

use super::likeness::Pair;
use crate::data::SparseRows;
use crate::data::table::Table;

/// How many rows repeat an earlier one in all `columns` and in any `sparse` features. It is 0 if
/// chance explains them, as it does where the columns have few values.
pub(super) fn repeated_rows(
    table: &Table,
    columns: &[usize],
    sparse: Option<&SparseRows>,
    random: &[Pair],
) -> usize {
    let bits = |row: usize, column: usize| table.value(row, column).map(f64::to_bits);
    let digest = |row: usize| {
        let (indices, values) = sparse.map(|sparse| sparse.row(row as u32)).unwrap_or_default();
        let mut hasher = FixedState::default().build_hasher();
        (indices, bytemuck::cast_slice::<f64, u64>(values)).hash(&mut hasher);
        columns.iter().for_each(|&column| bits(row, column).hash(&mut hasher));
        hasher.finish()
    };
    let mut digests: Vec<u64> = (0..table.rows()).into_par_iter().map(digest).collect();
    digests.par_sort_unstable();
    let sizes = || digests.chunk_by(|a, b| a == b).map(<[u64]>::len);
    let (rows, distinct) = (table.rows(), sizes().count());
    // Large groups of equal rows could not be dealt into even folds.
    if distinct == rows || sizes().any(|size| size > (rows / 10).max(2)) {
        return 0;
    }
    let share = |are_equal: &dyn Fn(&&Pair) -> bool| {
        random.iter().filter(are_equal).count() as f64 / random.len() as f64
    };
    let chance: f64 = match sparse {
        Some(sparse) => share(&|&&[a, b]| sparse.row(a as u32).0 == sparse.row(b as u32).0).powi(2),
        None => columns.iter().map(|&column| share(&|&&[a, b]| bits(a, column) == bits(b, column))).product(),
    };
    if (rows - distinct) as f64 > 2.0 * chance * (rows as f64).powi(2) { rows - distinct } else { 0 }
}
