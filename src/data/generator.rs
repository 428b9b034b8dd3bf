//! Data drawn from a known function.

use ndarray::{Array1, Array2, ArrayViewMut2, Axis};
use ndarray_rand::RandomExt;
use ndarray_rand::rand::Rng;
use ndarray_rand::rand_distr::{Exp1, Poisson, StandardNormal, StandardUniform};

use super::dataset::LARGEST_TARGET;
use super::{Cells, Classes, Column, Dataset, Label, Response, TargetKind};
use crate::error::Mistake;
use crate::random::{Stream, stream};

#[derive(Clone, Copy, Debug)]
pub enum Noise {
    Sd(f64),
    /// The variance of the signal over that of the noise.
    Ratio(f64),
    /// Labels 0 and 1, whose log odds are the signal.
    Logistic,
    /// Counts, whose log mean is the signal.
    Poisson,
    /// Exponential times, whose log hazard is the signal. They are censored at exponential times of this mean.
    Censored(f64),
}

/// Of standard normal columns.
#[derive(Clone, Debug)]
pub enum Correlation {
    /// Columns i and j have this to the power |i − j|.
    Ar1(f64),
    /// This within blocks of these sizes. Later columns are independent.
    Blocks(f64, Vec<usize>),
}

impl Correlation {
    fn draw(&self, row: &mut [f64], stream: &mut Stream) {
        row.iter_mut().for_each(|x| *x = stream.sample(StandardNormal));
        match self {
            Self::Ar1(rho) => {
                let own = (1.0 - rho * rho).sqrt();
                (1..row.len()).for_each(|j| row[j] = rho * row[j - 1] + own * row[j])
            }
            Self::Blocks(rho, sizes) => {
                for block in blocks(sizes) {
                    let shared = rho.sqrt() * stream.sample::<f64, _>(StandardNormal);
                    row[block].iter_mut().for_each(|x| *x = shared + (1.0 - rho).sqrt() * *x);
                }
            }
        }
    }

    /// The combination of independent standard normals that equals this combination of columns.
    pub fn whiten(&self, mut coefs: Vec<f64>) -> Vec<f64> {
        match self {
            Self::Ar1(rho) => {
                for j in (1..coefs.len()).rev() {
                    coefs[j - 1] += rho * coefs[j];
                    coefs[j] *= (1.0 - rho * rho).sqrt();
                }
            }
            Self::Blocks(rho, sizes) => {
                for block in blocks(sizes) {
                    coefs.push(rho.sqrt() * coefs[block.clone()].iter().sum::<f64>());
                    coefs[block].iter_mut().for_each(|b| *b *= (1.0 - rho).sqrt());
                }
            }
        }
        coefs
    }
}

fn blocks(sizes: &[usize]) -> impl Iterator<Item = std::ops::Range<usize>> {
    sizes.iter().scan(0, |end, size| {
        *end += size;
        Some(*end - size..*end)
    })
}

#[derive(Clone, Debug)]
pub enum Inputs {
    /// One uniform x between these ends, with a coefficient per power, constant first.
    Polynomial([f64; 2]),
    /// A normal column per coefficient.
    Linear(Correlation),
}

#[derive(Clone, Debug)]
pub struct Simulation {
    pub inputs: Inputs,
    pub coefficients: Vec<f64>,
    pub noise: Noise,
    pub rows: usize,
    pub fresh_rows: usize,
    pub replicates: usize,
}

impl Simulation {
    pub fn width(&self) -> usize {
        if let Inputs::Linear(_) = self.inputs { self.coefficients.len() } else { 1 }
    }

    /// The target's mean at a row: for labels, the probability of 1, and for times, the log hazard.
    pub fn mean(&self, row: &[f64]) -> f64 {
        let signal = match self.inputs {
            Inputs::Polynomial(_) => self.coefficients.iter().rev().fold(0.0, |sum, c| sum * row[0] + c),
            Inputs::Linear(_) => self.coefficients.iter().zip(row).map(|(b, x)| b * x).sum(),
        };
        match self.noise {
            Noise::Logistic => 1.0 / (1.0 + libm::exp(-signal)),
            Noise::Poisson => libm::exp(signal),
            _ => signal,
        }
    }

    /// `None` unless the noise is normal.
    pub fn noise_sd(&self) -> Option<f64> {
        match self.noise {
            Noise::Sd(sd) => Some(sd),
            Noise::Ratio(ratio) => Some((self.signal_variance() / ratio).sqrt()),
            _ => None,
        }
    }

    /// Fills the rows with features, each followed by the target's mean.
    pub fn draw_means(&self, mut rows: ArrayViewMut2<'_, f64>, stream: &mut Stream) {
        let length = rows.ncols();
        for row in rows.as_slice_mut().expect("rows are contiguous").chunks_exact_mut(length) {
            let (features, target) = row.split_at_mut(self.width());
            match &self.inputs {
                Inputs::Polynomial([low, high]) => features[0] = stream.random::<f64>() * (high - low) + low,
                Inputs::Linear(correlation) => correlation.draw(features, stream),
            }
            target[0] = self.mean(features);
        }
    }

