//! A block of rows summarised about its own mean.
//!
//! Training statistics are merged from blocks and never found by subtracting a block from a
//! total, which cancels on constant columns and on outliers.

use super::{Design, Scratch};
use crate::cancel::checkpoint;
use crate::linalg::{Matrix, Triangle, add_outer_products, aligned, axpy, vectorised};

const TILE_ROWS: usize = 256;

/// Covers the terms and, last, the target.
#[derive(Clone)]
pub struct Moments {
    pub count: usize,
    /// The sum of the rows' weights.
    pub weight: f64,
    /// The mean is `origin + offset`, which keeps its digits when it is large.
    pub(super) origin: Vec<f64>,
    pub(super) offset: Vec<f64>,
    pub(super) lowest: Vec<f64>,
    pub(super) highest: Vec<f64>,
    /// Powers of two that divide the deviations, so that their squares stay in range.
    pub(super) units: Vec<f64>,
    pub(super) squares: Vec<f64>,
    /// The lower triangle of the deviations' cross-products, if they were asked for.
    pub(super) products: Matrix,
}

/// The unit for values up to this size: 1 unless they are extreme.
pub(super) fn unit_for(lowest: f64, highest: f64) -> f64 {
    let exponent = libm::frexp(lowest.abs().max(highest.abs())).1;
    libm::ldexp(1.0, exponent / 256 * 256).clamp(2f64.powi(-768), 2f64.powi(768))
}

impl Moments {
    /// `rows` are positions in the design, at least one.
    pub fn of(design: &Design<'_>, rows: &[u32], with_products: bool) -> Self {
        let origin = rough_mean(design, rows);
        let mut moments = Self::sums(design, rows, &origin, &vec![1.0; origin.len()], with_products);
        let units: Vec<f64> =
            moments.lowest.iter().zip(&moments.highest).map(|(&low, &high)| unit_for(low, high)).collect();
        if units != moments.units {
            moments = Self::sums(design, rows, &origin, &units, with_products);
        }
        // So far `offset` is the sum of deviations from the origin.
        let (count, sums) = (moments.weight, moments.offset.clone());
        for (j, &sum) in sums.iter().enumerate() {
            moments.squares[j] = (moments.squares[j] - sum * (sum / count)).max(0.0);
            moments.offset[j] = sum / count * units[j];
            if with_products {
                axpy(&mut moments.products.col_mut(j)[j..], -sum / count, &sums[j..]);
            }
        }
        moments
    }

    /// Sums about `origin`. Long blocks are halved, always at the same places, for threads to share.
    fn sums(design: &Design<'_>, rows: &[u32], origin: &[f64], units: &[f64], with_products: bool) -> Self {
        let size = origin.len();
        let longest = if with_products { (8 * size).max(4096) } else { ((1 << 20) / size).max(64) };
        if rows.len() > longest {
            let (first, second) = rows.split_at((rows.len() / 2).next_multiple_of(8));
            let half = |rows| Self::sums(design, rows, origin, units, with_products);
            let (first, second) = rayon::join(|| half(first), || half(second));
            return first.add_sums(second);
        }
        checkpoint();
        let (mut sums, mut squares) = (vec![0.0; size], vec![0.0; size]);
        let (mut lowest, mut highest) = (vec![f64::INFINITY; size], vec![f64::NEG_INFINITY; size]);
        let mut products = if with_products { Matrix::zeros(size, size) } else { Matrix::default() };
        let inverses: Vec<f64> = units.iter().map(|unit| 1.0 / unit).collect();
        let (mut tile, mut scratch) = (Matrix::zeros(aligned(size), 0), Scratch::default());
        for rows in rows.chunks(if with_products { TILE_ROWS } else { 1 }) {
            tile.set_cols(rows.len());
            vectorised!(for (k, &position) in rows.iter().enumerate() {
                let (row, deviations) = (design.row(position, &mut scratch), tile.col_mut(k));
                add_row(
                    row,
                    design.weight(position).sqrt(),
                    origin,
                    &inverses,
                    deviations,
                    &mut sums,
                    &mut squares,
                    &mut lowest,
                    &mut highest,
                );
            });
            if with_products {
                add_outer_products(&mut products, 1.0, tile.view().subrows(0, size));
            }
        }
        Self {
            count: rows.len(),
            weight: rows.iter().map(|&position| design.weight(position)).sum(),
            origin: origin.to_vec(),
            offset: sums,
            lowest,
            highest,
            units: units.to_vec(),
            squares,
            products,
        }
    }

