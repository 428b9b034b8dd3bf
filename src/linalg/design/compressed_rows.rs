//! Sparse rows of a narrow design, such as one of categories. Its coefficients and sums stay in the cache, so
//! one reading of the rows serves several vectors.

use std::sync::Arc;

use super::codebook::{CODES, Codebook, Entry, Place};
use crate::linalg::dense::multi_vector::{MOST_VECTORS, Strip, add_combinations, add_correlations};
use crate::linalg::{Matrix, axpy, dot, indices_where, times, vectorised};

/// So many rows' sums stay in the nearest cache.
const AT_ONCE: usize = 256;

pub struct CompressedRows {
    book: Arc<Codebook>,
    rows: usize,
    /// The indicators: the rows' first bytes, then their second ones, and so on.
    codes: Vec<u8>,
    full: Matrix,
    /// What those leave out, row after row.
    others: Vec<Entry>,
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
            1 => $rows.$kernel::<1, 1> $arguments,
            2 => $rows.$kernel::<4, 2> $arguments,
            3 => $rows.$kernel::<4, 3> $arguments,
            4 => $rows.$kernel::<4, 4> $arguments,
            5 => $rows.$kernel::<8, 5> $arguments,
            _ => $rows.$kernel::<8, 6> $arguments,
        }
    };
}

