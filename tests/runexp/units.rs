//! The units of the target and of the features change nothing that a default model learns.

use rayon::prelude::*;

use crate::support::*;
use crate::synthetic::{Data, classified, population_sd};

const EITHER: [&str; 4] = ["kind = 'baseline'", "kind = 'knn'", "kind = 'tree'", "kind = 'mlp'\nepochs = 20"];
const PENALTIES: [&str; 4] = ["none", "l1", "l2", "elasticnet"];
const SPLITS: &str =
    "[cv]\nfolds = 3\n[test]\nscheme = 'holdout'\n[report]\npredictions = true\nhtml = false\n";

fn spec(models: impl IntoIterator<Item = String>) -> String {
    let models: String = models
        .into_iter()
        .chain(EITHER.map(String::from))
        .map(|model| format!("[[model]]\n{model}\n"))
        .collect();
    format!("{DATA}{models}{SPLITS}")
}

/// Its last column has two values.
fn draw(seed: u64) -> Data {
    let mut data = Data::draw(seed, 90, 4, 0.3);
    data.columns[3].iter_mut().for_each(|x| *x = f64::from(*x > 0.8));
    data
}

/// Each column gets a unit and an origin of its own.
fn in_other_units(mut data: Data, unit: f64) -> Data {
    for (column, unit) in data.columns.iter_mut().zip([unit, 1.0 / unit, 37.0, unit / 3.0]) {
        column.iter_mut().for_each(|x| *x = (*x + 5.0) * unit);
    }
    data
}

#[track_caller]
fn assert_alike(found: &Table, expected: &Table, column: &str, restore: impl Fn(f64) -> f64, tolerance: f64) {
    for ((found, expected), model) in
        found.numbers(column).into_iter().zip(expected.numbers(column)).zip(found.texts("model"))
    {
        assert!((restore(found) - expected).abs() <= tolerance, "{model}: {} for {expected}", restore(found));
    }
}

#[test]
fn every_regression_predicts_alike_in_any_units() {
    let losses = ["squared", "absolute"]
        .map(|loss| PENALTIES.map(|penalty| format!("loss = '{loss}'\npenalty = '{penalty}'")));
    let spec = spec(losses.concat().into_iter().chain(["kind = 'subset'".into()]));
    let predictions = |data: &Data| Project::with_data(data.csv()).run(&spec).table("predictions");
    [1e-9, 1e-3, 1e3, 1e7, 1e12].into_par_iter().enumerate().for_each(|(seed, unit)| {
        let data = draw(seed as u64);
        let mut other = in_other_units(data.clone(), unit);
        other.y.iter_mut().for_each(|y| *y = (*y + 100.0) * unit);
        assert_alike(
            &predictions(&other),
            &predictions(&data),
            "prediction",
            |y| y / unit - 100.0,
            1e-4 * population_sd(&data.y),
        );
    });
}

#[test]
fn every_classifier_predicts_alike_in_any_units() {
    let logistic = PENALTIES.map(|penalty| format!("kind = 'logistic'\npenalty = '{penalty}'"));
    let spec = spec(logistic.into_iter().chain(["kind = 'naive_bayes'".into()]))
        .replace(DATA, &format!("{DATA}task = 'classification'\n"));
    let predictions = |data: &Data| Project::with_data(data.csv()).run(&spec).table("predictions");
    [(1e-9, 2), (1e7, 2)].into_par_iter().enumerate().for_each(|(seed, (unit, classes))| {
        let data = classified(draw(seed as u64), classes);
        assert_alike(
            &predictions(&in_other_units(data.clone(), unit)),
            &predictions(&data),
            "p_1",
            |p| p,
            1e-5,
        );
    });
}

#[test]
fn an_elastic_nets_grid_reaches_far_enough_under_any_convention() {
    let models = [
        "l1_ratio = [0.2, 0.8]",
        "convention = 'textbook'",
        "l1_ratio = 0.5\nloss = 'absolute'",
        "l1_ratio = 0.5\npenalty_factor.x0 = 2",
    ];
    let models: String = models.map(|keys| format!("[[model]]\npenalty = 'elasticnet'\n{keys}\n")).concat();
    for unit in [1e-7, 1e3, 1e5, 1e7, 1e30] {
        let mut data = Data::draw(0, 200, 4, 0.3);
        data.y.iter_mut().for_each(|y| *y *= unit);
        let spec = format!("{DATA}[[model]]\npenalty = 'none'\n{models}[cv]\nfolds = 3");
        let scores = Project::with_data(data.csv()).run(&spec).table("summary").numbers("cv_r2");
        assert!(scores.iter().all(|score| *score > scores[0] - 0.02), "{unit}: {scores:?}");
    }
}
