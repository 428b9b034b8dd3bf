//! Forests and boosting: what holds whatever their peers do.

use crate::support::*;
use crate::synthetic::Random;

fn curved(target: &str, keys: &str, models: &str) -> String {
    let (path, columns) =
        (repository("tests/reference/curved.csv"), "['x0', 'x1', 'x2', 'x3', 'town', 'gappy']");
    let dataset =
        format!("path = {path:?}\ntarget = '{target}'\ncolumns = {columns}\nmissing = 'indicate'\n{keys}");
    format!("[[dataset]]\n{dataset}\n[cv]\nfolds = 3\n{models}")
}

fn predictions(project: &Project, file: &str) -> Vec<f64> {
    Table::parse(&project.runexp(&["predict", "spec", file]).expect(0, &[]).stdout).numbers("prediction")
}

#[test]
fn the_threads_change_no_byte() {
    let models = "[[model]]\nkind = 'forest'\ntrees = 40\n[[model]]\nkind = 'boosting'\nsubsample = 0.6\nmax_features = 3\nmax_leaves = 6";
    for target in ["y", "three"] {
        let [one, five] = ["1", "5"].map(|threads| {
            let project = Project::new();
            project.run_with(&curved(target, "weights = 'w'", models), &["--threads", threads]).files()
        });
        assert!(one == five && one.contains_key(std::path::Path::new("models/models.json")));
    }
}

#[test]
fn each_number_of_trees_scores_as_it_would_alone() {
    let project = Project::new();
    for (kind, grid) in
        [("'forest'", "[40, 1, 13]"), ("'boosting'\nsubsample = 0.5\nmax_features = 2", "'auto'")]
    {
        let run = |trees: &str| {
            project.run(&curved("y", "", &format!("[[model]]\nkind = {kind}\ntrees = {trees}"))).table("grid")
        };
        let all = run(grid);
        let (counts, losses) = (all.texts("trees"), all.numbers("cv_mse"));
        for k in [0, counts.len() / 2, counts.len() - 1] {
            assert_eq!(run(counts[k]).number("cv_mse"), losses[k]);
        }
    }
}

#[test]
fn boosting_takes_as_many_trees_as_help() {
    let project = Project::new();
    let summary = |trees: &str| {
        let model = format!(
            "[[model]]\nkind = 'boosting'\nmax_leaves = 4\nlearning_rate = [0.05, 0.3]\neach = ['learning_rate']\ntrees = {trees}"
        );
        project.run(&curved("y", "", &model)).table("summary")
    };
    let (automatic, listed) = (summary("'auto'"), summary("{ from = 10, to = 1200, step = 10 }"));
    assert_all_close(&automatic.numbers("cv_mse"), &listed.numbers("cv_mse"), 0.005);
    assert!(automatic.numbers("trees")[0] > 3.0 * automatic.numbers("trees")[1]);
}

#[test]
fn gaps_and_levels_are_split_as_they_are() {
    // No threshold on a level's index, or on a filled gap, could fit these in one split.
    let by_level: String = (0..600).map(|i| format!("t{},{}.5\n", i % 300, i % 300 % 3 / 2)).collect();
    let by_gap: String =
        (0..600).map(|i| if i % 3 == 2 { ",1.5\n".into() } else { format!("{i},0.5\n") }).collect();
    let stumps = ["kind = 'forest'\ntrees = 20", "kind = 'boosting'\ntrees = 1\nlearning_rate = 1"];
    for (rows, model) in [by_level, by_gap].iter().flat_map(|rows| stumps.map(|model| (rows, model))) {
        let project = Project::with_data(format!("x,y\n{rows}"));
        project.run(&format!("{DATA}missing = 'indicate'\n[[model]]\n{model}\nmax_depth = 1"));
        let expected = Table::parse(&project.read("data.csv")).numbers("y");
        let misses =
            predictions(&project, "data.csv").into_iter().zip(expected).filter(|(a, b)| (a - b).abs() > 0.1);
        // Of 300 levels, two neighbours may share a bin.
        assert!(misses.count() <= 4, "{model}");
    }
}

#[test]
fn a_stump_finds_the_rates_of_counts_with_exposures() {
    let rows: String =
        (0..200).map(|i| format!("{},{},{}\n", i % 2, 1 + i % 5, i % 7 * (1 + 2 * (i % 2)))).collect();
    let project = Project::with_data(format!("x,years,y\n{rows}"));
    project.run(&format!("{DATA}exposure = 'years'\n[[model]]\nkind = 'boosting'\nloss = 'poisson'\ntrees = 60\nlearning_rate = 0.5"));
    let table = Table::parse(&project.read("data.csv"));
    let rate = |x: usize| mean(&table.only("x", x).numbers("y")) / mean(&table.only("x", x).numbers("years"));
    project.write("new.csv", "x,years\n0,1\n1,2\n");
    assert_all_close(&predictions(&project, "new.csv"), &[rate(0), 2.0 * rate(1)], 1e-9);
}

