//! Pools the levels that few training rows have.

use super::{Learnt, Step, TrainingData};
use crate::data::Dataset;

#[derive(PartialEq)]
pub(super) struct Pool {
    pub columns: Vec<usize>,
    pub fewest_rows: usize,
}

impl Learnt {
    /// The level that stands for one of a column's. That for the rare and the unknown follows the last.
    pub(in crate::features) fn pooled(&self, column: usize, level: f64) -> f64 {
        match self.common_levels.get(column) {
            Some(common)
                if !common.is_empty() && !level.is_nan() && common.get(level as usize) != Some(&true) =>
            {
                common.len() as f64
            }
            _ => level,
        }
    }

    /// Whether any of a column's levels that have a share of the rows is pooled.
    pub fn pools_any(&self, column: usize, shares: &[f64]) -> bool {
        self.common_levels.get(column).is_some_and(|common| {
            common.iter().zip(shares).any(|(is_common, &share)| !is_common && share > 0.0)
        })
    }
}

impl Step for Pool {
    fn apply(&self, learnt: &Learnt, row: &mut [f64]) {
        self.columns.iter().for_each(|&j| row[j] = learnt.pooled(j, row[j]));
    }

    fn learn(&self, training: &TrainingData<'_>, learnt: &mut Learnt) {
        let (data, rows) = (training.data, (training.rows)());
        learnt.common_levels = vec![Vec::new(); data.columns.len()];
        for &j in &self.columns {
            let mut counts = vec![0; data.columns[j].levels.len()];
            let levels = rows.iter().map(|&row| data.cells.row(row)[j]).filter(|level| !level.is_nan());
            levels.for_each(|level| counts[level as usize] += 1);
            learnt.common_levels[j] = counts.into_iter().map(|count| count >= self.fewest_rows).collect();
        }
    }

    fn learns(&self, _: &Dataset) -> bool {
        true
    }
}
