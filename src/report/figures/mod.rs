//! Chooses what to plot. Every figure has a bounded size, and its caption says what was left out.

mod classes;
mod curves;
mod differences;
mod figure;
mod fits;
mod scene;
mod simulation;
mod survival;
mod terms;
mod tuning;

use rayon::prelude::*;

pub(super) use self::figure::Figure;
use self::scene::Scene;
pub(super) use self::simulation::sweeps;
use super::standings::Standings;
use crate::engine::Results;

/// The figures of one dataset.
pub(super) struct Gallery {
    pub overview: Vec<Figure>,
    pub tuning: Vec<Figure>,
    /// Says which tuned models have no figures.
    pub omission: String,
}

impl Gallery {
    /// `most_tuned` models get figures of their tuning.
    pub fn new<'a>(
        results: &'a Results,
        index: usize,
        standings: &'a Standings<'a>,
        most_tuned: usize,
    ) -> Self {
        let scene = Scene::new(results, index, standings);
        let overview = [
            differences::against_best(&scene),
            fits::predicted_against_actual(&scene),
            survival::by_risk(&scene),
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
