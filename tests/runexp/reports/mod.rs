//! The comparisons, and the tables and figures that people read.

mod page;
mod standard_errors;
mod statistics;
mod tables;
mod verdicts;

use serde_json::Value;

use crate::support::*;

/// Those of tests/reference/comparisons.py.
const MODELS: &str =
    "[[model]]\npenalty = 'none'\n[[model]]\npenalty = 'l2'\nalpha = 2\n[[model]]\nkind = 'baseline'\n";
const FOLDS: &str = "[test]\nscheme = 'column'\ncolumn = 'fold'\n";

fn reference() -> Value {
    read_json(repository("tests/reference/comparisons.json"))
}

/// A project with the first `count` reference datasets, and their `[[dataset]]` tables.
fn with_datasets(count: usize) -> (Project, String) {
    let (project, reference) = (Project::new(), reference());
    let table = |index: usize| {
        project.write(&format!("d{index}.csv"), reference["datasets"][index].as_str().unwrap());
        format!("[[dataset]]\npath = 'd{index}.csv'\ntarget = 'y'\ncolumns = ['a', 'b', 'c']\n")
    };
    let tables = (0..count).map(table).collect();
    (project, tables)
}
