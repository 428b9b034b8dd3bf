//! comparisons.csv and ranks.csv, against SciPy.

use super::{FOLDS, MODELS, reference, with_datasets};
use crate::support::*;

#[test]
fn paired_tests_match_scipy() {
    let (project, data) = with_datasets(1);
    let cases = [
        ("folds", "mse", FOLDS.to_owned(), "Nadeau-Bengio corrected t"),
        ("holdout", "mse", format!("{FOLDS}holdout = 0"), "paired t over test rows"),
        ("loo_mae", "mae", "[test]\nscheme = 'loo'".into(), "paired t over test rows"),
    ];
    for (case, metric, test, method) in cases {
        let run = project.run(&format!("{data}{MODELS}{test}"));
        let pairs = run.table("comparisons").only("metric", metric);
        assert_eq!(pairs.texts("model_a"), ["ols", "ols", "ridge"]);
        assert_eq!(pairs.texts("model_b"), ["ridge", "baseline", "baseline"]);
        assert_eq!(pairs.texts("method"), [method; 3]);
        for (column, expected) in reference()[case].as_object().unwrap() {
            pairs
                .numbers(column)
                .iter()
                .zip(numbers(expected))
                .for_each(|(&found, wanted)| assert_close(found, wanted, 1e-8));
        }
        assert_eq!(read_json(run.folder.join("report.json"))["comparisons"].as_array().unwrap().len(), 9);
    }
}

#[test]
fn replicates_get_a_plain_paired_test() {
    let data = "[[dataset]]\ngenerator = 'linear'\ncoefficients = [1, 0, 2]\nrows = 30\nreplicates = 10\n";
    let project = Project::new();
    let run = project.run(&format!("{data}{MODELS}"));
    let [ols, ridge] = ["ols", "ridge"].map(|model| run.table("tests").only("model", model).numbers("mse"));
    let differences: Vec<f64> = ols.iter().zip(ridge).map(|(a, b)| a - b).collect();
    let (pair, se) = (
        run.table("comparisons").only("metric", "mse").only("model_b", "ridge"),
        sample_sd(&differences) / 10_f64.sqrt(),
    );
    assert_eq!(pair.texts("method"), ["paired t over replicates"]);
    assert_close(pair.number("se"), se, 1e-10);
    assert_close(
        pair.number("low"),
        mean(&differences) - reference()["critical_at_9"].as_f64().unwrap() * se,
        1e-9,
    );
}

#[test]
fn mean_ranks_and_friedmans_test_match_scipy_with_ties() {
    let (project, data) = with_datasets(4);
    let run = project.run(&format!("{data}{MODELS}[[model]]\npenalty = 'none'\n{FOLDS}"));
    let (ranks, expected) = (run.table("ranks").only("metric", "mse"), &reference()["friedman"]);
    assert_eq!(ranks.numbers("mean_rank"), numbers(&expected["mean_rank"]));
    for column in ["statistic", "p_value"] {
        assert_close(ranks.numbers(column)[0], expected[column].as_f64().unwrap(), 1e-10);
    }
    project.runexp(&["show", "spec"]).expect(0, &["Mean rank by test_mse over 4 datasets", "Friedman"]);
    let twins = run.table("comparisons").only("model_a", "ols").only("model_b", "ols-2");
    assert_eq!((twins.numbers("high"), twins.numbers("p_adjusted")), (vec![0.0; 12], vec![1.0; 12]));
}

#[test]
fn what_cannot_be_tested_is_left_empty() {
    let (project, data) = with_datasets(1);
    let untested = project.run(&format!("{data}{MODELS}")).table("comparisons");
    let header = "dataset,metric,model_a,model_b,difference,se,low,high,p_value,p_adjusted,method,p_best";
    assert_eq!((untested.header.join(","), untested.rows.len()), (header.into(), 0));

    let run = project.run(&format!("metrics = ['max_error']\n{data}{MODELS}{FOLDS}holdout = 0"));
    let (pair, scores) =
        (run.table("comparisons").only("model_b", "ridge"), run.table("summary").numbers("test_max_error"));
    assert_eq!(pair.number("difference"), scores[0] - scores[1]);
    assert_eq!(pair.rows[0][5..], ["", "", "", "", "", "difference only", ""]);

    let failing = "[[model]]\npenalty = 'l1'\nalpha = 1e-4\nmax_iter = 1\nfeatures = { degree = 4 }\n";
    project
        .attempt(&format!("name = 'failed'\n{data}{MODELS}{failing}{FOLDS}"))
        .expect(3, &["lasso (not converged)"]);
    let folder = project.runexp(&["spec.toml", "--json"]).json()["folder"].as_str().unwrap().to_owned();
    let pairs = Table::parse(&project.read(&format!("{folder}/comparisons.csv"))).only("metric", "mse");
    assert_eq!(pairs.only("model_a", "ols").only("model_b", "lasso").rows[0][4..10], [""; 6]);
    // The failed model's pairs do not count in Holm's adjustment.
    let adjusted = reference()["folds"]["p_adjusted"][0].as_f64().unwrap();
    assert_close(pairs.only("model_b", "ridge").number("p_adjusted"), adjusted, 1e-8);
}

#[test]
fn many_models_are_compared_only_with_the_best() {
    let (project, data) = with_datasets(1);
    let run = project.run(&format!(
        "{data}[[model]]\npenalty = 'l2'\nalpha = {{ from = 1, to = 40 }}\neach = ['alpha']\n{FOLDS}"
    ));
    let pairs = run.table("comparisons").only("metric", "mse");
    assert_eq!(pairs.only("model_a", pairs.texts("model_a")[0]).rows.len(), 39);
    assert!(pairs.rows.len() == 39 && pairs.numbers("difference").iter().all(|&difference| difference < 0.0));
}
