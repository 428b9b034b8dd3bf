//! Seeded property tests: fits meet the optimality conditions of their stated objective, and
//! shared statistics give what separate fits give.

use std::collections::HashMap;

use crate::support::*;
use crate::synthetic::{Data, population_sd};

#[derive(Clone, Copy, Debug)]
struct Settings {
    l1_ratio: f64,
    convention: &'static str,
    scale: &'static str,
    intercept: bool,
}

impl Settings {
    fn all(seed: u64) -> impl Iterator<Item = Self> {
        [1.0, 0.7, 0.05, 0.0].into_iter().zip(seed as usize..).map(|(l1_ratio, turn)| Self {
            l1_ratio,
            convention: ["sklearn", "glmnet", "textbook"][turn % 3],
            scale: ["sd", "none", "rms", "sd", "sd"][turn % 5],
            intercept: turn % 7 != 3,
        })
    }

    fn model(self) -> String {
        let Self { l1_ratio, convention, scale, intercept } = self;
        let penalty = match l1_ratio {
            0.0 => "'l2'".into(),
            1.0 => "'l1'".into(),
            _ => format!("'elasticnet'\nl1_ratio = {l1_ratio}"),
        };
        format!(
            "[[model]]\nname = 'm'\npenalty = {penalty}\nconvention = '{convention}'\nintercept = {intercept}\nfeatures.scale = '{scale}'\n"
        )
    }

    /// The objective as `loss·Σr² + l1·‖b‖₁ + l2·‖b‖²`, straight from the manual's table.
    fn weights(self, alpha: f64, data: &Data) -> (f64, f64, f64) {
        let (rho, mean_loss) = (self.l1_ratio, 0.5 / data.y.len() as f64);
        match self.convention {
            "sklearn" if rho == 0.0 => (1.0, 0.0, alpha),
            "sklearn" => (mean_loss, alpha * rho, alpha * (1.0 - rho) / 2.0),
            "glmnet" => (mean_loss, alpha * rho, alpha * (1.0 - rho) / (2.0 * population_sd(&data.y))),
            _ => (1.0, alpha * rho, alpha * (1.0 - rho)),
        }
    }

    fn assert_optimal(self, alpha: f64, data: &Data, coefs: &[f64]) {
        let ((loss, l1, l2), residuals) = (self.weights(alpha, data), data.residuals(coefs));
        let length = |values: &[f64]| values.iter().map(|value| value * value).sum::<f64>().sqrt();
        let size = length(&data.y)
            + data.columns.iter().zip(&coefs[1..]).map(|(column, b)| b.abs() * length(column)).sum::<f64>();
        assert!(
            if self.intercept { mean(&residuals).abs() <= 1e-12 * size } else { coefs[0] == 0.0 },
            "{self:?} at {alpha}: the intercept"
        );
        for (j, (column, b)) in data.columns.iter().zip(&coefs[1..]).enumerate() {
            let scale = match self.scale {
                "sd" => population_sd(column),
                "rms" => length(column) / (column.len() as f64).sqrt(),
                _ => 1.0,
            };
            let centre = if self.intercept { mean(column) } else { 0.0 };
            let term: Vec<f64> = column.iter().map(|x| (x - centre) / scale).collect();
            let pull = 2.0 * loss * term.iter().zip(&residuals).map(|(x, r)| x * r).sum::<f64>()
                - 2.0 * l2 * b * scale;
            let excess = if *b == 0.0 { pull.abs() - l1 } else { (pull - l1.copysign(*b)).abs() };
            assert!(
                excess <= 1e-10 * loss * length(&term) * size,
                "{self:?} at {alpha}: term {j} is off by {excess:e}, with l1 = {l1:e}"
            );
        }
    }
}

/// Each candidate's alpha, and its intercept and coefficients.
fn path(run: &Run, width: usize) -> Vec<(f64, Vec<f64>)> {
    let (paths, mut by_alpha) = (run.table("paths"), HashMap::new());
    for ((alpha, term), estimate) in
        paths.texts("alpha").into_iter().zip(paths.texts("term")).zip(paths.numbers("estimate"))
    {
        let index = term.strip_prefix('x').map_or(0, |j| j.parse::<usize>().unwrap() + 1);
        by_alpha.entry(alpha).or_insert_with(|| vec![0.0; width + 1])[index] = estimate;
    }
    run.table("grid")
        .texts("alpha")
        .into_iter()
        .map(|alpha| (alpha.parse().unwrap(), by_alpha.remove(alpha).unwrap_or(vec![0.0; width + 1])))
        .collect()
}

