//! Splits that follow a column: given folds, and time.

use rayon::prelude::*;

use super::Partition;
use crate::data::{Dataset, Label};
use crate::error::{Mistake, excerpt, list};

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
            Some(value) => self.levels.iter().map(|level| usize::from(!level.matches(value))).collect(),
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

    /// Text sorts by time only if it is written from the year down, with the same widths throughout.
    fn ensure_chronological(&self) -> Result<(), Mistake> {
        let shape = |text: &str| {
            text.bytes().map(|byte| if byte.is_ascii_digit() { b'0' } else { byte }).collect::<Vec<u8>>()
        };
        let first = shape(&self.levels[0].to_string());
        let is_ordered = |level: &&Label| match level {
            Label::Text(text) => {
                let own = shape(text);
                own.starts_with(b"0000")
                    && own.iter().zip(&first).all(|(a, b)| a == b)
                    && matches!(self.levels[0], Label::Text(_))
            }
            _ => true,
        };
        self.levels.iter().find(|level| !is_ordered(level)).map_or(Ok(()), |level| {
            let message =
                format!("`{}` in `{}` does not sort by time", excerpt(&level.to_string()), self.name);
            Err(Mistake::new(
                message,
                "use numbers or dates such as 2024-01-31, or sort the file and remove `order`",
            )
            .at("order"))
        })
    }
}

/// The splits of scikit-learn's `TimeSeriesSplit`, except that no fold trains on the very time
/// at which its test starts.
pub(super) fn time_series(
    count: usize,
    folds: usize,
    gap: usize,
    column: Option<&Column<'_>>,
) -> Result<Vec<Partition>, Mistake> {
    column.map_or(Ok(()), Column::ensure_chronological)?;
    let time = |position: u32| column.map_or(position as usize, |column| column.codes[position as usize]);
    let mut order: Vec<u32> = (0..count as u32).collect();
    order.sort_by_key(|&position| time(position));
    let size = count / (folds + 1);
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
