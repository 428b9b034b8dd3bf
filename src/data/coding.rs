//! Turns the cells of categories, classes and split columns into indices of their levels.

use foldhash::HashMap;
use rayon::prelude::*;

use super::Label;
use super::block::GAP;
use super::labels::levels_of;
use super::table::{Counts, Table};
use super::typing::Profile;

/// Codes `columns`, and returns the levels of every column of the table. The booleans of the
/// column `as_numbers` become 0 and 1 instead.
pub fn encode(
    table: &mut Table,
    profiles: &[Profile],
    columns: &[usize],
    as_numbers: Option<usize>,
) -> Vec<Vec<Label>> {
    let uncounted: Vec<usize> = columns.iter().copied().filter(|&j| profiles[j].distinct.is_none()).collect();
    let counted = table.distinct(&uncounted);
    let mut counted = counted.iter();
    let counts: Vec<&Counts> =
        columns.iter().filter_map(|&j| profiles[j].distinct.as_ref().or_else(|| counted.next())).collect();
    let code = |(&column, counts): (&usize, &Counts)| {
        let (levels, codes) = levels_and_codes(table, counts, as_numbers == Some(column));
        (levels, (column, codes))
    };
    let (found, codes): (Vec<_>, Vec<_>) = columns.par_iter().zip(counts).map(code).unzip();
    table.recode(&codes);
    let mut levels = vec![Vec::new(); table.width()];
    found.into_iter().zip(columns).for_each(|(found, &column)| levels[column] = found);
    levels
}

fn levels_and_codes(table: &Table, distinct: &Counts, as_numbers: bool) -> (Vec<Label>, HashMap<u64, f64>) {
    let cells: Vec<f64> =
        distinct.iter().map(|&(cell, _)| cell).filter(|cell| cell.to_bits() != GAP.to_bits()).collect();
    let (levels, codes) = levels_of(cells.iter().map(|&cell| table.label(cell)).collect());
    let code = |(cell, level): (&f64, usize)| match levels[level] {
        Label::Boolean(value) if as_numbers => (cell.to_bits(), f64::from(value)),
        Label::Number(value) if as_numbers => (cell.to_bits(), value),
        _ => (cell.to_bits(), level as f64),
    };
    let codes = cells.iter().zip(codes).map(code).collect();
    (levels, codes)
}
