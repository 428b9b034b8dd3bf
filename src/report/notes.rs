//! The sentences that go with the tables.

use super::DataSummary;
use super::standings::{MeanRanks, Standings, Verdict};
use crate::comparisons::LEVEL;
use crate::error::excerpt;

pub(super) const OPTIMISM: &str = "Tuned cv scores are optimistic: they chose the settings.";

pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A sentence to append, or nothing if all are shown.
pub(super) fn omitted(shown: usize, all: usize, things: &str) -> String {
    if all > shown { format!(" Showing {shown} of {all} {things}.") } else { String::new() }
}

impl DataSummary {
    /// Such as `38 rows, 1 feature, 2 rows dropped`.
    pub(super) fn shape(&self) -> String {
        let parts = [
            Some(counted(self.rows.saturating_sub(self.fresh_rows), "row")),
            (self.fresh_rows > 0).then(|| counted(self.fresh_rows, "fresh test row")),
            Some(counted(self.columns, "feature")),
            (!self.classes.is_empty()).then(|| format!("{} classes", self.classes.len())),
            self.positive_class.as_ref().map(|class| format!("positive class {}", excerpt(class))),
            (self.dropped_rows > 0).then(|| counted(self.dropped_rows, "row") + " dropped"),
            (self.imputed_values > 0).then(|| counted(self.imputed_values, "value") + " imputed"),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

impl Standings<'_> {
    /// Whether the cv scores are the ones that chose some model's settings.
    pub fn is_optimistic(&self) -> bool {
        self.models.iter().any(|model| model.is_tuned) && self.has(&format!("cv_{}", self.metric.name()))
    }

    /// How the models were told apart.
    pub fn test_description(&self) -> Option<String> {
        let family = if self.adjusts_against_best() { " over the pairs with the best" } else { "" };
        self.method().map(|method| format!("{method}, Holm-adjusted{family}, p ≥ {LEVEL}"))
    }

    /// What a reader of the table must know.
    pub fn notes(&self) -> Vec<String> {
        let (stage, metric) = (self.stage(), self.metric.name());
        let marks = self.best.map(|_| match self.test_description() {
            Some(test) => format!("* best test_{metric}; ≈ can't be told from it ({test})."),
            None => format!("* best test_{metric}; these test splits give no test of the differences in it."),
        });
        let doubt = self
            .has_verdict(Verdict::Doubtful)
            .then(|| "? has over twice the best's loss, though the test is too weak to confirm it.".into());
        let mut notes: Vec<String> = marks.into_iter().chain(doubt).collect();
        let has_errors = self.metrics().any(|metric| self.has(&format!("{stage}_{}_se", metric.name())));
        let reading = [
            (has_errors, "± is one standard error."),
            (stage == "test" && self.shows_medians, "Test scores are medians; the tests compare means."),
            (self.is_optimistic(), OPTIMISM),
            (stage != "test" && self.models.len() > 1, "Add a [test] to compare models."),
        ];
        let reading: Vec<&str> =
            reading.into_iter().filter_map(|(applies, note)| applies.then_some(note)).collect();
        notes.extend((!reading.is_empty()).then(|| reading.join(" ")));
        notes
    }
}

impl MeanRanks<'_> {
    pub fn title(&self) -> String {
        format!(
            "Mean rank by test_{} over {} datasets",
            self.rows[0].text("metric"),
            self.rows[0].get("datasets")
        )
    }

    pub fn test_description(&self) -> String {
        let [statistic, p_value] = ["statistic", "p_value"].map(|key| self.rows[0].get(key).rounded(3));
        format!("Friedman's test that all rank alike: χ² = {statistic}, p = {p_value}.")
    }
}
