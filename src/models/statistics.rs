//! What all linear paths on one design share.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use rayon::prelude::*;

use crate::features::{Design, Moments};
use crate::linalg::Matrix;
use crate::resample::{Partition, Splits};
use crate::solver::QuantisedDesign;
use crate::solver::strategy::wide_folds_in_step;

/// Beyond this, statistics are computed when they are needed instead of being kept.
pub(super) const KEPT_BYTES: usize = 1 << 28;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Layout {
    /// Cross-products per fold, for designs with more rows than terms.
    Products,
    /// The terms themselves, column by column, for wide designs.
    Columns,
}

impl Layout {
    fn partition_bytes(self, width: usize, partition: &Partition) -> usize {
        let per_group = if self == Self::Products { (width + 7) * (width + 1) } else { 6 * (width + 1) };
        8 * per_group * partition.blocks().div_ceil(group_size(partition))
    }

    fn kept_partitions(self, width: usize, splits: &Splits) -> usize {
        (KEPT_BYTES / self.partition_bytes(width, &splits.partitions[0])).clamp(1, splits.partitions.len())
    }

    /// Of statistics that cover one fold's training rows and its held-out ones.
    pub(super) fn bytes_of_one_fold(self, rows: usize, width: usize) -> usize {
        if self == Self::Products { 24 * (width + 7) * (width + 1) } else { (10 * rows + 150) * width }
    }

    pub(super) fn bytes(self, width: usize, splits: &Splits, threads: usize) -> usize {
        let (rows, fits) = (splits.rows(), splits.count() + 1);
        let blocks = self.kept_partitions(width, splits) * self.partition_bytes(width, &splits.partitions[0]);
        blocks
            + match self {
                Self::Products => 8 * threads.min(fits) * width * (2 * width + 512),
                Self::Columns => {
                    10 * rows * width
                        + 8 * fits.min(wide_folds_in_step(rows, threads))
                            * (3 * rows * rows.min(width) + 12 * width)
                }
            }
    }
}

/// With many folds, as in leave-one-out, neighbouring blocks are summarised together.
fn group_size(partition: &Partition) -> usize {
    if partition.blocks() <= 24 { 1 } else { partition.blocks().isqrt() }
}

/// A run of a partition's blocks.
#[derive(Clone)]
pub(super) struct Group {
    pub blocks: Range<usize>,
    pub rows: Vec<u32>,
    pub moments: Moments,
    factor: OnceLock<Matrix>,
}

impl Group {
    /// Only ill-conditioned fits ask for this. Waiting for it is safe: it never uses the pool.
    pub fn factor(&self, design: &Design<'_>) -> &Matrix {
        self.factor.get_or_init(|| self.moments.factor(design, &self.rows))
    }
}

pub struct Statistics<'a> {
    pub(super) design: Design<'a>,
    pub(super) splits: Cow<'a, Splits>,
    pub(super) layout: Layout,
    kept: Vec<Vec<Group>>,
    /// The terms and the target, under [`Layout::Columns`].
    pub(super) columns: Matrix,
    /// Without and with centring.
    quantised: [OnceLock<QuantisedDesign>; 2],
}

impl<'a> Statistics<'a> {
    pub fn new(design: Design<'a>, splits: Cow<'a, Splits>, layout: Layout) -> Self {
        let columns = if layout == Layout::Columns { design.columns() } else { Matrix::default() };
        let mut statistics =
            Self { design, splits, layout, kept: Vec::new(), columns, quantised: Default::default() };
        let kept = 0..layout.kept_partitions(statistics.design.width(), &statistics.splits);
        statistics.kept =
            kept.into_par_iter().map(|partition| statistics.groups(partition).into_owned()).collect();
        statistics
    }

    pub(super) fn group(&self, blocks: Range<usize>, rows: Vec<u32>) -> Group {
        let moments = Moments::of(&self.design, &rows, self.layout == Layout::Products);
        Group { blocks, rows, moments, factor: OnceLock::new() }
    }

    /// Those of the first partition, which are always kept.
    pub(super) fn first_groups(&self) -> &[Group] {
        &self.kept[0]
    }

    pub(super) fn groups(&self, partition: usize) -> Cow<'_, [Group]> {
        if let Some(groups) = self.kept.get(partition) {
            return Cow::Borrowed(groups);
        }
        let partition = &self.splits.partitions[partition];
        let size = group_size(partition);
        let group = |first: usize| {
            let blocks = first..(first + size).min(partition.blocks());
            self.group(blocks.clone(), partition.rows(blocks).to_vec())
        };
        Cow::Owned((0..partition.blocks()).into_par_iter().step_by(size).with_max_len(1).map(group).collect())
    }

    /// Multiplies the values at some rows by the roots of their weights.
    pub(super) fn weigh(&self, values: &mut [f64], rows: impl IntoIterator<Item = u32>) {
        if self.design.is_weighted() {
            values.iter_mut().zip(rows).for_each(|(value, row)| *value *= self.design.weight(row).sqrt());
        }
    }

    /// `centres` are the terms' means over all rows, or zeros if not `centred`.
    pub(super) fn quantised(&self, centred: bool, centres: &[f64]) -> &QuantisedDesign {
        let cell = &self.quantised[usize::from(centred)];
        cell.get().unwrap_or_else(|| {
            // Built outside the cell: waiting on it from the pool could deadlock.
            let quantised = QuantisedDesign::new(self.design.rows(), self.design.width(), |j, out| {
                out.iter_mut().zip(self.columns.col(j)).for_each(|(out, value)| *out = value - centres[j]);
                self.weigh(out, 0..);
            });
            cell.get_or_init(|| quantised)
        })
    }
}
