//! `accept` and `check`.

use crate::support::*;
use crate::synthetic::{Data, classified};

const BASELINE: &str = "results/spec/baseline.json";

fn accepted(data: &Data, rest: &str) -> Project {
    let project = Project::with_data(data.csv());
    project.write("spec.toml", format!("{DATA}{rest}"));
    project.runexp(&["accept", "spec.toml"]).expect(0, &["baseline.json"]);
    project
}

fn standard() -> (Data, Project) {
    let data = Data::draw(0, 60, 4, 0.5);
    let project = accepted(
        &data,
        "[[model]]\npenalty = 'l1'\n[[model]]\npenalty = 'l2'\nalpha = [0.1, 1, 10]\n[test]\nfolds = 3\n",
    );
    (data, project)
}

fn check(project: &Project, flags: &[&str]) -> Outcome {
    project.runexp(&[&["check", "spec.toml"], flags].concat())
}

fn edit_baseline(project: &Project, edit: impl FnOnce(&mut serde_json::Value)) {
    let mut baseline = read_json(project.path(BASELINE));
    edit(&mut baseline);
    project.write(BASELINE, baseline.to_string());
}

#[test]
fn a_missing_baseline_fails_and_is_not_written() {
    let project = Project::with_data(Data::draw(0, 20, 1, 0.0).csv());
    project.write("spec.toml", format!("{DATA}[[model]]\npenalty = 'none'"));
    check(&project, &[]).expect(1, &["no baseline", "runexp accept"]);
    assert!(!project.path("results").exists());
}

#[test]
fn drift_names_its_cause_and_shows_old_and_new() {
    let (mut data, project) = standard();
    let baseline = project.read(BASELINE);
    check(&project, &[]).expect(0, &["spec: ok"]);
    check(&project, &["--set", "model.lasso.max_iter=99999"])
        .expect(0, &["without effect", "model.lasso.max_iter"]);
    check(&project, &["--set", "cv.folds=4"])
        .expect(1, &["spec key cv.folds: 10 → 4", "cv_mse", "old", "new"]);
    check(&project, &["--set", "model.ridge.alpha=[0.1, 1, 10, 1e3]"])
        .expect(1, &["model.ridge.alpha", "1 candidates new"]);
    check(&project, &["--set", "model.ridge.name=r"]).expect(1, &["data/ridge is gone", "data/r is new"]);
    check(&project, &["--set", "metrics=['mse']"]).expect(1, &["metric mae is gone"]);
    data.y[3] += 0.01;
    project.write("data.csv", data.csv());
    let printed = check(&project, &[]).expect(1, &["dataset data", "coefficients"]).stdout;
    assert!(!printed.contains("spec key") && !printed.contains("engine"));
    assert_eq!(project.read(BASELINE), baseline);
}

#[test]
fn candidates_are_paired_by_their_words_too() {
    let knn = "[[model]]\nkind = 'knn'\nk = [2, 3]\nweighting = ['uniform', 'distance']";
    let project = accepted(&Data::draw(0, 40, 2, 0.5), knn);
    check(&project, &["--set", "model.knn.weighting=['distance', 'uniform']"]).expect(0, &["without effect"]);
    check(&project, &["--set", "model.knn.weighting=distance"])
        .expect(1, &["2 candidates gone", "`degree=1 k=2 weighting=uniform`"]);
}

#[test]
fn each_kind_of_number_is_held_to_its_tolerance() {
    let (_, project) = standard();
    let baseline = project.read(BASELINE);
    for (table, row, column) in [
        ("summary", 0, "test_mse"),
        ("grid", 50, "cv_mae"),
        ("tests", 4, "mse"),
        ("coefficients", 0, "estimate"),
        ("coefficients", 1, "estimate"),
    ] {
        for (factor, status) in [(1.0 + 3e-7, 0), (1.0 + 3e-6, 1)] {
            project.write(BASELINE, &baseline);
            edit_baseline(&project, |baseline| {
                baseline[table][row][column] =
                    (baseline[table][row][column].as_f64().unwrap() * factor).into()
            });
            check(&project, &[]).expect(status, if status == 1 { &["the engine"] } else { &[] });
        }
        check(&project, &["--set", "check.rtol=1e-5"]).expect(0, &[]);
        check(&project, &["--set", "check.tolerance.mae=1e-5"]).expect(i32::from(column != "cv_mae"), &[]);
    }
}

