//! Fills gaps with the training rows' median, or with their commonest level.

use super::{Learnt, Step, TrainingData};
use crate::data::Dataset;
use crate::linalg::{first_largest, weighted_median};

#[derive(PartialEq)]
pub(super) struct Impute {
    pub columns: usize,
}

impl Step for Impute {
    fn apply(&self, learnt: &Learnt, row: &mut [f64]) {
        for (cell, &fill) in row.iter_mut().zip(&learnt.fills) {
            *cell = if cell.is_nan() { fill } else { *cell };
        }
    }

    fn learn(&self, &TrainingData { data, for_new_data, column }: &TrainingData<'_>, learnt: &mut Learnt) {
        let is_wanted = |j: usize| data.gaps[j] > 0 || (for_new_data && data.cells.sparse_rows().is_none());
        let fill = |j: usize| {
            let levels = data.columns[j].levels.len();
            if !is_wanted(j) || (levels > 0 && data.columns[j].indicates_gaps) {
                return 0.0;
            }
            let mut known = column(j);
            known.retain(|(value, _)| !value.is_nan());
            if levels == 0 { weighted_median(&mut known) } else { mode(&known, levels) }
        };
        if data.imputes && (0..self.columns).any(is_wanted) {
            learnt.fills = (0..self.columns).map(fill).collect();
        }
    }

    fn learns(&self, data: &Dataset) -> bool {
        data.gaps.iter().any(|&count| count > 0)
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
