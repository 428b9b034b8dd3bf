//! The models of a first spec, chosen so that it runs quickly.

use super::page::Page;
use super::splits::Splitting;
use crate::data::Survey;

const WHY_L1: &str = "Sets some coefficients to 0, and so selects features.";
const WHY_L2: &str = "Shrinks all coefficients. [cv] tunes the penalty's weight, `alpha`.";

pub fn write(page: &mut Page, survey: &Survey, splitting: &Splitting) {
    let (rows, terms, cells) = (survey.rows, survey.terms(), survey.cells());
    let (is_dense, classes) = (survey.sparse_entries.is_none(), survey.classes.len());
    let (fitted_rows, fits) = (splitting.fitted_rows, splitting.fits());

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
        if classes > 2 && rows > 2000 && terms * classes > 1000 && cells * classes > 5_000_000 {
            // Twice the sd of a useless term's gradient, so that few such terms enter.
            let weakest = 2.0 / ((fitted_rows * classes) as f64).sqrt();
            page.comment("A short grid, since with so many classes and terms weaker penalties take minutes.");
            page.key("alpha", format!("{{ from = 0.5, to = {weakest:.1e}, count = 12 }}"));
        }
    }
    if is_dense && (1..=2000).contains(&terms) && fits * cells <= 250_000_000 {
        model(page, "Finds thresholds and interactions. [cv] tunes its depth.", &[("kind", "tree")]);
    }
    if is_dense && (1..=100).contains(&terms) && fits * rows * cells <= 200_000_000_000 {
        model(page, "Goes by the nearest rows. [cv] tunes how many.", &[("kind", "knn")]);
    }
}

fn model(page: &mut Page, why: &str, keys: &[(&str, &str)]) {
    page.table("[[model]]");
    page.comment(why);
    keys.iter().for_each(|(key, value)| page.text(key, value));
}
