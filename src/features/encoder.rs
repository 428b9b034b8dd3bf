//! Turns a row's cells into its first terms: a number stays as it is or becomes a spline, and a category
//! becomes 0/1 terms.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::spline::Spline;
use super::steps::TrainingData;
use super::{Encoding, Learnt, Terms};
use crate::data::{Column, Dataset};
use crate::error::Mistake;

/// What a column becomes.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// One term: its number, or the index of one of so many `levels`.
    Plain { levels: usize },
    /// So many terms of the spline with this `index`.
    Spline { terms: usize, index: usize },
    /// A term for each level, but for the leading ones that are `skipped`.
    Indicators { levels: usize, skipped: usize },
}

/// Where a column's terms go.
#[derive(Clone, Copy, PartialEq)]
struct Slot {
    first_term: usize,
    form: Form,
    /// The 0/1 term for its gaps, which follows its others.
    gap_term: Option<usize>,
}

impl Form {
    fn terms(self) -> usize {
        match self {
            Self::Plain { .. } => 1,
            Self::Spline { terms, .. } => terms,
            Self::Indicators { levels, skipped } => levels - skipped,
        }
    }
}

impl Slot {
    fn terms(&self) -> Range<usize> {
        self.first_term..self.first_term + self.form.terms() + usize::from(self.gap_term.is_some())
    }

    fn is_category(&self) -> bool {
        matches!(self.form, Form::Indicators { .. })
    }

