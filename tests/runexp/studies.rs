//! Nested cross-validation, simulations, and predictions from other tools.

use std::collections::HashSet;

use crate::support::*;
use crate::synthetic::Data;

#[test]
fn on_pure_noise_nothing_beats_the_mean() {
    let run_models = "[[model]]\npenalty = 'l1'\n[[model]]\nkind = 'subset'\nmethod = 'forward'\nsize = [1, 2, 5]\n[[model]]\nkind = 'knn'\n[[model]]\nkind = 'tree'\n";
    let project = Project::new();
    let run = project.run(&format!("metrics = ['r2']\n[[dataset]]\ngenerator = 'linear'\nfeatures = 300\nnonzero = 0\nrows = 40\nreplicates = 12\n{run_models}[cv]\nfolds = 3\n[test]\nfolds = 3"));
    assert!(run.table("summary").numbers("test_r2").iter().all(|&r2| r2 < 0.0));
    assert_eq!(run.table("tests").rows.len(), 4 * 12 * 3);
}

#[test]
fn a_test_rows_target_changes_no_familys_fit() {
    let kinds = [
        "penalty = 'l1'\nrelax = [0, 1]",
        "penalty = 'l1'\nloss = 'absolute'\nalpha = [1, 0.1]",
        "kind = 'subset'",
        "kind = 'knn'",
        "kind = 'tree'",
        "kind = 'mlp'\nepochs = [1, 9]",
    ];
    let spec = format!(
        "{DATA}{}[cv]\nfolds = 3\n[test]\nscheme = 'column'\ncolumn = 'fold'\n[report]\npredictions = true",
        kinds.map(|keys| format!("[[model]]\n{keys}\n")).concat()
    );
    let mut data = Data::draw(0, 60, 4, 0.3);
    let mut predictions = |shift: f64| {
        data.y[1] += shift;
        let project = Project::with_data(data.csv_with_folds(3));
        project.run(&spec).table("predictions")
    };
    let (before, after) = (predictions(0.0), predictions(100.0));
    assert_eq!(before.only("split", 1), after.only("split", 1));
    assert_ne!(before.only("split", 0), after.only("split", 0));
}

fn rows_in(run: &Run, split: usize, role: &str) -> Vec<usize> {
    let rows = run.table("splits").only("split", split).only("role", role).numbers("row");
    rows.iter().map(|&row| row as usize).collect()
}

#[test]
fn groups_stay_whole_in_the_test_and_inside_it() {
    // The feature names the group, and the target is the group's own noise.
    let rows: String =
        (0..120).map(|i| format!("{0},g{0},{1}\n", i % 24, ((i % 24) as f64 * 7.0).sin())).collect();
    let project = Project::with_data(format!("x,g,y\n{rows}"));
    for test in ["folds = 4\nrepeats = 2", "scheme = 'holdout'\nrepeats = 3"] {
        let run = project.run(&format!("{DATA}[[model]]\nkind = 'knn'\nk = 1\n[cv]\nfolds = 3\n[test]\n{test}\ngroup = 'g'\n[report]\nsplits = true"));
        assert!(run.table("folds").numbers("mse").iter().all(|&mse| mse > 0.1));
        for split in 0..3 {
            let groups = |role| rows_in(&run, split, role).iter().map(|row| row % 24).collect::<HashSet<_>>();
            assert!(groups("test").is_disjoint(&groups("train")) && (5..=6).contains(&groups("test").len()));
        }
    }
}

#[test]
fn a_time_series_never_trains_on_its_future() {
    // The file runs backwards, with two rows a day, and the target is the day.
    let rows: String = (0..56).rev().map(|i| format!("2024-02-{:02},{i},{}\n", i / 2 + 1, i / 2)).collect();
    let project = Project::with_data(format!("day,x,y\n{rows}"));
    let spec = format!(
        "{DATA}[[model]]\nkind = 'baseline'\n[cv]\nfolds = 3\n[test]\nscheme = 'time_series'\nfolds = 4\norder = 'day'\n[report]\nsplits = true"
    );
    let run = project.run(&spec);
    for split in 0..4 {
        let days = |role| rows_in(&run, split, role).iter().map(|row| (55 - row) / 2).collect::<Vec<_>>();
        assert!(days("train").iter().max() < days("test").iter().min() && days("test").len() == 11);
    }
    // Each inner fold predicts the mean of days 0..7k for the next seven.
    assert_all_close(&run.table("folds").numbers("mae"), &[7.0, 10.5, 14.0], 1e-12);
    project.write("data.csv", project.read("data.csv").replace("2024-02-", "Feb "));
    project.attempt(&spec).expect(2, &["does not sort by time"]);
}

#[test]
fn stratified_splits_keep_a_rare_class_in_every_fold() {
    let rows: String =
        (0..100).map(|i| format!("{i},{}\n", if i % 20 == 3 { "rare" } else { "common" })).collect();
    let project = Project::with_data(format!("x,y\n{rows}"));
    for test in ["folds = 5\nrepeats = 3", "scheme = 'holdout'\nrepeats = 9"] {
        let run = project.run(&format!(
            "metrics = ['accuracy']\n{DATA}[[model]]\nkind = 'baseline'\n[cv]\nfolds = 2\n[test]\n{test}"
        ));
        assert!(run.table("tests").numbers("accuracy").iter().all(|&accuracy| accuracy == 0.95));
    }
}

