//! Each family against plain arithmetic on seeded data.

use crate::support::*;
use crate::synthetic::{Data, population_sd};

const SINGLE: &str = "[cv]\nscheme = 'none'\n";

/// The target cut into equally common classes.
fn classified(mut data: Data, classes: usize) -> Data {
    let ranks: Vec<usize> = data.y.iter().map(|y| data.y.iter().filter(|other| *other < y).count()).collect();
    data.y = ranks.iter().map(|rank| (rank * classes / ranks.len()) as f64).collect();
    data
}

fn predictions(project: &Project, file: &str) -> Table {
    Table::parse(&project.runexp(&["predict", "spec", file]).expect(0, &[]).stdout)
}

#[test]
fn logistic_fits_meet_their_optimality_conditions() {
    let shapes = [
        (300, 8, 0.5, 2),
        (40, 150, 0.3, 2),
        (120, 12, 0.98, 2),
        (200, 6, 0.5, 4),
        (30, 60, 0.5, 3),
        (60, 900, 0.2, 3),
    ];
    for (seed, (rows, width, rho, classes)) in shapes.into_iter().enumerate() {
        let mut data = classified(Data::draw(seed as u64, rows, width, rho), classes);
        data.columns[1].iter_mut().for_each(|x| *x = 1e6 + 1e3 * *x);
        data.columns[3] = data.columns[2].clone();
        let project = Project::with_data(data.csv());
        for (alpha, ratio) in [(0.03, 1.0), (1e-4, 1.0), (0.01, 0.3), (0.02, 0.01), (1e-3, 0.0)] {
            let run = project.run(&format!("{DATA}task = 'classification'\n[[model]]\nname = 'm'\nkind = 'logistic'\npenalty = 'elasticnet'\nalpha = {alpha}\nl1_ratio = {ratio}\n{SINGLE}"));
            let shares = predictions(&project, "data.csv");
            for class in usize::from(classes == 2)..classes {
                let residuals: Vec<f64> = shares
                    .numbers(&format!("p_{class}"))
                    .iter()
                    .zip(&data.y)
                    .map(|(share, &y)| f64::from(y == class as f64) - share)
                    .collect();
                assert!(mean(&residuals).abs() < 1e-9);
                for (column, b) in data
                    .columns
                    .iter()
                    .zip(&run.table("coefficients").only("class", class).numbers("estimate")[1..])
                {
                    let (centre, sd) = (mean(column), population_sd(column));
                    let slope = mean(
                        &column
                            .iter()
                            .zip(&residuals)
                            .map(|(x, r)| (x - centre) / sd * r)
                            .collect::<Vec<_>>(),
                    ) - alpha * (1.0 - ratio) * b * sd;
                    let excess = if *b == 0.0 {
                        slope.abs() - alpha * ratio
                    } else {
                        (slope - alpha * ratio * b.signum()).abs()
                    };
                    assert!(excess < 1e-6 * alpha, "{rows} × {width}, {alpha}, {ratio}: {excess}");
                }
            }
        }
    }
}

#[test]
fn separation_of_only_some_rows_is_named() {
    let rows: String = (0..60)
        .map(|i| {
            format!("{},{},{}\n", (i as f64).sin(), usize::from(i < 5), usize::from(i < 5 || i % 3 == 0))
        })
        .collect();
    let project = Project::with_data(format!("x,rare,y\n{rows}"));
    let spec = |keys: &str| format!("{DATA}[[model]]\nkind = 'logistic'\n{keys}\n{SINGLE}");
    project.attempt(&spec("penalty = 'none'")).expect(3, &["separation"]);
    project
        .attempt(&spec("penalty = 'l2'\nalpha = 1\npenalty_factor = { rare = 0 }"))
        .expect(3, &["separation"]);
    project.attempt(&spec("penalty = 'l2'\nalpha = 1\npenalty_factor = { x = 0 }")).expect(0, &[]);
}

