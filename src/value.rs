//! A cell of a result table, or the value of a hyper-parameter.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A cell of a result table.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(untagged)]
pub enum Value {
    /// Undefined, or not applicable.
    #[default]
    Empty,
    /// A flag.
    Boolean(bool),
    /// A count or an index.
    Integer(i64),
    /// Always finite.
    Number(f64),
    /// A name.
    Text(String),
}

impl Value {
    /// Of either numeric kind.
    pub fn as_number(&self) -> Option<f64> {
        match *self {
            Self::Integer(value) => Some(value as f64),
            Self::Number(value) => Some(value),
            _ => None,
        }
    }

    /// Rounded to a few significant digits, for people.
    pub fn rounded(&self, digits: usize) -> String {
        let &Self::Number(value) = self else { return self.to_string() };
        let scientific = format!("{value:.*e}", digits - 1);
        let (mantissa, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
        if value == 0.0 || (1e-4..1e6).contains(&value.abs()) {
            scientific.parse().unwrap_or(value).to_string()
        } else {
            format!("{}e{exponent}", mantissa.parse().unwrap_or(value))
        }
    }
}

/// Numbers take their shortest exact form.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Empty => Ok(()),
            Self::Boolean(value) => value.fmt(f),
            Self::Integer(value) => value.fmt(f),
            Self::Number(value) => {
                let mut buffer = ryu::Buffer::new();
                let text = buffer.format(*value);
                f.write_str(text.strip_suffix(".0").unwrap_or(text))
            }
            Self::Text(value) => f.write_str(value),
        }
    }
}

impl From<f64> for Value {
    fn from(value: f64) -> Self {
        if value.is_finite() { Self::Number(value + 0.0) } else { Self::Empty }
    }
}

impl From<usize> for Value {
    fn from(value: usize) -> Self {
        Self::Integer(value as i64)
    }
}

impl From<bool> for Value {
    fn from(value: bool) -> Self {
        Self::Boolean(value)
    }
}

impl From<&str> for Value {
    fn from(value: &str) -> Self {
        Self::Text(value.to_owned())
    }
}

impl<T: Into<Self>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Empty, Into::into)
    }
}
