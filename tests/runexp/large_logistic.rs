//! Large logistic paths share their passes among folds or penalties. Their fits are checked here
//! against the optimality conditions, and their folds against fits on files of their own.

use crate::support::*;
use crate::synthetic::{Data, classified, population_sd};

const FOLDS: usize = 3;

/// By class, the intercept and then the coefficients.
struct Fit(Vec<Vec<f64>>);

impl Fit {
    fn read(paths: &Table, classes: usize, width: usize) -> Self {
        let mut coefs = vec![vec![0.0; width + 1]; classes];
        for ((class, term), estimate) in
            paths.numbers("class").into_iter().zip(paths.texts("term")).zip(paths.numbers("estimate"))
        {
            coefs[class as usize][term.strip_prefix('x').map_or(0, |j| j.parse::<usize>().unwrap() + 1)] =
                estimate;
        }
        Self(coefs)
    }

    fn probabilities(&self, data: &Data, i: usize) -> Vec<f64> {
        let score =
            |b: &Vec<f64>| b[0] + data.columns.iter().zip(&b[1..]).map(|(x, b)| x[i] * b).sum::<f64>();
        let odds: Vec<f64> = self.0.iter().map(|b| score(b).exp()).collect();
        odds.iter().map(|own| own / odds.iter().sum::<f64>()).collect()
    }

    fn log_loss(&self, data: &Data) -> f64 {
        mean(
            &(0..data.y.len())
                .map(|i| -self.probabilities(data, i)[data.y[i] as usize].ln())
                .collect::<Vec<_>>(),
        )
    }

    /// Of the mean loss plus `l1·‖b‖₁ + l2·‖b‖²/2`, with `b` on the scaled columns.
    fn assert_optimal(&self, data: &Data, l1: f64, l2: f64) {
        let chances: Vec<Vec<f64>> = (0..data.y.len()).map(|i| self.probabilities(data, i)).collect();
        // With two classes, the first has no coefficients.
        for (class, coefs) in self.0.iter().enumerate().skip(usize::from(self.0.len() == 2)) {
            let residuals: Vec<f64> = data
                .y
                .iter()
                .zip(&chances)
                .map(|(&y, own)| f64::from(y == class as f64) - own[class])
                .collect();
            assert!(mean(&residuals).abs() < 1e-10, "the intercept at {l1}, {l2}");
            for (column, b) in data.columns.iter().zip(&coefs[1..]) {
                let (centre, sd) = (mean(column), population_sd(column));
                if sd == 0.0 {
                    assert_eq!(*b, 0.0);
                    continue;
                }
                let products: Vec<f64> =
                    column.iter().zip(&residuals).map(|(x, r)| (x - centre) / sd * r).collect();
                let pull = mean(&products) - l2 * b * sd;
                let excess = if *b == 0.0 { pull.abs() - l1 } else { (pull - l1.copysign(*b)).abs() };
                assert!(excess < 1e-10, "off by {excess:e} at {l1}, {l2}");
            }
        }
    }
}

fn uneven(rows: usize, width: usize, classes: usize) -> Data {
    let mut data = classified(Data::draw(classes as u64, rows, width, 0.6), classes);
    // The folds differ in a column's centre and scale, and the second alone has a far outlier.
    data.columns[0].iter_mut().step_by(FOLDS).for_each(|x| *x = 2.0 * *x + 1.0);
    data.columns[1].iter_mut().for_each(|x| *x = 50.0 * *x + 300.0);
    data.columns[width - 1][1] = 1e6;
    data
}

/// Data with zeros is read as sparse, and refitted as dense.
fn assert_folds_match_refits(data: &Data, classes: usize, l1_ratio: f64, alphas: &str) {
    let width = data.columns.len();
    let penalty =
        if l1_ratio == 0.0 { "'l2'".into() } else { format!("'elasticnet'\nl1_ratio = {l1_ratio}") };
    let spec = format!(
        "metrics = ['log_loss']\n{DATA}task = 'classification'\n[[model]]\nkind = 'logistic'\npenalty = {penalty}\nalpha = {alphas}\n[report]\npaths = true\n[cv]\n"
    );
    let project = Project::with_data(data.csv_with_folds(FOLDS));
    let mut by_fold = format!("{spec}scheme = 'column'\ncolumn = 'fold'");
    if data.columns[0].contains(&0.0) {
        project.write("data.libsvm", data.libsvm(FOLDS));
        by_fold = by_fold.replace(DATA, "[[dataset]]\npath = 'data.libsvm'\n").replace("'fold'", "'qid'");
    }
    let whole = project.run_with(&by_fold, &["--no-cache", "--threads", "3"]);
    let files = whole.files();
    assert_eq!(
        files,
        project.run_with(&by_fold, &["--no-cache", "--threads", "1", "--out", "other"]).files()
    );

    let optimal_fits = |run: &Run, data: &Data| {
        let (grid, paths) = (run.table("grid"), run.table("paths"));
        assert!(grid.only("converged", false).rows.is_empty());
        let fit = |alpha: &str| {
            let (fit, alpha) =
                (Fit::read(&paths.only("alpha", alpha), classes, width), alpha.parse::<f64>().unwrap());
            fit.assert_optimal(data, alpha * l1_ratio, alpha * (1.0 - l1_ratio));
            fit
        };
        grid.texts("alpha").into_iter().map(fit).collect::<Vec<_>>()
    };
    optimal_fits(&whole, data);
    for fold in [0, 2] {
        let (training, held_out) = (data.rows(|i| i % FOLDS != fold), data.rows(|i| i % FOLDS == fold));
        project.write("data.csv", training.csv());
        let refits = optimal_fits(&project.run(&format!("{spec}scheme = 'holdout'")), &training);
        let expected: Vec<f64> = refits.iter().map(|fit| fit.log_loss(&held_out)).collect();
        assert_all_close(&whole.table("folds").only("fold", fold).numbers("log_loss"), &expected, 1e-7);
    }
}

