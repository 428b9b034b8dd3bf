//! What a run found, as plain values, and the rules that choose among candidates.

mod criteria;
mod effects;
mod outcome;
mod selection;
mod warnings;

pub use self::criteria::{Target, apply_criterion};
pub use self::effects::trace_effects;
pub use self::outcome::{Choice, ModelResult, Recovery, TruthScores, Tuning};
pub use self::selection::{Entry, Ranking, Rule, finer_values};
pub use self::warnings::{Warning, WarningKind, data_warnings, model_warnings};
