//! The part of a spec that decides its numbers, in one spelling. The config hash is made from it.

use serde_json::{Value, json};

use super::grid::{Domain, Grid, Number};
use super::model::{ALPHA, DEGREE, L1_RATIO};
use super::{Experiment, raw};
use crate::data::Label;

impl Experiment {
    /// Datasets are left out: their digests stand for them.
    pub(crate) fn meaning(&self) -> Value {
        let spec = &self.resolved;
        let models: Vec<raw::Model> = spec.model.iter().flatten().cloned().map(model_meaning).collect();
        let mut meaning = json!({
            "seed": spec.seed,
            "metrics": spec.metrics,
            "model": models,
            "cv": spec.cv.clone().map(resampling_meaning),
            "test": spec.test.clone().filter(|_| self.test.is_some()).map(resampling_meaning),
        });
        meaning.sort_all_objects();
        meaning
    }
}

fn spell_out(grid: &mut Option<Grid>, domain: Domain) {
    if let Some(Ok(values)) = grid.as_ref().map(|grid| grid.values(domain)) {
        *grid = Some(Grid::List(values.into_iter().map(Number).collect()));
    }
}

fn model_meaning(mut model: raw::Model) -> raw::Model {
    model.name = None;
    spell_out(&mut model.alpha, ALPHA);
    spell_out(&mut model.l1_ratio, L1_RATIO);
    model.each.iter_mut().for_each(|keys| keys.sort());
    if let Some(features) = &mut model.features {
        spell_out(&mut features.degree, DEGREE);
        features.expand.iter_mut().for_each(|columns| columns.sort());
    }
    model
}

fn resampling_meaning(mut resampling: raw::Resampling) -> raw::Resampling {
    resampling.holdout = resampling.holdout.map(|value| Label::read(&value.to_string()));
    resampling
}
