//! Writes a first spec for a data file.

mod dataset;
mod models;
mod page;
mod positive;
mod splits;

use std::path::Path;

use self::page::Page;
use self::splits::Splitting;
use crate::data::{Allowance, Survey, Task};
use crate::error::{Mistake, Result};
use crate::spec::{self, FileFormat, raw};

/// Two to test on, and two for each of two folds.
const FEWEST_ROWS: usize = 6;

/// A commented spec that runs as it is on `data`, which is read within `memory` bytes. A LIBSVM file
/// has no `target`.
pub fn first_spec(data: &Path, target: Option<&str>, format: &FileFormat, memory: usize) -> Result<String> {
    first_spec_as(None, data, target, format, memory)
}

/// The same for a given `task`, in place of the one that the target's values suggest.
pub fn first_spec_as(
    task: Option<Task>,
    data: &Path,
    target: Option<&str>,
    format: &FileFormat,
    memory: usize,
) -> Result<String> {
    let path = data.to_str().ok_or_else(|| {
        Mistake::new(format!("a spec cannot name {}, which is not UTF-8", data.display()), "rename the file")
    })?;
    let given = raw::Dataset { path: Some(path.into()), ..format.keys() };
    let survey = Survey::of(data, &spec::format(&given)?, target, task, Allowance(memory))?;
    if survey.rows < FEWEST_ROWS {
        let message = format!("{path} has only {} rows with a target", survey.rows);
        return Err(Mistake::new(message, format!("tuning and testing need at least {FEWEST_ROWS}")).into());
    }
    let mut page = Page::default();
    page.comment(
        "A first comparison, written by `runexp init`. Run it with `runexp FILE`, and edit it freely.",
    );
    dataset::write(&mut page, &given, &survey);
    let splitting = Splitting::new(&survey);
    models::write(&mut page, &survey, &splitting);
    splitting.write(&mut page, &survey);
    Ok(page.into_text())
}
