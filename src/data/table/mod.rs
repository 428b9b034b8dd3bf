//! All rows of some columns of a file, before the columns have types.

mod gather;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use foldhash::HashMap;
use rayon::prelude::*;

use super::Label;
use super::dataset::Note;
use super::formats::block::{NA, is_gap, word_index};
use super::input::place::Place;
use super::values::mark::Mark;
use crate::error::Mistake;

pub struct Table {
    pub place: Place,
    pub names: Vec<String>,
    /// Row after row.
    pub values: Vec<f64>,
    pub words: Vec<Box<str>>,
    /// Where each row is in the file.
    pub lines: Vec<usize>,
    /// False if every cell is known to be a number.
    pub needs_tally: bool,
    pub mark: Mark,
    /// By column: whether even its numbers are labels.
    pub are_codes: Vec<bool>,
    /// How the file wrote numbers that may be classes.
    pub target_spellings: Vec<(f64, Box<str>)>,
    /// What was made of the file that a user might not expect.
    pub notes: Vec<Note>,
}

/// Cells, and how often each occurs.
pub type Counts = Vec<(f64, usize)>;

/// How many of a column's cells are not numbers.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub gaps: usize,
    pub words: usize,
}

/// Without an early exit, so that it is vectorised.
pub fn has_non_numbers(cells: &[f64]) -> bool {
    cells.iter().fold(false, |any, cell| any | cell.is_nan())
}

impl Table {
    pub fn empty(place: Place, names: Vec<String>) -> Self {
        Self {
            place,
            values: Vec::new(),
            words: Vec::new(),
            lines: Vec::new(),
            needs_tally: false,
            mark: Mark::Unknown,
            are_codes: vec![false; names.len()],
            target_spellings: Vec::new(),
            notes: Vec::new(),
            names,
        }
    }

    pub fn with_rows(self) -> Result<Self, Mistake> {
        if self.lines.is_empty() { Err(self.place.no_rows()) } else { Ok(self) }
    }

    /// `lines` says where each row is in the file.
    pub fn of_numbers(
        place: Place,
        names: Vec<String>,
        values: Vec<f64>,
        lines: Vec<usize>,
    ) -> Result<Self, Mistake> {
        Self { values, lines, needs_tally: true, ..Self::empty(place, names) }.with_rows()
    }

    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    pub fn width(&self) -> usize {
        self.names.len()
    }

    pub fn column(&self, column: usize) -> impl Iterator<Item = f64> + Clone {
        self.values.iter().skip(column).step_by(self.width()).copied()
    }

    /// A cell, unless it is a gap.
    pub fn value(&self, row: usize, column: usize) -> Option<f64> {
        Some(self.values[row * self.width() + column]).filter(|&cell| !is_gap(cell))
    }

    pub fn word(&self, cell: f64) -> Option<&str> {
        if cell.to_bits() == NA.to_bits() { Some("NA") } else { Some(&self.words[word_index(cell)?]) }
    }

    pub fn label(&self, cell: f64) -> Label {
        self.word(cell).map_or(Label::Number(cell), Label::written)
    }

    pub fn tallies(&self) -> Vec<Tally> {
        let empty = || vec![Tally::default(); self.width()];
        if !self.needs_tally {
            return empty();
        }
        let count = |mut tallies: Vec<Tally>, row: &[f64]| {
            if has_non_numbers(row) {
                for (tally, &cell) in tallies.iter_mut().zip(row) {
                    tally.words += usize::from(word_index(cell).is_some());
                    tally.gaps += usize::from(is_gap(cell));
                }
            }
            tallies
        };
        let add = |a: Vec<Tally>, b: Vec<Tally>| {
            a.iter().zip(b).map(|(a, b)| Tally { gaps: a.gaps + b.gaps, words: a.words + b.words }).collect()
        };
        self.values.par_chunks_exact(self.width()).with_min_len(256).fold(empty, count).reduce(empty, add)
    }