/// No move of one coefficient, or of two together, may lower a convex objective.
#[test]
fn absolute_loss_fits_cannot_be_improved() {
    for (seed, (rows, width)) in [(2000, 6), (25, 60), (90, 10)].into_iter().enumerate() {
        let mut data = Data::draw(seed as u64, rows, width, 0.6);
        if seed == 2 {
            data.columns.iter_mut().flatten().chain(&mut data.y).for_each(|x| *x = x.round());
        }
        let (project, sds): (_, Vec<f64>) = (
            Project::with_data(data.csv()),
            data.columns.iter().map(|column| population_sd(column)).collect(),
        );
        for ratio in [1.0, 0.5, 0.0] {
            let run = project.run(&format!("{DATA}[[model]]\nname = 'm'\nloss = 'absolute'\npenalty = 'elasticnet'\nl1_ratio = {ratio}\n[cv]\nfolds = 2"));
            assert!(
                run.table("grid").texts("converged").iter().all(|&flag| flag == "true"),
                "{rows} × {width}, {ratio}"
            );
            let (alpha, coefs) = (run.table("summary").number("alpha"), run.coefficients("m"));
            let objective = |coefs: &[f64]| {
                let penalty: f64 = coefs[1..]
                    .iter()
                    .zip(&sds)
                    .map(|(b, sd)| ratio * (b * sd).abs() + (1.0 - ratio) * (b * sd).powi(2) / 2.0)
                    .sum();
                mean(&data.residuals(coefs).iter().map(|r| r.abs()).collect::<Vec<_>>()) + alpha * penalty
            };
            for (j, step, other) in (0..=width)
                .flat_map(|j| [(j, 1e-4, 0.0), (j, -1e-4, 0.0), (j, 1e-4, -1e-4), (j, -1e-4, -1e-4)])
            {
                let mut moved = coefs.clone();
                moved[j] += step;
                moved[(j + 1) % (width + 1)] += other;
                assert!(objective(&moved) > objective(&coefs) * (1.0 - 1e-9));
            }
        }
    }
}

/// By Gram–Schmidt.
fn squares_left(data: &Data, subset: impl Iterator<Item = usize>) -> f64 {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let (mut basis, mut squares): (Vec<Vec<f64>>, _) = (Vec::new(), 0.0);
    for mut column in [vec![1.0; data.y.len()]]
        .into_iter()
        .chain(subset.map(|j| data.columns[j].clone()))
        .chain([data.y.clone()])
    {
        for unit in &basis {
            let amount = dot(unit, &column);
            column.iter_mut().zip(unit).for_each(|(x, unit)| *x -= amount * unit);
        }
        squares = dot(&column, &column);
        basis.extend((squares > 1e-16).then(|| column.iter().map(|x| x / squares.sqrt()).collect()));
    }
    squares
}

#[test]
fn the_best_subset_is_that_of_brute_force() {
    for seed in 0..24 {
        let (rows, width) = if seed % 6 == 5 { (8, 11) } else { (25, 7 + seed % 5) };
        let mut data = Data::draw(seed as u64, rows, width, [0.0, 0.9, -0.7][seed % 3]);
        if seed % 4 == 1 {
            data.columns[6] =
                data.columns[0].iter().zip(&data.columns[2]).map(|(a, b)| a - 2.0 * b).collect();
        }
        let (largest, kept) = (if rows < width { 4 } else { width }, if seed % 2 == 0 { 1 << 5 } else { 0 });
        let keep = if kept > 0 { "keep = ['x5']" } else { "" };
        let project = Project::with_data(data.csv());
        let run = project.run(&format!("{DATA}[[model]]\nkind = 'subset'\nsize = {{ from = 1, to = {largest} }}\n{keep}\n[cv]\nscheme = 'holdout'\n[report]\ntrain_curve = true"));
        for (size, found) in (1..).zip(run.table("grid").numbers("train_mse")) {
            let masks = (0u32..1 << width).filter(|mask| mask.count_ones() == size && mask & kept == kept);
            let best = masks
                .map(|mask| squares_left(&data, (0..width).filter(|j| mask >> j & 1 == 1)))
                .fold(f64::INFINITY, f64::min);
            assert_close(found * rows as f64, best, 1e-9);
        }
    }
}

#[test]
fn a_hopeless_subset_search_is_refused_with_a_size_that_would_do() {
    let project = Project::with_data(Data::draw(0, 150, 100, 0.5).csv());
    project
        .attempt(&format!("{DATA}[[model]]\nkind = 'subset'"))
        .expect(2, &["too large to finish", "to = 6"]);
    let run = project.run(&format!("{DATA}[[model]]\nkind = 'subset'\nsize = [1, 2]\n[cv]\nfolds = 2"));
    assert_eq!(run.table("grid").numbers("nonzero"), [1.0, 2.0]);
    Project::with_data(Data::draw(0, 9, 8, 0.5).csv())
        .attempt(&format!("{DATA}[[model]]\nkind = 'subset'\n{SINGLE}rule = 'cp'"))
        .expect(2, &["no information criterion"]);
}

