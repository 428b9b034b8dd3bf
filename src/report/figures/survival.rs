//! Survival curves by risk group.

use super::figure::{Figure, thinned};
use super::scene::Scene;
use crate::comparisons::first_pass_predictions;
use crate::data::{Dataset, Task};
use crate::features::Design;
use crate::report::plot::palette::{BLUE, GREY, RED};
use crate::report::plot::{Axis, Chart, Point, Scale, Shape};
use crate::report::subject::Subject;
use crate::survival::Curve;

const MOST_STEPS: usize = 200;

/// Rows with their scores, in sets that each come from one fit.
type Scored = Vec<Vec<(u32, f64)>>;

fn test_scores(Subject { dataset, result, .. }: Subject<'_>) -> Option<Scored> {
    let mut scores = first_pass_predictions(dataset, result)?.into_iter();
    let folds = dataset.test.folds().take(dataset.test.per_repeat());
    Some(folds.map(|fold| dataset.test.held_out(fold).iter().copied().zip(&mut scores).collect()).collect())
}

fn training_scores(Subject { dataset, model, result }: Subject<'_>) -> Option<Scored> {
    let (choice, rows) = (result.last.choice.as_ref()?, dataset.test.training(None));
    let expansion = dataset.expansion(&model.paths[choice.path]);
    let scores =
        result.last.fit()?.predict(&Design::new(&dataset.data, &rows, expansion, choice.learnt.clone()));
    Some(vec![rows.into_iter().zip(scores).collect()])
}

/// The lowest, middle and highest third of each set, since different fits' scores cannot be compared.
/// Rows with equal scores stay together.
fn thirds(sets: Scored) -> [Vec<u32>; 3] {
    let mut groups = <[Vec<u32>; 3]>::default();
    for mut set in sets {
        set.sort_by(|a, b| a.1.total_cmp(&b.1));
        let mut lower = 0;
        for tied in set.chunk_by(|a, b| a.1 == b.1) {
            groups[3 * (2 * lower + tied.len()) / (2 * set.len())].extend(tied.iter().map(|&(row, _)| row));
            lower += tied.len();
        }
    }
    groups
}

fn kaplan_meier(data: &Dataset, rows: &[u32]) -> Vec<Point> {
    let observed = data.observe(rows.iter().copied());
    let curve = Curve::kaplan_meier(&observed.targets, &observed.events, &observed.weights);
    let (last, mut points) = (observed.targets.iter().copied().fold(0.0, f64::max), vec![[0.0, 1.0]]);
    for time in thinned(curve.times(), MOST_STEPS).into_iter().chain([last]) {
        points.extend([[time, points[points.len() - 1][1]], [time, curve.survival(time, 0.0)]]);
    }
    points
}

/// For the best model that tells rows apart.
pub fn by_risk(scene: &Scene<'_>) -> Option<Figure> {
    let data = Some(&scene.dataset.data).filter(|data| data.task() == Task::Survival)?;
    let has_terms =
        |model: &usize| scene.subjects[*model].result.last.fit().and_then(|fit| fit.nonzero()) > Some(0);
    let model = scene.order.iter().copied().find(has_terms).or(scene.order.first().copied())?;
    let (scored, rows) = match test_scores(scene.subjects[model]) {
        Some(scored) => (scored, "the test rows, each scored by a fit that did not see it"),
        None => (
            training_scores(scene.subjects[model])?,
            "the rows that the model was fitted on, which flatters it",
        ),
    };
    let (groups, mut marks) = (thirds(scored), Vec::new());
    for (group, (risk, colour)) in groups.iter().zip([("low", BLUE), ("middle", GREY), ("high", RED)]) {
        let label = format!("{risk} risk ({} rows)", group.len());
        marks.extend(
            (!group.is_empty()).then(|| Shape::Line(kaplan_meier(data, group)).labelled(colour, label)),
        );
    }
    let last = groups.iter().flatten().map(|&row| data.target(row)).fold(0.0, f64::max);
    let (x, y) = (
        Axis::new(&data.response.name, Scale::linear([0.0, last])),
        Axis::new("share without an event", Scale::linear([0.0, 1.0])),
    );
    let chart = Chart::new(format!("{}: survival by risk group", scene.name(model)), x, y, marks);
    Some(Figure::new("survival", &chart, format!("Kaplan–Meier curves for thirds of {rows}.")))
}
