//! Deals rows out at random. The steps are scikit-learn's, so that its random numbers give its rows.

use rand_mt::Mt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Partition;
use super::labelled::Column;
use crate::data::{Dataset, Task};
use crate::error::Mistake;
use crate::random::{Stream, numpy_shuffle, shuffle, stream};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum HeldOut {
    Fraction(f64),
    Rows(usize),
}

impl HeldOut {
    /// How many of `count` rows it is.
    pub(super) fn among(self, count: usize, rng: Rng) -> Result<usize, Mistake> {
        // Round-off makes 7% of 100 rows 8 in scikit-learn, which only its own `rng` must match.
        let slack = if rng == Rng::Runexp { 1e-12 } else { 0.0 };
        let (held, key) = match self {
            Self::Fraction(fraction) => {
                ((fraction * count as f64 * (1.0 - slack)).ceil() as usize, "fraction")
            }
            Self::Rows(rows) => (rows, "rows"),
        };
        if held >= count {
            return Err(Mistake::new(
                format!("holding out {held} of {count} rows leaves none to train on"),
                format!("lower `{key}`"),
            )
            .at(key));
        }
        Ok(held)
    }
}

/// Whose random numbers shuffle the rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Rng {
    #[default]
    Runexp,
    /// The rows that scikit-learn gives for `random_state = seed`.
    Sklearn,
}

/// How rows are dealt out at random.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Dealing {
    pub repeats: usize,
    /// Whether to keep the classes' shares, if there are classes.
    pub stratify: bool,
    /// A column whose equal values stay together.
    pub group: Option<String>,
    pub rng: Rng,
}

enum Source {
    Own(Box<Stream>),
    Numpy(Box<Mt>),
}

pub(super) struct Dealer<'a> {
    repeats: usize,
    count: usize,
    /// Each row's class, if classes are to be kept in proportion.
    strata: Option<Vec<usize>>,
    groups: Option<&'a Column<'a>>,
    source: Source,
    seed: u64,
    table: &'a str,
}

/// The positions that have each code.
fn members(codes: &[usize]) -> Vec<Vec<usize>> {
    let mut members = vec![Vec::new(); codes.iter().max().map_or(0, |last| last + 1)];
    codes.iter().enumerate().for_each(|(position, &code)| members[code].push(position));
    members.retain(|members| !members.is_empty());
    members
}

impl<'a> Dealer<'a> {
    pub fn new(
        dealing: &Dealing,
        data: &Dataset,
        rows: &[u32],
        groups: Option<&'a Column<'a>>,
        seed: u64,
        table: &'a str,
    ) -> Self {
        let strata = (dealing.stratify && data.task() != Task::Regression)
            .then(|| rows.iter().map(|&row| data.stratum(row)).collect());
        let source = match dealing.rng {
            Rng::Runexp => Source::Own(Box::new(stream(seed, table, 0))),
            Rng::Sklearn => Source::Numpy(Box::new(Mt::new(seed as u32))),
        };
        Self { repeats: dealing.repeats, count: rows.len(), strata, groups, source, seed, table }
    }

    fn shuffled<T>(&mut self, mut items: Vec<T>) -> Vec<T> {
        match &mut self.source {
            Source::Own(stream) => shuffle(&mut items, stream),
            Source::Numpy(stream) => numpy_shuffle(&mut items, stream),
        }
        items
    }

    /// `deal` gives each row's block.
    fn repeat(mut self, is_holdout: bool, deal: impl Fn(&mut Self) -> Vec<usize>) -> Vec<Partition> {
        let repeats = 0..self.repeats;
        let partition = |repeat: usize| {
            if let Source::Own(own) = &mut self.source {
                **own = stream(self.seed, self.table, repeat);
            }
            Partition::from_blocks(&deal(&mut self), is_holdout)
        };
        repeats.map(partition).collect()
    }

    /// Shuffles the rows, and cuts them into blocks of these sizes.
    fn cut(&mut self, sizes: impl Iterator<Item = usize>, shuffle: bool) -> Vec<usize> {
        let (order, mut blocks): (Vec<usize>, _) = ((0..self.count).collect(), vec![0; self.count]);
        let order = if shuffle { self.shuffled(order) } else { order };
        let in_turn = sizes.enumerate().flat_map(|(block, size)| std::iter::repeat_n(block, size));
        order.into_iter().zip(in_turn).for_each(|(position, block)| blocks[position] = block);
        blocks
    }

    fn stratum(&self, position: usize) -> usize {
        self.strata.as_ref().map_or(0, |strata| strata[position])
    }

    fn stratum_sizes(&self) -> Vec<f64> {
        let mut sizes = vec![0.0; self.strata.iter().flatten().max().map_or(1, |last| last + 1)];
        (0..self.count).for_each(|position| sizes[self.stratum(position)] += 1.0);
        sizes
    }

    pub fn kfold(self, folds: usize, shuffle: bool) -> Result<Vec<Partition>, Mistake> {
        let (groups, count) = (self.groups.map(|column| members(&column.codes)), self.count);
        let (units, noun) = groups.as_ref().map_or((count, "rows"), |groups| (groups.len(), "groups"));
        if folds > units {
            let message =
                format!("{folds} folds need at least {folds} {noun}, but there are {units} to divide");
            return Err(Mistake::new(message, format!("lower `folds` in [{}]", self.table)).at("folds"));
        }
        let mut classes = self.strata.as_deref().map(members);
        classes.iter_mut().for_each(|classes| classes.sort_by_key(|members| members[0]));
        Ok(self.repeat(false, |dealer| match (&groups, &classes) {
            (Some(groups), _) => dealer.group_folds(groups, folds, shuffle),
            (_, Some(classes)) => dealer.stratified_folds(classes, folds, shuffle),
            _ => {
                dealer.cut((0..folds).map(|fold| count / folds + usize::from(fold < count % folds)), shuffle)
            }
        }))
    }

