//! How a final model's candidates scored.

use super::curves::{Curve, Curves, heights, series};
use super::figure::{Figure, thinned};
use crate::keys::spelling;
use crate::metrics::{Metric, Score};
use crate::record::{Entry, Rule};
use crate::report::notes::omitted;
use crate::report::plot::palette::{BLUE, GREY, INK, RAMP, RED, SERIES};
use crate::report::plot::{Axis, Chart, Scale, Shape};
use crate::report::subject::Subject;
use crate::value::Value;

const MOST_CURVES: usize = 6;
const MOST_HEAT_ROWS: usize = 20;
/// The share of the candidates in each colour or a better one. They are finest near the best.
const HEAT_SHARES: [f64; RAMP.len()] = [0.04, 0.1, 0.2, 0.35, 0.5, 0.75, 1.0];

/// A model's candidates, and the score that chose among them.
struct Search<'a> {
    subject: Subject<'a>,
    grid: Curves<&'a Entry>,
    score_name: String,
    is_criterion: bool,
    is_higher_better: bool,
    /// The chosen candidate's curve, its place on the x axis, and itself.
    chosen: (usize, f64, &'a Entry),
}

pub fn figures(subject: Subject<'_>, rule: Rule) -> Vec<Figure> {
    Search::new(subject, rule)
        .map_or_default(|search| [search.curves(), search.heat_map()].into_iter().flatten().collect())
}

impl<'a> Search<'a> {
    fn new(subject: Subject<'a>, rule: Rule) -> Option<Self> {
        let grid = Curves::new(
            subject.result.last.entries.iter().map(|entry| (subject.params(entry), entry)).collect(),
        )?;
        let chosen = grid.curves.iter().enumerate().find_map(|(index, curve)| {
            curve
                .items
                .iter()
                .find(|(_, entry)| subject.is_chosen(entry))
                .map(|&(x, entry)| (index, x, entry))
        })?;
        let (metric, is_criterion) = (subject.dataset.tuning_metric(subject.model), rule.is_criterion());
        let (score_name, is_higher_better) = if is_criterion {
            (spelling(&rule), rule == Rule::AdjustedR2)
        } else {
            (
                format!("cv {}", metric.map_or("own loss", Metric::name)),
                metric.is_some_and(Metric::is_higher_better),
            )
        };
        Some(Self { subject, grid, score_name, is_criterion, is_higher_better, chosen })
    }

    /// With its standard error. A candidate that did not converge has none.
    fn score(&self, Entry { candidate, .. }: &Entry) -> [f64; 2] {
        let Score { value, se } = candidate.tuning_loss;
        match () {
            () if !candidate.converged => [f64::NAN; 2],
            () if self.is_criterion => [candidate.criterion.unwrap_or(f64::NAN), f64::NAN],
            () => [if self.is_higher_better { 1.0 - value } else { value }, se],
        }
    }

    fn loss(&self, entry: &Entry) -> f64 {
        self.score(entry)[0] * if self.is_higher_better { -1.0 } else { 1.0 }
    }

    fn curves(&self) -> Option<Figure> {
        let (curves, (chosen, chosen_x, chosen_entry)) = (&self.grid.curves, self.chosen);
        let others: Vec<usize> = (0..curves.len()).filter(|&index| index != chosen).collect();
        let line = |index: usize| curves[index].points(|entry| self.score(entry)[0]);
        let mut marks = vec![curves[chosen].error_bars(|entry| self.score(entry)).coloured("#a8cfe5")];
        let mut values = curves[chosen].extent(|entry| self.score(entry));
        let shown = thinned(&others, MOST_CURVES - 1).into_iter().zip(SERIES.into_iter().skip(1));
        for (index, colour) in shown.chain([(chosen, BLUE)]) {
            values.extend(heights(&line(index)));
            marks.extend(series(line(index), colour, curves[index].label()));
        }
        let training = curves[chosen]
            .points(|entry| entry.candidate.training_scores.first().copied().unwrap_or(f64::NAN));
        if !self.is_criterion && heights(&training).any(f64::is_finite) {
            values.extend(heights(&training));
            marks.push(Shape::Dashes(training).labelled(GREY, "training"));
        }
        let [score, se] = Some(self.score(chosen_entry)).filter(|[score, _]| score.is_finite())?;
        marks.push(Shape::Ring([chosen_x, score]).labelled(INK, "chosen"));

        let scale = if self.is_criterion {
            Scale::linear(values)
        } else {
            Scale::of_scores(values, self.is_higher_better)
        };
        let title = format!("{}: {} against {}", self.subject.model.name, self.score_name, self.grid.key);
        let bars = if se.is_finite() { " Bars are one standard error." } else { "" };
        let caption = format!(
            "These scores chose the settings, so the best is optimistic.{bars}{}",
            omitted(MOST_CURVES, curves.len(), "curves")
        );
        Some(Figure::new(
            "tuning",
            &Chart::new(title, self.grid.axis(), Axis::new(&self.score_name, scale), marks),
            caption,
        ))
    }

