//! The automatic grid of alphas.

use super::ridge;
use super::training::Training;

pub(super) const AUTOMATIC_COUNT: usize = 100;

/// Log-spaced alphas, from the strongest down.
pub(super) struct AutomaticGrid {
    strongest: f64,
    decades: f64,
}

impl AutomaticGrid {
    /// From all the rows that `[cv]` sees.
    pub fn new(all_rows: &Training<'_>) -> Self {
        let unit = all_rows.penalty(1.0);
        let (strongest, decades) = if unit.l1 > 0.0 {
            (
                all_rows.steepest_slope() / unit.l1,
                if all_rows.width() > all_rows.scaling.count { 2.0 } else { 3.0 },
            )
        } else {
            let (smallest, largest) = ridge::eigenvalues(all_rows).unwrap_or((1.0, 1.0));
            (100.0 * largest / unit.l2, 4.0 + libm::log10(largest / smallest).min(200.0))
        };
        // A constant target makes every alpha as good as any other.
        Self { strongest: if strongest.is_normal() { strongest } else { 1.0 }, decades }
    }

    /// The grid itself, for `extension` 0, or one of the decades that follow it.
    pub fn values(&self, extension: usize) -> Vec<f64> {
        let step = self.decades / (AUTOMATIC_COUNT - 1) as f64;
        let end_of = |extension: usize| AUTOMATIC_COUNT + (extension as f64 / step + 1e-6) as usize;
        let first = extension.checked_sub(1).map_or(0, end_of);
        (first..end_of(extension)).map(|index| self.strongest * libm::exp10(-step * index as f64)).collect()
    }
}
