//! The job that closes a tuning: it refines the grid, chooses a candidate and scores it.

use serde::{Deserialize, Serialize};

use super::Engine;
use super::copies::copied_terms;
use super::fitter::Fitter;
use crate::data::{Dataset, Task};
use crate::features::{Design, Learnt};
use crate::metrics::Scorer;
use crate::plan::{Sample, TuningJob};
use crate::record::{Choice, Entry, Ranking, Rule, Target, Tuning, apply_criterion, finer_values};

/// Scores cover all rows' errors, so a few predictions show whatever leaves those the same.
const SPOT_ROWS: usize = 8;

#[derive(Deserialize, Serialize)]
pub(super) struct Closing {
    /// Its entries are what `refine` added, for the final model.
    tuning: Tuning,
    target: Target,
    /// The entry that has the final model's fit, which may be too large to keep twice.
    chosen: Option<usize>,
}

impl Closing {
    /// `entries` are those of the path jobs.
    pub fn into_tuning(mut self, mut entries: Vec<Entry>, rule: Rule) -> Tuning {
        apply_criterion(&mut entries, rule, self.target);
        entries.append(&mut self.tuning.entries);
        if let Some((choice, chosen)) = self.tuning.choice.as_mut().zip(self.chosen) {
            choice.candidate.fit = entries[chosen].candidate.fit.clone();
        }
        Tuning { entries, ..self.tuning }
    }
}

impl Engine<'_> {
    pub(super) fn close(&self, fitter: &Fitter<'_>, job: &TuningJob<'_>, mut entries: Vec<Entry>) -> Closing {
        let (sample, unrefined, rule) = (fitter.sample, entries.len(), fitter.sample.experiment.cv.rule);
        let (data, rows) = (sample.data(), sample.fitted_rows());
        let target = Target {
            weight: rows.iter().map(|&row| data.weight(row)).sum(),
            variance: data.target_variance(rows.iter().copied()),
        };
        apply_criterion(&mut entries, rule, target);
        for _ in 0..job.model.refine {
            let Some(best) = self.choose(sample, job, &entries, Rule::Best) else { break };
            let path = entries[best].path;
            let finer = fitter.fit_more(&job.paths[path], &finer_values(&entries, best));
            entries.extend(finer.into_iter().map(|entry| Entry { path, ..entry }));
        }
        let chosen = self.choose(sample, job, &entries, rule);
        let with_fold_scores = |mut entry: Entry| {
            if sample.id.is_final && entry.candidate.fold_scores.is_empty() && sample.cv.count() > 0 {
                entry.candidate.fold_scores =
                    fitter.fold_scores(&job.paths[entry.path], entry.candidate.point);
            }
            entry
        };
        let tuning = Tuning {
            choice: chosen
                .map(|chosen| score(sample, job, with_fold_scores(entries[chosen].clone()), &rows, target)),
            unconverged: entries.iter().filter(|entry| !entry.candidate.converged).count(),
            failure: entries.iter().find_map(|entry| entry.candidate.failure.clone()),
            is_undecided: entries.len() > 1
                && !rule.is_criterion()
                && entries.iter().all(|entry| entry.candidate.tuning_loss.value.is_nan()),
            absent_class: sample.absent_class(),
            entries: if sample.id.is_final { entries.split_off(unrefined) } else { Vec::new() },
        };
        Closing { tuning, target, chosen: chosen.filter(|_| sample.id.is_final) }
    }

    fn choose(
        &self,
        sample: &Sample<'_>,
        job: &TuningJob<'_>,
        entries: &[Entry],
        rule: Rule,
    ) -> Option<usize> {
        let (model, dataset) = (job.model, &sample.dataset.name);
        let metric = sample.dataset.tuning_metric(model).unwrap_or(sample.dataset.metrics[0]);
        let slack = |loss: f64| {
            self.earlier.map_or(0.0, |earlier| earlier.slack(dataset, &model.name, metric, loss.abs()))
        };
        let ranking = Ranking::with_slack(entries, &model.paths, rule, slack);
        let tied_earlier_choice =
            self.earlier.filter(|_| rule == sample.experiment.cv.rule).and_then(|earlier| {
                let split = sample.id.split.filter(|_| !sample.id.is_final);
                let distance = |entry: &Entry| {
                    earlier.distance(
                        dataset,
                        &model.name,
                        split,
                        &model.paths[entry.path].params(entry.candidate.point),
                    )
                };
                let near =
                    entries.iter().enumerate().filter_map(|(index, entry)| Some((index, distance(entry)?)));
                let (nearest, _) = near.min_by(|a, b| a.1.total_cmp(&b.1))?;
                ranking.could_choose(nearest, slack).then_some(nearest)
            });
        tied_earlier_choice.or_else(|| ranking.choose())
    }
}

