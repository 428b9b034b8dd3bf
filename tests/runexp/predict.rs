//! `predict`.

use crate::support::*;
use crate::synthetic::Data;

const MODELS: &str = "[[model]]\nkind = 'baseline'\n[[model]]\npenalty = 'l1'\nfeatures = { degree = [1, 3], expand = ['x0', 'x2'] }\n\
    [test]\nscheme = 'column'\ncolumn = 'fold'\nholdout = 0\n[report]\npredictions = true";

#[test]
fn predictions_match_the_runs_own() {
    let mut data = Data::draw(0, 60_000, 3, 0.5);
    data.y.iter_mut().zip(&data.columns[0]).for_each(|(y, x)| *y += x * x);
    let project = Project::with_data(data.csv_with_folds(2));
    let predictions = project.run(&format!("{DATA}{MODELS}")).table("predictions");
    // Other columns, another order, and no target.
    let test = data.rows(|i| i % 2 == 0).columns;
    let rows: String =
        (0..30_000).map(|i| format!("{};row {i};{};{}\n", test[2][i], test[0][i], test[1][i])).collect();
    project.write("new.csv", format!("X2;note;x0;x1\n{rows}"));
    for model in ["baseline", "lasso"] {
        let printed = project.runexp(&["predict", "spec", "new.csv", "--model", model]).expect(0, &[]).stdout;
        assert!(
            Table::parse(&printed).texts("prediction")
                == predictions.only("model", model).texts("prediction")
        );
    }
    project
        .execute("sh", &["-c", "\"$0\" predict spec new.csv --model lasso | head -n 1", BINARY])
        .expect(0, &["prediction"]);
}

#[test]
fn what_is_missing_is_named() {
    let project = Project::with_data(Data::draw(0, 40, 3, 0.5).csv_with_folds(4));
    project.run(&format!("{DATA}{MODELS}"));
    project.write("new.csv", "x0,x2\n1,2\n");
    assert_eq!(
        project
            .runexp(&["predict", "spec", "new.csv", "--model", "lasso"])
            .expect(2, &["new.csv", "`x1`"])
            .stdout,
        ""
    );
    project.runexp(&["predict", "spec", "data.csv"]).expect(2, &["--model", "`baseline`, `lasso`"]);
    project.runexp(&["predict", "spec", "data.csv", "--model", "laso"]).expect(2, &["did you mean `lasso`?"]);
}

const OLS: &str = "[[model]]\npenalty = 'none'\n[cv]\nscheme = 'none'\n";

fn predict(project: &Project, contents: impl AsRef<[u8]>) -> Outcome {
    project.write("new", contents);
    project.runexp(&["predict", "spec", "new"])
}

#[track_caller]
fn assert_predicts(outcome: Outcome, expected: &[f64]) {
    assert_all_close(&Table::parse(&outcome.expect(0, &[]).stdout).numbers("prediction"), expected, 1e-12);
}

#[test]
fn every_row_gets_a_prediction() {
    // The target is twice the size, whose median is 3.
    let project = Project::with_data("size,y\n1,2\n3,6\n8,16\n");
    project.run(&format!("{DATA}missing = 'impute'\n{OLS}"));
    for text in [
        "size,z\n1,0\n,\n\n5,0\n,\n",
        "size,z\r\n1,0\r\n\"\",\"\"\r\n \r\n5,0\r\n , \r\n",
        "size\n1\n\n5\n\n",
        "size\r\n1\r\n\r\n5\r\n\"\"\r\n",
        "size\n1\n\"\"\n$5\n\n",
    ] {
        assert_predicts(predict(&project, text), &[2.0, 6.0, 10.0, 6.0]);
    }
    let sheet = std::fs::read(repository("tests/data/formats/empty_row.xlsx")).unwrap();
    assert_predicts(predict(&project, &sheet), &[40.0, 6.0, 54.0]);
    assert_predicts(
        predict(&project, format!("size,z\n{}", "1,0\n,\n".repeat(150_000))),
        &[2.0, 6.0].repeat(150_000),
    );

    project.run(&format!("{DATA}{OLS}"));
    predict(&project, "size,z\n1,0\n,\n5,0\n").expect(2, &["line 3, column `size`", "missing", "impute"]);
    predict(&project, sheet).expect(2, &["row 3", "missing"]);
    assert_predicts(predict(&project, "size,z\n1,0\n,\n,\n"), &[2.0]);
}

/// A model that predicts 10 times the place of a row's level among the `levels`.
fn fitted_to(levels: &[&str]) -> Project {
    let rows: String = (0..).zip(levels).map(|(i, level)| format!("{level},{}\n", 10 * i)).collect();
    let project = Project::with_data(format!("plan,y\n{}", rows.repeat(3)));
    project.run(&format!("{DATA}categorical = ['plan']\n{OLS}"));
    project
}

#[test]
fn another_spelling_is_the_same_level() {
    let respelt = predict(&fitted_to(&["Basic", "Premium"]), "plan\npremium\nPremium\nPREMIUM\npremium\n");
    let phrases = ["`plan`", "in 3 rows", "`premium` for `Premium` (2 rows)"];
    assert_predicts(respelt.expect(0, &phrases), &[10.0; 4]);
    assert_predicts(predict(&fitted_to(&["False", "True"]), "plan\n1\n0.0\nTRUE\n"), &[10.0, 0.0, 10.0]);
    assert_predicts(
        predict(&fitted_to(&["0", "1", "07"]), "plan\nTrue\n1.0\n7\n07\n"),
        &[10.0, 10.0, 20.0, 20.0],
    );
    assert_predicts(
        predict(&fitted_to(&["5", "231", "0231"]), "plan\n0231\n231\n231.0\n"),
        &[20.0, 10.0, 10.0],
    );
}

#[test]
fn new_levels_are_named_with_their_counts() {
    let project = fitted_to(&["Ab", "aB", "3.1", "3.10", "3.2"]);
    predict(&project, "plan\nab\n3.20\nab\nAb\n").expect(
        0,
        &["`plan` has levels that the model has not seen in 3 rows: `ab` (2 rows), `3.20` (1 row)"],
    );
    assert_eq!(project.runexp(&["predict", "spec", "new", "-q"]).expect(0, &[]).stderr, "");
    let many: String = (0..200_000).map(|i| format!("n{}\n", i % 1000)).collect();
    predict(&project, format!("plan\n{many}")).expect(0, &["`n9` (200 rows), and others (198000 rows)"]);
}
