//! Vector kernels, compiled for each SIMD level and chosen at run time.

use pulp::Simd;

use crate::linalg::scalar::double_double::add_product;
use crate::linalg::{Matrix, vectorised};

#[pulp::with_simd(dot = pulp::Arch::new())]
#[inline(always)]
pub fn dot_simd<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    let (a_lanes, a_tail) = S::as_simd_f64s(a);
    let (b_lanes, b_tail) = S::as_simd_f64s(&b[..a.len()]);
    let (a_fours, a_rest) = a_lanes.as_chunks::<4>();
    let (b_fours, b_rest) = b_lanes.as_chunks::<4>();
    let mut sums = [simd.splat_f64s(0.0); 4];
    for (a, b) in a_fours.iter().zip(b_fours) {
        for i in 0..4 {
            sums[i] = simd.mul_add_e_f64s(a[i], b[i], sums[i]);
        }
    }
    for (a, b) in a_rest.iter().zip(b_rest) {
        sums[0] = simd.mul_add_e_f64s(*a, *b, sums[0]);
    }
    let mut total =
        simd.reduce_sum_f64s(simd.add_f64s(simd.add_f64s(sums[0], sums[1]), simd.add_f64s(sums[2], sums[3])));
    for (a, b) in a_tail.iter().zip(b_tail) {
        total += a * b;
    }
    total
}

#[pulp::with_simd(axpy = pulp::Arch::new())]
#[inline(always)]
pub fn axpy_simd<S: Simd>(simd: S, out: &mut [f64], factor: f64, x: &[f64]) {
    let (x_lanes, x_tail) = S::as_simd_f64s(&x[..out.len()]);
    let (out_lanes, out_tail) = S::as_mut_simd_f64s(out);
    let factors = simd.splat_f64s(factor);
    for (out, x) in out_lanes.iter_mut().zip(x_lanes) {
        *out = simd.mul_add_e_f64s(factors, *x, *out);
    }
    for (out, x) in out_tail.iter_mut().zip(x_tail) {
        *out += factor * x;
    }
}

/// Four dot products that read `v` once.
#[pulp::with_simd(dot4 = pulp::Arch::new())]
#[inline(always)]
pub fn dot4_with<S: Simd>(simd: S, columns: [&[f64]; 4], v: &[f64]) -> [f64; 4] {
    let (lanes, tail) = S::as_simd_f64s(v);
    let (a, a_tail) = S::as_simd_f64s(&columns[0][..v.len()]);
    let (b, b_tail) = S::as_simd_f64s(&columns[1][..v.len()]);
    let (c, c_tail) = S::as_simd_f64s(&columns[2][..v.len()]);
    let (d, d_tail) = S::as_simd_f64s(&columns[3][..v.len()]);
    let mut sums = [simd.splat_f64s(0.0); 4];
    for ((((v, a), b), c), d) in lanes.iter().zip(a).zip(b).zip(c).zip(d) {
        sums[0] = simd.mul_add_e_f64s(*a, *v, sums[0]);
        sums[1] = simd.mul_add_e_f64s(*b, *v, sums[1]);
        sums[2] = simd.mul_add_e_f64s(*c, *v, sums[2]);
        sums[3] = simd.mul_add_e_f64s(*d, *v, sums[3]);
    }
    let mut totals = [0.0; 4];
    for (i, rest) in [a_tail, b_tail, c_tail, d_tail].into_iter().enumerate() {
        totals[i] = simd.reduce_sum_f64s(sums[i]);
        for (x, v) in rest.iter().zip(tail) {
            totals[i] += x * v;
        }
    }
    totals
}

/// Subtracts four scaled columns, writing `out` once.
#[pulp::with_simd(subtract4 = pulp::Arch::new())]
#[inline(always)]
pub fn subtract4_with<S: Simd>(simd: S, out: &mut [f64], columns: [&[f64]; 4], by: [f64; 4]) {
    let (a, a_tail) = S::as_simd_f64s(&columns[0][..out.len()]);
    let (b, b_tail) = S::as_simd_f64s(&columns[1][..out.len()]);
    let (c, c_tail) = S::as_simd_f64s(&columns[2][..out.len()]);
    let (d, d_tail) = S::as_simd_f64s(&columns[3][..out.len()]);
    let (lanes, tail) = S::as_mut_simd_f64s(out);
    let (fa, fb) = (simd.splat_f64s(-by[0]), simd.splat_f64s(-by[1]));
    let (fc, fd) = (simd.splat_f64s(-by[2]), simd.splat_f64s(-by[3]));
    for ((((out, a), b), c), d) in lanes.iter_mut().zip(a).zip(b).zip(c).zip(d) {
        let half = simd.mul_add_e_f64s(fb, *b, simd.mul_add_e_f64s(fa, *a, *out));
        *out = simd.mul_add_e_f64s(fd, *d, simd.mul_add_e_f64s(fc, *c, half));
    }
    for ((((out, a), b), c), d) in tail.iter_mut().zip(a_tail).zip(b_tail).zip(c_tail).zip(d_tail) {
        *out = *out - by[0] * a - by[1] * b - by[2] * c - by[3] * d;
    }
}

