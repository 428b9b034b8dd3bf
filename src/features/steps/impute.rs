//! Fills gaps with the training rows' median, or with their commonest level.

use super::{Learnt, Step, TrainingData};
use crate::data::Dataset;
use crate::linalg::{first_largest, indices_where, weighted_median};

#[derive(PartialEq)]
pub(super) struct Impute {
    pub columns: usize,
    /// Whether the model routes the gaps that would otherwise be indicated.
    pub spares_indicated: bool,
}

impl Impute {
    fn applies_to(&self, data: &Dataset) -> bool {
        data.imputes && !(self.spares_indicated && data.indicates)
    }
}

impl Step for Impute {
    fn apply(&self, learnt: &Learnt, row: &mut [f64]) {
        for (cell, &fill) in row.iter_mut().zip(&learnt.fills) {
            *cell = if cell.is_nan() { fill } else { *cell };
        }
    }

    fn learn(&self, training: &TrainingData<'_>, learnt: &mut Learnt) {
        let (data, for_new_data) = (training.data, training.for_new_data);
        let is_wanted = |j: usize| data.gaps[j] > 0 || (for_new_data && data.cells.sparse_rows().is_none());
        if !self.applies_to(data) || !(0..self.columns).any(is_wanted) {
            return;
        }
        let levels = |j: usize| data.columns[j].levels.len();
        let filled = indices_where(self.columns, |j| {
            is_wanted(j) && !(levels(j) > 0 && data.columns[j].indicates_gaps)
        });
        let fills = training.each_column(&filled, |j, values, weights| {
            let mut known: Vec<(f64, f64)> = values
                .into_iter()
                .zip(weights.iter().copied())
                .filter(|(value, _)| !value.is_nan())
                .collect();
            if levels(j) == 0 { weighted_median(&mut known) } else { mode(&known, levels(j)) }
        });
        learnt.fills = vec![0.0; self.columns];
        filled.into_iter().zip(fills).for_each(|(j, fill)| learnt.fills[j] = fill);
    }

    fn learns(&self, data: &Dataset) -> bool {
        self.applies_to(data) && data.gaps.iter().any(|&count| count > 0)
    }

    fn is_idle(&self, learnt: &Learnt) -> bool {
        learnt.fills.is_empty()
    }

    fn is_intact(&self, learnt: &Learnt) -> bool {
        [0, self.columns].contains(&learnt.fills.len())
    }
}

/// The heaviest level, or the first of several.
fn mode(values: &[(f64, f64)], levels: usize) -> f64 {
    let mut totals = vec![0.0; levels];
    values.iter().for_each(|&(level, weight)| totals[level as usize] += weight);
    first_largest(&totals) as f64
}
