//! Decides, column by column, whether text that reads as a number is that number or a code.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::notes;
use super::typing::too_varied;
use crate::data::formats::block::{Reading, word_index};
use crate::data::table::{Counts, Table, Tally};
use crate::data::values::amount::PERCENT;
use crate::data::values::mark::Quantity;
use crate::data::values::spelling::{MOST_DECIMAL_CODES, Shapes, essential, is_plainest};

/// What is known of a column before its cells are.
#[derive(Clone, Copy)]
pub struct Expectation {
    pub reading: Reading,
    /// Whether the file's format says that it holds text.
    pub is_text: bool,
}

/// The columns that were read as numbers, but whose spelling may matter.
pub fn suspects(table: &Table, expectations: &[Expectation], shapes: &[Shapes]) -> Vec<usize> {
    let tallies = std::cell::LazyCell::new(|| table.tallies());
    let has_few_values = |column: usize| {
        let mut seen = HashSet::default();
        table.column(column).filter(|cell| !cell.is_nan()).all(|cell| {
            seen.insert(cell.to_bits());
            seen.len() <= MOST_DECIMAL_CODES
        })
    };
    let is_mixed = |column: usize| {
        let Tally { gaps, words } = tallies[column];
        2 * words > table.rows() - gaps || has_few_values(column)
    };
    let is_suspect = |&(column, shapes): &(usize, &Shapes)| {
        expectations[column].reading.is_inferred()
            && (shapes.allow_twin_integers()
                || shapes.allow_twin_fractions() && has_few_values(column)
                || shapes.allow_respelling() && shapes.have_words() && is_mixed(column))
    };
    shapes.iter().enumerate().filter(is_suspect).map(|(column, _)| column).collect()
}

/// Turns numerals and amounts into numbers, except where they are codes. `quantities` go by word.
pub fn settle(table: &mut Table, expectations: &[Expectation], quantities: &[Option<Quantity>]) {
    if quantities.iter().all(Option::is_none) {
        return;
    }
    let columns = table.columns_with(|cell| word_index(cell).is_some_and(|word| quantities[word].is_some()));
    let judge = |(&column, counts): (&usize, Counts)| {
        let cells = Distinct::new(table, &counts, quantities);
        let Expectation { reading, is_text } = expectations[column];
        let twins = cells.twins().filter(|twins| match reading {
            Reading::Numbers => false,
            Reading::Codes | Reading::Classes => true,
            Reading::Inferred | Reading::InferredTarget => {
                table.are_codes[column] || cells.look_like_codes(twins, is_text)
            }
        });
        let numbers = match twins {
            Some(_) => cells.plainest_numerals(),
            None if reading.is_as_written() || table.are_codes[column] => cells.numerals(),
            None => [cells.numerals(), cells.amounts()].concat(),
        };
        (column, twins, numbers)
    };
    let verdicts: Vec<_> = columns.par_iter().zip(table.distinct(&columns)).map(judge).collect();
    let mut recoding = Vec::new();
    for (column, twins, numbers) in verdicts {
        let (reading, is_category) = (expectations[column].reading, table.are_codes[column]);
        if let Some(Twins { first, second, .. }) = twins {
            table.are_codes[column] = true;
            // Each number that is left in a column of codes was written as it is printed.
            if reading == Reading::InferredTarget {
                table.target_spellings.clear();
            }
            if reading.is_inferred() && !is_category {
                table.notes.push(notes::on_codes(&table.names[column], &first, &second));
            }
        }
        if matches!(reading, Reading::Classes | Reading::InferredTarget) {
            let spelt = |&(cell, value): &(f64, f64)| Some((value, table.word(cell)?.into()));
            let spellings: Vec<_> = numbers.iter().filter_map(spelt).collect();
            table.target_spellings.extend(spellings);
        }
        recoding.push((column, numbers.into_iter().map(|(cell, value)| (cell.to_bits(), value)).collect()));
    }
    table.recode(&recoding);
}

/// Two spellings of one number.
struct Twins {
    first: String,
    second: String,
    /// Whether they differ before the decimal mark, as no two measurements would.
    differ_as_integers: bool,
}

/// A word that stands for a number.
struct Numeric<'a> {
    cell: f64,
    text: &'a str,
    quantity: Quantity,
    rows: usize,
}

