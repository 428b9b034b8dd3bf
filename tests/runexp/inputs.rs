//! Weights, sparse terms, categories, gaps and tasks, through every family.

use crate::support::*;
use crate::synthetic::{Data, classified};

#[test]
fn whole_weights_act_as_repeated_rows() {
    let regressions = [
        "penalty = 'none'",
        "penalty = 'l2'",
        "penalty = 'elasticnet'\nalpha = [1, 0.1]\nrelax = [0, 0.5]",
        "penalty = 'l1'\nloss = 'absolute'\nalpha = 0.137",
        "kind = 'subset'\nmethod = 'forward'\nsize = [2, 3]",
        "kind = 'tree'\nmax_depth = 2",
        "kind = 'baseline'",
    ];
    let classifications = [
        "kind = 'logistic'\npenalty = 'l1'\nC = [1, 0.1]\nclass_weight = 'balanced'",
        "kind = 'naive_bayes'",
        "kind = 'mlp'\nbatch_size = 'full'\nepochs = 5",
        "kind = 'baseline'",
    ];
    for (width, classes) in [(5, 0), (200, 0), (5, 2)] {
        let data = Data::draw(4, 45, width, 0.3);
        let csv = if classes > 0 { classified(data, classes) } else { data }.csv_with_folds(3);
        let (header, rows) = csv.split_once('\n').unwrap();
        let weights = || rows.lines().enumerate().map(|(i, row)| (row, i * i % 7 % 4));
        let models: String =
            (if classes > 0 { &classifications[..] } else { &regressions[usize::from(width > 5)..5] })
                .iter()
                .chain(&regressions[5..6])
                .map(|keys| format!("[[model]]\n{keys}\n"))
                .collect();
        let rest = format!("{models}[cv]\nscheme = 'column'\ncolumn = 'fold'");
        let weighted = Project::with_data(format!(
            "{header},w\n{}",
            weights().map(|(row, weight)| format!("{row},{weight}\n")).collect::<String>()
        ));
        let repeated = Project::with_data(format!(
            "{header}\n{}",
            weights().map(|(row, weight)| format!("{row}\n").repeat(weight)).collect::<String>()
        ));
        let column = if classes > 0 { "cv_log_loss" } else { "cv_mse" };
        let scores =
            [weighted.run(&format!("{DATA}weights = 'w'\n{rest}")), repeated.run(&format!("{DATA}{rest}"))]
                .map(|run| run.table("summary").numbers(column));
        scores[0].iter().zip(&scores[1]).for_each(|(&a, &b)| assert_close(a, b, 1e-6));
    }
}

#[test]
fn sparse_terms_give_what_dense_ones_give() {
    for (rows, width) in [(900, 400), (1300, 1600)] {
        let mut data = Data::draw(5, rows, width, 0.0);
        data.columns[3..]
            .iter_mut()
            .flatten()
            .for_each(|x| *x = if *x > 2.0 { (*x * 100.0).round() } else { 0.0 });
        data.columns[0].iter_mut().for_each(|x| *x += 1e4);
        for (data, kind) in [(classified(data.clone(), 2), "logistic"), (data, "linear")] {
            let project = Project::with_data(data.csv());
            project.write("data.libsvm", data.libsvm(1));
            let models =
                ["'l1'\nalpha = [0.1, 0.005]", "'l2'\nalpha = [100, 1]", "'elasticnet'\nalpha = [0.1, 0.01]"]
                    .map(|keys| format!("[[model]]\nkind = '{kind}'\npenalty = {keys}\n"))
                    .concat();
            let [dense, sparse] = [DATA, "[[dataset]]\npath = 'data.libsvm'\n"]
                .map(|dataset| project.run(&format!("{dataset}{models}[cv]\nfolds = 2")));
            let column = if kind == "linear" { "cv_mse" } else { "cv_brier" };
            assert_all_close(
                &sparse.table("grid").numbers(column),
                &dense.table("grid").numbers(column),
                1e-6,
            );
            assert_all_close(
                &sparse.table("coefficients").numbers("estimate"),
                &dense.table("coefficients").numbers("estimate"),
                1e-6,
            );
        }
    }
}