#[test]
fn folds_in_step_give_what_refits_give() {
    assert_folds_match_refits(&uneven(9001, 45, 2), 2, 1.0, "{ from = 0.3, to = 3e-4, count = 12 }");
    assert_folds_match_refits(&uneven(12_005, 100, 3), 3, 0.5, "{ from = 0.3, to = 3e-3, count = 5 }");
}

#[test]
fn more_unknowns_than_a_factor_suits_give_what_refits_give() {
    assert_folds_match_refits(&uneven(2100, 330, 5), 5, 0.01, "[0.1, 0.03]");
}

#[test]
fn penalties_in_step_give_what_refits_give() {
    assert_folds_match_refits(&uneven(3001, 30, 2), 2, 0.0, "{ from = 100, to = 1e-5, count = 60 }");
    assert_folds_match_refits(&uneven(3001, 30, 4), 4, 0.0, "{ from = 10, to = 1e-4, count = 25 }");
}

/// Sparse folds share one copy of the terms, though some terms are absent from a fold's training rows.
#[test]
fn sparse_folds_give_what_refits_give() {
    for classes in [2, 3] {
        let mut data = Data::draw(3, 1650, 1200, 0.0);
        data.columns.iter_mut().flatten().filter(|x| x.abs() < 2.6).for_each(|x| *x = 0.0);
        for (j, column) in data.columns.iter_mut().enumerate().take(30) {
            column.iter_mut().enumerate().filter(|(i, _)| i % FOLDS != j % FOLDS).for_each(|(_, x)| *x = 0.0);
        }
        assert_folds_match_refits(&classified(data, classes), classes, 0.9, "[0.01, 0.004, 0.001]");
    }
}

/// Rounded columns can't tell a copy from a near one, so the solver must go back to exact ones.
#[test]
fn the_first_of_two_copies_takes_their_whole_coefficient() {
    let (width, alpha) = (60, 3e-4);
    let mut data = classified(Data::draw(8, 6000, width, 0.5), 2);
    (40..width).for_each(|j| data.columns[j] = data.columns[j - 20].clone());
    let project = Project::with_data(data.csv());
    let run = project.run(&format!(
        "{DATA}task = 'classification'\n[[model]]\nkind = 'logistic'\npenalty = 'l1'\nalpha = {alpha}\n[report]\npaths = true\n[cv]\nscheme = 'none'"
    ));
    let fit = Fit::read(&run.table("paths"), 2, width);
    fit.assert_optimal(&data, alpha, 0.0);
    assert!(fit.0[1][21..41].iter().filter(|&&b| b != 0.0).count() >= 10);
    assert_eq!(fit.0[1][41..], [0.0; 20]);
}

/// Such a column is too like its original for the Hessian to tell them apart, but not for the gradient.
#[test]
fn every_candidate_converges_beside_rounded_copies_and_sums() {
    let small =
        [2, 3, 4].into_iter().flat_map(|classes| [5, 6, 7, 9].map(|digits| (400, 3, classes, digits)));
    for (rows, width, classes, digits) in small.chain([(9001, 45, 2, 6)]) {
        let mut data = classified(Data::draw(digits, rows, width, 0.0), classes);
        let (first, second) = (data.columns[0].clone(), data.columns[1].clone());
        let rounded = |value: f64| format!("{value:.*}", digits as usize).parse::<f64>().unwrap();
        data.columns.push(first.iter().map(|x| rounded(2.54 * x)).collect());
        data.columns.push(first.iter().zip(&second).map(|(x, z)| rounded(x + z)).collect());
        data.columns.push(second.iter().map(|&x| f64::from(x as f32)).collect());
        let project = Project::with_data(data.csv());
        for l1_ratio in [1.0, 1.0 - 1e-10, 0.5] {
            let run = project.run(&format!(
                "{DATA}task = 'classification'\n[[model]]\nkind = 'logistic'\npenalty = 'elasticnet'\nl1_ratio = {l1_ratio}\nalpha = {{ from = 0.1, to = 1e-4, count = 20 }}\n[report]\npaths = true\n[cv]\nfolds = 3"
            ));
            let (grid, paths) = (run.table("grid"), run.table("paths"));
            assert_eq!(grid.only("converged", true).rows.len(), 20, "{classes} classes, {digits} digits");
            for (text, alpha) in grid.texts("alpha").into_iter().zip(grid.numbers("alpha")) {
                let fit = Fit::read(&paths.only("alpha", text), classes, data.columns.len());
                fit.assert_optimal(&data, alpha * l1_ratio, alpha * (1.0 - l1_ratio));
            }
        }
    }
}
