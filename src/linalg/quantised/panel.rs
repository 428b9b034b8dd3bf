//! The product of a long matrix with a few vectors, all in 16-bit pairs of rows.

use super::shorts::{Shorts, with_shorts};
use crate::linalg::even_group_size;

/// Columns per panel. Within a panel, each pair of rows is contiguous.
pub const PANEL: usize = 32;
/// Over so many pairs of rows, a column or vector must keep within `LONGEST_SHORTS`.
pub const RUN: usize = 256;

/// Writes, for each vector, its `PANEL` products with the panel's columns. The vectors are
/// interleaved: `vectors` holds every vector's first pair, then every second one, and so on.
pub fn correlate_panel(panel: &[i32], vectors: &[i32], out: &mut [f32]) {
    with_shorts!(correlate(panel, vectors, out));
}

#[inline(always)]
fn correlate<S: Shorts>(simd: S, panel: &[i32], vectors: &[i32], out: &mut [f32]) {
    let count = out.len() / PANEL;
    // Six vectors fill the registers.
    let at_once = even_group_size(count, 6);
    out.fill(0.0);
    for (panel, vectors) in panel.chunks(RUN * PANEL).zip(vectors.chunks(RUN * count)) {
        for (group, out) in out.chunks_mut(at_once * PANEL).enumerate() {
            let first = group * at_once;
            match out.len() / PANEL {
                1 => few::<S, 1>(simd, panel, vectors, count, first, out),
                2 => few::<S, 2>(simd, panel, vectors, count, first, out),
                3 => few::<S, 3>(simd, panel, vectors, count, first, out),
                4 => few::<S, 4>(simd, panel, vectors, count, first, out),
                5 => few::<S, 5>(simd, panel, vectors, count, first, out),
                _ => few::<S, 6>(simd, panel, vectors, count, first, out),
            }
        }
    }
}

#[inline(always)]
fn few<S: Shorts, const N: usize>(
    simd: S,
    panel: &[i32],
    vectors: &[i32],
    count: usize,
    first: usize,
    out: &mut [f32],
) {
    let (panel, lanes) = (S::as_simd_i32s(panel).0, size_of::<S::i32s>() / size_of::<i32>());
    for left in (0..PANEL / lanes).step_by(2) {
        let mut sums = [[simd.splat_i32s(0); 2]; N];
        for (row, entries) in panel.chunks_exact(PANEL / lanes).zip(vectors.chunks_exact(count)) {
            let entries = &entries[first..first + N];
            for k in 0..N {
                for side in 0..2 {
                    let products = simd.multiply_pairs(simd.splat_i32s(entries[k]), row[left + side]);
                    sums[k][side] = simd.add_i32s(sums[k][side], products);
                }
            }
        }
        for (k, sums) in sums.into_iter().enumerate() {
            let sums: &[i32] = bytemuck::cast_slice(&sums);
            let out = &mut out[k * PANEL + left * lanes..][..2 * lanes];
            out.iter_mut().zip(sums).for_each(|(out, &sum)| *out += sum as f32);
        }
    }
}
