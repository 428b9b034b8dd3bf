//! What a numeric target's values, and the columns beside it, say about the loss that suits it.

use super::Companion;
use super::names::Name;
use crate::data::formats::block::is_gap;
use crate::data::infer::response;
use crate::data::infer::typing::ensure_numbers;
use crate::data::table::{Counts, Table};
use crate::data::{Label, OffsetKind};
use crate::error::Mistake;

/// From this skewness on, squared errors are mostly those of the few largest targets.
const SKEWED: f64 = 1.0;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum TargetShape {
    /// Some are negative.
    #[default]
    Signed,
    /// Whole numbers from 0 or near it, with a longer tail upwards.
    Counts,
    /// Positive and skewed, as costs are.
    Amounts,
    /// The same with zeros, as claims per policy are.
    AmountsWithZeros,
    /// None of those, but never negative.
    NotNegative,
}

impl TargetShape {
    pub(super) fn of(distinct: &Counts) -> Self {
        let (skewness, values) = (super::spread::skewness(distinct), || distinct.iter().map(|&(y, _)| y));
        let lowest = values().fold(f64::INFINITY, f64::min);
        // Amounts are often rounded to whole numbers too, but then hardly any are small.
        let has_small_counts = values().any(|y| (1.0..=5.0).contains(&y));
        match () {
            () if lowest < 0.0 => Self::Signed,
            () if values().all(|y| y.fract() == 0.0)
                && has_small_counts
                && (lowest == 0.0 || skewness >= SKEWED)
                && skewness > 0.0 =>
            {
                Self::Counts
            }
            () if skewness >= SKEWED && lowest > 0.0 => Self::Amounts,
            () if skewness >= SKEWED => Self::AmountsWithZeros,
            () => Self::NotNegative,
        }
    }
}

/// Fails as loading the spec would.
pub(super) fn check_companion(
    table: &mut Table,
    column: usize,
    companion: Companion<'_>,
) -> Result<(), Mistake> {
    if let Companion::Event { value, .. } = companion {
        return response::settle_events(table, column, value.map(Label::read).as_ref(), "--event-value");
    }
    if table.first_word(column).is_some() {
        ensure_numbers(table, column, "name another column with --exposure")?;
    }
    table.check(column, |cell| OffsetKind::Exposure.read(cell).err().filter(|_| !is_gap(cell)))
}

/// A column of durations and one with up to three values that is named like a status. The target is one of them.
pub(super) fn survival_columns(table: &Table) -> Option<[String; 2]> {
    let (target, name) = (table.width() - 1, |column: usize| Name::new(&table.names[column]));
    let values = |column: usize| table.column(column).filter(|&cell| !is_gap(cell));
    let is_time = |&column: &usize| {
        name(column).says_duration()
            && values(column).all(|cell| cell >= 0.0)
            && table.distinct(&[column])[0].len() > 5
    };
    let is_status = |&column: &usize| {
        name(column).says_status()
            && table.distinct(&[column])[0].iter().filter(|(cell, _)| !is_gap(*cell)).count() <= 3
    };
    let pair = match () {
        () if is_time(&target) => [target, (0..target).find(is_status)?],
        () if is_status(&target) => [(0..target).find(is_time)?, target],
        () => return None,
    };
    Some(pair.map(|column| table.names[column].clone()))
}
