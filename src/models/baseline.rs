//! The baseline: the training mean, or the classes' shares.

use serde::{Deserialize, Serialize};

use super::family::{Family, Needs, Shape};
use super::job::{Job, Work, fit_separately};
use super::linear::LEAST_SQUARES;
use super::{Fitted, Keys, Predict, Settings};
use crate::data::Task;
use crate::features::Design;
use crate::keys::table;
use crate::linalg::normalise;

table! { BaselineKeys {} }

impl Keys for BaselineKeys {
    fn has_terms(&self) -> bool {
        false
    }

    fn family(&self, _: &Settings<'_>) -> Box<dyn Family> {
        Box::new(Baseline)
    }
}

#[derive(Debug)]
struct Baseline;

/// Each class's share of the training rows.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Shares(Vec<f64>);

/// The training mean is least squares without terms, whose shortcuts serve leave-one-out.
impl Family for Baseline {
    fn needs(&self, shape: &Shape<'_>) -> Needs {
        if shape.data.task() == Task::Regression { LEAST_SQUARES.needs(shape) } else { Needs::Rows }
    }

    fn job<'a>(&'a self, work: Work<'a>) -> Box<dyn Job + 'a> {
        if work.shape.data.task() == Task::Regression {
            return LEAST_SQUARES.job(work);
        }
        fit_separately(work, |training, _| {
            let mut shares = training.class_weights();
            normalise(&mut shares);
            training.outcome_of(&[Fitted::Frequencies(Shares(shares))])
        })
    }
}

impl Predict for Shares {
    fn predict(&self, _: &Design<'_>, positions: &[u32]) -> Vec<f64> {
        self.0.repeat(positions.len())
    }

    fn is_intact(&self, _: usize, outputs: usize) -> bool {
        self.0.len() == outputs
    }
}
