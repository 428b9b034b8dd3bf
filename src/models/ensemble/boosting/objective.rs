//! What boosting needs of a loss: its best constant, its derivatives, and the step that a leaf takes.

use std::borrow::Cow;

use crate::data::Observed;
use crate::linalg::{Matrix, axpy, dot, sum, weighted_quantile};
use crate::metrics::RowLoss;
use crate::models::ensemble::Combination;
use crate::models::loss::{LossChoice, LossKind, robust_delta};
use crate::solver::Loss;
use crate::solver::loss::{Link, Rows};

/// Under a log or logit link, a leaf whose loss is nearly flat would step arbitrarily far.
const LONGEST_STEP: f64 = 5.0;

pub(super) struct Objective {
    choice: LossChoice,
    loss: Box<dyn Loss>,
    response: Observed,
    /// By output, the best constant score.
    pub start: Vec<f64>,
    /// Of Huber's loss, as last evaluated.
    delta: f64,
}

/// The loss's derivatives at some scores.
pub(super) struct Slopes {
    /// The weighted negative gradient, with a column per output.
    pub residuals: Matrix,
    kept: Matrix,
    /// For the losses and the extras, which nothing reads.
    unread: Vec<f64>,
}

impl Objective {
    /// `class_weights` are empty in a regression.
    pub fn new(choice: Option<LossChoice>, response: Observed, class_weights: &[f64]) -> Self {
        let choice = choice.unwrap_or(LossChoice::plain(if class_weights.is_empty() {
            LossKind::Squared
        } else {
            LossKind::Logistic
        }));
        let logs: Vec<f64> =
            class_weights.iter().map(|weight| libm::log((weight / sum(class_weights)).max(1e-15))).collect();
        let loss = choice.for_solver(&response, if logs.len() > 2 { logs.len() } else { 1 }, 1.0);
        let mut objective = Self { choice, loss, response, start: vec![0.0], delta: f64::INFINITY };
        let (response, errors) = (&objective.response, || {
            objective.errors(0..objective.response.rows(), objective.first_scores().col(0))
        });
        objective.start = match logs[..] {
            [first, second] => vec![second - first],
            [_, _, ..] => logs,
            _ if choice.has_log_link() => vec![response.log_rate()],
            _ if let Some(quantile) = objective.quantile() => {
                vec![weighted_quantile(&mut errors(), quantile)]
            }
            _ => vec![
                dot(&errors().iter().map(|&(error, _)| error).collect::<Vec<_>>(), &response.weights)
                    / sum(&response.weights),
            ],
        };
        objective
    }

    /// For a loss whose curvature cannot size a step, the quantile of a leaf's errors that does.
    fn quantile(&self) -> Option<f64> {
        match self.choice.kind {
            LossKind::Quantile => self.choice.setting,
            LossKind::Absolute | LossKind::Huber => Some(0.5),
            _ => None,
        }
    }

    /// Each with its row's weight.
    fn errors(&self, rows: impl Iterator<Item = usize>, scores: &[f64]) -> Vec<(f64, f64)> {
        rows.map(|row| (self.response.targets[row] - scores[row], self.response.weights[row])).collect()
    }

    fn learnt_delta(&self, scores: &[f64]) -> f64 {
        robust_delta(self.errors(0..scores.len(), scores), self.delta).unwrap_or(1.0)
    }

    /// A δ that is learnt changes from round to round, so the first round's judges them all.
    pub fn own_loss(&self) -> Option<RowLoss> {
        self.choice.own(if self.choice.learns_delta() {
            self.learnt_delta(self.first_scores().col(0))
        } else {
            1.0
        })
    }

    pub fn combination(&self) -> Combination {
        match self.loss.link() {
            Link::Log => Combination::LogSum,
            Link::Logit => Combination::LogitSum,
            Link::Identity | Link::LogHazard => Combination::Sum,
        }
    }

    pub fn first_scores(&self) -> Matrix {
        let mut scores =
            Matrix::from_fn(self.response.rows(), self.start.len(), |_, output| self.start[output]);
        self.response.offsets.iter().for_each(|offsets| axpy(scores.col_mut(0), 1.0, offsets));
        scores
    }

    pub fn room(&self) -> Slopes {
        let (rows, zeros) = (self.response.rows(), Matrix::zeros(self.response.rows(), self.start.len()));
        Slopes { residuals: zeros.clone(), kept: zeros, unread: vec![0.0; 2 * rows] }
    }

    pub fn evaluate(&mut self, scores: &Matrix, slopes: &mut Slopes) {
        let huber = (self.choice.kind == LossKind::Huber).then(|| {
            self.delta = self.choice.setting.unwrap_or_else(|| self.learnt_delta(scores.col(0)));
            self.choice.for_solver(&self.response, 1, self.delta)
        });
        let Observed { targets, weights, .. } = &self.response;
        slopes.residuals.values_mut().copy_from_slice(scores.values());
        let (losses, extras) = slopes.unread.split_at_mut(targets.len());
        let curvature = &mut slopes.kept.values_mut().chunks_mut(targets.len()).collect::<Vec<_>>();
        let scores = slopes.residuals.values_mut();
        huber.as_ref().unwrap_or(&self.loss).evaluate(Rows {
            first: 0,
            targets,
            weights,
            scores,
            losses,
            extras,
            curvature,
        });
    }

    /// What weighs each row in an output's tree.
    pub fn curvature<'s>(&'s self, slopes: &'s Slopes, output: usize) -> Cow<'s, [f64]> {
        if self.quantile().is_some() {
            return self.response.weights[..].into();
        }
        let (mut own, classes) = (
            self.loss.second_derivatives(&slopes.kept, &self.response.weights, [output; 2]),
            self.start.len() as f64,
        );
        if classes > 1.0 {
            // All classes step at once, so each takes a little less than its own Newton step.
            crate::linalg::scale(own.to_mut(), classes / (classes - 1.0));
        }
        own
    }

    /// For the `rows` of one leaf.
    pub fn step(
        &self,
        rows: &[u32],
        [residuals, curvature]: [&[f64]; 2],
        scores: &[f64],
        penalty: f64,
    ) -> f64 {
        let add = |[pull, total]: [f64; 2], &row: &u32| {
            [pull + residuals[row as usize], total + curvature[row as usize]]
        };
        let [pull, total] = rows.iter().fold([0.0; 2], add);
        let Some(quantile) = self.quantile() else {
            let longest = if self.loss.link() == Link::Identity { f64::INFINITY } else { LONGEST_STEP };
            return (pull / (total + penalty).max(1e-300)).clamp(-longest, longest);
        };
        let mut errors = self.errors(rows.iter().map(|&row| row as usize), scores);
        let mut step = weighted_quantile(&mut errors, quantile);
        if self.choice.kind == LossKind::Huber {
            step += errors
                .iter()
                .map(|(error, weight)| weight * (error - step).clamp(-self.delta, self.delta))
                .sum::<f64>()
                / total;
        }
        step * total / (total + penalty)
    }
}
