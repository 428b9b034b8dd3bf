//! Single-precision scores of many points against a few queries, reduced to minima at once.

use pulp::Simd;

/// Points that share one minimum.
pub const CELL: usize = 8;
/// Cells per chunk. A chunk holds each coordinate in turn, by member and then by cell.
pub const CELLS: usize = 16;
/// Queries that are scored together. They are interleaved, coordinate by coordinate.
pub const TRIO: usize = 3;

/// Writes each cell's smallest inner product with each query, a row of `minima` per query.
#[pulp::with_simd(cell_minima = pulp::Arch::new())]
#[inline(always)]
pub fn cell_minima_simd<S: Simd>(
    simd: S,
    chunks: &[f32],
    queries: &[f32],
    coordinates: usize,
    minima: &mut [f32],
) {
    let (vectors, stride) =
        (CELLS * size_of::<f32>() / size_of::<S::f32s>(), chunks.len() / (CELL * coordinates));
    for (index, chunk) in chunks.chunks_exact(CELL * CELLS * coordinates).enumerate() {
        let chunk = S::as_simd_f32s(chunk).0;
        for (trio, rows) in
            queries.chunks_exact(TRIO * coordinates).zip(minima.chunks_exact_mut(TRIO * stride))
        {
            for vector in 0..vectors {
                let mut lowest = [simd.splat_f32s(f32::INFINITY); TRIO];
                // Four members by three queries fill the registers.
                for half in [0, 4] {
                    let mut sums = [[simd.splat_f32s(0.0); 4]; TRIO];
                    for (members, entries) in
                        chunk.chunks_exact(CELL * vectors).zip(trio.as_chunks::<TRIO>().0)
                    {
                        for (sums, &entry) in sums.iter_mut().zip(entries) {
                            for m in 0..4 {
                                sums[m] = simd.mul_add_e_f32s(
                                    simd.splat_f32s(entry),
                                    members[(half + m) * vectors + vector],
                                    sums[m],
                                );
                            }
                        }
                    }
                    for (lowest, [a, b, c, d]) in lowest.iter_mut().zip(sums) {
                        *lowest =
                            simd.min_f32s(*lowest, simd.min_f32s(simd.min_f32s(a, b), simd.min_f32s(c, d)));
                    }
                }
                for (query, lowest) in lowest.into_iter().enumerate() {
                    S::as_mut_simd_f32s(&mut rows[query * stride + index * CELLS..][..CELLS]).0[vector] =
                        lowest;
                }
            }
        }
    }
}
