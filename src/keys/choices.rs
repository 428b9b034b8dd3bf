//! Grids whose values are not plain numbers.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::error::Mistake;
use crate::value::Value;

/// One value, or a list of them.
#[derive(Clone, Debug, PartialEq)]
pub struct Choices<T>(pub Vec<T>);

impl<T: Default> Default for Choices<T> {
    fn default() -> Self {
        Self::one(T::default())
    }
}

impl<T> Choices<T> {
    pub fn one(value: T) -> Self {
        Self(vec![value])
    }
}

impl<T: Serialize> Choices<T> {
    /// The distinct values, as the reports show them. [`chosen`] reads one back.
    pub fn values(&self, key: &str) -> Result<Vec<Value>, Mistake> {
        let mut values = Vec::new();
        for choice in self.0.iter().take(super::grid::MOST_VALUES) {
            let written = serde_json::json!(choice);
            let value = Value::deserialize(&written).unwrap_or_else(|_| Value::Text(written.to_string()));
            if !values.contains(&value) {
                values.push(value);
            }
        }
        if values.is_empty() {
            Err(Mistake::new(format!("`{key}` has no values"), "list at least one").at(key))
        } else {
            Ok(values)
        }
    }
}

pub fn chosen<T: DeserializeOwned>(value: &Value) -> Option<T> {
    serde_json::from_value(serde_json::json!(value))
        .or_else(|_| serde_json::from_str(&value.to_string()))
        .ok()
}

impl<T: Serialize> Serialize for Choices<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let [only] = &self.0[..] { only.serialize(serializer) } else { self.0.serialize(serializer) }
    }
}

/// By hand, because a derived untagged enum would hide what is wrong with a value.
impl<'de, T: DeserializeOwned> Deserialize<'de> for Choices<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let written = toml::Value::deserialize(deserializer)?;
        let values = match T::deserialize(written.clone()) {
            Err(_) if written.is_array() => Vec::deserialize(written),
            one => one.map(|one| vec![one]),
        };
        values.map(Self).map_err(|error| D::Error::custom(error.message()))
    }
}

impl<T: JsonSchema> JsonSchema for Choices<T> {
    fn schema_name() -> Cow<'static, str> {
        format!("{}Choices", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [generator.subschema_for::<T>(), generator.subschema_for::<Vec<T>>()] })
    }
}
