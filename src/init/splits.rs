//! The `[cv]` and `[test]` of a first spec: honest, and as thorough as is quick.

use super::page::Page;
use crate::data::{Dependence, Survey};
use crate::error::excerpt;
use crate::resample::DUPLICATES;

const FOLDS: usize = 5;

pub struct Splitting {
    test_folds: usize,
    repeats: usize,
    /// `None` tunes on one holdout.
    cv_folds: Option<usize>,
    /// The fewest rows that any fit gets.
    pub fitted_rows: usize,
}

impl Splitting {
    pub fn new(survey: &Survey) -> Self {
        let (rows, is_series) = (survey.rows, matches!(survey.dependence, Dependence::Time { .. }));
        let units = match survey.dependence {
            Dependence::Groups { groups, .. } => groups,
            Dependence::Duplicates(repeated) => rows.saturating_sub(repeated),
            _ => rows,
        };
        // The time of one fit goes roughly with this.
        let classes = survey.classes.len();
        let size = (survey.cells() + 20 * rows)
            * if classes > 2 { classes * classes.min(5) } else { classes.max(1) };
        let (repeats, cv_folds) = match size {
            0..100_000 => (5, Some(FOLDS)),
            100_000..300_000 => (3, Some(FOLDS)),
            300_000..1_000_000 => (2, Some(FOLDS)),
            1_000_000..5_000_000 => (1, Some(3)),
            _ => (1, None),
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
                fitted_rows: first / cv_folds.map_or(2, |folds| folds + 1),
            };
        }
        let cv_folds = cv_folds.map(|folds| folds.min(units / 3).max(2));
        let trained = rows - rows.div_ceil(test_folds);
        Self {
            test_folds,
            repeats,
            cv_folds,
            fitted_rows: trained - trained.div_ceil(cv_folds.unwrap_or(FOLDS)),
        }
    }

    /// How often each model is fitted.
    pub fn fits(&self) -> usize {
        (self.test_folds * self.repeats + 1) * (self.cv_folds.unwrap_or(1) + 1)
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
