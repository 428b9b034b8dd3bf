//! The interval plot: how far each model is from the best.

use super::figure::Figure;
use super::scene::Scene;
use crate::report::notes::omitted;
use crate::report::plot::palette::{BLUE, GREY, INK, ORANGE, RED};
use crate::report::plot::{Axis, Chart, Scale, Shape};
use crate::report::standings::{Standing, Verdict};

const MOST_MODELS: usize = 20;

pub fn against_best(scene: &Scene<'_>) -> Option<Figure> {
    let (standings, metric) = (scene.standings, scene.standings.metric.name());
    let best = &standings.models[standings.best?];
    let models: Vec<&Standing<'_>> =
        scene.order.iter().take(MOST_MODELS).map(|&model| &standings.models[model]).collect();
    let differences: Vec<[f64; 3]> = models.iter().map(|model| model.difference()).collect();

    // The scale ends where a model reaches many times further than the one before it.
    let mut reaches: Vec<f64> = differences
        .iter()
        .map(|ends| ends.iter().fold(0.0, |far, end| end.abs().max(far)))
        .filter(|&far| far > 0.0)
        .collect();
    reaches.sort_by(f64::total_cmp);
    let typical = reaches.get(reaches.len().saturating_sub(1) / 2).map_or(0.0, |reach| 10.0 * reach);
    let limit = typical.max(0.5 * standings.metric.loss(best.test_score(standings.metric)));
    let tame = differences.iter().filter(|[value, ..]| value.abs() <= limit).flatten();
    let scale = Scale::linear(tame.map(|end| end.clamp(-limit, limit)).chain([0.0]));

    let mut marks = vec![Shape::Dashes(vec![[0.0, -0.5], [0.0, models.len() as f64]]).coloured(GREY)];
    let groups = [
        (Verdict::Best, INK, "best"),
        (Verdict::Close, BLUE, "can't be told from it"),
        (Verdict::Doubtful, ORANGE, "over twice its loss, unconfirmed"),
        (Verdict::Worse, RED, "worse"),
        (Verdict::Unjudged, GREY, "no test"),
    ];
    for (verdict, colour, label) in groups {
        let rows = (0..models.len())
            .filter(|&row| models[row].verdict == verdict)
            .map(|row| (row as f64, differences[row]));
        let (dots, bars): (Vec<_>, Vec<_>) =
            rows.map(|(y, [x, low, high])| ([x, y], [[low, y], [high, y]])).unzip();
        if !dots.is_empty() {
            marks.extend([Shape::Segments(bars).coloured(colour), Shape::Dots(dots).labelled(colour, label)]);
        }
    }
    let names = models.iter().map(|model| model.name().to_owned()).collect();
    let chart = Chart::new(
        "Difference from the best model",
        Axis::new(format!("difference in test {metric}"), scale),
        Axis::bands("", names),
        marks,
    );
    let method = standings.method().map_or("These test splits give no intervals.".into(), |method| {
        format!(
            "Bars are 95% intervals for each pair alone ({method}); colours follow the Holm-adjusted tests against the best."
        )
    });
    let note = omitted(MOST_MODELS, standings.models.len(), "models");
    Some(Figure::new("differences", &chart, format!("{method} An arrowhead is off the scale.{note}")))
}
