//! Decides what a table's columns hold and are for. `survey` finds the leaks that `init` guards against.

pub mod codes;
pub mod coding;
pub mod gaps;
pub mod notes;
pub mod response;
pub mod roles;
pub mod suitability;
pub mod survey;
pub mod target;
pub mod totals;
pub mod typing;
