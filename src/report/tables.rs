//! The rows of each result table.

use super::table::{Rows, Sink};
use crate::data::{Dataset, Task};
use crate::engine::Results;
use crate::linalg::{first_largest, norm};
use crate::metrics::{Metric, Score};
use crate::models::{Model, Params, Point, parameter_keys};
use crate::plan::DatasetPlan;
use crate::record::{Entry, ModelResult};
use crate::spec::spelling;
use crate::value::Value;

const INTERCEPT: &str = "(intercept)";

#[derive(Clone, Copy)]
pub(super) struct Tables<'a> {
    results: &'a Results<'a>,
    /// A bit for each of the [`parameter_keys`] that some model has.
    used: u32,
    metrics: &'a [Metric],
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
        self.model.paths[entry.path].params(entry.candidate.point)
    }

    fn term_names(&self, path: usize) -> Vec<String> {
        self.dataset.expansion(&self.model.paths[path]).names(&self.dataset.data.columns)
    }

    fn class(&self, class: Option<usize>) -> Value {
        class.map(|class| class_name(&self.dataset.data, class)).as_deref().into()
    }
}

fn class_name(data: &Dataset, class: usize) -> String {
    data.classes.as_ref().map_or(String::new(), |classes| classes.levels[class].to_string())
}

fn named<const N: usize>(columns: [&str; N]) -> Vec<String> {
    columns.map(String::from).into()
}

fn with_se(score: Option<Score>) -> [Value; 2] {
    [score.map(|score| score.value).into(), score.map(|score| score.se).into()]
}

