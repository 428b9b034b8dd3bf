//! Decides what a column holds, from all of its cells in whatever order.

use rayon::prelude::*;

use crate::data::formats::block::{NA, word_index};
use crate::data::table::{Counts, Table, Tally};
use crate::data::values::amount::Amount;
use crate::data::values::chronology::MONTHS;
use crate::data::values::number::number;
use crate::error::{Mistake, excerpt};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Content {
    Empty,
    Numbers,
    /// Numbers, but for some cells that do not read as such.
    SpoiltNumbers,
    Dates,
    /// Text that mostly differs from row to row.
    Identifiers,
    Text,
}

pub struct Profile {
    pub content: Content,
    pub gaps: usize,
    /// Whether `NA` is one code among others, as for Namibia or North America, and not a gap.
    pub has_na_code: bool,
    /// The distinct cells, if most are text.
    pub distinct: Option<Counts>,
}

/// Whether so many distinct values leave too few rows for each to be a category.
pub fn too_varied(distinct: usize, rows: usize) -> bool {
    distinct > 10 && 2 * distinct > rows
}

impl Profile {
    pub fn of_all(table: &Table) -> Vec<Self> {
        let tallies = table.tallies();
        let is_wordy = |column: usize| {
            let Tally { gaps, words } = tallies[column];
            2 * words > table.rows() - gaps || table.are_codes[column] && gaps < table.rows()
        };
        let with_words: Vec<usize> = (0..table.width()).filter(|&column| is_wordy(column)).collect();
        let mut counts = table.distinct(&with_words).into_iter();
        let counts: Vec<_> =
            (0..table.width()).map(|column| is_wordy(column).then(|| counts.next()).flatten()).collect();
        let profile =
            |(column, distinct)| Self::of(table, tallies[column], distinct, table.are_codes[column]);
        counts.into_par_iter().enumerate().map(profile).collect()
    }

    fn of(table: &Table, Tally { gaps, words }: Tally, distinct: Option<Counts>, are_codes: bool) -> Self {
        let filled = table.rows() - gaps;
        let Some(distinct) = distinct else {
            let content = match (filled, words) {
                (0, _) => Content::Empty,
                (_, 0) => Content::Numbers,
                _ => Content::SpoiltNumbers,
            };
            return Self { content, gaps, has_na_code: false, distinct: None };
        };
        let texts = || {
            let cells = distinct.iter().filter(|(cell, _)| word_index(*cell).is_some());
            cells.filter_map(|&(cell, count)| Some((table.word(cell)?, count)))
        };
        let cells_that = |test: fn(&str) -> bool| -> usize {
            texts().filter(|(text, _)| test(text)).map(|(_, count)| count).sum()
        };
        let (numbers, kinds) = (distinct.iter().filter(|(cell, _)| !cell.is_nan()).count(), texts().count());
        // Many different numbers beside a word or two are measurements, however common the word is.
        let is_measured =
            || 2 * (filled - words + cells_that(resembles_number)) >= filled || numbers > 5 * kinds + 5;
        let content = if !are_codes && is_measured() {
            Content::SpoiltNumbers
        } else if 2 * cells_that(resembles_date) > filled {
            Content::Dates
        } else if too_varied(numbers + kinds, filled) {
            Content::Identifiers
        } else {
            Content::Text
        };
        let has_na_code = numbers == 0
            && distinct.iter().any(|(cell, _)| cell.to_bits() == NA.to_bits())
            && texts().all(|(text, _)| is_code(text));
        Self { content, gaps, has_na_code, distinct: Some(distinct) }
    }

