//! Scores against what a study varies: a dataset's swept key, or a model's `each` key.

use super::curves::{Curve, Curves, heights, series};
use super::figure::Figure;
use super::scene::Scene;
use crate::engine::Results;
use crate::report::Row;
use crate::report::notes::omitted;
use crate::report::plot::palette::{BLUE, FAINT, GREY, INK, RED, SERIES, WHITE};
use crate::report::plot::{Axis, Chart, Mark, Scale, Shape};
use crate::report::standings::Standings;

const MOST_SWEEPS: usize = 4;
const MOST_FAMILIES: usize = 4;
const MOST_BARS: usize = 20;

/// A column of the summary, with its standard error.
fn score(row: Row<'_>, column: &str) -> [f64; 2] {
    [column, &format!("{column}_se")].map(|column| row.number(column).unwrap_or(f64::NAN))
}

/// Lines with error bars, and the values that their scale must hold.
#[derive(Default)]
struct Lines {
    marks: Vec<Mark>,
    values: Vec<f64>,
}

impl Lines {
    fn add<T>(
        &mut self,
        curve: &Curve<T>,
        score: impl Fn(&T) -> [f64; 2],
        colour: &'static str,
        label: &str,
    ) {
        let points = curve.points(|item| score(item)[0]);
        if heights(&points).any(f64::is_finite) {
            self.values.extend(curve.extent(&score));
            self.marks.push(curve.error_bars(score).coloured(colour));
            self.marks.extend(series(points, colour, label));
        }
    }

    fn chart(self, title: String, x: Axis, y_title: &str, is_higher_better: bool) -> Option<Chart> {
        let y = Axis::new(y_title.replace('_', " "), Scale::of_scores(self.values, is_higher_better));
        (!self.marks.is_empty()).then(|| Chart::new(title, x, y, self.marks))
    }
}

