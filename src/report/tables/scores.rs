//! The tables of scores: by model, candidate, fold and test split.

use super::{Rows, Subject, Tables, named};
use crate::keys::spelling;
use crate::linalg::norm;
use crate::metrics::Score;
use crate::value::Value;

fn with_se(score: Option<Score>) -> [Value; 2] {
    [score.map(|score| score.value).into(), score.map(|score| score.se).into()]
}

impl<'a> Tables<'a> {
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
        let has_two_classes =
            self.results.plan.datasets.iter().any(|dataset| dataset.data.positive_class().is_some());
        let columns =
            [columns.concat(), has_two_classes.then(|| "positive_class".into()).into_iter().collect()];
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
            row.extend(has_two_classes.then(|| dataset.data.positive_class().as_deref().into()));
            sink(row);
        })
    }

    pub fn grid(self) -> Rows<'a> {
        let experiment = &self.results.plan.experiment;
        let (wants_training, criterion) =
            (experiment.report.train_curve, Some(experiment.cv.rule).filter(|rule| rule.is_criterion()));
        let has_own_losses = experiment.tunes_on_own_loss();
        let training = self.metric_columns(if wants_training { &["train_{}"] } else { &[] });
        let columns = [
            training,
            self.metric_columns(&["cv_{}", "cv_{}_se"]),
            named(["nonzero", "gap", "converged", "selected", "unstable"]),
            criterion.iter().map(spelling).collect(),
            if has_own_losses { named(["cv_own_loss", "cv_own_loss_se"]) } else { Vec::new() },
        ];
        self.by_candidate(&columns, move |subject, index, row, sink| {
            let (dataset, entry) = (subject.dataset, &subject.result.last.entries[index]);
            let (candidate, selected) = (&entry.candidate, subject.is_chosen(entry));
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
            let own_loss = dataset.tuning_metric(subject.model).is_none().then_some(candidate.tuning_loss);
            row.extend(with_se(own_loss).into_iter().filter(|_| has_own_losses));
            sink(row);
        })
    }

    pub fn folds(self) -> Rows<'a> {
        self.by_candidate(
            &[named(["fold"]), self.metric_columns(&["{}"])],
            move |subject @ Subject { dataset, result, .. }, index, row, sink| {
                let (entry, start) = (&result.last.entries[index], row.len());
                // Among very many folds, only the chosen candidate has its scores.
                let choice = result.last.choice.as_ref().filter(|_| subject.is_chosen(entry));
                let candidate = choice.map_or(&entry.candidate, |choice| &choice.candidate);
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
}
