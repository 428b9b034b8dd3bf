//! Finds the columns that number the rows, or that name a subject with several rows.

use super::likeness::{Pair, Signal, Signals, neighbours, rows_by};
use super::names::Name;
use crate::data::table::Table;
use crate::data::typing::too_varied;

/// With fewer values a column is a category, and too coarse to divide the rows by.
const FEWEST_GROUPS: usize = 10;

/// A column of text or of whole numbers, with its rows sorted by value.
pub(super) struct Codes<'a> {
    table: &'a Table,
    column: usize,
    name: Name,
    is_text: bool,
    order: Vec<usize>,
    pub distinct: usize,
}

/// A column whose equal values must stay on one side of each split.
pub(super) struct Grouping {
    pub column: usize,
    pub groups: usize,
    /// Whether its name says so, and not just its values.
    pub is_named: bool,
    /// Of the targets within a group.
    pub likeness: f64,
}

impl<'a> Codes<'a> {
    /// `None` if the column has fractions.
    pub fn new(table: &'a Table, column: usize, is_text: bool) -> Option<Self> {
        if !is_text && table.column(column).any(|cell| cell.fract().abs() > 0.0) {
            return None;
        }
        // The low bits of a text's cell tell it from other texts.
        let key = |cell: f64| if cell.is_nan() { (cell.to_bits() % (1 << 50)) as f64 + 0.5 } else { cell };
        let order = rows_by(table, |row| table.value(row, column).map(key));
        let mut codes =
            Self { table, column, name: Name::new(&table.names[column]), is_text, order, distinct: 0 };
        codes.distinct = codes.order.chunk_by(|&a, &b| codes.are_equal([a, b])).count();
        Some(codes)
    }

    fn cell(&self, row: usize) -> f64 {
        self.table.value(row, self.column).unwrap_or(f64::NAN)
    }

    fn are_equal(&self, [a, b]: Pair) -> bool {
        self.cell(a).to_bits() == self.cell(b).to_bits()
    }

    fn repeats(&self) -> usize {
        self.order.len() - self.distinct
    }

    /// Whether it is named as an ID, so that its numbers are no amounts.
    pub fn is_named_id(&self) -> bool {
        self.name.says_id()
    }

    /// Whether it is named as an ID or a number in a list.
    pub fn is_named_number(&self) -> bool {
        self.name.says_number()
    }

    /// Whether whole numbers were given out in turn, and not measured. Being sorted is no sign of
    /// that. If it is the `only_feature`, a column without the name of an ID is kept.
    pub fn is_serial(&self, target: &Signal<'_>, only_feature: bool) -> bool {
        let rows = self.order.len();
        if self.name.says_id() || self.name.says_subject() {
            return self.repeats() == 0 || too_varied(self.distinct, rows);
        }
        if 10 * self.repeats() > rows {
            return false;
        }
        if self.name.says_number() {
            return true;
        }
        if only_feature || self.name.says_measurement() {
            return false;
        }
        // Measurements that often differ by 1 would also often be equal.
        let steps = self.order.array_windows().filter(|&&[a, b]| self.cell(b) - self.cell(a) == 1.0).count();
        let counts_up = steps >= 8.max(self.distinct / 4).max(20 * self.repeats());
        match target.is_sorted_in(&self.order) {
            true => counts_up || (self.repeats() == 0 && rows >= 30),
            false => counts_up && (target.is_category || self.squared_correlation(target.column) < 0.25),
        }
    }

    fn squared_correlation(&self, other: usize) -> f64 {
        let pairs =
            || self.order.iter().filter_map(|&row| Some([self.cell(row), self.table.value(row, other)?]));
        let count = pairs().count() as f64;
        let means = [0, 1].map(|k| pairs().map(|pair| pair[k]).sum::<f64>() / count);
        let product =
            |j: usize, k: usize| pairs().map(|pair| (pair[j] - means[j]) * (pair[k] - means[k])).sum::<f64>();
        product(0, 1).powi(2) / product(0, 0) / product(1, 1)
    }

    /// If its values name subjects. `is_feature` is whether it could be one otherwise.
    pub fn grouping(&self, signals: &Signals<'_>, is_feature: bool) -> Option<Grouping> {
        // Rows that lack a group would have to be left out.
        if self.repeats() == 0
            || self.distinct < FEWEST_GROUPS
            || 10 * self.order.len() < 9 * self.table.rows()
        {
            return None;
        }
        let (within, across): (Vec<Pair>, Vec<Pair>) =
            neighbours(&self.order).into_iter().partition(|&pair| self.are_equal(pair));
        let target = signals.target.likeness(&within);
        let features = |pairs: &[Pair]| signals.feature_likeness(pairs, Some(self.column), 2);
        // A measurement's rows are alike too, but so are those of its next value.
        let stands_out = |within: f64, across: f64| self.is_text || across < within / 3.0;
        let are_copies = || {
            let fewest_alike = if self.is_text && target.value > 0.5 { 0.7 } else { 0.9 };
            (target.value > 0.97 && stands_out(target.value, signals.target.likeness(&across).value))
                || (features(&within) > fewest_alike && stands_out(features(&within), features(&across)))
        };
        let has_many = self.distinct >= 2 * FEWEST_GROUPS;
        let is_named = self.name.says_subject()
            || (self.name.says_id() && has_many && (!is_feature || self.order.len() <= 50 * self.distinct))
            || (self.name.is_bare_number() && has_many && target.is_clear());
        let is_evident = || {
            target.is_clear() && (!is_feature || (has_many && !self.name.says_measurement() && are_copies()))
        };
        (is_named || is_evident()).then_some(Grouping {
            column: self.column,
            groups: self.distinct,
            is_named,
            likeness: target.value,
        })
    }
}
