//! `‖b‖₁`. With the ridge part it is the elastic net (Zou and Hastie 2005), and without it the lasso.

use super::Penalty;

pub struct ElasticNet;

impl Penalty for ElasticNet {
    fn value(&self, l1: f64, b: &[f64]) -> f64 {
        l1 * b[0].abs()
    }

    /// Soft thresholding.
    fn prox(&self, l1: f64, step: f64, b: &mut [f64]) {
        b[0] = (b[0].abs() - step * l1).max(0.0).copysign(b[0]);
    }

    fn gradient(&self, l1: f64, b: &[f64]) -> Vec<f64> {
        vec![l1.copysign(b[0])]
    }

    fn violation(&self, l1: f64, b: &[f64], slopes: &[f64]) -> f64 {
        if b[0] == 0.0 { (slopes[0].abs() - l1).max(0.0) } else { (slopes[0] - l1.copysign(b[0])).abs() }
    }

    fn threshold(&self, slopes: &[f64]) -> f64 {
        slopes[0].abs()
    }

    fn is_elastic_net(&self) -> bool {
        true
    }
}
