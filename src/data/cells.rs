//! The numbers of a table, dense or sparse.

use ndarray::Array2;
use rayon::prelude::*;
use twox_hash::XxHash3_128;

/// The non-zero features, row after row, each row in rising order of column.
#[derive(Default)]
pub struct SparseRows {
    /// Where each row starts, and where the last one ends.
    pub starts: Vec<usize>,
    pub columns: Vec<u32>,
    pub values: Vec<f64>,
}

impl SparseRows {
    #[inline]
    pub fn row(&self, row: u32) -> (&[u32], &[f64]) {
        let range = self.starts[row as usize]..self.starts[row as usize + 1];
        (&self.columns[range.clone()], &self.values[range])
    }

    /// Ends a row of the entries from `start` on, sorted and without zeros. Fails with a column
    /// that comes twice.
    pub(super) fn finish_row(&mut self, start: usize) -> Result<(), u32> {
        if !self.columns[start..].is_sorted_by(|a, b| a < b) || self.values[start..].contains(&0.0) {
            let mut entries: Vec<(u32, f64)> =
                self.columns.drain(start..).zip(self.values.drain(start..)).collect();
            entries.sort_by_key(|&(column, _)| column);
            if let Some(twins) = entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
                return Err(twins[0].0);
            }
            entries.retain(|&(_, value)| value != 0.0);
            self.columns.extend(entries.iter().map(|&(column, _)| column));
            self.values.extend(entries.iter().map(|&(_, value)| value));
        }
        self.starts.push(self.values.len());
        Ok(())
    }
}

/// A missing feature is NaN, and a category is the index of its level. A level that the model
/// has never seen is any index past the last.
#[derive(Default)]
pub struct Cells {
    /// One row per observation: its features unless they are sparse, its target, then any others.
    values: Array2<f64>,
    features: usize,
    sparse: Option<SparseRows>,
}

impl Cells {
    /// `values` is in row-major order, and has at least one column after the `features`.
    pub fn dense(values: Array2<f64>, features: usize) -> Self {
        Self { values, features, sparse: None }
    }

    /// `trailing` starts with the target.
    pub fn sparse(rows: SparseRows, features: usize, trailing: Array2<f64>) -> Self {
        Self { values: trailing, features, sparse: Some(rows) }
    }

    pub fn rows(&self) -> usize {
        self.values.nrows()
    }

    pub fn sparse_rows(&self) -> Option<&SparseRows> {
        self.sparse.as_ref()
    }

    #[inline]
    fn dense_features(&self) -> usize {
        if self.sparse.is_some() { 0 } else { self.features }
    }

    /// A row's features, unless they are sparse, then its target.
    #[inline]
    pub fn row(&self, row: u32) -> &[f64] {
        let all = self.values.as_slice().expect("rows are contiguous");
        &all[row as usize * self.values.ncols()..][..=self.dense_features()]
    }

    /// Leaves all of a row's features in `out`, whether they are sparse or not.
    #[inline]
    pub fn copy_features(&self, row: u32, out: &mut Vec<f64>) {
        self.row(row)[..self.dense_features()].clone_into(out);
        if let Some((columns, values)) = self.sparse.as_ref().map(|rows| rows.row(row)) {
            out.resize(self.features, 0.0);
            columns.iter().zip(values).for_each(|(&j, &value)| out[j as usize] = value);
        }
    }

    pub fn feature(&self, row: u32, column: usize) -> f64 {
        match self.sparse.as_ref().map(|rows| rows.row(row)) {
            Some((columns, values)) => {
                columns.binary_search(&(column as u32)).map_or(0.0, |place| values[place])
            }
            None => self.row(row)[column],
        }
    }

    /// The cell `place` columns after the target.
    #[inline]
    pub fn trailing(&self, row: u32, place: usize) -> f64 {
        self.values[(row as usize, self.dense_features() + place)]
    }

    pub fn bytes(&self) -> usize {
        8 * self.values.len() + self.sparse.as_ref().map_or(0, |rows| 12 * rows.values.len())
    }

    /// Feeds the cells to `hasher`. Returns each feature's largest absolute value, and how many
    /// values it lacks.
    pub(super) fn summarise(&self, hasher: &mut blake3::Hasher) -> (Vec<f64>, Vec<usize>) {
        let (mut magnitudes, mut gaps) = (vec![0.0; self.features], vec![0; self.features]);
        let (all, width) = (self.values.as_slice().expect("rows are contiguous"), self.values.ncols());
        let chunk = (1usize << 15).next_multiple_of(16 * width);
        let scanned: Vec<_> = all.par_chunks(chunk).map(|rows| scan(rows, width)).collect();
        for (digest, largest, missing) in scanned {
            hasher.update(&digest.to_le_bytes());
            for j in 0..self.dense_features() {
                magnitudes[j] = largest[j].max(magnitudes[j]);
                gaps[j] += missing[j];
            }
        }
        if let Some(SparseRows { starts, columns, values }) = &self.sparse {
            for bytes in
                [bytemuck::cast_slice(starts), bytemuck::cast_slice(columns), bytemuck::cast_slice(values)]
            {
                hasher.update(&XxHash3_128::oneshot(bytes).to_le_bytes());
            }
            for (&j, value) in columns.iter().zip(values) {
                magnitudes[j as usize] = value.abs().max(magnitudes[j as usize]);
            }
        }
        (magnitudes, gaps)
    }
}

/// A fast digest of some rows, and each column's largest absolute value and count of gaps.
fn scan(rows: &[f64], width: usize) -> (u128, Vec<f64>, Vec<usize>) {
    let (mut largest, mut missing) = (vec![0.0; width], vec![0; width]);
    crate::linalg::vectorised!({
        for row in rows.chunks_exact(width) {
            for ((largest, missing), value) in largest.iter_mut().zip(&mut missing).zip(row) {
                *largest = if value.abs() > *largest { value.abs() } else { *largest };
                *missing += usize::from(value.is_nan());
            }
        }
    });
    (XxHash3_128::oneshot(bytemuck::cast_slice(rows)), largest, missing)
}
