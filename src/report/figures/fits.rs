//! A regression's fits against its data.

use ndarray::Array2;
use rayon::prelude::*;

use super::curves::{MOST_DOTS, heights};
use super::figure::{Figure, thinned};
use super::scene::Scene;
use crate::comparisons::{first_pass_predictions, first_pass_rows};
use crate::data::{Cells, Task};
use crate::features::Design;
use crate::report::notes::omitted;
use crate::report::plot::palette::{BLUE, GREY, INK, ORANGE};
use crate::report::plot::{Axis, Chart, Panel, Point, Scale, Shape};

const MOST_PANELS: usize = 15;
const MOST_PANEL_POINTS: usize = 200;
const MOST_POINTS: usize = 1000;
const STEPS: u32 = 200;

fn scatter(points: Vec<Point>) -> Shape {
    if points.len() <= MOST_DOTS { Shape::Dots(points) } else { Shape::Cloud(points) }
}

/// Each final model over the data, if that has one numeric column. A panel each, so that curves
/// do not hide one another, on the scale of the data.
pub fn curves(scene: &Scene<'_>) -> Option<Figure> {
    let (dataset, data) = (scene.dataset, &scene.dataset.data);
    let [column] = &data.columns[..] else { return None };
    if !column.levels.is_empty()
        || data.task() != Task::Regression
        || data.response.offset.is_some()
        || data.cells.sparse_rows().is_some()
    {
        return None;
    }
    let sample = scene.plan.samples().into_iter().find(|id| id.dataset == scene.index && id.is_final)?;
    let fold = sample.split.map(|split| dataset.test.fold(split));
    let rows = [&dataset.test.training(fold)[..], fold.map_or(&[], |fold| dataset.test.held_out(fold))];
    let [training, test] = rows.map(|rows| {
        let point = |row: u32| [data.cells.row(row)[0], data.target(row)];
        thinned(rows, MOST_PANEL_POINTS).into_iter().map(point).collect::<Vec<Point>>()
    });
    let inputs = || training.iter().chain(&test).map(|[x, _]| *x);
    let (low, high) = (inputs().reduce(f64::min)?, inputs().reduce(f64::max)?);
    let xs: Vec<f64> =
        (0..=STEPS).map(|step| low + (high - low) * f64::from(step) / f64::from(STEPS)).collect();
    let cells = Cells::dense(Array2::from(xs.iter().map(|&x| [x, 0.0]).collect::<Vec<_>>()), 1);
    let steps: Vec<u32> = (0..=STEPS).collect();
    let truth = dataset
        .spec
        .simulation()
        .map(|truth| Shape::Dashes(xs.iter().map(|&x| [x, truth.mean(&[x])]).collect()));

    let (models, note) = scene.leading(MOST_PANELS, |subject| subject.result.last.fit().is_some());
    let panel = |model: usize| {
        let (subject, last) = (scene.subjects[model], &scene.subjects[model].result.last);
        let choice = last.choice.as_ref()?;
        let expansion = dataset.expansion(&subject.model.paths[choice.path]);
        let ys = last.fit()?.predict(&Design::unweighted(&cells, &steps, expansion, choice.learnt.clone()));

        let marks = [
            (!test.is_empty()).then(|| scatter(test.clone()).labelled(ORANGE, "test rows")),
            Some(Shape::Cloud(training.clone()).labelled(INK, "training rows")),
            truth.clone().map(|truth| truth.labelled(INK, "truth")),
            Some(Shape::Line(xs.iter().zip(ys).map(|(&x, y)| [x, y]).collect()).labelled(BLUE, "fit")),
        ];
        Some(Panel { heading: scene.heading(model), marks: marks.into_iter().flatten().collect() })
    };
    let [bottom, top] = Scale::linear(heights(&training).chain(heights(&test))).ends();
    let chart = Chart {
        title: "Fitted curves".into(),
        x: Axis::new(&column.name, Scale::linear([low, high])),
        y: Axis::new(&data.response.name, Scale::linear([bottom, top])),
        panels: Some(models.into_par_iter().filter_map(panel).collect::<Vec<_>>())
            .filter(|panels| !panels.is_empty())?,
    };
    let thinning = omitted(training.len() + test.len(), rows[0].len() + rows[1].len(), "rows");
    let caption =
        format!("Each final model on the scale of the data; a wild fit leaves its panel.{note}{thinning}");
    Some(Figure::new("fitted-curves", &chart, caption))
}

pub fn predicted_against_actual(scene: &Scene<'_>) -> Option<Figure> {
    let (data, best) = (&scene.dataset.data, *scene.order.first()?);
    if data.task() != Task::Regression {
        return None;
    }
    let predictions = first_pass_predictions(scene.dataset, scene.subjects[best].result)?;
    let pairs: Vec<(u32, f64)> = first_pass_rows(scene.dataset).into_iter().zip(predictions).collect();
    let points: Vec<Point> =
        thinned(&pairs, MOST_POINTS).into_iter().map(|(row, y)| [data.target(row), y]).collect();
    let [low, high] = Scale::linear(points.iter().map(|[x, _]| *x)).ends();
    let near = heights(&points).filter(|y| (low - (high - low) / 2.0..high + (high - low) / 2.0).contains(y));
    let scale = Scale::linear(points.iter().map(|[x, _]| *x).chain(near));
    let marks = vec![
        Shape::Dashes(scale.ends().map(|end| [end, end]).into()).coloured(GREY),
        scatter(points).coloured(BLUE),
    ];
    let [x, y] =
        ["actual", "predicted"].map(|role| Axis::new(format!("{role} {}", data.response.name), scale));
    let chart = Chart::new(format!("{}: predicted against actual", scene.name(best)), x, y, marks);
    let caption = format!(
        "Test rows, each predicted by a fit that did not see it.{}",
        omitted(MOST_POINTS, pairs.len(), "rows")
    );
    Some(Figure::new("predictions", &chart, caption))
}
