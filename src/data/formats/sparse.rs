//! Gathers a LIBSVM file's rows, for a dataset or for a stored model.

use std::ops::Range;

use ndarray::Array2;

use super::text::{Libsvm, SparseBlock};
use crate::data::input::limits::{Allowance, out_of_memory};
use crate::data::input::place::Place;
use crate::data::table::Table;
use crate::data::{Cells, Column, SparseRows};
use crate::error::{Mistake, excerpt};

const TARGET: &str = "y";
pub const QUERY: &str = "qid";
/// A column's name, and what a dataset notes about it.
const COLUMN_BYTES: usize = 96;
/// So many unused indices cost little, and each keeps a column.
const HARMLESS_UNUSED: usize = 10_000;

impl SparseRows {
    /// Turns the file's indices, which are in `range`, into columns. Returns each column's index.
    fn renumber(&mut self, range: Range<u32>) -> Vec<u32> {
        if range.len() > HARMLESS_UNUSED {
            let mut is_used = vec![false; range.end as usize];
            self.columns.iter().for_each(|&index| is_used[index as usize] = true);
            let used: Vec<u32> = range.clone().filter(|&index| is_used[index as usize]).collect();
            if range.len() - used.len() > used.len().max(HARMLESS_UNUSED) {
                self.columns
                    .iter_mut()
                    .for_each(|index| *index = used.partition_point(|used| used < index) as u32);
                return used;
            }
        }
        self.columns.iter_mut().for_each(|index| *index -= range.start);
        range.collect()
    }

    /// Each row's `features`, zeros included, followed by its share of `trailing`.
    fn spread(&self, features: usize, trailing: &[f64]) -> Vec<f64> {
        let rows = self.starts.len() - 1;
        let extra = trailing.len() / rows.max(1);
        let mut cells = vec![0.0; rows * (features + extra)];
        for row in 0..rows {
            let (cells, (columns, values)) = (&mut cells[row * (features + extra)..], self.row(row as u32));
            columns.iter().zip(values).for_each(|(&column, &value)| cells[column as usize] = value);
            cells[features..][..extra].copy_from_slice(&trailing[row * extra..][..extra]);
        }
        cells
    }

    /// Whether the dense form is no larger. It is faster too.
    fn is_mostly_filled(&self, features: usize) -> bool {
        2 * features * (self.starts.len() - 1) <= 3 * self.values.len()
    }
}

pub struct SparseFeatures {
    pub rows: SparseRows,
    pub columns: Vec<Column>,
}

/// The table holds the target, then the query ids if `with_queries`. Features that are hardly
/// sparse come first in it, as if from a CSV file.
pub fn gather(
    file: Libsvm,
    with_queries: bool,
    allowance: Allowance,
) -> Result<(Table, Option<SparseFeatures>), Mistake> {
    let (place, expected) = (file.place().clone(), file.expected_entries());
    allowance.check(&place, 0, 0, 12 * expected)?;
    let mut rows = SparseRows { starts: vec![0], ..SparseRows::default() };
    let room = (2 * expected).min(allowance.0 / 12);
    let _ = (rows.columns.try_reserve_exact(room), rows.values.try_reserve_exact(room));
    let (mut trailing, mut lines, mut indices) = (Vec::new(), Vec::new(), 1..1);
    let extra = 1 + usize::from(with_queries);
    let keep = |block: SparseBlock| {
        indices = indices.start.min(u32::from(!block.has_index_0))..indices.end.max(block.index_end);
        let (before, added) = (rows.values.len(), block.rows.values.len());
        lines.extend(block.lines);
        let bytes = 12 * (before + added) + 8 * (2 + extra) * lines.len();
        allowance.check(&place, lines.len(), bytes, 12 * expected)?;
        rows.columns
            .try_reserve(added)
            .and(rows.values.try_reserve(added))
            .map_err(|_| out_of_memory(&place))?;
        rows.starts.extend(block.rows.starts[1..].iter().map(|start| before + start));
        rows.columns.extend(block.rows.columns);
        rows.values.extend(block.rows.values);
        trailing.extend(block.trailing.iter().flat_map(|cells| &cells[..extra]));
        Ok(())
    };
    file.read(Ok, keep)?;
    let indices = rows.renumber(indices);
    let (features, names) = (indices.len(), indices.into_iter().map(|index| format!("x{index}")));
    let bytes = 12 * rows.values.len() + 8 * (2 + extra) * lines.len() + COLUMN_BYTES * features;
    allowance.check(&place, lines.len(), bytes, 0)?;
    let trailing_names = [TARGET, QUERY].into_iter().take(extra).map(String::from);
    let (table, features) = if rows.is_mostly_filled(features) {
        (
            Table::of_numbers(
                place,
                names.chain(trailing_names).collect(),
                rows.spread(features, &trailing),
                lines,
            )?,
            None,
        )
    } else {
        let features = SparseFeatures { rows, columns: names.map(Column::numeric).collect() };
        (Table::of_numbers(place, trailing_names.collect(), trailing, lines)?, Some(features))
    };
    for column in table.width() - extra..table.width() {
        let lacking = || {
            Mistake::new(
                "the value is missing",
                "write LIBSVM rows as `1 qid:4 3:0.5 7:-2`; only splits need a `qid`",
            )
        };
        table.check(column, |cell| cell.is_nan().then(lacking))?;
    }
    Ok((table, features))
}

/// Matches a file's indices with a model's columns.
pub struct IndexMap {
    /// Each index that the model knows, in rising order, with its column.
    known: Vec<(u32, u32)>,
}

impl IndexMap {
    pub fn new(columns: &[Column], place: &Place) -> Result<Self, Mistake> {
        let index = |(Column { name, levels, .. }, column): (&Column, u32)| {
            let index =
                name.strip_prefix('x').and_then(|index| index.parse().ok()).filter(|_| levels.is_empty());
            index.map(|index| (index, column)).ok_or_else(|| {
                Mistake::new(
                    format!(
                        "{place} is {}, which cannot hold the model's column `{}`",
                        Libsvm::KIND,
                        excerpt(name)
                    ),
                    "give a file with named columns",
                )
            })
        };
        let mut known: Vec<(u32, u32)> = columns.iter().zip(0..).map(index).collect::<Result<_, _>>()?;
        known.sort_unstable();
        Ok(Self { known })
    }

    /// Other indices are left out: they were 0 in every training row.
    pub fn cells(&self, block: &SparseBlock) -> Cells {
        let (count, features) = (block.lines.len(), self.known.len());
        let mut rows = SparseRows { starts: vec![0], ..SparseRows::default() };
        for row in 0..count as u32 {
            let (start, (indices, values)) = (rows.values.len(), block.rows.row(row));
            for (index, &value) in indices.iter().zip(values) {
                if let Ok(found) = self.known.binary_search_by_key(index, |&(index, _)| index) {
                    rows.columns.push(self.known[found].1);
                    rows.values.push(value);
                }
            }
            rows.finish_row(start).expect("distinct indices have distinct columns");
        }
        Cells::sparse(rows, features, Array2::zeros((count, 1)))
    }
}
