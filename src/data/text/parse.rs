//! Turns a block of records into cells.

use foldhash::HashMap;
use wide::{i8x16, u8x16};

use super::Lines;
use super::dialect::Dialect;
use crate::data::block::{Block, GAP, Words};
use crate::data::number::{Mark, plain_number};
use crate::data::place::Place;
use crate::data::reader::Outline;
use crate::error::Mistake;

pub(super) fn text_of(field: &[u8]) -> Result<&str, Mistake> {
    let invalid = |_| {
        Mistake::new(
            "the text is not valid UTF-8",
            "save the file as UTF-8, or set `encoding`, such as \"windows-1252\"",
        )
    };
    std::str::from_utf8(field).map(str::trim).map_err(invalid)
}

/// Reads the fields of one block.
struct Fields {
    mark: Mark,
    words: Words,
    /// Spares a repeated word the tests for what else it might be.
    seen: HashMap<Box<[u8]>, f64>,
}

impl Fields {
    #[inline(never)]
    fn read(&mut self, field: &[u8]) -> Result<f64, Mistake> {
        if let Some(&cell) = self.seen.get(field) {
            return Ok(cell);
        }
        let text = text_of(field)?;
        let cell = self.mark.read(text)?.unwrap_or_else(|| self.words.non_number(text));
        if cell.is_nan() && self.seen.len() < 4096 {
            self.seen.insert(field.into(), cell);
        }
        Ok(cell)
    }
}

pub(super) struct Parser<'a> {
    dialect: Dialect,
    names: &'a [String],
    place: &'a Place,
    /// Where each field goes in a row of output.
    destinations: Vec<Option<u32>>,
    width: usize,
    mark: Mark,
}

impl<'a> Parser<'a> {
    /// Without a `decimal` mark, `head`, the first block, decides it.
    pub fn new(
        dialect: Dialect,
        outline: &'a Outline,
        wanted: &[usize],
        decimal: Option<u8>,
        head: &[u8],
    ) -> Self {
        let (names, place, destinations) =
            (&outline.header.names, &outline.place, outline.header.destinations(wanted));
        let mut mark = decimal.map_or(Mark::Unknown, Mark::Known);
        // The first cell that can be read only one way settles it.
        let _ = dialect.for_each_record(head, |_, record| {
            let fields = record.iter().zip(&destinations).filter(|(_, column)| column.is_some());
            let mut marks = fields.filter_map(|(field, _)| Mark::shown_by(text_of(field).ok()?));
            if mark == Mark::Unknown {
                mark = marks.next().unwrap_or(mark);
            }
            Ok::<_, ()>(mark == Mark::Unknown)
        });
        Self { dialect, names, place, destinations, width: wanted.len(), mark }
    }

    pub fn parse(&self, lines: &Lines) -> Result<Block, Mistake> {
        let (text, mut line) = (&lines.text[..], lines.first);
        let most_rows = lines.count.min(text.len() / self.destinations.len() + 1);
        let mut block = Block { values: Vec::with_capacity(most_rows * self.width), ..Block::default() };
        let mut fields = Fields { mark: self.mark, words: Words::default(), seen: HashMap::default() };
        let mut start = 0;
        while start < text.len() {
            if let [b'\n', ..] | [b'\r', b'\n', ..] = text[start..] {
                line += usize::from(text[start] == self.dialect.newline);
                start += 1;
                continue;
            }
            let row = block.values.len();
            block.values.resize(row + self.width, 0.0);
            let Some((end, has_quotes)) = self.plain_row(text, start, &mut block.values[row..], &mut fields)
            else {
                block.values.truncate(row);
                self.any_rows(&text[start..], line, &mut block, &mut fields)?;
                break;
            };
            block.lines.push(line);
            line += if has_quotes { self.dialect.count_lines(&text[start..end]) } else { 1 };
            start = end;
        }
        Ok(Block { words: fields.words.in_order(), ..block })
    }

    /// The shortcut for a tidy row. Returns where the next starts and whether this one has quotes,
    /// or `None` at any surprise.
    #[inline]
    fn plain_row(
        &self,
        text: &[u8],
        start: usize,
        row: &mut [f64],
        fields: &mut Fields,
    ) -> Option<(usize, bool)> {
        let (Dialect { delimiter, newline }, decimal) = (self.dialect, self.mark.decimal());
        let (mut at, mut has_quotes) = (start, false);
        for (field, &destination) in self.destinations.iter().enumerate() {
            if field > 0 {
                (text[at] == delimiter).then_some(())?;
                at += 1;
            }
            let (mut cell, mut length) = (at, field_length(&text[at..], delimiter)?);
            at += length;
            if length == 0 {
                if text[at] == b'"' {
                    (cell, length) = (at + 1, memchr::memchr(b'"', &text[at + 1..])?);
                    (at, has_quotes) = (at + length + 2, true);
                } else if delimiter == b' ' {
                    return None;
                }
            }
            if let Some(column) = destination {
                row[column as usize] = match plain_number(&text[cell..], length, decimal) {
                    Some(value) => value,
                    None if length == 0 => GAP,
                    None => fields.read(&text[cell..][..length]).ok()?,
                };
            }
        }
        if text[start..at].iter().all(|&byte| byte == delimiter || byte == b'"' || byte.is_ascii_whitespace())
        {
            return None;
        }
        at += text[at..].iter().take_while(|&&byte| byte == delimiter).count();
        at += usize::from(text[at] == b'\r' && newline == b'\n');
        (text[at] == newline).then_some((at + 1, has_quotes))
    }

    fn any_rows(
        &self,
        text: &[u8],
        first_line: usize,
        block: &mut Block,
        fields: &mut Fields,
    ) -> Result<(), Mistake> {
        self.dialect.for_each_record(text, |(lines_before, _), record| {
            let (line, expected) = (first_line + lines_before, self.destinations.len());
            if record.len() < expected
                || record.iter().skip(expected).any(|field| !field.trim_ascii().is_empty())
            {
                let message = format!("the row has {} fields but the header has {expected}", record.len());
                let remedy =
                    "mend or remove the row, or set `delimiter` or `skip_rows` if the header was misread";
                return Err(self.place.line(line, Mistake::new(message, remedy)));
            }
            let row = block.values.len();
            block.values.resize(row + self.width, 0.0);
            for ((field, destination), name) in record.iter().zip(&self.destinations).zip(self.names) {
                let Some(column) = *destination else { continue };
                let field = field.trim_ascii();
                block.values[row + column as usize] =
                    match plain_number(field, field.len(), self.mark.decimal()) {
                        Some(value) => value,
                        None => fields.read(field).map_err(|mistake| self.place.cell(line, name, mistake))?,
                    };
            }
            block.lines.push(line);
            Ok(true)
        })
    }
}

/// The distance to the next delimiter, quote or line end. Finding it apart from the digits lets
/// the processor work on several fields at once.
#[inline(always)]
fn field_length(text: &[u8], delimiter: u8) -> Option<usize> {
    let stops = [delimiter, b'"', b'\n', b'\r'];
    let (windows, tail) = text.as_chunks::<16>();
    for (index, &window) in windows.iter().enumerate() {
        let [a, b, c, d] = stops.map(|stop| u8x16::from(window).cmp_eq(u8x16::splat(stop)));
        let found = i8x16::move_mask(bytemuck::cast((a | b) | (c | d)));
        if found != 0 {
            return Some(16 * index + found.trailing_zeros() as usize);
        }
    }
    tail.iter().position(|byte| stops.contains(byte)).map(|at| 16 * windows.len() + at)
}
