//! Divides rows into training and held-out sets, for `[cv]` and `[test]` alike.

use std::ops::Range;

use serde::Serialize;

use crate::data::{Dataset, Label};
use crate::error::{Mistake, excerpt, list};
use crate::random::{shuffle, stream};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum HeldOut {
    Fraction(f64),
    Rows(usize),
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum Scheme {
    KFold {
        folds: usize,
        repeats: usize,
        shuffle: bool,
    },
    Holdout {
        size: HeldOut,
        repeats: usize,
    },
    LeaveOneOut,
    Column {
        column: String,
        holdout: Option<Label>,
    },
    /// Holds out the rows that a generator drew for testing.
    FreshRows,
    None,
}

impl Scheme {
    /// The data column that it reads.
    pub fn label_column(&self) -> Option<&str> {
        if let Self::Column { column, .. } = self { Some(column) } else { None }
    }

    /// Whether it makes exactly one split.
    pub fn is_single_holdout(&self) -> bool {
        matches!(
            self,
            Self::Holdout { repeats: 1, .. } | Self::Column { holdout: Some(_), .. } | Self::FreshRows
        )
    }
}

/// One division of the rows into blocks. Rows are positions in the list that was divided.
pub struct Partition {
    /// Block after block, each in rising order.
    order: Vec<u32>,
    bounds: Vec<usize>,
    /// The first this many blocks are each held out in turn.
    pub folds: usize,
}

impl Partition {
    fn new(mut order: Vec<u32>, sizes: impl IntoIterator<Item = usize>, folds: usize) -> Self {
        let mut bounds = vec![0];
        for size in sizes {
            let start = bounds[bounds.len() - 1];
            order[start..start + size].sort_unstable();
            bounds.push(start + size);
        }
        Self { order, bounds, folds }
    }

    pub fn blocks(&self) -> usize {
        self.bounds.len() - 1
    }

    pub fn rows(&self, blocks: Range<usize>) -> &[u32] {
        &self.order[self.bounds[blocks.start]..self.bounds[blocks.end]]
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Fold {
    pub partition: usize,
    pub block: usize,
}

/// One partition per repeat.
pub struct Splits {
    pub partitions: Vec<Partition>,
    /// Scores come from the pooled predictions, not from a mean over folds.
    pub pooled: bool,
}

impl Splits {
    /// Divides `rows` of `data`. `user` keeps the random streams of `[cv]` and `[test]` apart.
    pub fn new(
        scheme: &Scheme,
        data: &Dataset,
        rows: &[u32],
        seed: u64,
        user: &str,
    ) -> Result<Self, Mistake> {
        let count = rows.len();
        let in_order = || (0..count as u32).collect::<Vec<u32>>();
        let shuffled = |repeat: usize| {
            let mut order = in_order();
            shuffle(&mut order, &mut stream(seed, user, repeat));
            order
        };
        let partitions = match scheme {
            &Scheme::KFold { folds, repeats, shuffle } => {
                if folds > count {
                    return Err(Mistake::new(
                        format!("{folds} folds need at least {folds} rows, but there are {count} to divide"),
                        format!("lower `folds` in [{user}]"),
                    )
                    .at("folds"));
                }
                let sizes = (0..folds).map(|fold| count / folds + usize::from(fold < count % folds));
                (0..repeats)
                    .map(|repeat| {
                        Partition::new(
                            if shuffle { shuffled(repeat) } else { in_order() },
                            sizes.clone(),
                            folds,
                        )
                    })
                    .collect()
            }
            &Scheme::Holdout { size, repeats } => {
                let (held, key) = match size {
                    // The slack keeps 7% of 100 rows from becoming 8.
                    HeldOut::Fraction(fraction) => {
                        ((fraction * count as f64 * (1.0 - 1e-12)).ceil() as usize, "fraction")
                    }
                    HeldOut::Rows(rows) => (rows, "rows"),
                };
                if held >= count {
                    return Err(Mistake::new(
                        format!("holding out {held} of {count} rows leaves none to train on"),
                        format!("lower `{key}`"),
                    )
                    .at(key));
                }
                (0..repeats).map(|repeat| Partition::new(shuffled(repeat), [held, count - held], 1)).collect()
            }
            Scheme::LeaveOneOut if count < 2 => {
                return Err(Mistake::new("leave-one-out needs at least two rows", "add rows").at("scheme"));
            }
            Scheme::LeaveOneOut => vec![Partition::new(in_order(), std::iter::repeat_n(1, count), count)],
            Scheme::Column { column, holdout } => vec![by_column(data, rows, column, holdout.as_ref())?],
            Scheme::FreshRows => {
                let mut order = in_order();
                order.rotate_right(data.fresh_rows);
                vec![Partition::new(order, [data.fresh_rows, count - data.fresh_rows], 1)]
            }
            Scheme::None => vec![Partition::new(in_order(), [count], 0)],
        };
        Ok(Self { partitions, pooled: *scheme == Scheme::LeaveOneOut })
    }

    pub fn folds(&self) -> impl Iterator<Item = Fold> + Clone {
        let in_partition = |(partition, blocks): (usize, &Partition)| {
            (0..blocks.folds).map(move |block| Fold { partition, block })
        };
        self.partitions.iter().enumerate().flat_map(in_partition)
    }

    pub fn count(&self) -> usize {
        self.partitions.len() * self.partitions[0].folds
    }

    pub fn index_of(&self, fold: Fold) -> usize {
        fold.partition * self.partitions[0].folds + fold.block
    }

    pub fn held_out(&self, fold: Fold) -> &[u32] {
        self.partitions[fold.partition].rows(fold.block..fold.block + 1)
    }

    /// In rising order. Without a fold, every row.
    pub fn training(&self, fold: Option<Fold>) -> Vec<u32> {
        let mut held_out = fold.map_or(&[][..], |fold| self.held_out(fold)).iter().peekable();
        (0..self.rows() as u32).filter(|row| held_out.next_if_eq(&row).is_none()).collect()
    }

    pub fn rows(&self) -> usize {
        self.partitions[0].order.len()
    }

    pub fn fewest_training_rows(&self) -> usize {
        self.rows() - self.folds().map(|fold| self.held_out(fold).len()).max().unwrap_or(0)
    }
}

fn by_column(
    data: &Dataset,
    rows: &[u32],
    column: &str,
    holdout: Option<&Label>,
) -> Result<Partition, Mistake> {
    let name = excerpt(column);
    let (labels, level_of) = data.labels(column).ok_or_else(|| {
        Mistake::new(format!("generated data has no column `{name}`"), "use another `scheme`").at("column")
    })?;
    let block_of_level: Vec<usize> = match holdout {
        Some(value) => labels.levels.iter().map(|level| usize::from(!level.matches(value))).collect(),
        None => (0..labels.levels.len()).collect(),
    };
    let mut blocks = vec![Vec::new(); labels.levels.len().max(2)];
    for (position, &row) in rows.iter().enumerate() {
        blocks[block_of_level[level_of(row)]].push(position as u32);
    }
    if let Some(value) = holdout.filter(|_| blocks[0].is_empty()) {
        let levels: Vec<String> = labels.levels.iter().map(Label::to_string).collect();
        let message = format!("no row to divide has `{name}` = {}", excerpt(&value.to_string()));
        return Err(Mistake::new(message, format!("the column's values are {}", list(&levels))).at("holdout"));
    }
    blocks.retain(|block| !block.is_empty());
    if blocks.len() < 2 {
        return Err(Mistake::new(
            format!("`{name}` has only one value in the rows to divide"),
            "name a column with at least two",
        )
        .at("column"));
    }
    let folds = if holdout.is_some() { 1 } else { blocks.len() };
    Ok(Partition::new(blocks.concat(), blocks.iter().map(Vec::len), folds))
}
