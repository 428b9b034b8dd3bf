//! The columns and the walks that the result tables share.

mod comparisons;
mod rows;
mod scores;
mod terms;

use super::subject::Subject;
use super::table::{Rows, Sink};
use crate::engine::Results;
use crate::keys::Params;
use crate::metrics::Metric;
use crate::models::{Point, parameter_keys};
use crate::plan::DatasetPlan;
use crate::value::Value;

#[derive(Clone, Copy)]
pub(super) struct Tables<'a> {
    results: &'a Results,
    /// A bit for each of the [`parameter_keys`] that some model has.
    used: u128,
    metrics: &'a [Metric],
}

fn named<const N: usize>(columns: [&str; N]) -> Vec<String> {
    columns.map(String::from).into()
}

impl<'a> Tables<'a> {
    pub fn new(results: &'a Results) -> Self {
        let params: Params = results
            .plan
            .experiment
            .models
            .iter()
            .flat_map(|model| model.paths[0].params(Point::default()))
            .collect();
        let used = parameter_keys()
            .enumerate()
            .map(|(bit, key)| u128::from(params.iter().any(|(other, _)| *other == key)) << bit)
            .sum();
        Self { results, used, metrics: results.plan.resolved.metrics.as_deref().unwrap_or_default() }
    }

    fn keys(self) -> impl Iterator<Item = &'static str> {
        parameter_keys().enumerate().filter_map(move |(bit, key)| (self.used >> bit & 1 == 1).then_some(key))
    }

    fn param_columns(self) -> Vec<String> {
        self.keys().map(String::from).collect()
    }

    fn param_cells(self, params: Params) -> impl Iterator<Item = Value> {
        self.keys().map(move |key| {
            params.iter().find(|(other, _)| *other == key).map_or(Value::Empty, |(_, value)| value.clone())
        })
    }

    /// Each pattern for each metric, with the metric's name in place of `{}`.
    fn metric_columns(self, patterns: &[&str]) -> Vec<String> {
        let metrics = self.metrics.iter();
        metrics
            .flat_map(|metric| patterns.iter().map(|pattern| pattern.replace("{}", metric.name())))
            .collect()
    }

    /// For each of the run's metrics, the dataset's own value if it has that metric.
    fn by_metric<T>(self, dataset: &DatasetPlan, values: &'_ [T]) -> impl Iterator<Item = Option<T>>
    where
        T: Copy,
    {
        self.metrics
            .iter()
            .map(|metric| values.get(dataset.metrics.iter().position(|own| own == metric)?).copied())
    }

    /// Columns that only simulations have.
    fn truth_columns(self, columns: &[&str]) -> Vec<String> {
        let is_simulated = self.results.plan.datasets.iter().any(|dataset| dataset.truth.is_some());
        columns.iter().filter(|_| is_simulated).map(|&column| column.into()).collect()
    }

    /// A table that starts with `dataset` and `model`. `emit` gets a row that holds those two.
    fn by_model(
        self,
        columns: &[Vec<String>],
        emit: impl Fn(Subject<'a>, &mut Vec<Value>, Sink<'_>) + Send + 'a,
    ) -> Rows<'a> {
        let plan = &self.results.plan;
        Rows::new([named(["dataset", "model"]), columns.concat()].concat(), move |sink| {
            for (dataset, results) in plan.datasets.iter().zip(&self.results.models) {
                for (model, result) in dataset.models.iter().zip(results) {
                    emit(
                        Subject { dataset, model, result },
                        &mut vec![dataset.name.as_str().into(), model.name.as_str().into()],
                        sink,
                    );
                }
            }
        })
    }

    /// A table that goes on with each candidate's parameters.
    fn by_candidate(
        self,
        columns: &[Vec<String>],
        emit: impl Fn(Subject<'a>, usize, &mut Vec<Value>, Sink<'_>) + Send + 'a,
    ) -> Rows<'a> {
        self.by_model(&[self.param_columns(), columns.concat()], move |subject, row, sink| {
            for (index, entry) in subject.result.last.entries.iter().enumerate() {
                row.truncate(2);
                row.extend(self.param_cells(subject.params(entry)));
                emit(subject, index, row, sink);
            }
        })
    }
}
