//! How classifiers did on the test rows.

use super::figure::{Figure, thinned};
use super::scene::Scene;
use crate::comparisons::{first_pass_predictions, first_pass_rows};
use crate::data::Dataset;
use crate::linalg::first_largest;
use crate::report::notes::omitted;
use crate::report::plot::palette::{BLUES, FAINT, INK, SERIES, WHITE};
use crate::report::plot::{Axis, Chart, Point, Scale, Shape};

const MOST_RANKED_ROWS: usize = 10_000;
const MOST_CORNERS: usize = 300;
const MOST_CLASSES: usize = 10;

/// `ranked` has each row with its probability of `class`.
fn roc_curve(data: &Dataset, class: usize, mut ranked: Vec<(u32, f64)>) -> Vec<Point> {
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    let (mut totals, mut corners) = ([0.0; 2], vec![[0.0; 2]]);
    for tied in ranked.chunk_by(|a, b| a.1 == b.1) {
        tied.iter().for_each(|&(row, _)| {
            totals[usize::from(data.target(row) as usize == class)] += data.weight(row)
        });
        // A point on a level or upright stretch adds nothing.
        if matches!(corners[..], [.., [x, y], _] if x == totals[0] || y == totals[1]) {
            corners.pop();
        }
        corners.push(totals);
    }
    thinned(&corners, MOST_CORNERS).into_iter().map(|[x, y]| [x / totals[0], y / totals[1]]).collect()
}

/// The leading models on two classes, or the best model on each of more.
pub fn roc(scene: &Scene<'_>) -> Option<Figure> {
    let (data, classes) = (&scene.dataset.data, scene.dataset.data.classes()?);
    let (names, rows, best) = (data.class_names(), first_pass_rows(scene.dataset), *scene.order.first()?);
    let (title, curves, note): (_, Vec<_>, _) = if names.len() == 2 {
        let (models, note) = scene.leading(SERIES.len(), |subject| subject.result.converged());
        let curves = models.into_iter().map(|model| (model, classes.positive, scene.name(model)));
        (format!("ROC curves for class {}", names[classes.positive]), curves.collect(), note)
    } else {
        let curves =
            names.iter().enumerate().take(SERIES.len()).map(|(class, name)| (best, class, name.clone()));
        let title = format!("{}: ROC of each class against the rest", scene.name(best));
        (title, curves.collect(), omitted(SERIES.len(), names.len(), "classes"))
    };
    let places = thinned(&(0..rows.len()).collect::<Vec<_>>(), MOST_RANKED_ROWS);
    let mut marks = vec![Shape::Dashes(vec![[0.0; 2], [1.0; 2]]).coloured(FAINT)];
    for ((model, class, label), colour) in curves.into_iter().zip(SERIES) {
        let shares = first_pass_predictions(scene.dataset, scene.subjects[model].result)?;
        let ranked =
            places.iter().filter_map(|&place| Some((rows[place], *shares.get(place * names.len() + class)?)));
        marks.push(Shape::Line(roc_curve(data, class, ranked.collect())).labelled(colour, label));
    }
    let [x, y] =
        ["false", "true"].map(|kind| Axis::new(format!("{kind} positive rate"), Scale::linear([0.0, 1.0])));
    let caption =
        format!("From the pooled test rows.{note}{}", omitted(MOST_RANKED_ROWS, rows.len(), "rows"));
    (marks.len() > 1).then(|| Figure::new("roc", &Chart::new(title, x, y, marks), caption))
}

pub fn confusion(scene: &Scene<'_>) -> Option<Figure> {
    let (data, best) = (&scene.dataset.data, *scene.order.first()?);
    let classes = data.classes()?.levels.len();
    let shares = first_pass_predictions(scene.dataset, scene.subjects[best].result)?;
    let mut names = data.class_names();
    if classes > MOST_CLASSES {
        names.splice(MOST_CLASSES - 1.., ["others".to_owned()]);
    }
    let mut counts = vec![vec![0_usize; names.len()]; names.len()];
    for (row, shares) in first_pass_rows(scene.dataset).into_iter().zip(shares.chunks(classes)) {
        let [actual, predicted] =
            [data.target(row) as usize, first_largest(shares)].map(|class| class.min(MOST_CLASSES - 1));
        counts[actual][predicted] += 1;
    }
    let mut marks = Vec::new();
    for (y, row) in counts.iter().enumerate() {
        let total = row.iter().sum::<usize>().max(1);
        for (x, &count) in row.iter().enumerate() {
            let (x, y, shade) = (x as f64, y as f64, (count * (BLUES.len() - 1)).div_ceil(total));
            marks.push(Shape::Boxes(vec![[[x - 0.5, y - 0.5], [x + 0.5, y + 0.5]]]).coloured(BLUES[shade]));
            marks.push(Shape::Text([x, y], count.to_string()).coloured(if shade + 2 < BLUES.len() {
                INK
            } else {
                WHITE
            }));
        }
    }
    let [x, y] = ["predicted", "actual"].map(|role| Axis::bands(role, names.clone()));
    let chart = Chart::new(format!("{}: confusion matrix", scene.name(best)), x, y, marks);
    Some(Figure::new("confusion", &chart, "Counts of test rows, shaded by their share of the actual class."))
}
