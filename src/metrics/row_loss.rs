//! Losses of one row that are more than a power of its error.

use crate::data::TargetRange;
use crate::linalg::{exp, ln, vectorised};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RowLoss {
    /// Tweedie's unit deviance (Jørgensen 1997), at a power from 1, Poisson's, to 2, the gamma's.
    Deviance(f64),
    /// Twice the negative log-likelihood at this θ. Unlike the deviance, it can compare values of θ.
    NegativeBinomial(f64),
    /// At this δ.
    Huber(f64),
    /// At this quantile.
    Pinball(f64),
}

impl RowLoss {
    pub fn targets(self) -> TargetRange {
        match self {
            Self::Deviance(2.0) => TargetRange::Positive,
            Self::Deviance(_) | Self::NegativeBinomial(_) => TargetRange::NotNegative,
            Self::Huber(_) | Self::Pinball(_) => TargetRange::Any,
        }
    }

    /// By row. A loss of counts or amounts is NaN for a prediction of 0 or less.
    pub fn of(self, targets: &[f64], predictions: &[f64]) -> Vec<f64> {
        let mut losses = predictions.to_vec();
        macro_rules! each {
            (|$y:ident, $fit:ident| $loss:expr) => {
                vectorised!(for (out, &$y) in losses.iter_mut().zip(targets) {
                    let $fit = *out;
                    *out = $loss;
                })
            };
        }
        match self {
            Self::Deviance(1.0) => each!(|y, mean| 2.0 * (y * ln(y / mean) - y + mean)),
            Self::Deviance(2.0) => each!(|y, mean| 2.0 * (ln(mean / y) + y / mean - 1.0)),
            Self::Deviance(power) => each!(|y, mean| {
                let (rise, fall, fitted) = (2.0 - power, power - 1.0, exp((2.0 - power) * ln(mean)));
                let saturated = if y > 0.0 { exp(rise * ln(y)) } else { 0.0 };
                2.0 * (fitted / rise + y * fitted / (mean * fall) - saturated / (rise * fall))
            }),
            Self::NegativeBinomial(theta) => each!(|y, mean| {
                let ways = libm::lgamma(y + theta) - libm::lgamma(theta) - libm::lgamma(y + 1.0);
                2.0 * (theta * libm::log1p(mean / theta) + y * libm::log1p(theta / mean) - ways)
            }),
            Self::Huber(delta) => each!(|y, fit| {
                let capped = (y - fit).abs().min(delta);
                capped * ((y - fit).abs() - capped / 2.0)
            }),
            Self::Pinball(quantile) => each!(|y, fit| (y - fit) * (quantile - f64::from(y < fit))),
        }
        if self.targets() != TargetRange::Any {
            let is_judged = |mean: f64| mean > 0.0 && mean.is_finite();
            losses
                .iter_mut()
                .zip(predictions)
                .for_each(|(loss, &mean)| *loss = if is_judged(mean) { *loss } else { f64::NAN });
        }
        losses
    }
}
