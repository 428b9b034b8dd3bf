//! Neighbours in many dimensions. Products of rounded points give a lower bound for every cell of
//! a few points, and only points that could be neighbours are measured exactly.

use super::nearest::{Nearest, Neighbour};
use super::points::Points;
use crate::linalg::{
    CELL, CELLS, LONGEST_SHORTS, QUERIES_AT_ONCE, cell_minima, member_of, norm, pair, unpair, vectorised,
};

/// No score is this high. It leaves room for the member's number.
const NOWHERE: i32 = i32::MAX - 2 * CELL as i32;

#[derive(Debug)]
pub(super) struct Scan {
    /// Each point's half squared length, and its negated coordinates.
    chunks: Vec<i32>,
    grid: Grid,
    /// The farthest that rounding has moved a point.
    error: f64,
}

/// Rounds points to whole steps. Far ones are first pulled in to a sphere, which brings no two
/// points farther apart. So outliers cost the others no precision.
#[derive(Debug)]
struct Grid {
    /// Amid the points, in the data's units.
    middle: Vec<f64>,
    /// Per unit of scaled distance.
    steps: f64,
}

impl Grid {
    fn new(points: &Points) -> Self {
        let sample =
            || (0..points.count).step_by(points.count.div_ceil(255)).map(|index| points.point(index));
        let quantile = |mut values: Vec<f64>, share: f64| {
            let place = (share * values.len() as f64) as usize;
            *values.select_nth_unstable_by(place, f64::total_cmp).1
        };
        let middle: Vec<f64> = (0..points.dimensions())
            .map(|j| quantile(sample().map(|point| point[j]).collect(), 0.5))
            .collect();
        let typical = quantile(sample().map(|point| points.distance(point, &middle).sqrt()).collect(), 0.95);
        Self {
            middle,
            steps: Some(LONGEST_SHORTS / (4.0 * typical)).filter(|steps| steps.is_normal()).unwrap_or(1.0),
        }
    }

    /// Writes the pairs of `sign` times the point. Returns their squared length, and how far rounding moved them.
    #[inline(always)]
    fn round(
        &self,
        points: &Points,
        point: &[f64],
        sign: f64,
        scaled: &mut [f64],
        pairs: &mut [i32],
    ) -> (f64, f64) {
        for (((scaled, value), middle), inverse) in
            scaled.iter_mut().zip(point).zip(&self.middle).zip(&points.standardiser.inverse_scales)
        {
            *scaled = ((value - middle) * inverse).clamp(-1e300, 1e300);
        }
        // Rounding lengthens a point by less than the root of its dimensions.
        let factor =
            sign * self.steps.min((LONGEST_SHORTS - (point.len() as f64).sqrt()).max(0.0) / norm(scaled));
        let (mut length, mut error) = (0.0, 0.0);
        for (out, &[first, second]) in pairs.iter_mut().zip(scaled.as_chunks().0) {
            *out = pair(factor * first, factor * second);
            let [a, b] = unpair(*out);
            length += a * a + b * b;
            error += (a - factor * first).powi(2) + (b - factor * second).powi(2);
        }
        (length, error.sqrt())
    }
}

fn pairs_of(points: &Points) -> usize {
    points.dimensions().div_ceil(2).max(1)
}

impl Scan {
    pub fn new(points: &Points) -> Self {
        let (grid, pairs, mut error) = (Grid::new(points), pairs_of(points), 0.0f64);
        let padded = points.count.next_multiple_of(CELL * CELLS);
        let (mut chunks, mut scaled, mut rounded) =
            (vec![0; padded * (pairs + 1)], vec![0.0; 2 * pairs], vec![0; pairs]);
        for index in 0..padded {
            let (chunk, cell, member) = (index / (CELL * CELLS), index / CELL % CELLS, index % CELL);
            let place = |j: usize| ((chunk * (pairs + 1) + j) * CELL + member) * CELLS + cell;
            chunks[place(0)] = NOWHERE;
            if index < points.count {
                let (length, moved) =
                    grid.round(points, points.point(index), -1.0, &mut scaled, &mut rounded);
                (chunks[place(0)], error) = ((length / 2.0) as i32, error.max(moved));
                rounded.iter().enumerate().for_each(|(j, &pair)| chunks[place(j + 1)] = pair);
            }
        }
        Self { chunks, grid, error }
    }