#[test]
fn least_squares_has_the_bias_and_variance_of_theory() {
    let project = Project::new();
    let datasets = ["correlation = 'ar1'", "correlation = 'equal'", "blocks = [2, 2]"].map(|keys| format!("[[dataset]]\nname = {keys:?}\ngenerator = 'linear'\nfeatures = 5\nnonzero = 2\nrho = 0.6\n{keys}\nrows = 40\nsnr = 2\nreplicates = 600\ntest_rows = 50\n"));
    let run = project.run(&format!(
        "{}[[model]]\npenalty = 'none'\n[[model]]\nkind = 'baseline'\n[cv]\nscheme = 'none'",
        datasets.concat()
    ));
    // The first two columns have correlation 0.6 in each design.
    let (signal, noise) = (3.2, 1.6);
    for name in run.table("summary").only("model", "ols").texts("dataset") {
        let [fit, baseline] =
            ["ols", "baseline"].map(|model| run.table("summary").only("dataset", name).only("model", model));
        let variance = noise * (1.0 / 40.0 + (1.0 + 1.0 / 40.0) * 5.0 / (40.0 - 5.0 - 2.0));
        assert_close(fit.number("noise"), noise, 1e-12);
        assert_close(fit.number("variance"), variance, 0.08);
        assert_close(fit.number("relative_risk"), variance / signal, 0.08);
        assert_close(fit.number("test_mse"), noise + variance, 0.03);
        assert_close(fit.number("support_f1"), 4.0 / 7.0, 1e-12);
        assert!(fit.number("squared_bias") < 0.01 * variance);
        assert_close(baseline.number("squared_bias"), signal, 0.01);
        let scores = run.table("tests").only("dataset", name).only("model", "ols").numbers("mse");
        assert_close(fit.number("test_mse_se"), sample_sd(&scores) / 600f64.sqrt(), 1e-9);
    }
}

#[test]
fn a_line_through_a_parabola_has_a_known_bias() {
    let project = Project::new();
    let run = project.run("[[dataset]]\ngenerator = 'polynomial'\ncoefficients = [0, 0, 1]\nrows = 2000\nnoise = [0, 0.1]\nreplicates = 20\n[[model]]\npenalty = 'none'\n[cv]\nscheme = 'none'");
    assert_eq!(run.table("summary").texts("dataset"), ["polynomial[noise=0]", "polynomial[noise=0.1]"]);
    assert_all_close(&run.table("summary").numbers("squared_bias"), &[4.0 / 45.0; 2], 0.005);
    assert_all_close(&run.table("summary").numbers("relative_risk"), &[4.0 / 9.0; 2], 0.005);
}

#[test]
fn generated_labels_follow_the_logistic_link() {
    let project = Project::new();
    let run = project.run("[[dataset]]\ngenerator = 'linear'\ntask = 'classification'\nfeatures = 5\nnonzero = 3\npattern = 'spaced'\nrows = 40000\n[[model]]\nname = 'm'\nkind = 'logistic'\npenalty = 'none'\n[cv]\nscheme = 'none'");
    assert_all_close(&run.coefficients("m"), &[0.0, 1.0, 0.0, 1.0, 0.0, 1.0], 0.05);
    assert!(run.table("summary").number("relative_risk") < 1e-3);
}

#[test]
fn another_tools_predictions_join_the_table() {
    let project = Project::with_data(Data::draw(0, 40, 3, 0.3).csv());
    let spec = format!(
        "{DATA}[test]\nfolds = 4\n[report]\npredictions = true\n[[model]]\npenalty = 'l2'\n[[model]]\nkind = 'knn'\n"
    );
    let written = std::fs::read_to_string(project.run(&spec).folder.join("predictions.csv"))
        .unwrap()
        .replace(",knn,", ",theirs,");
    let joined = format!("{spec}[[model]]\nname = 'theirs'\nkind = 'predictions'\npath = 'theirs.csv'");
    project.write("theirs.csv", &written);
    let (scores, hash) = (project.run(&joined).table("summary").numbers("test_mse"), project.hash(&joined));
    assert_eq!(scores[1], scores[2]);

    let (rest, last) = written.trim_end().rsplit_once('\n').unwrap();
    for (ending, message) in [
        (String::new(), "is missing"),
        (format!("{last}\n{last}"), "is there twice"),
        (format!("{last}\ndata,theirs,9,0,1"), "is not a test row"),
    ] {
        project.write("theirs.csv", format!("{rest}\n{ending}"));
        project.attempt(&joined).expect(2, &["theirs.csv", message]);
    }
    project.write("theirs.csv", format!("{rest}\n{},99", last.rsplit_once(',').unwrap().0));
    assert!(
        project.hash(&joined) != hash
            && project.run(&joined).table("summary").numbers("test_mse")[2] > scores[2]
    );
}

#[test]
fn selection_is_counted_over_the_test_splits() {
    let project = Project::with_data(Data::draw(0, 200, 8, 0.0).csv());
    let table = project
        .run(&format!(
            "{DATA}[[model]]\nkind = 'subset'\nsize = 2\n[[model]]\npenalty = 'l2'\n[test]\nfolds = 5"
        ))
        .table("selection");
    assert_eq!(table.numbers("frequency"), [1.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
}
