//! The comparison in a terminal and in LaTeX.

use super::{FOLDS, MODELS, reference, with_datasets};
use crate::support::*;

fn line<'a>(text: &'a str, start: &str) -> &'a str {
    text.lines().find(|line| line.starts_with(start)).unwrap_or_else(|| panic!("no {start} in\n{text}"))
}

#[test]
fn the_best_model_and_those_near_it_are_marked() {
    let (project, data) = with_datasets(1);
    let printed = project
        .attempt(&format!("{data}{MODELS}{FOLDS}holdout = 0"))
        .expect(0, &["paired t over test rows"])
        .stdout;
    assert!(printed.starts_with(&project.runexp(&["show", "spec"]).stdout));

    let printed = project.attempt(&format!("metrics = ['mae']\n{data}{MODELS}[test]\nscheme = 'loo'")).stdout;
    let expected = &reference()["loo_mae"];
    let (differences, p_values) = (numbers(&expected["difference"]), numbers(&expected["p_adjusted"]));
    assert!(differences[0] < 0.0 && p_values[0] > 0.05 && p_values[1] < 0.05);
    let marks = ["ols", "ridge", "baseline"]
        .map(|model| line(&printed, model).matches(['*', '≈']).collect::<String>());
    assert_eq!(marks, ["*", "≈", ""]);
}

#[test]
fn without_a_test_nothing_wins() {
    let (project, data) = with_datasets(1);
    let text = project
        .attempt(&format!("{data}{MODELS}[[model]]\npenalty = 'l1'"))
        .expect(0, &["optimistic"])
        .stdout;
    let latex =
        project.runexp(&["show", "spec", "--format", "latex"]).expect(0, &["cv mse", "optimistic"]).stdout;
    assert!(!text.contains(['*', '≈']) && !text.contains("test_") && !latex.contains("textbf"));
}

#[test]
fn mixed_models_on_a_simulation_fit_a_terminal() {
    let models = [
        "penalty = 'elasticnet'\nl1_ratio = [0.2, 0.8]\nrelax = [0, 1]",
        "kind = 'knn'",
        "kind = 'tree'",
        "kind = 'subset'",
    ];
    let models = models.map(|keys| format!("[[model]]\n{keys}\n")).concat();
    let data = "[[dataset]]\ngenerator = 'linear'\ncoefficients = [1, 0, 2]\nrows = 50\nreplicates = 3\n";
    let phrases =
        ["settings", "max_depth=", "relative_risk", "support_f1", "squared_bias", "variance", "noise"];
    let printed = Project::new().attempt(&format!("{data}{models}")).expect(0, &phrases).stdout;
    assert!(printed.lines().all(|line| line.chars().count() <= 100), "{printed}");
}

#[test]
fn dropped_rows_and_imputed_values_are_counted() {
    let project = Project::with_data("x,y\n1,2\n,3\n3,\n4,4\n,1\n6,7\n");
    let spec = format!("{DATA}missing = 'impute'\n[[model]]\npenalty = 'none'\n[cv]\nscheme = 'none'");
    project.attempt(&spec).expect(0, &["5 rows, 1 feature, 1 row dropped, 2 values imputed"]);
}

#[test]
fn latex_sets_the_best_in_bold_and_any_name_as_text() {
    let (project, data) = with_datasets(1);
    let named = MODELS.replace("alpha = 2", "alpha = 2\nname = '[a]_&%\\é λ中🙂'");
    let summary = project
        .run(&format!("metrics = ['mse']\n{data}{named}{FOLDS}"))
        .table("summary")
        .only("model", "ols");
    let name = r"{[}a{]}\_\&\%$\backslash$\'{e} $\lambda${[U+4E2D]}{[U+1F642]}";
    let latex = project.runexp(&["show", "spec", "--format", "latex"]).expect(0, &[r"\toprule", name]).stdout;
    let cell = format!(
        r"ols & \textbf{{{:.3}}} ({:.3}) \\",
        summary.number("test_mse"),
        summary.number("test_mse_se")
    );
    assert_eq!((line(&latex, "ols"), latex.matches("textbf").count()), (&cell[..], 1));
    assert!(latex.is_ascii());
}
