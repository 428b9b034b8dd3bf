//! The rows that models are tuned on: a test split's training rows, or all rows.

use std::collections::HashMap;

use super::{DatasetPlan, Plan};
use crate::data::Dataset;
use crate::models::{Needs, Path, Shape};
use crate::resample::{Fold, Scheme, Splits};
use crate::spec::Experiment;

/// Past this, as under leave-one-out, all candidates' scores on each fold would outweigh the data.
const MOST_LISTED_FOLDS: usize = 1000;

/// Names a sample, which need not be drawn for its jobs to be looked up.
#[derive(Clone, Copy, Debug)]
pub struct SampleId {
    pub dataset: usize,
    /// Counts over all replicates. `None` for all rows of the first.
    pub split: Option<usize>,
    /// Whether its models are the ones that the reports describe.
    pub is_final: bool,
}

impl Plan {
    /// Dataset by dataset, each starting with its final sample.
    pub(crate) fn samples(&self) -> Vec<SampleId> {
        let of_dataset = |(index, dataset): (usize, &DatasetPlan)| {
            let count = dataset.test_splits();
            let first_is_final = count == 1 || dataset.test_scheme == Scheme::FreshRows;
            let splits = (0..count).map(move |split| SampleId {
                dataset: index,
                split: Some(split),
                is_final: first_is_final && split == 0,
            });
            (!first_is_final)
                .then_some(SampleId { dataset: index, split: None, is_final: true })
                .into_iter()
                .chain(splits)
        };
        self.datasets.iter().enumerate().flat_map(of_dataset).collect()
    }

    /// One per dataset.
    pub(crate) fn final_samples(&self) -> Vec<Sample<'_>> {
        self.samples().into_iter().filter(|id| id.is_final).map(|id| Sample::new(self, id)).collect()
    }
}

pub struct Sample<'a> {
    pub experiment: &'a Experiment,
    pub dataset: &'a DatasetPlan,
    pub id: SampleId,
    /// A later replicate, with its test splits.
    redrawn: Option<(Dataset, Splits)>,
    pub rows: Vec<u32>,
    pub cv: Splits,
}

impl<'a> Sample<'a> {
    pub fn new(plan: &'a Plan, id: SampleId) -> Self {
        let (experiment, dataset) = (&*plan.experiment, &plan.datasets[id.dataset]);
        let redrawn =
            id.split.and_then(|split| dataset.redraw(experiment.seed, split / dataset.test.count()));
        let (data, test) =
            redrawn.as_ref().map_or((&dataset.data, &dataset.test), |(data, test)| (data, test));
        let rows = test.training(id.split.map(|split| test.fold(split % test.count())));
        Self {
            experiment,
            dataset,
            id,
            cv: experiment
                .cv
                .scheme
                .divide(data, &rows, experiment.seed, "cv")
                .expect("the plan has tried these splits"),
            redrawn,
            rows,
        }
    }

    pub fn data(&self) -> &Dataset {
        self.redrawn.as_ref().map_or(&self.dataset.data, |(data, _)| data)
    }

    pub fn test(&self) -> &Splits {
        self.redrawn.as_ref().map_or(&self.dataset.test, |(_, test)| test)
    }

    pub fn test_rows(&self) -> &[u32] {
        let test = self.test();
        self.id.split.map_or(&[], |split| test.held_out(test.fold(split % test.count())))
    }

    /// The fold of `[cv]` whose own fit is kept, under `refit = false`.
    pub fn kept_fold(&self) -> Option<Fold> {
        self.cv.folds().next().filter(|_| !self.experiment.cv.refit)
    }

    /// Whether every candidate of a final model keeps its score on each fold.
    pub fn keeps_fold_scores(&self, path: &Path) -> bool {
        self.cv.count() <= MOST_LISTED_FOLDS || path.length(None) == 1
    }

    /// The data rows that the kept fit has seen.
    pub fn fitted_rows(&self) -> Vec<u32> {
        self.cv.each_training_row(self.kept_fold()).map(|position| self.rows[position as usize]).collect()
    }

    pub fn shape(&self, path: &Path) -> Shape<'_> {
        Shape { data: self.data(), expansion: self.dataset.expansion(path), splits: &self.cv }
    }

    /// Paths with equal groups share their statistics.
    pub fn group_of(&self, path: &Path) -> (usize, Needs) {
        (self.dataset.expansion_index(path), path.needs(&self.shape(path)))
    }

    /// The paths that share statistics, each as the indices of its model and of itself.
    pub fn path_groups(&self) -> Vec<Vec<(usize, usize)>> {
        let (mut groups, mut places) = (Vec::new(), HashMap::new());
        for (m, model) in self.dataset.models.iter().enumerate() {
            for (p, path) in model.paths.iter().enumerate() {
                let place = match self.group_of(path) {
                    (_, Needs::Rows) => groups.len(),
                    group => *places.entry(group).or_insert(groups.len()),
                };
                groups.resize_with(groups.len().max(place + 1), Vec::new);
                groups[place].push((m, p));
            }
        }
        groups
    }

    /// A class that some training set lacks.
    pub fn absent_class(&self) -> Option<usize> {
        let classes = self.data().classes()?.levels.len();
        let counts = |positions: &[u32]| {
            let mut counts = vec![0; classes];
            positions
                .iter()
                .for_each(|&position| counts[self.data().target(self.rows[position as usize]) as usize] += 1);
            counts
        };
        let totals = counts(&self.cv.training(None));
        let lacking = |fold: Fold| {
            counts(&[self.cv.held_out(fold), self.cv.unused(fold)].concat())
                .iter()
                .zip(&totals)
                .position(|(left_out, total)| left_out == total)
        };
        totals.iter().position(|&total| total == 0).or_else(|| self.cv.folds().find_map(lacking))
    }
}
