//! A single-precision copy of a wide design, which bounds the gradients of many folds in one
//! pass. It only decides which columns are looked at exactly, never a coefficient.

use rayon::prelude::*;

use crate::linalg::{Matrix, PANEL, correlate_panel, norm};

/// Panels per unit of parallel work.
const PANELS_AT_ONCE: usize = 32;

pub struct Screen {
    /// Unit-length columns. Within a panel, each row is contiguous.
    panels: Vec<f32>,
    rows: usize,
    /// The length that each column had.
    pub(super) lengths: Vec<f64>,
}

impl Screen {
    /// `centred(j, out)` writes column `j`, for all rows of the sample.
    pub fn new(rows: usize, width: usize, centred: impl Fn(usize, &mut [f64]) + Sync) -> Self {
        let mut panels = vec![0.0; width.next_multiple_of(PANEL) * rows];
        crate::pages::prefer_huge(&mut panels);
        let mut lengths = vec![0.0; width];
        let fill = |few: &mut Matrix, (index, (panel, lengths)): (usize, (&mut [f32], &mut [f64]))| {
            let mut inverses = [0.0; PANEL];
            for (k, length) in lengths.iter_mut().enumerate() {
                centred(index * PANEL + k, few.col_mut(k));
                *length = norm(few.col(k));
                inverses[k] = if *length > f64::MIN_POSITIVE { 1.0 / *length } else { 0.0 };
            }
            for (i, row) in panel.chunks_exact_mut(PANEL).enumerate() {
                (0..PANEL).for_each(|k| row[k] = (few[(i, k)] * inverses[k]) as f32);
            }
        };
        let work = panels.par_chunks_mut(PANEL * rows).zip(lengths.par_chunks_mut(PANEL)).enumerate();
        work.with_min_len(PANELS_AT_ONCE).for_each_init(|| Matrix::zeros(rows, PANEL), fill);
        Self { panels, rows, lengths }
    }

    pub(super) fn rows(&self) -> usize {
        self.rows
    }

    /// The most by which a cosine can be wrong (Higham 2002, section 3.1).
    pub(super) fn error(&self) -> f64 {
        (self.rows + 4) as f64 * f64::from(f32::EPSILON)
    }

    /// Correlates every column with each of `directions`: unit vectors, interleaved.
    pub(super) fn correlate(&self, directions: &[f32], cosines: &mut Cosines) {
        cosines.directions = directions.len() / self.rows;
        cosines.values.resize(self.lengths.len().next_multiple_of(PANEL) * cosines.directions, 0.0);
        let work = cosines
            .values
            .par_chunks_mut(PANEL * cosines.directions)
            .zip(self.panels.par_chunks(PANEL * self.rows));
        work.with_min_len(PANELS_AT_ONCE)
            .with_max_len(PANELS_AT_ONCE)
            .for_each(|(out, panel)| correlate_panel(panel, directions, out));
    }
}

#[derive(Default)]
pub(super) struct Cosines {
    values: Vec<f32>,
    directions: usize,
}

impl Cosines {
    /// Writes one direction's cosines, each times `size` and its entry of `factors`.
    pub fn scaled(&self, direction: usize, size: f64, factors: &[f64], out: &mut [f64]) {
        let panels =
            self.values.chunks(PANEL * self.directions).map(|panel| &panel[direction * PANEL..][..PANEL]);
        for ((out, factors), cosines) in out.chunks_mut(PANEL).zip(factors.chunks(PANEL)).zip(panels) {
            for ((out, factor), &cosine) in out.iter_mut().zip(factors).zip(cosines) {
                *out = size * factor * f64::from(cosine);
            }
        }
    }
}
