//! The models of a first spec, chosen so that it runs quickly.

use super::page::Page;
use super::splits::Splitting;
use crate::data::{Survey, TargetShape};

const WHY_L1: &str = "Sets some coefficients to 0, and so selects features.";
const WHY_L2: &str = "Shrinks all coefficients. [cv] tunes the penalty's weight, `alpha`.";

/// The loss with a log link that suits the target, and why.
fn log_link_loss(survey: &Survey) -> Option<(&'static str, &'static str)> {
    let key = survey.companion.as_ref().map(|(key, _)| *key);
    match survey.shape {
        _ if key == Some("event") || survey.terms() == 0 => None,
        TargetShape::Counts => {
            Some(("poisson", "The target looks like counts, so this model never predicts a negative one."))
        }
        TargetShape::Amounts => Some((
            "gamma",
            "The target is positive and skewed, so this model counts errors in proportion to it.",
        )),
        TargetShape::AmountsWithZeros => {
            Some(("tweedie", "The target is skewed, with some zeros, so this model's effects multiply."))
        }
        TargetShape::NotNegative if key.is_some() => {
            Some(("poisson", "Its mean grows in proportion to the exposure."))
        }
        TargetShape::NotNegative | TargetShape::Signed => None,
    }
}

/// These keys come before any table.
pub fn write_metrics(page: &mut Page, survey: &Survey) {
    if survey.companion.is_none() && log_link_loss(survey).is_some() {
        page.comment(
            "A deviance could not judge the models that may predict 0 or less, so these compare them all.",
        );
        page.key("metrics", "[\"mse\", \"mae\", \"r2\"]");
        page.text("tune_on", "own_loss");
    }
}

/// Only these can honour a column of events or of exposures.
fn write_for_companion(page: &mut Page, survey: &Survey, key: &str) {
    let guess = if key == "event" { "the Kaplan–Meier curve" } else { "the mean rate times the exposure" };
    model(page, &format!("Predicts {guess}: the score to beat."), &[("kind", "baseline")]);
    let own = log_link_loss(survey).map_or(("kind", "cox"), |(loss, _)| ("loss", loss));
    if survey.terms() > 0 && survey.terms() <= 500 && survey.cells() <= 10_000_000 {
        model(page, WHY_L2, &[own, ("penalty", "ridge")]);
    }
    if survey.terms() > 0 {
        model(page, WHY_L1, &[own, ("penalty", "lasso")]);
    }
}

pub fn write(page: &mut Page, survey: &Survey, splitting: &Splitting) {
    if let Some((key, _)) = survey.companion {
        return write_for_companion(page, survey, key);
    }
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
        if let Some((loss, why)) = log_link_loss(survey) {
            model(page, why, &[("loss", loss), ("penalty", "lasso")]);
        }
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
