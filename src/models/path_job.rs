//! Drives a family along one path: its training sets, its grid, and the scores of its candidates.

use rayon::prelude::*;

use super::job::{Job, Outcome, TrainingSet};
use super::{Candidate, Fitted, Path, Point, Shape, Shared};
use crate::metrics::{Average, Metric, Scorer, Tally};
use crate::resample::Fold;

/// Under leave-one-out, each candidate has a tally per row. No more than these are held at once.
const MOST_TALLIES: usize = 250_000;

/// What a path job is asked for.
pub struct Request<'a> {
    /// What the log calls the job.
    pub label: String,
    pub scorer: Scorer<'a>,
    pub average: Average,
    /// The folds to score: all of them, or none where no one would read the scores.
    pub folds: &'a [Fold],
    /// The fold whose own fit is kept, in place of a fit on all rows.
    pub kept_fold: Option<Fold>,
    pub wants_fold_scores: bool,
    /// The target's variance on the kept fit's rows, if training scores are wanted.
    pub training_variance: Option<f64>,
}

impl Path {
    /// How many tallies a job holds at once.
    pub fn tallies(&self, shape: &Shape<'_>) -> usize {
        let (folds, variants) =
            (shape.splits.count(), self.variants.as_ref().map_or(1, |variants| variants.values.len()));
        let all = self.length(Some(shape)) * folds;
        if shape.splits.pooled { all.min(MOST_TALLIES + variants * folds) } else { all }
    }

    /// Fits and scores the path's candidates, or those at `values` instead, in that order.
    pub fn fit(&self, shared: &Shared<'_>, request: &Request<'_>, values: Option<&[f64]>) -> Vec<Candidate> {
        let refit = request.kept_fold.is_none().then_some(TrainingSet { fold: None, keeps: true });
        let folds = request
            .folds
            .iter()
            .map(|&fold| TrainingSet { fold: Some(fold), keeps: request.kept_fold.is_some() });
        let sets: Vec<TrainingSet> = refit.into_iter().chain(folds).collect();
        let (count, shape) = (sets.len(), &shared.shape);
        let mut job = shared.job(self, request, sets);
        let run_batch = |job: &mut dyn Job, values: &[f64]| self.candidates(request, values, job.run(values));
        let Some(axis) = &self.axis else { return run_batch(&mut job, &[0.0]) };
        let variants = self.variants.as_ref().map_or(1, |variants| variants.values.len());
        let at_once = if shape.splits.pooled { MOST_TALLIES.div_ceil(count * variants) } else { usize::MAX };
        let run = |job: &mut dyn Job, values: &[f64]| -> Vec<Candidate> {
            values.chunks(at_once).flat_map(|batch| run_batch(job, batch)).collect()
        };
        let run_listed = |job: &mut dyn Job, listed: &[f64]| -> Vec<Candidate> {
            let mut ordered = listed.to_vec();
            ordered.sort_by(|&a, &b| axis.strength(b).total_cmp(&axis.strength(a)));
            let mut candidates = run(job, &ordered);
            let first = |&value: &f64| {
                variants * ordered.partition_point(|&other| axis.strength(other) > axis.strength(value))
            };
            listed
                .iter()
                .map(first)
                .flat_map(|first| first..first + variants)
                .map(|index| std::mem::take(&mut candidates[index]))
                .collect()
        };
        if values.is_some() || !(axis.values.is_empty() || axis.grows) {
            return run_listed(&mut job, values.unwrap_or(&axis.values));
        }
        let lowest_loss = |candidates: &[Candidate]| {
            let converged = candidates.iter().filter(|candidate| candidate.converged);
            converged.map(|candidate| candidate.tuning_loss.value).fold(f64::INFINITY, f64::min)
        };
        let (mut candidates, growth) = (Vec::<Candidate>::new(), self.family.growth());
        for extension in 0..=growth.extensions {
            let known = candidates.len();
            candidates.extend(match (axis.grows, candidates.last()) {
                (true, None) => run_listed(&mut job, &axis.values),
                (true, Some(last)) => {
                    run_listed(&mut job, &self.family.values_after(shape, last.point.value))
                }
                (false, _) => {
                    let values = job.automatic(extension);
                    run(&mut job, &values)
                }
            });
            let (others, last) =
                candidates.split_at(candidates.len().saturating_sub(growth.patience * variants));
            if candidates.len() == known
                || lowest_loss(last) >= (1.0 - growth.least_gain) * lowest_loss(others)
            {
                break;
            }
        }
        candidates
    }

    /// The first outcome is that of the training set whose fits are kept.
    fn candidates(
        &self,
        request: &Request<'_>,
        values: &[f64],
        mut outcomes: Vec<Outcome>,
    ) -> Vec<Candidate> {
        let scorer = &request.scorer;
        let mut fits: Vec<Option<Fitted>> =
            std::mem::take(&mut outcomes[0].kept).into_iter().map(Some).collect();
        // Another tool's predictions are a candidate without a fit.
        fits.resize(fits.len().max(1), None);
        let variants = self.variants.as_ref().map_or(&[0.0][..], |variants| &variants.values);
        let candidate = |(k, fit): (usize, Option<Fitted>)| {
            let point = Point { value: values[k / variants.len()], variant: variants[k % variants.len()] };
            let held_out: Vec<&Tally> =
                outcomes.iter().filter_map(|outcome| outcome.held_out.get(k)).collect();
            let statuses = || outcomes.iter().filter_map(|outcome| outcome.statuses.get(k));
            let failed = || {
                outcomes
                    .iter()
                    .filter(|outcome| outcome.statuses.get(k).is_some_and(|status| !status.converged))
            };
            let (nonzero, training) = (
                fit.as_ref().and_then(Fitted::nonzero),
                outcomes[0].training.get(k).zip(request.training_variance),
            );
            let free = outcomes[0].deficiency.map(|deficiency| deficiency.rank).or(nonzero).unwrap_or(0)
                + usize::from(self.family.has_intercept());
            let mut fold_scores = Vec::new();
            held_out
                .iter()
                .filter(|_| request.wants_fold_scores)
                .for_each(|tally| fold_scores.extend(scorer.of_fold(tally)));
            let scores = scorer.cv_scores(&held_out, request.average);
            Candidate {
                point,
                tuning_loss: scorer.tuning_loss(&held_out, &scores, request.average),
                scores,
                fold_scores,
                training_scores: training.map_or_default(|(tally, variance)| {
                    scorer.metrics.iter().map(|metric| metric.of(tally, variance)).collect()
                }),
                fit_summary: training
                    .filter(|_| self.family.is_least_squares())
                    .map(|(tally, variance)| (Metric::Mse.of(tally, variance), free)),
                full_summary: outcomes[0].full_summary,
                criterion: None,
                nonzero,
                gap: statuses().filter_map(|status| status.gap).reduce(f64::max),
                converged: failed().next().is_none(),
                failure: failed().find_map(|outcome| outcome.failure.clone()),
                unstable: statuses().any(|status| status.unstable),
                is_tied: statuses().any(|status| status.is_tied),
                deficiency: outcomes
                    .iter()
                    .find_map(|outcome| outcome.deficiency)
                    .filter(|_| point.value == 0.0),
                dominant_row: scorer.dominant_row(&held_out),
                effects: Vec::new(),
                fit,
            }
        };
        fits.into_par_iter().enumerate().with_min_len(1 + 2000 / outcomes.len()).map(candidate).collect()
    }
}
