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
