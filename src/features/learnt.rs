//! What training rows decide about the columns, before any term is formed.

use serde::{Deserialize, Serialize};

use super::Expansion;
use crate::data::Dataset;
use crate::linalg::{first_largest, weighted_median};

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Learnt {
    /// The value that stands for a missing one, by column. Empty if nothing is imputed.
    pub(super) fills: Vec<f64>,
    /// The columns whose first level no training row has, each with the level that takes its
    /// place as the reference.
    pub(super) references: Vec<(usize, usize)>,
}

impl Learnt {
    /// From some rows of the data. Columns without gaps get a fill only `for_new_data`.
    pub fn from(
        data: &Dataset,
        rows: impl Iterator<Item = u32> + Clone,
        expansion: &Expansion,
        for_new_data: bool,
    ) -> Self {
        let known = |j: usize| {
            rows.clone()
                .map(move |row| (data.cells.row(row)[j], data.weight(row)))
                .filter(|(value, _)| !value.is_nan())
        };
        let is_wanted = |j: usize| {
            data.gaps[j] > 0 || (for_new_data && data.imputes && data.cells.sparse_rows().is_none())
        };
        let fill = |j: usize| match data.columns[j].levels.len() {
            _ if !is_wanted(j) => 0.0,
            1.. if data.columns[j].indicates_gaps => 0.0,
            0 => weighted_median(&mut known(j).collect::<Vec<_>>()),
            levels => mode(known(j), levels),
        };
        let columns = 0..data.columns.len();
        let fills = if data.imputes && expansion.width() > 0 && columns.clone().any(is_wanted) {
            columns.map(fill).collect()
        } else {
            Vec::new()
        };
        let reference = |j: usize| {
            let lowest = known(j)
                .try_fold(f64::INFINITY, |lowest, (level, _)| (level > 0.0).then(|| lowest.min(level)))?;
            Some((j, lowest as usize))
        };
        Self { fills, references: expansion.columns_with_references().filter_map(reference).collect() }
    }

    pub fn imputes(&self) -> bool {
        !self.fills.is_empty()
    }

    /// False if a stored one has been damaged.
    pub fn suits(&self, columns: usize) -> bool {
        self.fills.is_empty() || self.fills.len() == columns
    }
}

/// The heaviest level, or the first of several.
fn mode(values: impl Iterator<Item = (f64, f64)>, levels: usize) -> f64 {
    let mut totals = vec![0.0; levels];
    values.for_each(|(level, weight)| totals[level as usize] += weight);
    first_largest(&totals) as f64
}
