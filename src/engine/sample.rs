//! Runs the jobs of one sample, computing shared statistics once per group of path jobs.

use std::collections::HashMap;

use super::Engine;
use super::fitter::Fitter;
use super::tuning::Closing;
use crate::plan::{PathJob, Sample, SampleId, Share, TuningJob};
use crate::pool::map_few_at_once;
use crate::record::{Entry, Ranking, Tuning, trace_effects};
use crate::store::Key;

/// Past this many test splits, a path job gets a file of its own only if it costs enough. Their
/// tunings are always kept.
const FEW_SPLITS: usize = 8;
const WORTH_CACHING: f64 = 1e8;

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
            let mut fitter = Fitter::new(&sample);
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
            let shared = fitter.share(&jobs.iter().map(|&(_, job)| job).collect::<Vec<_>>());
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
        // Only coefficients are reported along a path, and other fits may be large.
        let has_coefficients = |entry: &Entry| entry.candidate.nonzero.is_some();
        let reports_all = job.extras.all_fits && entries.iter().any(has_coefficients);
        if !reports_all && self.earlier.is_none() && !rule.is_criterion() {
            let contenders = Ranking::new(&entries, std::slice::from_ref(job.path), rule).contenders();
            entries
                .iter_mut()
                .enumerate()
                .filter(|(index, _)| !contenders.contains(index))
                .for_each(|(_, entry)| entry.candidate.fit = None);
            // Inside a test split nothing reads the others, but to count failures or to refine.
            if job.extras.only_contenders {
                entries.retain(|Entry { candidate, .. }| {
                    candidate.fit.is_some() || !candidate.converged || candidate.tuning_loss.value.is_nan()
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
