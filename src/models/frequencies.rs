//! The baseline of a classification.

use serde::{Deserialize, Serialize};

use super::family::{Family, Job, Work, lane_by_lane};
use super::{Fitted, Predict};
use crate::features::Design;
use crate::linalg::normalise;

pub(super) struct Frequencies;

/// Each class's share of the training rows.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Shares(Vec<f64>);

impl Family for Frequencies {
    fn job<'a>(&'a self, work: Work<'a>) -> Box<dyn Job + 'a> {
        lane_by_lane(work, |training, _| {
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

    fn suits(&self, _: usize, outputs: usize) -> bool {
        self.0.len() == outputs
    }
}
