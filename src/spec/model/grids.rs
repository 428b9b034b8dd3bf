//! Crosses an entry's grids into models and their paths.

use serde::Deserialize;

use crate::error::Mistake;
use crate::features::Scale;
use crate::keys::{Axes, Grid, Parameter, Params, Role, cross, labelled};
use crate::models::{Axis, FEATURE_PARAMETERS, Keys, Model, Path, Settings};
use crate::spec::raw;
use crate::value::Value;

pub(super) const MOST_CANDIDATES: usize = 1_000_000;
pub(super) const MOST_MODELS: usize = 10_000;

/// The grid that a filled entry gives a numeric key of its kind.
pub fn grid_of(filled: &raw::Model, parameter: &Parameter) -> Option<Grid> {
    let written = filled.own.get(parameter.key()).filter(|_| parameter.role != Role::Choice)?;
    Grid::deserialize(written.clone()).ok()
}

/// A `[[model]]` with its defaults filled in.
pub(super) struct Entry<'a> {
    pub filled: &'a raw::Model,
    pub keys: &'a dyn Keys,
    /// Its place in the spec.
    pub index: usize,
    pub seed: u64,
    /// Holds the spec.
    pub folder: &'a std::path::Path,
}

impl Entry<'_> {
    fn parameter(&self, key: &str) -> &'static Parameter {
        self.keys
            .parameters()
            .iter()
            .chain(&FEATURE_PARAMETERS)
            .find(|own| own.key() == key)
            .expect("every axis is a grid key")
    }

    /// Whether each value of the key needs a path of its own.
    fn is_setting(&self, key: &str) -> bool {
        matches!(self.parameter(key).role, Role::Setting | Role::Choice)
    }

    /// The values of each grid key, outermost first.
    fn axes(&self) -> Result<Axes, Mistake> {
        let numbers = |parameter: &Parameter, grid: Grid| {
            let start = parameter.starting_grid().filter(|_| matches!(grid, Grid::Auto));
            let values = start.unwrap_or(grid).values(parameter.domain)?;
            Ok((parameter.key(), values.into_iter().map(|value| parameter.value(value)).collect()))
        };
        let mut features = self.filled.features.clone().unwrap_or_default();
        let mut own: Vec<&Parameter> = self.keys.parameters().iter().collect();
        own.retain(|parameter| self.keys.automatic_key() != Some(parameter.key()));
        own.sort_by_key(|parameter| parameter.role);
        let axis = |parameter: &Parameter| match (parameter.choices, parameter.key()) {
            (Some(read), key) => Some(read(self.filled.own.get(key)?, key).map(|values| (key, values))),
            _ => Some(numbers(parameter, grid_of(self.filled, parameter)?)),
        };
        features
            .grids()
            .filter_map(|(parameter, grid)| Some(numbers(parameter, grid.take()?)))
            .chain(own.into_iter().filter_map(axis))
            .collect()
    }

    /// One model, or one for each combination of the keys in `each`.
    pub fn models(&self) -> Result<Vec<Model>, Mistake> {
        let (axes, each, refine) =
            (self.axes()?, self.filled.each.as_deref().unwrap_or_default(), self.keys.refine());
        if let Some(i) = each.iter().position(|key| axes.iter().all(|(known, _)| known != key)) {
            let key = each[i].as_str();
            let mistake = if self.keys.automatic_key() == Some(key) {
                Mistake::new(
                    format!("`each` needs explicit values of `{key}`"),
                    format!("give `{key}` a list or a range"),
                )
            } else {
                Mistake::unknown("grid key", key, axes.iter().map(|(key, _)| *key))
            };
            return Err(mistake.in_entry("each", i));
        }
        let is_each = |key: &str| each.iter().any(|listed| listed == key);
        if axes.iter().map(|(_, values)| values.len()).fold(1, usize::saturating_mul) > MOST_CANDIDATES {
            return Err(too_large());
        }
        if let Some((key, _)) = axes.iter().find(|(key, values)| {
            refine > 0 && self.parameter(key).role == Role::Path && (values.len() == 1 || is_each(key))
        }) {
            return Err(Mistake::new(
                format!("`refine` has no effect with a single `{key}`"),
                format!("remove it, or give `{key}` a grid"),
            )
            .at("refine"));
        }
        let model = |axes: Axes| {
            let fixed = each
                .iter()
                .filter_map(|key| axes.iter().find(|(known, _)| known == key))
                .map(|(key, values)| (*key, values[0].clone()));
            let tuned: Vec<&str> =
                axes.iter().filter(|(_, values)| values.len() > 1).map(|(key, _)| *key).collect();
            Model {
                name: labelled(self.filled.name.as_deref().unwrap_or_default(), &fixed.collect::<Vec<_>>()),
                entry: self.index,
                paths: cross(axes, |key| self.is_setting(key))
                    .iter()
                    .map(|axes| self.path(axes, &tuned))
                    .collect(),
                refine,
                predictions_file: self.keys.predictions_file().map(|file| self.folder.join(file)),
            }
        };
        Ok(cross(axes, is_each).into_iter().map(model).collect())
    }

    /// `axes` have one value of each setting.
    fn path(&self, axes: &Axes, tuned: &[&'static str]) -> Path {
        let axis = |role: Role| {
            let (key, values) = axes.iter().find(|(key, _)| self.parameter(key).role == role)?;
            Some(Axis {
                parameter: self.parameter(key),
                values: values.iter().filter_map(Value::as_number).collect(),
                grows: values.len() > 1 && self.filled.own.get(*key).is_some_and(toml::Value::is_str),
            })
        };
        let automatic = |key| Axis { parameter: self.parameter(key), values: Vec::new(), grows: false };
        let params: Params = axes
            .iter()
            .filter(|(key, _)| self.is_setting(key))
            .map(|(key, values)| (*key, values[0].clone()))
            .collect();
        let strength = |(key, value): &(&str, Value)| {
            let direction = self.parameter(key).direction;
            Some(direction * value.as_number().filter(|_| direction != 0.0)?)
        };
        let features = self.filled.features.as_ref();
        // Components come from scaled terms, and keep their own sizes.
        let scale = features
            .and_then(|own| if own.pca.is_some() { Some(Scale::None) } else { own.scale })
            .unwrap_or_default();
        let largest = axis(Role::Path).and_then(|axis| axis.values.into_iter().reduce(f64::max));
        let settings = Settings { params: &params, tuned, largest, scale, seed: self.seed };
        let family = self.keys.family(&settings);
        let terms =
            features.map_or_default(|own| own.terms(&settings, &*family, self.filled.target_transform));
        Path {
            terms,
            family: family.into(),
            setting_strengths: params.iter().filter_map(strength).collect(),
            settings: params,
            axis: axis(Role::Path).or(self.keys.automatic_key().map(automatic)),
            variants: axis(Role::Derived),
        }
    }
}

pub(super) fn too_large() -> Mistake {
    Mistake::new(
        format!("the spec has more than {MOST_CANDIDATES} candidates or {MOST_MODELS} models"),
        "use coarser grids, and `refine` to look closer at the best",
    )
}
