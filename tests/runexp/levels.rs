//! Categories, indicators and gaps, against scikit-learn. tests/reference/levels.py wrote the values.

use crate::support::*;

const HOLDOUT: &str = "[test]\nscheme = 'column'\ncolumn = 'fold'\nholdout = 0\n[report]\npredictions = true";

fn run(keys: &str, model: &str) -> (Project, Run, serde_json::Value) {
    let reference = read_json(repository("tests/reference/levels.json"));
    let project = Project::with_data(reference["csv"].as_str().unwrap());
    let run = project.run(&format!("[[dataset]]\npath = 'data.csv'\n{keys}\n[[model]]\n{model}\n{HOLDOUT}"));
    (project, run, reference)
}

#[test]
fn neighbours_take_indicators_as_they_are() {
    let (_project, run, reference) =
        run("target = 'y'\ncolumns = ['u', 'v', 'town', 'flag']", "kind = 'knn'\nk = 5");
    assert_all_close(&run.table("predictions").numbers("prediction"), &numbers(&reference["knn"]), 1e-12);
}

#[test]
fn naive_bayes_counts_levels_under_any_encoding() {
    for encoding in ["onehot", "reference"] {
        let model = format!("kind = 'naive_bayes'\nfeatures.encoding = '{encoding}'");
        let (project, run, reference) = run("target = 'label'\ncolumns = ['u', 'v', 'town', 'flag']", &model);
        let expected = numbers(&reference["naive_bayes"]);
        assert_all_close(&run.table("predictions").numbers("p_yes"), &expected, 1e-10);
        let stored = Table::parse(&project.runexp(&["predict", "spec", "data.csv"]).expect(0, &[]).stdout);
        assert_all_close(&stored.numbers("p_yes")[..expected.len()], &expected, 1e-10);
    }
}

#[test]
fn indicated_gaps_get_terms_of_their_own() {
    let (project, run, reference) =
        run("target = 'y'\ncolumns = ['pool', 'area']\nmissing = 'indicate'", "penalty = 'none'");
    assert_eq!(
        run.table("coefficients").texts("term"),
        ["(intercept)", "pool=small", "pool=(missing)", "area", "area=(missing)"]
    );
    let expected = numbers(&reference["indicated"]);
    assert_all_close(&run.coefficients("ols"), &expected, 1e-10);
    project.write("new.csv", "pool,area\n,2\nlarge,2\n");
    let predicted = Table::parse(&project.runexp(&["predict", "spec", "new.csv"]).expect(0, &[]).stdout);
    let large = expected[0] + 2.0 * expected[3];
    assert_all_close(&predicted.numbers("prediction"), &[large + expected[2], large], 1e-10);
}
