//! Products of some columns with several vectors at once, which read each column once.

use std::ops::Range;

use pulp::Simd;

use crate::linalg::Matrix;
use crate::linalg::simd::Prefetcher;

/// More would not fit in the registers.
pub const MOST_VECTORS: usize = 6;
/// How many columns ahead memory is asked for.
const AHEAD: usize = 8;

/// Consecutive rows of a matrix.
#[derive(Clone, Copy)]
pub struct Strip<'a> {
    matrix: &'a Matrix,
    first: usize,
    pub rows: usize,
}

impl<'a> Strip<'a> {
    pub fn new(matrix: &'a Matrix, rows: Range<usize>) -> Self {
        Self { matrix, first: rows.start, rows: rows.len() }
    }

    pub fn whole(matrix: &'a Matrix) -> Self {
        Self::new(matrix, 0..matrix.rows())
    }

    #[inline(always)]
    pub fn col(self, j: usize) -> &'a [f64] {
        &self.matrix.col(j)[self.first..][..self.rows]
    }
}

macro_rules! for_count {
    ($count:expr, $kernel:ident $arguments:tt) => {
        match $count {
            1 => $kernel::<S, 1> $arguments,
            2 => $kernel::<S, 2> $arguments,
            3 => $kernel::<S, 3> $arguments,
            4 => $kernel::<S, 4> $arguments,
            5 => $kernel::<S, 5> $arguments,
            _ => $kernel::<S, MOST_VECTORS> $arguments,
        }
    };
}

/// Adds a combination of `columns` to each of the vectors in `out`. `coefs` go column by column.
#[pulp::with_simd(add_combinations = pulp::Arch::new())]
#[inline(always)]
pub fn add_combinations_simd<S: Simd>(
    simd: S,
    out: &mut [f64],
    x: Strip<'_>,
    columns: &[usize],
    coefs: &[f64],
) {
    for_count!(out.len() / x.rows, combine(simd, out, x, columns, coefs))
}

/// Adds each column's product with each of the `vectors` to `sums`, column by column.
#[pulp::with_simd(add_correlations = pulp::Arch::new())]
#[inline(always)]
pub fn add_correlations_simd<S: Simd>(
    simd: S,
    sums: &mut [f64],
    x: Strip<'_>,
    columns: &[usize],
    vectors: &[f64],
) {
    for_count!(vectors.len() / x.rows, correlate(simd, sums, x, columns, vectors))
}

/// `C` of the `columns`, from `first` on. The last one stands in for any past the end.
#[inline(always)]
fn split<'a, S: Simd, const C: usize>(
    x: Strip<'a>,
    columns: &[usize],
    first: usize,
    count: usize,
) -> ([&'a [S::f64s]; C], [&'a [f64]; C]) {
    let (mut lanes, mut tails): ([&[S::f64s]; C], [&[f64]; C]) = ([&[]; C], [&[]; C]);
    for c in 0..C {
        let (whole, tail) = S::as_simd_f64s(x.col(columns[(first + c).min(columns.len() - 1)]));
        (lanes[c], tails[c]) = (&whole[..count], tail);
    }
    (lanes, tails)
}

#[inline(always)]
fn combine<S: Simd, const V: usize>(
    simd: S,
    out: &mut [f64],
    x: Strip<'_>,
    columns: &[usize],
    coefs: &[f64],
) {
    let count = x.rows / (size_of::<S::f64s>() / size_of::<f64>());
    let prefetcher = Prefetcher::new();
    for (first, coefs) in (0..).step_by(4).zip(coefs.as_chunks::<V>().0.chunks(4)) {
        let ((lanes, tails), (later, _)) =
            (split::<S, 4>(x, columns, first, count), split::<S, 4>(x, columns, first + AHEAD, count));
        let mut factors = [[simd.splat_f64s(0.0); V]; 4];
        for (factors, coefs) in factors.iter_mut().zip(coefs) {
            for v in 0..V {
                factors[v] = simd.splat_f64s(coefs[v]);
            }
        }
        let mut outs: [&mut [S::f64s]; V] = std::array::from_fn(|_| &mut [][..]);
        for (v, vector) in out.chunks_exact_mut(x.rows).enumerate().take(V) {
            let (whole, rest) = S::as_mut_simd_f64s(vector);
            for (tail, coefs) in tails.iter().zip(coefs) {
                rest.iter_mut().zip(*tail).for_each(|(out, x)| *out += coefs[v] * x);
            }
            outs[v] = whole;
        }
        let outs = outs.map(|out| &mut out[..count]);
        for i in 0..count {
            let entries = [lanes[0][i], lanes[1][i], lanes[2][i], lanes[3][i]];
            later.iter().for_each(|column| prefetcher.fetch(&column[i]));
            for v in 0..V {
                let mut sum = outs[v][i];
                for c in 0..4 {
                    sum = simd.mul_add_e_f64s(factors[c][v], entries[c], sum);
                }
                outs[v][i] = sum;
            }
        }
    }
}

#[inline(always)]
fn correlate<S: Simd, const V: usize>(
    simd: S,
    sums: &mut [f64],
    x: Strip<'_>,
    columns: &[usize],
    vectors: &[f64],
) {
    if S::REGISTER_COUNT >= 32 {
        correlate_by::<S, V, 4>(simd, sums, x, columns, vectors);
    } else {
        correlate_by::<S, V, 2>(simd, sums, x, columns, vectors);
    }
}

#[inline(always)]
fn correlate_by<S: Simd, const V: usize, const C: usize>(
    simd: S,
    sums: &mut [f64],
    x: Strip<'_>,
    columns: &[usize],
    vectors: &[f64],
) {
    let count = x.rows / (size_of::<S::f64s>() / size_of::<f64>());
    let (mut wholes, mut rests): ([&[S::f64s]; V], [&[f64]; V]) = ([&[]; V], [&[]; V]);
    for v in 0..V {
        let (whole, rest) = S::as_simd_f64s(&vectors[v * x.rows..][..x.rows]);
        (wholes[v], rests[v]) = (&whole[..count], rest);
    }
    let prefetcher = Prefetcher::new();
    for (first, sums) in (0..).step_by(C).zip(sums.as_chunks_mut::<V>().0.chunks_mut(C)) {
        let ((lanes, tails), (later, _)) =
            (split::<S, C>(x, columns, first, count), split::<S, C>(x, columns, first + AHEAD, count));
        let mut parts = [[simd.splat_f64s(0.0); V]; C];
        for i in 0..count {
            later.iter().for_each(|column| prefetcher.fetch(&column[i]));
            for v in 0..V {
                for c in 0..C {
                    parts[c][v] = simd.mul_add_e_f64s(lanes[c][i], wholes[v][i], parts[c][v]);
                }
            }
        }
        let mut totals = [[0.0; V]; C];
        for c in 0..C {
            for v in 0..V {
                totals[c][v] = simd.reduce_sum_f64s(parts[c][v]);
            }
        }
        for ((sums, totals), tail) in sums.iter_mut().zip(totals).zip(tails) {
            for v in 0..V {
                sums[v] += tail.iter().zip(rests[v]).fold(totals[v], |sum, (x, entry)| sum + x * entry);
            }
        }
    }
}
