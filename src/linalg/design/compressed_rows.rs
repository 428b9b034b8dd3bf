//! Sparse rows of a narrow design, such as one of categories. Its coefficients and sums stay in the cache, so
//! one reading of the rows serves several vectors.

use crate::linalg::{Matrix, vectorised};

/// Row after row. A row lists the columns of its `values`, and then those where it has a 1.
pub struct CompressedRows {
    /// What 1 stands for, by column.
    units: Vec<f64>,
    /// Where each row starts in the next two, and where the last one ends.
    starts: Vec<[u32; 2]>,
    indices: Vec<u16>,
    values: Vec<f64>,
}

/// A number for each vector.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Lanes<const N: usize>([f64; N]);

impl<const N: usize> Lanes<N> {
    const ZERO: Self = Self([0.0; N]);

    #[inline(always)]
    fn add(&mut self, factor: f64, other: &Self) {
        *self = Self(std::array::from_fn(|v| self.0[v] + factor * other.0[v]));
    }
}

macro_rules! for_count {
    ($count:expr, $rows:ident.$kernel:ident $arguments:tt) => {
        match $count {
            1 => $rows.$kernel::<1> $arguments,
            2..=4 => $rows.$kernel::<4> $arguments,
            _ => $rows.$kernel::<8> $arguments,
        }
    };
}

impl CompressedRows {
    pub fn new(units: Vec<f64>) -> Self {
        Self { units, starts: vec![[0; 2]], indices: Vec::new(), values: Vec::new() }
    }

    /// The entries are in their columns' units.
    pub fn push_row(&mut self, entries: &[(usize, f64)]) {
        let index = |&(j, _): &(usize, f64)| u16::try_from(j).expect("the design is narrow");
        let others = entries.iter().filter(|(_, value)| *value != 1.0);
        self.indices
            .extend(others.clone().chain(entries.iter().filter(|(_, value)| *value == 1.0)).map(index));
        self.values.extend(others.map(|(_, value)| value));
        self.starts.push([self.indices.len() as u32, self.values.len() as u32]);
    }

    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline(always)]
    fn each(&self) -> impl Iterator<Item = (&[u16], &[f64])> {
        self.starts.array_windows().map(|[start, end]| {
            (
                &self.indices[start[0] as usize..end[0] as usize],
                &self.values[start[1] as usize..end[1] as usize],
            )
        })
    }

    /// Adds a combination of `columns` to each of the vectors in `out`. `coefs` go column by column.
    pub fn add_combinations(&self, out: &mut [f64], columns: &[usize], coefs: &[f64]) {
        if !columns.is_empty() {
            for_count!(out.len() / self.rows(), self.combine(out, columns, coefs))
        }
    }

    /// Adds each column's product with each of the `vectors` to `sums`, column by column.
    pub fn add_correlations(&self, sums: &mut [f64], columns: &[usize], vectors: &[f64]) {
        if !columns.is_empty() {
            for_count!(vectors.len() / self.rows(), self.correlate(sums, columns, vectors))
        }
    }

    fn combine<const N: usize>(&self, out: &mut [f64], columns: &[usize], coefs: &[f64]) {
        let (mut table, rows) = (vec![Lanes::<N>::ZERO; self.units.len()], self.rows());
        for (&j, own) in columns.iter().zip(coefs.chunks(out.len() / rows)) {
            table[j].0.iter_mut().zip(own).for_each(|(entry, coef)| *entry = coef * self.units[j]);
        }
        let (mut totals, table) = (Vec::with_capacity(rows), &table[..]);
        vectorised!(for (indices, values) in self.each() {
            let (mut sums, (valued, ones)) = (Lanes::ZERO, indices.split_at(values.len()));
            for (&j, &value) in valued.iter().zip(values) {
                sums.add(value, &table[usize::from(j)]);
            }
            // Three at a time, or each addition would wait for the last.
            let (threes, rest) = ones.as_chunks();
            for &[a, b, c] in threes {
                let mut part = table[usize::from(a)];
                part.add(1.0, &table[usize::from(b)]);
                part.add(1.0, &table[usize::from(c)]);
                sums.add(1.0, &part);
            }
            for &j in rest {
                sums.add(1.0, &table[usize::from(j)]);
            }
            totals.push(sums);
        });
        for (v, vector) in (0..N).zip(out.chunks_mut(rows)) {
            vector.iter_mut().zip(&totals).for_each(|(out, total)| *out += total.0[v]);
        }
    }

    fn correlate<const N: usize>(&self, sums: &mut [f64], columns: &[usize], vectors: &[f64]) {
        let [mut table, mut by_row] =
            [self.units.len(), self.rows()].map(|count| vec![Lanes::<N>::ZERO; count]);
        for (v, vector) in (0..N).zip(vectors.chunks(self.rows())) {
            by_row.iter_mut().zip(vector).for_each(|(own, &entry)| own.0[v] = entry);
        }
        vectorised!({
            let table = &mut table[..];
            for (&own, (indices, values)) in by_row.iter().zip(self.each()) {
                let (valued, ones) = indices.split_at(values.len());
                for (&j, &value) in valued.iter().zip(values) {
                    table[usize::from(j)].add(value, &own);
                }
                for &j in ones {
                    table[usize::from(j)].add(1.0, &own);
                }
            }
        });
        for (sums, &j) in sums.chunks_mut(vectors.len() / self.rows()).zip(columns) {
            sums.iter_mut().zip(table[j].0).for_each(|(sum, total)| *sum += total * self.units[j]);
        }
    }

    /// Adds each column's weighted sum of squares.
    pub fn add_squares(&self, squares: &mut [f64], weights: &[f64]) {
        for ((indices, values), weight) in self.each().zip(weights) {
            for (k, j) in indices.iter().map(|&j| usize::from(j)).enumerate() {
                squares[j] += weight * (values.get(k).unwrap_or(&1.0) * self.units[j]).powi(2);
            }
        }
    }

    /// The weighted products of all columns, over some blocks that each come after their first row.
    pub fn gram<'a>(blocks: impl Iterator<Item = (usize, &'a Self)>, weights: &[f64]) -> Matrix {
        let mut blocks = blocks.peekable();
        let units = &blocks.peek().expect("there are rows").1.units;
        // Each pair of columns is summed on one side of the diagonal or the other.
        let mut sums = Matrix::zeros(units.len(), units.len());
        for (first, block) in blocks {
            for ((indices, values), &weight) in
                block.each().zip(&weights[first..]).filter(|(_, weight)| **weight != 0.0)
            {
                let (valued, ones) = indices.split_at(values.len());
                for (k, (&j, value)) in valued.iter().zip(values).enumerate() {
                    let (column, factor) = (sums.col_mut(j.into()), weight * value);
                    valued[k..]
                        .iter()
                        .zip(&values[k..])
                        .for_each(|(&i, x)| column[usize::from(i)] += factor * x);
                    ones.iter().for_each(|&i| column[usize::from(i)] += factor);
                }
                for (k, &j) in ones.iter().enumerate() {
                    let column = sums.col_mut(j.into());
                    ones[k..].iter().for_each(|&i| column[usize::from(i)] += weight);
                }
            }
        }
        let entry = |i: usize, j: usize| {
            (sums[(i, j)] + if i == j { 0.0 } else { sums[(j, i)] }) * units[i] * units[j]
        };
        Matrix::from_fn(units.len(), units.len(), entry)
    }
}