const BY_FOLD: &str = "[cv]\nscheme = 'column'\ncolumn = 'fold'\n[report]\npaths = true\n";

fn assert_paths_optimal(seeds: u64, draw: impl Fn(u64) -> Data) {
    for seed in 0..seeds {
        let data = draw(seed);
        let project = Project::with_data(data.csv_with_folds(3));
        for settings in Settings::all(seed) {
            let run = project.run(&format!("{DATA}{}{BY_FOLD}", settings.model()));
            assert!(run.table("grid").only("converged", false).rows.is_empty(), "seed {seed}, {settings:?}");
            let path = path(&run, data.columns.len());
            assert!(path.len() >= 100);
            path.iter().for_each(|(alpha, coefs)| settings.assert_optimal(*alpha, &data, coefs));
        }
    }
}

#[test]
fn tall_paths_are_optimal() {
    assert_paths_optimal(7, |seed| Data::draw(seed, 300, 10 + 15 * seed as usize, 0.6));
}

#[test]
fn square_paths_are_optimal() {
    assert_paths_optimal(7, |seed| Data::draw(seed, 60, 36 + 6 * seed as usize, 0.5));
}

#[test]
fn wide_paths_are_optimal() {
    assert_paths_optimal(7, |seed| {
        Data::draw(seed, 20 + 8 * seed as usize, 300, [0.0, 0.5, 0.95][seed as usize % 3])
    });
}

#[test]
fn collinear_paths_are_optimal() {
    assert_paths_optimal(8, |seed| {
        let mut data =
            Data::draw(seed, 40, [12, 150][seed as usize % 2], [0.99999, 0.5, 0.9][seed as usize % 3]);
        data.columns[7] = data.columns[0].clone();
        data.columns[8] = data.columns[1].iter().zip(&data.columns[2]).map(|(a, b)| a - b).collect();
        data.columns[9] = data.columns[3].iter().zip(&data.columns[10]).map(|(a, b)| a + 1e-7 * b).collect();
        data
    });
}

#[test]
fn badly_scaled_paths_are_optimal() {
    assert_paths_optimal(10, |seed| {
        let mut data = Data::draw(seed, 50, [15, 140][seed as usize % 2], 0.5);
        for (j, column) in data.columns.iter_mut().enumerate() {
            column
                .iter_mut()
                .for_each(|x| *x = (*x + [0.0, 100.0, -3.0][j % 3]) * 10f64.powi(2 * (j % 7) as i32 - 6));
        }
        data
    });
}

#[test]
fn tiny_alphas_are_optimal_when_the_fit_interpolates() {
    for (seed, width) in [(0, 45), (1, 200), (2, 200)] {
        let data = Data::draw(seed, 30, width, 0.5);
        let project = Project::with_data(data.csv_with_folds(3));
        for settings in Settings::all(seed) {
            let run =
                project.run(&format!("{DATA}{}alpha = [1e-3, 1e-6, 1e-10, 0]\n{BY_FOLD}", settings.model()));
            assert_eq!(run.table("grid").texts("converged"), ["true"; 4], "{settings:?}");
            path(&run, width).iter().for_each(|(alpha, coefs)| settings.assert_optimal(*alpha, &data, coefs));
        }
    }
}

