//! The baseline: the training mean or rate, the classes' shares, or the Kaplan–Meier curve.

use serde::{Deserialize, Serialize};

use super::family::{Family, Needs, Shape};
use super::job::{Job, Work, fit_separately};
use super::linear::{Fit, LEAST_SQUARES};
use super::{Fitted, Keys, Predict, Settings};
use crate::data::{Dataset, OffsetKind, TargetRange, Task};
use crate::error::Mistake;
use crate::features::Design;
use crate::keys::table;
use crate::linalg::{dot, normalise, sum};
use crate::metrics::Scoring;
use crate::solver::loss::Link;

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
fn is_plain_mean(data: &Dataset) -> bool {
    data.task() == Task::Regression && data.response.offset.is_none()
}

impl Family for Baseline {
    fn suits(&self, _: Task) -> bool {
        true
    }

    fn scoring(&self) -> Scoring {
        Scoring { stays_positive: true, ..Scoring::default() }
    }

    fn takes_offsets(&self, _: OffsetKind) -> bool {
        true
    }

    fn check(&self, Shape { data, .. }: &Shape<'_>, _: &[f64]) -> Result<(), Mistake> {
        let range = if data.response.has_log_offsets { TargetRange::NotNegative } else { TargetRange::Any };
        data.ensure_targets(range, "a rate", "remove the exposure or offset")
    }

    fn needs(&self, shape: &Shape<'_>) -> Needs {
        if is_plain_mean(shape.data) { LEAST_SQUARES.needs(shape) } else { Needs::Rows }
    }

    fn job<'a>(&'a self, work: Work<'a>) -> Box<dyn Job + 'a> {
        let data = work.shape.data;
        if is_plain_mean(data) {
            return LEAST_SQUARES.job(work);
        }
        fit_separately(work, move |training, _| {
            let fit = match data.task() {
                Task::Classification => {
                    let mut shares = training.class_weights();
                    normalise(&mut shares);
                    Fitted::Frequencies(Shares(shares))
                }
                // The curve is estimated from the scores, which are all alike.
                Task::Survival => Fitted::Linear(Fit::constant(0.0, Link::Identity)),
                Task::Regression if data.response.has_log_offsets => {
                    Fitted::Linear(Fit::constant(training.response().log_rate(), Link::Log))
                }
                Task::Regression => {
                    let response = training.response();
                    let rest = dot(&response.targets, &response.weights)
                        - response.offsets.map_or(0.0, |offsets| dot(&offsets, &response.weights));
                    Fitted::Linear(Fit::constant(rest / sum(&response.weights), Link::Identity))
                }
            };
            training.outcome_of(&[fit])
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