/// Calls `found(j, column(j) · v)` for each `j` of `indices`, in order.
pub fn dots<'a>(
    column: impl Fn(usize) -> &'a [f64],
    indices: &[usize],
    v: &[f64],
    mut found: impl FnMut(usize, f64),
) {
    let (fours, rest) = indices.as_chunks::<4>();
    for four in fours {
        for (&j, product) in four.iter().zip(dot4(four.map(&column), v)) {
            found(j, product);
        }
    }
    for &j in rest {
        found(j, dot(v, column(j)));
    }
}

/// `out -= Σ factors[i] · column(indices[i])`.
pub fn subtract_combination<'a>(
    out: &mut [f64],
    column: impl Fn(usize) -> &'a [f64],
    indices: &[usize],
    factors: &[f64],
) {
    let (fours, rest) = indices.as_chunks::<4>();
    let (factor_fours, factor_rest) = factors.as_chunks::<4>();
    for (four, by) in fours.iter().zip(factor_fours) {
        subtract4(out, four.map(&column), *by);
    }
    for (&j, by) in rest.iter().zip(factor_rest) {
        axpy(out, -by, column(j));
    }
}

/// For each of four columns, with `z = column − centre`, adds `weight · (z · v) · z` to `out`.
/// Returns the four factors of `z`.
#[pulp::with_simd(add_projections = pulp::Arch::new())]
#[inline(always)]
pub fn add_projections_simd<S: Simd>(
    simd: S,
    out: &mut [f64],
    columns: [&[f64]; 4],
    centres: [f64; 4],
    weights: [f64; 4],
    v: &[f64],
) -> [f64; 4] {
    let (lanes, tail) = S::as_simd_f64s(v);
    let whole = v.len() - tail.len();
    let (a, b) = (S::as_simd_f64s(&columns[0][..whole]).0, S::as_simd_f64s(&columns[1][..whole]).0);
    let (c, d) = (S::as_simd_f64s(&columns[2][..whole]).0, S::as_simd_f64s(&columns[3][..whole]).0);
    let (mut middles, mut sums, mut factors) =
        ([simd.splat_f64s(0.0); 4], [simd.splat_f64s(0.0); 4], [0.0; 4]);
    for k in 0..4 {
        middles[k] = simd.splat_f64s(centres[k]);
    }
    for ((((v, a), b), c), d) in lanes.iter().zip(a).zip(b).zip(c).zip(d) {
        for (k, x) in [a, b, c, d].into_iter().enumerate() {
            sums[k] = simd.mul_add_e_f64s(simd.sub_f64s(*x, middles[k]), *v, sums[k]);
        }
    }
    for k in 0..4 {
        let rest = || columns[k][whole..].iter().map(|x| x - centres[k]);
        factors[k] =
            weights[k] * (simd.reduce_sum_f64s(sums[k]) + rest().zip(tail).map(|(z, v)| z * v).sum::<f64>());
        out[whole..].iter_mut().zip(rest()).for_each(|(out, z)| *out += factors[k] * z);
        sums[k] = simd.splat_f64s(factors[k]);
    }
    for ((((out, a), b), c), d) in S::as_mut_simd_f64s(out).0.iter_mut().zip(a).zip(b).zip(c).zip(d) {
        for (k, x) in [a, b, c, d].into_iter().enumerate() {
            *out = simd.mul_add_e_f64s(simd.sub_f64s(*x, middles[k]), sums[k], *out);
        }
    }
    factors
}

/// `out += S·v`, given the lower triangle of `S`. Each entry is read once.
#[pulp::with_simd(add_symmetric_product = pulp::Arch::new())]
#[inline(always)]
pub fn add_symmetric_product_simd<S: Simd>(simd: S, out: &mut [f64], lower: &Matrix, v: &[f64]) {
    for start in (0..v.len()).step_by(4) {
        let end = v.len().min(start + 4);
        for j in start..end {
            (start..end).for_each(|i| out[i] += lower[(i.max(j), i.min(j))] * v[j]);
        }
        if end < v.len() {
            let columns = [0, 1, 2, 3].map(|k| &lower.col(start + k)[end..]);
            let sums = dot4_with(simd, columns, &v[end..]);
            (0..4).for_each(|k| out[start + k] += sums[k]);
            subtract4_with(simd, &mut out[end..], columns, [0, 1, 2, 3].map(|k| -v[start + k]));
        }
    }
}

