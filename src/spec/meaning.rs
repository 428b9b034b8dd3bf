//! The part of a spec that decides its numbers, in one spelling. The config hash is made from it.

use serde_json::{Value, json};

use super::grid::{Domain, Grid, Number};
use super::model::{numeric_grids, starting_grid};
use super::raw::{self, SchemeKind};
use crate::data::Label;
use crate::features::Encoding;
use crate::models::linear::Convention;
use crate::resample::Rng;

impl raw::Spec {
    /// Of a resolved spec. Datasets are left out: their digests stand for them. Any key that a
    /// release adds must be left out at its default, so that older hashes stay as they are. A `holdout`
    /// of "01" is not 1 if the data `splits_by_codes`.
    pub fn meaning(&self, splits_by_codes: bool) -> Value {
        let models: Vec<raw::Model> = self.model.iter().flatten().cloned().map(model_meaning).collect();
        let resampling_meaning = |resampling| resampling_meaning(resampling, splits_by_codes);
        let mut meaning = json!({
            "seed": self.seed, "metrics": self.metrics, "model": models,
            "cv": self.cv.clone().map(resampling_meaning),
            "test": self.test.clone().filter(|test| test.scheme != Some(SchemeKind::None)).map(resampling_meaning),
        });
        meaning.sort_all_objects();
        meaning
    }
}

fn model_meaning(mut model: raw::Model) -> raw::Model {
    (model.name, model.path) = (None, None);
    let each = model.each.clone().unwrap_or_default();
    for (key, grid) in numeric_grids(&mut model) {
        let values = |grid: &Grid| grid.values(Domain::of(key)).ok();
        let start = starting_grid(key).filter(|_| !each.iter().any(|listed| listed == key));
        // A grid that grows is spelt as the list that it starts from, so a fixed grid with those
        // values is spelt as a range.
        match (values(grid), start) {
            (Some(own), Some(start)) if values(&start).as_ref() == Some(&own) => *grid = start,
            (own, start) => {
                if let Some(listed) = own.or_else(|| values(&start?)) {
                    *grid = Grid::List(listed.into_iter().map(Number).collect());
                }
            }
        }
    }
    if model.loss == Some(raw::Loss::Absolute) {
        model.convention.take_if(|convention| *convention == Convention::Sklearn);
    }
    model.loss.take_if(|loss| *loss == raw::Loss::Squared);
    model.rescale.take_if(|rescale| !*rescale);
    model.penalty_factor.take_if(|factors| factors.is_empty());
    model.each.iter_mut().chain(&mut model.keep).for_each(|names| names.sort());
    if let Some(features) = &mut model.features {
        features.encoding.take_if(|encoding| *encoding == Encoding::Auto);
        features.expand.iter_mut().for_each(|columns| columns.sort());
    }
    model
}

fn resampling_meaning(mut resampling: raw::Resampling, splits_by_codes: bool) -> raw::Resampling {
    let read = |text: String| if splits_by_codes { Label::Text(text) } else { Label::read(&text) };
    resampling.holdout = resampling.holdout.map(|value| read(value.to_string()));
    resampling.rng.take_if(|rng| *rng == Rng::Runexp);
    resampling
}
