//! The job that closes a tuning: it refines the grid, chooses a candidate and scores it.

use serde::{Deserialize, Serialize};

use super::Engine;
use super::sample::Fitter;
use crate::metrics::Errors;
use crate::plan::{Sample, TuningJob};
use crate::record::{Choice, Entry, Ranking, Rule, Tuning, finer_positions};

#[derive(Deserialize, Serialize)]
pub(super) struct Closing {
    choice: Option<Choice>,
    unconverged: usize,
    /// What `refine` added, for the final model.
    refined: Vec<Entry>,
}

impl Closing {
    pub fn into_tuning(self, mut entries: Vec<Entry>) -> Tuning {
        entries.extend(self.refined);
        Tuning { choice: self.choice, unconverged: self.unconverged, entries }
    }
}

impl Engine<'_> {
    pub(super) fn close<'a>(
        &self,
        fitter: &Fitter<'a>,
        job: &TuningJob<'a>,
        mut entries: Vec<Entry>,
    ) -> Closing {
        let (sample, unrefined) = (fitter.sample, entries.len());
        for _ in 0..job.model.refine {
            let Some(best) = self.choose(sample, job, &entries, Rule::Best) else { break };
            let path = entries[best].path;
            let finer = fitter.fit_more(&job.paths[path], &finer_positions(&entries, best));
            entries.extend(finer.into_iter().map(|entry| Entry { path, ..entry }));
        }
        Closing {
            choice: self
                .choose(sample, job, &entries, sample.experiment.cv.rule)
                .map(|chosen| score(sample, job, entries[chosen].clone())),
            unconverged: entries.iter().filter(|entry| !entry.candidate.converged).count(),
            refined: if sample.is_final { entries.split_off(unrefined) } else { Vec::new() },
        }
    }

    fn choose(
        &self,
        sample: &Sample<'_>,
        job: &TuningJob<'_>,
        entries: &[Entry],
        rule: Rule,
    ) -> Option<usize> {
        let (model, dataset) = (job.model, sample.dataset.name);
        let ranking = Ranking::new(entries, &model.paths, sample.experiment.metrics[0]);
        let tied_earlier_choice = self.earlier.and_then(|earlier| {
            let split =
                sample.test_fold.filter(|_| !sample.is_final).map(|fold| sample.dataset.test.index_of(fold));
            let distance = |entry: &Entry| {
                earlier.distance(
                    dataset,
                    &model.name,
                    split,
                    &model.paths[entry.path].params(entry.candidate.position),
                )
            };
            let near =
                entries.iter().enumerate().filter_map(|(index, entry)| Some((index, distance(entry)?)));
            let (nearest, _) = near.min_by(|a, b| a.1.total_cmp(&b.1))?;
            ranking.could_choose(rule, nearest, |loss| earlier.slack(dataset, loss)).then_some(nearest)
        });
        tied_earlier_choice.or_else(|| ranking.choose(rule))
    }
}

fn score(sample: &Sample<'_>, job: &TuningJob<'_>, Entry { path, mut candidate }: Entry) -> Choice {
    let (data, expansion) = (&sample.dataset.data, &sample.dataset.expansions[&job.model.paths[path].terms]);
    let fit = candidate.fit.take().expect("a contender keeps its fit");
    let errors_of = |rows: &[u32], predictions: &[f64]| {
        let errors: Vec<f64> =
            rows.iter().zip(predictions).map(|(&row, prediction)| prediction - data.target(row)).collect();
        Errors::of(&errors, |i| rows[i])
    };
    let fitted_rows = sample.is_final.then(|| sample.fitted_rows());
    let training_errors = fitted_rows.map(|rows| errors_of(&rows, &fit.predict(data, &rows, expansion)));
    let predictions = fit.predict(data, sample.test_rows(), expansion);
    let test_errors = sample.test_fold.map(|_| errors_of(sample.test_rows(), &predictions));
    candidate.fit = sample.is_final.then_some(fit);
    Choice {
        path,
        candidate,
        training_errors,
        test_errors,
        predictions: if job.wants_predictions { predictions } else { Vec::new() },
    }
}
