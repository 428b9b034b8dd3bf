//! Baselines, and what has changed between two runs.

mod baseline;
mod causes;
mod compare;
mod comparison;
mod render;

pub use self::baseline::{accept, accepted_specs, check, ensure_owner};
pub use self::compare::diff;
pub use self::comparison::{Comparison, Move};
pub use self::render::{Verdict, junit};
