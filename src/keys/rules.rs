//! The checks that the keys of every table share.

use serde::Serialize;

use super::grid::Domain;
use crate::error::Mistake;

/// Refuses a key that was `given` but that the `resolved` table has no use for.
pub fn all_used<T: Serialize>(
    given: &T,
    resolved: &T,
    context: &str,
    remedy: impl Fn(&str) -> Option<&'static str>,
) -> Result<(), Mistake> {
    let keys = |table: &T| toml::Table::try_from(table).unwrap_or_default();
    let used = keys(resolved);
    match keys(given).keys().find(|key| !used.contains_key(*key)) {
        Some(key) => {
            let remedy =
                remedy(key).map_or("remove it".into(), |other_way| format!("remove it, or {other_way}"));
            Err(Mistake::new(format!("`{key}` has no effect {context}"), remedy).at(key))
        }
        None => Ok(()),
    }
}

/// A count that must lie in a range.
pub fn count(key: &'static str, value: usize, lowest: usize, highest: usize) -> Result<usize, Mistake> {
    Domain { key, lowest: lowest as f64, highest: highest as f64, whole: true }
        .check(value as f64)
        .map(|_| value)
}

pub fn number(key: &'static str, value: f64, lowest: f64, highest: f64) -> Result<f64, Mistake> {
    Domain { key, lowest, highest, whole: false }.check(value)
}

pub fn either(first: &str, second: &str) -> Mistake {
    Mistake::new(format!("`{first}` and `{second}` cannot both be given"), "keep one of them").at(second)
}

/// One of a key's words, as a spec has it.
pub fn spelling(word: &impl Serialize) -> String {
    serde_json::json!(word).as_str().unwrap_or_default().to_owned()
}
