//! Applies a scaling to rows.

use serde::{Deserialize, Serialize};

use super::{Design, Scale, Scratch, Shift};
use crate::linalg::Matrix;

/// A scaling as a stored model keeps it: for the terms that vary.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Standardiser {
    pub terms: Vec<usize>,
    pub centres: Vec<f64>,
    pub inverse_scales: Vec<f64>,
}

impl Standardiser {
    /// Puts the values of each two-valued term 1 apart. Divided by its small sd, a rare level's
    /// indicator would outweigh all other terms in a distance or in a network's first layer.
    pub fn with_plain_indicators(mut self, design: &Design<'_>, positions: &[u32], scale: Scale) -> Self {
        for (term, [low, high]) in design.two_valued(positions).into_iter().filter(|_| scale != Scale::None) {
            if let Ok(place) = self.terms.binary_search(&term) {
                self.inverse_scales[place] = 1.0 / (high - low);
            }
        }
        self
    }

    /// The scaled terms at some positions of a design, a column per position.
    pub fn rows(&self, design: &Design<'_>, positions: &[u32]) -> Matrix {
        let (mut rows, mut scratch) = (Matrix::zeros(self.terms.len(), positions.len()), Scratch::default());
        for (i, &position) in positions.iter().enumerate() {
            let row = design.row(position, &mut scratch);
            for (((out, &j), centre), inverse) in
                rows.col_mut(i).iter_mut().zip(&self.terms).zip(&self.centres).zip(&self.inverse_scales)
            {
                *out = (row[j] - centre) * inverse;
            }
        }
        rows
    }

    /// The same with a column per term, followed by `ones` columns of ones.
    pub fn columns(&self, design: &Design<'_>, positions: &[u32], ones: usize) -> Matrix {
        let shift = |((&term, &origin), &inverse): ((&usize, &f64), &f64)| Shift {
            term,
            origin,
            offset: 0.0,
            inverse,
        };
        let shifts: Vec<Shift> =
            self.terms.iter().zip(&self.centres).zip(&self.inverse_scales).map(shift).collect();
        let mut columns = Matrix::blank(positions.len(), self.terms.len() + ones);
        design.scaled_columns(positions, &shifts, &mut columns);
        columns.values_mut()[positions.len() * self.terms.len()..].fill(1.0);
        columns
    }

    /// False if a stored one has been damaged.
    pub fn is_intact(&self, width: usize) -> bool {
        self.terms.iter().all(|&j| j < width)
            && [&self.centres, &self.inverse_scales].iter().all(|values| values.len() == self.terms.len())
    }
}
