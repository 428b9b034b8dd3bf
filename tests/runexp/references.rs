//! Every model against the programs that define it. tests/reference/make.py wrote the values.

use rayon::prelude::*;
use serde_json::Value;

use crate::support::*;

/// An empty cell stands for null.
fn compare(found: Vec<&str>, expected: &Value, rtol: f64) -> Result<(), String> {
    let expected = expected.as_array().cloned().unwrap_or(vec![expected.clone()]);
    let largest = expected.iter().filter_map(Value::as_f64).fold(0.0, |a: f64, b| a.max(b.abs()));
    let agrees = |(found, expected): (&&str, &Value)| match expected {
        Value::Number(number) => {
            found.parse::<f64>().is_ok_and(|found| (found - number.as_f64().unwrap()).abs() <= rtol * largest)
        }
        Value::String(text) => found == text,
        other => *found == other.to_string().replace("null", ""),
    };
    match found.iter().zip(&expected).position(|pair| !agrees(pair)) {
        None if found.len() == expected.len() => Ok(()),
        None => Err(format!("{} values, not {}", found.len(), expected.len())),
        Some(at) => Err(format!("value {at} is {}, not {}", found[at], expected[at])),
    }
}

fn spec_of(case: &Value) -> String {
    let file = repository(case["file"].as_str().unwrap());
    let metrics = case.get("metrics").map_or(String::new(), |metrics| format!("metrics = {metrics}\n"));
    format!(
        "{metrics}[[dataset]]\npath = {file:?}\ntarget = {}\n{}",
        case["target"],
        case["spec"].as_str().unwrap()
    )
}

fn faults(case: &Value) -> Vec<String> {
    let (project, expected, rtol) = (Project::new(), &case["expected"], case["rtol"].as_f64().unwrap());
    let file = repository(case["file"].as_str().unwrap());
    let run = project.run_with(
        &spec_of(case),
        &["--set", &format!("report.splits={}", expected.get("test_rows").is_some())],
    );
    let mut outcomes = Vec::new();
    for (name, expected) in expected.as_object().unwrap() {
        let table = match name.as_str() {
            "predictions" => {
                let mut table = Table::parse(
                    &project.runexp(&["predict", "spec", file.to_str().unwrap()]).expect(0, &[]).stdout,
                );
                table.rows.truncate(20);
                table
            }
            "test_rows" => run.table("splits").only("role", "test"),
            name => run.table(name),
        };
        match (name.as_str(), expected) {
            ("coefficients", _) => {
                outcomes.push((name.clone(), compare(table.texts("estimate"), expected, rtol)))
            }
            (_, Value::Array(splits)) => outcomes.extend(splits.iter().enumerate().map(|(split, rows)| {
                (format!("split {split}"), compare(table.only("split", split).texts("row"), rows, 0.0))
            })),
            _ => outcomes.extend(expected.as_object().unwrap().iter().map(|(column, values)| {
                (format!("{name}.{column}"), compare(table.texts(column), values, rtol))
            })),
        }
    }
    outcomes
        .into_iter()
        .filter_map(|(what, outcome)| Some(format!("{}, {what}: {}", case["name"], outcome.err()?)))
        .collect()
}

fn assert_cases_match(file: &str, more_than: usize) {
    let values = read_json(repository(file));
    let cases = values["cases"].as_array().unwrap();
    let faults: Vec<String> = cases.par_iter().flat_map(faults).collect();
    assert!(cases.len() > more_than && faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_case_matches_its_source() {
    assert_cases_match("tests/reference/values.json", 100);
}

#[test]
fn every_loss_and_penalty_matches_its_source() {
    assert_cases_match("tests/reference/losses.json", 100);
}

#[test]
fn feature_steps_and_pls_match_their_sources() {
    assert_cases_match("tests/reference/steps.json", 50);
}

#[test]
fn the_ensembles_score_as_their_peers_do() {
    assert_cases_match("tests/reference/ensembles.json", 20);
}

#[test]
fn survival_curves_match_those_of_r() {
    let values = read_json(repository("tests/reference/survival_curves.json"));
    assert_eq!(values["cases"].as_array().unwrap().len(), 6);
    for case in values["cases"].as_array().unwrap() {
        let (project, file) = (Project::new(), repository(case["file"].as_str().unwrap()));
        project.run(&spec_of(case));
        let times: Vec<String> = numbers(&case["times"]).iter().map(f64::to_string).collect();
        let printed =
            project.runexp(&["predict", "spec", file.to_str().unwrap(), "--times", &times.join(",")]);
        let table = Table::parse(&printed.expect(0, &[]).stdout);
        for (row, expected) in case["survival"].as_array().unwrap().iter().enumerate() {
            let found: Vec<f64> = times.iter().map(|time| table.numbers(&format!("s_{time}"))[row]).collect();
            assert_all_close(&found, &numbers(expected), 1e-6);
        }
    }
}
