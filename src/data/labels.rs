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
    /// The most specific reading of a text.
    pub fn read(text: &str) -> Self {
        let written = Self::written(text);
        written.number().map_or(written, Self::Number)
    }

    /// The same, except that digits stay text, as they do in a code.
    pub(super) fn written(text: &str) -> Self {
        match text.to_ascii_lowercase().parse() {
            Ok(boolean) => Self::Boolean(boolean),
            // A date and its midnight are one moment, which Parquet and xlsx spell as the date.
            _ if text.get("2024-03-01".len()..) == Some(" 00:00:00") => {
                Self::Text(text.replace(" 00:00:00", ""))
            }
            _ if text.is_ascii() => Self::Text(text.to_owned()),
            // An accent may be a code point of its own, as macOS writes it.
            _ => Self::Text(text.nfc().collect()),
        }
    }

    /// The number that it is, or that it spells.
    pub(super) fn number(&self) -> Option<f64> {
        match self {
            Self::Boolean(_) => None,
            Self::Number(value) => Some(*value),
            Self::Text(text) => {
                text.parse().ok().filter(|value: &f64| value.is_finite()).map(|value| value + 0.0)
            }
        }
    }

    /// Whether it is digits that were kept as text, to tell it from another spelling.
    pub(super) fn is_code(&self) -> bool {
        matches!(self, Self::Text(_)) && self.number().is_some()
    }

    /// The level that is spelt the same or else is the same value, however each is quoted.
    pub fn position_in(&self, levels: &[Self]) -> Option<usize> {
        let (text, value) = (self.to_string(), Self::read(&self.to_string()));
        let alike: Vec<usize> =
            (0..levels.len()).filter(|&level| Self::read(&levels[level].to_string()) == value).collect();
        match alike[..] {
            [only] => Some(only),
            _ => alike.into_iter().find(|&level| levels[level].to_string() == text),
        }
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

/// The distinct labels, and the level of each of those given. They sort as booleans, numbers and
/// codes by value, then text by code point.
pub(super) fn levels_of(labels: Vec<Label>) -> (Vec<Label>, Vec<usize>) {
    let mut codes = vec![0; labels.len()];
    let keyed = |(index, label): (usize, Label)| {
        let rank = match (&label, label.number()) {
            (Label::Boolean(_), _) => f64::NEG_INFINITY,
            (_, number) => number.unwrap_or(f64::INFINITY),
        };
        ((rank, label), index)
    };
    let mut sorted: Vec<_> = labels.into_par_iter().enumerate().map(keyed).collect();
    sorted.par_sort_unstable_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(Ordering::Equal));
    let mut levels: Vec<Label> = Vec::new();
    for ((_, label), index) in sorted {
        if levels.last() != Some(&label) {
            levels.push(label);
        }
        codes[index] = levels.len() - 1;
    }
    (levels, codes)
}
