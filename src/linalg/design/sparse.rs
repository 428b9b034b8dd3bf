//! Sparse columns.

use crate::linalg::simd::Prefetcher;

/// Column after column, each in rising order of row.
pub struct SparseColumns {
    pub rows: usize,
    /// Where each column starts, and where the last one ends.
    pub starts: Vec<usize>,
    pub indices: Vec<u32>,
    pub values: Vec<f64>,
}

impl SparseColumns {
    #[inline(always)]
    pub fn column(&self, j: usize) -> (&[u32], &[f64]) {
        let range = self.starts[j]..self.starts[j + 1];
        (&self.indices[range.clone()], &self.values[range])
    }

    /// Calls `visit` with each of some columns. They lie far apart, so later ones are asked for early.
    #[inline(always)]
    pub fn for_each(&self, columns: &[usize], mut visit: impl FnMut(usize, &[u32], &[f64])) {
        let prefetcher = Prefetcher::new();
        for (k, &j) in columns.iter().enumerate() {
            let start = self.starts[columns[(k + 6).min(columns.len() - 1)]];
            if let (Some(indices), Some(values)) =
                (self.indices.get(start..start + 48), self.values.get(start..start + 48))
            {
                indices.iter().step_by(16).for_each(|index| prefetcher.fetch(index));
                values.iter().step_by(8).for_each(|value| prefetcher.fetch(value));
            }
            let (indices, values) = self.column(j);
            visit(k, indices, values);
        }
    }

    pub fn subtract(&self, out: &mut [f64], columns: &[usize], factors: &[f64]) {
        self.for_each(columns, |k, indices, values| {
            let factor = factors[k];
            indices.iter().zip(values).for_each(|(&i, value)| out[i as usize] -= factor * value);
        });
    }

    pub fn add_dots(&self, out: &mut [f64], columns: &[usize], v: &[f64]) {
        self.for_each(columns, |k, indices, values| {
            let ((index_pairs, last_index), (value_pairs, last_value)) =
                (indices.as_chunks::<2>(), values.as_chunks::<2>());
            let mut sums = [0.0; 2];
            for (indices, values) in index_pairs.iter().zip(value_pairs) {
                sums = [0, 1].map(|i| sums[i] + values[i] * v[indices[i] as usize]);
            }
            // Without a branch, which would be mispredicted half of the time.
            let (&i, value) = (last_index.first().unwrap_or(&0), last_value.first().unwrap_or(&0.0));
            out[k] += sums[0] + sums[1] + value * v[i as usize];
        });
    }
}
