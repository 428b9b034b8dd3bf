//! Iterative refinement of least squares against the raw data.
//!
//! Rounding the residuals r, or the sums Xᵀr, costs the square of the condition number times ‖r‖
//! (Björck 1967). So where digits are at stake, the coefficients and the residuals are carried in
//! twice the working precision, and those sums in three times.

use rayon::prelude::*;

use super::training::Training;
use crate::features::Scratch;
use crate::linalg::{DoubleDouble, TripleSum, axpy, exact_residual, scaled_inverse_norm, vectorised};

/// `x ← (XᵀX)⁻¹x`.
pub type Inverse = Box<dyn Fn(&mut [f64]) + Send + Sync>;

/// One step in the working precision is enough if the cross-products' condition number is below
/// this, and the step is below that share of the coefficients.
const HARMLESS_CONDITION: f64 = 100.0;
const HARMLESS_STEP: f64 = 1e-13;
/// An error below this share of the coefficients leaves all the digits of even a small one.
const NEGLIGIBLE_ERROR: f64 = 1e-24;
const MOST_STEPS: usize = 12;
const ROWS_AT_ONCE: usize = 2048;

/// A fit in original units, on its way to the exact one.
struct Refinement<'a> {
    training: &'a Training<'a>,
    terms: &'a [usize],
    /// On those terms, scaled.
    inverse: &'a Inverse,
    intercept: DoubleDouble,
    coefs: Vec<DoubleDouble>,
}

/// The sums of the weighted residuals.
struct Gradient {
    /// Times each centred term.
    by_term: Vec<f64>,
    total: f64,
}

/// How far a step went, as a share of what it changed.
#[derive(Default)]
struct StepSize {
    coefs: f64,
    /// Terms that lie far from zero pass the coefficients' errors on to it, magnified.
    intercept: f64,
}

impl StepSize {
    fn is_harmless(&self) -> bool {
        self.coefs.max(self.intercept) <= HARMLESS_STEP
    }
}

/// Corrects the intercept and the coefficients of the `terms`.
pub fn refine(
    training: &Training<'_>,
    terms: &[usize],
    inverse: &Inverse,
    intercept: &mut f64,
    coefs: &mut [f64],
) {
    let precise_coefs = coefs.iter().map(|&b| b.into()).collect();
    let mut fit =
        Refinement { training, terms, inverse, intercept: (*intercept).into(), coefs: precise_coefs };
    let rows = training.statistics.splits.training(training.fold);
    if fit.condition() > HARMLESS_CONDITION || !fit.step(fit.quick_gradient(&rows)).is_harmless() {
        fit.converge(&rows);
    }
    *intercept = fit.intercept.rounded();
    coefs.iter_mut().zip(fit.coefs).for_each(|(b, precise)| *b = precise.rounded());
}

