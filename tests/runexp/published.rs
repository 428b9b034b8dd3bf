//! Results from books, papers and NIST.

use std::fs;

use serde_json::Value;

use crate::support::*;

fn published(name: &str) -> Value {
    read_json(repository("tests/data/published.json"))[name].take()
}

#[test]
fn the_shipped_polynomial_experiment_gives_the_books_errors() {
    let project = Project::new();
    let spec = repository("experiments/polynomial.toml");
    let printed = project.runexp(&[spec.to_str().unwrap(), "--json"]).expect(0, &[]).json();
    let summary = Run { folder: project.path(printed["folder"].as_str().unwrap()), printed }.table("summary");
    assert!((summary.only("model", "l2-199").number("test_rmse") - 3.41186).abs() < 5e-6);
    assert!((summary.only("model", "l1-199").number("test_rmse") - 3.28044).abs() < 5e-6);
    assert_eq!(summary.only("model", "l1-199").number("nonzero"), 8.0);
    assert!(summary.only("model", "none-199").number("test_rmse") > 1000.0);
    assert_eq!(summary.only("unstable", true).texts("model"), ["none-199"]);
}

#[test]
fn prostate_matches_the_elements_of_statistical_learning() {
    let models = "[[model]]\nname = 'ls'\npenalty = 'none'\n\
        [[model]]\nname = 'lasso_alpha_0.2091'\npenalty = 'l1'\nalpha = 0.2091\n\
        [[model]]\nname = 'ridge_ordinary_alpha24'\npenalty = 'l2'\nalpha = 24\nfeatures = { scale = 'none' }\n\
        [test]\nscheme = 'column'\ncolumn = 'train'\nholdout = false";
    let project = Project::new();
    let run = project.run(&(dataset("prostate.csv", "lpsa") + models));
    for model in ["ls", "lasso_alpha_0.2091", "ridge_ordinary_alpha24"] {
        let (expected, summary) =
            (&published("prostate")["recomputed"][model], run.table("summary").only("model", model));
        assert_all_close(&run.coefficients(model), &numbers(&expected["coef"]), 1e-7);
        assert_close(summary.number("test_mse"), expected["test_mse"].as_f64().unwrap(), 1e-7);
        assert_close(summary.number("test_mse_se"), expected["test_se"].as_f64().unwrap(), 1e-7);
    }
}

#[test]
fn auto_matches_the_leave_one_out_errors_of_islp() {
    let rest = "columns = ['horsepower']\n[[model]]\npenalty = 'none'\nfeatures.degree = { from = 1, to = 5 }\neach = ['degree']\n";
    let expected = numbers(&published("auto")["recomputed"]);
    let project = Project::new();
    let as_cv = project.run(&format!("{}{rest}[cv]\nscheme = 'loo'", dataset("auto.csv", "mpg")));
    assert_all_close(&as_cv.table("summary").numbers("cv_mse"), &expected, 1e-10);
    let as_test = project
        .run_with(&format!("{}{rest}[test]\nscheme = 'loo'", dataset("auto.csv", "mpg")), &["--no-cache"]);
    assert_all_close(&as_test.table("summary").numbers("test_mse"), &expected, 1e-10);
}

#[test]
fn the_diabetes_path_passes_through_the_knots_of_lars() {
    let expected = &published("diabetes")["recomputed"];
    let mut alphas = numbers(&expected["knots_sklearn_alpha_standardised"]);
    alphas.push(0.0);
    let project = Project::new();
    let run = project.run(&format!(
        "{}[[model]]\npenalty = 'l1'\nalpha = {alphas:?}\neach = ['alpha']",
        dataset("diabetes.csv", "target")
    ));
    let data = Table::parse(&fs::read_to_string(repository("experiments/data/diabetes.csv")).unwrap());
    let (summary, knots) = (run.table("summary"), expected["coef_at_knots"].as_array().unwrap());
    assert_eq!(summary.rows.len(), knots.len());
    let sds: Vec<f64> = data.header[..10]
        .iter()
        .map(|column| crate::synthetic::population_sd(&data.numbers(column)))
        .collect();
    for (model, knot) in summary.texts("model").into_iter().zip(knots) {
        let coefs = run.coefficients(model);
        for ((b, expected), sd) in coefs[1..].iter().zip(numbers(knot)).zip(&sds) {
            assert!((b - expected).abs() * sd < 1e-8, "{model}: {b} is not {expected}");
        }
    }
}

#[test]
fn least_squares_has_nists_digits() {
    let project = Project::new();
    for (name, case) in published("nist").as_object().unwrap() {
        let model = format!(
            "[[model]]\npenalty = 'none'\nintercept = {}\nfeatures.degree = {}\n",
            case["intercept"], case["degree"]
        );
        for cv in ["scheme = 'none'", "folds = 5"] {
            let run = project.run(&format!("{}{model}[cv]\n{cv}", dataset(&format!("nist_{name}.csv"), "y")));
            let coefs = &run.coefficients("ols")[usize::from(case["intercept"] == false)..];
            let errors = coefs
                .iter()
                .zip(numbers(&case["certified"]))
                .map(|(b, certified)| (b / certified - 1.0).abs());
            let digits = -errors.fold(0.0, f64::max).log10();
            let needed = (case["digits_of_exact_solve_on_f64_input"].as_f64().unwrap() - 1.0).min(13.0);
            assert!(digits >= needed, "{name} has {digits} digits, not {needed}");
        }
    }
}