#[test]
fn every_family_gives_the_same_bytes_on_any_threads_and_predicts_its_test_rows() {
    let data = classified(Data::draw(6, 150, 4, 0.3), 3);
    let mut lines: Vec<String> = data.csv().lines().map(String::from).collect();
    for (i, line) in lines.iter_mut().enumerate() {
        *line = match i {
            0 => format!("{line},colour,gappy"),
            _ => format!(
                "{line},{},{}",
                ["red", "green", "", "blue", "red"][i % 5],
                if i % 7 == 0 { "NA".into() } else { (i % 11).to_string() }
            ),
        };
    }
    let project = Project::with_data(lines.join("\n"));
    let kinds = [
        "kind = 'logistic'\npenalty = 'l1'\nalpha = [0.1, 0.01]",
        "kind = 'naive_bayes'",
        "penalty = 'l1'\nloss = 'absolute'\nalpha = 0.01",
        "kind = 'subset'",
        "kind = 'knn'",
        "kind = 'tree'",
        "kind = 'mlp'\nepochs = 3\ndropout = 0.1",
        "kind = 'baseline'",
    ];
    let models: String =
        kinds.iter().enumerate().map(|(m, keys)| format!("[[model]]\nname = 'm{m}'\n{keys}\n")).collect();
    let spec = format!(
        "{DATA}missing = 'impute'\nname = 'classes'\ntask = 'classification'\n{DATA}missing = 'impute'\nname = 'numbers'\n{models}[cv]\nfolds = 3\n[test]\nscheme = 'holdout'\n[report]\npredictions = true"
    );
    let files = project.run_with(&spec, &["--threads", "1", "--no-cache"]).files();
    project.run_with(&spec, &["--threads", "3"]);
    let run = project.run(&spec);
    assert!(run.files() == files);
    for row in run.table("summary").rows {
        let stored = run.table("predictions").only("dataset", &row[0]).only("model", &row[1]);
        let column = if row[0] == "classes" { "p_2" } else { "prediction" };
        let all = Table::parse(
            &project
                .runexp(&["predict", "spec", "data.csv", "--dataset", &row[0], "--model", &row[1]])
                .expect(0, &[])
                .stdout,
        )
        .numbers(column);
        assert_all_close(
            &stored.numbers("row").iter().map(|&row| all[row as usize]).collect::<Vec<_>>(),
            &stored.numbers(column),
            1e-12,
        );
    }
}

#[test]
fn a_model_or_metric_for_the_other_task_names_the_task() {
    let project = Project::with_data(classified(Data::draw(0, 30, 2, 0.0), 2).csv());
    project
        .attempt(&format!("{DATA}[[model]]\npenalty = 'l1'"))
        .expect(2, &["`task`", "task = \"regression\""]);
    project
        .attempt(&format!("metrics = ['mse']\n{DATA}[[model]]\nkind = 'knn'"))
        .expect(2, &["the metric `mse`", "`task`"]);
}

#[test]
fn rare_sparse_terms_converge_and_their_ties_are_named() {
    let mut data = classified(Data::draw(7, 120, 400, 0.0), 2);
    data.columns.iter_mut().flatten().for_each(|x| *x = f64::from(*x > 2.05));
    let project = Project::new();
    project.write("data.libsvm", data.libsvm(1));
    let run = project.run("[[dataset]]\npath = 'data.libsvm'\n[[model]]\nkind = 'logistic'\npenalty = 'l1'\n[[model]]\nkind = 'logistic'\npenalty = 'l1'\nalpha = 0.01\n[cv]\nfolds = 3");
    assert!(run.table("grid").texts("converged").iter().all(|&flag| flag == "true"));
    assert!(run.warnings().contains(&"not_unique"));
}

#[test]
fn a_criterion_refuses_weights_that_sum_to_less_than_its_terms() {
    let rows: String = Data::draw(0, 50, 3, 0.0)
        .csv()
        .lines()
        .zip(["w"].into_iter().chain(["0.02"; 50]))
        .map(|(line, weight)| format!("{line},{weight}\n"))
        .collect();
    Project::with_data(rows)
        .attempt(&format!("{DATA}weights = 'w'\n[[model]]\nkind = 'subset'\n[cv]\nrule = 'bic'"))
        .expect(2, &["scale the weights"]);
}
