//! Decides the task, and a classification's classes.

use super::typing::too_varied;
use crate::data::dataset::LARGEST_TARGET;
use crate::data::{Classes, FileSource, Label, Task};
use crate::error::{Mistake, excerpt};

/// The task that a target of numbers implies.
pub fn task_of_numbers(targets: impl Iterator<Item = f64> + Clone) -> Task {
    let takes_only = |pair: [f64; 2]| targets.clone().all(|y| pair.contains(&y));
    if takes_only([0.0, 1.0]) || takes_only([-1.0, 1.0]) { Task::Classification } else { Task::Regression }
}

pub fn check_regression(source: &FileSource, mut targets: impl Iterator<Item = f64>) -> Result<(), Mistake> {
    if source.positive_class.is_some() {
        let remedy = "remove it, or set `task = \"classification\"`";
        return Err(
            Mistake::new("`positive_class` has no effect in a regression", remedy).at("positive_class")
        );
    }
    if targets.any(|y| y.abs() > LARGEST_TARGET) {
        let message = format!("the target has values beyond {LARGEST_TARGET:e}");
        return Err(Mistake::new(message, "express it in larger units").at("target"));
    }
    Ok(())
}

/// `levels` are the target's distinct values over `rows` rows.
pub fn classes(
    source: &FileSource,
    name: &str,
    levels: Vec<Label>,
    spellings: Vec<String>,
    rows: usize,
) -> Result<Classes, Mistake> {
    let name = excerpt(name);
    let key = if source.task.is_some() { "task" } else { "target" };
    let is_fraction = |level: &Label| matches!(level, Label::Number(value) if value.fract() != 0.0);
    let are_numbers = levels.iter().all(|level| matches!(level, Label::Number(_)));
    if are_numbers
        && (levels.iter().any(is_fraction) && 2 * levels.len() > rows || too_varied(levels.len(), rows))
    {
        return Err(Mistake::new(
            format!("`{name}` is continuous, with {} different values, so it has no classes", levels.len()),
            "set `task = \"regression\"`, or label the classes with text or a few numbers",
        )
        .at(key));
    }
    if let [only] = &levels[..] {
        return Err(Mistake::new(
            format!("`{name}` has a single class, `{}`", excerpt(&only.to_string())),
            "a classification needs rows of at least two; check `target`, `task` and the dropped rows",
        )
        .at(key));
    }
    let positive = match &source.positive_class {
        None => levels.len() - 1,
        Some(wanted) => wanted.position_in(&levels).ok_or_else(|| {
            let known: Vec<String> = levels.iter().map(Label::to_string).collect();
            Mistake::unknown("class", &wanted.to_string(), known.iter().map(String::as_str))
                .at("positive_class")
        })?,
    };
    Ok(Classes { levels, spellings, positive })
}