impl CompressedRows {
    /// The `entries` go row by row, in their columns' units.
    pub fn new(book: Arc<Codebook>, rows: usize, mut entries: Vec<Entry>) -> Self {
        let (mut codes, mut last_digit) = (vec![0; book.patterns.len() * rows], None);
        let mut full = Matrix::zeros(rows, book.full.len());
        entries.retain(|&Entry { row, column, value }| match book.places[usize::from(column)] {
            Place::Coded { byte, digit, amount }
                if value == 1.0 && last_digit.replace((row, digit)) != Some((row, digit)) =>
            {
                codes[byte * rows + usize::from(row)] += amount;
                false
            }
            Place::Full(k) => {
                full[(usize::from(row), k)] = value;
                false
            }
            _ => true,
        });
        Self { book, rows, codes, full, others: entries.to_vec() }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    #[inline(always)]
    fn bytes(&self, byte: usize) -> &[u8] {
        &self.codes[byte * self.rows..][..self.rows]
    }

    /// The first row of each few, and their other entries.
    #[inline(always)]
    fn runs(&self) -> impl Iterator<Item = (usize, &[Entry])> {
        let place = |row: usize| self.others.partition_point(|entry| usize::from(entry.row) < row);
        (0..self.rows)
            .step_by(AT_ONCE)
            .map(move |first| (first, &self.others[place(first)..place(first + AT_ONCE)]))
    }

    /// Adds a combination of `columns` to each of the vectors in `out`. `coefs` go column by column.
    pub fn add_combinations(&self, out: &mut [f64], columns: &[usize], coefs: &[f64]) {
        if !columns.is_empty() {
            for_count!(out.len() / self.rows, self.combine(out, columns, coefs))
        }
    }

    /// Adds each column's product with each of the `vectors` to `sums`, column by column.
    pub fn add_correlations(&self, sums: &mut [f64], columns: &[usize], vectors: &[f64]) {
        if !columns.is_empty() {
            for_count!(vectors.len() / self.rows, self.correlate(sums, columns, vectors))
        }
    }

    fn combine<const N: usize, const V: usize>(&self, out: &mut [f64], columns: &[usize], coefs: &[f64]) {
        let Codebook { units, full, patterns, .. } = &*self.book;
        vectorised!({
            let mut by_column = vec![Lanes::<N>::ZERO; units.len()];
            for (&j, own) in columns.iter().zip(coefs.as_chunks::<V>().0) {
                by_column[j].0[..V].copy_from_slice(&own.map(|coef| coef * units[j]));
            }
            let coefs: Vec<f64> = full.iter().flat_map(|&j| by_column[j].0.into_iter().take(V)).collect();
            add_combinations(out, Strip::whole(&self.full), &indices_where(full.len(), |_| true), &coefs);
            let mut tables = vec![[Lanes::ZERO; CODES]; patterns.len()];
            for (table, pattern) in tables.iter_mut().zip(patterns) {
                for entry in pattern {
                    table[usize::from(entry.row)].add(1.0, &by_column[usize::from(entry.column)]);
                }
            }
            for (first, others) in self.runs() {
                let mut totals = [Lanes::ZERO; AT_ONCE];
                for (byte, table) in tables.iter().enumerate() {
                    for (total, &code) in totals.iter_mut().zip(&self.bytes(byte)[first..]) {
                        total.add(1.0, &table[usize::from(code)]);
                    }
                }
                for &Entry { row, column, value } in others {
                    totals[usize::from(row) % AT_ONCE].add(value, &by_column[usize::from(column)]);
                }
                for (v, vector) in (0..V).zip(out.chunks_mut(self.rows)) {
                    for (out, total) in vector[first..].iter_mut().zip(&totals) {
                        *out += total.0[v];
                    }
                }
            }
        })
    }

    fn correlate<const N: usize, const V: usize>(
        &self,
        sums: &mut [f64],
        columns: &[usize],
        vectors: &[f64],
    ) {
        let Codebook { units, full, patterns, .. } = &*self.book;
        vectorised!({
            let mut by_column = vec![Lanes::<N>::ZERO; units.len()];
            let (mut tables, mut by_row) =
                (vec![[Lanes::ZERO; CODES]; patterns.len()], [Lanes::ZERO; AT_ONCE]);
            for (first, others) in self.runs() {
                let count = AT_ONCE.min(self.rows - first);
                let own: [&[f64]; V] = std::array::from_fn(|v| &vectors[v * self.rows + first..][..count]);
                for (i, row) in by_row[..count].iter_mut().enumerate() {
                    *row = Lanes(std::array::from_fn(|v| if v < V { own[v][i] } else { 0.0 }));
                }
                for (byte, table) in tables.iter_mut().enumerate() {
                    for (row, &code) in by_row.iter().zip(&self.bytes(byte)[first..]) {
                        table[usize::from(code)].add(1.0, row);
                    }
                }
                for &Entry { row, column, value } in others {
                    by_column[usize::from(column)].add(value, &by_row[usize::from(row) % AT_ONCE]);
                }
            }
            for (table, pattern) in tables.iter().zip(patterns) {
                for entry in pattern {
                    by_column[usize::from(entry.column)].add(1.0, &table[usize::from(entry.row)]);
                }
            }
            let mut products = vec![[0.0; V]; full.len()];
            add_correlations(
                products.as_flattened_mut(),
                Strip::whole(&self.full),
                &indices_where(full.len(), |_| true),
                vectors,
            );
            full.iter().zip(products).for_each(|(&j, own)| by_column[j].0[..V].copy_from_slice(&own));
            for (sums, &j) in sums.as_chunks_mut::<V>().0.iter_mut().zip(columns) {
                (0..V).for_each(|v| sums[v] += by_column[j].0[v] * units[j]);
            }
        })
    }

    /// Adds each column's weighted sum of squares.
    pub fn add_squares(&self, squares: &mut [f64], weights: &[f64]) {
        let mut add = |Entry { column, value, .. }: Entry, weight: f64| {
            squares[usize::from(column)] += weight * (value * self.book.units[usize::from(column)]).powi(2)
        };
        for (byte, pattern) in self.book.patterns.iter().enumerate() {
            let mut totals = [0.0; CODES];
            self.bytes(byte)
                .iter()
                .zip(weights)
                .for_each(|(&code, weight)| totals[usize::from(code)] += weight);
            pattern.iter().for_each(|&entry| add(entry, totals[usize::from(entry.row)]));
        }
        self.others.iter().for_each(|&entry| add(entry, weights[usize::from(entry.row)]));
        for (k, &j) in self.book.full.iter().enumerate() {
            squares[j] +=
                dot(&times(self.full.col(k), weights), self.full.col(k)) * self.book.units[j].powi(2);
        }
    }

    /// The weighted products of all columns, over some blocks that each come after their first row.
    pub fn gram(blocks: &[(usize, &Self)], weights: &[f64]) -> Matrix {
        let (Codebook { units, full, .. }, mut gram) =
            (&*blocks[0].1.book, Self::sparse_gram(blocks, weights));
        let all = indices_where(units.len(), |_| true);
        for (start, few) in (0..).step_by(MOST_VECTORS).zip(full.chunks(MOST_VECTORS)) {
            let mut sums = vec![0.0; few.len() * units.len()];
            for &(first, block) in blocks {
                let weighted = |k: usize| times(block.full.col(start + k), &weights[first..]);
                block.add_correlations(
                    &mut sums,
                    &all,
                    &(0..few.len()).map(weighted).collect::<Vec<_>>().concat(),
                );
            }
            for (i, sums) in sums.chunks(few.len()).enumerate() {
                few.iter().zip(sums).for_each(|(&j, sum)| [gram[(i, j)], gram[(j, i)]] = [sum * units[j]; 2]);
            }
        }
        gram
    }

    /// The same, but for the full columns.
    fn sparse_gram(blocks: &[(usize, &Self)], weights: &[f64]) -> Matrix {
        let Codebook { units, patterns, .. } = &*blocks[0].1.book;
        // The products are this plus its transpose.
        let mut half = Matrix::zeros(units.len(), units.len());
        for &(first, block) in blocks {
            for row in block.others.chunk_by(|a, b| a.row == b.row) {
                for (k, own) in row.iter().enumerate() {
                    let factor = weights[first + usize::from(own.row)] * own.value;
                    let column = half.col_mut(own.column.into());
                    row[..k]
                        .iter()
                        .for_each(|other| column[usize::from(other.column)] += factor * other.value);
                    column[usize::from(own.column)] += 0.5 * factor * own.value;
                }
            }
        }
        // Columns that are a power of two apart would compete for the same lines of the cache.
        let mut by_pair = Matrix::zeros(CODES + 8, CODES);
        for (byte, pattern) in patterns.iter().enumerate() {
            // By this byte's code, the sums of the other entries and of this and the earlier bytes' columns.
            let mut by_code = Matrix::zeros(CODES, units.len());
            for &(first, block) in blocks {
                let (codes, sums) = (block.bytes(byte), by_code.values_mut().as_chunks_mut::<CODES>().0);
                for &Entry { row, column, value } in &block.others {
                    let row = usize::from(row);
                    sums[usize::from(column)][usize::from(codes[row])] += weights[first + row] * value;
                }
            }
            for (other, theirs) in patterns[..=byte].iter().enumerate() {
                by_pair.values_mut().fill(0.0);
                let sums = by_pair.values_mut().as_chunks_mut::<{ CODES + 8 }>().0;
                for &(first, block) in blocks {
                    for ((&i, &j), weight) in
                        block.bytes(byte).iter().zip(block.bytes(other)).zip(&weights[first..])
                    {
                        sums[usize::from(j)][usize::from(i)] += weight;
                    }
                }
                let share = if other == byte { 0.5 } else { 1.0 };
                for entry in theirs {
                    axpy(
                        by_code.col_mut(entry.column.into()),
                        share,
                        &by_pair.col(entry.row.into())[..CODES],
                    );
                }
            }
            for j in 0..units.len() {
                let (column, sums) = (half.col_mut(j), by_code.col(j));
                pattern
                    .iter()
                    .for_each(|entry| column[usize::from(entry.column)] += sums[usize::from(entry.row)]);
            }
        }
        Matrix::from_fn(units.len(), units.len(), |i, j| {
            (half[(i, j)] + half[(j, i)]) * (units[i] * units[j])
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::linalg::{Entry, Matrix, RowBlocks, dot, times};

    /// Categories of 3, 300 and 7 levels, two numbers, a rare flag and ones. Later rows break the pattern.
    fn entry(i: usize, j: usize) -> f64 {
        match j {
            0..3 => f64::from(i % 3 == j || i == 4999),
            3..303 => f64::from(i * i % 307 + 3 == j),
            303..305 => ((i * j) as f64).sin(),
            305..312 => f64::from(i / 2 % 7 + 305 == j) * if i == 5003 { 2.5 } else { 1.0 },
            312 => f64::from(i.is_multiple_of(50)),
            _ => 1.0,
        }
    }

    #[test]
    fn products_are_those_of_the_plain_columns() {
        let (rows, all, unit) = (9001, (0..314).collect::<Vec<_>>(), |j: usize| 1.0 + j as f64 / 100.0);
        let x = RowBlocks::compressed(rows, all.iter().map(|&j| unit(j)).collect(), |own| {
            let cells = (0..).zip(own).flat_map(|(row, &i)| (0..314).map(move |column| (row, column, i)));
            let entries = cells.map(|(row, column, i)| Entry { row, column, value: entry(i, column.into()) });
            entries.filter(|entry| entry.value != 0.0).collect()
        });
        let plain = Matrix::from_fn(rows, all.len(), |i, j| entry(i, j) * unit(j));
        let weights: Vec<f64> = (0..rows).map(|i| (i % 5) as f64 * 0.3).collect();
        let (gram, lengths) = (x.gram(&all, &weights), x.lengths(&weights));
        let correlations = x.correlate(&all, &weights);
        for j in (0..20).chain(250..314) {
            assert_eq!(x.column(j), plain.col(j));
            let weighted = times(plain.col(j), &weights);
            assert!((correlations[j] - dot(plain.col(j), &weights)).abs() < 1e-8);
            assert!((lengths[j].powi(2) - dot(plain.col(j), &weighted)).abs() < 1e-7);
            assert!(all.iter().all(|&k| (gram[(k, j)] - dot(plain.col(k), &weighted)).abs() < 1e-7));
        }
    }
}
