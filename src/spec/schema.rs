//! `runexp schema`.

use schemars::{Schema, SchemaGenerator, json_schema};

use super::raw;
use crate::models::Kind;

/// The JSON Schema of a spec, made from the definitions that parse it.
pub fn schema() -> serde_json::Value {
    // TOML has no null, and editors' TOML support stops at draft 7.
    let without_null = schemars::transform::RecursiveTransform(|schema: &mut schemars::Schema| {
        if let Some(serde_json::Value::Array(types)) = schema.get_mut("type") {
            types.retain(|kind| kind != "null");
        }
        if let Some(serde_json::Value::Array(options)) = schema.get_mut("anyOf") {
            options.retain(|option| option["type"] != "null");
        }
    });
    schemars::generate::SchemaSettings::draft07()
        .with_transform(without_null)
        .into_generator()
        .into_root_schema_for::<raw::Spec>()
        .to_value()
}

/// Where kinds share a key, the first one's description stands.
pub(super) fn keys_of_all_kinds(generator: &mut SchemaGenerator) -> Schema {
    let mut properties = serde_json::Map::new();
    for (key, schema) in Kind::ALL.iter().flat_map(|kind| kind.properties(generator)) {
        properties.entry(key).or_insert(schema);
    }
    json_schema!({ "type": "object", "properties": properties })
}
