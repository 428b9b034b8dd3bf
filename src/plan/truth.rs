//! How near a fit comes to the function that generated its data.

use std::f64::consts::PI;
use std::sync::OnceLock;

use ndarray::Array2;

use crate::data::{Cells, Inputs, Noise, Simulation};
use crate::features::{Design, Expansion, Learnt};
use crate::linalg::dot;
use crate::models::Fitted;
use crate::random::stream;
use crate::record::Recovery;
use crate::solver::loss::Link;

pub struct Truth {
    simulation: Simulation,
    seed: u64,
    probes: OnceLock<Probes>,
}

/// Rows that stand for the features' distribution, the same in every replicate. Their targets are f.
struct Probes {
    cells: Cells,
    weights: Vec<f64>,
}

impl Truth {
    pub fn new(simulation: &Simulation, seed: u64) -> Self {
        Self { simulation: simulation.clone(), seed, probes: OnceLock::new() }
    }

    fn probes(&self) -> &Probes {
        self.probes.get_or_init(|| {
            let simulation = &self.simulation;
            let (values, weights) = if let Inputs::Polynomial([low, high]) = simulation.inputs {
                // Chebyshev's nodes crowd the ends, where polynomials go wild.
                let angles = (0..400).map(|i| PI * (f64::from(i) + 0.5) / 400.0);
                let rows: Vec<[f64; 2]> = angles
                    .clone()
                    .map(|angle| low + (high - low) * (1.0 - libm::cos(angle)) / 2.0)
                    .map(|x| [x, simulation.mean(&[x])])
                    .collect();
                (Array2::from(rows), angles.map(libm::sin).collect())
            } else {
                let mut values = Array2::zeros((1000, simulation.width() + 1));
                simulation.draw_means(values.view_mut(), &mut stream(self.seed, "probes", 0));
                (values, vec![1.0; 1000])
            };
            let total: f64 = weights.iter().sum();
            Probes {
                cells: Cells::dense(values, simulation.width()),
                weights: weights.iter().map(|weight| weight / total).collect(),
            }
        })
    }

    fn mean_over_probes(&self, of: impl Fn(f64) -> f64) -> f64 {
        let Probes { cells, weights } = self.probes();
        (0..).zip(weights).map(|(row, weight)| weight * of(cells.row(row)[self.simulation.width()])).sum()
    }

    /// The variance of the target about f.
    pub fn noise(&self) -> f64 {
        match self.simulation.noise {
            Noise::Logistic => self.mean_over_probes(|share| share * (1.0 - share)),
            Noise::Poisson => self.mean_over_probes(|mean| mean),
            _ => self.simulation.noise_sd().map_or(f64::NAN, |sd| sd * sd),
        }
    }

    /// The expectations are exact if the truth is linear and every candidate of the model `is_plain`.
    pub fn recovery(&self, fit: &Fitted, expansion: &Expansion, learnt: &Learnt, is_plain: bool) -> Recovery {
        let simulation = &self.simulation;
        let (deviation, mean_square) = match (fit, &simulation.inputs) {
            (Fitted::Linear(fit), Inputs::Linear(correlation))
                if is_plain && fit.link == Link::Identity && !matches!(simulation.noise, Noise::Poisson) =>
            {
                let mut deviation = correlation.whiten(
                    fit.dense(simulation.width())
                        .iter()
                        .zip(&simulation.coefficients)
                        .map(|(found, real)| found - real)
                        .collect(),
                );
                deviation.push(fit.intercept);
                (deviation, simulation.signal_variance())
            }
            _ => {
                let Probes { cells, weights } = self.probes();
                let rows: Vec<u32> = (0..weights.len() as u32).collect();
                let design = Design::unweighted(cells, &rows, expansion, learnt.clone());
                let predictions = fit.predict(&design);
                // Of two classes' probabilities, that of 1 comes last.
                let deviation = |((own, weight), &row): ((&[f64], &f64), &u32)| {
                    weight.sqrt() * (own[own.len() - 1] - cells.trailing(row, 0))
                };
                (
                    predictions
                        .chunks(predictions.len() / rows.len())
                        .zip(weights)
                        .zip(&rows)
                        .map(deviation)
                        .collect(),
                    self.mean_over_probes(|f| f * f),
                )
            }
        };
        let slopes =
            &simulation.coefficients[usize::from(matches!(simulation.inputs, Inputs::Polynomial(_)))..];
        let support_f1 = fit.support().map_or(f64::NAN, |terms| {
            let hits = terms.iter().filter(|&&j| slopes.get(j).is_some_and(|&b| b != 0.0)).count();
            2.0 * hits as f64 / (terms.len() + slopes.iter().filter(|&&b| b != 0.0).count()) as f64
        });
        Recovery { relative_risk: dot(&deviation, &deviation) / mean_square, support_f1, deviation }
    }
}
