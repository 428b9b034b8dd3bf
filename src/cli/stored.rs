//! The commands that work on stored runs. None of them fits anything.

use runexp::{Cleaning, Error, Predictor, Report, Result, Store, StoredRun, Style, TextTable, check};
use serde_json::json;

use super::args::{Common, Format, PredictArguments};
use super::console::{self, print, print_json};

fn open(reference: &str, store: &Store) -> Result<Report> {
    Report::open(&store.find(reference)?)
}

pub fn show(reference: &str, format: Format, store: &Store, common: &Common) -> Result<()> {
    let report = open(reference, store)?;
    match if common.json { Format::Json } else { format } {
        Format::Text => {
            console::warn(&report.warnings, common.quiet);
            print(report.render(Style::Text))
        }
        Format::Markdown => print(report.render(Style::Markdown)),
        Format::Latex => print(report.latex()),
        Format::Json => print_json(&report.summary),
        Format::Csv => {
            let mut bytes = Vec::new();
            report.summary.write_csv(&mut bytes).map_err(|cause| Error::Failed(cause.to_string()))?;
            print(bytes)
        }
    }
}

pub fn diff(old: &str, new: &str, store: &Store, common: &Common) -> Result<()> {
    let comparison = check::diff(&open(old, store)?, &open(new, store)?);
    if common.json {
        return print_json(&comparison);
    }
    let headline =
        if comparison.has_drift() { "The runs differ." } else { "No number, choice or row differs." };
    print(format!("{headline}\n{}", comparison.render(Style::Text)))
}

pub fn list(store: &Store, common: &Common) -> Result<()> {
    let runs = store.runs();
    if common.json {
        let document = |run: &StoredRun| json!({ "name": run.name, "hash": run.hash, "time": run.time, "folder": run.folder.to_string_lossy() });
        return print_json(&runs.iter().map(document).collect::<Vec<_>>());
    }
    if runs.is_empty() {
        return print(format!("There are no runs in {}.\n", store.root().display()));
    }
    let cells = |run: &StoredRun| {
        let time = run.time.split('.').next().unwrap_or_default().replace('T', " ");
        vec![run.name.clone(), run.hash.clone(), time, run.folder.display().to_string()]
    };
    let header = ["name", "hash", "time (UTC)", "folder"].map(String::from).into();
    print(
        TextTable { header, rows: runs.iter().map(cells).collect(), first_number: usize::MAX }
            .render(Style::Text),
    )
}

pub fn predict(arguments: PredictArguments, store: &Store, common: &Common) -> Result<()> {
    common.refuse_json("predict", "CSV")?;
    let PredictArguments { run, data, model, dataset, times, format } = arguments;
    let predictor =
        Predictor::open(&store.find(&run)?, dataset.as_deref(), model.as_deref())?.at_times(&times)?;
    let unfamiliar =
        predictor.predict_file(&data, &format.into(), common.memory_limit(), std::io::stdout())?;
    for values in unfamiliar.iter().filter(|_| !common.quiet) {
        let (label, outcome) = match (values.are_new, predictor.averages_new_levels()) {
            (false, _) => ("note", ""),
            _ if predictor.pools_new_levels(&values.column) => {
                ("warning", "; they are predicted as the pooled rare levels, `(other)`")
            }
            (true, true) => ("warning", "; they are predicted as an average level"),
            (true, false) => (
                "warning",
                "; this old model sets their terms to 0, so run its spec again to get an average level",
            ),
        };
        console::complain(label, &format!("{values}{outcome}"));
    }
    Ok(())
}

pub fn clean(store: &Store, common: &Common) -> Result<()> {
    let Cleaning { removed_bytes, left, .. } = store.clean()?;
    if common.json {
        let left: Vec<_> = left.iter().map(|path| path.to_string_lossy()).collect();
        return print_json(&json!({ "removed_bytes": removed_bytes, "left": left }));
    }
    let left = match &left[..] {
        [] => String::new(),
        [only] => format!("Left {}, which runexp may not have written.\n", console::shown(only)),
        [first, rest @ ..] => {
            format!(
                "Left {} and {} more, which runexp may not have written.\n",
                console::shown(first),
                rest.len()
            )
        }
    };
    print(format!("Removed {} of cached jobs.\n{left}", console::size(removed_bytes)))
}