#[test]
fn neighbours_are_those_of_a_full_sort() {
    // Few dimensions use a tree and many a scan. Rounding makes ties, and the offset tests precision.
    for (rows, width, grid) in
        [(3000, 2, 4.0), (3000, 3, 1e6), (700, 25, 1.0), (700, 25, 1e6), (40, 300, 1e6)]
    {
        let mut data = Data::draw(1, rows + 60, width, 0.4);
        data.columns.iter_mut().flatten().for_each(|x| *x = (*x * grid).round());
        data.columns[0].iter_mut().for_each(|x| *x += 1.7e9);
        let (training, queries) = (data.rows(|i| i < rows), data.rows(|i| i >= rows));
        let project = Project::with_data(training.csv());
        project.write("new.csv", queries.csv());
        project.run(&format!("{DATA}[features]\nscale = 'none'\n[[model]]\nkind = 'knn'\nk = 7\n{SINGLE}"));
        let expected = |q: usize| {
            let distance = |i: usize| {
                training.columns.iter().zip(&queries.columns).map(|(a, b)| (a[i] - b[q]).powi(2)).sum::<f64>()
                    as u64
            };
            let mut order: Vec<usize> = (0..rows).collect();
            order.sort_by_cached_key(|&i| distance(i));
            mean(&order[..7].iter().map(|&i| training.y[i]).collect::<Vec<_>>())
        };
        assert_all_close(
            &predictions(&project, "new.csv").numbers("prediction"),
            &(0..60).map(expected).collect::<Vec<_>>(),
            1e-13,
        );
    }
}

#[test]
fn a_tied_split_takes_the_first_column_and_the_lowest_threshold() {
    let project = Project::with_data("a,b,y\n1,-1,0.1\n2,-2,0.7\n3,-3,0.7\n4,-4,0.1\n");
    project.run(&format!("{DATA}[[model]]\nkind = 'tree'\nmax_depth = 1\n{SINGLE}"));
    project.write("new.csv", "a,b\n1.5,-9\n1.6,9\n");
    assert_all_close(&predictions(&project, "new.csv").numbers("prediction"), &[0.1, 0.5], 1e-15);
}

#[test]
fn a_linear_network_converges_to_ridge() {
    let project = Project::with_data(Data::draw(2, 50, 4, 0.3).csv());
    project.run(&format!("{DATA}[[model]]\npenalty = 'l2'\nalpha = 5\n{SINGLE}"));
    let ridge = predictions(&project, "data.csv").numbers("prediction");
    for (optimizer, rtol) in [("sgd", 1e-9), ("adam", 1e-3)] {
        project.run(&format!("{DATA}[[model]]\nkind = 'mlp'\nhidden = []\nweight_decay = 0.1\noptimizer = '{optimizer}'\nbatch_size = 'full'\nlearning_rate = 0.02\nepochs = 1500\n{SINGLE}"));
        assert_all_close(&predictions(&project, "data.csv").numbers("prediction"), &ridge, rtol);
    }
}

#[test]
fn a_network_is_seeded_and_reports_divergence() {
    let project = Project::with_data(classified(Data::draw(3, 120, 4, 0.3), 3).csv());
    let spec = |seed: u32, keys: &str| {
        format!(
            "seed = {seed}\n{DATA}task = 'classification'\n[[model]]\nkind = 'mlp'\nhidden = [8, 4]\ndropout = 0.2\nbatch_size = 32\nlearning_rate = 0.02\n{keys}\n[cv]\nfolds = 3\nshuffle = false"
        )
    };
    let scores = |seed: u32, keys: &str| {
        project.run_with(&spec(seed, keys), &["--no-cache"]).table("grid").numbers("cv_log_loss")
    };
    let path = scores(0, "epochs = [40, 1]");
    assert!(path[0] < 0.8 * path[1]);
    assert_eq!(scores(0, "epochs = 40"), path[..1]);
    assert_ne!(scores(1, "epochs = 40"), path[..1]);
    project.write("data.csv", Data::draw(3, 120, 4, 0.3).csv());
    project
        .attempt(&format!("{DATA}[[model]]\nkind = 'mlp'\noptimizer = 'sgd'\nlearning_rate = 50\n{SINGLE}"))
        .expect(3, &["diverged", "lower `learning_rate`"]);
}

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
            let line = |i: usize| {
                format!(
                    "{}{}\n",
                    data.y[i],
                    (1..)
                        .zip(&data.columns)
                        .filter(|(_, column)| column[i] != 0.0)
                        .map(|(j, column)| format!(" {j}:{}", column[i]))
                        .collect::<String>()
                )
            };
            let project = Project::with_data(data.csv());
            project.write("data.libsvm", (0..rows).map(line).collect::<String>());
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
