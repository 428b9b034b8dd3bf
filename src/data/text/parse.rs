//! Turns a block of records into cells.

use foldhash::HashMap;

use super::dialect::{Dialect, text_of};
use super::file::Lines;
use super::mark::Mark;
use super::stops::{Stops, closing_quote};
use crate::data::block::{Block, GAP, Words};
use crate::data::header::Outline;
use crate::data::number::plain_number;
use crate::data::place::Place;
use crate::error::Mistake;

/// Reads the fields of one block.
struct Fields {
    mark: Mark,
    words: Words,
    /// Spares a repeated word the tests for what else it might be. Quotes in it are doubled.
    seen: HashMap<Box<[u8]>, f64>,
}

impl Fields {
    fn read(&mut self, field: &[u8]) -> Result<f64, Mistake> {
        let text = text_of(field)?;
        Ok(self.mark.read(text)?.unwrap_or_else(|| self.words.non_number(text)))
    }

    /// The first `length` bytes of `text`, which are not a plain number as they stand.
    #[inline(never)]
    fn bare(&mut self, text: &[u8], length: usize) -> Option<f64> {
        let field = text[..length].trim_ascii_start();
        match (length - field.len(), field.trim_ascii_end().len()) {
            (_, 0) => Some(GAP),
            (padding, length) => self.quoted(&text[padding..], length),
        }
    }

    /// The first `length` bytes of `text`, in which any quotes are doubled.
    #[inline(never)]
    fn quoted(&mut self, text: &[u8], length: usize) -> Option<f64> {
        let field = &text[..length];
        let known = plain_number(text, length, self.mark.decimal()).or_else(|| self.seen.get(field).copied());
        known.or_else(|| {
            let cell = self.read(text_of(field).ok()?.replace("\"\"", "\"").as_bytes()).ok()?;
            if cell.is_nan() && self.seen.len() < 4096 {
                self.seen.insert(field.into(), cell);
            }
            Some(cell)
        })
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
    pub fn new(dialect: Dialect, outline: &'a Outline, wanted: &[usize], mark: Mark) -> Self {
        let Outline { place, header, .. } = outline;
        Self {
            dialect,
            names: &header.names,
            place,
            destinations: header.destinations(wanted),
            width: wanted.len(),
            mark,
        }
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
        let mut stops = Stops::new(text, start, [delimiter, b'"', b'\n', b'\r']);
        let (mut at, mut from, mut has_quotes) = (start, start, false);
        for &destination in &self.destinations {
            (from == start || text[at] == delimiter).then_some(())?;
            at = stops.next()?;
            let value = if text[at] == b'"' {
                text[from..at].iter().all(|&byte| byte == b' ').then_some(())?;
                let (opening, closing) = (at, closing_quote(text, &mut stops)?);
                (at, has_quotes) = (stops.next().filter(|&next| next == closing + 1)?, true);
                destination.map(|_| fields.quoted(&text[opening + 1..], closing - opening - 1))
            } else if at == from && delimiter == b' ' {
                return None;
            } else {
                destination.map(|_| {
                    plain_number(&text[from..], at - from, decimal)
                        .or_else(|| fields.bare(&text[from..], at - from))
                })
            };
            if let Some((column, value)) = destination.zip(value) {
                row[column as usize] = value?;
            }
            from = at + 1;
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
