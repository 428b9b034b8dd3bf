//! Drives a family along one path: its lanes, its grid, and the scores of its candidates.

use std::collections::HashMap;

use rayon::prelude::*;

use super::family::{Family, Job, Lane, Outcome, Work};
use super::statistics::Statistics;
use super::{Candidate, Needs, Path, Point, Shape};
use crate::data::Dataset;
use crate::features::{Design, Expansion, Learnt};
use crate::metrics::{Average, Metric, Score, Scorer, Tally};
use crate::pool::map_few_at_once;
use crate::resample::{Fold, Splits};

/// How many times an automatic grid may grow.
const MOST_EXTENSIONS: usize = 3;
/// It grows while its last step improves the loss by more than this share.
const WORTHWHILE_GAIN: f64 = 1e-6;

/// Under leave-one-out, each candidate has a tally per row. No more than these are held at once.
const MOST_TALLIES: usize = 250_000;

/// What a path job is asked for.
pub struct Request<'a> {
    pub scorer: &'a Scorer<'a>,
    pub average: Average,
    /// The folds to score: all of them, or none where no one would read the scores.
    pub folds: &'a [Fold],
    /// The fold whose own fit is kept, in place of a fit on all rows.
    pub kept_fold: Option<Fold>,
    pub wants_fold_scores: bool,
    /// The target's variance on the kept fit's rows, if training scores are wanted.
    pub training_variance: Option<f64>,
}

/// What the paths with equal terms and needs have in common on one sample.
pub struct Shared<'a> {
    data: &'a Dataset,
    rows: &'a [u32],
    splits: &'a Splits,
    needs: Needs,
    design: Design<'a>,
    statistics: Option<Statistics<'a>>,
    /// The folds whose training rows decide other imputations or reference levels than all rows do.
    apart: HashMap<Fold, Learnt>,
}

impl<'a> Shared<'a> {
    /// `rows` are the rows of the data that the shape's splits divide.
    pub fn new(&Shape { data, expansion, splits }: &Shape<'a>, rows: &'a [u32], needs: Needs) -> Self {
        let learn = |fold| {
            Learnt::from(
                data,
                splits.each_training_row(fold).map(|position| rows[position as usize]),
                expansion,
                false,
            )
        };
        let usual = learn(None);
        let apart = splits
            .folds()
            .map(|fold| (fold, learn(Some(fold))))
            .filter(|(_, learnt)| *learnt != usual)
            .collect();
        Self { apart, ..Self::with(data, rows, splits, needs, expansion, usual) }
    }

    fn with(
        data: &'a Dataset,
        rows: &'a [u32],
        splits: &'a Splits,
        needs: Needs,
        expansion: &'a Expansion,
        learnt: Learnt,
    ) -> Self {
        let design = Design::new(data, rows, expansion, learnt);
        let statistics = match needs {
            Needs::Statistics(layout) => Some(Statistics::new(data, design.clone(), splits, layout)),
            Needs::Rows => None,
        };
        Self { data, rows, splits, needs, design, statistics, apart: HashMap::new() }
    }

    fn shape(&self) -> Shape<'a> {
        Shape { data: self.data, expansion: self.design.expansion, splits: self.splits }
    }

    fn job<'j>(
        &'j self,
        family: &'j dyn Family,
        path: &'j Path,
        request: &Request<'j>,
        lanes: Vec<Lane>,
    ) -> Box<dyn Job + 'j> {
        family.job(Work {
            shape: self.shape(),
            design: &self.design,
            statistics: self.statistics.as_ref(),
            scorer: request.scorer,
            lanes,
            variants: path.variants.as_ref().map_or(&[], |variants| &variants.values),
            wants_training_scores: request.training_variance.is_some(),
        })
    }
}

impl Path {
    /// How many tallies a job holds at once.
    pub fn tallies(&self, shape: &Shape<'_>) -> usize {
        let (folds, variants) =
            (shape.splits.count(), self.variants.as_ref().map_or(1, |variants| variants.values.len()));
        let all = self.length(Some(shape)) * folds;
        if shape.splits.pooled { all.min(MOST_TALLIES + variants * folds) } else { all }
    }