    /// Calls `found` with the neighbours of each of `count` queries.
    pub fn search(
        &self,
        points: &Points,
        queries: &[f64],
        count: usize,
        nearest: &mut Nearest,
        mut found: impl FnMut(&[Neighbour]),
    ) {
        let (dimensions, pairs) = (points.dimensions(), pairs_of(points));
        // More queries share a pass over the points where that pass is long.
        let batch = QUERIES_AT_ONCE * (pairs / 6).clamp(4, 32).min(count.div_ceil(QUERIES_AT_ONCE));
        let cells = self.chunks.len() / (CELL * (pairs + 1));
        let (mut minima, mut seconds) = (vec![0; batch * cells], vec![0; batch * cells]);
        let (mut scaled, mut rounded) = (vec![0.0; 2 * pairs], vec![0; pairs]);
        let query = |q: usize| &queries[q * dimensions..][..dimensions];
        for first in (0..count).step_by(batch) {
            let own = first..count.min(first + batch);
            let (mut interleaved, mut sizes) =
                (vec![0; own.len().next_multiple_of(QUERIES_AT_ONCE) * pairs], Vec::new());
            for (at, q) in own.clone().enumerate() {
                sizes.push(self.grid.round(points, query(q), 1.0, &mut scaled, &mut rounded));
                rounded.iter().enumerate().for_each(|(j, &pair)| {
                    interleaved[(at / QUERIES_AT_ONCE * pairs + j) * QUERIES_AT_ONCE + at % QUERIES_AT_ONCE] =
                        pair
                });
            }
            cell_minima(&self.chunks, &interleaved, pairs, &mut minima, &mut seconds);
            for ((q, (length, error)), bounds) in
                own.zip(sizes).zip(minima.chunks(cells).zip(seconds.chunks(cells)))
            {
                // The highest score that a point at this squared distance could have.
                let ceiling = |distance: f64| {
                    let reach = distance.sqrt() * self.grid.steps + self.error + error + 1e-3;
                    ((reach * reach - length) / 2.0 + (CELL + 1) as f64) as i32
                };
                vectorised!(confirm(points, query(q), bounds, ceiling, nearest));
                found(nearest.in_order());
            }
        }
    }
}

/// Measures the points that the bounds leave in question.
#[inline(always)]
fn confirm(
    points: &Points,
    query: &[f64],
    (minima, seconds): (&[i32], &[i32]),
    ceiling: impl Fn(f64) -> i32,
    nearest: &mut Nearest,
) {
    nearest.restart(Neighbour::FARTHEST);
    // First the cells that probably hold the neighbours, then any others that still could.
    let (mut floor, mut limit) = (i32::MIN, likely_limit(minima, nearest.wanted));
    let mut picked = Vec::with_capacity(4 * nearest.wanted);
    while floor < limit {
        let known = picked.len();
        pick(minima, floor, limit, &mut picked);
        for &cell in &picked[known..] {
            offer(points, query, CELL * cell + member_of(minima[cell]), nearest);
        }
        nearest.tighten();
        (floor, limit) = (limit, ceiling(nearest.bar.distance()));
    }
    for cell in picked.into_iter().filter(|&cell| seconds[cell] <= limit) {
        for member in (0..CELL).filter(|&member| member != member_of(minima[cell])) {
            offer(points, query, CELL * cell + member, nearest);
        }
    }
}

#[inline(always)]
fn offer(points: &Points, query: &[f64], index: usize, nearest: &mut Nearest) {
    if index < points.count {
        nearest.offer([Neighbour::new(points.distance(query, points.point(index)), index as u32)]);
    }
}

/// A value that at least `wanted` cells reach, and not many more.
#[inline(always)]
fn likely_limit(minima: &[i32], wanted: usize) -> i32 {
    let mut lowest = vec![i32::MAX; (2 * wanted).next_multiple_of(CELLS)];
    for run in minima.chunks(lowest.len()) {
        lowest.iter_mut().zip(run).for_each(|(lowest, &value)| *lowest = value.min(*lowest));
    }
    *lowest.select_nth_unstable(wanted - 1).1
}

/// Adds the cells above `floor` and up to `limit`.
#[inline(always)]
fn pick(minima: &[i32], floor: i32, limit: i32, picked: &mut Vec<usize>) {
    for (index, run) in minima.as_chunks::<CELLS>().0.iter().enumerate() {
        let mut mask =
            (0..CELLS).fold(0u32, |mask, i| mask | u32::from((run[i] > floor) & (run[i] <= limit)) << i);
        while mask != 0 {
            picked.push(index * CELLS + mask.trailing_zeros() as usize);
            mask &= mask - 1;
        }
    }
}