/// Fits each training set as a file of its own, proves those fits optimal, and scores them here.
fn assert_folds_match_refits(
    data: &Data,
    folds: usize,
    cv: &str,
    metrics: &str,
    settings: Settings,
    alphas: &str,
) {
    let model = format!("{}alpha = {alphas}\n", settings.model());
    let project = Project::with_data(if cv == BY_FOLD { data.csv_with_folds(folds) } else { data.csv() });
    let scores = project.run(&format!("metrics = {metrics}\n{DATA}{model}{cv}")).table("folds");
    for fold in (0..folds).step_by(folds.div_ceil(4)) {
        let (training, held_out) = (data.rows(|i| i % folds != fold), data.rows(|i| i % folds == fold));
        project.write("data.csv", training.csv());
        let refits = path(
            &project.run(&format!("{DATA}{model}[cv]\nfolds = 2\n[report]\npaths = true")),
            data.columns.len(),
        );
        for ((alpha, coefs), mse) in refits.iter().zip(scores.only("fold", fold).numbers("mse")) {
            settings.assert_optimal(*alpha, &training, coefs);
            assert!(
                (mse.sqrt() - held_out.mse(coefs).sqrt()).abs() < 1e-6,
                "{settings:?} at {alpha}: {mse} is not {}",
                held_out.mse(coefs)
            );
        }
    }
}

#[test]
fn shared_statistics_give_what_a_refit_per_fold_gives() {
    for (seed, (rows, width, folds)) in
        (0..).zip([(400, 12, 4), (120, 60, 5), (40, 200, 4), (300, 8, 50), (60, 200, 30)])
    {
        let data = Data::draw(seed, rows, width, 0.6);
        for settings in Settings::all(seed) {
            // With squared errors alone, tall folds are scored from their cross-products.
            assert_folds_match_refits(
                &data,
                folds,
                BY_FOLD,
                ["['mse']", "['mse', 'mae']"][seed as usize % 2],
                settings,
                "{ from = 30, to = 0.003, count = 9 }",
            );
        }
    }
}

#[test]
fn very_wide_ridge_gives_what_a_refit_per_fold_gives() {
    let settings = Settings { l1_ratio: 0.0, convention: "sklearn", scale: "sd", intercept: true };
    assert_folds_match_refits(
        &Data::draw(0, 320, 6001, 0.0),
        4,
        BY_FOLD,
        "['mse']",
        settings,
        "[1e5, 1e3, 10]",
    );
}

#[test]
fn leave_one_out_gives_what_a_refit_per_row_gives() {
    for (width, scale, alphas) in [
        (6, "none", "[10, 0.1, 0]"),
        (6, "sd", "[10, 0.1]"),
        (6, "sd", "0"),
        (90, "none", "[50, 1e-3]"),
        (90, "sd", "0"),
    ] {
        let mut data = Data::draw(1, 30, width, 0.5);
        // The first row has leverage one.
        data.columns[5].iter_mut().skip(1).for_each(|x| *x *= 1e-4);
        let settings = Settings { l1_ratio: 0.0, convention: "sklearn", scale, intercept: true };
        assert_folds_match_refits(&data, 30, "[cv]\nscheme = 'loo'", "['mse']", settings, alphas);
    }
}

#[test]
fn leave_one_out_learns_each_scale_without_the_row() {
    for (convention, scale) in [("sklearn", "sd"), ("glmnet", "sd"), ("glmnet", "none")] {
        let mut data = Data::draw(2, 200, 9, 0.5);
        // Row 50 is far enough out to need a refit, row 100 nearly so, and two terms are equal.
        (data.columns[1][50], data.columns[2][100], data.y[150]) = (9.0, 4.0, 12.0);
        data.columns[8] = data.columns[0].clone();
        let settings = Settings { l1_ratio: 0.0, convention, scale, intercept: true };
        assert_folds_match_refits(&data, 200, "[cv]\nscheme = 'loo'", "['mse']", settings, "[300, 3, 0.01]");
    }
}

#[test]
fn the_units_of_a_scaled_column_do_not_matter() {
    let data = Data::draw(3, 60, 4, 0.3);
    let mut extreme = data.clone();
    for (column, factor) in extreme.columns.iter_mut().zip([1e200, 1e-200, 1e160, 1.0]) {
        column.iter_mut().for_each(|x| *x *= factor);
    }
    let spec =
        format!("{DATA}[[model]]\npenalty = 'none'\n[[model]]\npenalty = 'l2'\n[[model]]\npenalty = 'l1'");
    let [plain, extreme] =
        [data, extreme].map(|data| Project::with_data(data.csv()).run(&spec).table("grid").numbers("cv_mse"));
    assert_all_close(&extreme, &plain, 1e-9);
}
