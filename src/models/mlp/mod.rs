//! A multi-layer perceptron. The path runs over `epochs`, along one training run.

mod descent;
mod keys;
mod network;

use serde::{Deserialize, Serialize};

use self::descent::{Descent, Optimizer};
pub use self::keys::MlpKeys;
use self::network::{Activation, Batch, Layer, Network};
use super::family::{Family, Shape};
use super::job::{Job, Outcome, TrainingRows, Work, fit_separately, in_chunks};
use super::{Failure, Fitted, Predict};
use crate::cancel::checkpoint;
use crate::error::Mistake;
use crate::features::{Design, Scale, Scaling, Standardiser};
use crate::linalg::{Matrix, dot};
use crate::random::{shuffle, stream};
use crate::solver::Status;

const MOST_WEIGHTS: usize = 100_000_000;
/// A run has diverged if an epoch's loss is this many times that of the untrained network.
const BLOW_UP: f64 = 10.0;

#[derive(Debug)]
struct Mlp {
    pub hidden: Vec<usize>,
    pub activation: Activation,
    pub weight_decay: f64,
    pub dropout: f64,
    pub optimizer: Optimizer,
    pub learning_rate: f64,
    /// Nesterov's, for gradient descent.
    pub momentum: f64,
    pub batch_size: usize,
    pub scale: Scale,
    pub seed: u64,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Trained {
    standardiser: Standardiser,
    network: Network,
}

impl Mlp {
    fn weights(&self, shape: &Shape<'_>) -> usize {
        [&[shape.width()], &self.hidden[..], &[shape.outputs()]]
            .concat()
            .windows(2)
            .map(|pair| pair[0] * pair[1])
            .sum()
    }
}

impl Family for Mlp {
    fn check(&self, shape: &Shape<'_>, _: &[f64]) -> Result<(), Mistake> {
        match self.weights(shape) {
            weights if weights > MOST_WEIGHTS => Err(Mistake::new(
                format!("the network has {weights} weights, more than {MOST_WEIGHTS}"),
                "use smaller layers",
            )
            .at("hidden")),
            _ => Ok(()),
        }
    }

    fn bytes(&self, shape: &Shape<'_>, fits: usize) -> usize {
        let batch = self.batch_size.min(shape.splits.rows())
            * (shape.width() + 4 * self.hidden.iter().sum::<usize>());
        8 * fits * (shape.cells() + 6 * shape.splits.rows() + 6 * self.weights(shape) + batch)
    }

    fn cost(&self, shape: &Shape<'_>, _: f64) -> f64 {
        1000.0 * (self.weights(shape) * shape.splits.rows()) as f64
    }

    fn job<'a>(&'a self, work: Work<'a>) -> Box<dyn Job + 'a> {
        fit_separately(work, |training, epochs| self.fit(training, epochs))
    }
}

impl Mlp {
    /// `epochs` rise.
    fn fit(&self, training: &TrainingRows<'_>, epochs: &[f64]) -> Outcome {
        let (design, count) = (training.work.design, training.rows.len());
        let scaling = Scaling::of(design, &training.rows, self.scale, true);
        let standardiser = scaling.standardiser().with_plain_indicators(design, &training.rows, self.scale);
        let (inputs, mut targets, weights) =
            (standardiser.rows(design, &training.rows), training.targets(), training.weights());
        // The starting weights and the steps have fixed sizes, which suit a target with an sd of 1.
        let target = design.width();
        let units = (training.classes().is_none() && self.scale != Scale::None)
            .then(|| (scaling.origin[target] + scaling.offset[target], scaling.sds[target]));
        if let Some((mean, sd)) = units {
            targets.iter_mut().for_each(|y| *y = if sd > 0.0 { (*y - mean) / sd } else { 0.0 });
        }
        let (total, present) = (
            weights.iter().sum::<f64>(),
            training.class_weights().iter().map(|&weight| weight > 0.0).collect(),
        );
        let [mut start, mut orders, mut masks] = [0, 1, 2].map(|purpose| stream(self.seed, "mlp", purpose));
        let mut network = Network::new(inputs.rows(), &self.hidden, self.activation, present, &mut start);
        // Small steps would take very long to reach a target that is far from 0.
        if network.present.is_empty() {
            network.layers[self.hidden.len()].biases[0] = dot(&targets, &weights) / total;
        }
        let batch_of = |rows: &[usize]| {
            let mut own = Matrix::zeros(inputs.rows(), rows.len());
            rows.iter().enumerate().for_each(|(k, &i)| own.col_mut(k).copy_from_slice(inputs.col(i)));
            let share = count as f64 / (total * rows.len() as f64);
            Batch {
                inputs: own,
                targets: rows.iter().map(|&i| targets[i]).collect(),
                weights: rows.iter().map(|&i| share * weights[i]).collect(),
            }
        };
        let (mut order, mut descent): (Vec<usize>, _) =
            ((0..count).collect(), Descent::new(self.optimizer, self.learning_rate, self.momentum));
        let mut loss: f64 = order
            .chunks(self.batch_size)
            .map(|rows| {
                rows.len() as f64 * network.gradient(&batch_of(rows), 0.0, self.dropout, &mut start).0
            })
            .sum();
        let (untrained, mut outcome, mut done) =
            (loss, Outcome { failure: Some(Failure::Divergence), ..Outcome::default() }, 0.0);
        for &stop in epochs {
            while done < stop && loss.is_finite() {
                if self.batch_size < count {
                    shuffle(&mut order, &mut orders);
                }
                (loss, done) = (0.0, done + 1.0);
                for rows in order.chunks(self.batch_size) {
                    checkpoint();
                    let (own, gradients) =
                        network.gradient(&batch_of(rows), self.weight_decay, self.dropout, &mut masks);
                    descent.step(&mut network.layers, &gradients);
                    loss += rows.len() as f64 * own;
                }
            }
            let is_finite = network
                .layers
                .iter()
                .flat_map(|layer| layer.weights.values())
                .all(|weight| weight.is_finite());
            outcome
                .statuses
                .push(Status { converged: is_finite && loss <= BLOW_UP * untrained, ..Status::default() });
            let mut trained = Trained { standardiser: standardiser.clone(), network: network.clone() };
            if let Some((mean, sd)) = units {
                let Layer { weights, biases } = &mut trained.network.layers[self.hidden.len()];
                weights.values_mut().iter_mut().for_each(|weight| *weight *= sd);
                biases[0] = mean + sd * biases[0];
            }
            outcome.append(training.outcome_of(&[Fitted::Mlp(trained)]));
        }
        outcome
    }
}

impl Predict for Trained {
    fn predict(&self, design: &Design<'_>, positions: &[u32]) -> Vec<f64> {
        in_chunks(positions, 256, |positions| self.network.predict(self.standardiser.rows(design, positions)))
    }

    fn is_intact(&self, width: usize, outputs: usize) -> bool {
        let passes_on = |inputs: usize, Layer { weights, biases }: &Layer| {
            ((weights.rows(), weights.cols(), weights.values().len())
                == (biases.len(), inputs, inputs * biases.len())
                && !biases.is_empty())
            .then_some(biases.len())
        };
        let last = self.network.layers.iter().try_fold(self.standardiser.terms.len(), passes_on);
        self.standardiser.is_intact(width)
            && self.network.present.len().max(1) == outputs
            && last == Some(if outputs > 2 { outputs } else { 1 })
    }
}
