//! The result folder, and the commands that read it.

use std::fs;

use crate::support::*;
use crate::synthetic::Data;

const EVERYTHING: &str =
    "[test]\nfolds = 3\n[report]\npredictions = true\npaths = true\nsplits = true\ntrain_curve = true\n";

#[test]
fn the_files_have_their_stated_columns() {
    let project = Project::with_data(Data::draw(0, 30, 2, 0.0).csv());
    let run = project.run(&format!(
        "metrics = ['mae']\n{DATA}[[model]]\npenalty = 'elasticnet'\nalpha = [1, 0.1]\n{EVERYTHING}"
    ));
    let expected = [
        (
            "summary",
            1,
            "dataset,model,degree,alpha,l1_ratio,train_mae,cv_mae,cv_mae_se,test_mae,test_mae_se,nonzero,l1_norm,l2_norm,converged,unstable",
        ),
        (
            "grid",
            2,
            "dataset,model,degree,alpha,l1_ratio,train_mae,cv_mae,cv_mae_se,nonzero,gap,converged,selected,unstable",
        ),
        ("folds", 20, "dataset,model,degree,alpha,l1_ratio,fold,mae"),
        ("tests", 3, "dataset,model,split,degree,alpha,l1_ratio,mae,nonzero"),
        ("coefficients", 3, "dataset,model,class,term,estimate"),
        ("paths", 6, "dataset,model,degree,alpha,l1_ratio,class,term,estimate"),
        ("splits", 90, "dataset,split,row,role"),
        ("predictions", 30, "dataset,model,split,row,prediction"),
    ];
    for (name, rows, header) in expected {
        assert_eq!((run.table(name).header.join(","), run.table(name).rows.len()), (header.into(), rows));
    }
    let (summary, coefs) = (run.table("summary"), run.coefficients("elasticnet"));
    assert_close(summary.number("l1_norm"), coefs[1].abs() + coefs[2].abs(), 1e-14);
    assert_close(summary.number("l2_norm"), coefs[1].hypot(coefs[2]), 1e-14);
    assert_close(
        run.table("grid").only("selected", true).number("train_mae"),
        summary.number("train_mae"),
        1e-12,
    );
    let report = read_json(run.folder.join("report.json"));
    assert_eq!((&report["format_version"], &report["hash"]), (&2.into(), &run.printed["hash"]));
    assert_eq!(report["summary"][0]["cv_mae"], summary.number("cv_mae"));
    // The resolved spec is itself a spec, with the same meaning.
    assert_eq!(project.hash(&fs::read_to_string(run.folder.join("spec.toml")).unwrap()), report["hash"]);
}

#[test]
fn the_bytes_do_not_depend_on_threads_or_on_other_models() {
    let models = [
        "penalty = 'l1'\nrefine = 1",
        "penalty = 'l2'",
        "penalty = 'none'",
        "penalty = 'elasticnet'\nl1_ratio = 0.05",
    ]
    .map(|keys| format!("[[model]]\n{keys}\n"));
    for (rows, width, degrees) in [(20_000, 4, "[1, 3]"), (50, 400, "1")] {
        let project = Project::with_data(Data::draw(1, rows, width, 0.5).csv());
        let spec = |models: &[String]| {
            format!(
                "{DATA}[features]\ndegree = {degrees}\n{}[cv]\nfolds = 3\n[test]\nfolds = 2",
                models.concat()
            )
        };
        let [one, five] = ["1", "5"]
            .map(|threads| project.run_with(&spec(&models), &["--threads", threads, "--no-cache"]).files());
        assert!(one == five);
        let together = project.run_with(&spec(&models), &["--no-cache"]);
        let alone = project.run_with(&spec(&models[1..2]), &["--no-cache"]);
        for (table, column) in [("grid", "cv_mse"), ("tests", "mse"), ("coefficients", "estimate")] {
            assert_eq!(
                together.table(table).only("model", "ridge").texts(column),
                alone.table(table).texts(column)
            );
        }
    }
}

