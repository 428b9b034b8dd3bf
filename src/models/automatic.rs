//! The automatic grid of alphas.

use crate::solver::Strength;

pub(super) const COUNT: usize = 100;

/// Log-spaced alphas, from the strongest down.
#[derive(Clone, Copy)]
pub(super) struct AutomaticGrid {
    strongest: f64,
    decades: f64,
}

impl AutomaticGrid {
    /// From the smallest alpha that zeroes the fit, which the `steepest` slope gives. `unit` is the
    /// strength at an alpha of 1, and `curvature` that of the loss along a typical term.
    pub fn with_l1(unit: Strength, steepest: f64, curvature: f64, [rows, terms]: [usize; 2]) -> Self {
        let grid = Self::new(steepest / unit.l1, if terms > rows { 2.0 } else { 3.0 });
        // At this alpha an elastic net's ridge part halves a typical coefficient. For a target in large
        // units it may do so even to the weakest fit, and then the grid moves.
        let halving = curvature / unit.l2;
        if !halving.is_normal() || grid.strongest * libm::exp10(-grid.decades) <= halving {
            return grid;
        }
        // No eigenvalue exceeds their sum.
        let strongest = grid.strongest.min(100.0 * terms as f64 * halving);
        Self::new(strongest, libm::log10(strongest / halving) + 3.0)
    }

    /// From the smallest non-zero and the largest eigenvalue of the loss's Hessian, if any term varies.
    pub fn without_l1(unit: Strength, eigenvalues: Option<(f64, f64)>) -> Self {
        let (smallest, largest) = eigenvalues.unwrap_or((1.0, 1.0));
        let (smallest, largest) = (smallest / unit.l2, largest / unit.l2);
        Self::new(100.0 * largest, 4.0 + libm::log10(largest / smallest).min(200.0))
    }

    fn new(strongest: f64, decades: f64) -> Self {
        // A constant target makes every alpha as good as any other.
        if strongest.is_normal() {
            Self { strongest, decades }
        } else {
            Self { strongest: 1.0, decades: decades.min(4.0) }
        }
    }

    /// With so many times the decades.
    pub fn stretched(self, factor: f64) -> Self {
        Self { decades: self.decades * factor, ..self }
    }

    /// The grid itself, for `extension` 0, or one of the decades that follow it.
    pub fn values(self, extension: usize) -> Vec<f64> {
        let step = self.decades / (COUNT - 1) as f64;
        let end_of = |extension: usize| COUNT + (extension as f64 / step + 1e-6) as usize;
        let first = extension.checked_sub(1).map_or(0, end_of);
        (first..end_of(extension)).map(|index| self.strongest * libm::exp10(-step * index as f64)).collect()
    }
}