    /// The columns in which some cell passes the `test`.
    pub fn columns_with(&self, test: impl Fn(f64) -> bool + Sync) -> Vec<usize> {
        let found: Vec<AtomicBool> = self.names.iter().map(|_| AtomicBool::new(false)).collect();
        self.values.par_chunks_exact(self.width()).with_min_len(256).for_each(|row| {
            let passing = found.iter().zip(row).filter(|&(found, &cell)| test(cell) && !found.load(Relaxed));
            passing.for_each(|(found, _)| found.store(true, Relaxed));
        });
        (0..self.width()).filter(|&column| found[column].load(Relaxed)).collect()
    }

    /// Each column's distinct cells, gaps included, and how often each occurs. One pass over the
    /// rows is several times faster than one down each column.
    pub fn distinct(&self, columns: &[usize]) -> Vec<Counts> {
        if columns.is_empty() {
            return Vec::new();
        }
        let empty = || vec![HashMap::<u64, usize>::default(); columns.len()];
        let count = |mut counts: Vec<HashMap<_, _>>, row: &[f64]| {
            for (counts, &column) in counts.iter_mut().zip(columns) {
                *counts.entry(row[column].to_bits()).or_default() += 1;
            }
            counts
        };
        let add = |mut totals: Vec<HashMap<_, _>>, others: Vec<HashMap<u64, usize>>| {
            for (totals, counts) in totals.iter_mut().zip(others) {
                counts.into_iter().for_each(|(bits, count)| *totals.entry(bits).or_default() += count);
            }
            totals
        };
        let share = self.rows().div_ceil(rayon::current_num_threads());
        let rows = self.values.par_chunks_exact(self.width()).with_min_len(share / 2 + 1);
        let totals = rows.fold(empty, count).reduce_with(add).unwrap_or_else(empty);
        let as_cells = |(bits, count)| (f64::from_bits(bits), count);
        totals.into_iter().map(|counts| counts.into_iter().map(as_cells).collect()).collect()
    }

    /// A column's first text that is no gap, after its row.
    pub fn first_word(&self, column: usize) -> Option<(usize, &str)> {
        self.column(column).enumerate().find_map(|(row, cell)| Some((row, &*self.words[word_index(cell)?])))
    }

    pub fn position(&self, row: usize) -> String {
        self.place.position(self.lines[row])
    }

    pub fn at(&self, row: usize, column: usize, mistake: Mistake) -> Mistake {
        self.place.cell(self.lines[row], &self.names[column], mistake)
    }

    /// Fails at the first cell of a column that `fault` finds something wrong with.
    pub fn check(&self, column: usize, fault: impl Fn(f64) -> Option<Mistake>) -> Result<(), Mistake> {
        let mut faults = self.column(column).enumerate().filter_map(|(row, cell)| Some((row, fault(cell)?)));
        faults.next().map_or(Ok(()), |(row, mistake)| Err(self.at(row, column, mistake)))
    }

    /// Removes the other rows in place. `kept` is in rising order.
    pub fn retain(&mut self, kept: &[u32]) {
        let width = self.width();
        for (to, from) in kept.iter().map(|&row| row as usize).enumerate().filter(|(to, from)| to != from) {
            self.values.copy_within(from * width..(from + 1) * width, to * width);
            self.lines[to] = self.lines[from];
        }
        self.values.truncate(kept.len() * width);
        self.lines.truncate(kept.len());
    }

    /// Replaces the cells of each listed column by the codes that go with their bits. Others stay.
    pub fn recode(&mut self, codes: &[(usize, HashMap<u64, f64>)]) {
        let width = self.width();
        if !codes.is_empty() {
            self.values.par_chunks_exact_mut(width).with_min_len(256).for_each(|row| {
                for (column, codes) in codes {
                    row[*column] = *codes.get(&row[*column].to_bits()).unwrap_or(&row[*column]);
                }
            });
        }
    }
}
