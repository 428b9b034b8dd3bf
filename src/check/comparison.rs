//! What comparing two runs finds.

use serde::Serialize;

use crate::value::Value;

/// How a run differs from an earlier one.
#[derive(Debug, Serialize)]
pub struct Comparison {
    /// The earlier run's config hash.
    pub old_hash: String,
    /// The later run's.
    pub new_hash: String,
    /// The spec keys and datasets that changed or, if none did, the engine.
    pub causes: Vec<String>,
    /// Rows that only one of the runs has.
    pub rows: Vec<String>,
    /// Cells that differ by more than their tolerance: choices and statuses, then the largest.
    pub moves: Vec<Move>,
    /// Unstable fits, whose scores and coefficients were not compared.
    pub unstable: Vec<String>,
}

/// A cell that differs.
#[derive(Debug, Serialize)]
pub struct Move {
    /// `summary`, `grid`, `tests`, `coefficients` or `predictions`.
    pub table: &'static str,
    /// The dataset, the model, and whatever else identifies the row.
    pub row: String,
    /// The column's name.
    pub column: String,
    /// The earlier value.
    pub old: Value,
    /// The later value.
    pub new: Value,
    /// The difference, relative as the tolerance is. `None` for a choice or a status.
    pub change: Option<f64>,
}

impl Comparison {
    /// Whether any number, choice or row differs beyond tolerance.
    pub fn has_drift(&self) -> bool {
        !self.moves.is_empty() || !self.rows.is_empty()
    }
}
