//! The rows of each result table.

use super::table::{Rows, Sink};
use crate::engine::Results;
use crate::linalg::norm;
use crate::metrics::Score;
use crate::models::{Fitted, Model, PARAMETER_KEYS, Params};
use crate::plan::DatasetPlan;
use crate::record::{Entry, ModelResult};
use crate::value::Value;

const INTERCEPT: &str = "(intercept)";

#[derive(Clone, Copy)]
pub(super) struct Tables<'a> {
    results: &'a Results<'a>,
    /// Marks the [`PARAMETER_KEYS`] that some model has.
    used: [bool; PARAMETER_KEYS.len()],
}

/// One model on one dataset.
#[derive(Clone, Copy)]
struct Subject<'a> {
    dataset: &'a DatasetPlan<'a>,
    model: &'a Model,
    result: &'a ModelResult,
}

impl Subject<'_> {
    fn params(&self, entry: &Entry) -> Params {
        self.model.paths[entry.path].params(entry.candidate.position)
    }

    fn term_names(&self, path: usize) -> Vec<String> {
        self.dataset.expansions[&self.model.paths[path].terms].names(&self.dataset.data.feature_names())
    }
}

fn named<const N: usize>(columns: [&str; N]) -> Vec<String> {
    columns.map(String::from).into()
}

fn with_se(score: Option<&Score>) -> [Value; 2] {
    [score.map(|score| score.value).into(), score.map(|score| score.se).into()]
}

impl<'a> Tables<'a> {
    pub fn new(results: &'a Results<'a>) -> Self {
        let params: Params =
            results.plan.experiment.models.iter().flat_map(|model| model.paths[0].params(0.0)).collect();
        Self { results, used: PARAMETER_KEYS.map(|key| params.iter().any(|(other, _)| *other == key)) }
    }

