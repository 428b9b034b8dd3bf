//! What a spec leaves open until its datasets' tasks are known.

use super::Experiment;
use super::raw::{self, SchemeKind, TuneOn};
use crate::data::Task;
use crate::error::{Mistake, excerpt};
use crate::keys::spelling;
use crate::metrics::{Metric, shared};

impl Experiment {
    /// The metrics for a dataset. The first one ranks its models.
    pub(crate) fn metrics_for(&self, task: Task) -> Vec<Metric> {
        let mut metrics = self.resolved.metrics.clone().unwrap_or_else(|| self.default_metrics(task));
        metrics.retain(|metric| metric.task() == task);
        metrics
    }

    /// Those that go with the models' losses, and then the task's usual ones.
    fn default_metrics(&self, task: Task) -> Vec<Metric> {
        let scorings = || self.models.iter().map(|model| model.scoring());
        let mut metrics = Vec::new();
        for metric in scorings().filter_map(|scoring| scoring.metric).chain(Metric::defaults(task)) {
            if metric.task() == task && !metrics.contains(&metric) {
                metrics.push(metric);
            }
        }
        // Losses at several quantiles cannot rank the models.
        let is_mixed = shared(scorings().filter_map(|scoring| scoring.quantile)).is_none();
        // Nor can a deviance, if some may predict 0 or less.
        let may_reach_zero =
            self.models.iter().any(|model| model.suits(task) && !model.scoring().stays_positive);
        metrics.sort_by_key(|&metric| {
            (is_mixed && metric == Metric::Pinball) || (may_reach_zero && metric.needs_positive_predictions())
        });
        metrics
    }

    pub(crate) fn tunes_on_own_loss(&self) -> bool {
        self.resolved.tune_on == Some(TuneOn::OwnLoss)
    }

    /// Checks that everything suits one of `tasks`, which go by dataset, and returns the spec with
    /// every default spelt out.
    pub(crate) fn resolved_for(&self, tasks: &[Task]) -> Result<raw::Spec, Mistake> {
        let mut spec = self.resolved.clone();
        let unsuited = |what: String, suited: Option<Task>| {
            let (is, other) = (spelling(&tasks[0]), spelling(&suited));
            let change = match (tasks[0], suited) {
                (Task::Survival, _) => "remove `event` from".into(),
                (_, Some(Task::Survival)) => "name an `event` column in".into(),
                _ => format!("set `task = \"{other}\"` in"),
            };
            Mistake::new(
                format!(
                    "{what} is for {other}, but the `task` of `{}` is {is}",
                    excerpt(&self.datasets[0].name)
                ),
                format!("use one for {is}, or {change} [[dataset]]"),
            )
        };
        if let Some(model) = self.models.iter().find(|model| !tasks.iter().any(|&task| model.suits(task))) {
            let suited = Task::ALL.into_iter().find(|&task| model.suits(task));
            return Err(unsuited(format!("the model `{}`", excerpt(&model.name)), suited)
                .in_entry("model", model.entry));
        }
        if let Some((i, metric)) =
            spec.metrics.iter().flatten().enumerate().find(|(_, metric)| !tasks.contains(&metric.task()))
        {
            return Err(unsuited(format!("the metric `{}`", metric.name()), Some(metric.task()))
                .in_entry("metrics", i));
        }
        for (dataset, &task) in self.datasets.iter().zip(tasks) {
            let lacking = [
                ("metric", self.metrics_for(task).is_empty()),
                ("model", !self.models.iter().any(|model| model.suits(task))),
            ];
            if let Some((what, _)) = lacking.into_iter().find(|&(_, is_lacking)| is_lacking) {
                let message = format!(
                    "no {what} suits `{}`, whose `task` is {}",
                    excerpt(&dataset.name),
                    spelling(&task)
                );
                return Err(Mistake::new(message, format!("add a {what} for it, or change `task`"))
                    .in_entry("dataset", dataset.entry));
            }
        }
        let present = Task::ALL.into_iter().filter(|task| tasks.contains(task));
        let metrics =
            spec.metrics.get_or_insert_with(|| present.flat_map(|task| self.default_metrics(task)).collect());
        if let Some(name) = spec
            .check
            .iter()
            .flat_map(|check| &check.tolerance)
            .flat_map(|by_metric| by_metric.keys())
            .find(|name| metrics.iter().all(|metric| metric.name() != *name))
        {
            return Err(Mistake::unknown("metric", name, metrics.iter().map(|metric| metric.name()))
                .at(name)
                .at("tolerance")
                .at("check"));
        }
        for (table, resampling) in [("cv", &mut spec.cv), ("test", &mut spec.test)] {
            let Some(dealt) = resampling.as_mut().filter(|resampling| {
                matches!(resampling.scheme, Some(SchemeKind::Kfold | SchemeKind::Holdout))
            }) else {
                continue;
            };
            match (tasks.iter().any(|&task| task != Task::Regression), dealt.stratify) {
                (true, given) => dealt.stratify = given.or(Some(true)),
                (false, Some(true)) => {
                    return Err(Mistake::new(
                        "`stratify` has no effect without classes",
                        "remove it, or set `task = \"classification\"`",
                    )
                    .at("stratify")
                    .at(table));
                }
                (false, _) => dealt.stratify = None,
            }
        }
        Ok(spec)
    }
}