    /// Fails unless the column holds numbers or categories. `otherwise` ends the remedy.
    pub fn check(&self, table: &Table, column: usize, otherwise: &str) -> Result<(), Mistake> {
        let name = excerpt(&table.names[column]);
        let refuse = |what: &str, advice: &str| {
            let (message, first) = (format!("`{name}` {what}"), table.first_word(column));
            let message = match first {
                Some((row, text)) => {
                    format!("in {}, {message} (`{}` on {})", table.place, excerpt(text), table.position(row))
                }
                None => format!("in {}, {message}", table.place),
            };
            Err(Mistake::new(message, format!("{advice}, or {otherwise}")))
        };
        match self.content {
            Content::Numbers | Content::Text => Ok(()),
            Content::Empty => refuse("has no values", "fill it in"),
            Content::SpoiltNumbers => ensure_numbers(table, column, otherwise),
            Content::Dates => refuse("holds dates or times", "if it is a feature, list it in `dates`"),
            Content::Identifiers => {
                refuse("looks like an ID: its text differs in most rows", "group its values")
            }
        }
    }
}

/// Fails at the first text in a column.
pub fn ensure_numbers(table: &Table, column: usize, otherwise: &str) -> Result<(), Mistake> {
    table
        .first_word(column)
        .map_or(Ok(()), |(row, text)| Err(table.at(row, column, not_a_number(text, otherwise))))
}

pub fn not_a_number(text: &str, otherwise: &str) -> Mistake {
    let advice = match () {
        () if is_number_by_some_mark(text) => "use one decimal mark throughout, and name it in `decimal`",
        () if is_number_by_some_mark(without_unit(text)) => {
            "use one unit and one decimal mark throughout, and name the mark in `decimal`"
        }
        () => "correct the value, leave the cell empty if it is missing",
    };
    Mistake::new(format!("`{}` is not a finite number", excerpt(text)), format!("{advice}, or {otherwise}"))
}

fn is_number_by_some_mark(text: &str) -> bool {
    number(text, b'.').or_else(|| number(text, b',')).is_some()
}

fn without_unit(text: &str) -> &str {
    Amount::split(text).map_or(text, |amount| amount.digits).trim_matches('-')
}

/// Infinities, amounts of money, percentages, and numbers with the other decimal mark.
fn resembles_number(text: &str) -> bool {
    text.parse::<f64>().is_ok() || is_number_by_some_mark(without_unit(text))
}

fn is_code(text: &str) -> bool {
    (2..=5).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_uppercase())
        && !["YES", "TRUE", "FALSE"].contains(&text)
}

/// `2024-03-01`, `1/3/24`, `1 Mar 2024`, `2024-03` or `12:30`, and whatever follows.
pub fn resembles_date(text: &str) -> bool {
    let digits = |part: &str, most: usize| {
        (1..=most).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_digit())
    };
    let is_year = |part: &str| digits(part, 4) && part.len() == 4 && ("1800".."2200").contains(&part);
    let is_month_name = |part: &str| {
        let starts =
            |month: &&str| month.get(..part.len()).is_some_and(|start| start.eq_ignore_ascii_case(part));
        part.len() >= 3 && MONTHS.iter().any(starts)
    };
    let is_month =
        |part: &str| is_month_name(part) || digits(part, 2) && part.parse().is_ok_and(|n: u8| n <= 12);
    let mut parts = text.split(['-', '/', '.', ' ', ',', 'T', ':']).filter(|part| !part.is_empty());
    match [parts.next(), parts.next(), parts.next()] {
        [Some(a), Some(b), _] if digits(a, 2) && digits(b, 2) && b.len() == 2 && text.contains(':') => true,
        [Some(a), Some(b), None] => is_year(a) && is_month(b) || is_month(a) && is_year(b),
        [Some(a), Some(b), Some(c)] if is_year(a) => is_month(b) && digits(c, 2),
        [Some(a), Some(b), Some(c)] => {
            (is_year(c) || digits(c, 2) && c.len() == 2)
                && (is_month(a) && digits(b, 2) || digits(a, 2) && is_month(b))
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::resembles_date;

    #[test]
    fn dates_are_told_from_ranges_and_codes() {
        for date in
            ["2024-03-01", "2024-03-01T10:00:00Z", "1/3/24", "31.12.1999", "Mar 1, 2024", "2024-03", "9:30"]
        {
            assert!(resembles_date(date), "{date}");
        }
        for text in ["18-25", "10-12", "May", "1.2.3", "A-12-13", "2019-2020", "555-12-3456", "1:1", "é-é-é"]
        {
            assert!(!resembles_date(text), "{text}");
        }
    }
}
