//! Runs the jobs of one sample, computing shared statistics once per group of path jobs.

use std::collections::HashMap;

use rayon::prelude::*;

use super::Engine;
use super::pool::map_few_at_once;
use super::tuning::Closing;
use crate::features::{Design, Terms};
use crate::metrics::Scorer;
use crate::models::{Needs, Shared, Task};
use crate::plan::{PathJob, Sample, TuningJob};
use crate::record::{Entry, Ranking, Tuning};
use crate::resample::Fold;
use crate::store::Key;

type GroupKey<'a> = (&'a Terms, Needs);

fn group_of<'a>(job: &PathJob<'a>) -> GroupKey<'a> {
    (&job.path.terms, job.needs)
}

/// Fits paths on a sample.
pub(super) struct Fitter<'a> {
    pub sample: &'a Sample<'a>,
    scorer: Scorer<'a>,
    folds: Vec<Fold>,
    /// Statistics that a model's `refine` may need again.
    kept: HashMap<GroupKey<'a>, Shared<'a>>,
}

impl<'a> Fitter<'a> {
    fn share(&self, (terms, needs): GroupKey<'a>) -> Shared<'a> {
        let Sample { dataset, rows, cv, .. } = self.sample;
        let shared = needs.compute(Design::new(&dataset.data, rows, &dataset.expansions[terms]), cv);
        tracing::debug!(dataset = ?dataset.name, degree = terms.degree, ?needs, "shared statistics ready");
        shared
    }

    /// The job's candidates, or those at `positions`, as entries of path 0.
    fn fit(&self, job: &PathJob<'_>, shared: &Shared<'_>, positions: Option<&[f64]>) -> Vec<Entry> {
        let task = Task {
            scorer: &self.scorer,
            average: self.sample.experiment.cv.average,
            folds: if job.extras.cv_scores { &self.folds } else { &[] },
            kept_fold: self.sample.kept_fold(),
            wants_fold_scores: job.extras.fold_scores,
            wants_training_errors: job.extras.training_errors,
        };
        let candidates = job.path.fit(shared, &task, positions);
        tracing::debug!(degree = job.path.terms.degree, candidates = candidates.len(), "path fitted");
        candidates.into_iter().map(|candidate| Entry { path: 0, candidate }).collect()
    }

    /// Fits further positions of a path whose job is done.
    pub fn fit_more(&self, job: &PathJob<'a>, positions: &[f64]) -> Vec<Entry> {
        match self.kept.get(&group_of(job)) {
            Some(shared) => self.fit(job, shared, Some(positions)),
            None => self.fit(job, &self.share(group_of(job)), Some(positions)),
        }
    }
}

impl Engine<'_> {
    /// One tuning per model.
    pub(super) fn run_sample<'a>(&self, sample: &'a Sample<'a>) -> Vec<Tuning> {
        let tunings = sample.tunings();
        let closings: Vec<Option<Closing>> = tunings.iter().map(|tuning| self.look_up(tuning.key)).collect();
        let scorer = Scorer::new(&sample.experiment.metrics, &sample.cv, &sample.dataset.data, &sample.rows);
        let mut fitter = Fitter { sample, scorer, folds: sample.cv.folds().collect(), kept: HashMap::new() };

        let mut outputs: HashMap<Key, Vec<Entry>> = HashMap::new();
        let mut groups: HashMap<GroupKey<'a>, (Vec<&PathJob<'a>>, bool)> = HashMap::new();
        for (tuning, closing) in tunings.iter().zip(&closings) {
            for job in &tuning.paths {
                if closing.is_some() && !sample.is_final {
                    self.count(&self.cached);
                } else if let Some(entries) = self.look_up(job.key) {
                    outputs.insert(job.key, entries);
                } else {
                    let (jobs, is_refined) = groups.entry(group_of(job)).or_default();
                    jobs.push(job);
                    *is_refined |= tuning.model.refine > 0;
                }
            }
        }
        let mut groups: Vec<_> = groups.into_iter().collect();
        groups.sort_by_key(|((terms, _), _)| std::cmp::Reverse(sample.dataset.expansions[terms].width()));
        let run_group = |(group, (jobs, is_refined)): &(GroupKey<'a>, (Vec<&PathJob<'a>>, bool))| {
            let shared = fitter.share(*group);
            let fitted = map_few_at_once(jobs, |job| {
                (job.key, self.finish(job.key, self.trimmed(sample, job, fitter.fit(job, &shared, None))))
            });
            (fitted, is_refined.then_some((*group, shared)))
        };
        for (fitted, kept) in map_few_at_once(&groups, run_group) {
            outputs.extend(fitted);
            fitter.kept.extend(kept);
        }

        let close = |(tuning, closing): (&TuningJob<'a>, Option<Closing>)| {
            let of_path = |(path, job): (usize, &PathJob<'_>)| {
                outputs.get(&job.key).into_iter().flatten().map(move |entry| Entry { path, ..entry.clone() })
            };
            let entries: Vec<Entry> = tuning.paths.iter().enumerate().flat_map(of_path).collect();
            let closing = closing
                .unwrap_or_else(|| self.finish(tuning.key, self.close(&fitter, tuning, entries.clone())));
            closing.into_tuning(if sample.is_final { entries } else { Vec::new() })
        };
        tunings.par_iter().zip(closings).map(close).collect()
    }

    /// Drops the fits that can be neither chosen nor reported.
    fn trimmed(&self, sample: &Sample<'_>, job: &PathJob<'_>, mut entries: Vec<Entry>) -> Vec<Entry> {
        if !job.extras.all_fits && self.earlier.is_none() {
            let contenders =
                Ranking::new(&entries, std::slice::from_ref(job.path), sample.experiment.metrics[0])
                    .contenders(sample.experiment.cv.rule);
            entries
                .iter_mut()
                .enumerate()
                .filter(|(index, _)| !contenders.contains(index))
                .for_each(|(_, entry)| entry.candidate.fit = None);
        }
        entries
    }
}
