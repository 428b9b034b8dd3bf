//! A 16-bit copy of a wide design, which bounds the gradients of many folds in one pass. It only
//! decides which columns are looked at exactly, never a coefficient.

use rayon::prelude::*;

use crate::linalg::{LONGEST_SHORTS, PANEL, RUN, correlate_panel, norm, pair, vectorised};

/// Panels per unit of parallel work.
const PANELS_AT_ONCE: usize = 16;

pub struct QuantisedDesign {
    panels: Vec<i32>,
    /// Pairs of rows.
    pairs: usize,
    /// What one step of each column stands for.
    steps: Vec<f64>,
    pub lengths: Vec<f64>,
    /// The largest share of a column's length that rounding may have changed.
    error: f64,
}

/// Writes an even number of values as pairs of steps, and returns the size of a step.
fn round(values: &[f64], out: &mut [i32]) -> f64 {
    let step = values.chunks(2 * RUN).map(norm).fold(0.0, f64::max) / LONGEST_SHORTS;
    let inverse = if step > f64::MIN_POSITIVE { 1.0 / step } else { 0.0 };
    vectorised!(for (out, [first, second]) in out.iter_mut().zip(values.as_chunks().0) {
        *out = pair(first * inverse, second * inverse);
    });
    step
}

/// Each of the values was moved by at most half a step.
fn rounding_error(pairs: usize, step: f64, length: f64) -> f64 {
    if length > 0.0 { 0.5 * (2.0 * pairs as f64).sqrt() * step / length } else { 0.0 }
}

impl QuantisedDesign {
    /// `centred(j, out)` writes column `j`, for all rows of the sample.
    pub fn new(rows: usize, width: usize, centred: impl Fn(usize, &mut [f64]) + Sync) -> Self {
        let (pairs, mut sizes) = (rows.div_ceil(2), vec![(0.0, 0.0); width]);
        let mut panels = vec![0; width.next_multiple_of(PANEL) * pairs];
        let fill = |index: usize, panel: &mut [i32], sizes: &mut [(f64, f64)]| {
            let (mut column, mut rounded) = (vec![0.0; 2 * pairs], vec![0; PANEL * pairs]);
            for (k, (size, rounded)) in sizes.iter_mut().zip(rounded.chunks_mut(pairs)).enumerate() {
                centred(index * PANEL + k, &mut column[..rows]);
                *size = (round(&column, rounded), norm(&column));
            }
            for (i, row) in panel.as_chunks_mut::<PANEL>().0.iter_mut().enumerate() {
                (0..PANEL).for_each(|k| row[k] = rounded[k * pairs + i]);
            }
        };
        let work = panels.par_chunks_mut(PANEL * pairs).zip(sizes.par_chunks_mut(PANEL)).enumerate();
        work.with_min_len(PANELS_AT_ONCE).for_each(|(index, (panel, sizes))| fill(index, panel, sizes));
        let error =
            sizes.iter().map(|&(step, length)| rounding_error(pairs, step, length)).fold(0.0, f64::max);
        let (steps, lengths) = sizes.into_iter().unzip();
        Self { panels, pairs, steps, lengths, error }
    }

    /// Correlates every column with some residuals, each given with the rows that it is for.
    pub fn correlate(&self, residuals: &[(&[u32], &[f64])]) -> Products {
        let (count, mut rounded) = (residuals.len(), vec![0; self.pairs]);
        let mut directions = vec![0; count * self.pairs];
        let mut products = Products {
            values: vec![0.0; self.lengths.len().next_multiple_of(PANEL) * count],
            sizes: Vec::new(),
        };
        for (index, (rows, residual)) in residuals.iter().enumerate() {
            let mut spread = vec![0.0; 2 * self.pairs];
            rows.iter().zip(*residual).for_each(|(&row, &value)| spread[row as usize] = value);
            let (step, length) = (round(&spread, &mut rounded), norm(residual));
            directions[index..].iter_mut().step_by(count).zip(&rounded).for_each(|(out, &pair)| *out = pair);
            // Both sides were rounded, and so was each run's sum.
            let own = rounding_error(self.pairs, step, length);
            let sums = (2 + self.pairs / RUN) as f64 * f64::from(f32::EPSILON);
            products.sizes.push((step, length * ((1.0 + self.error) * (1.0 + own) * (1.0 + sums) - 1.0)));
        }
        let work =
            products.values.par_chunks_mut(PANEL * count).zip(self.panels.par_chunks(PANEL * self.pairs));
        work.with_min_len(PANELS_AT_ONCE)
            .with_max_len(PANELS_AT_ONCE)
            .for_each(|(out, panel)| correlate_panel(panel, &directions, out));
        products
    }

    /// Writes one residual's products, each times its entry of `factors`. Returns how far they may
    /// be off, per unit of a column's length.
    pub fn read(&self, products: &Products, index: usize, factors: &[f64], out: &mut [f64]) -> f64 {
        let (size, error) = products.sizes[index];
        let panels = products.values.chunks(PANEL).skip(index).step_by(products.sizes.len());
        let columns = out.chunks_mut(PANEL).zip(factors.chunks(PANEL)).zip(self.steps.chunks(PANEL));
        vectorised!(for (((out, factors), steps), products) in columns.zip(panels) {
            for (((out, factor), step), &product) in out.iter_mut().zip(factors).zip(steps).zip(products) {
                *out = size * (factor * step) * f64::from(product);
            }
        });
        error
    }
}

pub struct Products {
    /// In steps, by panel and then by residual.
    values: Vec<f32>,
    /// Each residual's step and error.
    sizes: Vec<(f64, f64)>,
}
