//! Scores of many points against a few queries, in 16-bit pairs of coordinates, reduced to minima at once.

use super::shorts::{Shorts, with_shorts};

/// Points that share one minimum.
pub const CELL: usize = 8;
/// Cells per chunk. A chunk holds each point's level and then each pair in turn, by member and then by cell.
pub const CELLS: usize = 16;
/// Queries that are interleaved, pair by pair.
pub const QUERIES_AT_ONCE: usize = 6;

/// The member of its cell that a minimum belongs to.
pub fn member_of(minimum: i32) -> usize {
    minimum as usize % CELL
}

/// A score is a point's level plus its product with a query. Writes each cell's lowest to `minima`,
/// and its next to `seconds`, with a row per query. Their last bits give way to [`member_of`].
pub fn cell_minima(chunks: &[i32], queries: &[i32], pairs: usize, minima: &mut [i32], seconds: &mut [i32]) {
    with_shorts!(scan(chunks, queries, pairs, minima, seconds));
}

#[inline(always)]
fn scan<S: Shorts>(
    simd: S,
    chunks: &[i32],
    queries: &[i32],
    pairs: usize,
    minima: &mut [i32],
    seconds: &mut [i32],
) {
    let (vectors, stride) =
        (CELLS * size_of::<i32>() / size_of::<S::i32s>(), chunks.len() / (CELL * (pairs + 1)));
    for (index, chunk) in chunks.chunks_exact(CELL * CELLS * (pairs + 1)).enumerate() {
        let chunk = S::as_simd_i32s(chunk).0;
        for (first, batch) in
            (0..).step_by(QUERIES_AT_ONCE).zip(queries.chunks_exact(QUERIES_AT_ONCE * pairs))
        {
            for vector in 0..vectors {
                let mut lowest = [[simd.splat_i32s(i32::MAX); 2]; QUERIES_AT_ONCE];
                // So many members by all of the queries fill the registers.
                if S::REGISTER_COUNT >= 32 {
                    score::<S, 4>(simd, chunk, batch, vector, &mut lowest);
                } else {
                    score::<S, 2>(simd, chunk, batch, vector, &mut lowest);
                }
                for (query, [minimum, second]) in (first..).zip(lowest) {
                    let start = query * stride + index * CELLS;
                    S::as_mut_simd_i32s(&mut minima[start..][..CELLS]).0[vector] = minimum;
                    S::as_mut_simd_i32s(&mut seconds[start..][..CELLS]).0[vector] = second;
                }
            }
        }
    }
}

#[inline(always)]
fn score<S: Shorts, const M: usize>(
    simd: S,
    chunk: &[S::i32s],
    batch: &[i32],
    vector: usize,
    lowest: &mut [[S::i32s; 2]; QUERIES_AT_ONCE],
) {
    let vectors = CELLS * size_of::<i32>() / size_of::<S::i32s>();
    let (levels, pairs) = chunk.split_at(CELL * vectors);
    for first in (0..CELL).step_by(M) {
        let mut sums =
            [std::array::from_fn::<_, M, _>(|m| levels[(first + m) * vectors + vector]); QUERIES_AT_ONCE];
        for (members, entries) in
            pairs.chunks_exact(CELL * vectors).zip(batch.as_chunks::<QUERIES_AT_ONCE>().0)
        {
            for q in 0..QUERIES_AT_ONCE {
                for m in 0..M {
                    let products = simd
                        .multiply_pairs(simd.splat_i32s(entries[q]), members[(first + m) * vectors + vector]);
                    sums[q][m] = simd.add_i32s(sums[q][m], products);
                }
            }
        }
        for (lowest, sums) in lowest.iter_mut().zip(sums) {
            for (m, sum) in sums.into_iter().enumerate() {
                let [minimum, second] = *lowest;
                let kept = simd.and_u32s(bytemuck::cast(sum), simd.splat_u32s(!(CELL as u32 - 1)));
                let own = bytemuck::cast(simd.or_u32s(kept, simd.splat_u32s((first + m) as u32)));
                *lowest = [simd.min_i32s(minimum, own), simd.min_i32s(second, simd.max_i32s(minimum, own))];
            }
        }
    }
}
