//! Why two runs might differ.

use serde_json::Value;

use crate::error::excerpt;
use crate::report::Report;

/// Keys that never decide a number.
const COSMETIC: [&str; 8] = [
    "name",
    "description",
    "check",
    "report.predictions",
    "report.paths",
    "report.html",
    "report.splits",
    "report.train_curve",
];

/// The spec keys and datasets that differ.
pub(super) fn changed_inputs(old: &Report, new: &Report) -> Vec<String> {
    let mut changes = Vec::new();
    differences("", &old.spec, &new.spec, &mut changes);
    // Under one hash, only names and the statistic can matter; the rest is spelling.
    let matters = |key: &str, change: &str| {
        old.hash != new.hash || key == "report.statistic" || ["added", "removed"].contains(&change)
    };
    changes.retain(|(key, change)| !COSMETIC.contains(&key.as_str()) && matters(key, change));
    let mut causes: Vec<String> =
        changes.into_iter().map(|(key, change)| format!("spec key {key}: {change}")).collect();
    for data in &new.data {
        if let Some(was) = old.data.iter().find(|was| was.name == data.name && was.digest != data.digest) {
            let detail = match (was.rows, was.columns) == (data.rows, data.columns) {
                true => "the values or names of the columns in use differ".into(),
                false => format!(
                    "{} rows × {} columns became {} × {}",
                    was.rows, was.columns, data.rows, data.columns
                ),
            };
            causes.push(format!("dataset {}: its data changed; {detail}", data.name));
        }
    }
    causes
}

/// A table's keys, or a list's entries by name.
fn parts(value: &Value) -> Option<Vec<(&str, &Value)>> {
    match value {
        Value::Object(table) => Some(table.iter().map(|(key, value)| (key.as_str(), value)).collect()),
        Value::Array(entries) if !entries.is_empty() => {
            entries.iter().map(|entry| Some((entry.get("name")?.as_str()?, entry))).collect()
        }
        _ => None,
    }
}

fn differences(key: &str, old: &Value, new: &Value, changes: &mut Vec<(String, String)>) {
    if old == new {
        return;
    }
    let Some((old_parts, new_parts)) = parts(old).zip(parts(new)).filter(|_| key != "check") else {
        let change = match (old, new) {
            (Value::Null, Value::Object(_)) => "added".into(),
            (Value::Object(_), Value::Null) => "removed".into(),
            _ => [old, new]
                .map(|value| if value.is_null() { "unset".into() } else { excerpt(&value.to_string()) })
                .join(" → "),
        };
        return changes.push((key.to_owned(), change));
    };
    let find = |parts: &[(&str, &Value)], name: &str| {
        parts.iter().find(|(other, _)| *other == name).map_or(Value::Null, |(_, value)| (*value).clone())
    };
    let added = new_parts.iter().filter(|(name, _)| old_parts.iter().all(|(other, _)| other != name));
    for (name, _) in old_parts.iter().chain(added) {
        let inner = if key.is_empty() { (*name).to_owned() } else { format!("{key}.{name}") };
        differences(&inner, &find(&old_parts, name), &find(&new_parts, name), changes);
    }
}
