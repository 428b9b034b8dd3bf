//! Finds the columns that number the rows.

use super::likeness::{Pair, Signal, rows_by};
use super::names::Name;
use crate::data::formats::block::word_index;
use crate::data::infer::typing::too_varied;
use crate::data::table::Table;

/// A column of text or of whole numbers, with its rows sorted by value.
pub(super) struct Codes<'a> {
    table: &'a Table,
    pub column: usize,
    pub name: Name,
    pub is_text: bool,
    pub order: Vec<usize>,
    pub distinct: usize,
}

impl<'a> Codes<'a> {
    /// `None` if the column has fractions.
    pub fn new(table: &'a Table, column: usize, is_text: bool) -> Option<Self> {
        if !is_text && table.column(column).any(|cell| cell.fract().abs() > 0.0) {
            return None;
        }
        // The half keeps a text apart from the whole numbers.
        let key = |cell: f64| word_index(cell).map_or(cell, |word| word as f64 + 0.5);
        let order = rows_by(table, |row| table.value(row, column).map(key));
        let mut codes =
            Self { table, column, name: Name::new(&table.names[column]), is_text, order, distinct: 0 };
        codes.distinct = codes.order.chunk_by(|&a, &b| codes.are_equal([a, b])).count();
        Some(codes)
    }

    fn cell(&self, row: usize) -> f64 {
        self.table.value(row, self.column).unwrap_or(f64::NAN)
    }

    pub fn are_equal(&self, [a, b]: Pair) -> bool {
        self.cell(a).to_bits() == self.cell(b).to_bits()
    }

    pub fn repeats(&self) -> usize {
        self.order.len() - self.distinct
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
}