    fn add_sums(mut self, mut other: Self) -> Self {
        self.count += other.count;
        self.weight += other.weight;
        axpy(&mut self.offset, 1.0, &other.offset);
        axpy(&mut self.squares, 1.0, &other.squares);
        axpy(self.products.values_mut(), 1.0, other.products.values_mut());
        for j in 0..self.origin.len() {
            self.lowest[j] = self.lowest[j].min(other.lowest[j]);
            self.highest[j] = self.highest[j].max(other.highest[j]);
        }
        self
    }

    /// Rows with the block's cross-products, found without forming them: its deviations or, if
    /// there are many, their QR factor. Each is a column of the result.
    pub fn factor(&self, design: &Design<'_>, rows: &[u32]) -> Matrix {
        let size = self.origin.len();
        let deviations = |rows: &[u32]| {
            let (mut tile, mut scratch) = (Matrix::zeros(size, rows.len()), Scratch::default());
            for (k, &position) in rows.iter().enumerate() {
                let root = design.weight(position).sqrt();
                for (j, (out, value)) in
                    tile.col_mut(k).iter_mut().zip(design.row(position, &mut scratch)).enumerate()
                {
                    *out = (value - self.origin[j] - self.offset[j]) / self.units[j] * root;
                }
            }
            tile
        };
        if rows.len() <= size {
            return deviations(rows);
        }
        let mut triangle = Triangle::new(size);
        rows.chunks(TILE_ROWS).for_each(|rows| triangle.absorb(deviations(rows).view().transpose()));
        Matrix::copy_of(triangle.matrix().view().transpose())
    }
}

/// Separate slices let the compiler see that they don't overlap.
#[expect(clippy::too_many_arguments)]
#[inline(always)]
fn add_row(
    row: &[f64],
    root_weight: f64,
    origin: &[f64],
    inverses: &[f64],
    deviations: &mut [f64],
    sums: &mut [f64],
    squares: &mut [f64],
    lowest: &mut [f64],
    highest: &mut [f64],
) {
    let size = row.len();
    let (origin, inverses, deviations) = (&origin[..size], &inverses[..size], &mut deviations[..size]);
    let (sums, squares, lowest, highest) =
        (&mut sums[..size], &mut squares[..size], &mut lowest[..size], &mut highest[..size]);
    for j in 0..size {
        let deviation = (row[j] - origin[j]) * inverses[j] * root_weight;
        deviations[j] = deviation;
        sums[j] += deviation * root_weight;
        squares[j] += deviation * deviation;
        lowest[j] = if row[j] < lowest[j] { row[j] } else { lowest[j] };
        highest[j] = if row[j] > highest[j] { row[j] } else { highest[j] };
    }
}

/// The mean of a few rows spread over the block. Because they belong to the block, sums of
/// squares about it cancel by no more than the ratio of the block's size to theirs.
fn rough_mean(design: &Design<'_>, rows: &[u32]) -> Vec<f64> {
    let mut scratch = Scratch::default();
    let first = design.row(rows[0], &mut scratch).to_vec();
    let mut mean = first.clone();
    // A few rows may carry nearly all of the weight, so then none is skipped.
    let sample = rows.iter().step_by(if design.is_weighted() { 1 } else { (rows.len() / 32).max(8) });
    let total: f64 = sample.clone().map(|&position| design.weight(position)).sum();
    for &position in sample.skip(1) {
        let share = design.weight(position) / total;
        for ((mean, value), first) in mean.iter_mut().zip(design.row(position, &mut scratch)).zip(&first) {
            *mean += share * (value - first);
        }
    }
    mean
}
