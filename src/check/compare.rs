//! Compares two reports' tables within tolerance. No tolerance depends on the data's units.

use std::cmp::Ordering;
use std::collections::{BTreeSet, HashMap};

use super::causes::changed_inputs;
use super::{Comparison, Move};
use crate::error::list;
use crate::metrics::Metric;
use crate::models::parameter_keys;
use crate::report::{Report, Row, Table};
use crate::spec::Tolerances;
use crate::value::Value;

/// An error or an effect below this share of the target's sd counts as near zero.
const NEAR_ZERO: f64 = 1e-3;

/// Round-off can set an unstable fit's coefficients, but hardly moves its predictions of the rows
/// that it has seen.
const UNSTABLE_TOLERANCE: f64 = 1e-2;

fn target_sd(report: &Report, dataset: &str) -> f64 {
    report.data.iter().find(|data| data.name == dataset).map_or(0.0, |data| data.target_sd)
}

/// What the move of a score near zero is measured against.
pub(super) fn score_scale(report: &Report, dataset: &str, metric: Metric) -> f64 {
    metric.scale(NEAR_ZERO * target_sd(report, dataset))
}

/// Automatic grids are computed, so their values are only equal within tolerance.
pub(super) fn same_setting(old: &Value, new: &Value, tolerance: f64) -> bool {
    match (old, new) {
        (Value::Number(old), Value::Number(new)) => (old - new).abs() <= tolerance * old.abs().max(new.abs()),
        _ => old == new,
    }
}

pub(super) fn is_network(row: &Row<'_>) -> bool {
    row.number("epochs").is_some()
}

type Subject<'a> = (&'a str, &'a str);

fn by_subject(table: &Table) -> HashMap<Subject<'_>, Vec<Row<'_>>> {
    let mut groups: HashMap<_, Vec<_>> = HashMap::new();
    table
        .rows()
        .for_each(|row| groups.entry((row.text("dataset"), row.text("model"))).or_default().push(row));
    groups
}

/// Compares two stored runs at the default tolerance.
pub fn diff(old: &Report, new: &Report) -> Comparison {
    compare(old, new, &Tolerances::default())
}

pub(super) fn compare(old: &Report, new: &Report, tolerances: &Tolerances) -> Comparison {
    let found = Comparison {
        old_hash: old.hash.clone(),
        new_hash: new.hash.clone(),
        causes: changed_inputs(old, new),
        rows: Vec::new(),
        moves: Vec::new(),
        unstable: Vec::new(),
    };
    let (old_metrics, new_metrics) = (old.metrics(), new.metrics());
    let metrics = old_metrics.iter().copied().filter(|metric| new_metrics.contains(metric)).collect();
    let mut comparer = Comparer {
        baseline: old,
        report: new,
        tolerances,
        metrics,
        found,
        dataset: "",
        label: String::new(),
    };
    for metric in old_metrics.iter().chain(&new_metrics).filter(|metric| !comparer.metrics.contains(metric)) {
        comparer.found.rows.push(format!(
            "metric {} is {}",
            metric.name(),
            if new_metrics.contains(metric) { "new" } else { "gone" }
        ));
    }
    let [old_tables, new_tables] = [old, new].map(|report| {
        [&report.summary, &report.grid, &report.tests, &report.coefficients, &report.predictions]
            .map(by_subject)
    });
    let subjects = |report| Table::rows(report).map(|row| (row.text("dataset"), row.text("model")));
    for subject in subjects(&old.summary)
        .chain(subjects(&new.summary).filter(|subject| !old_tables[0].contains_key(subject)))
    {
        (comparer.dataset, comparer.label) = (subject.0, format!("{}/{}", subject.0, subject.1));
        let pair = |table: usize| {
            [&old_tables, &new_tables]
                .map(|tables| tables[table].get(&subject).map_or(&[][..], Vec::as_slice))
        };
        match pair(0) {
            [[old, ..], [new, ..]] => comparer.model(old, new, pair(1), pair(2), pair(3), pair(4)),
            [old, _] => comparer.found.rows.push(format!(
                "model {} is {}",
                comparer.label,
                if old.is_empty() { "new" } else { "gone" }
            )),
        }
    }
    let mut found = comparer.found;
    found
        .moves
        .sort_by(|a, b| b.change.unwrap_or(f64::INFINITY).total_cmp(&a.change.unwrap_or(f64::INFINITY)));
    if found.causes.is_empty() && found.has_drift() {
        found.causes.push("the engine: the spec and the data are unchanged".into());
    }
    found
}

