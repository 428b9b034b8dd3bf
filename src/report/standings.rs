//! Who won on each dataset, and over all of them. It reads only a stored report.

use std::collections::HashMap;

use super::{DataSummary, Report, Row, Table};
use crate::comparisons::{LEVEL, MOST_PAIRED, best};
use crate::data::Task;
use crate::metrics::Metric;
use crate::models::parameters;
use crate::value::Value;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Best,
    /// The test cannot tell it from the best.
    Close,
    /// Nor this one, but its loss is over twice the best's. A wild fit's errors vary too much for a t test.
    Doubtful,
    Worse,
    Unjudged,
}

impl Verdict {
    pub fn mark(self) -> &'static str {
        match self {
            Self::Best => "*",
            Self::Close => "≈",
            Self::Doubtful => "?",
            Self::Worse | Self::Unjudged => "",
        }
    }
}

/// One model on one dataset.
pub(super) struct Standing<'a> {
    pub row: Row<'a>,
    /// Each as `key=value`.
    pub settings: Vec<String>,
    pub is_tuned: bool,
    pub verdict: Verdict,
    /// Its comparison with the best, on the first metric.
    pub against_best: Option<Row<'a>>,
}

impl<'a> Standing<'a> {
    fn new(row: Row<'a>, candidates: &[Row<'_>]) -> Self {
        let is_tuned = |key: &str| candidates.iter().any(|other| other.get(key) != candidates[0].get(key));
        let is_informative = |key: &str| {
            (key != "degree" || row.number(key) > Some(1.0))
                && !row.text("model").contains(&format!("{key}={}", row.get(key)))
        };
        let keys = parameters().iter().map(|parameter| (parameter.key(), parameter.is_always_shown));
        let keys = keys.filter(|&(key, is_always_shown)| {
            *row.get(key) != Value::Empty && ((is_always_shown && is_informative(key)) || is_tuned(key))
        });
        let settings = keys.map(|(key, _)| format!("{key}={}", row.get(key).rounded(3))).collect();
        Self { row, settings, is_tuned: candidates.len() > 1, verdict: Verdict::Unjudged, against_best: None }
    }

    pub fn name(&self) -> &'a str {
        self.row.text("model")
    }

    /// What must be read with the name.
    pub fn caveat(&self) -> &'static str {
        match (self.row.is("converged"), self.row.is("unstable")) {
            (false, _) => " (not converged)",
            (_, true) => " (unstable)",
            _ => "",
        }
    }

    pub fn test_score(&self, metric: Metric) -> f64 {
        self.row.number(&format!("test_{}", metric.name())).unwrap_or(f64::NAN)
    }

    /// Its mean score less the best's, and the ends of the interval.
    pub fn difference(&self) -> [f64; 3] {
        let Some(pair) = self.against_best else { return [0.0, f64::NAN, f64::NAN] };
        let sign = if pair.text("model_a") == self.name() { 1.0 } else { -1.0 };
        ["difference", "low", "high"].map(|key| sign * pair.number(key).unwrap_or(f64::NAN))
    }

    fn verdict_against(&self, metric: Metric, best_score: f64) -> Verdict {
        let score = self.test_score(metric);
        // Format 1 has no `p_best`, and its marks go by the adjustment over all pairs.
        // The best by median need not have the best mean, which is what the tests compare.
        let is_behind = (self.difference()[0] < 0.0) == metric.is_higher_better();
        match self.against_best.and_then(|pair| pair.number("p_best").or(pair.number("p_adjusted"))) {
            _ if score == best_score => Verdict::Best,
            Some(p_value) if p_value < LEVEL && is_behind => Verdict::Worse,
            Some(_) if metric.loss(score) > 2.0 * metric.loss(best_score) => Verdict::Doubtful,
            Some(_) => Verdict::Close,
            None => Verdict::Unjudged,
        }
    }
}

/// The models of one dataset, in the spec's order.
pub(super) struct Standings<'a> {
    pub data: &'a DataSummary,
    /// The one that tunes and ranks.
    pub metric: Metric,
    pub other_metrics: Vec<Metric>,
    pub models: Vec<Standing<'a>>,
    /// `None` without a test or a rival.
    pub best: Option<usize>,
    pub shows_medians: bool,
}

impl<'a> Standings<'a> {
    fn judge(&mut self, pairs: &[Row<'a>]) {
        let metric = self.metric;
        // Losses at two quantiles measure different things, so neither is the better.
        let quantiles: Vec<f64> =
            self.models.iter().filter_map(|model| model.row.number("quantile")).collect();
        let is_mixed = metric == Metric::Pinball && quantiles.iter().any(|&own| own != quantiles[0]);
        self.best = best(metric, self.models.iter().map(|model| model.test_score(metric)))
            .filter(|_| self.models.len() > 1 && !is_mixed);
        let Some(best) = self.best.map(|best| &self.models[best]) else { return };
        let (name, score) = (best.name(), best.test_score(metric));
        let rival = |pair: &Row<'a>| match [pair.text("model_a"), pair.text("model_b")] {
            [own, other] | [other, own] if own == name && pair.text("metric") == metric.name() => {
                Some((other, *pair))
            }
            _ => None,
        };
        let rivals: HashMap<&str, Row<'a>> = pairs.iter().filter_map(rival).collect();
        for model in &mut self.models {
            model.against_best = rivals.get(model.name()).copied();
            model.verdict = model.verdict_against(metric, score);
        }
    }

