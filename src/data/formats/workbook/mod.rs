//! Reads the table on a worksheet, row by row.

mod book;
mod merges;
mod parts;
mod value;

use std::cmp::Reverse;
use std::ops::ControlFlow;

use calamine::Dimensions;

pub use self::book::Book;
use self::merges::Merges;
use self::value::Value;
use super::block::{Block, Wanted, Words};
use super::header::{Header, Outline, ROWS_SEARCHED, simplified};
use super::headerless::{find_header, resembles_data};
use crate::data::Format;
use crate::data::infer::totals::Caption;
use crate::data::input::place::Place;
use crate::data::values::mark::{Mark, Votes};
use crate::error::Mistake;

const BLOCK_CELLS: usize = 1 << 16;

pub struct Worksheet {
    pub outline: Outline,
    book: Book,
    name: String,
    /// The rows up to this one, from 1, are not data.
    header_row: usize,
    merges: Vec<Dimensions>,
    decimal: Option<u8>,
    /// The first rows of data.
    sample: Vec<SampleRow>,
}

struct SampleRow {
    number: usize,
    cells: book::Row<'static>,
}

impl SampleRow {
    /// By column.
    fn texts(&self) -> Vec<String> {
        let mut texts =
            vec![String::new(); self.cells.iter().map(|(column, _)| column + 1).max().unwrap_or(0)];
        self.cells.iter().for_each(|(column, value)| texts[*column] = value.text());
        texts
    }
}

