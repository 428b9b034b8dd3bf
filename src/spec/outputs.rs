//! Validates `[report]` and `[check]`, which decide no number.

use std::collections::BTreeMap;

use super::raw;
use crate::error::Mistake;
use crate::keys::number;
use crate::metrics::{Metric, Statistic};

#[derive(Clone, Copy, Debug)]
pub struct Report {
    pub predictions: bool,
    pub paths: bool,
    pub splits: bool,
    pub train_curve: bool,
    pub html: bool,
    pub statistic: Statistic,
}

/// Relative tolerances for `check`.
#[derive(Clone, Debug, Default)]
pub struct Tolerances {
    pub(super) general: Option<f64>,
    by_metric: BTreeMap<String, f64>,
}

impl Tolerances {
    /// Round-off grows along a network's training, so it gets more room by default.
    pub fn general(&self, is_network: bool) -> f64 {
        self.general.unwrap_or(if is_network { 1e-2 } else { 1e-6 })
    }

    pub fn of(&self, metric: Metric, is_network: bool) -> f64 {
        self.by_metric.get(metric.name()).copied().unwrap_or(self.general(is_network))
    }
}

pub fn report(given: &raw::Report, is_tested: bool) -> Result<(Report, raw::Report), Mistake> {
    let wanted = |flag: Option<bool>| flag.unwrap_or(false);
    let report = Report {
        predictions: wanted(given.predictions),
        paths: wanted(given.paths),
        splits: wanted(given.splits),
        train_curve: wanted(given.train_curve),
        html: given.html != Some(false),
        statistic: given.statistic.unwrap_or_default(),
    };
    let about_tests = [
        ("predictions", report.predictions),
        ("splits", report.splits),
        ("statistic", report.statistic != Statistic::Mean),
    ];
    if let Some((key, _)) = about_tests.into_iter().find(|&(_, is_set)| is_set && !is_tested) {
        return Err(Mistake::new(
            format!("`{key}` has no effect without a [test]"),
            "remove it, or add a [test] table",
        )
        .at(key));
    }
    let resolved = raw::Report {
        predictions: Some(report.predictions),
        paths: Some(report.paths),
        splits: Some(report.splits),
        train_curve: Some(report.train_curve),
        html: Some(report.html),
        statistic: Some(report.statistic),
    };
    Ok((report, resolved))
}

pub fn tolerances(given: &raw::Check) -> Result<Tolerances, Mistake> {
    let by_metric = given.tolerance.clone().unwrap_or_default();
    for (name, &tolerance) in &by_metric {
        number("tolerance", tolerance, 0.0, 1e6)
            .map_err(|mistake| Mistake::new(mistake.message, mistake.remedy).at(name).at("tolerance"))?;
    }
    Ok(Tolerances { general: given.rtol.map(|rtol| number("rtol", rtol, 0.0, 1e6)).transpose()?, by_metric })
}
