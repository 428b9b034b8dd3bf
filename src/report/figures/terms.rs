//! Which terms the models use, and how much.

use std::collections::BTreeMap;

use super::curves::{Curves, heights};
use super::figure::Figure;
use super::scene::Scene;
use crate::record::Entry;
use crate::report::notes::omitted;
use crate::report::plot::palette::{FAINT, GREY, SERIES};
use crate::report::plot::{Axis, Chart, Scale, Shape};
use crate::report::subject::Subject;
use crate::value::Value;

const MOST_SELECTED_TERMS: usize = 15;
const MOST_SELECTING_MODELS: usize = 4;

/// The coefficients along the path of the chosen candidate.
pub fn path(subject: Subject<'_>) -> Option<Figure> {
    let choice = subject.result.last.choice.as_ref()?;
    let is_on_path = |entry: &&Entry| {
        entry.path == choice.path
            && entry.candidate.point.variant == choice.candidate.point.variant
            && entry.candidate.converged
    };
    let grid = Curves::new(
        subject
            .result
            .last
            .entries
            .iter()
            .filter(is_on_path)
            .map(|entry| (subject.params(entry), entry))
            .collect(),
    )?;
    let curve = grid.curves.first()?;
    let &(chosen_x, chosen) = curve.items.iter().find(|(_, entry)| subject.is_chosen(entry))?;
    let size = |entry: &Entry, term: (Option<usize>, usize)| {
        let effect = entry.candidate.effects.iter().find(|effect| (effect.class, effect.term) == term);
        effect.map_or(0.0, |effect| f64::from(effect.size))
    };
    let mut totals = BTreeMap::new();
    for effect in curve.items.iter().flat_map(|(_, entry)| &entry.candidate.effects) {
        *totals.entry((effect.class, effect.term)).or_insert(0.0) += f64::from(effect.size.abs());
    }
    // The terms that matter most in the chosen fit get the colours.
    let mut terms: Vec<_> = totals.into_iter().collect();
    terms.sort_by(|a, b| {
        size(chosen, b.0).abs().total_cmp(&size(chosen, a.0).abs()).then(b.1.total_cmp(&a.1))
    });
    let lines: Vec<_> = terms.iter().map(|&(term, _)| curve.points(|entry| size(entry, term))).collect();
    let largest = size(chosen, terms.first()?.0).abs();
    let limit = if largest > 0.0 { 4.0 * largest } else { f64::INFINITY };
    let scale = Scale::linear(
        lines.iter().flat_map(|line| heights(line)).map(|y| y.max(-limit).min(limit)).chain([0.0]),
    );

    let names = subject.term_names(choice.path);
    let (named, others) = lines.split_at(lines.len().min(SERIES.len()));
    let mut marks: Vec<_> = others.iter().map(|line| Shape::Line(line.clone()).coloured(FAINT)).collect();
    for ((line, &((class, term), _)), colour) in named.iter().zip(&terms).zip(SERIES) {
        let label = match subject.class(class) {
            Value::Text(class) if subject.dataset.data.class_names().len() > 2 => {
                format!("{} ({class})", names.get(term)?)
            }
            _ => names.get(term)?.clone(),
        };
        marks.push(Shape::Line(line.clone()).labelled(colour, label));
    }
    marks.push(Shape::Dashes(scale.ends().map(|y| [chosen_x, y]).into()).labelled(GREY, "chosen"));
    let chart = Chart::new(
        format!("{}: coefficient paths", subject.model.name),
        grid.axis(),
        Axis::new("coefficient × sd of its term", scale),
        marks,
    );
    let note = omitted(terms.len(), names.len(), "terms: those that are largest along the path");
    Some(Figure::new(
        "coefficients",
        &chart,
        format!("Other settings are as chosen. The chosen fit's largest terms are named.{note}"),
    ))
}

/// How often the test splits' fits use each term.
pub fn selection(scene: &Scene<'_>) -> Option<Figure> {
    let (models, note) = scene.leading(MOST_SELECTING_MODELS, |subject| {
        subject.result.tests.len() > 1 && !subject.result.selections.is_empty()
    });
    let splits = scene.subjects[*models.first()?].result.tests.len();
    // By name, as models may expand the columns differently. Each term keeps its first place.
    let mut terms: BTreeMap<String, (usize, [usize; MOST_SELECTING_MODELS])> = BTreeMap::new();
    for (series, &model) in models.iter().enumerate() {
        for (place, (name, count)) in
            scene.subjects[model].selections().enumerate().filter(|(_, (_, count))| *count > 0)
        {
            terms.entry(name).or_insert((place, Default::default())).1[series] = count;
        }
    }
    let mut terms: Vec<_> = terms.into_iter().collect();
    terms.sort_by_key(|(_, (place, counts))| (std::cmp::Reverse(counts.iter().sum::<usize>()), *place));
    let note = note + &omitted(MOST_SELECTED_TERMS, terms.len(), "terms that were ever selected");
    terms.truncate(MOST_SELECTED_TERMS);
    let marks = models.iter().enumerate().map(|(series, &model)| {
        let [top, bottom] = [series, series + 1].map(|edge| 0.76 * (edge as f64 / models.len() as f64 - 0.5));
        let shares = terms.iter().map(|(_, (_, counts))| counts[series] as f64 / splits as f64);
        let bars =
            shares.enumerate().map(|(row, share)| [[0.0, row as f64 + top], [share, row as f64 + bottom]]);
        Shape::Boxes(bars.collect()).labelled(SERIES[series], scene.name(model))
    });
    let (x, y) = (
        Axis::new("share of test splits", Scale::exact(0.0, 1.0, false)),
        Axis::bands("", terms.iter().map(|(name, _)| name.clone()).collect()),
    );
    let chart = Chart::new("How often each term is selected", x, y, marks.collect());
    Some(Figure::new("selection", &chart, format!("Over {splits} test splits, each tuned afresh.{note}")))
}