impl<'a> Tables<'a> {
    pub fn new(results: &'a Results<'a>) -> Self {
        let params: Params = results
            .plan
            .experiment
            .models
            .iter()
            .flat_map(|model| model.paths[0].params(Point::default()))
            .collect();
        let used = parameter_keys()
            .enumerate()
            .map(|(bit, key)| u32::from(params.iter().any(|(other, _)| *other == key)) << bit)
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
    fn by_metric<T>(self, dataset: &DatasetPlan<'_>, values: &'_ [T]) -> impl Iterator<Item = Option<T>>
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
        let plan = self.results.plan;
        Rows::new([named(["dataset", "model"]), columns.concat()].concat(), move |sink| {
            for (dataset, results) in plan.datasets.iter().zip(&self.results.models) {
                for (model, result) in dataset.models.iter().zip(results) {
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
        let truth = self.truth_columns(&[
            "relative_risk",
            "relative_risk_se",
            "support_f1",
            "support_f1_se",
            "squared_bias",
            "variance",
            "noise",
        ]);
        let columns = [
            self.param_columns(),
            scores,
            named(["nonzero", "l1_norm", "l2_norm", "converged", "unstable"]),
            truth,
        ];
        let width = 2 + columns.concat().len();
        self.by_model(&columns, move |Subject { dataset, model, result }, row, sink| {
            let choice = result.last.choice.as_ref();
            let (training, cv) = choice
                .map_or((&[][..], &[][..]), |choice| (&choice.training_scores, &choice.candidate.scores));
            row.extend(self.param_cells(result.last.params(model)));
            for ((training, cv), test) in self
                .by_metric(dataset, training)
                .zip(self.by_metric(dataset, cv))
                .zip(self.by_metric(dataset, &result.test_scores))
            {
                row.push(training.into());
                row.extend([cv, test].into_iter().flat_map(with_se));
            }
            let parts =
                result.last.fit().map(|fit| fit.model().coefficients()).filter(|parts| !parts.is_empty());
            let coefs: Option<Vec<f64>> =
                parts.map(|parts| parts.iter().flat_map(|(_, fit)| &fit.coefs).copied().collect());
            row.push(choice.and_then(|choice| choice.candidate.nonzero).into());
            row.push(coefs.as_ref().map(|coefs| coefs.iter().map(|b| b.abs()).sum::<f64>()).into());
            row.extend([
                coefs.map(|coefs| norm(&coefs)).into(),
                result.converged().into(),
                result.unstable().into(),
            ]);
            if let Some(truth) = result.truth {
                row.extend([truth.relative_risk, truth.support_f1].map(Some).into_iter().flat_map(with_se));
                row.extend([truth.squared_bias, truth.variance, truth.noise].map(Value::from));
            }
            row.resize(width, Value::Empty);
            sink(row);
        })
    }

    pub fn grid(self) -> Rows<'a> {
        let experiment = self.results.plan.experiment;
        let (wants_training, criterion) =
            (experiment.report.train_curve, Some(experiment.cv.rule).filter(|rule| rule.is_criterion()));
        let training = self.metric_columns(if wants_training { &["train_{}"] } else { &[] });
        let columns = [
            training,
            self.metric_columns(&["cv_{}", "cv_{}_se"]),
            named(["nonzero", "gap", "converged", "selected", "unstable"]),
            criterion.iter().map(spelling).collect(),
        ];
        self.by_candidate(&columns, move |Subject { dataset, result, .. }, index, row, sink| {
            let Entry { path, candidate } = &result.last.entries[index];
            let selected = result
                .last
                .choice
                .as_ref()
                .is_some_and(|choice| choice.path == *path && choice.candidate.point == candidate.point);
            row.extend(
                self.by_metric(dataset, &candidate.training_scores)
                    .filter(|_| wants_training)
                    .map(Value::from),
            );
            row.extend(self.by_metric(dataset, &candidate.scores).flat_map(with_se));
            row.extend([
                candidate.nonzero.into(),
                candidate.gap.into(),
                candidate.converged.into(),
                selected.into(),
                candidate.unstable.into(),
            ]);
            row.extend(criterion.map(|_| candidate.criterion.into()));
            sink(row);
        })
    }

    pub fn folds(self) -> Rows<'a> {
        self.by_candidate(
            &[named(["fold"]), self.metric_columns(&["{}"])],
            move |Subject { dataset, result, .. }, index, row, sink| {
                let (candidate, start) = (&result.last.entries[index].candidate, row.len());
                for (fold, scores) in candidate.fold_scores.chunks(candidate.scores.len()).enumerate() {
                    row.truncate(start);
                    row.push(fold.into());
                    row.extend(self.by_metric(dataset, scores).map(Value::from));
                    sink(row);
                }
            },
        )
    }

    pub fn tests(self) -> Rows<'a> {
        let truth = self.truth_columns(&["relative_risk", "support_f1"]);
        let has_truth = !truth.is_empty();
        self.by_model(
            &[
                named(["split"]),
                self.param_columns(),
                self.metric_columns(&["{}"]),
                named(["nonzero"]),
                truth,
            ],
            move |Subject { dataset, model, result }, row, sink| {
                for (split, tuning) in result.tests.iter().enumerate() {
                    let choice = tuning.choice.as_ref();
                    let scores: Vec<f64> = choice
                        .and_then(|choice| choice.test.as_ref())
                        .iter()
                        .flat_map(|test| {
                            dataset.metrics.iter().map(|&metric| dataset.test_shape.of_split(metric, test))
                        })
                        .collect();
                    let recovery = choice.and_then(|choice| choice.recovery.as_ref());
                    row.truncate(2);
                    row.push(split.into());
                    row.extend(
                        self.param_cells(tuning.params(model))
                            .chain(self.by_metric(dataset, &scores).map(Value::from)),
                    );
                    row.push(choice.and_then(|choice| choice.candidate.nonzero).into());
                    row.extend(
                        [recovery.map(|found| found.relative_risk), recovery.map(|found| found.support_f1)]
                            .into_iter()
                            .filter(|_| has_truth)
                            .map(Value::from),
                    );
                    sink(row);
                }
            },
        )
    }

    /// For the models that select terms, how many test splits' fits use each.
    pub fn selection(self) -> Rows<'a> {
        self.by_model(&[named(["term", "selected", "splits", "frequency"])], |subject, row, sink| {
            let Subject { dataset, model, result } = subject;
            let widest =
                (0..model.paths.len()).max_by_key(|&path| dataset.expansion(&model.paths[path]).width());
            let Some(widest) = widest.filter(|_| model.selects_terms() && !result.tests.is_empty()) else {
                return;
            };
            for (term, name) in subject.term_names(widest).into_iter().enumerate() {
                let (selected, splits) =
                    (result.selections.get(term).copied().unwrap_or(0), result.tests.len());
                row.truncate(2);
                row.extend([
                    Value::Text(name),
                    selected.into(),
                    splits.into(),
                    (selected as f64 / splits as f64).into(),
                ]);
                sink(row);
            }
        })
    }

