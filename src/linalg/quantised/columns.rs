//! Cross-products from a 16-bit copy of a design. They take a quarter of the arithmetic and of the
//! reading, and are off by about 1e-5 of the two columns' lengths.

use bytemuck::{cast_slice, cast_slice_mut};

use super::shorts::{LONGEST_SHORTS, Shorts, short, with_shorts};
use crate::linalg::{Matrix, Weighted, dot, vectorised};

/// Shorts in a cache line, which the widest vector fills.
const LINE: usize = 32;
/// Right columns whose sums are kept in registers.
const RIGHTS: usize = 4;
/// So many left columns stay in the cache while all the right ones pass.
const AT_ONCE: usize = 96;

/// Columns over consecutive rows, each as long as 16 bits allow.
pub struct Quantised {
    /// The entries in pairs, with zeros up to a whole line after each column.
    pairs: Vec<i32>,
    rows: usize,
    /// What 1 stands for, by column.
    units: Vec<f64>,
}

impl Quantised {
    /// `fill(j, out)` writes a column, and returns what 1 stands for in it.
    #[inline(always)]
    fn new(rows: usize, cols: usize, fill: impl Fn(usize, &mut [f64]) -> f64) -> Self {
        let stride = rows.next_multiple_of(LINE);
        let (mut pairs, mut column) = (vec![0; cols * stride / 2], vec![0.0; rows]);
        let mut units = Vec::with_capacity(cols);
        for (j, out) in cast_slice_mut(&mut pairs).chunks_exact_mut(stride).enumerate() {
            let unit = fill(j, &mut column);
            let factor = LONGEST_SHORTS / dot(&column, &column).sqrt().max(1e-150);
            for (out, value) in out.iter_mut().zip(&column) {
                *out = short(value * factor);
            }
            units.push(unit / factor);
        }
        Self { pairs, rows, units }
    }

    /// The `blocks`, one below the other.
    pub fn of(blocks: &[&Matrix]) -> Self {
        let fill = |j: usize, mut out: &mut [f64]| {
            for block in blocks {
                out[..block.rows()].copy_from_slice(block.col(j));
                out = &mut out[block.rows()..];
            }
            1.0
        };
        vectorised!(Self::new(blocks.iter().map(|block| block.rows()).sum(), blocks[0].cols(), fill))
    }

    #[inline(always)]
    fn col(&self, j: usize) -> &[i32] {
        let stride = self.rows.next_multiple_of(LINE) / 2;
        &self.pairs[j * stride..][..stride]
    }

    /// The products with the front of `v`, and beside them how far each may be off.
    pub fn correlate(&self, columns: &[usize], v: &[f64]) -> Matrix {
        let right = Self::new(self.rows, 1, |_, out| {
            out.copy_from_slice(&v[..self.rows]);
            1.0
        });
        let mut products = Matrix::zeros(columns.len(), 2);
        with_shorts!(multiply(&mut products, self, columns, &right));
        // Rounding moves either vector by at most half the root of the rows.
        let error = (self.rows as f64).sqrt() * (LONGEST_SHORTS + self.rows as f64) * right.units[0];
        products.col_mut(1).iter_mut().zip(columns).for_each(|(out, &j)| *out = error * self.units[j]);
        products
    }

