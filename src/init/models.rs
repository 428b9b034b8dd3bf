//! The models and the splits of a first spec, chosen so that it runs quickly.

use super::page::Page;
use crate::data::Survey;

const FOLDS: usize = 5;
/// Below this a holdout is too small to judge by.
const ROWS_FOR_HOLDOUT: usize = 1000;
const WHY_L1: &str = "Sets some coefficients to 0, and so selects features.";
const WHY_L2: &str = "Shrinks all coefficients. [cv] tunes the penalty's weight, `alpha`.";

pub fn write(page: &mut Page, survey: &Survey) {
    let (rows, terms) = (survey.rows, survey.features.iter().map(|feature| feature.terms).sum::<usize>());
    let (is_dense, classes) = (survey.sparse_entries.is_none(), survey.classes.len());
    let cells = survey.sparse_entries.unwrap_or(rows * terms);
    let (test_folds, cv_folds) = (FOLDS.min(rows / 2), FOLDS.min(rows / 3));
    let fitted_rows = rows - rows.div_ceil(test_folds);
    let fitted_rows = fitted_rows - fitted_rows.div_ceil(cv_folds);

    let guess = if classes == 0 { "the mean" } else { "the class frequencies" };
    model(page, &format!("Predicts {guess}: the score to beat."), &[("kind", "baseline")]);
    if terms > 0 && classes == 0 {
        if is_dense && 2 * terms < fitted_rows && terms <= 1000 {
            model(page, "Least squares, without a penalty.", &[("penalty", "none")]);
        }
        if is_dense && rows.min(terms) <= 2000 {
            model(page, WHY_L2, &[("penalty", "ridge")]);
        }
        model(page, WHY_L1, &[("penalty", "lasso")]);
    } else if terms > 0 {
        if is_dense && terms * classes <= 500 && cells * classes <= 10_000_000 {
            model(page, WHY_L2, &[("kind", "logistic"), ("penalty", "l2")]);
        }
        model(page, WHY_L1, &[("kind", "logistic"), ("penalty", "l1")]);
    }
    if is_dense && (1..=2000).contains(&terms) && cells <= 20_000_000 {
        model(page, "Finds thresholds and interactions. [cv] tunes its depth.", &[("kind", "tree")]);
    }
    if is_dense && (1..=100).contains(&terms) && rows * cells <= 10_000_000_000 {
        model(page, "Goes by the nearest rows. [cv] tunes how many.", &[("kind", "knn")]);
        if fitted_rows < 40 {
            page.key("k", format!("{{ from = 1, to = {} }}", fitted_rows.div_ceil(2)));
        }
    }

    let has_rare_class = survey.classes.iter().any(|&(_, count)| count < 2 * FOLDS);
    let unstratified = |page: &mut Page| {
        if has_rare_class {
            page.comment("A class has too few rows to be spread over all folds.");
            page.key("stratify", false);
        }
    };
    page.table("[cv]");
    page.comment("Tunes each model, on training rows only.");
    page.key("folds", cv_folds);
    unstratified(page);
    page.table("[test]");
    if rows < ROWS_FOR_HOLDOUT && terms <= 2000 {
        page.comment("Judges the tuned models. With so few rows, each row is tested on once.");
        page.text("scheme", "kfold");
        page.key("folds", test_folds);
    } else {
        page.comment("Judges the tuned models, on rows that they never saw.");
        page.text("scheme", "holdout");
        page.key("fraction", 0.2);
    }
    unstratified(page);
}

fn model(page: &mut Page, why: &str, keys: &[(&str, &str)]) {
    page.table("[[model]]");
    page.comment(why);
    keys.iter().for_each(|(key, value)| page.text(key, value));
}
