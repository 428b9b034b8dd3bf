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

#[test]
fn a_new_level_is_predicted_as_the_average_one_by_every_kind() {
    // The 60 training rows are a half, a third and a sixth of each town. `d` is only in a test row.
    let rows: String = (0..60)
        .map(|i| {
            format!(
                "{},{},{},1\n",
                ["a", "a", "a", "b", "b", "c"][i % 6],
                ["u", "v"][i / 30],
                [0, 0, 0, 30, 30, 120][i % 6] + 8 * (i / 30)
            )
        })
        .collect();
    let project = Project::with_data(format!("town,side,y,fold\n{rows}d,u,0,0\n"));
    let models = "[[model]]\npenalty = 'none'\n[[model]]\nkind = 'tree'\nmax_depth = 4\n[[model]]\nkind = 'knn'\nk = 1\n";
    project.run(&format!("{DATA}missing = 'indicate'\n{models}{HOLDOUT}"));
    project.write("new.csv", "town,side\nz,u\nd,v\nc,w\nz,w\n,u\nc,u\n");
    for model in ["ols", "tree", "knn"] {
        let phrases = ["`town`", "`z` (2 rows)", "`d` (1 row)", "`w` (2 rows)", "average level"];
        let printed =
            project.runexp(&["predict", "spec", "new.csv", "--model", model]).expect(0, &phrases).stdout;
        assert_all_close(
            &Table::parse(&printed).numbers("prediction"),
            &[30.0, 38.0, 124.0, 34.0, 30.0, 120.0],
            1e-12,
        );
    }
}
