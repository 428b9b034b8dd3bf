//! The shipped experiments show what they claim, and match the published figures.

use serde_json::Value;

use crate::support::*;

fn run(project: &Project, name: &str, settings: &[&str]) -> Run {
    let spec = std::fs::read_to_string(repository(&format!("experiments/{name}.toml"))).unwrap();
    let settings: Vec<&str> = settings.iter().flat_map(|setting| ["--set", setting]).collect();
    project.run_with(
        &spec.replace("\"data/", &format!("\"{}/", repository("experiments/data").display())),
        &settings,
    )
}

fn published(study: &str) -> Value {
    read_json(repository("tests/data/published.json"))[study].take()
}

#[test]
fn each_knob_does_what_its_experiment_says() {
    let project = Project::new();
    let ordered = |name: &str, column: &str, pairs: &[(&str, &str)]| {
        let summary = run(&project, name, &[]).table("summary");
        for (lower, higher) in pairs {
            assert!(
                summary.only("model", lower).number(column) < summary.only("model", higher).number(column),
                "{name}: {lower}, {higher}"
            );
        }
    };
    ordered("logistic", "nonzero", &[("l1-fixed[C=0.03]", "l1"), ("l1", "l2")]);
    ordered("logistic", "test_log_loss", &[("l1", "l1-fixed[C=1000]"), ("l1", "l1-fixed[C=0.03]")]);
    ordered(
        "trees",
        "test_rmse",
        &[("pruned", "tree[max_depth=12]"), ("tree[max_depth=3]", "tree[max_depth=1]")],
    );
    ordered("neighbours", "test_rmse", &[("knn[k=10]", "knn[k=1]"), ("knn[k=10]", "knn[k=100]")]);
    ordered("network", "test_rmse", &[("decay", "plain"), ("dropout", "plain"), ("both", "plain")]);
    ordered(
        "bias-variance",
        "variance",
        &[("ols[degree=5]", "ols[degree=9]"), ("ridge[alpha=1]", "ridge[alpha=0.001]")],
    );
    ordered(
        "bias-variance",
        "squared_bias",
        &[("ols[degree=5]", "ols[degree=3]"), ("ridge[alpha=0.001]", "ridge[alpha=1]")],
    );
}

#[test]
fn shrinkage_subsampling_and_averaging_regularise_trees() {
    let summary = run(&Project::new(), "ensembles", &[]).table("summary");
    let rising = |column: &str, models: &[&str]| {
        let values: Vec<f64> =
            models.iter().map(|model| summary.only("model", model).number(column)).collect();
        assert!(values.is_sorted_by(|a, b| a < b), "{column} of {models:?}: {values:?}");
    };
    rising(
        "test_rmse",
        &["shrunk[subsample=0.5]", "shrunk[subsample=1]", "full[subsample=1]", "full[subsample=0.5]"],
    );
    rising("variance", &["forest", "bagging", "one-tree"]);
    rising("squared_bias", &["bagging", "forest"]);
}

#[test]
fn prostate() {
    let (project, figures) = (Project::new(), published("prostate"));
    let summary = run(&project, "prostate", &[]).table("summary");
    for (model, name) in [
        ("ols", "ls"),
        ("subset-best", "best_subset"),
        ("ridge", "ridge_ordinary_alpha24"),
        ("lasso", "lasso_alpha_0.2091"),
    ] {
        for (column, key) in [("test_mse", "test_mse"), ("test_mse_se", "test_se")] {
            assert_close(
                summary.only("model", model).number(column),
                figures["recomputed"][name][key].as_f64().unwrap(),
                1e-7,
            );
        }
    }
}

#[test]
fn hitters() {
    let (project, figures) = (Project::new(), published("hitters"));
    let shipped = run(&project, "hitters", &[]);
    for (model, name) in [
        ("bic", "best6"),
        ("seven[method=best]", "best7"),
        ("seven[method=forward]", "forward7"),
        ("seven[method=backward]", "backward7"),
    ] {
        let found: Vec<f64> = shipped.coefficients(model).into_iter().filter(|&b| b != 0.0).collect();
        let printed = figures["published"][name].as_object().unwrap();
        assert_eq!(found.len(), printed.len());
        found
            .iter()
            .zip(printed.values())
            .for_each(|(found, printed)| assert!((found - printed.as_f64().unwrap()).abs() < 1e-7));
    }
    assert_close(shipped.coefficients("ridge")[0], 407.356, 1e-5);
    assert_close(shipped.table("summary").only("model", "ridge").number("l2_norm"), 6.36061, 1e-5);
    for (rule, key, size) in [("cp", "cp", 10.0), ("adjusted_r2", "adjr2", 11.0)] {
        let other = run(&project, "hitters", &[&format!("cv.rule={rule}")]);
        assert_eq!(other.table("summary").only("model", "bic").number("size"), size);
        assert_all_close(
            &other.table("grid").only("model", "bic").numbers(rule),
            &numbers(&figures["recomputed"]["exhaustive"][key]),
            1e-10,
        );
    }
}