#[test]
fn tolerances_do_not_depend_on_units() {
    for unit in [1e-9, 1.0, 1e9] {
        let mut data = Data::draw(0, 60, 4, 0.5);
        data.y.iter_mut().for_each(|y| *y *= unit);
        data.columns[0].iter_mut().for_each(|x| *x /= unit);
        let project = accepted(&data, "[[model]]\npenalty = 'none'");
        for (nudge, status) in [(1e-9, 0), (1e-3, 1)] {
            data.y[0] += nudge * unit;
            project.write("data.csv", data.csv());
            check(&project, &[]).expect(status, &[]);
        }
    }
}

#[test]
fn a_flip_between_tied_candidates_is_not_drift() {
    // Both degrees fit this exactly, so round-off alone chooses between them.
    let mut data = Data::draw(0, 40, 1, 0.0);
    let bent = |data: &Data, bend: f64| {
        data.columns[0]
            .iter()
            .enumerate()
            .map(|(i, x)| 2.0 * x + bend * x * x + 1e-13 * ((i * i) as f64).sin())
            .collect()
    };
    data.y = bent(&data, 1e-11);
    let project = accepted(&data, "[[model]]\npenalty = 'none'\nfeatures.degree = [1, 2]\n[test]\nfolds = 2");
    assert_eq!(read_json(project.path(BASELINE))["summary"][0]["degree"], 2);
    data.y = bent(&data, 0.0);
    project.write("data.csv", data.csv());
    assert_eq!(project.runexp(&["spec.toml", "--json"]).json()["summary"][0]["degree"], 1);
    check(&project, &[]).expect(0, &[]);

    let (_, project) = standard();
    edit_baseline(&project, |baseline| {
        baseline["summary"][0]["alpha"] = baseline["grid"][0]["alpha"].clone()
    });
    check(&project, &[]).expect(1, &["alpha"]);
}

#[test]
fn an_unstable_fit_is_excused_only_for_round_off() {
    let mut data = Data::draw(0, 40, 1, 0.0);
    let project = accepted(&data, "[[model]]\npenalty = 'none'\nfeatures.degree = 60");
    let baseline = project.read(BASELINE);
    for (table, column, value, status) in [
        ("summary", "train_mse", serde_json::Value::from(7.0), 0),
        ("summary", "unstable", false.into(), 1),
        ("predictions", "prediction", 70.0.into(), 1),
    ] {
        edit_baseline(&project, |baseline| baseline[table][0][column] = value);
        check(&project, &[]).expect(status, &["unstable", "data/ols"]);
        project.write(BASELINE, &baseline);
    }
    data.y[1] += 0.001;
    project.write("data.csv", data.csv());
    check(&project, &[]).expect(1, &["its data changed", "train_mse"]);
}

#[test]
fn predictions_that_move_with_the_target_are_drift_for_every_kind() {
    for model in ["kind = 'knn'", "kind = 'tree'", "kind = 'mlp'\nepochs = 5", "penalty = 'l2'"] {
        let mut data = Data::draw(0, 60, 2, 0.0);
        data.y.iter_mut().for_each(|y| *y += 1e6);
        let project = accepted(&data, &format!("[[model]]\n{model}"));
        data.y.iter_mut().for_each(|y| *y += 0.5);
        project.write("data.csv", data.csv());
        check(&project, &[]).expect(1, &["predictions: data/"]);
    }
    // Swapped labels leave every score as it was.
    let mut data = classified(Data::draw(0, 60, 2, 0.0), 2);
    let project = accepted(&data, "[[model]]\nkind = 'naive_bayes'\n[cv]\nstratify = false");
    data.y.iter_mut().for_each(|y| *y = 1.0 - *y);
    project.write("data.csv", data.csv());
    check(&project, &[]).expect(1, &["predictions: data/naive_bayes", "class"]);
}