    /// Its last column, the sd of each non-zero term, is for `check` and stays out of the CSV.
    pub fn coefficients(self) -> Rows<'a> {
        self.by_model(&[named(["class", "term", "estimate", "sd"])], |subject, row, sink| {
            let Some((choice, fitted)) = subject.result.last.choice.as_ref().zip(subject.result.last.fit())
            else {
                return;
            };
            for (class, fit) in fitted.model().coefficients() {
                let mut nonzero = fit.terms.iter().zip(fit.coefs.iter().zip(&fit.sds)).peekable();
                let terms = subject.term_names(choice.path).into_iter().enumerate().map(|(j, name)| {
                    match nonzero.next_if(|&(&term, _)| term == j) {
                        Some((_, (&estimate, &sd))) => (name, estimate, Some(sd)),
                        None => (name, 0.0, None),
                    }
                });
                for (name, estimate, sd) in
                    [(INTERCEPT.to_owned(), fit.intercept, None)].into_iter().chain(terms)
                {
                    row.truncate(2);
                    row.extend([subject.class(class), Value::Text(name), estimate.into(), sd.into()]);
                    sink(row);
                }
            }
        })
    }

    pub fn paths(self) -> Rows<'a> {
        self.by_model(
            &[self.param_columns(), named(["class", "term", "estimate"])],
            move |subject, row, sink| {
                for on_path in subject.result.last.entries.chunk_by(|a, b| a.path == b.path) {
                    let names = subject.term_names(on_path[0].path);
                    for (entry, (class, fit)) in on_path.iter().flat_map(|entry| {
                        entry
                            .candidate
                            .fit
                            .iter()
                            .flat_map(|fit| fit.model().coefficients())
                            .map(move |part| (entry, part))
                    }) {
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
                            row.extend([subject.class(class), name.into(), estimate.into()]);
                            sink(row);
                        }
                    }
                }
            },
        )
    }

    pub fn predictions(self) -> Rows<'a> {
        let plan = self.results.plan;
        let mut classes: Vec<String> = Vec::new();
        for name in plan.datasets.iter().flat_map(|dataset| dataset.data.class_names()) {
            if !classes.contains(&name) {
                classes.push(name);
            }
        }
        let columns = [
            named(["split", "row", "prediction"]),
            classes.iter().map(|class| format!("p_{class}")).collect(),
        ];
        self.by_model(&columns, move |Subject { dataset, result, .. }, row, sink| {
            let (data, names) = (&dataset.data, dataset.data.class_names());
            let places: Vec<Option<usize>> =
                classes.iter().map(|class| names.iter().position(|name| name == class)).collect();
            dataset.for_each_split(plan.experiment.seed, |split, test, fold| {
                let predictions = result.tests[split]
                    .choice
                    .iter()
                    .flat_map(|choice| choice.predictions.chunks(names.len().max(1)));
                for (&data_row, own) in test.held_out(fold).iter().zip(predictions) {
                    let prediction = if data.task() == Task::Regression {
                        own[0].into()
                    } else {
                        names[first_largest(own)].as_str().into()
                    };
                    row.truncate(2);
                    row.extend([split.into(), data.file_row(data_row).into(), prediction]);
                    row.extend(places.iter().map(|place| place.map(|class| own[class]).into()));
                    sink(row);
                }
            });
        })
    }

    pub fn splits(self) -> Rows<'a> {
        let plan = self.results.plan;
        Rows::new(named(["dataset", "split", "row", "role"]), move |sink| {
            for dataset in &plan.datasets {
                dataset.for_each_split(plan.experiment.seed, |split, test, fold| {
                    let mut rows: Vec<(u32, &str)> = test
                        .each_training_row(Some(fold))
                        .map(|row| (row, "train"))
                        .chain(test.held_out(fold).iter().map(|&row| (row, "test")))
                        .collect();
                    rows.sort();
                    rows.into_iter().for_each(|(row, role)| {
                        sink(&[
                            dataset.name.into(),
                            split.into(),
                            dataset.data.file_row(row).into(),
                            role.into(),
                        ])
                    });
                });
            }
        })
    }
}
