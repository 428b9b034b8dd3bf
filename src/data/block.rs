//! Rows as every reader hands them on, before any column has a type.
//!
//! A cell is a finite number, or a NaN whose payload says what else it is. So a column is judged
//! after one pass, by all of its cells, and text takes no more room than numbers.

use foldhash::HashMap;
use jiff::civil::{DateTime, Time};

use super::number::{is_missing, plain_number};

pub const GAP: f64 = f64::NAN;
/// `NA` is a gap, except among codes such as those of countries.
pub const NA: f64 = f64::from_bits(GAP.to_bits() + 1);
const FIRST_WORD: u64 = GAP.to_bits() + 2;

/// A text cell's index among the words of its block or table.
#[inline]
pub fn word_index(cell: f64) -> Option<usize> {
    // One comparison, because a branch on the sign of a number is unpredictable.
    let index = cell.to_bits().wrapping_sub(FIRST_WORD);
    (index < 1 << 50).then_some(index as usize)
}

/// Numbers the distinct text cells.
#[derive(Default)]
pub struct Words {
    cells: HashMap<Box<str>, f64>,
    bytes: usize,
}

impl Words {
    pub fn word(&mut self, text: &str) -> f64 {
        if let Some(&cell) = self.cells.get(text) {
            return cell;
        }
        let cell = f64::from_bits(FIRST_WORD + self.cells.len() as u64);
        self.cells.insert(text.into(), cell);
        self.bytes += text.len() + 64;
        cell
    }

    /// The cell for trimmed text that is not a number.
    pub fn non_number(&mut self, text: &str) -> f64 {
        match text {
            "NA" => NA,
            _ if is_missing(text) => GAP,
            _ => self.word(text),
        }
    }

    /// Text in a binary format. With no decimal mark to go by, only a plain number is one.
    pub fn stored_text(&mut self, text: &str) -> f64 {
        let text = text.trim();
        plain_number(text.as_bytes(), text.len(), b'.').unwrap_or_else(|| self.non_number(text))
    }

    pub fn boolean(&mut self, value: bool) -> f64 {
        self.word(if value { "true" } else { "false" })
    }

    /// Spelt as pandas and spreadsheets export it, which sorts by time.
    pub fn moment(&mut self, moment: DateTime) -> f64 {
        match moment.time() == Time::midnight() {
            true => self.word(&moment.date().to_string()),
            false => self.word(&format!("{} {}", moment.date(), moment.time())),
        }
    }

    /// The cell that a number of a binary format would be in a text file.
    #[inline]
    pub fn number(&mut self, value: f64) -> f64 {
        match value {
            _ if value.is_finite() => value + 0.0,
            _ if value.is_nan() => GAP,
            _ => self.word(&value.to_string()),
        }
    }

    /// Takes in the `words` that `cells` index, and makes the cells index these instead.
    pub fn adopt(&mut self, words: &[Box<str>], cells: &mut [f64]) {
        if !words.is_empty() {
            let adopted: Vec<f64> = words.iter().map(|word| self.word(word)).collect();
            cells.iter_mut().for_each(|cell| *cell = word_index(*cell).map_or(*cell, |index| adopted[index]));
        }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn in_order(self) -> Vec<Box<str>> {
        let mut words = vec![Box::default(); self.cells.len()];
        for (word, cell) in self.cells {
            words[(cell.to_bits() - FIRST_WORD) as usize] = word;
        }
        words
    }
}

/// The wanted cells of some rows, row after row.
#[derive(Default)]
pub struct Block {
    pub values: Vec<f64>,
    pub words: Vec<Box<str>>,
    /// Where each row is in its file, counting from 1.
    pub lines: Vec<usize>,
}
