//! What the paths with equal terms and needs have in common on one sample.

use std::borrow::Cow;
use std::collections::HashMap;

use super::job::{Job, Outcome, TrainingSet, Work};
use super::statistics::{KEPT_BYTES, Statistics};
use super::{Needs, Path, Request, Shape};
use crate::features::{Design, Learnt};
use crate::pool::map_few_at_once;
use crate::resample::{Fold, Splits};

/// A design, with the statistics that a family needs of it.
struct Prepared<'a> {
    design: Design<'a>,
    splits: Cow<'a, Splits>,
    statistics: Option<Statistics<'a>>,
}

/// A fold whose training rows teach the feature steps something else than all rows do.
enum FoldDesign<'a> {
    Kept(Box<Prepared<'a>>),
    /// Prepared when it is needed, since only one path needs it or the memory would not hold them all.
    Deferred(Learnt),
}

pub struct Shared<'a> {
    pub(super) shape: Shape<'a>,
    rows: &'a [u32],
    needs: Needs,
    /// As learnt from all rows. It serves every fold that learns the same.
    common: Prepared<'a>,
    own: HashMap<Fold, FoldDesign<'a>>,
}

impl<'a> Prepared<'a> {
    fn new(design: Design<'a>, splits: Cow<'a, Splits>, needs: Needs) -> Self {
        let statistics = match needs {
            Needs::Statistics(layout) => Some(Statistics::new(design.clone(), splits.clone(), layout)),
            Needs::Rows => None,
        };
        Self { design, splits, statistics }
    }

    fn job<'j>(
        &'j self,
        shape: Shape<'j>,
        path: &'j Path,
        request: &'j Request<'j>,
        sets: Vec<TrainingSet>,
    ) -> Box<dyn Job + 'j> {
        path.family.job(Work {
            label: request.label.clone(),
            shape: Shape { splits: &self.splits, ..shape },
            sample_shape: shape,
            design: &self.design,
            statistics: self.statistics.as_ref(),
            scorer: &request.scorer,
            sets,
            variants: path.variants.as_ref().map_or(&[], |variants| &variants.values),
            wants_training_scores: request.training_variance.is_some(),
        })
    }
}

impl<'a> Shared<'a> {
    /// `rows` are the rows of the data that the shape's splits divide. So many `paths` will be fitted
    /// on the `folds`.
    pub fn new(shape: Shape<'a>, rows: &'a [u32], needs: Needs, folds: &[Fold], paths: usize) -> Self {
        let Shape { data, expansion, splits } = shape;
        let learn = |fold| {
            let training = splits.each_training_row(fold).map(|position| rows[position as usize]);
            expansion.learn(data, training, false)
        };
        let usual = learn(None);
        let own = |&fold: &Fold| Some((fold, learn(Some(fold)))).filter(|(_, learnt)| *learnt != usual);
        let mut others: Vec<(Fold, Learnt)> = match expansion.learns(data) {
            true => map_few_at_once(folds, own).into_iter().flatten().collect(),
            false => folds.iter().filter_map(own).collect(),
        };
        let common = Prepared::new(Design::new(data, rows, expansion, usual), Cow::Borrowed(splits), needs);
        let mut shared = Self { shape, rows, needs, common, own: HashMap::new() };
        let deferred = others.split_off(others.len().min(Self::kept_folds(&shape, needs, paths).0));
        let kept = map_few_at_once(&others, |(fold, learnt)| {
            (*fold, FoldDesign::Kept(Box::new(shared.prepare(*fold, learnt))))
        });
        shared.own.extend(kept);
        shared.own.extend(deferred.into_iter().map(|(fold, learnt)| (fold, FoldDesign::Deferred(learnt))));
        shared
    }

    /// How many folds' own designs may be kept for so many `paths`, and the bytes of each.
    pub fn kept_folds(shape: &Shape<'_>, needs: Needs, paths: usize) -> (usize, usize) {
        let (rows, width) = (shape.splits.rows(), shape.width());
        let statistics =
            if let Needs::Statistics(layout) = needs { layout.bytes_of_one_fold(rows, width) } else { 0 };
        let bytes = 16 * (rows + width) + statistics;
        (if paths > 1 { shape.splits.count().min(KEPT_BYTES / bytes) } else { 0 }, bytes)
    }

    fn prepare(&self, fold: Fold, learnt: &Learnt) -> Prepared<'a> {
        tracing::debug!(repeat = fold.partition, fold = fold.block, "a fold's own design is built");
        let Shape { data, expansion, splits } = self.shape;
        let design = Design::new(data, self.rows, expansion, learnt.clone());
        Prepared::new(design, Cow::Owned(splits.only(fold)), self.needs)
    }

    /// A job on the training `sets`, each with the design that its rows have taught.
    pub(super) fn job<'j>(
        &'j self,
        path: &'j Path,
        request: &'j Request<'j>,
        sets: Vec<TrainingSet>,
    ) -> impl Job + 'j {
        let ordinary = sets.iter().copied().filter(|&set| self.own_design(set).is_none()).collect();
        let common = self.common.job(self.shape, path, request, ordinary);
        SharedJob { shared: self, path, request, sets, common }
    }

    fn own_design(&self, set: TrainingSet) -> Option<(Fold, &FoldDesign<'a>)> {
        Some((set.fold?, self.own.get(&set.fold?)?))
    }
}

struct SharedJob<'j> {
    shared: &'j Shared<'j>,
    path: &'j Path,
    request: &'j Request<'j>,
    sets: Vec<TrainingSet>,
    common: Box<dyn Job + 'j>,
}

impl Job for SharedJob<'_> {
    fn automatic(&mut self, extension: usize) -> Vec<f64> {
        self.common.automatic(extension)
    }

    fn run(&mut self, values: &[f64]) -> Vec<Outcome> {
        let (shared, path, request) = (self.shared, self.path, self.request);
        let apart: Vec<_> =
            self.sets.iter().filter_map(|&set| Some((shared.own_design(set)?, set.keeps))).collect();
        let mut common = self.common.run(values).into_iter();
        let own = map_few_at_once(&apart, |&((fold, design), keeps)| {
            let prepared = match design {
                FoldDesign::Kept(prepared) => prepared,
                FoldDesign::Deferred(learnt) => &shared.prepare(fold, learnt),
            };
            let sets = vec![TrainingSet { fold: Some(Fold::default()), keeps }];
            prepared.job(shared.shape, path, request, sets).run(values).remove(0)
        });
        let mut own = own.into_iter();
        let next =
            |&set: &TrainingSet| if shared.own_design(set).is_some() { own.next() } else { common.next() };
        self.sets.iter().filter_map(next).collect()
    }
}
