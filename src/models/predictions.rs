//! Another tool's predictions. The plan reads them, and nothing is fitted.

use super::family::{Family, Shape};
use super::job::{Job, Outcome, Work};
use super::{Keys, Settings};
use crate::data::OffsetKind;
use crate::error::Mistake;
use crate::keys::table;

table! {
    PredictionsKeys {
        /// For "predictions": another tool's predictions on the test splits, relative to the spec.
        path: String,
    }
}

impl Keys for PredictionsKeys {
    fn fill(&mut self, _: &[String]) -> Result<(), Mistake> {
        let missing =
            || Mistake::new("these predictions have no `path`", "name the CSV file that holds them");
        self.path.as_ref().map(drop).ok_or_else(missing)
    }

    fn family(&self, _: &Settings<'_>) -> Box<dyn Family> {
        Box::new(Predictions)
    }

    /// The file's digest stands for it.
    fn drop_from_hash(&mut self) {
        self.path = None;
    }

    fn has_terms(&self) -> bool {
        false
    }

    fn predictions_file(&self) -> Option<&str> {
        self.path.as_deref()
    }
}

#[derive(Debug)]
struct Predictions;

impl Family for Predictions {
    fn takes_offsets(&self, _: OffsetKind) -> bool {
        true
    }

    fn bytes(&self, _: &Shape<'_>, _: usize) -> usize {
        0
    }

    fn cost(&self, _: &Shape<'_>, _: f64) -> f64 {
        0.0
    }

    fn job<'a>(&'a self, work: Work<'a>) -> Box<dyn Job + 'a> {
        Box::new(NoFits { sets: work.sets.len() })
    }
}

struct NoFits {
    sets: usize,
}

impl Job for NoFits {
    fn run(&mut self, _: &[f64]) -> Vec<Outcome> {
        (0..self.sets).map(|_| Outcome::default()).collect()
    }
}