    /// Fits and scores the path's candidates, or those at `positions` instead, in that order.
    pub fn fit(
        &self,
        shared: &Shared<'_>,
        request: &Request<'_>,
        positions: Option<&[f64]>,
    ) -> Vec<Candidate> {
        let Some(family) = self.method.family(shared.data.task()) else {
            return vec![Candidate {
                scores: vec![Score::UNDEFINED; request.scorer.metrics.len()],
                converged: true,
                ..Candidate::default()
            }];
        };
        let refit = request.kept_fold.is_none().then_some(Lane { fold: None, keeps: true });
        let folds =
            request.folds.iter().map(|&fold| Lane { fold: Some(fold), keeps: request.kept_fold.is_some() });
        let lanes: Vec<Lane> = refit.into_iter().chain(folds).collect();
        let own_fold = |lane: &Lane| lane.fold.filter(|fold| shared.apart.contains_key(fold));
        let mut job = shared.job(
            family,
            self,
            request,
            lanes.iter().copied().filter(|lane| own_fold(lane).is_none()).collect(),
        );
        let apart: Vec<(Fold, bool)> =
            lanes.iter().filter_map(|lane| Some((own_fold(lane)?, lane.keeps))).collect();
        let run_batch = |job: &mut dyn Job, positions: &[f64]| {
            let on_its_own = |&(fold, keeps): &(Fold, bool)| {
                let splits = shared.splits.only(fold);
                let own = Shared::with(
                    shared.data,
                    shared.rows,
                    &splits,
                    shared.needs,
                    shared.design.expansion,
                    shared.apart[&fold].clone(),
                );
                own.job(family, self, request, vec![Lane { fold: Some(Fold::default()), keeps }])
                    .run(positions)
                    .remove(0)
            };
            let mut outcomes =
                [job.run(positions).into_iter(), map_few_at_once(&apart, on_its_own).into_iter()];
            self.candidates(
                request,
                positions,
                lanes
                    .iter()
                    .filter_map(|lane| outcomes[usize::from(own_fold(lane).is_some())].next())
                    .collect(),
            )
        };
        let Some(axis) = &self.axis else { return run_batch(&mut *job, &[0.0]) };
        let variants = self.variants.as_ref().map_or(1, |variants| variants.values.len());
        let at_once =
            if shared.splits.pooled { MOST_TALLIES.div_ceil(lanes.len() * variants) } else { usize::MAX };
        let run = |job: &mut dyn Job, positions: &[f64]| -> Vec<Candidate> {
            positions.chunks(at_once).flat_map(|batch| run_batch(job, batch)).collect()
        };
        let run_listed = |job: &mut dyn Job, listed: &[f64]| -> Vec<Candidate> {
            let mut ordered = listed.to_vec();
            ordered.sort_by(|&a, &b| axis.strength(b).total_cmp(&axis.strength(a)));
            let mut candidates = run(job, &ordered);
            let first = |&position: &f64| {
                variants * ordered.partition_point(|&other| axis.strength(other) > axis.strength(position))
            };
            listed
                .iter()
                .map(first)
                .flat_map(|first| first..first + variants)
                .map(|index| std::mem::take(&mut candidates[index]))
                .collect()
        };
        if positions.is_some() || !(axis.values.is_empty() || axis.grows) {
            return run_listed(&mut *job, positions.unwrap_or(&axis.values));
        }
        let lowest_loss = |candidates: &[Candidate]| {
            let converged = candidates.iter().filter(|candidate| candidate.converged);
            converged
                .map(|candidate| request.scorer.metrics[0].loss(candidate.scores[0].value))
                .fold(f64::INFINITY, f64::min)
        };
        let (mut candidates, shape) = (Vec::<Candidate>::new(), shared.shape());
        for extension in 0..=MOST_EXTENSIONS {
            candidates.extend(match (axis.grows, candidates.last()) {
                (true, None) => run_listed(&mut *job, &axis.values),
                (true, Some(last)) => {
                    run_listed(&mut *job, &family.positions_after(&shape, last.point.position))
                }
                (false, _) => {
                    let positions = job.automatic(extension);
                    run(&mut *job, &positions)
                }
            });
            let (others, last) = candidates.split_at(candidates.len() - variants);
            if lowest_loss(last) >= (1.0 - WORTHWHILE_GAIN) * lowest_loss(others) {
                break;
            }
        }
        candidates
    }

    /// The first outcome is that of the lane whose fits are kept.
    fn candidates(
        &self,
        request: &Request<'_>,
        positions: &[f64],
        mut outcomes: Vec<Outcome>,
    ) -> Vec<Candidate> {
        let (scorer, fits) = (request.scorer, std::mem::take(&mut outcomes[0].kept));
        let variants = self.variants.as_ref().map_or(&[0.0][..], |variants| &variants.values);
        let candidate = |(k, fit): (usize, super::Fitted)| {
            let point =
                Point { position: positions[k / variants.len()], variant: variants[k % variants.len()] };
            let held_out: Vec<&Tally> =
                outcomes.iter().filter_map(|outcome| outcome.held_out.get(k)).collect();
            let statuses = || outcomes.iter().filter_map(|outcome| outcome.statuses.get(k));
            let failed = || {
                outcomes
                    .iter()
                    .filter(|outcome| outcome.statuses.get(k).is_some_and(|status| !status.converged))
            };
            let (nonzero, training) =
                (fit.nonzero(), outcomes[0].training.get(k).zip(request.training_variance));
            let free = outcomes[0].deficiency.map(|deficiency| deficiency.rank).or(nonzero).unwrap_or(0)
                + usize::from(self.has_intercept());
            let mut fold_scores = Vec::new();
            held_out
                .iter()
                .filter(|_| request.wants_fold_scores)
                .for_each(|tally| fold_scores.extend(scorer.of_fold(tally)));
            Candidate {
                point,
                scores: scorer.cv_scores(&held_out, request.average),
                fold_scores,
                training_scores: training.map_or_default(|(tally, variance)| {
                    scorer.metrics.iter().map(|metric| metric.of(tally, variance)).collect()
                }),
                fit_summary: training
                    .filter(|_| self.is_least_squares())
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
                    .filter(|_| point.position == 0.0),
                dominant_row: scorer.dominant_row(&held_out),
                effects: Vec::new(),
                fit: Some(fit),
            }
        };
        fits.into_par_iter().enumerate().with_min_len(1 + 2000 / outcomes.len()).map(candidate).collect()
    }
}
