//! Inputs on which other tools go wrong, against answers from 200-digit arithmetic.

use std::fs;

use serde_json::Value;

use crate::support::*;
use crate::synthetic::population_sd;

fn keys(table: &Value) -> String {
    table.as_object().unwrap().iter().map(|(key, value)| format!("{key} = {value}\n")).collect()
}

fn check_case(name: &str) {
    let file = repository(&format!("tests/data/hard/{name}.csv"));
    let data = Table::parse(&fs::read_to_string(&file).unwrap());
    let has_folds = data.header.contains(&"fold".into());
    let case = read_json(file.with_extension("json"));
    for check in case["checks"].as_array().unwrap().iter().filter(|check| check["model"]["kind"].is_null()) {
        let (project, rtol) = (Project::new(), check["rtol"].as_f64().unwrap());
        let tables = [keys(&check["dataset"]), keys(&check["features"]), keys(&check["model"])];
        let spec = format!(
            "{}{}[features]\n{}[[model]]\nname = 'm'\n{}",
            dataset(&format!("hard/{name}.csv"), "y"),
            tables[0],
            tables[1],
            tables[2]
        );
        let run = project.run(&format!(
            "{spec}[report]\npaths = true\n[cv]\n{}",
            if has_folds { "scheme = 'column'\ncolumn = 'fold'" } else { "" }
        ));
        let (summary, coefs) = (run.table("summary"), run.coefficients("m"));
        for (key, expected) in check["expected"].as_object().unwrap() {
            println!("{name}: {key} of {}", check["model"]);
            let each = || expected.as_array().unwrap().iter().enumerate();
            let on_path = |k: usize, term: &str| {
                let row = run.table("paths").only("alpha", &check["model"]["alpha"][k]).only("term", term);
                row.numbers("estimate").first().copied().unwrap_or(0.0)
            };
            match key.as_str() {
                "coef" => assert_all_close(&coefs[1..], &numbers(expected), rtol),
                "intercept" => assert_close(coefs[0], expected.as_f64().unwrap(), rtol),
                "train_mse" => assert_close(summary.number("train_mse"), expected.as_f64().unwrap(), rtol),
                "fitted" => {
                    let printed =
                        project.runexp(&["predict", "spec", file.to_str().unwrap()]).expect(0, &[]).stdout;
                    assert_all_close(&Table::parse(&printed).numbers("prediction"), &numbers(expected), rtol);
                }
                "objective" => {
                    let size: f64 = data
                        .header
                        .iter()
                        .zip(&coefs[1..])
                        .map(|(column, b)| b.abs() * population_sd(&data.numbers(column)))
                        .sum();
                    assert_close(
                        summary.number("train_mse") / 2.0 + summary.number("alpha") * size,
                        expected.as_f64().unwrap(),
                        rtol,
                    );
                }
                "fold_mse" => each().for_each(|(fold, mse)| {
                    assert_close(run.table("folds").numbers("mse")[fold], mse.as_f64().unwrap(), rtol)
                }),
                "fold_coef" => each().for_each(|(fold, expected)| {
                    // A holdout that keeps its own fit shows the coefficients that CV used.
                    let cv =
                        format!("[cv]\nscheme = 'column'\ncolumn = 'fold'\nholdout = {fold}\nrefit = false");
                    let scratch = Project::new();
                    assert_all_close(
                        &scratch.run(&format!("{spec}{cv}")).coefficients("m")[1..],
                        &numbers(expected),
                        rtol,
                    );
                }),
                "path_coef" => each().for_each(|(k, expected)| {
                    let coefs: Vec<f64> =
                        data.header[..data.header.len() - 1].iter().map(|term| on_path(k, term)).collect();
                    assert_all_close(&coefs, &numbers(expected), rtol);
                }),
                "path_intercept" => each().for_each(|(k, expected)| {
                    assert_close(on_path(k, "(intercept)"), expected.as_f64().unwrap(), rtol)
                }),
                other => panic!("nothing checks `{other}`"),
            }
        }
    }
}

#[test]
fn duplicate_and_constant_columns() {
    check_case("duplicate_columns");
}

#[test]
fn huge_offsets() {
    check_case("offset_1e9");
}

#[test]
fn an_outlier_in_one_fold() {
    check_case("outlier_downdate");
}

#[test]
fn raw_powers() {
    check_case("poly_raw");
}

#[test]
fn a_term_that_the_strong_rule_would_discard() {
    check_case("strong_rule");
}

/// Cross-products cannot tell x1 from x2 here, yet the unscaled lasso needs their difference.
#[test]
fn an_unscaled_lasso_sees_past_an_outlier() {
    let least_squares =
        &read_json(repository("tests/data/hard/outlier_downdate.json"))["checks"][0]["expected"];
    for penalty in ["l1", "elasticnet"] {
        let rest = format!(
            "[features]\nscale = 'none'\n[[model]]\nname = 'm'\npenalty = '{penalty}'\nalpha = 1e-7\n[cv]\nscheme = 'column'\ncolumn = 'fold'"
        );
        let project = Project::new();
        let run = project.run(&(dataset("hard/outlier_downdate.csv", "y") + &rest));
        assert_all_close(&run.coefficients("m")[1..], &numbers(&least_squares["coef"]), 1e-5);
    }
}
