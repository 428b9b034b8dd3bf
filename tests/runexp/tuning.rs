//! Grids, selection rules, features and warnings.

use crate::support::*;
use crate::synthetic::Data;

fn project() -> Project {
    Project::with_data(Data::draw(0, 80, 12, 0.5).csv())
}

#[test]
fn grids_are_written_in_four_ways() {
    let project = project();
    let alphas = |grid: &str| {
        project
            .run(&format!("{DATA}[[model]]\npenalty = 'l2'\nalpha = {grid}"))
            .table("grid")
            .texts("alpha")
            .join(" ")
    };
    assert_eq!(alphas("2"), "2");
    assert_eq!(alphas("[0.5, 3, 1]"), "0.5 3 1");
    assert_eq!(alphas("{ from = 1e-3, to = 10, count = 5 }"), "0.001 0.01 0.1 1 10");
    assert_eq!(alphas("{ from = 0.1, to = 0.4, step = 0.1 }"), "0.1 0.2 0.3 0.4");
    assert_eq!(alphas("{ from = 3, to = 1 }"), "3 2 1");
}

#[test]
fn each_reports_values_as_models() {
    let project = project();
    let run = project.run(&format!("{DATA}[[model]]\nname = 'net'\npenalty = 'elasticnet'\nalpha = [1, 0.1]\nl1_ratio = [0.5, 1]\nfeatures.degree = [1, 2]\neach = ['degree', 'l1_ratio']"));
    let names = [
        "net[degree=1,l1_ratio=0.5]",
        "net[degree=1,l1_ratio=1]",
        "net[degree=2,l1_ratio=0.5]",
        "net[degree=2,l1_ratio=1]",
    ];
    assert_eq!(run.table("summary").texts("model"), names);
    assert_eq!(run.table("grid").rows.len(), 8);
}

#[test]
fn the_rules_pick_the_best_or_the_simplest_within_one_standard_error() {
    let project = project();
    for (metric, sign) in [("mse", 1.0), ("r2", -1.0)] {
        for (rule, allowance) in [("best", 0.0), ("one_se", 1.0)] {
            let run = project.run(&format!("metrics = ['{metric}']\n{DATA}[features]\ndegree = [2, 1]\n[[model]]\npenalty = 'elasticnet'\nl1_ratio = [0.3, 1]\n[cv]\nrule = '{rule}'"));
            let grid = run.table("grid");
            let [scores, errors, degrees, alphas] =
                [&format!("cv_{metric}"), &format!("cv_{metric}_se"), "degree", "alpha"]
                    .map(|column| grid.numbers(column));
            let best =
                (0..scores.len()).min_by(|&a, &b| (sign * scores[a]).total_cmp(&(sign * scores[b]))).unwrap();
            let within = (0..scores.len())
                .filter(|&i| sign * scores[i] <= sign * scores[best] + allowance * errors[best]);
            let simplest = within
                .min_by(|&a, &b| degrees[a].total_cmp(&degrees[b]).then(alphas[b].total_cmp(&alphas[a])))
                .unwrap();
            assert_eq!(grid.only("selected", true).rows, [grid.rows[simplest].clone()]);
            assert_eq!(run.table("summary").number("alpha"), alphas[simplest]);
            assert_eq!(simplest == best, rule == "best");
        }
    }
}

#[test]
fn the_automatic_grid_starts_where_the_fit_is_zero() {
    for (width, span) in [(12, 1e-3), (200, 1e-2)] {
        let project = Project::with_data(Data::draw(1, 80, width, 0.5).csv());
        let grid = project.run(&format!("{DATA}[[model]]\npenalty = 'elasticnet'")).table("grid");
        let alphas = grid.numbers("alpha");
        assert_eq!(alphas.len(), 100);
        assert_close(alphas[99] / alphas[0], span, 1e-12);
        let edge = project.run(&format!(
            "{DATA}[[model]]\npenalty = 'elasticnet'\nalpha = {:?}",
            [alphas[0], alphas[0] * 0.999999]
        ));
        assert_eq!(edge.table("grid").texts("nonzero"), ["0", "1"]);
    }
}

#[test]
fn the_ridge_grid_spans_the_eigenvalues() {
    // Two orthogonal columns of squared lengths 4 and 36.
    let project = Project::with_data("a,b,y\n1,3,5\n-1,3,2\n1,-3,-1\n-1,-3,9\n");
    let alphas = project
        .run(&format!("{DATA}[features]\nscale = 'none'\n[[model]]\npenalty = 'l2'\n[cv]\nfolds = 2"))
        .table("grid")
        .numbers("alpha");
    assert_close(alphas[0], 3600.0, 1e-12);
    assert_close(alphas[99], 0.04, 1e-12);
}

#[test]
fn the_automatic_grid_grows_by_three_decades_at_most() {
    for (width, span) in [(4, 1e-6), (300, 1e-5)] {
        let mut data = Data::draw(2, 60, width, 0.0);
        data.y = data.columns[0].iter().zip(&data.columns[1]).map(|(a, b)| a - 2.0 * b).collect();
        let project = Project::with_data(data.csv());
        let run = project.run(&format!("{DATA}[[model]]\npenalty = 'l1'"));
        let alphas = run.table("grid").numbers("alpha");
        assert_close(alphas[alphas.len() - 1] / alphas[0], span, 0.05);
        assert_all_close(&run.coefficients("lasso")[..4], &[0.0, 1.0, -2.0, 0.0], 1e-4);
    }
}

