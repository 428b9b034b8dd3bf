//! `runexp plan`.

use runexp::{Outline, Result, Store, Style, TextTable, printable};
use serde_json::json;

use super::args::{Common, Specs};
use super::console;
use super::specs::{Output, for_each, plan_of};
use super::status::Status;

pub fn plan(specs: &Specs, store: &Store, common: &Common) -> Result<Status> {
    for_each(specs, common, |experiment| {
        let outline =
            plan_of(experiment, common)?.outline((!specs.no_cache).then(|| store.cache()).as_ref())?;
        Ok(Output { text: outline_text(&outline), json: json!(outline), status: Status::Success })
    })
}

fn outline_text(outline: &Outline) -> String {
    let table = |header: &[&str], rows: Vec<(&String, Vec<usize>)>| {
        let rows = rows.into_iter().map(|(name, counts)| {
            [name.clone()].into_iter().chain(counts.iter().map(usize::to_string)).collect()
        });
        TextTable {
            header: header.iter().map(|&title| title.into()).collect(),
            rows: rows.collect(),
            first_number: 1,
        }
        .render(Style::Text)
    };
    let datasets = outline
        .datasets
        .iter()
        .map(|data| (&data.name, vec![data.rows, data.columns, data.terms, data.cv_folds, data.test_splits]));
    let models = outline.models.iter().map(|model| (&model.name, vec![model.candidates]));
    format!(
        "{}, hash {}\n\n{}\n{}\n{} candidates in {} jobs, {} cached; about {} of memory\n",
        printable(&outline.name),
        outline.hash,
        table(&["dataset", "rows", "columns", "expanded", "cv folds", "test splits"], datasets.collect()),
        table(&["model", "candidates"], models.collect()),
        outline.candidates,
        outline.jobs,
        outline.cached,
        console::size(outline.memory_bytes as u64),
    )
}
