//! Datasets: read from files or drawn from generators.

mod delimited;
mod generator;
mod labels;
mod load;

use ndarray::Array2;
use rayon::prelude::*;
use twox_hash::XxHash3_128;

pub use delimited::{Format, Kind, Reader, Wanted};
pub use generator::{Noise, Polynomial};
pub use labels::{Label, Labels};
pub use load::{ColumnChoice, FileSource, find_column};

/// Larger values would overflow a squared error's variance.
const LARGEST_TARGET: f64 = 1e75;

/// The columns that an experiment uses.
pub struct Dataset {
    pub feature_names: Vec<String>,
    pub target_name: String,
    /// One row per observation: its features, its target, then the codes of `labels`.
    values: Array2<f64>,
    labels: Vec<Labels>,
    /// How many of the last rows were drawn only to test on.
    pub fresh_rows: usize,
    /// Each feature's largest absolute value.
    pub magnitudes: Vec<f64>,
    /// Identifies the parsed values and the names, whatever file they came from.
    pub digest: String,
}

impl Dataset {
    fn new(
        feature_names: Vec<String>,
        target_name: String,
        values: Array2<f64>,
        labels: Vec<Labels>,
    ) -> Self {
        let mut hasher = blake3::Hasher::new();
        let label_names = labels.iter().flat_map(|labels| {
            std::iter::once(labels.name.clone()).chain(labels.levels.iter().map(Label::to_string))
        });
        for name in feature_names.iter().chain([&target_name]).cloned().chain(label_names) {
            hasher.update(&(name.len() as u64).to_le_bytes()).update(name.as_bytes());
        }
        let mut magnitudes = vec![0.0; feature_names.len()];
        let all = values.as_slice().expect("rows are contiguous");
        let chunk = (1usize << 15).next_multiple_of(16 * values.ncols());
        let scanned: Vec<_> = all.par_chunks(chunk).map(|rows| scan(rows, values.ncols())).collect();
        for (digest, largest) in scanned {
            hasher.update(&digest.to_le_bytes());
            magnitudes.iter_mut().zip(largest).for_each(|(a, b)| *a = b.max(*a));
        }
        let digest = hasher.finalize().to_hex()[..32].to_owned();
        Self { feature_names, target_name, values, labels, fresh_rows: 0, magnitudes, digest }
    }

    pub fn rows(&self) -> usize {
        self.values.nrows()
    }

    /// A row's features, then its target.
    #[inline]
    pub fn row(&self, row: u32) -> &[f64] {
        let all = self.values.as_slice().expect("rows are contiguous");
        &all[row as usize * self.values.ncols()..][..=self.feature_names.len()]
    }

    pub fn target(&self, row: u32) -> f64 {
        self.values[(row as usize, self.feature_names.len())]
    }

    /// The population variance of the target over some rows.
    pub fn target_variance(&self, rows: impl Iterator<Item = u32>) -> f64 {
        let targets: Vec<f64> = rows.map(|row| self.target(row)).collect();
        let (count, first) = (targets.len() as f64, targets.first().copied().unwrap_or(0.0));
        let mean = targets.iter().map(|y| y - first).sum::<f64>() / count;
        targets.iter().map(|y| (y - first - mean).powi(2)).sum::<f64>() / count
    }

    /// A column that the splits refer to, and each row's index into its levels.
    pub fn labels(&self, name: &str) -> Option<(&Labels, impl Fn(u32) -> usize)> {
        let index = self.labels.iter().position(|labels| labels.name == name)?;
        let codes = self.values.column(self.feature_names.len() + 1 + index);
        Some((&self.labels[index], move |row: u32| codes[row as usize] as usize))
    }

    pub fn bytes(&self) -> usize {
        self.values.len() * size_of::<f64>()
    }
}

/// A fast digest of some rows, and each column's largest absolute value.
fn scan(rows: &[f64], width: usize) -> (u128, Vec<f64>) {
    let mut largest = vec![0.0; width];
    for row in rows.chunks_exact(width) {
        for (largest, value) in largest.iter_mut().zip(row) {
            *largest = if value.abs() > *largest { value.abs() } else { *largest };
        }
    }
    (XxHash3_128::oneshot(bytemuck::cast_slice(rows)), largest)
}
