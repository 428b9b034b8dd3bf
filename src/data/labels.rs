//! Columns whose values name groups of rows.

use std::cmp::Ordering;
use std::fmt;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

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
            // A date and its midnight are one moment, which Parquet and xlsx spell as the date.
            _ if text.get("2024-03-01".len()..) == Some(" 00:00:00") => {
                Self::Text(text.replace(" 00:00:00", ""))
            }
            _ if text.is_ascii() => Self::Text(text.to_owned()),
            // An accent may be a code point of its own, as macOS writes it.
            _ => Self::Text(text.nfc().collect()),
        }
    }

    /// The sort order of levels: booleans, numbers, then text by code point.
    pub fn order(&self, other: &Self) -> Ordering {
        self.partial_cmp(other).unwrap_or(Ordering::Equal)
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

/// The distinct labels in sort order, and the level of each of those given.
pub(super) fn levels_of(labels: Vec<Label>) -> (Vec<Label>, Vec<usize>) {
    let mut codes = vec![0; labels.len()];
    let mut sorted: Vec<(Label, usize)> = labels.into_iter().zip(0..).collect();
    sorted.par_sort_unstable_by(|a, b| a.0.order(&b.0));
    let mut levels: Vec<Label> = Vec::new();
    for (label, index) in sorted {
        if levels.last() != Some(&label) {
            levels.push(label);
        }
        codes[index] = levels.len() - 1;
    }
    (levels, codes)
}
