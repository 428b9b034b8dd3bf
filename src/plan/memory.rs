//! Estimates a run's peak memory, and so how many threads it can have.

use std::collections::HashMap;

use super::{Plan, Sample};
use crate::error::Result;
use crate::models::Shared;
use crate::resources::shortage;

impl Plan {
    /// The most threads, up to the pool's, whose work fits in the memory.
    pub(crate) fn affordable_threads(&self) -> Result<usize> {
        let samples = self.final_samples();
        let affordable = (1..=rayon::current_num_threads())
            .rev()
            .find(|&threads| self.peak_bytes(&samples, threads) <= self.memory);
        Ok(affordable.ok_or_else(|| {
            shortage(&format!("`{}`", self.experiment.name), self.peak_bytes(&samples, 1), self.memory)
        })?)
    }

    /// The program, the data and the results, with the jobs that can be under way at once.
    pub(super) fn peak_bytes(&self, samples: &[Sample<'_>], threads: usize) -> usize {
        let (mut lasting, mut passing) = ((24 + 2 * threads) << 20, 0);
        for sample in samples {
            let (dataset, bytes) = (sample.dataset, sample.data().cells.bytes());
            let (splits, groups) = (dataset.test_splits(), sample.path_groups().len());
            let classes = dataset.data.classes().map_or(0, |classes| classes.levels.len());
            // They are made in pieces, and then joined.
            let predictions = |rows: usize| 2 * 8 * classes.max(1) * rows;
            let (mut alone, mut together) = (0, 0);
            let paths = || dataset.models.iter().flat_map(|model| &model.paths);
            let mut group_sizes = HashMap::<_, usize>::new();
            paths().for_each(|path| *group_sizes.entry(sample.group_of(path)).or_default() += 1);
            for path in paths() {
                let (shape, group) = (sample.shape(path), sample.group_of(path));
                let (folds, each) = Shared::kept_folds(&shape, group.1, group_sizes[&group]);
                let fold_designs = if shape.expansion.learns(shape.data) { folds * each } else { 0 };
                // A tally is a candidate's errors on a fold, on their way to being scores.
                let tallies = (200 + 40 * classes) * path.tallies(&shape) + 600 * sample.cv.count();
                let job = |fits: usize| {
                    tallies
                        + fold_designs
                        + path.bytes(&shape, fits)
                        + fits * predictions(sample.cv.most_held_out_rows())
                };
                (alone, together) = (alone.max(job(1)), together.max(job(threads)));
                let scored = if sample.keeps_fold_scores(path) { path.length(Some(&shape)) } else { 1 };
                lasting += 2000 * path.length(Some(&shape))
                    + 16 * scored * dataset.metrics.len() * sample.cv.count();
            }
            // The final model is scored on all its rows at once.
            alone = alone.max(predictions(sample.rows.len()));
            let kept = if self.experiment.report.predictions { splits } else { dataset.test.per_repeat() };
            lasting += bytes
                + 4 * sample.rows.len() * dataset.test.partitions.len()
                + dataset.models.len()
                    * ((1200 + 24 * classes) * splits
                        + 300 * dataset.most_terms()
                        + 8 * classes.max(1) * kept * dataset.test.most_held_out_rows());
            let own = sample.rows.len() * (32 + 8 * sample.cv.partitions.len())
                + if dataset.test_shape.replicates > 1 { bytes } else { 0 };
            let (live_samples, reading) = (threads.min(splits.max(1)), bytes.min(8 << 20) * 2);
            passing = passing
                .max(reading)
                .max(live_samples * own + together.max(alone * threads.min(live_samples * groups)));
        }
        lasting + passing
    }
}
