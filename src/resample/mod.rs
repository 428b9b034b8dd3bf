//! Divides rows into training and held-out sets, for `[cv]` and `[test]` alike.

mod labelled;
mod random;
mod splits;

use serde::Serialize;

pub use self::labelled::DUPLICATES;
pub use self::random::{Dealing, HeldOut, Rng};
pub use self::splits::{Fold, Partition, Splits};
use crate::data::{Dataset, Label};
use crate::error::Mistake;

/// Rows times partitions, each of which lists every row.
const MOST_PLACES: usize = 250_000_000;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum Scheme {
    KFold {
        folds: usize,
        shuffle: bool,
        dealing: Dealing,
    },
    Holdout {
        size: HeldOut,
        dealing: Dealing,
    },
    LeaveOneOut,
    /// An expanding window.
    TimeSeries {
        folds: usize,
        /// The size of a single split, in place of several.
        latest: Option<HeldOut>,
        gap: usize,
        order: Option<String>,
    },
    Column {
        column: String,
        holdout: Option<Label>,
    },
    /// Holds out the rows that a generator drew for testing.
    FreshRows,
    None,
}

impl Scheme {
    /// The data column that it reads, after the key that names it.
    pub fn label_column(&self) -> Option<(&'static str, &str)> {
        match self {
            Self::KFold { dealing, .. } | Self::Holdout { dealing, .. } => {
                Some(("group", dealing.group.as_deref()?))
            }
            Self::TimeSeries { order, .. } => Some(("order", order.as_deref()?)),
            Self::Column { column, .. } => Some(("column", column)),
            _ => None,
        }
    }

    /// Whether it makes exactly one split.
    pub fn is_single_holdout(&self) -> bool {
        matches!(
            self,
            Self::Holdout { dealing: Dealing { repeats: 1, .. }, .. }
                | Self::Column { holdout: Some(_), .. }
                | Self::TimeSeries { latest: Some(_), .. }
                | Self::FreshRows
        )
    }

    /// Divides `rows` of `data`. `table` keeps the random streams of `[cv]` and `[test]` apart.
    pub fn divide(&self, data: &Dataset, rows: &[u32], seed: u64, table: &str) -> Result<Splits, Mistake> {
        let count = rows.len();
        let (key, partitions) = match self {
            Self::KFold { dealing, .. } | Self::Holdout { dealing, .. } => ("repeats", dealing.repeats),
            Self::TimeSeries { folds, .. } => ("folds", *folds),
            _ => ("scheme", 1),
        };
        if partitions > 1 && partitions * count > MOST_PLACES {
            return Err(Mistake::new(
                format!("{partitions} {key} of {count} rows place more than {MOST_PLACES} rows"),
                format!("lower `{key}`"),
            )
            .at(key));
        }
        let in_order = || (0..count as u32).collect::<Vec<u32>>();
        let labels = self
            .label_column()
            .map(|(key, name)| labelled::Column::new(data, rows, key, name))
            .transpose()?;
        let dealer = |dealing| random::Dealer::new(dealing, data, rows, labels.as_ref(), seed, table);
        let partitions = match (self, &labels) {
            (Self::KFold { folds, shuffle, dealing }, _) => dealer(dealing).kfold(*folds, *shuffle)?,
            (Self::Holdout { size, dealing }, _) => dealer(dealing).holdout(*size)?,
            (Self::LeaveOneOut, _) if count < 2 => {
                return Err(Mistake::new("leave-one-out needs at least two rows", "add rows").at("scheme"));
            }
            (Self::LeaveOneOut, _) => vec![Partition::new(in_order(), std::iter::repeat_n(1, count), count)],
            (Self::TimeSeries { folds, latest, gap, .. }, order) => {
                let size =
                    latest.map_or(Ok(count / (folds + 1)), |latest| latest.among(count, Rng::Runexp))?;
                labelled::time_series(count, *folds, size, *gap, order.as_ref())?
            }
            (Self::Column { holdout, .. }, Some(column)) => vec![column.partition(holdout.as_ref())?],
            (Self::FreshRows, _) => {
                let mut order = in_order();
                order.rotate_right(data.fresh_rows);
                vec![Partition::new(order, [data.fresh_rows, count - data.fresh_rows], 1)]
            }
            _ => vec![Partition::new(in_order(), [count], 0)],
        };
        let repeats = if matches!(self, Self::TimeSeries { .. }) { 1 } else { partitions.len() };
        Ok(Splits { partitions, repeats, pooled: *self == Self::LeaveOneOut })
    }
}
