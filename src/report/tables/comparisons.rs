//! The tables that set models against each other.

use super::{Rows, Tables, named};
use crate::comparisons::{Friedman, Pairing};
use crate::record::ModelResult;
use crate::value::Value;

impl<'a> Tables<'a> {
    pub fn comparisons(self) -> Rows<'a> {
        let columns = named([
            "dataset",
            "metric",
            "model_a",
            "model_b",
            "difference",
            "se",
            "low",
            "high",
            "p_value",
            "p_adjusted",
            "method",
            "p_best",
        ]);
        Rows::new(columns, move |sink| {
            for (dataset, results) in self.results.plan.datasets.iter().zip(&self.results.models) {
                let Some(pairing) = Pairing::new(dataset, results) else { continue };
                for (index, metric) in dataset.metrics.iter().enumerate() {
                    for pair in pairing.compare(index) {
                        let ([a, b], [low, high]) =
                            (pair.models.map(|model| dataset.models[model].name.as_str()), pair.interval);
                        let numbers = [
                            pair.difference.value,
                            pair.difference.se,
                            low,
                            high,
                            pair.p_value,
                            pair.p_adjusted,
                        ];
                        let names = [&*dataset.name, metric.name(), a, b].map(Value::from);
                        sink(
                            &[
                                &names[..],
                                &numbers.map(Value::from),
                                &[pair.method.into(), pair.p_best.into()],
                            ]
                            .concat(),
                        );
                    }
                }
            }
        })
    }

    pub fn ranks(self) -> Rows<'a> {
        Rows::new(named(["metric", "model", "mean_rank", "datasets", "statistic", "p_value"]), move |sink| {
            for metric in self.metrics {
                // Datasets that share a metric share a task, and so their models.
                let (mut models, mut losses) = (&[][..], Vec::new());
                for (dataset, results) in self.results.plan.datasets.iter().zip(&self.results.models) {
                    if let Some(index) = dataset.metrics.iter().position(|own| own == metric) {
                        let loss = |result: &ModelResult| metric.loss(result.test_scores[index].value);
                        models = &dataset.models;
                        losses.push(results.iter().map(loss).collect());
                    }
                }
                let Some(Friedman { mean_ranks, datasets, statistic, p_value }) = Friedman::new(losses)
                else {
                    continue;
                };
                for (model, rank) in models.iter().zip(mean_ranks) {
                    let name = model.name.as_str();
                    sink(&[
                        metric.name().into(),
                        name.into(),
                        rank.into(),
                        datasets.into(),
                        statistic.into(),
                        p_value.into(),
                    ]);
                }
            }
        })
    }
}
