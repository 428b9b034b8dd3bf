//! The terms that a spec asks for.

use serde::{Deserialize, Serialize};

/// How a category becomes indicator terms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Encoding {
    /// "reference" for two levels and for subset or unpenalised models, else "onehot".
    #[default]
    Auto,
    /// A term per level.
    OneHot,
    /// A term per level but the first.
    Reference,
}

/// One value of each key of `[features]` that shapes the terms. Stored models keep it, so a new field
/// needs `#[serde(default)]`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct Terms {
    /// 0 leaves no terms at all.
    pub degree: usize,
    pub interactions: bool,
    pub powers: bool,
    /// The columns to expand; all of them if `None`.
    pub expand: Option<Vec<String>>,
    #[serde(default)]
    pub encoding: Encoding,
}

impl Terms {
    pub const NONE: Self =
        Self { degree: 0, interactions: true, powers: true, expand: None, encoding: Encoding::Auto };
}
