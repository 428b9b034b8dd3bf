//! The standard errors of the scores that are no means over rows, against the jackknife and DeLong.

use crate::support::*;
use crate::synthetic::{Data, classified, population_sd};

const HOLDOUT: &str = "scheme = 'column'\ncolumn = 'fold'\nholdout = 0\n";
const MODELS: &str =
    "[[model]]\npenalty = 'none'\n[[model]]\nkind = 'baseline'\n[[model]]\nkind = 'knn'\nk = 5\n";

/// `score` gets the units that stay.
fn jackknife(units: usize, score: impl Fn(&[usize]) -> f64) -> f64 {
    let without = |left_out: usize| score(&(0..units).filter(|&unit| unit != left_out).collect::<Vec<_>>());
    population_sd(&(0..units).map(without).collect::<Vec<_>>()) * ((units - 1) as f64).sqrt()
}

/// A model's test rows, each as its target and a column of predictions.csv.
fn tested(run: &Run, data: &Data, model: &str, column: &str) -> Vec<(f64, f64)> {
    let rows = run.table("predictions").only("model", model);
    rows.numbers("row").iter().map(|&row| data.y[row as usize]).zip(rows.numbers(column)).collect()
}

fn r2(rows: &[(f64, f64)], kept: &[usize]) -> f64 {
    let errors: Vec<f64> = kept.iter().map(|&i| (rows[i].0 - rows[i].1).powi(2)).collect();
    1.0 - mean(&errors) / population_sd(&kept.iter().map(|&i| rows[i].0).collect::<Vec<_>>()).powi(2)
}

#[test]
fn r2_on_held_out_rows_has_the_jackknifes() {
    let data = Data::draw(0, 800, 3, 0.3);
    let project = Project::with_data(data.csv_with_folds(2));
    let dataset = format!("{DATA}columns = ['x0', 'x1', 'x2']\n");
    for scheme in [HOLDOUT, "scheme = 'loo'\n"] {
        let run = project.run(&format!(
            "{dataset}{MODELS}[cv]\nscheme = 'none'\n[test]\n{scheme}[report]\npredictions = true"
        ));
        let by_cv = project.run(&format!("{dataset}{MODELS}[cv]\n{scheme}")).table("summary");
        let summary = run.table("summary");
        for model in ["ols", "knn"] {
            let rows = tested(&run, &data, model, "prediction");
            let expected = jackknife(rows.len(), |kept| r2(&rows, kept));
            assert_close(summary.only("model", model).number("test_r2_se"), expected, 0.02);
            assert_close(by_cv.only("model", model).number("cv_r2_se"), expected, 0.02);
        }
        assert!(summary.only("model", "baseline").number("test_r2_se") < 0.02);
        let [ols, baseline] = ["ols", "baseline"].map(|model| tested(&run, &data, model, "prediction"));
        let pair =
            run.table("comparisons").only("metric", "r2").only("model_a", "ols").only("model_b", "baseline");
        assert_close(
            pair.number("se"),
            jackknife(ols.len(), |kept| r2(&ols, kept) - r2(&baseline, kept)),
            0.02,
        );
    }
}

#[test]
fn r2_over_folds_has_the_jackknifes() {
    let (data, folds) = (Data::draw(1, 2000, 3, 0.3), "scheme = 'column'\ncolumn = 'fold'\n");
    let project = Project::with_data(data.csv_with_folds(20));
    let run = project.run(&format!("{DATA}{MODELS}[cv]\n{folds}[test]\n{folds}[report]\npredictions = true"));
    let (rows, summary) = (tested(&run, &data, "ols", "prediction"), run.table("summary"));
    let expected = jackknife(20, |kept| {
        r2(&rows, &kept.iter().flat_map(|fold| 100 * fold..100 * fold + 100).collect::<Vec<_>>())
    });
    assert_close(summary.only("model", "ols").number("cv_r2_se"), expected, 0.02);
    // Nadeau and Bengio's correction.
    assert_close(
        summary.only("model", "ols").number("test_r2_se"),
        expected * (1.0 + 20.0 / 19.0_f64).sqrt(),
        0.02,
    );
    assert!(summary.only("model", "baseline").number("test_r2_se") < 0.002);
}

/// Of each positive row among the negative ones, and the other way round.
fn placements(rows: &[(f64, f64)]) -> [Vec<f64>; 2] {
    let of_class = |class: f64| rows.iter().filter(move |row| row.0 == class).map(|row| row.1);
    let wins =
        |positive: f64, negative: f64| f64::from(positive > negative) + f64::from(positive == negative) / 2.0;
    [
        of_class(1.0)
            .map(|own| mean(&of_class(0.0).map(|other| wins(own, other)).collect::<Vec<_>>()))
            .collect(),
        of_class(0.0)
            .map(|own| mean(&of_class(1.0).map(|other| wins(other, own)).collect::<Vec<_>>()))
            .collect(),
    ]
}

fn delong(placements: &[Vec<f64>; 2]) -> f64 {
    placements.iter().map(|side| sample_sd(side).powi(2) / side.len() as f64).sum::<f64>().sqrt()
}

const CLASSIFIERS: &str = "[[model]]\nkind = 'naive_bayes'\n[[model]]\nkind = 'knn'\nk = 5\n[cv]\nscheme = 'none'\n[report]\npredictions = true\n";

#[test]
fn auc_on_a_holdout_has_delongs() {
    let data = classified(Data::draw(2, 240, 3, 0.3), 2);
    let project = Project::with_data(data.csv_with_folds(3));
    let run = project.run(&format!("metrics = ['auc']\n{DATA}{CLASSIFIERS}[test]\n{HOLDOUT}"));
    let [bayes, knn] = ["naive_bayes", "knn"].map(|model| placements(&tested(&run, &data, model, "p_1")));
    assert_all_close(&run.table("summary").numbers("test_auc_se"), &[delong(&bayes), delong(&knn)], 1e-12);
    let differences = [0, 1].map(|side| bayes[side].iter().zip(&knn[side]).map(|(a, b)| a - b).collect());
    assert_close(run.table("comparisons").number("se"), delong(&differences), 1e-12);
}

#[test]
fn f1_and_balanced_accuracy_on_a_holdout_have_the_jackknifes() {
    let data = classified(Data::draw(3, 900, 3, 0.3), 3);
    let project = Project::with_data(data.csv_with_folds(2));
    let run = project.run(&format!(
        "metrics = ['f1', 'balanced_accuracy']\n{DATA}task = 'classification'\n{CLASSIFIERS}[test]\n{HOLDOUT}"
    ));
    let (rows, summary) =
        (tested(&run, &data, "knn", "prediction"), run.table("summary").only("model", "knn"));
    let score = |kept: &[usize], is_f1: bool| {
        let of_class = |class: f64| {
            let count =
                |test: &dyn Fn((f64, f64)) -> bool| kept.iter().filter(|&&i| test(rows[i])).count() as f64;
            let (both, actual) = (count(&|row| row == (class, class)), count(&|row| row.0 == class));
            if is_f1 { 2.0 * both / (actual + count(&|row| row.1 == class)) } else { both / actual }
        };
        mean(&[0.0, 1.0, 2.0].map(of_class))
    };
    assert_close(summary.number("test_f1_se"), jackknife(rows.len(), |kept| score(kept, true)), 0.02);
    assert_close(
        summary.number("test_balanced_accuracy_se"),
        jackknife(rows.len(), |kept| score(kept, false)),
        0.02,
    );
}
