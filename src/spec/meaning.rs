//! The part of a spec that decides its numbers, in one spelling. The config hash is made from it.

use serde_json::{Value, json};

use super::model::{grid_of, read_keys};
use super::raw::{self, SchemeKind};
use crate::data::Label;
use crate::features::Encoding;
use crate::keys::{Grid, Number, Parameter};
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
        if self.tune_on == Some(raw::TuneOn::OwnLoss) {
            meaning["tune_on"] = json!(self.tune_on);
        }
        meaning.sort_all_objects();
        meaning
    }
}

fn model_meaning(mut model: raw::Model) -> raw::Model {
    let mut keys = read_keys(&model).expect("a resolved entry has been read before");
    keys.drop_from_hash();
    (model.name, model.own) = (None, keys.as_table());
    model.each.iter_mut().for_each(|names| names.sort());
    let each = model.each.clone().unwrap_or_default();
    for parameter in keys.parameters() {
        if let Some(grid) = grid_of(&model, parameter) {
            let spelt = toml::Value::try_from(grid_meaning(grid, parameter, &each));
            model.own.extend(spelt.map(|grid| (parameter.key().into(), grid)));
        }
    }
    model.features = model.features.map(raw::Features::without_idle_keys);
    if let Some(features) = &mut model.features {
        for (parameter, grid) in features.grids() {
            *grid = grid.take().map(|grid| grid_meaning(grid, parameter, &each));
        }
        features.encoding.take_if(|encoding| *encoding == Encoding::Auto);
        features.expand.iter_mut().for_each(|columns| columns.sort());
    }
    model
}

/// A list of the values. A grid that grows is spelt as the list that it starts from, so a fixed
/// grid with those values is spelt as a range.
fn grid_meaning(grid: Grid, parameter: &Parameter, each: &[String]) -> Grid {
    let values = |grid: &Grid| grid.values(parameter.domain).ok();
    let start = parameter.starting_grid().filter(|_| !each.iter().any(|listed| listed == parameter.key()));
    match (values(&grid), start) {
        (Some(own), Some(start)) if values(&start).as_ref() == Some(&own) => start,
        (own, start) => own
            .or_else(|| values(&start?))
            .map_or(grid, |listed| Grid::List(listed.into_iter().map(Number).collect())),
    }
}

fn resampling_meaning(mut resampling: raw::Resampling, splits_by_codes: bool) -> raw::Resampling {
    let read = |text: String| if splits_by_codes { Label::Text(text) } else { Label::read(&text) };
    resampling.holdout = resampling.holdout.map(|value| read(value.to_string()));
    resampling.rng.take_if(|rng| *rng == Rng::Runexp);
    resampling
}
