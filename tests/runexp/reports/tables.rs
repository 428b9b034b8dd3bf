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

/// Prints the table of other tools' predictions, given each one's absolute error on each test split.
fn with_errors(errors: &[(&str, &[f64])], tables: &str) -> (Project, String) {
    let splits = errors[0].1.len();
    let rows: String = (0..splits).map(|row| format!("{row},{row},{row}\n")).collect();
    let project = Project::with_data(format!("x,y,fold\n{rows}"));
    let mut spec =
        format!("metrics = ['mae']\n{DATA}task = 'regression'\n[cv]\nscheme = 'none'\n{FOLDS}{tables}");
    for (name, errors) in errors {
        let row = |(row, error): (usize, &f64)| format!("{row},{row},{}\n", row as f64 + error);
        let rows: String = errors.iter().enumerate().map(row).collect();
        project.write(&format!("{name}.csv"), format!("split,row,prediction\n{rows}"));
        spec += &format!("[[model]]\nkind = 'predictions'\nname = '{name}'\npath = '{name}.csv'\n");
    }
    let printed = project.attempt(&spec).expect(0, &[]).stdout;
    (project, printed)
}

#[test]
fn a_wild_model_is_not_marked_as_near_the_best() {
    // One large difference among zeros has t = 1 before the correction, whatever its size.
    let errors: [(_, &[f64]); 3] =
        [("good", &[1.0; 4]), ("near", &[1.0, 1.0, 1.0, 2.0]), ("wild", &[1.0, 1.0, 1.0, 1000.0])];
    let (project, printed) = with_errors(&errors, "");
    assert!(
        ["good *", "near ≈", "wild ?", "? has over twice"].iter().all(|text| printed.contains(text)),
        "{printed}"
    );
    let phrases = [r"near$^\dagger$", r"wild$^\ddagger$", r"$^\ddagger$Over twice"];
    project.runexp(&["show", "spec", "--format", "latex"]).expect(0, &phrases);
}

#[test]
fn the_best_by_median_does_not_beat_a_model_with_a_better_mean() {
    // The medians are 10 and 11, but the first is worse by 8 on 20 of 21 splits.
    let first = [[9.0; 10].as_slice(), &[10.0], &[28.0; 10]].concat();
    let second = [[1.0; 10].as_slice(), &[11.0], &[20.0; 10]].concat();
    let (_, printed) =
        with_errors(&[("first", &first), ("second", &second)], "[report]\nstatistic = 'median'\n");
    assert!(printed.contains("first *") && printed.contains("second ≈"), "{printed}");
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
    assert!(printed.lines().all(|line| line.chars().count() <= 80), "{printed}");
}

#[test]
fn the_first_example_fits_a_terminal() {
    let spec = repository("experiments/polynomial.toml");
    let phrases = ["nonzero", "train_rmse", "cv_rmse", "test_rmse", "test_mae", "l1_ratio=0.5"];
    let printed = Project::new().runexp(&[spec.to_str().unwrap()]).expect(0, &phrases).stdout;
    assert!(printed.lines().all(|line| line.chars().count() <= 80), "{printed}");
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
