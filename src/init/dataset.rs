//! The `[[dataset]]` of a first spec.

use std::path::Path;

use super::page::Page;
use super::positive::positive_class;
use crate::data::{STDIN, Survey};
use crate::error::{excerpt, list};
use crate::spec::raw;

const MOST_REASONS: usize = 30;

/// `given` has the path and the keys that say how to read the file.
pub fn write(page: &mut Page, given: &raw::Dataset, survey: &Survey) {
    page.table("[[dataset]]");
    let sparse = survey.sparse_entries.map(|entries| format!(", with {entries} values that are not 0"));
    page.comment(format!(
        "{} rows and {} features{}.",
        survey.rows,
        survey.features.len(),
        sparse.unwrap_or_default()
    ));
    if given.path.as_deref() == Some(STDIN) {
        page.comment(
            "The data comes from standard input: run this as `runexp FILE < DATA`, or give its path.",
        );
    } else if given.path.as_ref().is_some_and(|path| Path::new(path).is_relative()) {
        page.comment(
            "The path is relative to this file: save it in the folder where `init` ran, or adjust it.",
        );
    }
    let texts = [
        ("path", &given.path),
        ("sheet", &given.sheet),
        ("delimiter", &given.delimiter),
        ("decimal", &given.decimal),
        ("encoding", &given.encoding),
        ("target", &survey.target),
    ];
    for (key, text) in texts {
        text.iter().for_each(|text| page.text(key, text));
    }
    given.skip_rows.iter().for_each(|rows| page.key("skip_rows", rows));
    given.header.iter().for_each(|header| page.key("header", header));
    task(page, survey);
    given.event_value.iter().for_each(|value| page.text("event_value", &value.to_string()));
    columns(page, survey);
    missing(page, survey);
}

fn task(page: &mut Page, survey: &Survey) {
    if let Some((key, column)) = &survey.companion {
        page.text(key, column);
        return page.text("task", if *key == "event" { "survival" } else { "regression" });
    }
    if let Some([time, status]) =
        survey.survival_hint.as_ref().map(|pair| pair.each_ref().map(|name| excerpt(name)))
    {
        page.comment(format!(
            "`{time}` and `{status}` look like survival data, in which some times are cut short. If so, these models would mislead: run `init` with --target {time} --event {status}, and with --event-value unless 1 is an event and 0 a censored time."
        ));
    }
    let classes: Vec<String> = survey.classes.iter().map(|(class, _)| class.to_string()).collect();
    page.comment(match (classes.len(), survey.possible_classes) {
        (0, None) => "The target is a number.".into(),
        (0, Some(count)) => format!(
            "The target takes only {count} whole values. If they name classes, run `init` with --task classification."
        ),
        (count, _) => format!("The target has {count} classes: {}.", list(&classes)),
    });
    page.text("task", if classes.is_empty() { "regression" } else { "classification" });
    if let Some(two) = survey.classes.as_array() {
        page.comment(
            "The coefficients and `f1` are about this class: a guess by its name, or else the rarer.",
        );
        page.text("positive_class", &positive_class(two).to_string());
    }
}

fn columns(page: &mut Page, survey: &Survey) {
    for (name, reason) in survey.unfit.iter().take(MOST_REASONS) {
        page.comment(format!("`{}` {reason}.", excerpt(name)));
    }
    if survey.unfit.len() > MOST_REASONS {
        page.comment(format!("{} more are left out for such reasons.", survey.unfit.len() - MOST_REASONS));
    }
    if survey.has_nameless {
        let names = survey.features.iter().map(|feature| &feature.name);
        page.list("columns", names.filter(|&name| survey.dependence.column() != Some(name)));
    } else if !survey.unfit.is_empty() {
        page.list("drop", survey.unfit.iter().map(|(name, _)| name));
    }
    let ids: Vec<&String> =
        survey.features.iter().filter(|feature| feature.is_coded).map(|feature| &feature.name).collect();
    if !ids.is_empty() {
        page.comment("These numbers are codes, not amounts.");
        page.list("categorical", ids.into_iter());
    }
    let dates = || {
        survey.features.iter().filter(|feature| !feature.date_parts.is_empty()).map(|feature| &feature.name)
    };
    if dates().next().is_some() {
        page.comment(
            "Each gives its time, month, weekday and hour. Drop any that is not known before the target is.",
        );
        page.list("dates", dates());
    }
}

fn missing(page: &mut Page, survey: &Survey) {
    let gappy: Vec<&str> = survey
        .features
        .iter()
        .filter(|feature| feature.has_gaps)
        .map(|feature| feature.name.as_str())
        .collect();
    let lacking = survey.companion.as_ref().map_or("target".into(), |(key, _)| format!("target or no {key}"));
    match survey.rows_without_target {
        0 => {}
        1 => page.comment(format!("One more row has no {lacking}, and is left out.")),
        rows => page.comment(format!("{rows} more rows have no {lacking}, and are left out.")),
    }
    if survey.rows_without_split > 0 {
        page.comment(format!(
            "The rows that lack the column which [test] goes by are left out: {}.",
            survey.rows_without_split
        ));
    }
    if !gappy.is_empty() {
        page.comment(format!(
            "Gaps in {} may mean something, so they get a term of their own. In numbers they are also filled with the training rows' median. Trees route them themselves.",
            list(&gappy)
        ));
        page.text("missing", "indicate");
    } else if survey.rows_without_target + survey.rows_without_split > 0 {
        page.text("missing", "drop");
    }
}
