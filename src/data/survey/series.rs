//! Finds out whether the rows are a series in time.

use foldhash::HashMap;

use super::likeness::{Signals, neighbours, rows_by};
use super::names::Name;
use crate::data::labels::levels_of;
use crate::data::table::Table;
use crate::data::time_ranks;

/// Five folds need six stretches of time, and a few moments in each.
const FEWEST_MOMENTS: usize = 20;

pub(super) struct Series {
    /// What tells the time, if anything but the order of the file does.
    pub column: Option<usize>,
    /// Whether the spec must name that column, which then is no feature.
    pub needs_order: bool,
    /// Of the targets at neighbouring times.
    pub likeness: f64,
}

/// The rows in the order of time, if enough of them have one and the first stretch has several.
fn timeline(table: &Table, time: impl Fn(usize) -> Option<f64>) -> Option<(Vec<usize>, usize)> {
    let order = rows_by(table, &time);
    let moments = order.chunk_by(|&a, &b| time(a) == time(b)).count();
    (moments >= FEWEST_MOMENTS
        && 10 * order.len() >= 9 * table.rows()
        && time(order[order.len() / 12]) != time(order[order.len() / 6]))
    .then_some((order, moments))
}

/// A column of dates makes a series if the file is sorted by it, or if the target follows it.
pub(super) fn by_dates(signals: &Signals<'_>, column: usize) -> Option<Series> {
    let table = signals.table;
    let (_, first) = table.first_word(column)?;
    if first.split_once(':').is_some_and(|(hour, _)| hour.len() <= 2) {
        return None;
    }
    let cells: Vec<f64> = table
        .distinct(&[column])
        .concat()
        .into_iter()
        .map(|(cell, _)| cell)
        .filter(|&cell| !Table::is_gap(cell))
        .collect();
    let (levels, codes) = levels_of(cells.iter().map(|&cell| table.label(cell)).collect());
    let ranks = time_ranks(&levels, "").ok()?;
    let rank_of: HashMap<u64, f64> =
        cells.iter().zip(codes).map(|(cell, code)| (cell.to_bits(), ranks[code] as f64)).collect();
    let time = |row: usize| Some(rank_of[&table.value(row, column)?.to_bits()]);
    let (order, _) = timeline(table, time)?;
    let (likeness, times) =
        (signals.target.likeness(&neighbours(&order)), || (0..table.rows()).filter_map(time));
    (likeness.is_clear() || times().is_sorted() || times().rev().is_sorted()).then_some(Series {
        column: Some(column),
        needs_order: true,
        likeness: likeness.value,
    })
}

/// A number such as a year may be just a feature. It makes a series if the target follows it, and
/// either the other features do too or each row has a date of its own.
pub(super) fn by_number(signals: &Signals<'_>, column: usize) -> Option<Series> {
    let (table, name) = (signals.table, Name::new(&signals.table.names[column]));
    let (order, moments) = name.says_time().then(|| timeline(table, |row| table.value(row, column)))??;
    let (pairs, is_row_a_date) =
        (neighbours(&order), name.says_calendar() && 10 * moments >= 9 * order.len());
    let likeness = signals.target.likeness(&pairs);
    (likeness.is_clear() && (is_row_a_date || signals.feature_likeness(&pairs, Some(column), 1) > 0.5))
        .then_some(Series { column: Some(column), needs_order: !order.is_sorted(), likeness: likeness.value })
}

/// Without a time, each row must be much like the one before, and not because the file is sorted.
pub(super) fn by_position(signals: &Signals<'_>) -> Option<Series> {
    let order: Vec<usize> = (0..signals.table.rows()).collect();
    let pairs = neighbours(&order);
    let likeness = signals.target.likeness(&pairs);
    let is_sorted =
        || signals.features.iter().chain([&signals.target]).any(|signal| signal.is_sorted_in(&order));
    (order.len() >= 2 * FEWEST_MOMENTS
        && likeness.value > 0.6
        && signals.feature_likeness(&pairs, None, 2) > 0.7
        && !is_sorted())
    .then_some(Series { column: None, needs_order: false, likeness: likeness.value })
}
