//! How a feature's values are spread, which says what steps would help a linear model.

use crate::data::formats::block::is_gap;
use crate::data::table::{Counts, Table};

/// So many rows show a number's shape.
const MOST_ROWS: usize = 2000;
/// With fewer values, a number has little room to bend.
const FEWEST_VALUES: usize = 7;
/// From this skewness on, a few rows would decide a number's coefficient.
const SKEWED: f64 = 1.0;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Spread {
    #[default]
    Plain,
    /// A number with a few values, and more than two.
    Stepped,
    /// A number with many values.
    Continuous,
    /// The same, with a long upper tail and no negative value.
    Skewed { has_zeros: bool },
    /// A category whose third rarest level has so many rows.
    Levels { rare_rows: usize },
}

impl Spread {
    pub(super) fn of_numbers(table: &Table, column: usize) -> Self {
        let values = || table.column(column).filter(|&cell| !is_gap(cell));
        let mut sample: Vec<f64> = values().step_by(table.rows().div_ceil(MOST_ROWS)).collect();
        sample.sort_unstable_by(f64::total_cmp);
        let distinct: Counts = sample.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).collect();
        if distinct.len() < FEWEST_VALUES {
            return if distinct.len() > 2 { Self::Stepped } else { Self::Plain };
        }
        match (skewness(&distinct) >= SKEWED).then(|| values().fold(f64::INFINITY, f64::min)) {
            Some(lowest @ 0.0..) => Self::Skewed { has_zeros: lowest == 0.0 },
            _ => Self::Continuous,
        }
    }

    pub(super) fn of_levels(distinct: &Counts) -> Self {
        let mut rows: Vec<usize> =
            distinct.iter().filter(|(cell, _)| !is_gap(*cell)).map(|&(_, rows)| rows).collect();
        rows.sort_unstable();
        rows.get(2).map_or(Self::Plain, |&rare_rows| Self::Levels { rare_rows })
    }
}

pub(super) fn skewness(distinct: &Counts) -> f64 {
    let rows = distinct.iter().map(|&(_, count)| count as f64).sum::<f64>();
    let mean_of = |term: &dyn Fn(f64) -> f64| {
        distinct.iter().map(|&(y, count)| term(y) * count as f64).sum::<f64>() / rows
    };
    let mean = mean_of(&|y| y);
    mean_of(&|y| (y - mean).powi(3)) / mean_of(&|y| (y - mean).powi(2)).powf(1.5)
}