#[test]
fn refine_adds_finer_values_around_the_best() {
    let project = project();
    let model = format!("{DATA}[[model]]\npenalty = 'l1'\nalpha = [1, 0.05, 0.001]\n");
    let coarse = project.run(&model).table("summary").number("cv_mse");
    let fine = project.run(&format!("{model}refine = 2"));
    assert_eq!(fine.table("grid").rows.len(), 3 + 2 * 8);
    assert!(fine.table("summary").number("cv_mse") < coarse);
    let direct = project
        .run(&format!("{DATA}[[model]]\npenalty = 'l1'\nalpha = {}", fine.table("summary").number("alpha")));
    assert_all_close(&fine.coefficients("lasso"), &direct.coefficients("lasso"), 1e-12);
}

#[test]
fn the_final_model_is_exact_whatever_the_tolerance() {
    let project = project();
    let [loose, tight] = ["0.3", "1e-12"].map(|tol| project.run(&format!("{DATA}[features]\ndegree = 2\n[[model]]\nname = 'm'\npenalty = 'elasticnet'\nalpha = 0.01\ntol = {tol}")).coefficients("m"));
    assert_all_close(&loose, &tight, 1e-11);
}

#[test]
fn terms_are_named_and_computed_as_the_features_say() {
    let mut data = Data::draw(3, 60, 3, 0.0);
    data.y = (0..60)
        .map(|i| 1.0 + 2.0 * data.columns[0][i].powi(2) * data.columns[2][i] - data.columns[2][i].powi(3))
        .collect();
    let project = Project::with_data(data.csv());
    let table = |features: &str| {
        project
            .run(&format!("{DATA}[features]\n{features}\n[[model]]\npenalty = 'none'"))
            .table("coefficients")
    };
    let terms = |features: &str| table(features).texts("term")[1..].join(" ");
    assert_eq!(terms("degree = 2"), "x0 x1 x2 x0^2 x0*x1 x0*x2 x1^2 x1*x2 x2^2");
    assert_eq!(terms("degree = 3\npowers = false"), "x0 x1 x2 x0*x1 x0*x2 x1*x2 x0*x1*x2");
    assert_eq!(terms("degree = 3\ninteractions = false"), "x0 x1 x2 x0^2 x1^2 x2^2 x0^3 x1^3 x2^3");
    let some = "degree = 3\nexpand = ['x2', 'x0']";
    assert_eq!(terms(some), "x0 x1 x2 x0^2 x0*x2 x2^2 x0^3 x0^2*x2 x0*x2^2 x2^3");
    assert_all_close(
        &table(some).numbers("estimate"),
        &[1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 2.0, 0.0, -1.0],
        1e-12,
    );
}

#[test]
fn a_model_that_never_converges_fails_the_run_after_the_others_are_written() {
    let project = project();
    let spec =
        format!("{DATA}[[model]]\npenalty = 'l2'\n[[model]]\npenalty = 'l1'\nalpha = 1e-4\nmax_iter = 1");
    project.attempt(&spec).expect(3, &["data/lasso", "max_iter"]);
    let summary = Table::parse(&project.runexp(&["show", "spec", "--format", "csv"]).stdout);
    assert_eq!(summary.texts("converged"), ["true", "false"]);
    assert_eq!(summary.only("model", "lasso").texts("cv_mse"), [""]);

    let partly = project.run(&format!("{DATA}[[model]]\npenalty = 'l1'\nalpha = [100, 0.05]\nmax_iter = 1"));
    assert_eq!(partly.table("grid").texts("converged"), ["true", "false"]);
    assert_eq!(partly.table("summary").number("alpha"), 100.0);
    assert_eq!(partly.warnings(), ["not_converged"]);
}

#[test]
fn warnings_name_what_they_found() {
    let project = project();
    assert_eq!(project.run(&format!("{DATA}[[model]]\npenalty = 'l1'")).warnings(), [""; 0]);
    project
        .attempt(&format!("{DATA}[[model]]\npenalty = 'l1'\nalpha = [2, 1, 0.5]"))
        .expect(0, &["edge", "below 0.5"]);
    project
        .attempt(&(dataset("hard/duplicate_columns.csv", "y") + "[[model]]\npenalty = 'none'"))
        .expect(0, &["rank 4", "penalty"]);

    let mut data = Data::draw(0, 300, 2, 0.0);
    data.y[17] = 1e4;
    project.write("data.csv", data.csv());
    for metrics in ["['mse']", "['mae', 'mse']"] {
        let outcome =
            project.attempt(&format!("metrics = {metrics}\n{DATA}[[model]]\npenalty = 'l1'\nalpha = 1e3"));
        assert_eq!(outcome.expect(0, &[]).stderr.contains("row 17 "), metrics == "['mse']");
    }
}

#[test]
fn degenerate_data_still_gives_the_mean() {
    let models = "[[model]]\npenalty = 'none'\n[[model]]\npenalty = 'l1'\n[[model]]\npenalty = 'l2'\nconvention = 'glmnet'\n[cv]\nfolds = 2";
    for csv in
        ["x,y\n1,3\n2,3\n4,3\n", "x,y\n7,2\n7,4\n", "y\n1\n5\n3\n", "a,b,c,d,e,y\n1,2,3,4,5,3\n5,3,2,9,1,3\n"]
    {
        let project = Project::with_data(csv);
        let run = project.run(&format!("{DATA}{models}"));
        assert_eq!(
            run.table("coefficients").only("term", "(intercept)").numbers("estimate"),
            [3.0; 3],
            "{csv}"
        );
        assert_eq!(run.table("summary").numbers("nonzero"), [0.0; 3]);
    }
}
