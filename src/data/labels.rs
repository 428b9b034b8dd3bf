//! Columns whose values name groups of rows.

use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, PartialOrd, Deserialize, Serialize, schemars::JsonSchema)]
#[serde(untagged, expecting = "a number, a boolean or a string")]
pub enum Label {
    Boolean(bool),
    Number(f64),
    Text(String),
}

impl Label {
    /// The most specific reading of a cell.
    pub fn read(text: &str) -> Self {
        match (text.to_ascii_lowercase().parse(), text.parse::<f64>()) {
            (Ok(boolean), _) => Self::Boolean(boolean),
            (_, Ok(number)) if number.is_finite() => Self::Number(number + 0.0),
            _ => Self::Text(text.to_owned()),
        }
    }

    /// Whether the two are the same value, however each is quoted.
    pub fn matches(&self, other: &Self) -> bool {
        Self::read(&self.to_string()) == Self::read(&other.to_string())
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Boolean(value) => value.fmt(f),
            Self::Number(value) => value.fmt(f),
            Self::Text(value) => value.fmt(f),
        }
    }
}

pub struct Labels {
    pub name: String,
    /// The distinct values, in sort order.
    pub levels: Vec<Label>,
}

impl Labels {
    /// Also returns the level of each spelling: `1` and `1.0` are one, as are `TRUE` and `true`.
    pub(super) fn new(name: String, spellings: &[String]) -> (Self, Vec<usize>) {
        let read: Vec<Label> = spellings.iter().map(|text| Label::read(text)).collect();
        let compare = |a: &Label, b: &Label| a.partial_cmp(b).unwrap_or(Ordering::Equal);
        let mut levels = read.clone();
        levels.sort_by(compare);
        levels.dedup();
        let codes =
            read.iter().map(|label| levels.partition_point(|level| compare(level, label).is_lt())).collect();
        (Self { name, levels }, codes)
    }
}
