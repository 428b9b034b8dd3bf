//! Turns a row's cells into its first terms: a number stays as it is, and a category becomes 0/1 terms.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Encoding, Learnt};
use crate::data::{Column, Dataset};

/// Where a column's terms go.
#[derive(Clone, Copy, PartialEq)]
struct Slot {
    first_term: usize,
    /// 0 for a number.
    levels: usize,
    /// Leading levels that have no term.
    skipped: usize,
    /// The 0/1 term for its gaps, which follows its others.
    gap_term: Option<usize>,
}

impl Slot {
    fn terms(&self) -> Range<usize> {
        let count = self.levels.max(1) - self.skipped + usize::from(self.gap_term.is_some());
        self.first_term..self.first_term + count
    }
}

/// The 0/1 terms of a category, of which at most one is 1.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Category {
    pub terms: Range<usize>,
    /// Whether a further level has no term.
    pub has_reference: bool,
}

#[derive(Default, PartialEq)]
pub(super) struct Indicators {
    slots: Vec<Slot>,
}

impl Indicators {
    pub fn new(encoding: Encoding, columns: &[Column]) -> Self {
        let mut indicators = Self::default();
        for column in columns {
            let (levels, first_term) = (column.levels.len(), indicators.width());
            // A category's gaps count as its last level.
            let choices = levels + usize::from(column.indicates_gaps);
            let has_reference =
                encoding == Encoding::Reference || (encoding == Encoding::Auto && choices == 2);
            let skipped = usize::from(choices > 1 && has_reference);
            let gap_term = column.indicates_gaps.then_some(first_term + levels.max(1) - skipped);
            indicators.slots.push(Slot { first_term, levels, skipped, gap_term });
        }
        indicators
    }

    pub fn width(&self) -> usize {
        self.slots.last().map_or(0, |slot| slot.terms().end)
    }

    pub fn terms_of(&self, column: usize) -> Range<usize> {
        self.slots[column].terms()
    }

    /// Whether the terms are the columns.
    pub fn is_identity(&self) -> bool {
        self.slots.iter().all(|slot| slot.levels == 0 && slot.gap_term.is_none())
    }

    pub fn categories(&self) -> impl Iterator<Item = Category> {
        let slots = self.slots.iter().filter(|slot| slot.levels > 0);
        slots.map(|slot| Category { terms: slot.terms(), has_reference: slot.skipped > 0 })
    }

    pub fn marks_gaps(&self, term: usize) -> bool {
        self.slots.iter().any(|slot| slot.gap_term == Some(term))
    }

    /// The most terms that one row can make non-zero.
    pub fn most_nonzero(&self) -> usize {
        self.slots.len()
            + self.slots.iter().filter(|slot| slot.levels == 0 && slot.gap_term.is_some()).count()
    }

    /// Finds [`Learnt::references`] from some rows of the data.
    pub fn references(&self, data: &Dataset, rows: impl Iterator<Item = u32> + Clone) -> Vec<(usize, usize)> {
        let reference = |j: usize| {
            let mut levels = rows.clone().map(|row| data.cells.row(row)[j]).filter(|level| !level.is_nan());
            let lowest =
                levels.try_fold(f64::INFINITY, |lowest, level| (level > 0.0).then(|| lowest.min(level)))?;
            Some((j, lowest as usize))
        };
        (0..self.slots.len()).filter(|&j| self.slots[j].skipped > 0).filter_map(reference).collect()
    }

    /// Calls `set(term, value)` in rising order, leaving out some terms that are zero. `raw` are the
    /// `cells` as the table has them, with their gaps.
    #[inline(always)]
    pub fn encode(&self, raw: &[f64], cells: &[f64], learnt: &Learnt, mut set: impl FnMut(usize, f64)) {
        for (j, ((slot, raw), &value)) in self.slots.iter().zip(raw).zip(cells).enumerate() {
            let (level, gap_term) = (value as usize, slot.gap_term.filter(|_| raw.is_nan()));
            if slot.levels == 0 {
                set(slot.first_term, value);
            } else if gap_term.is_none()
                && (slot.skipped..slot.levels).contains(&level)
                && !learnt.references.contains(&(j, level))
            {
                set(slot.first_term + level - slot.skipped, 1.0);
            }
            if let Some(term) = gap_term {
                set(term, 1.0);
            }
        }
    }

    /// Such as `x` and `region=east`, given the columns' `names`.
    pub fn names(&self, names: &[String], columns: &[Column]) -> Vec<String> {
        let mut terms = Vec::with_capacity(self.width());
        for ((slot, name), Column { levels, .. }) in self.slots.iter().zip(names).zip(columns) {
            terms.extend(levels.is_empty().then(|| name.clone()));
            terms.extend(levels[slot.skipped..].iter().map(|level| format!("{name}={level}")));
            terms.extend(slot.gap_term.map(|_| format!("{name}=(missing)")));
        }
        terms
    }

    /// Bounds on the terms' absolute values, given the columns'.
    pub fn bounds(&self, magnitudes: &[f64]) -> Vec<f64> {
        let mut terms = vec![1.0; self.width()];
        let numbers = self.slots.iter().zip(magnitudes).filter(|(slot, _)| slot.levels == 0);
        numbers.for_each(|(slot, &size)| terms[slot.first_term] = size);
        terms
    }
}
