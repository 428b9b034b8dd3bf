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
    for check in case["checks"].as_array().unwrap() {
        let (project, rtol) = (Project::new(), check["rtol"].as_f64().unwrap_or(0.0));
        let tables = [keys(&check["dataset"]), keys(&check["features"]), keys(&check["model"])];
        let spec = format!(
            "{}{}[features]\n{}[[model]]\nname = 'm'\n{}",
            dataset(&format!("hard/{name}.csv"), "y"),
            tables[0],
            tables[1],
            tables[2]
        );
        let folds = match name {
            "loo_unseen_category" => "scheme = 'loo'",
            _ if has_folds => "scheme = 'column'\ncolumn = 'fold'",
            _ => "folds = 3",
        };
        let spec = if name == "loo_unseen_category" {
            spec.replace("[features]", "drop = ['fold']\n[features]")
        } else {
            spec
        };
        if !check["expected"]["behaviour"].is_null() {
            project
                .attempt(&format!("{spec}[cv]\nscheme = 'none'"))
                .expect(3, &["separation", "(not converged)"]);
            continue;
        }
        let metrics = if check["expected"]["fold_accuracy"].is_null() {
            ""
        } else {
            "metrics = ['accuracy', 'log_loss', 'auc']\n"
        };
        let run =
            project.run(&format!("{metrics}{spec}[report]\npaths = true\ntrain_curve = true\n[cv]\n{folds}"));
        let (summary, coefs) = (run.table("summary"), run.coefficients("m"));
        let out_of_fold = |column: &str| {
            let scratch = Project::new();
            let table = scratch
                .run(&format!("{spec}[report]\npredictions = true\n[cv]\nscheme = 'none'\n[test]\n{folds}"))
                .table("predictions");
            (0..data.rows.len()).map(|row| table.only("row", row).number(column)).collect::<Vec<f64>>()
        };
        let by_fold = |metric: &str, expected: &Value| {
            numbers(expected)
                .into_iter()
                .zip(run.table("folds").numbers(metric))
                .for_each(|(expected, found)| assert_close(found, expected, rtol))
        };
        let predict = |file: &str| {
            Table::parse(&project.runexp(&["predict", "spec", file]).expect(0, &[]).stdout)
                .numbers("prediction")
        };
        let leaves = || predict(file.to_str().unwrap());
        let threshold = || {
            read_json(run.folder.join("models/models.json"))["models"][0]["fit"]["tree"]["nodes"][0]["threshold"].as_f64().unwrap()
        };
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
                "fitted" => assert_all_close(&predict(file.to_str().unwrap()), &numbers(expected), rtol),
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
                "fold_mse" | "fold_accuracy" | "fold_auc" => by_fold(&key[5..], expected),
                "fold_log_loss_clipped" => {
                    by_fold("log_loss", expected);
                    assert!(run.warnings().contains(&"absent_class"));
                }
                "classes" => {
                    assert_eq!(&read_json(run.folder.join("report.json"))["data"][0]["classes"], expected)
                }
                "oof_proba" => {
                    for (k, class) in ["p_a", "p_b", "p_c", "p_d"].into_iter().enumerate() {
                        assert_all_close(
                            &out_of_fold(class),
                            &each().map(|(_, row)| numbers(row)[k]).collect::<Vec<_>>(),
                            rtol,
                        );
                    }
                }
                "oof_proba_1" => assert_all_close(&out_of_fold("p_1"), &numbers(expected), rtol),
                "oof_pred" => assert_all_close(&out_of_fold("prediction"), &numbers(expected), rtol),
                // No output has the distances; the probabilities show which rows were the neighbours.
                "kth_sq_distance" => {}
                "pooled_mse" | "pooled_r2" => assert_close(
                    summary.number(&key.replace("pooled", "cv")),
                    expected.as_f64().unwrap(),
                    rtol,
                ),
                "per_fold_r2" => assert!(run.table("folds").texts("r2").iter().all(|cell| cell.is_empty())),
                "threshold_at_least" => assert!(threshold() >= expected.as_f64().unwrap()),
                "threshold_below" => assert!(threshold() < expected.as_f64().unwrap()),
                "n_left" => assert_eq!(leaves().iter().filter(|&&y| y < 1e9).count(), *expected),
                "leaf_means_minus_1e9" => assert_all_close(
                    &[f64::min, f64::max].map(|end| leaves().into_iter().reduce(end).unwrap() - 1e9),
                    &numbers(expected),
                    rtol,
                ),
                "rss" => each().for_each(|(k, rss)| {
                    assert_close(
                        data.rows.len() as f64 * run.table("grid").numbers("train_mse")[k],
                        rss.as_f64().unwrap(),
                        rtol,
                    )
                }),
                "any_of_subsets" => each().for_each(|(k, subsets)| {
                    let terms = serde_json::json!(run.table("paths").only("size", k + 1).texts("term")[1..]);
                    assert!(subsets.as_array().unwrap().contains(&terms), "{terms}");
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

#[test]
fn a_class_that_a_fold_lacks() {
    check_case("class_absent");
}

#[test]
fn separable_classes() {
    check_case("separable");
}

#[test]
fn ties_among_neighbours() {
    check_case("knn_ties");
}

#[test]
fn splits_at_the_limit_of_precision() {
    check_case("tree_precision");
}

#[test]
fn a_category_that_occurs_once() {
    check_case("loo_unseen_category");
}

#[test]
fn a_huge_row_without_weight() {
    check_case("weights");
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