#[test]
fn a_forest_heeds_many_small_levels_only_if_they_matter() {
    let mse = |effect: f64| {
        let csv = Random::new(4).csv("x,code,y", 1500, |random, i| {
            let (x, level) = (random.normal(), i % 250);
            format!("{x},c{level},{}", x + effect * (level % 2) as f64 + random.normal())
        });
        let spec =
            format!("{DATA}[[model]]\nkind = 'forest'\ntrees = 40\nmin_samples_leaf = 20\n[cv]\nfolds = 3");
        Project::with_data(csv).run(&spec).table("summary").number("cv_mse")
    };
    // The noise's variance is 1, and an effect of 6 would add 9 if it were missed.
    assert!(mse(0.0) < 1.12, "{}", mse(0.0));
    assert!(mse(6.0) < 2.5, "{}", mse(6.0));
}

#[test]
fn robust_losses_ignore_wild_targets() {
    let csv = Random::new(3).csv("x,y", 400, |random, i| {
        let level = (i % 4 * 10 + 1) as f64;
        format!("{},{}", i % 4, if i % 37 == 0 { 1e6 } else { level + random.normal() / 50.0 })
    });
    let project = Project::with_data(csv);
    project.write("new.csv", "x\n0\n1\n2\n3\n");
    let models = ["kind = 'boosting'\ntrees = 150", "penalty = 'none'"];
    for (model, loss) in models.into_iter().flat_map(|model| [(model, "huber"), (model, "absolute")]) {
        project.run(&format!("{DATA}[[model]]\n{model}\nloss = '{loss}'"));
        assert_all_close(&predictions(&project, "new.csv"), &[1.0, 11.0, 21.0, 31.0], 0.01);
    }
}

#[test]
fn the_negative_binomial_nears_poisson_as_theta_grows() {
    let project = Project::new();
    let models = ["'poisson'", "'negative_binomial'\ntheta = 1e8"]
        .map(|loss| format!("[[model]]\nkind = 'boosting'\ntrees = 20\nloss = {loss}\n"));
    let losses =
        project.run(&curved("count", "", &models.concat())).table("summary").numbers("cv_poisson_deviance");
    assert_close(losses[1], losses[0], 1e-3);
}

#[test]
fn awkward_tables_run() {
    let models = "[[model]]\nkind = 'forest'\ntrees = 9\n[[model]]\nkind = 'boosting'\nmin_samples_leaf = 1\n[cv]\nfolds = 2";
    for csv in [
        "y\n1.5\n2\n3\n4\n",
        "x,y\n1,2.5\n1,2.5\n1,2.5\n1,2.5\n",
        "x,y\n1e300,1e70\n-1e300,-1e70\n0,1e-70\n1e-300,3\n",
        "x,y\n1,a\n2,a\n3,a\n4,b\n",
        "x,y\np,a\nq,b\np,a\nr,b\n,c\n",
    ] {
        let project = Project::with_data(csv);
        let summary = project.run(&format!("{DATA}missing = 'indicate'\n{models}")).table("summary");
        let metric = if csv.contains('a') { "cv_log_loss" } else { "cv_mae" };
        assert!(summary.numbers(metric).iter().all(|loss| loss.is_finite()), "{csv}");
        project.runexp(&["predict", "spec", "data.csv", "--model", "forest"]).expect(0, &[]);
    }
}

#[test]
fn mistakes_are_explained() {
    for (target, keys, model, phrases) in [
        ("y", "", "kind = 'forest'\nmax_features = 0", &["max_features", "\"sqrt\""][..]),
        ("y", "", "kind = 'forest'\ntrees = 'auto'", &["no automatic grid"]),
        ("y", "", "kind = 'forest'\nn_estimators = 5", &["did you mean `trees`?"]),
        ("y", "", "kind = 'boosting'\npower = 1.2", &["loss = \"tweedie\""]),
        ("y", "", "kind = 'boosting'\nloss = 'gamma'", &["always positive", "data row"]),
        ("two", "", "kind = 'boosting'\nloss = 'poisson'", &["is for regression"]),
        ("two", "", "kind = 'forest'\ntarget_transform = 'log'", &["is for regression"]),
        ("three", "offset = 'x5'", "kind = 'boosting'", &["3 classes cannot have an offset"]),
        ("count", "exposure = 'w'", "kind = 'forest'", &["cannot honour `exposure`"]),
    ] {
        Project::new().attempt(&curved(target, keys, &format!("[[model]]\n{model}"))).expect(2, phrases);
    }
}

#[test]
fn a_damaged_forest_is_refused() {
    let project = Project::with_data("x,y\n1,1.5\n2,2\n3,5\n4,4\n");
    let run = project.run(&format!("{DATA}[[model]]\nkind = 'forest'\ntrees = 2\n[cv]\nfolds = 2"));
    let (file, mut stored) =
        (run.folder.join("models/models.json"), read_json(run.folder.join("models/models.json")));
    // One tree, whose one node leads to a second.
    stored["models"][0]["fit"]["forest"]["trees"] = "AQEAAQAAAAAAAAA=".into();
    std::fs::write(file, stored.to_string()).unwrap();
    project.runexp(&["predict", "spec", "data.csv"]).expect(2, &["damaged"]);
}