    /// Its part of the products. It holds the rows from the `first` on.
    pub fn cross(&self, first: usize, left: &[usize], right: &[Weighted<'_>]) -> Matrix {
        let right = vectorised!({
            Self::new(
                self.rows,
                right.len(),
                #[inline(always)]
                |k, out| {
                    let (j, weights) = right[k];
                    let entries = cast_slice::<_, i16>(self.col(j)).iter().zip(&weights[first..]);
                    for (out, (&x, weight)) in out.iter_mut().zip(entries) {
                        *out = f64::from(x) * weight;
                    }
                    self.units[j]
                },
            )
        });
        let mut products = Matrix::zeros(left.len(), right.units.len());
        with_shorts!(multiply(&mut products, self, left, &right));
        products
    }
}

#[inline(always)]
fn multiply<S: Shorts>(simd: S, products: &mut Matrix, x: &Quantised, left: &[usize], right: &Quantised) {
    // So many left columns by the right ones fill the registers.
    if S::REGISTER_COUNT >= 32 {
        multiply_by::<S, 4>(simd, products, x, left, right);
    } else {
        multiply_by::<S, 2>(simd, products, x, left, right);
    }
}

#[inline(always)]
fn multiply_by<S: Shorts, const C: usize>(
    simd: S,
    products: &mut Matrix,
    x: &Quantised,
    left: &[usize],
    right: &Quantised,
) {
    let (count, width) = (S::as_simd_i32s(x.col(0)).0.len(), right.units.len());
    for (start, some) in (0..).step_by(AT_ONCE).zip(left.chunks(AT_ONCE)) {
        for k in (0..width).step_by(RIGHTS) {
            // The last column stands in for any past the end.
            let mut rights: [&[S::i32s]; RIGHTS] = [&[]; RIGHTS];
            for (v, lanes) in rights.iter_mut().enumerate() {
                *lanes = &S::as_simd_i32s(right.col((k + v).min(width - 1))).0[..count];
            }
            for (first, few) in (start..).step_by(C).zip(some.chunks(C)) {
                let mut lefts: [&[S::i32s]; C] = [&[]; C];
                for c in 0..C {
                    lefts[c] = &S::as_simd_i32s(x.col(few[c.min(few.len() - 1)])).0[..count];
                }
                for (k, parts) in (k..width).zip(&tile(simd, lefts, rights)) {
                    for ((product, &j), part) in products.col_mut(k)[first..].iter_mut().zip(few).zip(parts) {
                        let sum: i32 = cast_slice::<_, i32>(std::slice::from_ref(part)).iter().sum();
                        *product = f64::from(sum) * x.units[j] * right.units[k];
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn tile<S: Shorts, const C: usize>(
    simd: S,
    lefts: [&[S::i32s]; C],
    rights: [&[S::i32s]; RIGHTS],
) -> [[S::i32s; C]; RIGHTS] {
    let mut parts = [[simd.splat_i32s(0); C]; RIGHTS];
    for i in 0..lefts[0].len() {
        for v in 0..RIGHTS {
            for c in 0..C {
                parts[v][c] = simd.add_i32s(parts[v][c], simd.multiply_pairs(lefts[c][i], rights[v][i]));
            }
        }
    }
    parts
}

#[cfg(test)]
mod tests {
    use crate::linalg::{Matrix, RowBlocks, Weighted};

    #[test]
    fn products_are_near_the_plain_sums_at_any_scale() {
        let entry = |i: usize, j: usize| ((i * (j + 3)) as f64 * 0.731).sin() * 100f64.powi(j as i32 - 5);
        for rows in [31, 768, 4501] {
            let x =
                RowBlocks::dense(rows, |own| Matrix::from_fn(own.len(), 11, |i, j| entry(own.start + i, j)));
            let weights =
                [0.9, -1e-9].map(|size| (0..rows).map(|i| size * (i % 7) as f64).collect::<Vec<_>>());
            let left = [10, 0, 3, 4, 7];
            let right: Vec<Weighted<'_>> = (0..7).map(|j| (j, &weights[j % 2][..])).collect();
            let (bounded, exact) =
                (x.quantised_correlate(&left, &weights[0]), x.correlate(&left, &weights[0]));
            let lengths = x.lengths(&vec![crate::linalg::dot(&weights[0], &weights[0]); rows]);
            for (a, &j) in left.iter().enumerate() {
                assert!(
                    (bounded[(a, 0)] - exact[a]).abs() <= bounded[(a, 1)]
                        && bounded[(a, 1)] < 2e-3 * lengths[j]
                );
            }
            let products = x.quantised_cross(&left, &right);
            for (a, &j) in left.iter().enumerate() {
                for (b, &(k, weights)) in right.iter().enumerate() {
                    let sum = |term: &dyn Fn(f64, f64) -> f64| {
                        (0..rows).map(|i| term(entry(i, j), weights[i] * entry(i, k))).sum::<f64>()
                    };
                    let lengths = (sum(&|x, _| x * x) * sum(&|_, y| y * y)).sqrt();
                    assert!((products[(a, b)] - sum(&|x, y| x * y)).abs() < 1e-4 * lengths, "{rows} rows");
                }
            }
        }
    }
}
