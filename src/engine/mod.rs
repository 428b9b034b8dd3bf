//! Runs a plan's jobs on rayon, within its memory.

mod assemble;
mod copies;
mod fitter;
mod sample;
mod tuning;

use std::convert::Infallible;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use self::assemble::Assembly;
use crate::cancel::{self, Cancellation};
use crate::error::Result;
use crate::keys::Params;
use crate::plan::{Plan, SampleId, Shard};
use crate::pool::{Backlog, for_each_in_order, map_few_at_once};
use crate::record::ModelResult;
use crate::store::{Cache, Key};

/// How to run a plan.
#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// Where finished jobs are looked up and kept.
    pub cache: Option<&'a Cache>,
    /// Called once for each of [`Plan::jobs`], from any thread.
    pub on_job_done: Option<&'a (dyn Fn() + Sync)>,
    /// Lets another thread stop the run, which then fails with [`Cancelled`](crate::Error::Cancelled).
    pub cancellation: Option<&'a Cancellation>,
}

/// Where a run's jobs came from.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct JobCounts {
    /// Computed.
    pub run: usize,
    /// Read from the cache.
    pub cached: usize,
}

/// Everything that a run computed, with its plan and data. A [`Report`](crate::Report) is its readable form.
pub struct Results {
    pub(crate) plan: Plan,
    /// By dataset, then by the models that suit it.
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
    fn slack(&self, dataset: &str, model: &str, metric: crate::metrics::Metric, loss: f64) -> f64;
}

/// Fits, tunes and tests every model. The numbers do not depend on the threads, the memory or the
/// cache. It fails before it starts if even one job at a time would not fit in memory.
pub fn run(plan: &Plan, options: Options<'_>) -> Result<Results> {
    run_preferring(plan, options, None)
}

pub(crate) fn run_preferring(
    plan: &Plan,
    options: Options<'_>,
    earlier: Option<&dyn EarlierChoices>,
) -> Result<Results> {
    let mut assemblies: Vec<Vec<Assembly>> = plan
        .datasets
        .iter()
        .map(|dataset| dataset.models.iter().map(|_| Assembly::default()).collect())
        .collect();
    let jobs = Engine::drive(plan, options, earlier, |engine| {
        let run = |id: SampleId| (id, engine.run_sample(id, None));
        let Ok(()) =
            for_each_in_order(plan.samples().into_iter(), Backlog::Unbounded, run, |(id, tunings)| {
                let models = assemblies[id.dataset].iter_mut().zip(tunings.into_iter().flatten());
                models.for_each(|(assembly, tuning)| assembly.add(id, tuning));
                Ok::<_, Infallible>(())
            });
    })?;
    let finish = |(dataset, assemblies): (_, Vec<Assembly>)| {
        assemblies
            .into_iter()
            .map(|assembly| assembly.finish(dataset, plan.experiment.report.statistic))
            .collect()
    };
    Ok(Results {
        plan: plan.clone(),
        models: plan.datasets.iter().zip(assemblies).map(finish).collect(),
        jobs,
    })
}

/// Runs one share of the jobs into the cache. Tunings whose paths lie in several shards are left
/// for a later [`run`].
pub fn run_shard(plan: &Plan, shard: Shard, cache: &Cache, options: Options<'_>) -> Result<JobCounts> {
    let jobs = Engine::drive(plan, Options { cache: Some(cache), ..options }, None, |engine| {
        map_few_at_once(&plan.shares(shard), |share| drop(engine.run_sample(share.id, Some(share))));
    })?;
    cache.ensure_written().map(|()| jobs)
}

struct Engine<'a> {
    plan: &'a Plan,
    options: Options<'a>,
    earlier: Option<&'a dyn EarlierChoices>,
    run: AtomicUsize,
    cached: AtomicUsize,
}

impl<'a> Engine<'a> {
    /// Does `work` on as many threads as the memory allows.
    fn drive(
        plan: &'a Plan,
        options: Options<'a>,
        earlier: Option<&'a dyn EarlierChoices>,
        work: impl FnOnce(&Self) + Send,
    ) -> Result<JobCounts> {
        let engine = Self { plan, options, earlier, run: AtomicUsize::new(0), cached: AtomicUsize::new(0) };
        let threads = plan.affordable_threads()?;
        if threads < rayon::current_num_threads() {
            tracing::debug!(threads, "the memory allows no more");
        }
        cancel::run_on(threads, options.cancellation, || work(&engine))?;
        Ok(JobCounts { run: engine.run.into_inner(), cached: engine.cached.into_inner() })
    }

    fn count(&self, counter: &AtomicUsize) {
        counter.fetch_add(1, Ordering::Relaxed);
        if let Some(on_job_done) = self.options.on_job_done {
            on_job_done();
        }
    }

    fn look_up<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
        self.options.cache?.get(key).inspect(|_| self.count(&self.cached))
    }

    /// Keeps the output in the cache, if it has a key.
    fn finish<T: Serialize>(&self, key: Option<Key>, output: T) -> T {
        if let Some((cache, key)) = self.options.cache.zip(key) {
            cache.put(key, &output);
        }
        self.count(&self.run);
        output
    }
}