impl Worksheet {
    pub fn open(
        mut book: Book,
        place: Place,
        format: &Format,
        anchor: Option<&str>,
    ) -> Result<Self, Mistake> {
        let name = book.choose_sheet(format.sheet.as_deref(), &place)?;
        let (merges, skipped) = (book.merges(&name, &place)?, format.skip_rows.unwrap_or(0));
        let (mut sample, mut merged) = (Vec::new(), Merges::new(&merges));
        book.for_each_row(&name, &place, |number, cells| {
            merged.fill(number, cells, false);
            if number > skipped {
                let cells = cells.iter().map(|(column, value)| (*column, value.owned())).collect();
                sample.push(SampleRow { number, cells });
            }
            Ok(if sample.len() < ROWS_SEARCHED { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
        })?;
        let at = first_row(&sample, &merges, format, anchor, &place)?;
        sample.drain(..at);
        let columns = || sample.iter().flat_map(|row| &row.cells).map(|&(column, _)| column);
        let mut is_filled = vec![false; columns().max().map_or(0, |last| last + 1)];
        columns().for_each(|column| is_filled[column] = true);
        let (mut header, header_row) = if format.has_header() {
            let top = sample.remove(0);
            let mut names = top.texts();
            names.resize(is_filled.len(), String::new());
            (Header::new(names, |column| !is_filled[column]), top.number)
        } else {
            (Header::numbered(columns().min().unwrap_or(0)..is_filled.len()), sample[0].number - 1)
        };
        let mut has_numbers = vec![false; is_filled.len()];
        for (column, value) in sample.iter().flat_map(|row| &row.cells) {
            has_numbers[*column] |= matches!(value, Value::Number(_));
        }
        header.texts = (0..has_numbers.len()).filter(|&column| !has_numbers[column]).collect();
        // The height that a sheet declares is too often wrong to plan by.
        let outline = Outline { place, header, rows: 0 };
        Ok(Self { outline, book, name, header_row, merges, decimal: format.decimal, sample })
    }

    pub fn read<T>(
        &mut self,
        wanted: &[Wanted],
        map: impl Fn(Block) -> Result<T, Mistake>,
        mut sink: impl FnMut(T) -> Result<(), Mistake>,
    ) -> Result<(), Mistake> {
        let Outline { place, header, .. } = &self.outline;
        let (slots, mut votes) = (header.slots(wanted), Votes::default());
        for (column, value) in self.sample.iter().flat_map(|row| &row.cells) {
            if let (Some(_), Value::Text(text)) = (slots[*column], value) {
                votes.add(text.trim());
            }
        }
        let mark = self.decimal.map_or(votes.mark(), Mark::Known);
        let (totals_rows, mut merges) =
            (self.book.totals_rows(&self.name, place)?, Merges::new(&self.merges));
        let (mut block, mut words, mut previous) = (Block::default(), Words::default(), self.header_row);
        let mut hand_on = |block: &mut Block, words: &mut Words, most_cells: usize| {
            if (block.lines.len() + block.empty_lines.len()) * wanted.len() < most_cells {
                return Ok(());
            }
            sink(map(Block { words: std::mem::take(words).in_order(), mark, ..std::mem::take(block) })?)
        };
        self.book.for_each_row(&self.name, place, |row, cells| {
            merges.fill(row, cells, row > self.header_row);
            if row <= self.header_row {
                return Ok(ControlFlow::Continue(()));
            }
            for empty in std::mem::replace(&mut previous, row) + 1..row {
                block.empty_lines.push(empty);
                hand_on(&mut block, &mut words, BLOCK_CELLS)?;
            }
            if totals_rows.contains(&row) {
                return Ok(ControlFlow::Continue(()));
            }
            let (values, mut caption) = (block.push_row(row, wanted.len()), None);
            for (column, value) in cells.iter() {
                match (slots.get(*column), value) {
                    (Some(Some(slot)), Value::Number(number)) => {
                        values[slot.column as usize] = words.number(*number)
                    }
                    (Some(Some(slot)), Value::Text(text)) => {
                        values[slot.column as usize] = words.as_written(text, mark.decimal())
                    }
                    (Some(Some(_)), Value::Uncalculated) => {
                        return Err(place.cell(row, &header.names[*column], uncalculated()));
                    }
                    (None, _) if header.is_made_up => return Err(place.line(row, too_wide())),
                    (_, Value::Text(text)) => caption = caption.max(Caption::of(text.as_bytes())),
                    _ => {}
                }
            }
            block.captioned.extend(caption.map(|caption| (row, caption)));
            hand_on(&mut block, &mut words, BLOCK_CELLS).map(ControlFlow::Continue)
        })?;
        hand_on(&mut block, &mut words, 0)
    }
}

/// Where the header is in the `sample`, or the first row of data if there is none.
fn first_row(
    sample: &[SampleRow],
    merges: &[Dimensions],
    format: &Format,
    anchor: Option<&str>,
    place: &Place,
) -> Result<usize, Mistake> {
    let (rows, anchor): (Vec<_>, _) = (sample.iter().map(SampleRow::texts).collect(), anchor.map(simplified));
    let fullest = sample.iter().map(|row| row.cells.len()).max().unwrap_or(0);
    let choose = |is_anchored: bool| {
        // A title may mention the anchor too, but it fills few cells.
        let fitness = |&at: &usize| {
            let is_anchor = |(column, _): &(usize, _)| Some(simplified(&rows[at][*column])) == anchor;
            (
                is_anchored && sample[at].cells.iter().any(is_anchor),
                2 * sample[at].cells.len() > fullest,
                Reverse(at),
            )
        };
        format.first_row_choices(rows.len()).max_by_key(fitness).ok_or_else(|| place.no_rows())
    };
    // A header of two rows merges the names that need only one, and has the others in the second.
    let lowest = |at: usize| {
        let starting = merges.iter().filter(|range| range.start.0 as usize + 1 == sample[at].number);
        let end = starting.map(|range| range.end.0 as usize + 1).max().filter(|_| format.has_header());
        end.map_or(at, |end| sample.partition_point(|row| row.number <= end).max(at + 1) - 1)
    };
    let line_if_data = |&at: &usize| resembles_data(&rows, at).then_some(sample[at].number);
    find_header(format.header, place, choose, line_if_data).map(lowest)
}

fn uncalculated() -> Mistake {
    Mistake::new(
        "the formula has no stored value",
        "open and save the workbook in a spreadsheet program, which stores them, or list the column in `drop`",
    )
}

fn too_wide() -> Mistake {
    Mistake::new("the row has more cells than the first rows", "remove the extra cells, or add a header")
}
