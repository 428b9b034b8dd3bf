//! Rows as every reader hands them on, before any column has a type.
//!
//! A cell is a finite number, or a NaN whose payload says what else it is. So a column is judged
//! after one pass, by all of its cells, and text takes no more room than numbers.

use foldhash::HashMap;
use jiff::civil::{DateTime, Time};

use crate::data::infer::totals::Caption;
use crate::data::values::mark::Mark;
use crate::data::values::number::{is_missing, plain_number};
use crate::data::values::spelling::{Shapes, is_plainest};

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

/// Whether a cell is neither a number nor a word. `NA` counts as a gap.
#[inline]
pub fn is_gap(cell: f64) -> bool {
    cell.is_nan() && word_index(cell).is_none()
}

/// As pandas and spreadsheets export it, which sorts by time.
pub fn spelt_moment(moment: DateTime) -> String {
    match moment.time() == Time::midnight() {
        true => moment.date().to_string(),
        false => format!("{} {}", moment.date(), moment.time()),
    }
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

    /// Text that may be a code. It is a number only if printing that number gives the text back.
    pub fn as_written(&mut self, text: &str, decimal: u8) -> f64 {
        let bytes = text.trim().as_bytes();
        let number = is_plainest(bytes).then(|| plain_number(bytes, bytes.len(), decimal)).flatten();
        number.unwrap_or_else(|| self.non_number(text.trim()))
    }

    pub fn boolean(&mut self, value: bool) -> f64 {
        self.word(if value { "true" } else { "false" })
    }

    pub fn moment(&mut self, moment: DateTime) -> f64 {
        self.word(&spelt_moment(moment))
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

/// What a spec or a model says that a column holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    /// Nothing: its cells decide.
    Inferred,
    /// The same for the target, whose spelling is noted in case it has classes.
    InferredTarget,
    /// However they are spelt.
    Numbers,
    /// Labels, which may be spelt with digits.
    Codes,
    /// The same for the target.
    Classes,
}

impl Reading {
    pub fn is_inferred(self) -> bool {
        matches!(self, Self::Inferred | Self::InferredTarget)
    }

    pub fn is_as_written(self) -> bool {
        matches!(self, Self::Codes | Self::Classes)
    }
}

/// A column to read, by its place in the header.
#[derive(Clone, Copy)]
pub struct Wanted {
    pub index: usize,
    pub reading: Reading,
}

/// A wanted column, by its place in a block's rows.
#[derive(Clone, Copy)]
pub struct Slot {
    pub column: u32,
    pub reading: Reading,
}

/// The wanted cells of some rows, row after row.
#[derive(Default)]
pub struct Block {
    pub values: Vec<f64>,
    pub words: Vec<Box<str>>,
    /// Where each row is in its file, counting from 1.
    pub lines: Vec<usize>,
    /// The rows that have nothing in any column, and are not among those above.
    pub empty_lines: Vec<usize>,
    /// The rows that may be totals.
    pub captioned: Vec<(usize, Caption)>,
    /// For the words that stand for numbers.
    pub mark: Mark,
    /// By column, where numbers were read from text whose spelling is lost.
    pub shapes: Vec<Shapes>,
    pub target_spellings: Vec<(f64, Box<str>)>,
}

impl Block {
    /// Adds a row of gaps, to be filled.
    pub fn push_row(&mut self, line: usize, width: usize) -> &mut [f64] {
        let start = self.values.len();
        self.lines.push(line);
        self.values.resize(start + width, GAP);
        &mut self.values[start..]
    }

    /// Makes rows of gaps of the empty ones, each in its place.
    pub fn fill_in_empty_rows(&mut self, width: usize) {
        if self.empty_lines.is_empty() {
            return;
        }
        let (values, filled) = (std::mem::take(&mut self.values), std::mem::take(&mut self.lines));
        let mut lines = [&filled[..], &std::mem::take(&mut self.empty_lines)].concat();
        lines.sort_unstable();
        for line in lines {
            let cells = self.push_row(line, width);
            if let Ok(row) = filled.binary_search(&line) {
                cells.copy_from_slice(&values[row * width..][..width]);
            }
        }
    }
}