/// A column's distinct cells, by kind.
#[derive(Default)]
struct Distinct<'a> {
    numbers: Vec<f64>,
    /// In the order of their texts, so that no choice depends on that of the rows.
    numeric_words: Vec<Numeric<'a>>,
    values: usize,
    filled_rows: usize,
    text_rows: usize,
    decimal: u8,
}

impl<'a> Distinct<'a> {
    fn new(table: &'a Table, counts: &Counts, quantities: &[Option<Quantity>]) -> Self {
        let mut distinct = Self { decimal: table.mark.decimal(), ..Self::default() };
        for &(cell, rows) in counts {
            match word_index(cell).map(|word| quantities[word]) {
                None if cell.is_nan() => continue,
                None => distinct.numbers.push(cell),
                Some(None) => distinct.text_rows += rows,
                Some(Some(quantity)) => {
                    let text = table.word(cell).unwrap_or_default();
                    distinct.numeric_words.push(Numeric { cell, text, quantity, rows });
                }
            }
            distinct.values += 1;
            distinct.filled_rows += rows;
        }
        distinct.numeric_words.sort_unstable_by_key(|word| word.text);
        distinct
    }

    fn bare_words(&self) -> impl Iterator<Item = &Numeric<'a>> {
        self.numeric_words.iter().filter(|word| word.quantity.unit.is_none())
    }

    /// The clearest pair of codes that would be one number. `1` and `1.0` are no such pair.
    fn twins(&self) -> Option<Twins> {
        let numbers: HashSet<u64> = self.numbers.iter().map(|number| number.to_bits()).collect();
        let (mut first_spellings, mut found) = (HashMap::default(), None);
        for &Numeric { text, quantity: Quantity { value, .. }, .. } in self.bare_words() {
            let own = essential(text, self.decimal);
            let (first, known): &(String, String) =
                first_spellings.entry(value.to_bits()).or_insert_with(|| {
                    match numbers.contains(&value.to_bits()) {
                        true => (value.to_string(), value.to_string()),
                        false => (text.to_owned(), own.clone()),
                    }
                });
            if own != *known {
                let differ_as_integers = ![&own, known].iter().any(|text| text.contains(['e', 'E']))
                    && own.split('.').next() != known.split('.').next();
                let twins = Twins { first: first.clone(), second: text.to_owned(), differ_as_integers };
                if differ_as_integers {
                    return Some(twins);
                }
                found.get_or_insert(twins);
            }
        }
        found
    }

    fn look_like_codes(&self, twins: &Twins, is_text: bool) -> bool {
        twins.differ_as_integers
            || 2 * self.text_rows > self.filled_rows
            || is_text && !too_varied(self.values, self.filled_rows)
            || self.values <= MOST_DECIMAL_CODES && 2 * self.values <= self.filled_rows
    }

    fn numerals(&self) -> Vec<(f64, f64)> {
        self.bare_words().map(|word| (word.cell, word.quantity.value)).collect()
    }

    /// Even among codes, these are the same level as their numbers.
    fn plainest_numerals(&self) -> Vec<(f64, f64)> {
        let is_same = |word: &&Numeric<'_>| {
            is_plainest(word.text.as_bytes()) && word.text.parse() == Ok(word.quantity.value)
        };
        self.bare_words().filter(is_same).map(|word| (word.cell, word.quantity.value)).collect()
    }

    /// Those in the commonest unit, unless the column is mostly text. Any others stay words, and so
    /// are refused.
    fn amounts(&self) -> Vec<(f64, f64)> {
        let mut rows_by_unit = BTreeMap::new();
        for word in &self.numeric_words {
            if let Some(unit) = word.quantity.unit.filter(|unit| !unit.is_empty()) {
                *rows_by_unit.entry(unit).or_insert(0) += word.rows;
            }
        }
        let commonest = rows_by_unit.into_iter().max_by_key(|&(_, rows)| rows).map(|(unit, _)| unit);
        // Beside `5%`, a bare 5 could be 5 or 0.05.
        let mut bare = self.numbers.iter().copied().chain(self.bare_words().map(|word| word.quantity.value));
        let is_in_doubt = commonest == Some(PERCENT) && bare.any(|value| value.abs() >= 1.0);
        if is_in_doubt || 2 * self.text_rows > self.filled_rows {
            return Vec::new();
        }
        let is_alike = |word: &&Numeric<'_>| {
            word.quantity.unit.is_some_and(|unit| unit.is_empty() || Some(unit) == commonest)
        };
        self.numeric_words.iter().filter(is_alike).map(|word| (word.cell, word.quantity.value)).collect()
    }
}
