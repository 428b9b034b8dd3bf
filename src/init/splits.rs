//! The `[cv]` and `[test]` of a first spec.

use super::page::Page;
use crate::data::{Dependence, Survey};
use crate::error::excerpt;
use crate::resample::DUPLICATES;

const FOLDS: usize = 5;

pub struct Splitting {
    test_folds: usize,
    repeats: usize,
    /// `None` tunes on one holdout.
    pub cv_folds: Option<usize>,
    /// About how many rows a test split tunes on.
    pub tuned_rows: usize,
    /// The fewest rows that any fit gets.
    pub fitted_rows: usize,
}

impl Splitting {
    pub fn new(survey: &Survey, repeats: usize, cv_folds: Option<usize>) -> Self {
        let (rows, is_series) = (survey.rows, matches!(survey.dependence, Dependence::Time { .. }));
        let units = match survey.dependence {
            Dependence::Groups { groups, .. } => groups,
            Dependence::Duplicates(repeated) => rows.saturating_sub(repeated),
            _ => rows,
        };
        let test_folds = FOLDS.min(units / 2).max(2);
        if is_series {
            // The first test split trains on one stretch of time, and [cv] divides that again.
            let first = rows / (test_folds + 1);
            let cv_folds = cv_folds.map(|folds| folds.min(3).min(first / 4)).filter(|&folds| folds >= 2);
            return Self {
                test_folds,
                repeats: 1,
                cv_folds,
                tuned_rows: rows / 2,
                fitted_rows: first / cv_folds.map_or(2, |folds| folds + 1),
            };
        }
        let cv_folds = cv_folds.map(|folds| folds.min(units / 3).max(2));
        let trained = rows - rows.div_ceil(test_folds);
        Self {
            test_folds,
            repeats,
            cv_folds,
            tuned_rows: trained,
            fitted_rows: trained - trained.div_ceil(cv_folds.unwrap_or(FOLDS)),
        }
    }

    pub fn test_splits(&self) -> usize {
        self.test_folds * self.repeats
    }

    pub fn write(&self, page: &mut Page, survey: &Survey) {
        let is_series = matches!(survey.dependence, Dependence::Time { .. });
        page.table("[cv]");
        page.comment(
            "Tunes each model, on training rows only. It takes over any `group` or order of [test].",
        );
        match self.cv_folds {
            Some(folds) => page.key("folds", folds),
            None => {
                page.text("scheme", if is_series { "time_series" } else { "holdout" });
                page.key("fraction", 0.2);
            }
        }
        page.table("[test]");
        page.comment(
            "Judges the tuned models on rows that they never saw. `predict` gets a fit on all rows.",
        );
        page.text("scheme", if is_series { "time_series" } else { "kfold" });
        page.key("folds", self.test_folds);
        if self.repeats > 1 {
            page.comment("One division into folds is too noisy to tell the models apart.");
            page.key("repeats", self.repeats);
        }
        match &survey.dependence {
            Dependence::None => {}
            Dependence::Groups { column, groups } => {
                page.comment(format!(
                    "Rows with one `{}` stay together, or a model could score by recognising which of the {groups} it is.",
                    excerpt(column)
                ));
                page.text("group", column);
            }
            Dependence::Duplicates(repeated) => {
                page.comment(format!("{repeated} rows repeat an earlier one. Duplicates stay together, so that none is tested on its own copy."));
                page.text("group", DUPLICATES);
            }
            Dependence::Time { column, needs_order } => {
                let sign = column.as_ref().map_or(
                    "Each row is much like the one before, as in a series in time".into(),
                    |column| format!("The rows are a series in `{}`", excerpt(column)),
                );
                page.comment(format!("{sign}. Each test follows its training rows, since a shuffle would show the models the future."));
                column.iter().filter(|_| *needs_order).for_each(|column| page.text("order", column));
            }
        }
    }
}
