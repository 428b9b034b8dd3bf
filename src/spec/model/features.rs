//! Fills in a model's `features`, and turns them into the terms of its paths.

use crate::data::Transform;
use crate::error::Mistake;
use crate::features::{ColumnTransform, ColumnTransforms, Encoding, Terms};
use crate::keys::{Grid, Parameter};
use crate::models::{FEATURE_PARAMETERS, Family, Settings};
use crate::spec::raw::Features;

impl Features {
    /// Each key that takes a grid, with its value.
    pub(in crate::spec) fn grids(&mut self) -> impl Iterator<Item = (&'static Parameter, &mut Option<Grid>)> {
        FEATURE_PARAMETERS.iter().zip([
            &mut self.degree,
            &mut self.splines,
            &mut self.min_level,
            &mut self.pca,
        ])
    }

    /// Removes the keys that say to do nothing, which a model may give to undo those of `[features]`.
    pub(in crate::spec) fn without_idle_keys(mut self) -> Self {
        self.splines.take_if(|grid| grid.is_only(1.0));
        self.min_level.take_if(|grid| grid.is_only(1.0));
        self.products.take_if(|products| products.is_empty());
        if let Some(ColumnTransforms::ByColumn(named)) = &mut self.transform {
            named.retain(|_, kind| *kind != ColumnTransform::None);
        }
        self.transform.take_if(|transform| match transform {
            ColumnTransforms::All(kind) => *kind == ColumnTransform::None,
            ColumnTransforms::ByColumn(named) => named.is_empty(),
        });
        self
    }

    /// Of filled features, on one path of a `family`.
    pub(super) fn terms(
        &self,
        settings: &Settings<'_>,
        family: &dyn Family,
        target_transform: Option<Transform>,
    ) -> Terms {
        let Self { expand, transform, products, encoding, .. } = self.clone().without_idle_keys();
        let (encoding, pca) = (encoding.unwrap_or_default(), settings.get("pca"));
        Terms {
            degree: settings.get("degree").unwrap_or(1),
            interactions: self.interactions != Some(false),
            powers: self.powers != Some(false),
            expand,
            encoding: match encoding {
                Encoding::Auto if family.needs_full_rank() && pca.is_none() => Encoding::Reference,
                encoding => encoding,
            },
            keeps_levels: family.takes_levels()
                && encoding == Encoding::Auto
                && products.is_none()
                && pca.is_none(),
            min_level: settings.get("min_level").filter(|&rows| rows > 1),
            transform,
            splines: settings.get("splines").filter(|&terms| terms > 1),
            products: products.unwrap_or_default(),
            pca: pca.map(|count| (count, self.scale.unwrap_or_default())),
            target_transform,
        }
    }
}

/// `given`, with what it leaves open taken from `inherited` or the defaults.
pub fn features(given: &Features, inherited: &Features) -> Result<Features, Mistake> {
    let bends = |grid: &Option<Grid>| grid.as_ref().is_some_and(|grid| !grid.is_only(1.0));
    if bends(&given.degree) && bends(&given.splines) {
        return Err(crate::keys::either("degree", "splines"));
    }
    let (own, from) = (given.clone(), inherited.clone());
    let mut filled = Features {
        degree: own.degree.or(from.degree.filter(|_| !bends(&given.splines))).or(Some(Grid::one(1.0))),
        interactions: own.interactions.or(from.interactions).or(Some(true)),
        powers: own.powers.or(from.powers).or(Some(true)),
        expand: own.expand.or(from.expand),
        scale: Some(own.scale.or(from.scale).unwrap_or_default()),
        encoding: Some(own.encoding.or(from.encoding).unwrap_or_default()),
        min_level: own.min_level.or(from.min_level),
        transform: own.transform.or(from.transform),
        splines: own.splines.or(from.splines.filter(|_| !bends(&given.degree))),
        products: own.products.or(from.products),
        pca: own.pca.or(from.pca),
    };
    for (parameter, grid) in filled.grids() {
        grid.iter().try_for_each(|grid| grid.values(parameter.domain).map(drop))?;
    }
    Ok(filled)
}
