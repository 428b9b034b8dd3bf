//! A few columns in 16 bits, multiplied in single precision. They take a quarter of the reading, and are off
//! by about 1e-5 of their largest entries.

use pulp::Simd;

use super::shorts::{LONGEST_SHORTS, Shorts, pair, short, with_shorts};
use crate::linalg::{even_group_size, largest_size, vectorised};

/// The lanes of the widest vector.
const LANES: usize = 16;
/// Columns that share a reading of the vector.
const AT_ONCE: usize = 5;

pub struct FewColumns {
    /// Column after column. The high 16 bits hold its first half, and the low ones its second.
    pairs: Vec<i32>,
    half: usize,
    /// What 1 stands for, by column.
    units: Vec<f64>,
}

macro_rules! for_count {
    ($count:expr, $adds:literal, $correlates:literal, $arguments:tt) => {
        match $count {
            0 => {}
            1 => kernel::<S, 1, $adds, $correlates> $arguments,
            2 => kernel::<S, 2, $adds, $correlates> $arguments,
            3 => kernel::<S, 3, $adds, $correlates> $arguments,
            4 => kernel::<S, 4, $adds, $correlates> $arguments,
            _ => kernel::<S, AT_ONCE, $adds, $correlates> $arguments,
        }
    };
}

impl FewColumns {
    /// The length that columns and vectors of so many rows must be padded to.
    pub fn padded(rows: usize) -> usize {
        rows.next_multiple_of(2 * LANES)
    }

    pub fn new(columns: &[Vec<f64>]) -> Self {
        let half = columns[0].len() / 2;
        let (mut pairs, mut units) = (vec![0; half * columns.len()], Vec::new());
        for (column, out) in columns.iter().zip(pairs.chunks_mut(half)) {
            let factor = LONGEST_SHORTS / largest_size(column).max(1e-150);
            vectorised!(for ((out, high), low) in out.iter_mut().zip(column).zip(&column[half..]) {
                // The low bits are read as a fraction of the high ones too, so those make up for them.
                let low = f64::from(short(low * factor) as u16);
                *out = pair(low, high * factor - low / 65_536.0);
            });
            units.push(1.0 / (factor * 65_536.0));
        }
        Self { pairs, half, units }
    }

    /// Adds `factor` times a combination of its columns to `v`, if there are any `coefs`. Then writes the `next`
    /// columns' products with `v`. In one loop, the reading of those hides behind the arithmetic.
    pub fn add_and_correlate(
        &self,
        v: &mut [f32],
        coefs: &[f64],
        factor: f64,
        next: &Self,
        products: &mut [f64],
    ) {
        with_shorts!(in_runs(v, &mut Work { added: self, coefs, factor, correlated: next, products }))
    }

    #[inline(always)]
    fn lanes<S: Simd, const C: usize>(&self, first: usize, count: usize) -> [&[S::i32s]; C] {
        let mut lanes: [&[S::i32s]; C] = [&[]; C];
        for (c, lanes) in lanes.iter_mut().enumerate() {
            *lanes = &S::as_simd_i32s(&self.pairs[(first + c) * self.half..]).0[..count];
        }
        lanes
    }
}

/// One reading of the vector. `coefs` or `products` may be empty.
struct Work<'a> {
    added: &'a FewColumns,
    coefs: &'a [f64],
    factor: f64,
    correlated: &'a FewColumns,
    products: &'a mut [f64],
}

#[inline(always)]
fn in_runs<S: Shorts>(simd: S, v: &mut [f32], work: &mut Work<'_>) {
    let (added, correlated) = (work.coefs.len(), work.products.len());
    if added == correlated && added <= AT_ONCE {
        return for_count!(added, true, true, (simd, v, work, 0));
    }
    let [first_size, second_size] = [added, correlated].map(|count| even_group_size(count.max(1), AT_ONCE));
    for first in (0..added).step_by(first_size) {
        for_count!(first_size.min(added - first), true, false, (simd, v, work, first))
    }
    for first in (0..correlated).step_by(second_size) {
        for_count!(second_size.min(correlated - first), false, true, (simd, v, work, first))
    }
}

/// On `C` columns from the `first` on.
#[inline(always)]
fn kernel<S: Shorts, const C: usize, const ADDS: bool, const CORRELATES: bool>(
    simd: S,
    v: &mut [f32],
    work: &mut Work<'_>,
    first: usize,
) {
    let (upper, lower) = v.split_at_mut(v.len() / 2);
    let (upper, lower) = (S::as_mut_simd_f32s(upper).0, S::as_mut_simd_f32s(lower).0);
    let (count, lower) = (upper.len(), &mut lower[..upper.len()]);
    let added = if ADDS { work.added } else { work.correlated }.lanes::<S, C>(first, count);
    let correlated = if CORRELATES { work.correlated } else { work.added }.lanes::<S, C>(first, count);
    let [mut factors, mut sums] = [[simd.splat_f32s(0.0); C]; 2];
    for c in (0..C).filter(|_| ADDS) {
        factors[c] =
            simd.splat_f32s((work.factor * work.coefs[first + c] * work.added.units[first + c]) as f32);
    }
    for i in 0..count {
        let mut own = [upper[i], lower[i]];
        if ADDS {
            for c in 0..C {
                let [high, low] = simd.split_pairs(added[c][i]);
                own = [
                    simd.mul_add_e_f32s(high, factors[c], own[0]),
                    simd.mul_add_e_f32s(low, factors[c], own[1]),
                ];
            }
            [upper[i], lower[i]] = own;
        }
        if CORRELATES {
            for c in 0..C {
                let [high, low] = simd.split_pairs(correlated[c][i]);
                sums[c] = simd.mul_add_e_f32s(high, own[0], simd.mul_add_e_f32s(low, own[1], sums[c]));
            }
        }
    }
    for c in (0..C).filter(|_| CORRELATES) {
        work.products[first + c] =
            f64::from(simd.reduce_sum_f32s(sums[c])) * work.correlated.units[first + c];
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linalg::dot;

    #[test]
    fn products_are_near_the_plain_sums_at_any_scale() {
        let column =
            |j: i32| (0..96).map(|i| (f64::from(i * (j + 3)) * 0.731).sin() * 1e9f64.powi(j - 3)).collect();
        let columns: Vec<Vec<f64>> = (0..7).map(column).collect();
        let (x, coefs) = (FewColumns::new(&columns), (0..7).map(|j| 1e9f64.powi(3 - j)).collect::<Vec<_>>());
        let (mut v, mut products) = ([0.0; 96], [0.0; 7]);
        x.add_and_correlate(&mut v, &coefs, 0.5, &x, &mut products);
        let expected: Vec<f64> =
            (0..96).map(|i| (0..7).map(|j| 0.5 * coefs[j] * columns[j][i]).sum()).collect();
        assert!(v.iter().zip(&expected).all(|(&found, expected)| (f64::from(found) - expected).abs() < 1e-4));
        assert!((0..7).all(|j| (products[j] - dot(&columns[j], &expected)).abs() * coefs[j] < 1e-3));
    }
}
