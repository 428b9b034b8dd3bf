//! Turns the fields of one block of delimited text into cells.

use foldhash::HashMap;

use super::dialect::text_of;
use crate::data::formats::block::{Block, GAP, Reading, Slot, Words, word_index};
use crate::data::values::mark::Mark;
use crate::data::values::number::{other_number, short_number};
use crate::data::values::spelling::{FIRST_INEXACT, Shapes, Watch, has_leading_zero, is_plainest};
use crate::error::Mistake;

/// What is done with the fields at one place in the records.
#[derive(Clone, Copy)]
pub(super) struct Treatment {
    pub slot: Slot,
    pub watch: Watch,
}

pub(super) struct Fields {
    mark: Mark,
    words: Words,
    /// Spares a repeated word the tests for what else it might be. Quotes in it are doubled.
    seen: HashMap<Box<[u8]>, f64>,
    shapes: Vec<Shapes>,
    target_spellings: Vec<(f64, Box<str>)>,
}

impl Fields {
    pub fn new(mark: Mark, watches: &[Watch]) -> Self {
        let shapes = watches.iter().map(|&watch| Shapes::unseen(watch)).collect();
        Self { mark, words: Words::default(), seen: HashMap::default(), shapes, target_spellings: Vec::new() }
    }

    /// Adds what was learnt to the `block` of the cells.
    pub fn complete(self, block: Block) -> Block {
        let Self { mark, words, shapes, target_spellings, .. } = self;
        Block { words: words.in_order(), mark, shapes, target_spellings, ..block }
    }

    /// The first `length` bytes of `text`, if they are a plain number and may be read as one. The
    /// caller passes the `decimal` mark, so that it stays in a register.
    #[inline(always)]
    pub fn number(&mut self, text: &[u8], length: usize, decimal: u8, treatment: &Treatment) -> Option<f64> {
        if let Some(window) = text.first_chunk()
            && let Some((value, places)) = short_number(window, length, decimal)
        {
            let is_watched = treatment.watch.covers(places) || has_leading_zero(window);
            return if is_watched { self.watch(&text[..length], value, treatment.slot) } else { Some(value) };
        }
        let value = other_number(text, length, decimal)?;
        let is_watched =
            treatment.watch != Watch::NONE || has_leading_zero(text) || value.abs() >= FIRST_INEXACT;
        if is_watched { self.watch(&text[..length], value, treatment.slot) } else { Some(value) }
    }

    #[inline(never)]
    fn watch(&mut self, numeral: &[u8], value: f64, Slot { column, reading }: Slot) -> Option<f64> {
        if reading.is_as_written() {
            return is_plainest(numeral).then_some(value);
        }
        self.shapes[column as usize].add(numeral, value, self.mark.decimal());
        // Only these values make classes of a target that is not declared to have any.
        if reading == Reading::InferredTarget
            && [-1.0, 0.0, 1.0].contains(&value)
            && self.target_spellings.iter().all(|&(known, _)| known != value)
        {
            self.target_spellings.push((value, String::from_utf8_lossy(numeral).into()));
        }
        Some(value)
    }

    fn note_word(&mut self, cell: f64, slot: Slot) {
        if word_index(cell).is_some() {
            self.shapes[slot.column as usize].add_word();
        }
    }

    /// A field that `number` did not take.
    pub fn other(&mut self, field: &[u8], slot: Slot) -> Result<f64, Mistake> {
        let (text, decimal) = (text_of(field)?, self.mark.decimal());
        if slot.reading.is_as_written() {
            return Ok(self.words.as_written(text, decimal));
        }
        let Some(value) = self.mark.read(text)? else {
            let cell = self.words.non_number(text);
            self.note_word(cell, slot);
            return Ok(cell);
        };
        Ok(self.watch(text.as_bytes(), value, slot).unwrap_or(value))
    }

    /// The first `length` bytes of `text`, which `number` did not take as they stand.
    #[inline(never)]
    pub fn bare(&mut self, text: &[u8], length: usize, treatment: &Treatment) -> Option<f64> {
        let field = text[..length].trim_ascii_start();
        match (length - field.len(), field.trim_ascii_end().len()) {
            (_, 0) => Some(GAP),
            (padding, length) => self.quoted(&text[padding..], length, treatment),
        }
    }

    /// The first `length` bytes of `text`, in which any quotes are doubled.
    #[inline(never)]
    pub fn quoted(&mut self, text: &[u8], length: usize, treatment: &Treatment) -> Option<f64> {
        let field = &text[..length];
        let known = self
            .number(text, length, self.mark.decimal(), treatment)
            .or_else(|| self.seen.get(field).copied().inspect(|&cell| self.note_word(cell, treatment.slot)));
        known.or_else(|| {
            let cell =
                self.other(text_of(field).ok()?.replace("\"\"", "\"").as_bytes(), treatment.slot).ok()?;
            if cell.is_nan() && self.seen.len() < 4096 {
                self.seen.insert(field.into(), cell);
            }
            Some(cell)
        })
    }
}