#[test]
fn zou_and_hasties_rankings() {
    let project = Project::new();
    let summary = run(&project, "zou-hastie", &[]).table("summary");
    for example in 1..=4 {
        let risk = |model: &str| {
            summary.only("dataset", format!("example{example}")).only("model", model).number("relative_risk")
        };
        assert!(risk("rescaled") < risk("lasso"), "example {example}");
        assert!(!(2..=3).contains(&example) || risk("ridge") < risk("rescaled"), "example {example}");
    }
}

#[test]
fn subsets_against_the_lasso() {
    let (project, figures) = (Project::new(), published("subset_vs_lasso"));
    let summary = run(
        &project,
        "subset-vs-lasso",
        &["dataset.sim.snr=[0.05, 0.714613, 6]", "dataset.sim.replicates=300"],
    )
    .table("summary");
    for point in [0, 5, 9].map(|index| &figures["recomputed"][index]) {
        let snr = point["snr"].as_f64().unwrap();
        for model in ["best", "forward", "lasso", "relaxed"] {
            let error = 1.0
                + snr
                    * summary
                        .only("dataset", format!("sim[snr={snr}]"))
                        .only("model", model)
                        .number("relative_risk");
            // Both sides are means of random draws: 200 there, 300 here.
            let se = point["rte_sd_per_rep"][model].as_f64().unwrap() * (1.0 / 200.0 + 1.0 / 300.0f64).sqrt();
            assert!(
                (error - point["rte"][model].as_f64().unwrap()).abs() < 3.0 * se,
                "{model} at {snr}: {error}"
            );
        }
    }
}

/// Each of the study's `figures` is within `allowed` of the model's coefficient.
#[track_caller]
fn assert_coefficients(run: &Run, model: &str, figures: &Value, allowed: f64) {
    let found = run.table("coefficients").only("model", model);
    for (term, expected) in figures.as_object().unwrap() {
        let estimate = found.only("term", term).number("estimate");
        assert!((estimate - expected.as_f64().unwrap()).abs() < allowed, "{term} is {estimate}");
    }
}

#[test]
fn ships() {
    let (project, figures) = (Project::new(), published("ships"));
    let run = run(&project, "ships", &[]);
    assert_coefficients(&run, "poisson", &figures["coefficients"], 1e-8);
    let deviance = 34.0 * run.table("summary").only("model", "poisson").number("train_poisson_deviance");
    assert_close(deviance, figures["deviance"].as_f64().unwrap(), 1e-9);
}

#[test]
fn rossi() {
    let (project, figures) = (Project::new(), published("rossi"));
    let run = run(&project, "rossi", &[]);
    assert_coefficients(&run, "cox", &figures["coefficients"], 1e-7);
}

#[test]
fn birth_weight() {
    let (project, figures) = (Project::new(), published("birth_weight"));
    let run = run(&project, "birth-weight", &[]);
    assert_coefficients(&run, "group", &figures["published"], 1e-4);
    assert_coefficients(&run, "group", &figures["recomputed"], 1e-7);
}

#[test]
fn concave_and_adaptive_penalties_recover_the_support() {
    let project = Project::new();
    let summary = run(&project, "support", &[]).table("summary");
    for (noise, model) in
        [1, 3].into_iter().flat_map(|noise| ["adaptive-lasso", "scad", "mcp"].map(|model| (noise, model)))
    {
        let of = |model: &str, column: &str| {
            summary.only("dataset", format!("sim[noise={noise}]")).only("model", model).number(column)
        };
        let se = of(model, "support_f1_se").hypot(of("lasso", "support_f1_se"));
        assert!(of(model, "support_f1") > of("lasso", "support_f1") + 3.0 * se, "{model} at {noise}");
    }
}
