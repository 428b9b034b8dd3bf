//! Moves a network's weights along their gradients.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::network::Layer;
use crate::linalg::vectorised;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Optimizer {
    #[default]
    Adam,
    Sgd,
}

pub(super) struct Descent {
    optimizer: Optimizer,
    rate: f64,
    momentum: f64,
    steps: f64,
    /// Two running means per parameter.
    means: Vec<[Vec<f64>; 2]>,
}

/// Unused weights decay without end, and arithmetic on subnormal numbers is very slow.
#[inline(always)]
fn flushed(x: f64) -> f64 {
    if x.abs() < 1e-100 { 0.0 } else { x }
}

impl Descent {
    pub fn new(optimizer: Optimizer, rate: f64, momentum: f64) -> Self {
        Self { optimizer, rate, momentum, steps: 0.0, means: Vec::new() }
    }

    /// Adam is that of Kingma and Ba (2015), with their constants.
    pub fn step(&mut self, layers: &mut [Layer], gradients: &[Layer]) {
        self.steps += 1.0;
        let Self { optimizer, rate, momentum, .. } = *self;
        let corrected =
            rate * (1.0 - libm::pow(0.999, self.steps)).sqrt() / (1.0 - libm::pow(0.9, self.steps));
        let blocks = layers.iter_mut().zip(gradients).flat_map(|(layer, gradient)| {
            [
                (layer.weights.values_mut(), gradient.weights.values()),
                (&mut layer.biases[..], &gradient.biases[..]),
            ]
        });
        for (index, (values, slopes)) in blocks.enumerate() {
            if index == self.means.len() {
                self.means.push([vec![0.0; values.len()], vec![0.0; values.len()]]);
            }
            let [firsts, seconds] = &mut self.means[index];
            let entries = values.iter_mut().zip(slopes).zip(firsts.iter_mut().zip(seconds));
            vectorised!(match optimizer {
                Optimizer::Adam => {
                    for ((value, slope), (first, second)) in entries {
                        (*first, *second) = (
                            flushed(0.9 * *first + 0.1 * slope),
                            flushed(0.999 * *second + 0.001 * slope * slope),
                        );
                        *value = flushed(*value - corrected * *first / (second.sqrt() + 1e-8));
                    }
                }
                Optimizer::Sgd => {
                    for ((value, slope), (velocity, _)) in entries {
                        *velocity = flushed(momentum * *velocity - rate * slope);
                        *value = flushed(*value + momentum * *velocity - rate * slope);
                    }
                }
            });
        }
    }
}
