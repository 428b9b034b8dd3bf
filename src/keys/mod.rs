//! What the keys of a spec are made of: grids, choices, hyper-parameters and their checks. Both `spec`
//! and the model families declare their tables with these.

mod choices;
mod grid;
mod parameter;
mod rules;

pub use self::choices::{Choices, chosen};
pub use self::grid::{Axes, Domain, Grid, Number, Params, cross, labelled};
pub use self::parameter::{Parameter, Role};
pub use self::rules::{all_used, count, either, number, spelling};

/// Declares a table whose keys are all optional and are left out when absent.
macro_rules! table {
    ($(#[$doc:meta])* $name:ident { $($(#[$key_doc:meta])* $key:ident: $kind:ty,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
        #[serde(deny_unknown_fields, expecting = "a table")]
        pub struct $name {
            $($(#[$key_doc])* #[serde(skip_serializing_if = "Option::is_none")] pub $key: Option<$kind>,)*
        }
    };
}
pub(crate) use table;

/// Declares the words that a key may take.
macro_rules! words {
    ($($(#[$extra:meta])* $name:ident { $($(#[$word_extra:meta])* $word:ident),* })*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
        #[serde(rename_all = "snake_case")]
        $(#[$extra])*
        pub enum $name { $($(#[$word_extra])* $word),* }
    )*};
}
pub(crate) use words;