    /// Over `l1_ratio` if that varies, or else a second setting, with any others as chosen.
    fn heat_map(&self) -> Option<Figure> {
        let chosen = &self.grid.curves[self.chosen.0];
        let place = chosen.rest.iter().position(|(key, _)| *key == "l1_ratio").unwrap_or(0);
        let key = chosen.rest.get(place)?.0;
        let is_row = |curve: &&Curve<_>| {
            curve.rest.iter().zip(&chosen.rest).all(|(own, other)| own.0 == key || own == other)
        };
        let all: Vec<&Curve<&Entry>> = self.grid.curves.iter().filter(is_row).collect();
        let chosen_row = all.iter().position(|curve| curve.rest == chosen.rest)?;
        let stride = all.len().div_ceil(MOST_HEAT_ROWS);
        let rows: Vec<&Curve<&Entry>> =
            all.iter().skip(chosen_row % stride).step_by(stride).copied().collect();

        let cells: Vec<_> = rows.iter().map(|row| row.points(|entry| self.loss(entry))).collect();
        let mut losses: Vec<f64> =
            cells.iter().flat_map(|row| heights(row)).filter(|loss| loss.is_finite()).collect();
        losses.sort_by(f64::total_cmp);
        let last = losses.len().checked_sub(1)?;
        let bounds = HEAT_SHARES.map(|share| losses[(share * last as f64) as usize]);
        let (scale, mut boxes) = (self.grid.scale(), [const { Vec::new() }; RAMP.len()]);
        let [low, high] = scale.ends();
        for (y, row) in cells.iter().enumerate() {
            let shade = |index: usize| bounds.iter().position(|&bound| row[index][1] <= bound);
            // A row that spans the axis fills it. One with a range of its own ends where it does.
            let edge =
                |index: usize| match (index.checked_sub(1).map(|before| row[before][0]), row.get(index)) {
                    (Some(before), Some([x, _])) => scale.middle(before, *x),
                    (None, Some([x, _]))
                        if cells.iter().any(|other| other.first().is_some_and(|first| first[0] < *x)) =>
                    {
                        *x
                    }
                    (Some(x), None)
                        if cells.iter().any(|other| other.last().is_some_and(|last| last[0] > x)) =>
                    {
                        x
                    }
                    (None, _) => low,
                    (_, None) => high,
                };
            for run in (0..row.len()).collect::<Vec<_>>().chunk_by(|&a, &b| shade(a) == shade(b)) {
                if let Some(shade) = shade(run[0]) {
                    boxes[shade]
                        .push([[edge(run[0]), y as f64 - 0.5], [edge(run[0] + run.len()), y as f64 + 0.5]]);
                }
            }
        }
        let (sign, relation) = if self.is_higher_better { (-1.0, '≥') } else { (1.0, '≤') };
        let shades = boxes.into_iter().zip(RAMP).zip(bounds).filter(|((boxes, _), _)| !boxes.is_empty());
        let shades = shades.map(|((boxes, colour), bound)| {
            Shape::Boxes(boxes)
                .labelled(colour, format!("{relation} {}", Value::from(sign * bound).rounded(5)))
        });
        let marks = shades
            .chain([Shape::Ring([self.chosen.1, (chosen_row / stride) as f64]).labelled(RED, "chosen")]);
        let names = rows.iter().map(|row| row.rest[place].1.rounded(3)).collect();
        let title =
            format!("{}: {} by {} and {key}", self.subject.model.name, self.score_name, self.grid.key);
        let chart = Chart::new(title, self.grid.axis(), Axis::bands(key, names), marks.collect());
        let caption = "Colours step at quantiles of the score; lighter is better, and white was not fitted or did not converge.";
        Some(Figure::new("heat-map", &chart, format!("{caption}{}", omitted(rows.len(), all.len(), "rows"))))
    }
}