    /// Turns the means in the first column into targets. Survival times get their events in the second.
    fn draw_targets(&self, mut response: ArrayViewMut2<'_, f64>, stream: &mut Stream) {
        let rows = response.nrows();
        match (self.noise, self.noise_sd()) {
            (_, Some(sd)) => response
                .column_mut(0)
                .scaled_add(sd, &Array1::<f64>::random_using(rows, StandardNormal, stream)),
            (Noise::Censored(mean), _) => {
                for mut row in response.rows_mut() {
                    let time = stream.sample::<f64, _>(Exp1) * libm::exp(-row[0]);
                    let censored_at = stream.sample::<f64, _>(Exp1) * mean;
                    (row[0], row[1]) = (time.min(censored_at), f64::from(time <= censored_at));
                }
            }
            // A mean that is too small or too large to draw from is as good as its count.
            (Noise::Poisson, _) => response
                .column_mut(0)
                .mapv_inplace(|mean| Poisson::new(mean).map_or(mean.round(), |counts| stream.sample(counts))),
            _ => response
                .column_mut(0)
                .zip_mut_with(&Array1::<f64>::random_using(rows, StandardUniform, stream), |target, draw| {
                    *target = f64::from(draw < target)
                }),
        }
    }

    /// Datasets that differ only in a swept value get the same random numbers, so they pair up.
    pub fn draw(&self, seed: u64, replicate: usize) -> Dataset {
        let (width, is_censored) = (self.width(), matches!(self.noise, Noise::Censored(_)));
        let mut values = Array2::zeros((self.rows + self.fresh_rows, width + 1 + usize::from(is_censored)));
        // Separate streams, so that more test rows leave the training rows as they were.
        for (rows, user) in [(0..self.rows, "generator"), (self.rows..values.nrows(), "fresh rows")] {
            let mut block = values.slice_axis_mut(Axis(0), rows.into());
            self.draw_means(block.view_mut(), &mut stream(seed, user, 2 * replicate));
            self.draw_targets(
                block.slice_axis_mut(Axis(1), (width..).into()),
                &mut stream(seed, user, 2 * replicate + 1),
            );
        }
        let kind = match self.noise {
            Noise::Logistic => {
                TargetKind::Class(Classes::new(vec![Label::Number(0.0), Label::Number(1.0)], 1))
            }
            Noise::Censored(_) => TargetKind::Time,
            _ => TargetKind::Number,
        };
        let name = |j: usize| if let Inputs::Linear(_) = self.inputs { format!("x{j}") } else { "x".into() };
        Dataset {
            columns: (1..=width).map(name).map(Column::numeric).collect(),
            response: Response { name: "y".into(), kind, ..Response::default() },
            cells: Cells::dense(values, width),
            fresh_rows: self.fresh_rows,
            ..Dataset::default()
        }
        .summarised()
    }

    /// The first replicate, if its values are of a size that can be fitted.
    pub fn draw_first(&self, seed: u64) -> Result<Dataset, Mistake> {
        let data = self.draw(seed, 0);
        if (0..data.rows() as u32)
            .map(|row| data.target(row))
            .chain(data.magnitudes.iter().copied())
            .all(|value| value.abs() <= LARGEST_TARGET)
        {
            return Ok(data);
        }
        Err(Mistake::new(
            format!("the generated values exceed {LARGEST_TARGET:e}"),
            "narrow `range` or shrink `coefficients`",
        )
        .at("coefficients"))
    }

    /// Exact. A polynomial is first written in a variable that is uniform on [−1, 1].
    pub fn signal_variance(&self) -> f64 {
        let (middle, half) = match &self.inputs {
            Inputs::Linear(correlation) => {
                return correlation.whiten(self.coefficients.clone()).iter().map(|b| b * b).sum();
            }
            Inputs::Polynomial([low, high]) => ((low + high) / 2.0, (high - low) / 2.0),
        };
        let mut shifted = vec![0.0; self.coefficients.len()];
        for &c in self.coefficients.iter().rev() {
            for k in (0..shifted.len()).rev() {
                shifted[k] = shifted[k] * middle + if k > 0 { shifted[k - 1] * half } else { c };
            }
        }
        let moment = |k: usize| if k.is_multiple_of(2) { 1.0 / (k + 1) as f64 } else { 0.0 };
        let pairs = (1..shifted.len()).flat_map(|i| (1..shifted.len()).map(move |j| (i, j)));
        pairs
            .map(|(i, j)| shifted[i] * shifted[j] * (moment(i + j) - moment(i) * moment(j)))
            .sum::<f64>()
            .max(0.0)
    }
}
