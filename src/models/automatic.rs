//! The automatic grid of alphas.

pub(super) const COUNT: usize = 100;

/// Log-spaced alphas, from the strongest down.
#[derive(Clone, Copy)]
pub(super) struct AutomaticGrid {
    strongest: f64,
    decades: f64,
}

impl AutomaticGrid {
    /// From the smallest alpha that zeroes the fit.
    pub fn with_l1(zeroing: f64, has_more_terms_than_rows: bool) -> Self {
        Self::new(zeroing, if has_more_terms_than_rows { 2.0 } else { 3.0 })
    }

    /// An elastic net's grid, moved if its ridge part would flatten even the weakest fit, as it
    /// does for a target in large units. At the alpha `halving`, that part halves a typical coefficient.
    pub fn reaching_past_ridge(self, halving: f64, terms: usize) -> Self {
        if !halving.is_normal() || self.strongest * libm::exp10(-self.decades) <= halving {
            return self;
        }
        // No eigenvalue exceeds their sum.
        let strongest = self.strongest.min(100.0 * terms as f64 * halving);
        Self::new(strongest, libm::log10(strongest / halving) + 3.0)
    }

    /// From the smallest and the largest eigenvalue, in units of alpha.
    pub fn without_l1(smallest: f64, largest: f64) -> Self {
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

    /// The grid itself, for `extension` 0, or one of the decades that follow it.
    pub fn values(self, extension: usize) -> Vec<f64> {
        let step = self.decades / (COUNT - 1) as f64;
        let end_of = |extension: usize| COUNT + (extension as f64 / step + 1e-6) as usize;
        let first = extension.checked_sub(1).map_or(0, end_of);
        (first..end_of(extension)).map(|index| self.strongest * libm::exp10(-step * index as f64)).collect()
    }
}
