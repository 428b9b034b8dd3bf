//! Neighbours in many dimensions. Single-precision products give a lower bound for every cell of
//! a few points, and only cells that could hold a neighbour are measured exactly.

use wide::{CmpGt, CmpLe, f32x4};

use super::points::{Nearest, Points};
use crate::linalg::{CELL, CELLS, TRIO, cell_minima, vectorised};

#[derive(Debug)]
pub(super) struct Scan {
    /// Each point's negated coordinates and then half its squared length, less the round-off.
    chunks: Vec<f32>,
    /// Brings the scaled coordinates into single precision's range.
    unit: f64,
    /// The share of a squared length that is left once round-off is allowed for.
    sure: f64,
}

fn scaled<'a>(points: &'a Points, point: &'a [f64], unit: f64) -> impl Iterator<Item = f64> {
    let scaling = &points.standardiser;
    point
        .iter()
        .zip(&scaling.centres)
        .zip(&scaling.inverse_scales)
        .map(move |((value, centre), inverse)| (value - centre) * inverse * unit)
}

impl Scan {
    pub fn new(points: &Points) -> Self {
        let coordinates = points.dimensions() + 1;
        let largest = (0..points.count)
            .flat_map(|index| scaled(points, points.point(index), 1.0))
            .fold(1e-200, |a: f64, b| a.max(b.abs()));
        let (unit, sure) = (1e6 / largest, 1.0 - 2.0 * (coordinates + 4) as f64 * f64::from(f32::EPSILON));
        let padded = points.count.next_multiple_of(CELL * CELLS);
        let mut chunks = vec![0.0; padded * coordinates];
        for index in 0..padded {
            let (chunk, cell, member) = (index / (CELL * CELLS), index / CELL % CELLS, index % CELL);
            let place = |j: usize| ((chunk * coordinates + j) * CELL + member) * CELLS + cell;
            let mut squares = if index < points.count { 0.0 } else { f64::INFINITY };
            for (j, value) in
                scaled(points, if index < points.count { points.point(index) } else { &[] }, unit).enumerate()
            {
                chunks[place(j)] = -value as f32;
                squares += value * value;
            }
            chunks[place(coordinates - 1)] = (sure * squares / 2.0) as f32;
        }
        Self { chunks, unit, sure }
    }

    /// Fills one `Nearest` per query.
    pub fn search(&self, points: &Points, queries: &[f64], all: &mut [Nearest]) {
        let dimensions = points.dimensions();
        let (coordinates, cells) = (dimensions + 1, self.chunks.len() / (CELL * (dimensions + 1)));
        let query = |q: usize| &queries[q * dimensions..][..dimensions];
        let mut interleaved = vec![1.0; all.len().next_multiple_of(TRIO) * coordinates];
        let mut lengths = vec![0.0; all.len()];
        for (q, length) in lengths.iter_mut().enumerate() {
            for (j, value) in scaled(points, query(q), self.unit).enumerate() {
                interleaved[(q / TRIO * coordinates + j) * TRIO + q % TRIO] = value as f32;
                *length += value * value;
            }
        }
        let (mut minima, mut picked, mut others) =
            (vec![0.0; all.len().next_multiple_of(TRIO) * cells], Vec::new(), Vec::new());
        cell_minima(&self.chunks, &interleaved, coordinates, &mut minima);
        vectorised(
            #[inline(always)]
            || {
                for (q, (nearest, minima)) in all.iter_mut().zip(minima.chunks_exact_mut(cells)).enumerate() {
                    // So far out, the products may have overflowed and bound nothing.
                    if lengths[q] > 1e50 {
                        minima.fill(f32::MIN);
                    }
                    let ceiling = |nearest: &Nearest| {
                        (((nearest.bar().0 * self.unit * self.unit - self.sure * lengths[q]) / 2.0 + 1e-30)
                            as f32)
                            .next_up()
                            .max(f32::MIN)
                    };
                    // First the cells that probably hold the neighbours, then any others that still could.
                    let (mut floor, mut limit) = (f32::NEG_INFINITY, likely_limit(minima, nearest.wanted));
                    while floor < limit {
                        pick(minima, floor, limit, &mut picked);
                        // Each cell's nearest member comes nearly in order. The others then mostly fail the bar.
                        others.clear();
                        for &(minimum, cell) in &picked {
                            if minimum > ceiling(nearest) {
                                break;
                            }
                            let mut members = [(f64::INFINITY, u32::MAX); CELL];
                            for (member, index) in members.iter_mut().zip(CELL * cell..points.count) {
                                *member = (points.distance(query(q), points.point(index)), index as u32);
                            }
                            let first = (1..CELL)
                                .fold(0, |first, m| if members[m].0 < members[first].0 { m } else { first });
                            nearest.offer(std::mem::replace(&mut members[first], (f64::INFINITY, u32::MAX)));
                            others.extend(members);
                        }
                        for &other in &others {
                            nearest.offer(other);
                        }
                        (floor, limit) = (limit, ceiling(nearest));
                    }
                }
            },
        );
    }
}

/// A value that at least `wanted` cells reach, and not many more.
#[inline(always)]
fn likely_limit(minima: &[f32], wanted: usize) -> f32 {
    let mut lowest = vec![f32::INFINITY; (2 * wanted).next_multiple_of(CELLS)];
    for run in minima.chunks(lowest.len()) {
        lowest
            .iter_mut()
            .zip(run)
            .for_each(|(lowest, &value)| *lowest = if value < *lowest { value } else { *lowest });
    }
    *lowest.select_nth_unstable_by(wanted - 1, f32::total_cmp).1
}

/// The cells above `floor` and up to `limit`, lowest first.
#[inline(always)]
fn pick(minima: &[f32], floor: f32, limit: f32, picked: &mut Vec<(f32, usize)>) {
    picked.clear();
    for (index, run) in minima.as_chunks::<CELLS>().0.iter().enumerate() {
        let within = |four: &[f32; 4]| {
            let four = f32x4::from(*four);
            (four.cmp_gt(f32x4::splat(floor)) & four.cmp_le(f32x4::splat(limit))).move_mask()
        };
        let mut mask = run.as_chunks().0.iter().rev().fold(0, |mask, four| mask << 4 | within(four));
        while mask != 0 {
            let k = mask.trailing_zeros() as usize;
            picked.push((run[k], index * CELLS + k));
            mask &= mask - 1;
        }
    }
    picked.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
}