#[test]
fn an_accepted_spec_is_checked_whatever_has_become_of_it() {
    let (_, project) = standard();
    project.write("other.toml", project.read("spec.toml"));
    project.runexp(&["accept", "other.toml"]).expect(0, &[]);
    for text in ["", "# nothing\n", "seed = 1\n"] {
        project.write("other.toml", text);
        project.runexp(&["check", "."]).expect(2, &["spec: ok", "other.toml: the spec has no [[dataset]]"]);
    }
    std::fs::remove_file(project.path("other.toml")).unwrap();
    project.runexp(&["check", "."]).expect(0, &["other.toml, which is gone"]);
}

#[test]
fn reports_for_ci_are_written_and_well_formed_whatever_goes_wrong() {
    let project =
        accepted(&Data::draw(0, 30, 1, 0.0), "[[model]]\nname = \"a\\uFFFE\\u0001\"\npenalty = 'l1'");
    project.write("twin/spec.toml", project.read("spec.toml"));
    for (arguments, status, phrase) in [
        (&["spec.toml", "--set", "seed=1"][..], 1, "failures=\"1\""),
        (&["."], 2, "both named"),
        (&["absent"], 2, "absent"),
        (&[], 2, "no spec was given"),
    ] {
        project
            .runexp(&[&["check", "--junit", "out.xml", "--markdown", "out.md"], arguments].concat())
            .expect(status, &[]);
        let xml = project.read("out.xml");
        assert!(xml.contains(phrase) && !xml.contains(['\u{fffe}', '\u{1}']), "{xml}");
        assert!(project.read("out.md").contains(if status == 1 { "drift" } else { phrase }));
    }
}

#[test]
fn reports_for_ci_cover_every_spec_in_a_folder() {
    let (_, project) = standard();
    project.write("new <&>.toml", project.read("spec.toml"));
    let flags = ["check", ".", "--junit", "out/junit.xml", "--markdown", "out/summary.md"];
    project.runexp(&flags).expect(1, &["spec: ok", "no baseline"]);
    assert!(
        project.read("out/junit.xml").contains(r#"tests="2""#)
            && project.read("out/junit.xml").contains(r#"failures="1""#)
    );
    assert!(project.read("out/junit.xml").contains("new &lt;&amp;&gt;"));
    assert!(project.read("out/summary.md").contains(r"### new \<\&\>: no baseline"));
    project.write("broken.toml", "[[model]");
    project.runexp(&flags).expect(2, &["spec: ok", "broken.toml:1"]);
    assert!(project.read("out/junit.xml").contains(r#"errors="1""#));
    assert_eq!(check(&project, &["--json"]).json()["status"], "ok");
}

#[test]
fn accept_refuses_overrides_and_another_specs_baseline() {
    let (_, project) = standard();
    let baseline = project.read(BASELINE);
    project.runexp(&["accept", "spec.toml", "--set", "seed=1"]).expect(2, &["--set"]);
    project.write("copy.toml", format!("name = 'spec'\nseed = 1\n{}", project.read("spec.toml")));
    project.runexp(&["accept", "copy.toml"]).expect(2, &["belongs to another spec", "spec.toml"]);
    assert_eq!(project.read(BASELINE), baseline);
    std::fs::remove_file(project.path("spec.toml")).unwrap();
    project.runexp(&["accept", "copy.toml"]).expect(0, &[]);
    project.runexp(&["check", "copy.toml"]).expect(0, &[]);
}
