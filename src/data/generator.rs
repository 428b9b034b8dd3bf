//! Data drawn from a known function.

use ndarray::{Array1, Axis, concatenate, stack};
use ndarray_rand::RandomExt;
use ndarray_rand::rand_distr::{StandardNormal, StandardUniform};

use super::{Cells, Column, Dataset, LARGEST_TARGET};
use crate::error::Mistake;
use crate::random::stream;

#[derive(Clone, Copy, Debug)]
pub enum Noise {
    Sd(f64),
    /// The variance of the signal over that of the noise.
    SignalToNoise(f64),
}

/// `y = Σ cₖ·xᵏ + noise`, with x uniform and the noise normal.
#[derive(Clone, Debug)]
pub struct Polynomial {
    /// Constant first.
    pub coefficients: Vec<f64>,
    pub range: [f64; 2],
    pub noise: Noise,
    pub rows: usize,
    pub fresh_rows: usize,
}

impl Polynomial {
    pub fn draw(&self, seed: u64) -> Result<Dataset, Mistake> {
        let [low, high] = self.range;
        let sd = match self.noise {
            Noise::Sd(sd) => sd,
            Noise::SignalToNoise(ratio) => (self.signal_variance() / ratio).sqrt(),
        };
        // Separate streams, so that more test rows leave the training rows as they were.
        let draw = |rows: usize, user: &str| {
            let uniform: Array1<f64> =
                Array1::random_using(rows, StandardUniform, &mut stream(seed, user, 0));
            let normal: Array1<f64> = Array1::random_using(rows, StandardNormal, &mut stream(seed, user, 1));
            let x = uniform * (high - low) + low;
            let y = x.mapv(|x| self.coefficients.iter().rev().fold(0.0, |sum, c| sum * x + c)) + normal * sd;
            stack![Axis(1), x, y]
        };
        let values = concatenate![Axis(0), draw(self.rows, "generator"), draw(self.fresh_rows, "fresh rows")];
        if !values.iter().all(|value| value.abs() <= LARGEST_TARGET) {
            return Err(Mistake::new(
                format!("the generated values exceed {LARGEST_TARGET:e}"),
                "narrow `range` or shrink `coefficients`",
            )
            .at("coefficients"));
        }
        Ok(Dataset {
            columns: vec![Column::numeric("x".into())],
            target_name: "y".into(),
            cells: Cells::dense(values.as_standard_layout().into_owned(), 1),
            fresh_rows: self.fresh_rows,
            ..Dataset::default()
        }
        .surveyed())
    }

    /// Exact, from the polynomial's coefficients in a variable that is uniform on [−1, 1].
    fn signal_variance(&self) -> f64 {
        let (middle, half) = ((self.range[0] + self.range[1]) / 2.0, (self.range[1] - self.range[0]) / 2.0);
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