/// The models' scores along each swept `[[dataset]]`, and a note on the sweeps left out.
pub fn sweeps(results: &Results, standings: &[Standings<'_>]) -> (Vec<Figure>, String) {
    let datasets: Vec<_> = results.plan.datasets.iter().zip(standings).collect();
    let entries = datasets.chunk_by(|a, b| a.0.spec.entry == b.0.spec.entry);
    let grids: Vec<_> = entries
        .filter_map(|entry| {
            let name = entry[0].0.name.rsplit_once('[')?.0;
            Some((
                name,
                Curves::new(entry.iter().map(|&(dataset, own)| (dataset.spec.swept.clone(), own)).collect())?,
            ))
        })
        .collect();
    let all: Vec<_> = grids
        .iter()
        .flat_map(|(name, grid)| grid.curves.iter().map(move |curve| (name, grid, curve)))
        .collect();
    let mut figures = Vec::new();
    for &(name, grid, curve) in all.iter().take(MOST_SWEEPS) {
        let Some((_, first)) = curve.items.first() else { continue };
        let mut rank_sums = vec![0; first.models.len()];
        for (_, own) in &curve.items {
            own.order().into_iter().enumerate().for_each(|(rank, model)| rank_sums[model] += rank);
        }
        let mut models: Vec<usize> = (0..rank_sums.len()).collect();
        models.sort_by_key(|&model| rank_sums[model]);
        models.truncate(SERIES.len());
        models.sort();
        let caption = format!(
            "Bars are one standard error.{}",
            omitted(models.len(), rank_sums.len(), "models, by mean rank")
        );
        let test = format!("test_{}", first.metric.name());
        for (column, is_higher_better) in
            [(&test[..], first.metric.is_higher_better()), ("relative_risk", false), ("support_f1", true)]
        {
            let mut lines = Lines::default();
            for (&model, colour) in models.iter().zip(SERIES) {
                lines.add(
                    curve,
                    |own| score(own.models[model].row, column),
                    colour,
                    first.models[model].name(),
                );
            }
            let title = format!("{}: {} against {}", curve.title(name), column.replace('_', " "), grid.key);
            figures.extend(
                lines
                    .chart(title, grid.axis(), column, is_higher_better)
                    .map(|chart| Figure::new("sweep", &chart, &caption)),
            );
        }
    }
    (figures, omitted(MOST_SWEEPS, all.len(), "sweeps"))
}

/// For the models that one `each` makes: their scores, and their bias and variance, along its key.
pub fn families(scene: &Scene<'_>) -> Vec<Figure> {
    let members: Vec<_> = scene.subjects.iter().zip(&scene.standings.models).collect();
    let grids: Vec<_> = members
        .chunk_by(|a, b| a.0.model.entry == b.0.model.entry)
        .filter_map(|family| {
            let entry = scene.plan.resolved.model.as_ref()?.get(family[0].0.model.entry)?;
            let each = entry.each.as_ref()?;
            let items = family.iter().filter_map(|(subject, standing)| {
                let mut params = subject.params(subject.result.last.entries.first()?);
                params.retain(|(key, _)| each.iter().any(|listed| listed == key));
                Some((params, standing.row))
            });
            Some((entry.name.as_deref()?, Curves::new(items.collect())?))
        })
        .collect();
    let all: Vec<_> = grids
        .iter()
        .flat_map(|(name, grid)| grid.curves.iter().map(move |curve| (name, grid, curve)))
        .collect();
    let (metric, note) =
        (scene.standings.metric, omitted(MOST_FAMILIES, all.len(), "such families of models"));
    let mut figures = Vec::new();
    for &(name, grid, curve) in all.iter().take(MOST_FAMILIES) {
        let title = |subject: &str| format!("{}: {subject} against {}", curve.title(name), grid.key);
        let (mut scores, mut parts) = (Lines::default(), Lines::default());
        for (stage, colour) in [("train", GREY), (scene.standings.stage(), BLUE)] {
            let is_optimistic = stage == "cv" && scene.standings.is_optimistic();
            let (column, label) =
                (format!("{stage}_{}", metric.name()), if is_optimistic { "cv (optimistic)" } else { stage });
            scores.add(curve, |&row| score(row, &column), colour, label);
        }
        let chart = scores.chart(title(metric.name()), grid.axis(), metric.name(), metric.is_higher_better());
        figures.extend(chart.map(|chart| {
            Figure::new(
                "each",
                &chart,
                format!("Bars are one standard error; training scores are the final models'.{note}"),
            )
        }));
        if curve.items.iter().any(|(_, row)| row.number("variance").is_some()) {
            let total = |row: &Row<'_>| [error_of(*row).iter().sum(), f64::NAN];
            parts.add(curve, total, INK, "total");
            let limit = error_limit(parts.values.clone()).unwrap_or(1.0);
            for (part, (label, colour)) in PARTS.into_iter().enumerate() {
                parts.add(curve, |&row| [error_of(row)[part], f64::NAN], colour, label);
            }
            // Linear, so that the parts add up to the eye.
            let y = Axis::new("expected squared error", Scale::linear([0.0, limit]));
            let chart = Chart::new(title("bias and variance"), grid.axis(), y, parts.marks);
            figures.push(Figure::new(
                "bias-variance",
                &chart,
                format!("{PARTS_CAPTION} An arrowhead is off the scale.{note}"),
            ));
        }
    }
    figures
}

const PARTS: [(&str, &str); 3] = [("noise", FAINT), ("bias²", RED), ("variance", BLUE)];
const PARTS_CAPTION: &str = "Over the replicates; the three parts sum to the expected squared error.";

/// In the order of [`PARTS`].
fn error_of(row: Row<'_>) -> [f64; 3] {
    ["noise", "squared_bias", "variance"].map(|column| row.number(column).unwrap_or(f64::NAN))
}

/// Where an axis of errors ends: it holds most of them, yet leaves the smallest visible.
fn error_limit(mut totals: Vec<f64>) -> Option<f64> {
    totals.retain(|total| total.is_finite());
    totals.sort_by(f64::total_cmp);
    let (lowest, highest) = (*totals.first()?, *totals.last()?);
    Some(totals[3 * totals.len() / 4].min(30.0 * lowest).max(6.0 * lowest).min(highest))
}

/// Each model's expected error, split into its parts.
pub fn error_parts(scene: &Scene<'_>) -> Option<Figure> {
    let (models, note) = scene
        .leading(MOST_BARS, |subject| subject.result.truth.is_some_and(|truth| truth.variance.is_finite()));
    let errors: Vec<[f64; 3]> =
        models.iter().map(|&model| error_of(scene.standings.models[model].row)).collect();
    let totals = || errors.iter().map(|parts| parts.iter().sum::<f64>());
    let limit = error_limit(totals().collect())?;
    let mut marks = Vec::new();
    for (part, (label, colour)) in PARTS.into_iter().enumerate() {
        let bar = |(row, parts): (usize, &[f64; 3])| {
            let start: f64 = parts[..part].iter().sum();
            [[start, row as f64 - 0.35], [start + parts[part], row as f64 + 0.35]]
        };
        marks.push(Shape::Boxes(errors.iter().enumerate().map(bar).collect()).labelled(colour, label));
    }
    let beyond = totals()
        .enumerate()
        .filter(|&(_, total)| total > 1.04 * limit)
        .map(|(row, total)| [total, row as f64]);
    marks.push(Shape::Dots(beyond.collect()).coloured(WHITE));
    let x = Axis::new("expected squared error", Scale::exact(0.0, 1.04 * limit, false));
    let chart = Chart::new(
        "Bias, variance and noise",
        x,
        Axis::bands("", models.iter().map(|&model| scene.name(model)).collect()),
        marks,
    );
    Some(Figure::new("error-parts", &chart, format!("{PARTS_CAPTION} An arrowhead is off the scale.{note}")))
}