    fn has_reference(&self) -> bool {
        matches!(self.form, Form::Indicators { skipped: 1.., .. })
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
pub(super) struct Encoder {
    slots: Vec<Slot>,
    /// The columns that become splines, and how many terms each has room for.
    splined: Vec<usize>,
    spline_terms: usize,
    /// Whether the terms are the columns.
    pub is_identity: bool,
}

impl Encoder {
    pub fn new(terms: &Terms, columns: &[Column]) -> Result<Self, Mistake> {
        let splined =
            if terms.splines.is_some() { terms.expanded(columns)?.into_iter().collect() } else { Vec::new() };
        let mut encoder = Self { splined, spline_terms: terms.splines.unwrap_or(0), ..Self::default() };
        for (j, column) in columns.iter().enumerate() {
            let (levels, first_term) =
                (column.levels.len() + usize::from(terms.pools(column)), encoder.width());
            // A category's gaps count as its last level.
            let choices = levels + usize::from(column.indicates_gaps);
            let has_reference =
                terms.encoding == Encoding::Reference || (terms.encoding == Encoding::Auto && choices == 2);
            let form = match encoder.splined.binary_search(&j) {
                Ok(index) => Form::Spline { terms: encoder.spline_terms, index },
                _ if levels == 0 || terms.keeps_levels => Form::Plain { levels },
                _ => Form::Indicators { levels, skipped: usize::from(choices > 1 && has_reference) },
            };
            let gap_term =
                (column.indicates_gaps && !terms.keeps_levels).then_some(first_term + form.terms());
            encoder.slots.push(Slot { first_term, form, gap_term });
        }
        encoder.is_identity = encoder
            .slots
            .iter()
            .all(|slot| matches!(slot.form, Form::Plain { .. }) && slot.gap_term.is_none());
        Ok(encoder)
    }

    pub fn width(&self) -> usize {
        self.slots.last().map_or(0, |slot| slot.terms().end)
    }

    pub fn terms_of(&self, column: usize) -> Range<usize> {
        self.slots[column].terms()
    }

    /// The same, but for the term that marks a number's gaps.
    pub fn value_terms(&self, column: usize) -> Range<usize> {
        let slot = &self.slots[column];
        if slot.is_category() { slot.terms() } else { slot.first_term..slot.first_term + slot.form.terms() }
    }

    pub fn categories(&self) -> impl Iterator<Item = Category> {
        let slots = self.slots.iter().filter(|slot| slot.is_category());
        slots.map(|slot| Category { terms: slot.terms(), has_reference: slot.has_reference() })
    }

    /// The terms that hold the index of a level, each with the number of levels.
    pub fn level_terms(&self) -> impl Iterator<Item = (usize, usize)> {
        self.slots.iter().filter_map(|slot| match slot.form {
            Form::Plain { levels: levels @ 1.. } => Some((slot.first_term, levels)),
            _ => None,
        })
    }

    pub fn marks_gaps(&self, term: usize) -> bool {
        self.slots.iter().any(|slot| slot.gap_term == Some(term))
    }

    pub fn has_splines(&self) -> bool {
        !self.splined.is_empty()
    }

    /// The most terms that one row can make non-zero.
    pub fn most_nonzero(&self) -> usize {
        self.slots.iter().map(|slot| if slot.is_category() { 1 } else { slot.terms().len() }).sum()
    }

    /// Finds [`Learnt::references`] from some rows of the data.
    pub fn references(
        &self,
        data: &Dataset,
        rows: impl Iterator<Item = u32> + Clone,
        learnt: &Learnt,
    ) -> Vec<(usize, usize)> {
        let reference = |j: usize| {
            let mut levels = rows
                .clone()
                .map(|row| learnt.pooled(j, data.cells.row(row)[j]))
                .filter(|level| !level.is_nan());
            let lowest =
                levels.try_fold(f64::INFINITY, |lowest, level| (level > 0.0).then(|| lowest.min(level)))?;
            Some((j, lowest as usize))
        };
        (0..self.slots.len()).filter(|&j| self.slots[j].has_reference()).filter_map(reference).collect()
    }

    pub fn splines(&self, training: &TrainingData<'_>) -> Vec<Spline> {
        training.each_column(&self.splined, |_, values, _| Spline::learn(values, self.spline_terms))
    }

    pub fn is_intact(&self, Learnt { splines, .. }: &Learnt) -> bool {
        splines.len() == self.splined.len()
            && splines.iter().all(|spline| spline.is_intact(self.spline_terms))
    }

    /// Calls `set(term, value)` in rising order, leaving out some terms that are zero. `raw` are the
    /// `cells` as the table has them, with their gaps.
    #[inline(always)]
    pub fn encode(&self, raw: &[f64], cells: &[f64], learnt: &Learnt, mut set: impl FnMut(usize, f64)) {
        for (j, ((slot, raw), &value)) in self.slots.iter().zip(raw).zip(cells).enumerate() {
            let gap_term = slot.gap_term.filter(|_| raw.is_nan());
            match slot.form {
                Form::Plain { .. } => set(slot.first_term, value),
                Form::Spline { index, .. } => {
                    learnt.splines[index].evaluate(value, |k, term| set(slot.first_term + k, term))
                }
                Form::Indicators { levels, skipped } => {
                    let level = value as usize;
                    if gap_term.is_none()
                        && (skipped..levels).contains(&level)
                        && !learnt.references.contains(&(j, level))
                    {
                        set(slot.first_term + level - skipped, 1.0);
                    }
                }
            }
            if let Some(term) = gap_term {
                set(term, 1.0);
            }
        }
    }

    /// Such as `x`, `ns(x)2` and `region=east`, given the columns' `names` after their transforms.
    pub fn names(&self, names: &[String], columns: &[Column]) -> Vec<String> {
        let mut terms = Vec::with_capacity(self.width());
        for ((slot, name), column) in self.slots.iter().zip(names).zip(columns) {
            match slot.form {
                Form::Plain { .. } => terms.push(name.clone()),
                Form::Spline { terms: count, .. } => {
                    terms.extend((1..=count).map(|k| format!("ns({name}){k}")))
                }
                Form::Indicators { levels, skipped } => {
                    let level = |k: usize| column.levels.get(k).map_or("(other)".into(), ToString::to_string);
                    terms.extend((skipped..levels).map(|k| format!("{name}={}", level(k))));
                }
            }
            terms.extend(slot.gap_term.map(|_| format!("{}=(missing)", column.name)));
        }
        terms
    }

    /// Bounds on the terms' absolute values, given the columns'.
    pub fn bounds(&self, magnitudes: &[f64]) -> Vec<f64> {
        let mut terms = vec![1.0; self.width()];
        let numbers =
            self.slots.iter().zip(magnitudes).filter(|(slot, _)| matches!(slot.form, Form::Plain { .. }));
        numbers.for_each(|(slot, &size)| terms[slot.first_term] = size);
        terms
    }
}
