//! What a spec leaves open until its datasets' tasks are known.

use super::Experiment;
use super::raw::{self, SchemeKind};
use crate::data::Task;
use crate::error::{Mistake, excerpt};
use crate::keys::spelling;
use crate::metrics::Metric;

impl Experiment {
    /// The metrics for a dataset. The first one tunes.
    pub(crate) fn metrics_for(&self, task: Task) -> Vec<Metric> {
        let given = self.resolved.metrics.as_ref();
        given.map_or(Metric::defaults(task).into(), |metrics| {
            metrics.iter().copied().filter(|metric| metric.task() == task).collect()
        })
    }

    /// Checks that everything suits one of `tasks`, which go by dataset, and returns the spec with
    /// every default spelt out.
    pub(crate) fn resolved_for(&self, tasks: &[Task]) -> Result<raw::Spec, Mistake> {
        let mut spec = self.resolved.clone();
        let unsuited = |what: String| {
            let (is, other) = match tasks[0] {
                Task::Regression => ("regression", "classification"),
                Task::Classification => ("classification", "regression"),
            };
            Mistake::new(
                format!(
                    "{what} is for {other}, but the `task` of `{}` is {is}",
                    excerpt(&self.datasets[0].name)
                ),
                format!("use one for {is}, or set `task = \"{other}\"` in [[dataset]]"),
            )
        };
        if let Some(model) = self.models.iter().find(|model| !tasks.iter().any(|&task| model.suits(task))) {
            return Err(
                unsuited(format!("the model `{}`", excerpt(&model.name))).in_entry("model", model.entry)
            );
        }
        if let Some((i, metric)) =
            spec.metrics.iter().flatten().enumerate().find(|(_, metric)| !tasks.contains(&metric.task()))
        {
            return Err(unsuited(format!("the metric `{}`", metric.name())).in_entry("metrics", i));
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
        let present =
            [Task::Regression, Task::Classification].into_iter().filter(|task| tasks.contains(task));
        let metrics = spec.metrics.get_or_insert_with(|| present.flat_map(Metric::defaults).collect());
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
            match (tasks.contains(&Task::Classification), dealt.stratify) {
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