    fn keys(self) -> impl Iterator<Item = &'static str> {
        PARAMETER_KEYS.into_iter().zip(self.used).filter_map(|(key, used)| used.then_some(key))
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
        let metrics = self.results.plan.experiment.metrics.iter();
        metrics
            .flat_map(|metric| patterns.iter().map(|pattern| pattern.replace("{}", metric.name())))
            .collect()
    }

    /// A table that starts with `dataset` and `model`. `emit` gets a row that holds those two.
    fn by_model(
        self,
        columns: &[Vec<String>],
        emit: impl Fn(Subject<'a>, &mut Vec<Value>, Sink<'_>) + Send + 'a,
    ) -> Rows<'a> {
        let plan = self.results.plan;
        Rows::new([named(["dataset", "model"]), columns.concat()].concat(), move |sink| {
            for (dataset, results) in plan.datasets.iter().zip(&self.results.models) {
                for (model, result) in plan.experiment.models.iter().zip(results) {
                    emit(
                        Subject { dataset, model, result },
                        &mut vec![dataset.name.into(), model.name.as_str().into()],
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

    pub fn summary(self) -> Rows<'a> {
        let scores = self.metric_columns(&["train_{}", "cv_{}", "cv_{}_se", "test_{}", "test_{}_se"]);
        let columns =
            [self.param_columns(), scores, named(["nonzero", "l1_norm", "l2_norm", "converged", "unstable"])];
        self.by_model(&columns, move |Subject { model, result, .. }, row, sink| {
            let chosen = result.last.choice.as_ref().map(|choice| &choice.candidate);
            row.extend(self.param_cells(result.last.params(model)));
            for (m, &training) in result.training_scores.iter().enumerate() {
                row.push(training.into());
                row.extend(with_se(chosen.map(|candidate| &candidate.scores[m])));
                row.extend(with_se(result.test_scores.get(m)));
            }
            let coefs = result.last.fit().and_then(Fitted::coefficients).map(|fit| &fit.coefs);
            row.push(chosen.map(|candidate| candidate.nonzero).into());
            row.push(coefs.map(|coefs| coefs.iter().map(|b| b.abs()).sum::<f64>()).into());
            row.extend([
                coefs.map(|coefs| norm(coefs)).into(),
                result.converged().into(),
                result.unstable().into(),
            ]);
            sink(row);
        })
    }

    pub fn grid(self) -> Rows<'a> {
        let training = self.metric_columns(if self.results.plan.experiment.report.train_curve {
            &["train_{}"]
        } else {
            &[]
        });
        let columns = [
            training,
            self.metric_columns(&["cv_{}", "cv_{}_se"]),
            named(["nonzero", "gap", "converged", "selected", "unstable"]),
        ];
        self.by_candidate(&columns, |Subject { result, .. }, index, row, sink| {
            let Entry { path, candidate } = &result.last.entries[index];
            let selected = result.last.choice.as_ref().is_some_and(|choice| {
                choice.path == *path && choice.candidate.position == candidate.position
            });
            row.extend(result.training_curve.get(index).into_iter().flatten().map(|&score| score.into()));
            row.extend(candidate.scores.iter().flat_map(|score| with_se(Some(score))));
            row.extend([
                candidate.nonzero.into(),
                candidate.gap.into(),
                candidate.converged.into(),
                selected.into(),
                candidate.unstable.into(),
            ]);
            sink(row);
        })
    }

    pub fn folds(self) -> Rows<'a> {
        self.by_candidate(
            &[named(["fold"]), self.metric_columns(&["{}"])],
            |Subject { result, .. }, index, row, sink| {
                let (candidate, start) = (&result.last.entries[index].candidate, row.len());
                for (fold, scores) in candidate.fold_scores.chunks(candidate.scores.len()).enumerate() {
                    row.truncate(start);
                    row.push(fold.into());
                    row.extend(scores.iter().map(|&score| score.into()));
                    sink(row);
                }
            },
        )
    }

    pub fn tests(self) -> Rows<'a> {
        self.by_model(
            &[named(["split"]), self.param_columns(), self.metric_columns(&["{}"])],
            move |Subject { model, result, .. }, row, sink| {
                for (split, (tuning, scores)) in result.tests.iter().zip(&result.split_scores).enumerate() {
                    row.truncate(2);
                    row.push(split.into());
                    row.extend(
                        self.param_cells(tuning.params(model))
                            .chain(scores.iter().map(|&score| score.into())),
                    );
                    sink(row);
                }
            },
        )
    }

    /// Its last column, the sd of each non-zero term, is for `check` and stays out of the CSV.
    pub fn coefficients(self) -> Rows<'a> {
        self.by_model(&[named(["class", "term", "estimate", "sd"])], |subject, row, sink| {
            let last = &subject.result.last;
            let (Some(choice), Some(fit)) = (&last.choice, last.fit().and_then(Fitted::coefficients)) else {
                return;
            };
            let mut nonzero = fit.terms.iter().zip(fit.coefs.iter().zip(&fit.sds)).peekable();
            let terms =
                subject.term_names(choice.path).into_iter().enumerate().map(|(j, name)| {
                    match nonzero.next_if(|&(&term, _)| term == j) {
                        Some((_, (&estimate, &sd))) => (name, estimate, Some(sd)),
                        None => (name, 0.0, None),
                    }
                });
            for (name, estimate, sd) in [(INTERCEPT.to_owned(), fit.intercept, None)].into_iter().chain(terms)
            {
                row.truncate(2);
                row.extend([Value::Empty, Value::Text(name), estimate.into(), sd.into()]);
                sink(row);
            }
        })
    }

    pub fn paths(self) -> Rows<'a> {
        self.by_model(
            &[self.param_columns(), named(["class", "term", "estimate"])],
            move |subject, row, sink| {
                for on_path in subject.result.last.entries.chunk_by(|a, b| a.path == b.path) {
                    let names = subject.term_names(on_path[0].path);
                    for entry in on_path {
                        let Some(fit) = entry.candidate.fit.as_ref().and_then(Fitted::coefficients) else {
                            continue;
                        };
                        let terms =
                            fit.terms.iter().map(|&j| names[j].as_str()).zip(fit.coefs.iter().copied());
                        row.truncate(2);
                        row.extend(self.param_cells(subject.params(entry)));
                        let start = row.len();
                        for (name, estimate) in (fit.intercept != 0.0)
                            .then_some((INTERCEPT, fit.intercept))
                            .into_iter()
                            .chain(terms)
                        {
                            row.truncate(start);
                            row.extend([Value::Empty, name.into(), estimate.into()]);
                            sink(row);
                        }
                    }
                }
            },
        )
    }

    pub fn predictions(self) -> Rows<'a> {
        self.by_model(
            &[named(["split", "row", "prediction"])],
            |Subject { dataset, result, .. }, row, sink| {
                for (split, (fold, tuning)) in dataset.test.folds().zip(&result.tests).enumerate() {
                    let predictions = tuning.choice.iter().flat_map(|choice| &choice.predictions);
                    for (&data_row, &prediction) in dataset.test.held_out(fold).iter().zip(predictions) {
                        row.truncate(2);
                        row.extend([split.into(), (data_row as usize).into(), prediction.into()]);
                        sink(row);
                    }
                }
            },
        )
    }

    pub fn splits(self) -> Rows<'a> {
        Rows::new(named(["dataset", "split", "row", "role"]), move |sink| {
            for dataset in &self.results.plan.datasets {
                for (split, fold) in dataset.test.folds().enumerate() {
                    let mut held_out = dataset.test.held_out(fold).iter().peekable();
                    for row in 0..dataset.data.rows() {
                        let role =
                            if held_out.next_if_eq(&&(row as u32)).is_some() { "test" } else { "train" };
                        sink(&[dataset.name.into(), split.into(), row.into(), role.into()]);
                    }
                }
            }
        })
    }
}