    pub fn has_verdict(&self, verdict: Verdict) -> bool {
        self.models.iter().any(|model| model.verdict == verdict)
    }

    pub fn has(&self, column: &str) -> bool {
        self.models.iter().any(|model| *model.row.get(column) != Value::Empty)
    }

    pub fn metrics(&self) -> impl Iterator<Item = Metric> {
        [self.metric].into_iter().chain(self.other_metrics.iter().copied())
    }

    /// The most honest of the stages that have scores.
    pub fn stage(&self) -> &'static str {
        let has_scores =
            |stage: &&str| self.metrics().any(|metric| self.has(&format!("{stage}_{}", metric.name())));
        ["test", "cv"].into_iter().find(has_scores).unwrap_or("train")
    }

    /// How the best was compared with the others, if a test could be made.
    pub fn method(&self) -> Option<&'a str> {
        let mut pairs = self.models.iter().filter_map(|model| model.against_best);
        pairs.find(|pair| pair.number("p_adjusted").is_some()).map(|pair| pair.text("method"))
    }

    /// Whether Holm's adjustment covers only the pairs with the best.
    pub fn adjusts_against_best(&self) -> bool {
        self.models.len() > MOST_PAIRED
            || self
                .models
                .iter()
                .any(|model| model.against_best.is_some_and(|pair| pair.number("p_best").is_some()))
    }

    /// The models' indices, best first if there is a test.
    pub fn order(&self) -> Vec<usize> {
        let losses: Vec<f64> =
            self.models.iter().map(|model| self.metric.loss(model.test_score(self.metric))).collect();
        let mut order: Vec<usize> = (0..losses.len()).collect();
        order.sort_by(|&a, &b| losses[a].total_cmp(&losses[b]));
        order
    }
}

/// The models' mean ranks on one metric.
pub(super) struct MeanRanks<'a> {
    /// Best first, and never empty.
    pub rows: Vec<Row<'a>>,
}

fn grouped<'a, const N: usize>(table: &'a Table, columns: [&str; N]) -> HashMap<[&'a str; N], Vec<Row<'a>>> {
    let mut groups: HashMap<_, Vec<_>> = HashMap::new();
    table.rows().for_each(|row| groups.entry(columns.map(|column| row.text(column))).or_default().push(row));
    groups
}

impl Report {
    /// By dataset.
    pub(super) fn standings<'a>(&'a self) -> Vec<Standings<'a>> {
        let (mut summaries, mut pairs) =
            (grouped(&self.summary, ["dataset"]), grouped(&self.comparisons, ["dataset"]));
        let mut candidates = grouped(&self.grid, ["dataset", "model"]);
        let of_dataset = |data: &'a DataSummary| {
            let (name, task) = (data.name.as_str(), data.task());
            let mut metrics = self.metrics().into_iter().filter(|metric| metric.task() == task);
            let standing = |row: Row<'a>| {
                let mut standing =
                    Standing::new(row, &candidates.remove(&[name, row.text("model")]).unwrap_or_default());
                standing
                    .settings
                    .extend(self.tunes_in_glmnets_units(standing.name()).then(|| "convention=glmnet".into()));
                standing
            };
            let mut standings = Standings {
                data,
                metric: metrics.next().unwrap_or(Metric::defaults(task)[0]),
                other_metrics: metrics.collect(),
                models: summaries.remove(&[name]).into_iter().flatten().map(standing).collect(),
                best: None,
                shows_medians: self.spec["report"]["statistic"] == "median",
            };
            standings.judge(&pairs.remove(&[name]).unwrap_or_default());
            standings
        };
        self.data.iter().map(of_dataset).collect()
    }

    /// An elastic net can get that convention by default, and its `alpha` can't be copied without it.
    fn tunes_in_glmnets_units(&self, model: &str) -> bool {
        self.spec["model"].as_array().into_iter().flatten().any(|entry| {
            entry["name"] == model
                && entry["convention"] == "glmnet"
                && entry["alpha"] == "auto"
                && entry["l1_ratio"] == 0.5
        })
    }

    /// On the first metric of each task.
    pub(super) fn rankings(&self) -> Vec<MeanRanks<'_>> {
        let mut groups = grouped(&self.ranks, ["metric"]);
        let ranking = |task: Task| {
            let metric = self.metrics().into_iter().find(|metric| metric.task() == task)?;
            let mut rows = groups.remove(&[metric.name()])?;
            let rank = |row: &Row<'_>| row.number("mean_rank").unwrap_or(f64::INFINITY);
            rows.sort_by(|a, b| rank(a).total_cmp(&rank(b)));
            Some(MeanRanks { rows })
        };
        Task::ALL.into_iter().filter_map(ranking).collect()
    }
}
