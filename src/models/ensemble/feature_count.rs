//! The key `max_features`: how many terms a split may choose among.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use crate::keys::{Choices, Domain, Grid, Parameter, words};

pub(super) const MAX_FEATURES: Parameter = Parameter::choice::<FeatureCount>("max_features");

words! { Word { Sqrt, Third, All } }

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum FeatureCount {
    Count(usize),
    /// Between 0 and 1.
    Share(f64),
    Word(Word),
}

impl FeatureCount {
    pub fn of(self, terms: usize) -> usize {
        let count = match self {
            Self::Count(count) => count,
            Self::Share(share) => (share * terms as f64).round() as usize,
            Self::Word(Word::Sqrt) => terms.isqrt(),
            Self::Word(Word::Third) => terms / 3,
            Self::Word(Word::All) => terms,
        };
        count.max(1).min(terms)
    }
}

impl<'de> Deserialize<'de> for FeatureCount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let written = toml::Value::deserialize(deserializer)?;
        match written {
            toml::Value::Integer(count @ 1..) => Some(Self::Count(count as usize)),
            // As in scikit-learn, 1.0 is a share.
            toml::Value::Float(1.0) => Some(Self::Word(Word::All)),
            toml::Value::Float(share) => (share > 0.0 && share < 1.0).then_some(Self::Share(share)),
            _ => written.try_into().ok().map(Self::Word),
        }
        .ok_or_else(|| {
            D::Error::custom("expected a count from 1, a share from 0 to 1, \"sqrt\", \"third\" or \"all\"")
        })
    }
}

/// One of those, a list of them, or a range of counts.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub struct FeatureCounts(pub Choices<FeatureCount>);

impl<'de> Deserialize<'de> for FeatureCounts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let written = toml::Value::deserialize(deserializer)?;
        let reworded = |error: toml::de::Error| D::Error::custom(error.message());
        if !written.is_table() {
            return written.try_into().map(Self).map_err(reworded);
        }
        let domain = Domain { key: MAX_FEATURES.key(), lowest: 1.0, highest: 1e9, whole: true };
        let counts = written
            .try_into::<Grid>()
            .map_err(reworded)?
            .values(domain)
            .map_err(|mistake| D::Error::custom(mistake.message))?;
        Ok(Self(Choices(counts.into_iter().map(|count| FeatureCount::Count(count as usize)).collect())))
    }
}

impl JsonSchema for FeatureCounts {
    fn schema_name() -> Cow<'static, str> {
        "FeatureCounts".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [generator.subschema_for::<Choices<FeatureCount>>(), generator.subschema_for::<Grid>()] })
    }
}