#[test]
fn a_rerun_replaces_its_folder_unless_the_numbers_differ() {
    let project = Project::with_data(Data::draw(0, 30, 2, 0.0).csv());
    let spec = format!("{DATA}[[model]]\npenalty = 'none'\n");
    let first = project.run(&format!("{spec}[report]\ntrain_curve = true"));
    let renamed = project.run(&format!("{spec}name = 'plain'"));
    assert_eq!(first.folder, renamed.folder);
    assert!(!renamed.folder.with_extension("1").exists());

    let mut report = read_json(renamed.folder.join("report.json"));
    report["summary"][0]["cv_mse"] = 123.0.into();
    fs::write(renamed.folder.join("report.json"), report.to_string()).unwrap();
    let rerun = project.run(&spec);
    assert_eq!(read_json(rerun.folder.with_extension("1").join("report.json")), report);
    assert_ne!(read_json(rerun.folder.join("report.json"))["summary"][0]["cv_mse"], 123.0);
}

#[test]
fn another_statistic_is_no_change_in_a_simulations_numbers() {
    let project = Project::new();
    let spec = "[[dataset]]\ngenerator = 'linear'\nfeatures = 3\nreplicates = 3\n[[model]]\npenalty = 'none'";
    let by_mean = project.run(spec).table("summary").number("relative_risk");
    let by_median = project.run_with(spec, &["--set", "report.statistic=median"]);
    assert_ne!(by_median.table("summary").number("relative_risk"), by_mean);
    assert!(!by_median.folder.with_extension("1").exists());
}

#[test]
fn names_stay_text_in_every_output() {
    let project = Project::with_data("=cmd(),-1,y\n1,2,3\n2,1,5\n4,4,4\n0,3,9\n");
    let spec =
        format!("{DATA}[[model]]\nname = \"@a|<b>\\u001b[31m\"\npenalty = 'none'\n[cv]\nscheme = 'none'");
    let coefficients = project.run(&spec).table("coefficients");
    assert_eq!(coefficients.texts("term"), ["(intercept)", "'=cmd()", "-1"]);
    assert!(coefficients.texts("model")[0].starts_with("'@a"));
    assert!(!project.attempt(&spec).expect(0, &["@a|<b>"]).stdout.contains('\u{1b}'));
    project.runexp(&["show", "spec", "--format", "markdown"]).expect(0, &[r"| \@a\|\<b\>"]);
}

#[test]
fn stored_runs_are_listed_shown_and_compared() {
    let project = Project::with_data(Data::draw(0, 30, 2, 0.0).csv());
    let spec = format!("{DATA}[[model]]\npenalty = 'l1'\nalpha = [0.5, 0.1]\n");
    let (old, new) = (project.run(&spec), project.run_with(&spec, &["--set", "cv.folds=4"]));
    let [old_hash, new_hash] = [&old, &new].map(|run| run.printed["hash"].as_str().unwrap());
    fs::remove_file(project.path("data.csv")).unwrap();

    project.runexp(&["list"]).expect(0, &[old_hash, new_hash]);
    let csv = |reference: &str| {
        Table::parse(&project.runexp(&["show", reference, "--format", "csv"]).expect(0, &[]).stdout)
    };
    assert_eq!(csv("spec"), new.table("summary"));
    assert_eq!(csv(&old_hash[..6]), old.table("summary"));
    assert_eq!(csv(old.folder.to_str().unwrap()), old.table("summary"));
    project.runexp(&["show", "spec"]).expect(0, &["lasso", "cv_mse", "optimistic"]);
    assert_eq!(project.runexp(&["show", "spec", "--format", "json"]).json(), new.printed["summary"]);
    project.runexp(&["show", "spce"]).expect(2, &["did you mean `spec`?"]);
    project.runexp(&["diff", old_hash, new_hash]).expect(0, &["cv.folds: 10 → 4", "cv_mse"]);
    project.runexp(&["diff", "spec", new_hash]).expect(0, &["No number"]);
}

#[test]
fn files_from_a_newer_release_are_refused() {
    let project = Project::with_data(Data::draw(0, 30, 2, 0.0).csv());
    let run = project.run(&format!("{DATA}[[model]]\npenalty = 'none'"));
    project.runexp(&["accept", "spec.toml"]).expect(0, &[]);
    for file in [
        run.folder.join("report.json"),
        run.folder.join("models/models.json"),
        project.path("results/spec/baseline.json"),
    ] {
        fs::write(file, r#"{"format_version": 99}"#).unwrap();
    }
    for command in [
        &["show", "spec"][..],
        &["predict", "spec", "data.csv"],
        &["check", "spec.toml"],
        &["accept", "spec.toml"],
    ] {
        project.runexp(command).expect(2, &["newer release", "upgrade"]);
    }
}
