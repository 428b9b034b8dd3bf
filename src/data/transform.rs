//! The functions that a spec may put a column or a target through, and the values that they take.

use serde::{Deserialize, Serialize};

use crate::error::Mistake;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Transform {
    /// The natural logarithm.
    Log,
    /// The logarithm of one more than the value.
    Log1p,
    /// The square root.
    Sqrt,
}

impl Transform {
    pub fn name(self) -> &'static str {
        match self {
            Self::Log => "log",
            Self::Log1p => "log1p",
            Self::Sqrt => "sqrt",
        }
    }

    #[inline]
    pub fn apply(self, value: f64) -> f64 {
        match self {
            Self::Log => libm::log(value),
            Self::Log1p => libm::log1p(value),
            Self::Sqrt => value.sqrt(),
        }
    }

    /// No root is negative, so a negative one stands for 0.
    #[inline]
    pub fn invert(self, value: f64) -> f64 {
        match self {
            Self::Log => libm::exp(value),
            Self::Log1p => libm::expm1(value),
            Self::Sqrt if value < 0.0 => 0.0,
            Self::Sqrt => value * value,
        }
    }

    /// A gap passes.
    pub fn check(self, value: f64) -> Result<(), Mistake> {
        let needed = match self {
            Self::Log if value <= 0.0 => "above 0",
            Self::Log1p if value <= -1.0 => "above -1",
            Self::Sqrt if value < 0.0 => "of 0 or more",
            _ => return Ok(()),
        };
        Err(Mistake::new(
            format!("`{}` needs values {needed}, not {value}", self.name()),
            "correct the value",
        ))
    }
}
