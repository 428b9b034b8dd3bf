//! A single-precision product of a long matrix with a few vectors.

use pulp::Simd;

/// Columns per panel. Within a panel, each row is contiguous.
pub const PANEL: usize = 16;

/// Writes, for each vector, its `PANEL` products with the panel's columns. The vectors are
/// interleaved: `vectors` holds every vector's first entry, then every second one, and so on.
#[pulp::with_simd(correlate_panel = pulp::Arch::new())]
#[inline(always)]
pub fn correlate_panel_simd<S: Simd>(simd: S, panel: &[f32], vectors: &[f32], out: &mut [f32]) {
    let count = out.len() / PANEL;
    // Six vectors fill the registers.
    let at_once = count.div_ceil(count.div_ceil(6));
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

#[inline(always)]
fn few<S: Simd, const N: usize>(
    simd: S,
    panel: &[f32],
    vectors: &[f32],
    count: usize,
    first: usize,
    out: &mut [f32],
) {
    let per_row = PANEL * size_of::<f32>() / size_of::<S::f32s>();
    let (panel, out) = (S::as_simd_f32s(panel).0, S::as_mut_simd_f32s(out).0);
    for left in (0..per_row).step_by(2) {
        let right = (left + 1).min(per_row - 1);
        let mut sums = [[simd.splat_f32s(0.0); 2]; N];
        for (row, entries) in panel.chunks_exact(per_row).zip(vectors.chunks_exact(count)) {
            let entries = &entries[first..first + N];
            for k in 0..N {
                let entry = simd.splat_f32s(entries[k]);
                sums[k] = [
                    simd.mul_add_e_f32s(entry, row[left], sums[k][0]),
                    simd.mul_add_e_f32s(entry, row[right], sums[k][1]),
                ];
            }
        }
        for k in 0..N {
            [out[k * per_row + left], out[k * per_row + right]] = sums[k];
        }
    }
}
