//! Runs a plan's jobs on the current rayon pool.

mod pool;
mod sample;
mod tuning;

use std::sync::atomic::{AtomicUsize, Ordering};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::metrics::{Errors, Scorer};
use crate::models::Params;
use crate::plan::{DatasetPlan, Plan, Sample};
use crate::record::{ModelResult, Tuning};
use crate::resample::Fold;
use crate::store::{Cache, Key};

/// How to run a plan.
#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// Where finished jobs are looked up and kept.
    pub cache: Option<&'a Cache>,
    /// Called once for each of [`Plan::jobs`], from any thread.
    pub on_job_done: Option<&'a (dyn Fn() + Sync)>,
}

/// Where a run's jobs came from.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct JobCounts {
    /// Computed.
    pub run: usize,
    /// Read from the cache.
    pub cached: usize,
}

/// Everything that a run computed. A [`Report`](crate::Report) is its readable form.
pub struct Results<'a> {
    pub(crate) plan: &'a Plan<'a>,
    /// By dataset, then model.
    pub(crate) models: Vec<Vec<ModelResult>>,
    /// Where the jobs came from.
    pub jobs: JobCounts,
}

/// An earlier run's choices, which stand wherever the new scores are too close to tell.
pub(crate) trait EarlierChoices: Sync {
    /// How far `params` are from the earlier choice, if they are within tolerance of it. `split`
    /// is `None` for the final model.
    fn distance(&self, dataset: &str, model: &str, split: Option<usize>, params: &Params) -> Option<f64>;

    /// How far a loss of this size may be off.
    fn slack(&self, dataset: &str, loss: f64) -> f64;
}

/// Fits, tunes and tests every model. The numbers do not depend on the threads or the cache.
pub fn run<'a>(plan: &'a Plan<'a>, options: Options<'_>) -> Results<'a> {
    run_preferring(plan, options, None)
}

pub(crate) fn run_preferring<'a>(
    plan: &'a Plan<'a>,
    options: Options<'_>,
    earlier: Option<&dyn EarlierChoices>,
) -> Results<'a> {
    let engine = Engine { options, earlier, run: AtomicUsize::new(0), cached: AtomicUsize::new(0) };
    let folds: Vec<Vec<Option<Fold>>> = plan.datasets.iter().map(DatasetPlan::test_folds).collect();
    let samples = plan
        .datasets
        .iter()
        .zip(&folds)
        .flat_map(|(dataset, folds)| folds.iter().map(move |&fold| (dataset, fold)));
    let tune = |&(dataset, fold): &(&DatasetPlan<'_>, Option<Fold>)| {
        engine.run_sample(&Sample::new(plan.experiment, dataset, fold))
    };
    let mut tunings = pool::map_few_at_once(&samples.collect::<Vec<_>>(), tune).into_iter();
    let of_dataset = |(dataset, folds): (&DatasetPlan<'_>, &Vec<_>)| {
        assemble(plan, dataset, tunings.by_ref().take(folds.len()).collect())
    };
    let models = plan.datasets.iter().zip(&folds).map(of_dataset).collect();
    Results {
        plan,
        models,
        jobs: JobCounts { run: engine.run.into_inner(), cached: engine.cached.into_inner() },
    }
}

struct Engine<'a> {
    options: Options<'a>,
    earlier: Option<&'a dyn EarlierChoices>,
    run: AtomicUsize,
    cached: AtomicUsize,
}

impl Engine<'_> {
    fn count(&self, counter: &AtomicUsize) {
        counter.fetch_add(1, Ordering::Relaxed);
        if let Some(on_job_done) = self.options.on_job_done {
            on_job_done();
        }
    }

    fn look_up<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
        self.options.cache?.get(key).inspect(|_| self.count(&self.cached))
    }

    fn finish<T: Serialize>(&self, key: Key, output: T) -> T {
        if let Some(cache) = self.options.cache {
            cache.put(key, &output);
        }
        self.count(&self.run);
        output
    }
}

/// Turns a dataset's tunings, by sample and then model, into one result per model.
fn assemble(plan: &Plan<'_>, dataset: &DatasetPlan<'_>, samples: Vec<Vec<Tuning>>) -> Vec<ModelResult> {
    let (experiment, data) = (plan.experiment, &dataset.data);
    let scorer = Scorer::new(&experiment.metrics, &dataset.test, data, &dataset.test.training(None));
    let variance = data
        .target_variance(Sample::new(experiment, dataset, dataset.test_folds()[0]).fitted_rows().into_iter());
    let training_scores = |errors: Option<Errors>| {
        experiment
            .metrics
            .iter()
            .map(|metric| errors.map_or(f64::NAN, |errors| metric.of(&errors, variance)))
            .collect()
    };
    let mut samples: Vec<_> = samples.into_iter().map(Vec::into_iter).collect();
    let result = |_| {
        let mut tests: Vec<Tuning> = samples.iter_mut().filter_map(Iterator::next).collect();
        let last = tests.remove(0);
        if dataset.test.count() == 1 {
            tests.push(Tuning {
                choice: last.choice.clone(),
                unconverged: last.unconverged,
                entries: Vec::new(),
            });
        }
        let errors: Vec<Option<Errors>> =
            tests.iter().map(|tuning| tuning.choice.as_ref()?.test_errors).collect();
        let complete: Option<Vec<Errors>> = errors.iter().copied().collect();
        ModelResult {
            training_scores: training_scores(last.choice.as_ref().and_then(|choice| choice.training_errors)),
            training_curve: last
                .entries
                .iter()
                .filter(|_| experiment.report.train_curve)
                .map(|entry| training_scores(entry.candidate.training_errors))
                .collect(),
            test_scores: scorer.test_scores(&complete.unwrap_or_default(), experiment.report.statistic),
            split_scores: errors
                .iter()
                .map(|errors| {
                    errors.map_or(vec![f64::NAN; experiment.metrics.len()], |errors| {
                        scorer.of_fold(&errors).collect()
                    })
                })
                .collect(),
            last,
            tests,
        }
    };
    experiment.models.iter().map(result).collect()
}
