//! Chooses what to plot. Every figure has a bounded size, and its caption says what was left out.

mod classes;
mod curves;
mod differences;
mod fits;
mod simulation;
mod terms;
mod tuning;

use rayon::prelude::*;

pub(super) use self::simulation::sweeps;
use super::plot::Chart;
use super::standings::Standings;
use super::subject::Subject;
use crate::engine::Results;
use crate::plan::{DatasetPlan, Plan};

pub(super) struct Figure {
    /// For its file's name.
    pub kind: &'static str,
    pub svg: String,
    pub is_wide: bool,
    pub caption: String,
}

impl Figure {
    fn new(kind: &'static str, chart: &Chart, caption: impl Into<String>) -> Self {
        Self { kind, svg: chart.svg(), is_wide: chart.is_wide(), caption: caption.into() }
    }
}

/// The figures of one dataset.
#[derive(Default)]
pub(super) struct Gallery {
    pub overview: Vec<Figure>,
    pub tuning: Vec<Figure>,
    /// Says which tuned models have no figures.
    pub omission: String,
}

/// One dataset's models, in the spec's order.
struct Scene<'a> {
    plan: &'a Plan<'a>,
    index: usize,
    dataset: &'a DatasetPlan<'a>,
    subjects: Vec<Subject<'a>>,
    standings: &'a Standings<'a>,
    /// Best first.
    order: Vec<usize>,
}

impl<'a> Scene<'a> {
    fn new(results: &'a Results<'a>, index: usize, standings: &'a Standings<'a>) -> Self {
        let dataset = &results.plan.datasets[index];
        let subjects = dataset.models.iter().zip(&results.models[index]).map(|(model, result)| Subject {
            dataset,
            model,
            result,
        });
        Self {
            plan: results.plan,
            index,
            dataset,
            subjects: subjects.collect(),
            standings,
            order: standings.order(),
        }
    }

    /// The best few of the models that qualify, in the spec's order, and a caption's note on the rest.
    fn leading(&self, most: usize, qualifies: impl Fn(Subject<'a>) -> bool) -> (Vec<usize>, String) {
        let mut models: Vec<usize> =
            self.order.iter().copied().filter(|&model| qualifies(self.subjects[model])).collect();
        let note = omitted(most, models.len(), "models");
        models.truncate(most);
        models.sort();
        (models, note)
    }

    fn name(&self, model: usize) -> String {
        self.subjects[model].model.name.clone()
    }

    /// A model's name and its test score, to stand above its panel.
    fn heading(&self, model: usize) -> Vec<String> {
        let (standing, metric) = (&self.standings.models[model], self.standings.metric.name());
        let scores = self.standings.column(&format!("test_{metric}"), false);
        let score = scores.map(|scores| format!("test {metric} {}", scores.cells[model].value));
        [self.name(model) + standing.caveat()].into_iter().chain(score).collect()
    }
}

/// A sentence to append, or nothing if all are shown.
pub(super) fn omitted(shown: usize, all: usize, things: &str) -> String {
    if all > shown { format!(" Showing {shown} of {all} {things}.") } else { String::new() }
}

/// At most `most` items, evenly spread, with the first and the last.
fn thinned<T: Clone>(items: &[T], most: usize) -> Vec<T> {
    if items.len() <= most {
        return items.to_vec();
    }
    (0..most).map(|i| items[i * (items.len() - 1) / (most - 1)].clone()).collect()
}

impl Gallery {
    /// `most_tuned` models get figures of their tuning.
    pub fn new<'a>(
        results: &'a Results<'a>,
        index: usize,
        standings: &'a Standings<'a>,
        most_tuned: usize,
    ) -> Self {
        let scene = Scene::new(results, index, standings);
        let overview = [
            differences::against_best(&scene),
            fits::predicted_against_actual(&scene),
            classes::roc(&scene),
            classes::confusion(&scene),
            terms::selection(&scene),
        ];
        let overview = fits::curves(&scene)
            .into_iter()
            .chain(overview.into_iter().flatten())
            .chain(simulation::families(&scene));
        let (tuned, omission) = scene.leading(most_tuned, |subject| subject.result.last.entries.len() > 1);
        let of_model = |model: usize| {
            let subject = scene.subjects[model];
            tuning::figures(subject, results.plan.experiment.cv.rule).into_iter().chain(terms::path(subject))
        };
        Self {
            overview: overview.chain(simulation::error_parts(&scene)).collect(),
            tuning: tuned.into_par_iter().flat_map_iter(of_model).collect(),
            omission,
        }
    }
}