struct Comparer<'a> {
    baseline: &'a Report,
    report: &'a Report,
    tolerances: &'a Tolerances,
    /// Those that both reports have.
    metrics: Vec<Metric>,
    found: Comparison,
    /// Of the model being compared.
    dataset: &'a str,
    label: String,
}

/// A row of each report, and where they are.
struct Pair<'a> {
    table: &'static str,
    detail: &'a dyn Fn() -> String,
    old: &'a Row<'a>,
    new: &'a Row<'a>,
}

impl Pair<'_> {
    fn has_converged(&self) -> bool {
        self.old.is("converged") && self.new.is("converged")
    }
}

impl Comparer<'_> {
    /// Whether round-off alone can explain a move. It cannot where the spec or the data has changed.
    fn is_excused(&self, pair: &Pair<'_>) -> bool {
        (pair.old.is("unstable") || pair.new.is("unstable")) && self.baseline.hash == self.report.hash
    }

    fn record(&mut self, pair: &Pair<'_>, column: &str, change: Option<f64>) {
        let row = format!("{} {}", self.label, (pair.detail)()).trim_end().to_owned();
        self.found.moves.push(Move {
            table: pair.table,
            row,
            column: column.into(),
            old: pair.old.get(column).clone(),
            new: pair.new.get(column).clone(),
            change,
        });
    }

    fn settings(&mut self, pair: &Pair<'_>, columns: impl IntoIterator<Item = &'static str>) {
        for column in columns.into_iter().filter(|column| {
            !same_setting(pair.old.get(column), pair.new.get(column), self.tolerances.general(false))
        }) {
            self.record(pair, column, None);
        }
    }

    /// `scale` is the least that a difference is measured against.
    fn number(&mut self, pair: &Pair<'_>, column: &str, scale: f64, tolerance: f64) {
        match (pair.old.number(column), pair.new.number(column)) {
            (Some(old), Some(new)) => {
                let change = (old - new).abs() / old.abs().max(new.abs()).max(scale);
                if change > tolerance {
                    self.record(pair, column, Some(change));
                }
            }
            (None, None) => {}
            _ => self.record(pair, column, None),
        }
    }

    fn scores(&mut self, pair: &Pair<'_>, prefixes: &[&str]) {
        for metric in self.metrics.clone() {
            let (scale, tolerance) = (
                score_scale(self.baseline, self.dataset, metric),
                self.tolerances.of(metric, is_network(pair.old)),
            );
            for column in prefixes.iter().map(|prefix| format!("{prefix}{}", metric.name())) {
                self.number(pair, &column, scale, tolerance);
                // Format 1 has no standard errors by today's formulas for these.
                if self.baseline.format_version != self.report.format_version
                    && matches!(metric, Metric::R2 | Metric::Auc | Metric::F1 | Metric::BalancedAccuracy)
                {
                    continue;
                }
                // A standard error is only as precise as the scores behind it.
                self.number(
                    pair,
                    &format!("{column}_se"),
                    scale.max(pair.old.number(&column).unwrap_or(0.0).abs()),
                    tolerance,
                );
            }
        }
    }

    fn against_truth(&mut self, pair: &Pair<'_>) {
        let error = score_scale(self.baseline, self.dataset, Metric::Mse)
            .max(pair.old.number("variance").unwrap_or(0.0));
        for (column, scale) in [
            ("relative_risk", NEAR_ZERO * NEAR_ZERO),
            ("support_f1", 1.0),
            ("squared_bias", error),
            ("variance", error),
            ("noise", error),
        ] {
            self.number(pair, column, scale, self.tolerances.general(is_network(pair.old)));
        }
    }

    fn note_unmatched(&mut self, what: &str, gone: Vec<String>, new: Vec<String>) {
        for (rows, verb) in [(gone, "gone"), (new, "new")].into_iter().filter(|(rows, _)| !rows.is_empty()) {
            self.found.rows.push(format!(
                "{}: {} {what} {verb}, such as {}",
                self.label,
                rows.len(),
                list(&rows[..rows.len().min(2)])
            ));
        }
    }

    fn model(
        &mut self,
        old: &Row<'_>,
        new: &Row<'_>,
        grid: [&[Row<'_>]; 2],
        tests: [&[Row<'_>]; 2],
        coefficients: [&[Row<'_>]; 2],
        predictions: [&[Row<'_>]; 2],
    ) {
        let pair = Pair { table: "summary", detail: &String::new, old, new };
        self.settings(&pair, ["converged", "unstable"]);
        let unstable_candidates = self.grid(grid);
        if !pair.has_converged() {
            return;
        }
        let tolerance = self.tolerances.general(is_network(old));
        if self.is_excused(&pair) {
            self.found.unstable.push(self.label.clone());
            return self.predictions(predictions, tolerance.max(UNSTABLE_TOLERANCE));
        }
        self.predictions(predictions, tolerance);
        if predictions[0].is_empty()
            && !predictions[1].is_empty()
            && coefficients[0].is_empty()
            && self.has_new_data()
        {
            self.found.rows.push(format!("{}: the baseline is too old to hold predictions, so those on the new data can't be confirmed", self.label));
        }
        self.found.unstable.extend(
            (unstable_candidates > 0).then(|| format!("{unstable_candidates} candidates of {}", self.label)),
        );
        self.settings(&pair, parameter_keys());
        self.scores(&pair, &["train_", "cv_", "test_"]);
        self.against_truth(&pair);
        let split = |row: &Row<'_>| format!("split {}", row.get("split"));
        for (old, new) in tests[0].iter().zip(tests[1]) {
            let pair = Pair { table: "tests", detail: &|| split(old), old, new };
            self.settings(&pair, parameter_keys());
            self.scores(&pair, &[""]);
        }
        let beyond =
            |rows: &[Row<'_>], others: &[Row<'_>]| rows.iter().skip(others.len()).map(split).collect();
        self.note_unmatched("test splits", beyond(tests[0], tests[1]), beyond(tests[1], tests[0]));
        self.coefficients(coefficients);
    }

    /// Pairs the candidates by walking both grids in sorted order. Returns how many are unstable.
    fn grid(&mut self, grids: [&[Row<'_>]; 2]) -> usize {
        // Written values sort before computed ones, which round-off could reorder.
        let keys = || parameter_keys().filter(|&key| key != "alpha").chain(["alpha"]);
        let order = |a: &Row<'_>, b: &Row<'_>, tolerance: f64| {
            let differing = keys().find(|key| !same_setting(a.get(key), b.get(key), tolerance));
            differing.map_or(Ordering::Equal, |key| {
                let by_number = a.number(key).partial_cmp(&b.number(key)).unwrap_or(Ordering::Equal);
                by_number.then_with(|| a.text(key).cmp(b.text(key)))
            })
        };
        let [mut old_rows, mut new_rows] = grids.map(|rows| {
            let mut rows = rows.to_vec();
            rows.sort_by(|a, b| order(a, b, 0.0));
            rows.into_iter().peekable()
        });
        let describe = |row: &Row<'_>| {
            let set = parameter_keys().filter(|key| *row.get(key) != Value::Empty);
            set.map(|key| format!("{key}={}", row.get(key).rounded(6))).collect::<Vec<_>>().join(" ")
        };
        let (mut gone, mut added, mut unstable) = (Vec::new(), Vec::new(), 0);
        while let (Some(&old), Some(&new)) = (old_rows.peek(), new_rows.peek()) {
            match order(&old, &new, self.tolerances.general(false)) {
                Ordering::Less => gone.extend(old_rows.next().map(|row| describe(&row))),
                Ordering::Greater => added.extend(new_rows.next().map(|row| describe(&row))),
                Ordering::Equal => {
                    let pair = Pair { table: "grid", detail: &|| describe(&old), old: &old, new: &new };
                    self.settings(&pair, ["converged", "unstable"]);
                    if self.is_excused(&pair) {
                        unstable += 1;
                    } else if pair.has_converged() {
                        self.scores(&pair, &["cv_"]);
                    }
                    let _ = (old_rows.next(), new_rows.next());
                }
            }
        }
        gone.extend(old_rows.map(|row| describe(&row)));
        added.extend(new_rows.map(|row| describe(&row)));
        self.note_unmatched("candidates", gone, added);
        unstable
    }

    fn has_new_data(&self) -> bool {
        let [old, new] = [self.baseline, self.report]
            .map(|report| report.data.iter().find(|data| data.name == self.dataset).map(|data| &data.digest));
        old != new
    }

    /// Against the target's sd alone, since a large mean would hide a move.
    fn predictions(&mut self, [old_rows, new_rows]: [&[Row<'_>]; 2], tolerance: f64) {
        for (old, new) in old_rows.iter().zip(new_rows) {
            let pair = Pair { table: "predictions", detail: &|| format!("row {}", old.get("row")), old, new };
            self.settings(&pair, ["class"]);
            let Some((was, is)) = old.number("prediction").zip(new.number("prediction")) else {
                self.settings(&pair, ["prediction"]);
                continue;
            };
            let change = (was - is).abs() / target_sd(self.baseline, self.dataset).max(1e-7 * was.abs());
            if change > tolerance {
                self.record(&pair, "prediction", Some(change));
            }
        }
    }

    /// Each coefficient times its term's sd, against the largest such effect.
    fn coefficients(&mut self, [old_rows, new_rows]: [&[Row<'_>]; 2]) {
        let effect =
            |row: &Row<'_>| (row.number("estimate").unwrap_or(0.0) * row.number("sd").unwrap_or(0.0)).abs();
        let largest = old_rows
            .iter()
            .chain(new_rows)
            .map(effect)
            .fold(NEAR_ZERO * target_sd(self.baseline, self.dataset), f64::max);
        let mut waiting: HashMap<(&str, &str), Vec<&Row<'_>>> = HashMap::new();
        new_rows
            .iter()
            .rev()
            .for_each(|row| waiting.entry((row.text("class"), row.text("term"))).or_default().push(row));
        let mut gone = Vec::new();
        for old in old_rows {
            match waiting.get_mut(&(old.text("class"), old.text("term"))).and_then(Vec::pop) {
                Some(new) => {
                    let pair = Pair {
                        table: "coefficients",
                        detail: &|| {
                            format!("{} {}", old.text("class"), old.text("term")).trim_start().to_owned()
                        },
                        old,
                        new,
                    };
                    // The intercept has no sd: it is in the target's units already.
                    let sd = old.number("sd").or(new.number("sd")).unwrap_or(1.0);
                    self.number(&pair, "estimate", largest / sd, self.tolerances.general(false));
                }
                None => gone.push(old.text("term").to_owned()),
            }
        }
        let added: BTreeSet<String> =
            waiting.into_values().flatten().map(|row| row.text("term").to_owned()).collect();
        self.note_unmatched("terms", gone, added.into_iter().collect());
    }
}
