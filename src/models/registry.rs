//! Turns the list of families into the two enums that name them.

use std::sync::LazyLock;

use schemars::SchemaGenerator;

use super::{FEATURE_PARAMETERS, Keys, Kind};
use crate::keys::Parameter;

pub(super) type Unreadable = serde_path_to_error::Error<toml::de::Error>;

macro_rules! families {
    ($($kind:ident: $keys:ty $(, $fitted:ident($model:ty))?;)*) => {
        crate::keys::words! { Kind { $($kind),* } }

        impl Kind {
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            /// Reads the keys of a `[[model]]` that are its kind's own.
            pub fn read(self, own: toml::Table) -> Result<Box<dyn Keys>, registry::Unreadable> {
                Ok(match self {
                    $(Self::$kind => Box::new(serde_path_to_error::deserialize::<_, $keys>(own)?),)*
                })
            }

            fn schema(self, generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                match self {
                    $(Self::$kind => <$keys as schemars::JsonSchema>::json_schema(generator),)*
                }
            }
        }

        /// A fitted model, without its feature expansion.
        #[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Fitted {
            $($($fitted($model),)?)*
        }

        impl Fitted {
            pub fn model(&self) -> &dyn Predict {
                match self {
                    $($(Self::$fitted(fit) => fit,)?)*
                }
            }
        }
    };
}
pub(super) use families;

impl Default for Kind {
    fn default() -> Self {
        Self::ALL[0]
    }
}

impl Kind {
    /// Its keys, with none of them given.
    pub fn blank(self) -> Box<dyn Keys> {
        self.read(toml::Table::new()).expect("every key is optional")
    }

    /// Its own keys, each with its JSON Schema.
    pub fn properties(self, generator: &mut SchemaGenerator) -> Vec<(String, serde_json::Value)> {
        let (schema, keys) = (self.schema(generator), self.blank());
        let all = schema.get("properties").and_then(|properties| properties.as_object());
        all.cloned().into_iter().flatten().filter(|(key, _)| keys.takes(key)).collect()
    }
}

/// Every key that takes a grid, in the order of the reports' columns. Where kinds share one, the
/// first stands for them all.
pub fn parameters() -> &'static [&'static Parameter] {
    static ALL: LazyLock<Vec<&Parameter>> = LazyLock::new(|| {
        let mut all: Vec<&Parameter> = FEATURE_PARAMETERS.iter().collect();
        for parameter in Kind::ALL.iter().flat_map(|kind| kind.blank().parameters()) {
            if all.iter().all(|known| known.key() != parameter.key()) {
                all.push(parameter);
            }
        }
        all
    });
    &ALL
}

pub fn parameter_keys() -> impl Iterator<Item = &'static str> + Clone {
    parameters().iter().map(|parameter| parameter.key())
}