/// `fitted` are the data rows that the candidate's fit has seen.
fn score(
    sample: &Sample<'_>,
    job: &TuningJob<'_>,
    Entry { path, mut candidate }: Entry,
    fitted: &[u32],
    target: Target,
) -> Choice {
    let (dataset, data, is_final, fit) =
        (sample.dataset, sample.data(), sample.id.is_final, candidate.fit.take());
    let expansion = dataset.expansion(&job.model.paths[path]);
    let learnt = expansion.learn(data, fitted.iter().copied(), is_final);
    let predict = |rows: &[u32]| {
        fit.as_ref().map(|fit| fit.predict(&Design::new(data, rows, expansion, learnt.clone())))
    };
    let family = &job.model.paths[path].family;
    let scorer = Scorer::new(&dataset.metrics, dataset.metric_settings, sample.test(), data, None)
        .for_model(job.model.paths[path].scoring(), family.estimator(data));
    let on_fitted = is_final.then(|| predict(fitted)).flatten();
    let training =
        on_fitted.as_ref().map(|predictions| scorer.of_fits(fitted, None, None).tally(predictions));
    let mut spot_predictions = on_fitted.as_ref().map(|predictions| spots(data, fitted, predictions));
    let curve = on_fitted
        .filter(|_| data.task() == Task::Survival)
        .map(|scores| data.observe(fitted.iter().copied()).curve(&scores, family.estimator(data)));
    let judged = |split: usize| {
        let (rows, external) = (sample.test_rows(), dataset.external.get(&job.model.entry));
        let judge = scorer.of_fits(fitted, Some(rows), None);
        let mut predictions =
            predict(&judge.positions).or_else(|| Some(external?.predictions[split].clone()))?;
        let test = scorer.judge(rows, judge.tally(&predictions));
        predictions.drain(..judge.positions.len() - rows.len());
        Some((test, predictions))
    };
    let (test, predictions) = sample.id.split.and_then(judged).unzip();
    if fit.is_none() {
        spot_predictions =
            predictions.as_ref().map(|predictions| spots(data, sample.test_rows(), predictions));
    }
    let copied_terms = fit.as_ref().filter(|_| is_final && candidate.is_tied).map_or_default(|fit| {
        let names = expansion.names(&data.columns);
        let pairs = copied_terms(fit, &Design::new(data, fitted, expansion, learnt.clone()));
        // Columns that are missing together are common, and there is nothing to be done about them.
        let pairs = pairs.iter().filter(|pair| !pair.iter().all(|&term| expansion.marks_gaps(term)));
        pairs.map(|pair| pair.map(|term| names[term].clone())).collect()
    });
    let tested = fit.as_ref().filter(|_| sample.id.split.is_some());
    let is_plain = job.model.paths.iter().all(|path| path.terms.is_plain());
    Choice {
        path,
        training_scores: dataset
            .metrics
            .iter()
            .map(|metric| training.as_ref().map_or(f64::NAN, |tally| metric.of(tally, target.variance)))
            .collect(),
        test,
        curve,
        predictions: predictions.filter(|_| job.wants_predictions).unwrap_or_default(),
        spot_predictions: spot_predictions.unwrap_or_default(),
        copied_terms,
        support: tested
            .filter(|_| job.model.selects_terms())
            .and_then(|fit| fit.support())
            .unwrap_or_default(),
        recovery: dataset
            .truth
            .as_ref()
            .zip(tested)
            .map(|(truth, fit)| truth.recovery(fit, expansion, &learnt, is_plain)),
        learnt: if is_final { learnt } else { Learnt::default() },
        candidate,
    }
}

/// A few evenly spaced ones of `rows`, each with its prediction or the probability of its class.
fn spots(data: &Dataset, rows: &[u32], predictions: &[f64]) -> Vec<(u32, f64)> {
    let by_row = rows.iter().zip(predictions.chunks(predictions.len() / rows.len()));
    let spot =
        |(&row, own): (&u32, &[f64])| (row, own[if own.len() > 1 { data.target(row) as usize } else { 0 }]);
    by_row.step_by(rows.len().div_ceil(SPOT_ROWS)).map(spot).collect()
}
