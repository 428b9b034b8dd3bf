//! Which method a job gets, and that the choice changes no answer.

use crate::support::*;
use crate::synthetic::{Data, classified};

const FOLDS: &str = "[cv]\nfolds = 3\n";

fn log_of(project: &Project, spec: &str) -> String {
    project.write("spec.toml", spec);
    project.runexp(&["spec.toml", "-v", "--no-cache"]).expect(0, &[]).stderr
}

#[test]
fn each_shape_gets_its_fast_method_and_keeps_it() {
    let (lasso, ridge) = ("penalty = 'l1'\nalpha = [0.3, 0.1]", "penalty = 'l2'\nalpha = [3, 1]");
    let logistic = |keys: &str| format!("kind = 'logistic'\n{keys}");
    for (rows, columns, model, method) in [
        (200, 20, lasso.into(), "active_set"),
        (30, 200, lasso.into(), "wide_active_set"),
        (200, 20, ridge.into(), "direct"),
        (30, 200, ridge.into(), "kernel"),
        (200, 20, format!("{lasso}\npenalty_factor.x1 = 0"), "newton_on_root"),
        (200, 20, format!("{lasso}\nloss = 'absolute'"), "interior_point"),
        (200, 20, logistic(lasso), "newton"),
        (4000, 100, logistic(lasso), "newton_in_step"),
        (30, 200, logistic(ridge), "newton_in_row_space"),
    ] {
        let data = Data::draw(1, rows, columns, 0.3);
        let project =
            Project::with_data(if model.contains("logistic") { classified(data, 2) } else { data }.csv());
        let log = log_of(&project, &format!("{DATA}[[model]]\n{model}\n{FOLDS}"));
        assert!(
            log.contains("chosen job=\"data/")
                && log.contains(&format!("solver=\"{method}\""))
                && !log.contains("takes over"),
            "{model}: {log}"
        );
    }
    let project = Project::with_data(Data::draw(1, 30, 200, 0.3).csv());
    let log = log_of(&project, &format!("{DATA}[[model]]\npenalty = 'elasticnet'\nl1_ratio = 0.05\n{FOLDS}"));
    assert!(log.contains("dual Newton method takes over") && !log.contains("more careful"), "{log}");
}

#[test]
fn a_forced_method_gives_the_same_scores() {
    let on_rows = ["newton", "newton_cg", "newton_in_step", "coordinate_descent"];
    for (model, special) in [
        ("penalty = 'elasticnet'", &["active_set", "wide_active_set", "newton_on_root"][..]),
        ("penalty = 'l2'", &["direct", "kernel", "newton_on_root", "newton_in_row_space"]),
        ("kind = 'logistic'\npenalty = 'l2'", &["newton_in_row_space"]),
        ("kind = 'logistic'\npenalty = 'l1'", &[]),
    ] {
        let data = Data::draw(2, 90, 12, 0.6);
        let (data, score) =
            if model.contains("logistic") { (classified(data, 2), "cv_log_loss") } else { (data, "cv_mse") };
        let project = Project::with_data(data.csv());
        let spec = |solver: &str| {
            format!("{DATA}[[model]]\n{model}\nalpha = [1, 0.2, 0.03, 0.01]\n{solver}\n{FOLDS}")
        };
        let expected = project.run(&spec("")).table("grid").numbers(score);
        for method in special.iter().chain(&on_rows) {
            let spec = spec(&format!("solver = '{method}'"));
            assert_all_close(&project.run(&spec).table("grid").numbers(score), &expected, 1e-6);
            assert!(log_of(&project, &spec).contains(&format!("solver=\"{method}\"")));
        }
    }
    Project::with_data(Data::draw(2, 20, 3, 0.0).csv())
        .attempt(&format!("{DATA}[[model]]\npenalty = 'l1'\nsolver = 'kernel'"))
        .expect(2, &["spec.toml:6", "cannot fit this model", "`active_set`"]);
}

#[test]
fn a_folds_own_design_is_built_once_for_all_paths() {
    let mut data = Data::draw(3, 60, 4, 0.0);
    data.columns[0].iter_mut().step_by(7).for_each(|value| *value = f64::NAN);
    let project = Project::with_data(data.csv());
    let built = |l1_ratios: &str| {
        let model = format!("[[model]]\npenalty = 'elasticnet'\nalpha = [1, 0.1]\nl1_ratio = {l1_ratios}\n");
        log_of(&project, &format!("{DATA}missing = 'impute'\n{model}{FOLDS}"))
            .matches("own design is built")
            .count()
    };
    assert!(built("0.5") > 0);
    assert_eq!(built("[0.2, 0.4, 0.6, 0.8]"), built("0.5"));
}
