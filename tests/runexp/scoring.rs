//! Splits, metrics and standard errors, against arithmetic on the baseline's predictions.

use crate::support::*;
use crate::synthetic::{Data, population_sd};

const ALL_METRICS: &str = "metrics = ['mse', 'rmse', 'mae', 'max_error', 'r2']\n";
const BASELINE: &str = "[[model]]\nkind = 'baseline'\n";

/// The errors of the training mean on the held-out rows.
fn baseline_errors(y: &[f64], held_out: impl Fn(usize) -> bool) -> Vec<f64> {
    let level = mean(&(0..y.len()).filter(|&i| !held_out(i)).map(|i| y[i]).collect::<Vec<_>>());
    (0..y.len()).filter(|&i| held_out(i)).map(|i| y[i] - level).collect()
}

fn squares(errors: &[f64]) -> Vec<f64> {
    errors.iter().map(|error| error * error).collect()
}

fn metrics(errors: &[f64], variance: f64) -> [(&'static str, f64); 5] {
    let (mse, sizes) = (mean(&squares(errors)), errors.iter().map(|error| error.abs()).collect::<Vec<_>>());
    [
        ("mse", mse),
        ("rmse", mse.sqrt()),
        ("mae", mean(&sizes)),
        ("max_error", sizes.iter().copied().fold(0.0, f64::max)),
        ("r2", 1.0 - mse / variance),
    ]
}

#[test]
fn a_score_is_the_mean_over_folds_with_its_standard_error() {
    let data = Data::draw(0, 23, 1, 0.0);
    let project = Project::with_data(data.csv_with_folds(4));
    let by_fold = "scheme = 'column'\ncolumn = 'fold'\n";
    let summary = project
        .run(&format!("{ALL_METRICS}{DATA}{BASELINE}[cv]\n{by_fold}[test]\n{by_fold}"))
        .table("summary");
    let folds: Vec<_> = (0..4)
        .map(|fold| metrics(&baseline_errors(&data.y, |i| i % 4 == fold), population_sd(&data.y).powi(2)))
        .collect();
    for m in 0..5 {
        let (name, values) = (folds[0][m].0, folds.iter().map(|fold| fold[m].1).collect::<Vec<_>>());
        assert_close(summary.number(&format!("cv_{name}")), mean(&values), 1e-12);
        assert_close(summary.number(&format!("test_{name}")), mean(&values), 1e-12);
        // The divisor of r2 varies with the folds too; reports/standard_errors.rs covers that.
        if name == "r2" {
            continue;
        }
        assert_close(summary.number(&format!("cv_{name}_se")), sample_sd(&values) / 2.0, 1e-12);
        assert_close(
            summary.number(&format!("test_{name}_se")),
            sample_sd(&values) * (1.0f64 / 4.0 + 1.0 / 3.0).sqrt(),
            1e-12,
        );
    }
    let by_rows = project.run(&format!("{DATA}{BASELINE}[cv]\n{by_fold}average = 'rows'")).table("summary");
    let pooled: Vec<f64> = (0..4).flat_map(|fold| baseline_errors(&data.y, |i| i % 4 == fold)).collect();
    assert_close(by_rows.number("cv_mse"), mean(&squares(&pooled)), 1e-12);
    let median = project
        .run(&format!("{DATA}{BASELINE}[test]\n{by_fold}[report]\nstatistic = 'median'"))
        .table("summary");
    let mut sorted: Vec<f64> = folds.iter().map(|fold| fold[0].1).collect();
    sorted.sort_by(f64::total_cmp);
    assert_close(median.number("test_mse"), mean(&sorted[1..3]), 1e-12);
}

#[test]
fn leave_one_out_pools_its_predictions() {
    let data = Data::draw(1, 31, 1, 0.0);
    let project = Project::with_data(data.csv());
    let run = project.run(&format!("{ALL_METRICS}{DATA}{BASELINE}[cv]\nscheme = 'loo'"));
    let errors: Vec<f64> = (0..31).flat_map(|row| baseline_errors(&data.y, |i| i == row)).collect();
    for (name, expected) in metrics(&errors, population_sd(&data.y).powi(2)) {
        assert_close(run.table("summary").number(&format!("cv_{name}")), expected, 1e-12);
    }
    assert_close(
        run.table("summary").number("cv_mse_se"),
        sample_sd(&squares(&errors)) / 31f64.sqrt(),
        1e-12,
    );
    assert_eq!(run.table("summary").texts("cv_max_error_se"), [""]);
    assert_eq!(run.table("folds").texts("r2"), [""; 31]);
}

#[test]
fn auc_under_leave_one_out_comes_with_a_warning() {
    let rows: String = (0..12).map(|row| format!("{row},{}\n", row % 2)).collect();
    let project = Project::with_data(format!("x,y\n{rows}"));
    let run = |metric: &str, tables: &str| {
        project.run(&format!("metrics = ['{metric}']\n{DATA}{BASELINE}{tables}"))
    };
    let (in_cv, in_test) = ("[cv]\nscheme = 'loo'", "[cv]\nfolds = 3\n[test]\nscheme = 'loo'");
    for (tables, column) in [(in_cv, "cv_auc"), (in_test, "test_auc")] {
        let pooled = run("auc", tables);
        // A row of class 1 gets the probability 5/11, and one of class 0 gets 6/11.
        assert_eq!((pooled.table("summary").number(column), pooled.warnings()), (0.0, vec!["pooled_auc"]));
    }
    assert!(run("auc", "[cv]\nfolds = 3").warnings().is_empty() && run("brier", in_cv).warnings().is_empty());
}

#[test]
fn a_dominant_row_is_measured_against_all_folds_of_a_time_series() {
    let spec = format!("{DATA}{BASELINE}[cv]\nscheme = 'time_series'\nfolds = 4");
    let attempt = |outlier: f64| {
        let y = |row: usize| if row == 90 { outlier } else { [1.0, -1.0][row % 2] };
        let rows: String = (0..100).map(|row| format!("{row},{}\n", y(row))).collect();
        Project::with_data(format!("x,y\n{rows}")).attempt(&spec)
    };
    // Every fold predicts 0, so each of the other 79 held-out rows has a loss of 1.
    assert_eq!(attempt(6.0).expect(0, &[]).stderr, "");
    attempt(12.0).expect(0, &["row 90 (counting from 0) supplies 65% of the CV loss"]);
}

#[test]
fn repeats_average_their_standard_errors() {
    let project = Project::with_data(Data::draw(2, 30, 1, 0.0).csv());
    let run = project.run(&format!("{DATA}{BASELINE}[cv]\nfolds = 4\nrepeats = 3"));
    let folds = run.table("folds").numbers("mse");
    assert_ne!(folds[..4], folds[4..8]);
    let errors: Vec<f64> = folds.chunks(4).map(|repeat| sample_sd(repeat) / 2.0).collect();
    assert_eq!(errors.len(), 3);
    assert_close(run.table("summary").number("cv_mse_se"), mean(&errors), 1e-12);
}

#[test]
fn splits_hold_out_what_the_scheme_says() {
    let project = Project::with_data(Data::draw(3, 100, 1, 0.0).csv());
    let held_out = |scheme: &str| {
        let splits = project
            .run(&format!("{DATA}{BASELINE}[report]\nsplits = true\n[test]\n{scheme}"))
            .table("splits");
        (0..splits.rows.len() / 100)
            .map(|split| splits.only("split", split).only("role", "test").numbers("row"))
            .collect::<Vec<_>>()
    };
    let sizes = |scheme: &str| held_out(scheme).iter().map(Vec::len).collect::<Vec<_>>();
    assert_eq!(sizes("folds = 3\nrepeats = 2"), [34, 33, 33, 34, 33, 33]);
    assert_eq!(sizes("scheme = 'holdout'"), [20]);
    assert_eq!(sizes("scheme = 'holdout'\nfraction = 0.07\nrepeats = 2"), [7, 7]);
    assert_eq!(sizes("scheme = 'holdout'\nrows = 9"), [9]);
    let in_order: Vec<f64> = (0..100).map(f64::from).collect();
    assert_eq!(held_out("folds = 3\nshuffle = false").concat(), in_order);
    let mut shuffled = held_out("folds = 3").concat();
    assert_ne!(shuffled, in_order);
    shuffled.sort_by(f64::total_cmp);
    assert_eq!(shuffled, in_order);
}

#[test]
fn a_fold_column_may_hold_numbers_text_or_booleans() {
    let y = [1.0, 4.0, 2.0, 8.0, 5.0, 7.0];
    for (labels, holdout) in
        [(["2", "10", "2.0"], "10"), (["a", "b", " a"], "'b'"), (["FALSE", "True", "false"], "true")]
    {
        let rows: String = (0..6).map(|i| format!("{i},{},{}\n", y[i], labels[i % 3])).collect();
        let project = Project::with_data(format!("x,y,part\n{rows}"));
        let expected =
            [false, true].map(|second| mean(&squares(&baseline_errors(&y, |i| (i % 3 == 1) == second))));
        let cv = project.run(&format!("{DATA}{BASELINE}[cv]\nscheme = 'column'\ncolumn = 'part'"));
        assert_all_close(&cv.table("folds").numbers("mse"), &expected, 1e-12);
        let test = project.run(&format!("{DATA}{BASELINE}[cv]\nscheme = 'none'\n[test]\nscheme = 'column'\ncolumn = 'part'\nholdout = {holdout}"));
        assert_close(test.table("summary").number("test_mse"), expected[1], 1e-12);
    }
}

#[test]
fn test_rows_change_no_fit() {
    let data = Data::draw(4, 60, 4, 0.5);
    let mut spoilt = data.clone();
    for i in (0..60).step_by(4) {
        (spoilt.y[i], spoilt.columns[1][i]) = (1e6, -1e9);
    }
    let spec = format!(
        "{DATA}[features]\ndegree = [1, 2]\n[[model]]\npenalty = 'l1'\nrefine = 1\n[[model]]\npenalty = 'l2'\n[test]\nscheme = 'column'\ncolumn = 'fold'\nholdout = 0"
    );
    let [clean, spoilt] = [data, spoilt].map(|data| {
        let project = Project::with_data(data.csv_with_folds(4));
        let run = project.run(&spec);
        ["grid", "folds", "coefficients"].map(|name| run.table(name))
    });
    assert_eq!(clean, spoilt);
}

#[test]
fn the_generator_draws_the_stated_polynomial_and_noise() {
    let project = Project::new();
    // x is uniform on [0, 3], so the variance of 2x − x² is 81/5 − 27 + 12 = 1.2.
    for (noise, variance) in [("noise = 2", 4.0), ("snr = 3", 0.4)] {
        let generator = format!(
            "[[dataset]]\ngenerator = 'polynomial'\ncoefficients = [5, 2, -1]\nrange = [0, 3]\nrows = 40000\ntest_rows = 40000\n{noise}\n"
        );
        let run = project.run(&format!("{generator}[[model]]\npenalty = 'none'\nfeatures.degree = 2"));
        assert_all_close(&run.coefficients("ols"), &[5.0, 2.0, -1.0], 0.03);
        assert_close(run.table("summary").number("test_mse"), variance, 0.03);
    }
}

#[test]
fn deviances_are_scikit_learns() {
    let project =
        Project::with_data("x,y,w,set\n0,1,1,a\n1,3,1,a\n2,5,1,a\n0.5,1,1,b\n1.5,6,2,b\n3,4,0.5,b\n");
    let spec = |data: &str| {
        let split = "scheme = 'column'\ncolumn = 'set'\nholdout = 'b'";
        format!(
            "metrics = ['poisson_deviance', 'gamma_deviance']\n{data}weights = 'w'\n[[model]]\npenalty = 'none'\n[cv]\n{split}"
        )
    };
    // mean_poisson_deviance and mean_gamma_deviance of [1, 6, 4] against [2, 4, 7], weighted by [1, 2, 0.5].
    let summary = project.run(&spec(DATA)).table("summary");
    assert_close(summary.number("cv_poisson_deviance"), 0.8875443090669611, 1e-12);
    assert_close(summary.number("cv_gamma_deviance"), 0.2558509394432078, 1e-12);
    project.write("data.csv", project.read("data.csv").replace("1,3,1", "1,0,1"));
    project
        .attempt(&spec(DATA))
        .expect(2, &["`gamma_deviance` needs a target that is always positive", "row 2"]);
}

#[test]
fn a_deviance_that_negative_predictions_leave_undefined_is_explained() {
    // A line through the other rows is below zero at the first.
    let project = Project::with_data("x,y\n0,1\n5,1\n6,3\n7,5\n8,7\n9,9\n");
    for (model, phrase) in [
        ("penalty = 'none'", "undefined for this model, which predicts 0 or less"),
        ("penalty = 'l2'\nalpha = [0.001, 0.01]", "undefined for 2 of the 2 candidates"),
        ("penalty = 'l2'\nalpha = [0.001, 100, 1e6]", "undefined for 1 of the 3 candidates"),
    ] {
        let spec = format!("metrics = ['poisson_deviance']\n{DATA}[[model]]\n{model}\n[cv]\nfolds = 6");
        let log = project.attempt(&spec).expect(0, &[phrase, "stay positive"]).stderr;
        assert!(!log.contains("edge of its grid"), "{log}");
    }
}
