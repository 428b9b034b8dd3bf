//! Some sparse columns, copied for many products in the sliced ELLPACK format (Kreutzer et al. 2014).
//! Columns of like length are interleaved, which spares a mispredicted branch and a cache miss for each.

use crate::linalg::SparseColumns;

/// Pieces that are interleaved.
const WIDTH: usize = 8;
/// Longer columns are cut up, so that none pads the others by much.
const LONGEST_PIECE: usize = 96;

#[derive(Default)]
pub struct SlicedEll {
    columns: usize,
    /// Each slice's length, and its pieces' places among the columns.
    slices: Vec<(usize, [u32; WIDTH])>,
    /// Rows and values, slice after slice. Padding has the value 0.
    entries: Vec<([u32; WIDTH], [f64; WIDTH])>,
    /// The same column after column.
    plain: Vec<(u32, f64)>,
}

impl SlicedEll {
    /// Takes some columns, each times its `unit`, at the rows that have a weight.
    pub fn refill(
        &mut self,
        x: &SparseColumns,
        columns: &[usize],
        unit: impl Fn(usize) -> f64,
        weights: &[f64],
    ) {
        // By length, each piece's column and start.
        let (mut pieces, mut end) = (vec![Vec::new(); LONGEST_PIECE + 1], 0);
        self.plain.resize(columns.iter().map(|&j| x.column(j).0.len()).sum(), (0, 0.0));
        x.for_each(columns, |place, rows, values| {
            let (first, unit) = (end, unit(columns[place]));
            for (&row, value) in rows.iter().zip(values) {
                self.plain[end] = (row, value * unit);
                end += usize::from(weights[row as usize] > 0.0);
            }
            for start in (first..end).step_by(LONGEST_PIECE) {
                pieces[LONGEST_PIECE.min(end - start)].push((place as u32, start));
            }
        });
        let sized = pieces.iter().enumerate().rev();
        let pieces: Vec<_> = sized
            .flat_map(|(length, own)| own.iter().map(move |&(place, start)| (length, place, start)))
            .collect();
        self.columns = columns.len();
        self.slices.clear();
        self.entries.clear();
        for few in pieces.chunks(WIDTH) {
            let (first, mut places) = (self.entries.len(), [0; WIDTH]);
            self.entries.resize(first + few[0].0, ([0; WIDTH], [0.0; WIDTH]));
            for (k, &(length, place, start)) in few.iter().enumerate() {
                for ((rows, values), &entry) in
                    self.entries[first..].iter_mut().zip(&self.plain[start..start + length])
                {
                    (rows[k], values[k]) = entry;
                }
                places[k] = place;
            }
            self.slices.push((few[0].0, places));
        }
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    /// Adds a combination of the columns to `out`.
    pub fn add_to(&self, out: &mut [f64], coefs: &[f64]) {
        let mut entries = self.entries.iter();
        for (length, places) in &self.slices {
            let mut own = [0.0; WIDTH];
            (0..WIDTH).for_each(|k| own[k] = coefs[places[k] as usize]);
            for (rows, values) in entries.by_ref().take(*length) {
                (0..WIDTH).for_each(|k| out[rows[k] as usize] += own[k] * values[k]);
            }
        }
    }

    /// Each column's product with `v`.
    pub fn correlate(&self, v: &[f64]) -> Vec<f64> {
        let (mut products, mut entries) = (vec![0.0; self.columns], self.entries.iter());
        for (length, places) in &self.slices {
            let mut sums = [0.0; WIDTH];
            for (rows, values) in entries.by_ref().take(*length) {
                (0..WIDTH).for_each(|k| sums[k] += values[k] * v[rows[k] as usize]);
            }
            places.iter().zip(sums).for_each(|(&place, sum)| products[place as usize] += sum);
        }
        products
    }
}
