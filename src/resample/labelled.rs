//! Splits that follow a column: given folds, and time.

use rayon::prelude::*;

use super::Partition;
use crate::data::{Dataset, Label, time_ranks};
use crate::error::{Mistake, excerpt, list};

/// As a `group`, it keeps together the rows whose features and target are all equal.
pub const DUPLICATES: &str = "(duplicates)";

/// A label column, on the rows to divide.
pub(super) struct Column<'a> {
    pub name: String,
    pub levels: &'a [Label],
    /// Each row's index into `levels`.
    pub codes: Vec<usize>,
}

impl<'a> Column<'a> {
    pub fn new(data: &'a Dataset, rows: &[u32], key: &str, column: &str) -> Result<Self, Mistake> {
        let name = excerpt(column);
        if (key, column) == ("group", DUPLICATES) {
            let mut numbers = foldhash::HashMap::default();
            let number = |&row: &u32| {
                let sparse = data.cells.sparse_rows().map(|sparse| sparse.row(row));
                let (columns, values) = sparse.unwrap_or_default();
                let [dense, values] = [data.cells.row(row), values].map(bytemuck::cast_slice::<f64, u64>);
                let next = numbers.len();
                *numbers.entry((dense, columns, values)).or_insert(next)
            };
            return Ok(Self { name, levels: &[], codes: rows.iter().map(number).collect() });
        }
        let absent =
            || Mistake::new(format!("the data has no column `{name}`"), "divide it another way").at(key);
        let (labels, level_of) = data.labels(column).ok_or_else(absent)?;
        Ok(Self {
            name,
            levels: &labels.levels,
            codes: rows.par_iter().with_min_len(4096).map(|&row| level_of(row)).collect(),
        })
    }

    /// A fold per value, or one that holds out the rows with `holdout`.
    pub fn partition(&self, holdout: Option<&Label>) -> Result<Partition, Mistake> {
        let name = &self.name;
        let block_of_level: Vec<usize> = match holdout {
            Some(value) => {
                let held_out = value.position_in(self.levels);
                (0..self.levels.len()).map(|level| usize::from(Some(level) != held_out)).collect()
            }
            None => (0..self.levels.len()).collect(),
        };
        let blocks: Vec<usize> = self.codes.iter().map(|&code| block_of_level[code]).collect();
        if let Some(value) = holdout.filter(|_| !blocks.contains(&0)) {
            let levels: Vec<String> = self
                .codes
                .iter()
                .collect::<std::collections::BTreeSet<_>>()
                .into_iter()
                .map(|&code| self.levels[code].to_string())
                .collect();
            let message = format!("no row to divide has `{name}` = {}", excerpt(&value.to_string()));
            return Err(
                Mistake::new(message, format!("in those rows it has {}", list(&levels))).at("holdout")
            );
        }
        let single = || {
            Mistake::new(
                format!("`{name}` has only one value in the rows to divide"),
                "name a column with at least two",
            )
            .at("column")
        };
        Some(Partition::from_blocks(&blocks, holdout.is_some()))
            .filter(|partition| partition.blocks() > 1)
            .ok_or_else(single)
    }

    /// Each row's rank in time.
    fn times(&self) -> Result<Vec<usize>, Mistake> {
        let ranks = time_ranks(self.levels, &self.name).map_err(|mistake| mistake.at("order"))?;
        Ok(self.codes.iter().map(|&code| ranks[code]).collect())
    }
}

/// The splits of scikit-learn's `TimeSeriesSplit`, except that no fold trains on the very time
/// at which its test starts. Each holds out `size` rows.
pub(super) fn time_series(
    count: usize,
    folds: usize,
    size: usize,
    gap: usize,
    column: Option<&Column<'_>>,
) -> Result<Vec<Partition>, Mistake> {
    let times = column.map(Column::times).transpose()?;
    let time = |position: u32| times.as_ref().map_or(position as usize, |times| times[position as usize]);
    let mut order: Vec<u32> = (0..count as u32).collect();
    order.sort_by_key(|&position| time(position));
    let split = |fold: usize| {
        let start = count - (folds - fold) * size;
        let end = order
            .partition_point(|&position| size > 0 && time(position) < time(order[start]))
            .min(start.saturating_sub(gap));
        if end == 0 {
            let message = format!(
                "{folds} folds with a gap of {gap} leave none of the {count} rows to train on at first"
            );
            return Err(Mistake::new(message, "lower `folds` or `gap`").at("folds"));
        }
        Ok(Partition::single(
            &order[start..start + size],
            &order[..end],
            &[&order[end..start], &order[start + size..]].concat(),
        ))
    };
    (0..folds).map(split).collect()
}
