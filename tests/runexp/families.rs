//! Each family against plain arithmetic on seeded data.

use crate::support::*;
use crate::synthetic::{Data, classified, population_sd};

const SINGLE: &str = "[cv]\nscheme = 'none'\n";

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

#[test]
fn an_outlier_on_its_own_side_is_no_separation_and_changes_nothing() {
    let rows: String =
        (0..80).map(|i| format!("{},{}\n", i % 20, usize::from(i % 20 + i * 7 % 11 > 14))).collect();
    let coefs = ["", "999999999,1\n"].map(|outlier| {
        let project = Project::with_data(format!("x,y\n{rows}{outlier}"));
        project
            .run(&format!("{DATA}[[model]]\nname = 'm'\nkind = 'logistic'\npenalty = 'none'\n{SINGLE}"))
            .coefficients("m")
    });
    assert_all_close(&coefs[1], &coefs[0], 1e-9);
}

/// No move of one coefficient, or of two together, may lower a convex objective.
#[test]
fn absolute_loss_fits_cannot_be_improved() {
    for (seed, (rows, width)) in [(2000, 6), (25, 60), (90, 10), (60, 4)].into_iter().enumerate() {
        let mut data = Data::draw(seed as u64, rows, width, 0.6);
        if seed == 2 {
            data.columns.iter_mut().flatten().chain(&mut data.y).for_each(|x| *x = x.round());
        }
        if seed == 3 {
            data.y[7] = 999_999.0;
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

#[test]
fn an_absolute_loss_intercept_is_the_median_of_an_even_number_of_rows() {
    let data = Data::draw(4, 600, 3, 0.2);
    let project = Project::with_data(data.csv());
    for penalty in ["l1", "l2"] {
        let model = format!("[[model]]\nname = 'm'\nloss = 'absolute'\npenalty = '{penalty}'\nalpha = 500");
        let mut residuals =
            data.residuals(&project.run(&format!("{DATA}{model}\n{SINGLE}")).coefficients("m"));
        residuals.sort_by(f64::total_cmp);
        assert!(residuals[300] > 1e-6, "the median is a range");
        assert_close(residuals[299], -residuals[300], 1e-9);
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
fn the_best_few_of_many_are_those_of_brute_force() {
    for (seed, closeness) in [(0, 1.0), (1, 1e-2), (2, 1e-4)] {
        let (width, mut data) = (66, Data::draw(seed, 20, 66, 0.5));
        // Only together do two late terms explain the target, and another two are equal.
        data.columns[60] =
            data.columns[50].iter().zip(&data.y).map(|(x, y)| x + 0.1 * closeness * y).collect();
        data.columns[9] = data.columns[8].clone();
        data.y.iter_mut().zip(Data::draw(9, 20, 1, 0.0).y).for_each(|(y, noise)| *y += 0.2 * noise);
        let project = Project::with_data(data.csv());
        let run = project.run(&format!("{DATA}[[model]]\nkind = 'subset'\nsize = [2, 3]\n[cv]\nscheme = 'holdout'\n[report]\ntrain_curve = true"
        ));
        let pairs = || (0..width).flat_map(|a| (0..a).map(move |b| vec![a, b]));
        let triples = pairs().flat_map(|pair| (0..pair[1]).map(move |c| vec![pair[0], pair[1], c]));
        let expected = [pairs().collect(), triples.collect()].map(|subsets: Vec<Vec<usize>>| {
            subsets
                .into_iter()
                .map(|subset| squares_left(&data, subset.into_iter()) / 20.0)
                .fold(f64::INFINITY, f64::min)
        });
        assert_all_close(&run.table("grid").numbers("train_mse"), &expected, 1e-8);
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
    for (rows, width, grid) in [
        (3000, 2, 4.0),
        (3000, 3, 1e6),
        (20_000, 6, 3.0),
        (20_000, 6, 99.0),
        (700, 25, 1.0),
        (700, 25, 99.0),
        (700, 25, 1e6),
        (40, 300, 1e6),
    ] {
        let mut data = Data::draw(1, rows + 60, width, 0.4);
        data.columns.iter_mut().flatten().for_each(|x| *x = (*x * grid).round());
        if grid == 99.0 {
            // A far cluster, too small to set the scale, and some farther outliers.
            data.columns[1].iter_mut().step_by(30).for_each(|x| *x += 1e5);
            data.columns[2].iter_mut().step_by(47).for_each(|x| *x *= 1e4);
        }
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

/// The folds share one tree's shape. Each is a stretch of the first column, so it empties whole leaves.
#[test]
fn each_fold_finds_the_neighbours_among_its_own_rows() {
    let (mut data, size) = (Data::draw(5, 1800, 2, 0.0), 600);
    data.columns[0].sort_by(f64::total_cmp);
    let project = Project::with_data(data.csv());
    let run = project.run(&format!(
        "metrics = ['mse']\n{DATA}[[model]]\nkind = 'knn'\nk = 4\n[cv]\nfolds = 3\nshuffle = false"
    ));
    let mse = |fold: usize| {
        let (training, held_out) = (data.rows(|i| i / size != fold), data.rows(|i| i / size == fold));
        let sds: Vec<f64> = training.columns.iter().map(|column| population_sd(column)).collect();
        let squared_error = |q: usize| {
            let step = |i: usize, j: usize| (training.columns[j][i] - held_out.columns[j][q]) / sds[j];
            let mut order: Vec<usize> = (0..2 * size).collect();
            order.sort_by_cached_key(|&i| step(i, 0).hypot(step(i, 1)).to_bits());
            (held_out.y[q] - mean(&order[..4].iter().map(|&i| training.y[i]).collect::<Vec<_>>())).powi(2)
        };
        mean(&(0..size).map(squared_error).collect::<Vec<_>>())
    };
    assert_all_close(&run.table("folds").numbers("mse"), &[0, 1, 2].map(mse), 1e-12);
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