    fn stratified_folds(&mut self, classes: &[Vec<usize>], folds: usize, shuffle: bool) -> Vec<usize> {
        let (mut blocks, mut dealt) = (vec![0; self.count], 0);
        for members in classes {
            let mut own: Vec<usize> = (dealt..dealt + members.len()).map(|turn| turn % folds).collect();
            own.sort_unstable();
            members
                .iter()
                .zip(if shuffle { self.shuffled(own) } else { own })
                .for_each(|(&position, fold)| blocks[position] = fold);
            dealt += members.len();
        }
        blocks
    }

    /// Large groups first, each into the fold that has the least of its classes.
    fn group_folds(&mut self, groups: &[Vec<usize>], folds: usize, shuffle: bool) -> Vec<usize> {
        let order: Vec<&Vec<usize>> = groups.iter().collect();
        let mut order = if shuffle { self.shuffled(order) } else { order };
        // Only roughly by size, so that repeats differ.
        order.sort_by_key(|group| std::cmp::Reverse(group.len().ilog2()));
        let (sizes, mut blocks) = (self.stratum_sizes(), vec![0; self.count]);
        let mut loads = vec![vec![0.0; sizes.len()]; folds];
        for group in order {
            let mut own = vec![0.0; sizes.len()];
            group.iter().for_each(|&position| own[self.stratum(position)] += 1.0);
            let crowding = |load: &[f64]| {
                (
                    (0..sizes.len()).map(|k| own[k] * load[k] / sizes[k].max(1.0).powi(2)).sum::<f64>(),
                    load.iter().sum::<f64>(),
                )
            };
            let fold =
                (1..folds).fold(
                    0,
                    |best, fold| if crowding(&loads[fold]) < crowding(&loads[best]) { fold } else { best },
                );
            loads[fold].iter_mut().zip(own).for_each(|(load, own)| *load += own);
            group.iter().for_each(|&position| blocks[position] = fold);
        }
        blocks
    }

    pub fn holdout(self, size: HeldOut) -> Result<Vec<Partition>, Mistake> {
        let count = self.count;
        let held = size
            .among(count, if matches!(self.source, Source::Own(_)) { Rng::Runexp } else { Rng::Sklearn })?;
        let (groups, classes) =
            (self.groups.map(|column| members(&column.codes)), self.strata.as_deref().map(members));
        if groups.as_ref().is_some_and(|groups| groups.len() < 2) {
            return Err(Mistake::new(
                "the rows to divide are all in one group",
                "name a column with at least two values",
            )
            .at("group"));
        }
        Ok(self.repeat(true, |dealer| match (&groups, &classes) {
            (Some(groups), _) => dealer.group_holdout(groups, held),
            (_, Some(classes)) => dealer.stratified_holdout(classes, held),
            _ => dealer.cut([held, count - held].into_iter(), true),
        }))
    }

    /// Divides `total` in proportion to `sizes`, by the largest remainders and then by lot.
    fn apportion(&mut self, sizes: &[usize], total: usize) -> Vec<usize> {
        let all: usize = sizes.iter().sum();
        let exact: Vec<f64> = sizes.iter().map(|&size| size as f64 / all as f64 * total as f64).collect();
        let mut shares: Vec<usize> = exact.iter().map(|&share| share as usize).collect();
        let mut order: Vec<usize> = (0..sizes.len()).collect();
        order.sort_by(|&a, &b| exact[b].fract().total_cmp(&exact[a].fract()));
        for tied in order.chunk_by(|&a, &b| exact[a].fract() == exact[b].fract()) {
            let missing = total - shares.iter().sum::<usize>();
            if missing > 0 {
                self.shuffled(tied.to_vec()).into_iter().take(missing).for_each(|class| shares[class] += 1);
            }
        }
        shares
    }

    fn stratified_holdout(&mut self, classes: &[Vec<usize>], held: usize) -> Vec<usize> {
        let sizes: Vec<usize> = classes.iter().map(Vec::len).collect();
        let training = self.apportion(&sizes, self.count - held);
        // scikit-learn draws numbers here and below that only its next repeat can tell.
        self.apportion(
            &sizes.iter().zip(&training).map(|(size, training)| size - training).collect::<Vec<_>>(),
            held,
        );
        let mut blocks = vec![0; self.count];
        for (members, &training) in classes.iter().zip(&training) {
            self.shuffled(members.clone())[..training].iter().for_each(|&position| blocks[position] = 1);
        }
        for size in [self.count - held, held] {
            self.shuffled(vec![(); size]);
        }
        blocks
    }

    /// Takes groups until each class has its share. A group counts as its first row's class.
    fn group_holdout(&mut self, groups: &[Vec<usize>], held: usize) -> Vec<usize> {
        let mut wanted: Vec<f64> =
            self.stratum_sizes().iter().map(|size| size * held as f64 / self.count as f64).collect();
        let mut blocks = vec![1; self.count];
        for (turn, group) in self.shuffled(groups.iter().collect())[1..].iter().enumerate() {
            if turn == 0 || wanted[self.stratum(group[0])] >= group.len() as f64 / 2.0 {
                for &position in *group {
                    blocks[position] = 0;
                    wanted[self.stratum(position)] -= 1.0;
                }
            }
        }
        blocks
    }
}
