//! Writes a first spec for a data file.

mod dataset;
mod effort;
mod models;
mod page;
mod positive;
mod splits;

use std::path::Path;

use self::page::Page;
pub use crate::data::Companion;
use crate::data::{Allowance, Label, Survey, TargetShape, Task};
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
    if task == Some(Task::Survival) {
        return Err(Mistake::new("survival data needs its column of events", "name it with --event").into());
    }
    write(task, None, data, target, format, memory)
}

/// The same for a target that has a column of events or of exposures beside it.
pub fn first_spec_with(
    companion: Companion<'_>,
    data: &Path,
    target: Option<&str>,
    format: &FileFormat,
    memory: usize,
) -> Result<String> {
    let task = if let Companion::Event { .. } = companion { Task::Survival } else { Task::Regression };
    write(Some(task), Some(companion), data, target, format, memory)
}

fn write(
    task: Option<Task>,
    companion: Option<Companion<'_>>,
    data: &Path,
    target: Option<&str>,
    format: &FileFormat,
    memory: usize,
) -> Result<String> {
    let path = data.to_str().ok_or_else(|| {
        Mistake::new(format!("a spec cannot name {}, which is not UTF-8", data.display()), "rename the file")
    })?;
    let event_value =
        if let Some(Companion::Event { value, .. }) = companion { value.map(Label::read) } else { None };
    let given = raw::Dataset { path: Some(path.into()), event_value, ..format.keys() };
    let survey = Survey::of(data, &spec::format(&given)?, target, task, companion, Allowance(memory))?;
    if survey.rows < FEWEST_ROWS {
        let message = format!("{path} has only {} rows with a target", survey.rows);
        return Err(Mistake::new(message, format!("tuning and testing need at least {FEWEST_ROWS}")).into());
    }
    if matches!(companion, Some(Companion::Exposure(_))) && survey.shape == TargetShape::Signed {
        return Err(Mistake::new(
            "a target with an exposure cannot be negative",
            "mend those rows, or go without --exposure",
        )
        .into());
    }
    let mut page = Page::default();
    page.comment(
        "A first comparison, written by `runexp init`. Run it with `runexp FILE`, and edit it freely.",
    );
    models::write_metrics(&mut page, &survey);
    dataset::write(&mut page, &given, &survey);
    let (splitting, models) = effort::choose(&survey)?;
    models.iter().for_each(|model| page.append(model));
    splitting.write(&mut page, &survey);
    Ok(page.into_text())
}
