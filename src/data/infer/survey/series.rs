//! Finds out whether the rows are a series in time.

use std::cmp::Ordering;

use foldhash::HashMap;

use super::likeness::{Pair, Signal, Signals, neighbours, rows_by};
use crate::data::formats::block::is_gap;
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
        .filter(|&cell| !is_gap(cell))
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
/// either the other features do too or the file has a row for each time, in order.
pub(super) fn by_number(signals: &Signals<'_>, column: usize) -> Option<Series> {
    let table = signals.table;
    let (order, moments) = timeline(table, |row| table.value(row, column))?;
    let (pairs, times) = (neighbours(&order), table.column(column).collect::<Vec<_>>());
    // A clock may pass midnight.
    let [falls, rises] = [Ordering::Greater, Ordering::Less]
        .map(|way| times.array_windows().filter(|[a, b]| a.total_cmp(b) == way).count());
    let is_log = 10 * moments >= 9 * order.len() && 50 * falls.min(rises) <= times.len();
    let likeness = signals.target.likeness(&pairs);
    (likeness.is_clear() && (is_log || signals.feature_likeness(&pairs, Some(column), 1) > 0.5)).then_some(
        Series { column: Some(column), needs_order: 50 * falls > times.len(), likeness: likeness.value },
    )
}

/// Without a time, each row must be much like the one before, and not just because the file is sorted.
pub(super) fn by_position(signals: &Signals<'_>) -> Option<Series> {
    let order: Vec<usize> = (0..signals.table.rows()).collect();
    let pairs = neighbours(&order);
    let apart: Vec<Pair> = pairs.iter().filter_map(|&[row, _]| Some([row.checked_sub(4)?, row])).collect();
    let likeness = signals.target.likeness(&pairs);
    if order.len() < 2 * FEWEST_MOMENTS
        || likeness.value <= 0.6
        || signals.feature_likeness(&pairs, None, 2) <= 0.7
    {
        return None;
    }
    // Beside a column that the file is sorted by, noise makes near rows differ as much as the next.
    let wanders = |signal: &&Signal<'_>| {
        1.0 - signal.likeness(&apart).value > 1.5 * (1.0 - signal.likeness(&pairs).value)
    };
    let (sorted, others): (Vec<_>, Vec<_>) =
        signals.features.iter().chain([&signals.target]).partition(|signal| signal.is_sorted_in(&order));
    (sorted.is_empty()
        || others.into_iter().filter(|signal| signal.column != signals.target.column).filter(wanders).count()
            >= 2)
        .then_some(Series { column: None, needs_order: false, likeness: likeness.value })
}

/// Such as `1950Q2` or `2024-W07`.
pub(super) fn is_period(text: &str) -> bool {
    let Some((year, rest)) = text.split_at_checked(4) else { return false };
    let number = rest.trim_start_matches(['-', ' ']).strip_prefix(['Q', 'q', 'M', 'W']);
    year.parse::<u16>().is_ok() && number.is_some_and(|number| number.parse::<u8>().is_ok())
}
