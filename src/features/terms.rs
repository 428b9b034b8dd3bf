//! The terms that a spec asks for.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use super::Scale;
use crate::data::{Column, Transform, find_column};
use crate::error::{Mistake, excerpt};

/// How a category becomes indicator terms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Encoding {
    /// "reference" for two levels and for subset or unpenalised models, else "onehot". Forests and boosting need neither.
    #[default]
    Auto,
    /// A term per level.
    OneHot,
    /// A term per level but the first.
    Reference,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ColumnTransform {
    Log,
    Log1p,
    Sqrt,
    /// The power that makes the training rows most nearly normal. It takes any number.
    YeoJohnson,
    None,
}

impl ColumnTransform {
    /// If it has nothing to learn.
    pub fn fixed(self) -> Option<Transform> {
        match self {
            Self::Log => Some(Transform::Log),
            Self::Log1p => Some(Transform::Log1p),
            Self::Sqrt => Some(Transform::Sqrt),
            Self::YeoJohnson | Self::None => None,
        }
    }
}

/// One transform for all numeric columns, or a table of them by column.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum ColumnTransforms {
    All(ColumnTransform),
    ByColumn(BTreeMap<String, ColumnTransform>),
}

/// By hand, because a derived untagged enum would hide what is wrong with a value.
impl<'de> Deserialize<'de> for ColumnTransforms {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let written = toml::Value::deserialize(deserializer)?;
        let read = if written.is_table() {
            written.try_into().map(Self::ByColumn)
        } else {
            written.try_into().map(Self::All)
        };
        read.map_err(|error| D::Error::custom(error.message()))
    }
}

/// One value of each key that shapes the terms. Stored models keep it, and get a new field's default.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(default)]
pub struct Terms {
    /// 0 leaves no terms at all.
    pub degree: usize,
    pub interactions: bool,
    pub powers: bool,
    /// The columns to expand; all of them if `None`.
    pub expand: Option<Vec<String>>,
    pub encoding: Encoding,
    /// Whether a category is one term, which holds its level, and gaps that are to be indicated stay gaps.
    pub keeps_levels: bool,
    pub min_level: Option<usize>,
    pub transform: Option<ColumnTransforms>,
    pub splines: Option<usize>,
    pub products: Vec<Vec<String>>,
    /// How many components, and what the terms are divided by first.
    pub pca: Option<(usize, Scale)>,
    pub target_transform: Option<Transform>,
}

impl Terms {
    /// Whether numeric columns and the target reach a model as they are.
    pub fn is_plain(&self) -> bool {
        self.degree <= 1
            && self.products.is_empty()
            && self.splines.is_none()
            && self.transform.is_none()
            && self.pca.is_none()
            && self.target_transform.is_none()
    }

    /// The mistake of a key that names the `target`, if one does.
    pub fn target_as_feature(&self, target: &str) -> Option<Mistake> {
        let (key, remedy) = match &self.transform {
            Some(ColumnTransforms::ByColumn(named)) if named.contains_key(target) => {
                ("transform", "remove it here, and set `target_transform` in the [[model]]")
            }
            _ if self.products.iter().flatten().any(|name| name == target) => ("products", "remove it here"),
            _ if self.expand.iter().flatten().any(|name| name == target) => ("expand", "remove it here"),
            _ => return None,
        };
        Some(Mistake::new(format!("`{}` is the target, not a feature", excerpt(target)), remedy).at(key))
    }

    /// Its `degree`, `splines` and `pca`.
    pub fn flexibility(&self) -> [usize; 3] {
        [self.degree, self.splines.unwrap_or(1), self.pca.map_or(0, |(count, _)| count)]
    }

    /// The numeric columns to form monomials or splines of.
    pub(super) fn expanded(&self, columns: &[Column]) -> Result<BTreeSet<usize>, Mistake> {
        let Some(listed) = &self.expand else { return Ok(numeric(columns).collect()) };
        let find = numeric_finder(columns, "expand");
        listed
            .iter()
            .enumerate()
            .map(|(i, name)| find(name).map_err(|mistake| mistake.in_entry("expand", i)))
            .collect()
    }

    /// The columns that have a transform, in rising order.
    pub(super) fn transformed(&self, columns: &[Column]) -> Result<Vec<(usize, ColumnTransform)>, Mistake> {
        let by_column: BTreeMap<usize, ColumnTransform> = match &self.transform {
            None => BTreeMap::new(),
            Some(ColumnTransforms::All(kind)) => numeric(columns).map(|j| (j, *kind)).collect(),
            Some(ColumnTransforms::ByColumn(named)) => {
                let find = numeric_finder(columns, "transform");
                let entry = |(name, &kind): (&String, _)| {
                    find(name).map(|j| (j, kind)).map_err(|mistake| mistake.at(name).at("transform"))
                };
                named.iter().map(entry).collect::<Result<_, _>>()?
            }
        };
        Ok(by_column.into_iter().filter(|(_, kind)| *kind != ColumnTransform::None).collect())
    }

    /// Whether a column's rare levels are pooled. Of two levels, that would only rename one.
    pub(super) fn pools(&self, column: &Column) -> bool {
        self.min_level.is_some() && column.levels.len() > 2
    }
}

fn numeric(columns: &[Column]) -> impl Iterator<Item = usize> {
    (0..columns.len()).filter(|&j| columns[j].levels.is_empty())
}

/// Finds the numeric columns that a `key` names.
fn numeric_finder<'a>(columns: &'a [Column], key: &'a str) -> impl Fn(&str) -> Result<usize, Mistake> + 'a {
    let names: Vec<String> = columns.iter().map(|column| column.name.clone()).collect();
    let exact: foldhash::HashMap<String, usize> = names.iter().cloned().zip(0..).collect();
    move |name| match exact.get(name).copied().map_or_else(|| find_column(&names)(name), Ok)? {
        j if columns[j].levels.is_empty() => Ok(j),
        _ => Err(Mistake::new(
            format!("`{}` is a category, not a number", excerpt(name)),
            format!("remove it from `{key}`"),
        )),
    }
}
