//! The comparison table that people read.

use super::{DataSummary, Grid, Report, Row, Style};
use crate::metrics::Metric;
use crate::models::parameter_keys;
use crate::value::Value;

impl Report {
    /// One table per dataset, with the notes needed to read it.
    pub fn render(&self, style: Style) -> String {
        let title = self.spec["description"].as_str().map_or(self.name().to_owned(), |text| {
            format!("{}: {}", self.name(), text.split_whitespace().collect::<Vec<_>>().join(" "))
        });
        let sections: Vec<String> = self.data.iter().map(|data| self.render_dataset(data, style)).collect();
        format!("{}\n{}", style.heading(&title), sections.join("\n"))
    }

    fn render_dataset(&self, data: &DataSummary, style: Style) -> String {
        let rows: Vec<Row<'_>> = self.summary.rows().filter(|row| row.text("dataset") == data.name).collect();
        let has = |column: &str| rows.iter().any(|row| *row.get(column) != Value::Empty);
        let mut metrics = self.metrics();
        metrics.retain(|metric| (metric.task() == crate::data::Task::Regression) == data.classes.is_empty());
        let tuning = metrics.first().copied().unwrap_or(Metric::Mse);
        let stages: Vec<&str> = ["train", "cv", "test"]
            .into_iter()
            .filter(|stage| metrics.iter().any(|metric| has(&format!("{stage}_{}", metric.name()))))
            .collect();
        // The tuning metric at every stage, and the others at the most honest one.
        let others =
            metrics.iter().skip(1).filter_map(|metric| Some(format!("{}_{}", stages.last()?, metric.name())));
        let scores: Vec<String> =
            stages.iter().map(|stage| format!("{stage}_{}", tuning.name())).chain(others).collect();
        let plain = parameter_keys().chain(["nonzero"]).filter(|&key| {
            has(key) && (key != "degree" || rows.iter().any(|row| row.number(key) > Some(1.0)))
        });
        let plain: Vec<&str> = plain.collect();

        let test_loss =
            |row: &Row<'_>| row.number(&format!("test_{}", tuning.name())).map(|score| tuning.loss(score));
        let best = rows.iter().filter_map(test_loss).reduce(f64::min).filter(|_| rows.len() > 1);
        let cells = |row: &Row<'_>| {
            let marks = [
                (best.is_some() && test_loss(row) == best, " *"),
                (row.is("unstable"), " (unstable)"),
                (!row.is("converged"), " (not converged)"),
            ];
            let name = marks
                .into_iter()
                .filter(|(applies, _)| *applies)
                .fold(row.text("model").to_owned(), |name, (_, mark)| name + mark);
            let score = |(j, column): (usize, &String)| match row.get(&format!("{column}_se")) {
                se @ Value::Number(_) if j < stages.len() => {
                    format!("{} ± {}", row.get(column).rounded(6), se.rounded(2))
                }
                _ => row.get(column).rounded(if j < stages.len() { 6 } else { 4 }),
            };
            [name]
                .into_iter()
                .chain(plain.iter().map(|key| row.get(key).rounded(4)))
                .chain(scores.iter().enumerate().map(score))
                .collect()
        };
        let header =
            ["model"].iter().chain(&plain).map(|&key| key.to_owned()).chain(scores.iter().cloned()).collect();
        let table = Grid { header, rows: rows.iter().map(cells).collect(), first_number: 1 }.render(style);

        let candidates = self.grid.rows().filter(|row| row.text("dataset") == data.name).count();
        let note = match best {
            Some(_) => format!("\n* best test_{}; ± is one standard error\n", tuning.name()),
            None if !stages.contains(&"test") && candidates > rows.len() => {
                "\nTuned cv scores are optimistic: they chose the settings. Add a [test] to compare models.\n"
                    .into()
            }
            None => String::new(),
        };
        let counted =
            |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let shape =
            format!("{} ({}, {})", data.name, counted(data.rows, "row"), counted(data.columns, "feature"));
        let gap = if style == Style::Markdown { "\n" } else { "" };
        format!("{}\n{gap}{table}{}", style.escape(&shape), note.replace('*', &style.escape("*")))
    }
}
