//! A fully connected network and its gradient. A batch has a column per row of data.

use ndarray_rand::rand::{Rng, RngCore};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::linalg::{Matrix, axpy, exp_of_negative, multiply, softmax, vectorised};
use crate::random::Stream;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Activation {
    #[default]
    Relu,
    Tanh,
    #[serde(alias = "sigmoid")]
    Logistic,
    Identity,
}

impl Activation {
    /// Turns sums into outputs.
    fn apply(self, values: &mut [f64]) {
        vectorised!(match self {
            Self::Relu => {
                for x in values {
                    *x = if *x < 0.0 { 0.0 } else { *x }
                }
            }
            Self::Tanh => {
                for x in values {
                    let small = exp_of_negative(-2.0 * x.abs());
                    *x = ((1.0 - small) / (1.0 + small)).copysign(*x)
                }
            }
            Self::Logistic => {
                for x in values {
                    let small = exp_of_negative(-x.abs());
                    *x = if *x < 0.0 { small } else { 1.0 } / (1.0 + small)
                }
            }
            Self::Identity => {}
        });
    }

    /// Multiplies each of `deltas` by the slope where the output was that of `outputs`.
    fn pull_back(self, deltas: &mut [f64], outputs: &[f64]) {
        let pairs = deltas.iter_mut().zip(outputs);
        vectorised!(match self {
            Self::Relu => {
                for (delta, &y) in pairs {
                    *delta = if y > 0.0 { *delta } else { 0.0 }
                }
            }
            Self::Tanh => {
                for (delta, y) in pairs {
                    *delta *= 1.0 - y * y
                }
            }
            Self::Logistic => {
                for (delta, y) in pairs {
                    *delta *= y * (1.0 - y)
                }
            }
            Self::Identity => {}
        });
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct Layer {
    /// A row per unit and a column per input.
    pub weights: Matrix,
    pub biases: Vec<f64>,
}

impl Layer {
    fn sums(&self, inputs: &Matrix) -> Matrix {
        let mut sums = multiply(self.weights.view(), inputs.view());
        vectorised!(for column in sums.values_mut().chunks_exact_mut(self.biases.len()) {
            column.iter_mut().zip(&self.biases).for_each(|(sum, bias)| *sum += bias)
        });
        sums
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct Network {
    pub layers: Vec<Layer>,
    pub activation: Activation,
    /// Which classes the training rows have. Empty in a regression.
    pub present: Vec<bool>,
}

/// Some training rows. Their weights sum to 1, on average over an epoch.
pub(super) struct Batch {
    pub inputs: Matrix,
    pub targets: Vec<f64>,
    pub weights: Vec<f64>,
}

impl Network {
    /// With uniform weights in the range of Glorot and Bengio (2010). Two classes share one output.
    pub fn new(
        inputs: usize,
        hidden: &[usize],
        activation: Activation,
        present: Vec<bool>,
        stream: &mut Stream,
    ) -> Self {
        let sizes = [&[inputs], hidden, &[if present.len() > 2 { present.len() } else { 1 }]].concat();
        let layer = |pair: &[usize]| {
            let bound = (if activation == Activation::Logistic { 2.0 } else { 6.0 }
                / (pair[0] + pair[1]) as f64)
                .sqrt();
            let mut layer = Layer { weights: Matrix::zeros(pair[1], pair[0]), biases: vec![0.0; pair[1]] };
            layer
                .weights
                .values_mut()
                .iter_mut()
                .chain(&mut layer.biases)
                .for_each(|value| *value = bound * (2.0 * stream.random::<f64>() - 1.0));
            layer
        };
        Self { layers: sizes.windows(2).map(layer).collect(), activation, present }
    }

    /// Appends the prediction, or the probabilities, that the last layer's sums stand for.
    fn read_out(&self, sums: &[f64], predictions: &mut Vec<f64>) {
        let start = predictions.len();
        predictions.extend((self.present.len() == 2).then_some(0.0).iter().chain(sums));
        if !self.present.is_empty() {
            predictions[start..]
                .iter_mut()
                .zip(&self.present)
                .filter(|(_, is_present)| !**is_present)
                .for_each(|(score, _)| *score = f64::NEG_INFINITY);
            softmax(&mut predictions[start..]);
        }
    }

    pub fn predict(&self, mut values: Matrix) -> Vec<f64> {
        for (index, layer) in self.layers.iter().enumerate() {
            values = layer.sums(&values);
            if index + 1 < self.layers.len() {
                self.activation.apply(values.values_mut());
            }
        }
        let mut predictions = Vec::new();
        (0..values.cols()).for_each(|i| self.read_out(values.col(i), &mut predictions));
        predictions
    }

    /// The batch's loss, half the squared error or the log loss, and the gradient of that plus
    /// `decay·‖W‖²/2`. Hidden units drop out at the given rate, and the rest make up for them.
    pub fn gradient(
        &self,
        batch: &Batch,
        decay: f64,
        dropout: f64,
        stream: &mut Stream,
    ) -> (f64, Vec<Layer>) {
        // By hidden layer: its outputs and, under dropout, its mask and what is left of them.
        let mut hidden = Vec::new();
        let mut deltas = self.layers[0].sums(&batch.inputs);
        for layer in &self.layers[1..] {
            self.activation.apply(deltas.values_mut());
            let thinned = (dropout > 0.0).then(|| thin_out(&deltas, dropout, stream));
            let next = layer.sums(thinned.as_ref().map_or(&deltas, |(_, left)| left));
            hidden.push((std::mem::replace(&mut deltas, next), thinned));
        }
        let (mut loss, mut predictions) = (0.0, Vec::new());
        for (i, (&target, weight)) in batch.targets.iter().zip(&batch.weights).enumerate() {
            predictions.clear();
            self.read_out(deltas.col(i), &mut predictions);
            let (place, goal) = if self.present.is_empty() { (0, target) } else { (target as usize, 1.0) };
            loss += weight
                * if self.present.is_empty() {
                    0.5 * (predictions[0] - target).powi(2)
                } else {
                    -(predictions[place] + 1e-300).ln()
                };
            predictions[place] -= goal;
            deltas
                .col_mut(i)
                .iter_mut()
                .rev()
                .zip(predictions.iter().rev())
                .for_each(|(delta, error)| *delta = weight * error);
        }
        let mut gradients = Vec::new();
        for layer in self.layers.iter().rev() {
            let below = hidden.pop();
            let inputs = below.as_ref().map_or(&batch.inputs, |(outputs, thinned)| {
                thinned.as_ref().map_or(outputs, |(_, left)| left)
            });
            let mut gradient = Layer {
                weights: multiply(deltas.view(), inputs.view().transpose()),
                biases: vec![0.0; layer.biases.len()],
            };
            axpy(gradient.weights.values_mut(), decay, layer.weights.values());
            vectorised!(for column in deltas.values().chunks_exact(layer.biases.len()) {
                gradient.biases.iter_mut().zip(column).for_each(|(sum, delta)| *sum += delta)
            });
            gradients.insert(0, gradient);
            if let Some((outputs, thinned)) = below {
                deltas = multiply(layer.weights.view().transpose(), deltas.view());
                self.activation.pull_back(deltas.values_mut(), outputs.values());
                thinned.iter().for_each(|(mask, _)| {
                    deltas.values_mut().iter_mut().zip(mask).for_each(|(delta, factor)| *delta *= factor)
                });
            }
        }
        (loss, gradients)
    }
}

/// A random mask, and the outputs times it.
fn thin_out(outputs: &Matrix, dropout: f64, stream: &mut Stream) -> (Vec<f64>, Matrix) {
    let (mut draws, mut left) = (vec![0; 2 * outputs.values().len()], outputs.clone());
    stream.fill_bytes(&mut draws);
    let dropped = (dropout * 65536.0) as u16;
    let factor = 65536.0 / (65536.0 - f64::from(dropped));
    let mask: Vec<f64> = draws
        .as_chunks()
        .0
        .iter()
        .map(|&bytes| if u16::from_le_bytes(bytes) < dropped { 0.0 } else { factor })
        .collect();
    left.values_mut().iter_mut().zip(&mask).for_each(|(output, factor)| *output *= factor);
    (mask, left)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::stream;

    fn parameter(layers: &mut [Layer], index: usize) -> Option<&mut f64> {
        layers
            .iter_mut()
            .flat_map(|layer| layer.weights.values_mut().iter_mut().chain(&mut layer.biases))
            .nth(index)
    }

    #[test]
    fn gradients_equal_finite_differences() {
        let activations = [Activation::Relu, Activation::Tanh, Activation::Logistic, Activation::Identity];
        for (activation, present) in activations.into_iter().flat_map(|activation| {
            [vec![], vec![true; 2], vec![true, true, false, true]].map(|present| (activation, present))
        }) {
            for (decay, dropout) in [(0.0, 0.0), (0.3, 0.4)] {
                let network =
                    Network::new(3, &[5, 4], activation, present.clone(), &mut stream(1, "weights", 0));
                let batch = Batch {
                    inputs: Matrix::from_fn(3, 6, |j, i| ((7 * i + 3 * j) as f64).sin()),
                    targets: vec![0.0, 1.0, 1.0, 0.0, 1.0, 0.0],
                    weights: vec![0.1, 0.2, 0.1, 0.3, 0.2, 0.1],
                };
                let gradient =
                    |network: &Network| network.gradient(&batch, decay, dropout, &mut stream(1, "masks", 0));
                let objective = |index: usize, step: f64| {
                    let mut moved = network.clone();
                    *parameter(&mut moved.layers, index).unwrap() += step;
                    gradient(&moved).0
                        + decay / 2.0
                            * moved
                                .layers
                                .iter()
                                .flat_map(|layer| layer.weights.values())
                                .map(|w| w * w)
                                .sum::<f64>()
                };
                let mut slopes = gradient(&network).1;
                for (index, slope) in (0..).map_while(|index| Some((index, *parameter(&mut slopes, index)?)))
                {
                    let difference = (objective(index, 1e-6) - objective(index, -1e-6)) / 2e-6;
                    assert!(
                        (slope - difference).abs() < 1e-8,
                        "{activation:?} {present:?}: {slope} against {difference}"
                    );
                }
            }
        }
    }
}
