//! `runexp schema`.

use super::raw;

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
