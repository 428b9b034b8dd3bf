//! Rows divided into blocks, and the folds that hold them out.

use std::ops::Range;

/// One division of the rows into blocks. Rows are positions in the list that was divided.
#[derive(Clone)]
pub struct Partition {
    /// Block after block, each in rising order.
    order: Vec<u32>,
    bounds: Vec<usize>,
    /// The first this many blocks are each held out in turn.
    pub folds: usize,
    /// No fold trains on the blocks from this one on, such as a time series' future.
    pub first_unused: usize,
}

impl Partition {
    pub(super) fn new(mut order: Vec<u32>, sizes: impl IntoIterator<Item = usize>, folds: usize) -> Self {
        let mut bounds = vec![0];
        for size in sizes.into_iter().filter(|&size| size > 0) {
            let start = bounds[bounds.len() - 1];
            order[start..start + size].sort_unstable();
            bounds.push(start + size);
        }
        Self { order, first_unused: bounds.len() - 1, bounds, folds }
    }

    /// From each row's block. Blocks without rows are left out.
    pub(super) fn from_blocks(block_of: &[usize], is_holdout: bool) -> Self {
        let mut blocks = vec![Vec::new(); block_of.iter().max().map_or(0, |last| last + 1)];
        (0..).zip(block_of).for_each(|(position, &block)| blocks[block].push(position));
        let partition = Self::new(blocks.concat(), blocks.iter().map(Vec::len), 1);
        Self { folds: if is_holdout { 1 } else { partition.blocks() }, ..partition }
    }

    /// A single split, which need not use every row.
    pub(super) fn single(held_out: &[u32], training: &[u32], unused: &[u32]) -> Self {
        let blocks = [held_out, training, unused];
        Self { first_unused: 2, ..Self::new(blocks.concat(), blocks.map(<[u32]>::len), 1) }
    }

    pub fn blocks(&self) -> usize {
        self.bounds.len() - 1
    }

    pub fn rows(&self, blocks: Range<usize>) -> &[u32] {
        &self.order[self.bounds[blocks.start]..self.bounds[blocks.end]]
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Fold {
    pub partition: usize,
    pub block: usize,
}

/// One partition per repeat, or per step of a time series.
#[derive(Clone)]
pub struct Splits {
    pub partitions: Vec<Partition>,
    pub(super) repeats: usize,
    /// Scores come from the pooled predictions, not from a mean over folds.
    pub pooled: bool,
}

impl Splits {
    pub fn folds(&self) -> impl Iterator<Item = Fold> + Clone {
        (0..self.count()).map(|index| self.fold(index))
    }

    pub fn fold(&self, index: usize) -> Fold {
        let folds = self.partitions[0].folds;
        Fold { partition: index / folds, block: index % folds }
    }

    pub fn count(&self) -> usize {
        self.partitions.len() * self.partitions[0].folds
    }

    /// The folds of one repeat hold out no row twice.
    pub fn per_repeat(&self) -> usize {
        self.count() / self.repeats
    }

    pub fn held_out(&self, fold: Fold) -> &[u32] {
        self.partitions[fold.partition].rows(fold.block..fold.block + 1)
    }

    pub fn unused(&self, fold: Fold) -> &[u32] {
        let partition = &self.partitions[fold.partition];
        partition.rows(partition.first_unused..partition.blocks())
    }

    /// In rising order. Without a fold, every row.
    pub fn each_training_row(&self, fold: Option<Fold>) -> impl Iterator<Item = u32> + Clone {
        let [mut held_out, mut unused] = fold
            .map_or([&[][..]; 2], |fold| [self.held_out(fold), self.unused(fold)])
            .map(|rows| rows.iter().peekable());
        (0..self.rows() as u32)
            .filter(move |row| held_out.next_if_eq(&row).is_none() && unused.next_if_eq(&row).is_none())
    }

    pub fn training(&self, fold: Option<Fold>) -> Vec<u32> {
        self.each_training_row(fold).collect()
    }

    pub fn training_rows(&self, fold: Fold) -> usize {
        self.rows() - self.held_out(fold).len() - self.unused(fold).len()
    }

    pub fn rows(&self) -> usize {
        self.partitions[0].order.len()
    }

    pub fn fewest_training_rows(&self) -> usize {
        self.folds().map(|fold| self.training_rows(fold)).min().unwrap_or(self.rows())
    }

    pub fn most_held_out_rows(&self) -> usize {
        self.folds().map(|fold| self.held_out(fold).len()).max().unwrap_or(0)
    }

    /// The same rows with `fold` as their only split.
    pub fn only(&self, fold: Fold) -> Self {
        Self {
            partitions: vec![Partition::single(
                self.held_out(fold),
                &self.training(Some(fold)),
                self.unused(fold),
            )],
            repeats: 1,
            pooled: false,
        }
    }
}