/// Multiplies in place.
pub fn scale(x: &mut [f64], factor: f64) {
    x.iter_mut().for_each(|x| *x *= factor);
}

/// Keeps several partial sums, which the compiler may not do to a plain loop.
pub fn sum(x: &[f64]) -> f64 {
    x.chunks(256).map(|run| dot(run, &[1.0; 256])).sum()
}

/// The Euclidean norm, safe from overflow and underflow.
pub fn norm(x: &[f64]) -> f64 {
    let squares = dot(x, x);
    if (1e-280..1e280).contains(&squares) { squares.sqrt() } else { faer::ColRef::from_slice(x).norm_l2() }
}

/// A plane rotation: `(a, b) ← (cos·a + sin·b, cos·b − sin·a)`.
pub fn rotate(a: &mut [f64], b: &mut [f64], cos: f64, sin: f64) {
    vectorised!(for (a, b) in a.iter_mut().zip(b) {
        (*a, *b) = (cos * *a + sin * *b, cos * *b - sin * *a);
    });
}

/// Writes some points' squared distances from `query`, and returns the least. `points` go coordinate
/// by coordinate, and each difference is multiplied by its entry of `factors`. No CPU fuses the steps.
#[pulp::with_simd(squared_distances = pulp::Arch::new())]
#[inline(always)]
pub fn squared_distances_simd<S: Simd>(
    simd: S,
    out: &mut [f64; 32],
    points: &[[f64; 32]],
    query: &[f64],
    factors: &[f64],
) -> f64 {
    let (out, mut least) = (S::as_mut_simd_f64s(out).0, simd.splat_f64s(f64::INFINITY));
    for (first, out) in (0..).step_by(4).zip(out.as_chunks_mut::<4>().0) {
        let mut sums = [simd.splat_f64s(0.0); 4];
        for ((values, &value), &factor) in points.iter().zip(query).zip(factors) {
            for (sum, values) in sums.iter_mut().zip(&S::as_simd_f64s(values).0[first..first + 4]) {
                let step =
                    simd.mul_f64s(simd.sub_f64s(simd.splat_f64s(value), *values), simd.splat_f64s(factor));
                *sum = simd.add_f64s(*sum, simd.mul_f64s(step, step));
            }
        }
        *out = sums;
        least = simd
            .min_f64s(least, simd.min_f64s(simd.min_f64s(sums[0], sums[1]), simd.min_f64s(sums[2], sums[3])));
    }
    simd.reduce_min_f64s(least)
}

/// `[Σ|x|, Σx², Σx⁴, max|x|]`.
#[pulp::with_simd(power_sums = pulp::Arch::new())]
#[inline(always)]
pub fn power_sums_simd<S: Simd>(simd: S, x: &[f64]) -> [f64; 4] {
    let (lanes, tail) = S::as_simd_f64s(x);
    let [mut first, mut second, mut fourth, mut largest] = [simd.splat_f64s(0.0); 4];
    for x in lanes.iter().copied().chain((!tail.is_empty()).then(|| simd.partial_load_f64s(tail))) {
        let (size, square) = (simd.abs_f64s(x), simd.mul_f64s(x, x));
        first = simd.add_f64s(first, size);
        second = simd.add_f64s(second, square);
        fourth = simd.mul_add_e_f64s(square, square, fourth);
        largest = simd.max_f64s(largest, size);
    }
    [
        simd.reduce_sum_f64s(first),
        simd.reduce_sum_f64s(second),
        simd.reduce_sum_f64s(fourth),
        simd.reduce_max_f64s(largest),
    ]
}

/// `target − intercept − x · b`, as if in twice the working precision.
pub fn exact_residual(target: f64, intercept: f64, x: &[f64], b: &[f64]) -> f64 {
    vectorised!({
        let (x_fours, x_rest) = x.as_chunks::<4>();
        let (b_fours, b_rest) = b.as_chunks::<4>();
        let (mut sums, mut errors) = ([0.0; 4], [0.0; 4]);
        for (x, b) in x_fours.iter().zip(b_fours) {
            for i in 0..4 {
                add_product(&mut sums[i], &mut errors[i], x[i], b[i]);
            }
        }
        let (mut sum, mut error) = (-target, errors.iter().sum());
        for (x, b) in x_rest.iter().zip(b_rest) {
            add_product(&mut sum, &mut error, *x, *b);
        }
        for part in sums.into_iter().chain([intercept]) {
            add_product(&mut sum, &mut error, part, 1.0);
        }
        -(sum + error)
    })
}
