//! Runs the jobs of one sample, computing shared statistics once per group of path jobs.

use std::collections::HashMap;

use super::Engine;
use super::tuning::Closing;
use crate::metrics::Scorer;
use crate::models::{Needs, Point, Request, Shared};
use crate::plan::{PathJob, Sample, SampleId, Share, TuningJob};
use crate::pool::map_few_at_once;
use crate::record::{Entry, Ranking, Tuning, trace_effects};
use crate::resample::Fold;
use crate::store::Key;

/// Past this many test splits, a path job gets a file of its own only if it costs enough. Their
/// tunings are always kept.
const FEW_SPLITS: usize = 8;
const WORTH_CACHING: f64 = 1e8;

/// Fits paths on a sample.
pub(super) struct Fitter<'a> {
    pub sample: &'a Sample<'a>,
    scorer: Scorer<'a>,
    folds: Vec<Fold>,
    /// Statistics that a model's `refine` may need again.
    kept: HashMap<(usize, Needs), Shared<'a>>,
}

impl<'a> Fitter<'a> {
    fn share(&self, job: &PathJob<'_>) -> Shared<'a> {
        let (sample, shape) = (self.sample, self.sample.shape(job.path));
        let shared = Shared::new(&shape, &sample.rows, job.path.needs(&shape));
        tracing::debug!(dataset = ?sample.dataset.name, degree = job.path.terms.degree, "shared statistics ready");
        shared
    }

    fn request(&self, job: &PathJob<'_>) -> Request<'_> {
        let sample = self.sample;
        Request {
            scorer: &self.scorer,
            average: sample.experiment.cv.average,
            folds: if job.extras.cv_scores { &self.folds } else { &[] },
            kept_fold: sample.kept_fold(),
            wants_fold_scores: job.extras.is_final && sample.keeps_fold_scores(job.path),
            training_variance: job
                .extras
                .training_scores
                .then(|| sample.data().target_variance(sample.fitted_rows().into_iter())),
        }
    }

    /// One candidate's, where its path kept none.
    pub fn fold_scores(&self, job: &PathJob<'_>, point: Point) -> Vec<f64> {
        let request = Request { wants_fold_scores: true, ..self.request(job) };
        self.with_shared(job, |shared| job.path.fit(shared, &request, Some(&[point.position])))
            .into_iter()
            .find(|candidate| candidate.point == point)
            .map_or_default(|candidate| candidate.fold_scores)
    }

    /// The job's candidates, or those at `positions`, as entries of path 0.
    fn fit(&self, job: &PathJob<'_>, shared: &Shared<'_>, positions: Option<&[f64]>) -> Vec<Entry> {
        let candidates = job.path.fit(shared, &self.request(job), positions);
        tracing::debug!(degree = job.path.terms.degree, candidates = candidates.len(), "path fitted");
        candidates.into_iter().map(|candidate| Entry { path: 0, candidate }).collect()
    }

    /// Fits further positions of a path whose job is done.
    pub fn fit_more(&self, job: &PathJob<'_>, positions: &[f64]) -> Vec<Entry> {
        self.with_shared(job, |shared| self.fit(job, shared, Some(positions)))
    }

    /// Lends what the job's group of paths shares, which is made again only if it was not kept.
    fn with_shared<T>(&self, job: &PathJob<'_>, work: impl FnOnce(&Shared<'_>) -> T) -> T {
        match self.kept.get(&self.sample.group_of(job.path)) {
            Some(shared) => work(shared),
            None => work(&self.share(job)),
        }
    }
}

impl Engine<'_> {
    /// One tuning per model, unless some of its paths are outside the `share`.
    pub(super) fn run_sample(&self, id: SampleId, share: Option<&Share>) -> Vec<Option<Tuning>> {
        let tunings = self.plan.tunings(id);
        let own_paths = share.and_then(|share| share.paths.as_ref());
        let has_own_path = |m: usize| own_paths.is_none_or(|own| own.iter().any(|&(model, _)| model == m));
        let mut closings: Vec<Option<Closing>> = (0..tunings.len())
            .map(|m| has_own_path(m).then(|| self.look_up(tunings[m].key)).flatten())
            .collect();

        let (mut outputs, mut missing) = (HashMap::new(), Vec::new());

        for (m, (tuning, closing)) in tunings.iter().zip(&closings).enumerate() {
            for (_, job) in tuning
                .paths
                .iter()
                .enumerate()
                .filter(|&(p, _)| own_paths.is_none_or(|own| own.contains(&(m, p))))
            {
                if closing.is_some() && !id.is_final {
                    self.count(&self.cached);
                } else if let Some(entries) = self.look_up::<Vec<Entry>>(job.key) {
                    outputs.insert(job.key, entries);
                } else {
                    missing.push((tuning, job));
                }
            }
        }
        if !missing.is_empty() || (0..tunings.len()).any(|m| closings[m].is_none() && has_own_path(m)) {
            let sample = Sample::new(self.plan, id);
            let scorer = Scorer::new(&sample.dataset.metrics, &sample.cv, sample.data(), Some(&sample.rows));
            let mut fitter =
                Fitter { sample: &sample, scorer, folds: sample.cv.folds().collect(), kept: HashMap::new() };

            self.run_paths(&mut fitter, &missing, own_paths.is_some(), &mut outputs);
            let open: Vec<usize> = (0..tunings.len())
                .filter(|&m| {
                    closings[m].is_none() && tunings[m].paths.iter().all(|job| outputs.contains_key(&job.key))
                })
                .collect();
            let closed = map_few_at_once(&open, |&m| {
                self.finish(
                    Some(tunings[m].key),
                    self.close(&fitter, &tunings[m], entries_of(&tunings[m], &outputs)),
                )
            });
            open.into_iter().zip(closed).for_each(|(m, closing)| closings[m] = Some(closing));
        }
        let tuning = |(job, closing): (&TuningJob<'_>, Option<Closing>)| {
            Some(closing?.into_tuning(
                if id.is_final { entries_of(job, &outputs) } else { Vec::new() },
                self.plan.experiment.cv.rule,
            ))
        };
        tunings.iter().zip(closings).map(tuning).collect()
    }