impl Refinement<'_> {
    /// The norm of the inverse for terms of unit length.
    fn condition(&self) -> f64 {
        let scaling = &self.training.scaling;
        let length = |&j: &usize| scaling.spreads()[j] * scaling.inverse_scales[j] * scaling.weight.sqrt();
        scaled_inverse_norm(self.inverse, &self.terms.iter().map(length).collect::<Vec<_>>())
    }

    fn converge(&mut self, rows: &[u32]) {
        let mut sizes = Vec::new();
        while sizes.len() < MOST_STEPS {
            let size = self.step(self.precise_gradient(rows)).coefs;
            let is_stalled = sizes.len() > 1 && sizes.last().is_some_and(|&last| size >= last);
            sizes.push(size);
            // Each step leaves about the share of the error that the first solve did.
            if size * sizes[0] < NEGLIGIBLE_ERROR || is_stalled {
                break;
            }
        }
    }

    /// Each residual is right to the working precision, and is summed in it.
    fn quick_gradient(&self, rows: &[u32]) -> Gradient {
        let Training { statistics, scaling, .. } = self.training;
        let (design, width, intercept) =
            (&statistics.design, self.training.width(), self.intercept.rounded());
        let mut dense = vec![0.0; width];
        self.terms.iter().zip(&self.coefs).for_each(|(&j, b)| dense[j] = b.rounded());
        let sums_over = |rows: &[u32]| {
            let (mut sums, mut scratch) = (vec![0.0; width + 1], Scratch::default());
            for &position in rows {
                let row = design.row(position, &mut scratch);
                let residual =
                    design.weight(position) * exact_residual(row[width], intercept, &row[..width], &dense);
                let entries = sums[..width].iter_mut().zip(row).zip(&scaling.origin);
                vectorised!(entries.for_each(|((sum, x), origin)| *sum += (x - origin) * residual));
                sums[width] += residual;
            }
            sums
        };
        let mut sums = vec![0.0; width + 1];
        let parts: Vec<Vec<f64>> = rows.par_chunks(ROWS_AT_ONCE).map(sums_over).collect();
        parts.iter().for_each(|part| axpy(&mut sums, 1.0, part));
        let by_term = self.terms.iter().map(|&j| sums[j] - scaling.offset[j] * sums[width]).collect();
        Gradient { by_term, total: sums[width] }
    }

    fn precise_gradient(&self, rows: &[u32]) -> Gradient {
        let Training { statistics, scaling, .. } = self.training;
        let (design, count) = (&statistics.design, self.terms.len());
        let zeros = || vec![TripleSum::default(); count + 1];
        let sums_over = |rows: &[u32]| {
            let (mut sums, mut scratch) = (zeros(), Scratch::default());
            for &position in rows {
                let (row, weight) = (design.row(position, &mut scratch), design.weight(position));
                vectorised!({
                    let mut residual = DoubleDouble::from(row[design.width()]);
                    residual.add_product(-1.0, self.intercept);
                    for (&j, &b) in self.terms.iter().zip(&self.coefs) {
                        residual.add_product(-row[j], b);
                    }
                    let mut weighted = DoubleDouble::default();
                    weighted.add_product(weight, residual.normalised());
                    for (sum, &j) in sums.iter_mut().zip(self.terms) {
                        sum.add_product(row[j], weighted);
                    }
                    sums[count].add_product(1.0, weighted);
                });
            }
            sums
        };
        let mut sums = zeros();
        for part in rows.par_chunks(ROWS_AT_ONCE).map(sums_over).collect::<Vec<_>>() {
            sums.iter_mut().zip(part).for_each(|(sum, part)| sum.add_multiple(1.0, part));
        }
        let total = sums[count];
        let centred = |(&j, mut sum): (&usize, TripleSum)| {
            sum.add_multiple(-scaling.origin[j], total);
            sum.add_multiple(-scaling.offset[j], total);
            sum.rounded()
        };
        Gradient { by_term: self.terms.iter().zip(sums).map(centred).collect(), total: total.rounded() }
    }

    /// Takes the Newton step.
    fn step(&mut self, Gradient { by_term: mut step, total }: Gradient) -> StepSize {
        let scaling = &self.training.scaling;
        step.iter_mut().zip(self.terms).for_each(|(slope, &j)| *slope *= scaling.inverse_scales[j]);
        (self.inverse)(&mut step);
        // The raw terms times the residuals can overflow where the scaled ones did not.
        if !step.iter().all(|change| change.is_finite()) {
            return StepSize::default();
        }
        if self.training.model.intercept {
            self.intercept.add_product(1.0, (total / scaling.weight).into());
        }
        let (mut moved, mut shifted, mut size) = (0.0, 0.0, f64::MIN_POSITIVE);
        for ((&j, b), step) in self.terms.iter().zip(&mut self.coefs).zip(step) {
            let change = step * scaling.inverse_scales[j];
            b.add_product(1.0, change.into());
            *b = b.normalised();
            self.intercept.add_product(-scaling.origin[j], change.into());
            self.intercept.add_product(-scaling.offset[j], change.into());
            shifted += (change * scaling.origin[j]).abs();
            moved += change.abs() * scaling.spreads()[j];
            size += b.rounded().abs() * scaling.spreads()[j];
        }
        self.intercept = self.intercept.normalised();
        StepSize {
            coefs: moved / size,
            intercept: shifted / self.intercept.rounded().abs().max(f64::MIN_POSITIVE),
        }
    }
}
