//! Tells a row of data from a header, so that no row is lost by being taken for one.

use foldhash::HashSet;

use crate::data::infer::typing::resembles_date;
use crate::data::input::place::Place;
use crate::data::values::mark::Mark;
use crate::data::values::number::is_missing;
use crate::error::Mistake;

/// Finds the header among a file's first rows. `choose(true)` is the likeliest row if the name of a
/// known column counts, and `choose(false)` if it does not, since a row of data may hold it too.
/// `line_if_data` gives the line of a choice that resembles data.
pub fn find_header<T>(
    header: Option<bool>,
    place: &Place,
    choose: impl Fn(bool) -> Result<T, Mistake>,
    line_if_data: impl Fn(&T) -> Option<usize>,
) -> Result<T, Mistake> {
    let anchored = choose(header != Some(false))?;
    if header.is_some() || line_if_data(&anchored).is_none() {
        return Ok(anchored);
    }
    let first = choose(false)?;
    match line_if_data(&first) {
        None => Ok(first),
        Some(line) => Err(Mistake::new(
            format!("{place} seems to have no header: {} looks like the other rows", place.position(line)),
            "set `header = false` in a spec, or --no-header, and call the columns `c1`, `c2`…; \
             if that row does name them, set `header = true` or --header",
        )),
    }
}

/// Whether the row `at` of a file's first `rows` is data, by its own looks or by those of the rows above.
pub fn resembles_data(rows: &[Vec<String>], at: usize) -> bool {
    let has_numbers = || rows[at].iter().any(|cell| value_of(cell).is_some());
    let follows_data = (at > 1 || at == 1 && has_numbers())
        && (at.saturating_sub(2)..at)
            .all(|above| rows[above].len() >= rows[at].len() && is_like_others(rows, above));
    follows_data || is_like_others(rows, at)
}

/// Compares column by column.
fn is_like_others(rows: &[Vec<String>], at: usize) -> bool {
    let candidate = &rows[at];
    // What is above is usually titles, but near the end of the sample it is all there is to go by.
    let first = if 2 * at < rows.len() { at } else { 0 };
    let others: Vec<&Vec<String>> = rows[first..].iter().filter(|row| *row != candidate).collect();
    let (mut like_data, mut like_names, mut recurring, mut novel) = (0, 0, 0, 0);
    let mut numeric_names = Vec::new();
    for (column, name) in candidate.iter().enumerate() {
        let cells = others.iter().filter_map(|row| row.get(column)).map(String::as_str);
        let cells: Vec<&str> = cells.filter(|cell| !is_missing(cell)).collect();
        let numbers: Vec<f64> = cells.iter().filter_map(|cell| value_of(cell)).collect();
        if is_missing(name) || cells.is_empty() {
            continue;
        }
        if 2 * numbers.len() > cells.len() {
            match value_of(name) {
                Some(value) => {
                    numeric_names.push(value);
                    *if is_typical(value, &numbers) { &mut like_data } else { &mut like_names } += 1;
                }
                // Codes may mix words with digits.
                None if cells.contains(&name.as_str()) => recurring += 1,
                None => return false,
            }
        } else if cells.iter().all(|cell| resembles_date(cell)) {
            if !resembles_date(name) {
                return false;
            }
            like_data += 1;
        } else if cells.contains(&name.as_str()) {
            recurring += 1;
        } else if 2 * cells.iter().collect::<HashSet<_>>().len() <= cells.len() {
            novel += 1;
        }
    }
    let is_sorted_too =
        |row: &&Vec<String>| is_monotonic(&row.iter().filter_map(|cell| value_of(cell)).collect::<Vec<_>>());
    let stands_out = is_monotonic(&numeric_names)
        && (novel > 0 || numeric_names.len() >= 6 && !others.iter().any(is_sorted_too));
    let names_a_series = recurring == 0 && (stands_out || is_evenly_spaced(&numeric_names));
    !names_a_series && like_data + recurring > like_names + novel
}

fn value_of(text: &str) -> Option<f64> {
    b".,".iter().find_map(|&mark| Mark::Known(mark).quantity(text)).map(|quantity| quantity.value)
}

/// Whether `value` could be one more of the `numbers`.
fn is_typical(value: f64, numbers: &[f64]) -> bool {
    let is_year = |number: f64| number.fract() == 0.0 && (1900.0..=2100.0).contains(&number);
    let (low, high) = numbers.iter().fold((f64::MAX, f64::MIN), |(low, high), &x| (low.min(x), high.max(x)));
    let reach = (high - low).max(0.5 * high.abs());
    (low - reach..=high + reach).contains(&value)
        && (value.fract() != 0.0 || numbers.len() < 10 || numbers.iter().any(|number| number.fract() == 0.0))
        && (!is_year(value) || numbers.iter().all(|&number| is_year(number)))
}

fn is_monotonic(values: &[f64]) -> bool {
    values.len() > 1 && (values.is_sorted_by(|a, b| a < b) || values.is_sorted_by(|a, b| a > b))
}

/// Such as years, wavelengths, or the 0, 1, 2… of pandas.
fn is_evenly_spaced(values: &[f64]) -> bool {
    let [first, second, rest @ ..] = values else { return false };
    let step = second - first;
    let is_step = |pair: &[f64]| (pair[1] - pair[0] - step).abs() < 1e-6 * step.abs();
    if rest.is_empty() { values == [0.0, 1.0] } else { values.windows(2).all(is_step) }
}
