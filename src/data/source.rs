//! What a spec says about a data file.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Format, Label, OffsetKind, Task};

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Missing {
    /// Stop, and name the cell.
    #[default]
    Error,
    /// Drop the rows that lack a value.
    Drop,
    /// Use the training rows' median or mode, and drop the rows without a target.
    Impute,
    /// Make a category's gaps a level. Give a number's the median, and mark them in a 0/1 term.
    Indicate,
}

impl Missing {
    /// Whether rows that lack a feature stay.
    pub fn keeps_gaps(self) -> bool {
        matches!(self, Self::Impute | Self::Indicate)
    }
}

#[derive(Clone, Debug)]
pub enum ColumnChoice {
    Only(Vec<String>),
    AllBut(Vec<String>),
}

#[derive(Clone, Debug)]
pub struct FileSource {
    pub path: PathBuf,
    pub format: Format,
    /// `None` for LIBSVM.
    pub target: Option<String>,
    pub columns: ColumnChoice,
    pub task: Option<Task>,
    pub positive_class: Option<Label>,
    pub categorical: Vec<String>,
    pub dates: Vec<String>,
    pub missing: Missing,
    pub weights: Option<String>,
    pub offset: Option<(OffsetKind, String)>,
    pub event: Option<String>,
    pub event_value: Option<Label>,
}

/// A column that the splits refer to, and the table and key of the spec that name it.
#[derive(Clone, Copy)]
pub struct SplitColumn<'a> {
    pub table: &'static str,
    pub key: &'static str,
    pub name: &'a str,
}
