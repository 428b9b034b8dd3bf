//! Seeded data for tests, with the plain arithmetic that checks fits on it.

use ndarray_rand::rand::{Rng, SeedableRng};
use ndarray_rand::rand_distr::StandardNormal;
use rand_chacha::ChaCha8Rng;

use crate::support::mean;

#[derive(Clone)]
pub struct Data {
    pub columns: Vec<Vec<f64>>,
    pub y: Vec<f64>,
}

impl Data {
    /// Neighbouring columns have correlation `rho`, and the first five carry the signal.
    pub fn draw(seed: u64, rows: usize, width: usize, rho: f64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut normal = || (0..rows).map(|_| random.sample(StandardNormal)).collect::<Vec<f64>>();
        let mut columns = vec![normal()];
        for j in 1..width {
            columns.push(
                normal()
                    .iter()
                    .zip(&columns[j - 1])
                    .map(|(new, old)| rho * old + (1.0 - rho * rho).sqrt() * new)
                    .collect(),
            );
        }
        let signal = |i: usize| {
            columns.iter().zip([2.0, -1.5, 1.0, 0.7, -0.5]).map(|(column, b)| b * column[i]).sum::<f64>()
        };
        let y = normal().iter().enumerate().map(|(i, noise)| 3.0 + signal(i) + noise).collect();
        Self { columns, y }
    }

    pub fn rows(&self, keep: impl Fn(usize) -> bool) -> Self {
        let kept = |values: &Vec<f64>| (0..values.len()).filter(|&i| keep(i)).map(|i| values[i]).collect();
        Self { columns: self.columns.iter().map(kept).collect(), y: kept(&self.y) }
    }

    /// Columns x0, x1, … and y.
    pub fn csv(&self) -> String {
        let header: String = (0..self.columns.len()).map(|j| format!("x{j},")).collect();
        let line = |i: usize| {
            self.columns.iter().map(|column| format!("{},", column[i])).collect::<String>()
                + &format!("{}\n", self.y[i])
        };
        format!("{header}y\n{}", (0..self.y.len()).map(line).collect::<String>())
    }

    /// The query ids deal the rows out into `folds`.
    pub fn libsvm(&self, folds: usize) -> String {
        let line = |(i, y): (usize, &f64)| {
            let entries = self.columns.iter().enumerate().filter(|(_, column)| column[i] != 0.0);
            let entries: String = entries.map(|(j, column)| format!(" {j}:{}", column[i])).collect();
            format!("{y} qid:{}{entries}\n", i % folds)
        };
        self.y.iter().enumerate().map(line).collect()
    }

    /// With a last column, `fold`, that counts the rows modulo `folds`.
    pub fn csv_with_folds(&self, folds: usize) -> String {
        let labels = ["fold".to_owned()].into_iter().chain((0..).map(|i: usize| (i % folds).to_string()));
        self.csv().lines().zip(labels).map(|(line, label)| format!("{line},{label}\n")).collect()
    }

    /// `coefs` starts with the intercept.
    pub fn residuals(&self, coefs: &[f64]) -> Vec<f64> {
        (0..self.y.len())
            .map(|i| {
                self.y[i]
                    - coefs[0]
                    - self.columns.iter().zip(&coefs[1..]).map(|(column, b)| b * column[i]).sum::<f64>()
            })
            .collect()
    }

    pub fn mse(&self, coefs: &[f64]) -> f64 {
        mean(&self.residuals(coefs).iter().map(|r| r * r).collect::<Vec<_>>())
    }
}

pub fn population_sd(values: &[f64]) -> f64 {
    let centre = mean(values);
    mean(&values.iter().map(|value| (value - centre).powi(2)).collect::<Vec<_>>()).sqrt()
}

/// The target cut into equally common classes.
pub fn classified(mut data: Data, classes: usize) -> Data {
    let ranks: Vec<usize> = data.y.iter().map(|y| data.y.iter().filter(|other| *other < y).count()).collect();
    data.y = ranks.iter().map(|rank| (rank * classes / ranks.len()) as f64).collect();
    data
}

/// Seeded numbers, for tables that a test lays out itself.
pub struct Random(ChaCha8Rng);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    /// Standard normal, to four decimals.
    pub fn normal(&mut self) -> f64 {
        (self.0.sample::<f64, _>(StandardNormal) * 1e4).round() / 1e4
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0.random_range(0..limit)
    }

    /// A header, then `count` rows.
    pub fn csv(
        &mut self,
        header: &str,
        count: usize,
        mut row: impl FnMut(&mut Self, usize) -> String,
    ) -> String {
        (0..count).fold(format!("{header}\n"), |text, i| text + &row(self, i) + "\n")
    }
}