    /// Other processes need the outputs if the sample `is_split` among shards.
    fn run_paths<'s>(
        &self,
        fitter: &mut Fitter<'s>,
        jobs: &[(&TuningJob<'_>, &PathJob<'_>)],
        is_split: bool,
        outputs: &mut HashMap<Key, Vec<Entry>>,
    ) {
        let (sample, mut groups) = (fitter.sample, HashMap::<_, Vec<_>>::new());
        jobs.iter().for_each(|&(tuning, job)| {
            groups.entry(sample.group_of(job.path)).or_default().push((tuning, job))
        });
        let mut groups: Vec<_> = groups.into_iter().collect();
        groups.sort_by_cached_key(|(_, jobs)| {
            std::cmp::Reverse(
                jobs.iter().map(|(_, job)| job.path.cost(&sample.shape(job.path))).sum::<f64>() as u128
            )
        });
        let has_few_splits = sample.dataset.test_splits() <= FEW_SPLITS;
        let run_group = |(group, jobs): &(_, Vec<(&TuningJob<'_>, &PathJob<'_>)>)| {
            let shared = fitter.share(jobs[0].1);
            let fitted = map_few_at_once(jobs, |(_, job)| {
                let is_kept = is_split
                    || sample.id.is_final
                    || has_few_splits
                    || job.path.cost(&sample.shape(job.path)) > WORTH_CACHING;
                (
                    job.key,
                    self.finish(
                        is_kept.then_some(job.key),
                        self.trimmed(sample, job, fitter.fit(job, &shared, None)),
                    ),
                )
            });
            (fitted, jobs.iter().any(|(tuning, _)| tuning.model.refine > 0).then_some((*group, shared)))
        };
        for (fitted, kept) in map_few_at_once(&groups, run_group) {
            outputs.extend(fitted);
            fitter.kept.extend(kept);
        }
    }

    /// Drops the fits that can be neither chosen nor reported.
    fn trimmed(&self, sample: &Sample<'_>, job: &PathJob<'_>, mut entries: Vec<Entry>) -> Vec<Entry> {
        let rule = sample.experiment.cv.rule;
        if job.extras.is_final {
            trace_effects(&mut entries);
        }
        if !job.extras.all_fits && self.earlier.is_none() && !rule.is_criterion() {
            let contenders =
                Ranking::new(&entries, std::slice::from_ref(job.path), sample.dataset.metrics[0], rule)
                    .contenders();
            entries
                .iter_mut()
                .enumerate()
                .filter(|(index, _)| !contenders.contains(index))
                .for_each(|(_, entry)| entry.candidate.fit = None);
            // Inside a test split nothing reads the others, but to count failures or to refine.
            if job.extras.only_contenders {
                entries.retain(|Entry { candidate, .. }| {
                    candidate.fit.is_some() || !candidate.converged || candidate.scores[0].value.is_nan()
                });
            }
        }
        entries
    }
}

fn entries_of(tuning: &TuningJob<'_>, outputs: &HashMap<Key, Vec<Entry>>) -> Vec<Entry> {
    let of_path = |(path, job): (usize, &PathJob<'_>)| {
        outputs.get(&job.key).into_iter().flatten().map(move |entry| Entry { path, ..entry.clone() })
    };
    tuning.paths.iter().enumerate().flat_map(of_path).collect()
}
