//! Turns a block of records into numbers.

use std::collections::HashMap;

use wide::{i8x16, u8x16};

use super::dialect::{Dialect, Layout};
use super::number::{is_missing, number, plain_number};
use super::{Kind, Wanted};
use crate::error::{Mistake, excerpt};

/// A mistake in a block, whose place in the file the caller knows.
pub(super) struct Fault {
    /// Lines before it in the block.
    line: usize,
    column: Option<String>,
    mistake: Mistake,
}

impl Fault {
    pub fn new(line: usize, message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { line, column: None, mistake: Mistake::new(message, remedy) }
    }

    pub fn on_line(self, line: usize) -> Self {
        Self { line, ..self }
    }

    pub fn locate(self, file: &str, lines_before: usize) -> Mistake {
        let column = self.column.map_or(String::new(), |name| format!(", column `{}`", excerpt(&name)));
        let message = format!(
            "{file}, line {}{column}: {}",
            lines_before.saturating_add(self.line + 1),
            self.mistake.message
        );
        Mistake { message, ..self.mistake }
    }
}

pub(super) fn text_of(field: &[u8]) -> Result<&str, Fault> {
    let invalid = |_| {
        Fault::new(
            0,
            "the text is not valid UTF-8",
            "save the file as UTF-8, or set `encoding`, such as \"windows-1252\"",
        )
    };
    std::str::from_utf8(field).map(str::trim).map_err(invalid)
}

/// The wanted cells of some rows, row after row.
pub struct Rows {
    pub count: usize,
    pub values: Vec<f64>,
    /// For each text column, by its place among the wanted ones, the spellings that its cells index.
    pub spellings: Vec<(usize, Vec<String>)>,
}

/// Numbers a block's distinct text cells.
#[derive(Default)]
struct Spellings(HashMap<Vec<u8>, usize>);

impl Spellings {
    fn code(&mut self, field: &[u8]) -> Result<f64, Fault> {
        if let Some(&code) = self.0.get(field) {
            return Ok(code as f64);
        }
        if text_of(field)?.is_empty() {
            return Err(missing_value());
        }
        self.0.insert(field.to_vec(), self.0.len());
        Ok((self.0.len() - 1) as f64)
    }

    fn in_order(self) -> Vec<String> {
        let mut spellings = vec![String::new(); self.0.len()];
        self.0
            .into_iter()
            .for_each(|(field, code)| spellings[code] = String::from_utf8_lossy(&field).trim().to_owned());
        spellings
    }
}

fn missing_value() -> Fault {
    Fault::new(0, "the value is missing", "fill it in, remove the row, or list the column in `drop`")
}

/// Where a field goes in a row of output.
#[derive(Clone, Copy)]
enum Destination {
    Nowhere,
    Number(usize),
    /// And the index of its spellings.
    Text(usize, usize),
}

pub(super) struct Parser<'a> {
    dialect: Dialect,
    header: &'a [String],
    destinations: Vec<Destination>,
    text_columns: Vec<usize>,
    width: usize,
    decimal: u8,
}

impl<'a> Parser<'a> {
    /// Without a `decimal` mark, the first block decides it.
    pub fn new(
        layout: &'a Layout,
        wanted: &[Wanted],
        decimal: Option<u8>,
        head: &[u8],
    ) -> Result<Self, Fault> {
        let mut destinations = vec![Destination::Nowhere; layout.header.len()];
        let mut text_columns = Vec::new();
        for (column, wanted) in wanted.iter().enumerate() {
            destinations[wanted.index] = match wanted.kind {
                Kind::Number => Destination::Number(column),
                Kind::Text => Destination::Text(column, text_columns.len()),
            };
            text_columns.extend((wanted.kind == Kind::Text).then_some(column));
        }
        let mut parser = Self {
            dialect: layout.dialect,
            header: &layout.header,
            destinations,
            text_columns,
            width: wanted.len(),
            decimal: b'.',
        };
        parser.decimal = decimal.map_or_else(|| parser.detect_decimal(head), Ok)?;
        Ok(parser)
    }

    /// The mark of the first cell that can be read only one way.
    fn detect_decimal(&self, head: &[u8]) -> Result<u8, Fault> {
        let comma_in_a_cell = if self.dialect.delimiter == b',' { b'"' } else { b',' };
        let (mut mark, mut doubt) = (None, None);
        if head.contains(&comma_in_a_cell) {
            self.dialect.for_each_record(head, |lines, record| {
                for (field, (destination, name)) in
                    record.iter().zip(self.destinations.iter().zip(self.header))
                {
                    let (Destination::Number(_), Ok(cell)) = (destination, text_of(field)) else { continue };
                    match (number(cell, b'.'), number(cell, b',')) {
                        (Some(_), None) => mark = mark.or(Some(b'.')),
                        (None, Some(_)) => mark = mark.or(Some(b',')),
                        (Some(_), Some(_)) if cell.contains(',') && doubt.is_none() => {
                            let message =
                                format!("the comma in `{}` could mark decimals or thousands", excerpt(cell));
                            let fault =
                                Fault::new(lines().0, message, "set `decimal = \",\"` or `decimal = \".\"`");
                            doubt = Some(Fault { column: Some(name.clone()), ..fault });
                        }
                        _ => {}
                    }
                }
                Ok::<_, Fault>(mark.is_none())
            })?;
        }
        mark.map_or_else(|| doubt.map_or(Ok(b'.'), Err), Ok)
    }

    /// `lines` is the number of line ends in `text`.
    pub fn parse(&self, text: &[u8], lines: usize) -> Result<Rows, Fault> {
        let mut values = Vec::with_capacity(lines.min(text.len() / self.destinations.len() + 1) * self.width);
        let mut spellings: Vec<Spellings> = self.text_columns.iter().map(|_| Spellings::default()).collect();
        let (mut start, mut count) = (0, 0);
        while start < text.len() {
            let row = values.len();
            values.resize(row + self.width, 0.0);
            match self.plain_row(text, start, &mut values[row..], &mut spellings) {
                Some(end) => (start, count) = (end, count + 1),
                None => {
                    values.truncate(row);
                    let in_block = |fault: Fault| Fault {
                        line: fault.line + self.dialect.count_lines(&text[..start]),
                        ..fault
                    };
                    count += self.any_rows(&text[start..], &mut values, &mut spellings).map_err(in_block)?;
                    break;
                }
            }
        }
        Ok(Rows {
            count,
            values,
            spellings: self
                .text_columns
                .iter()
                .copied()
                .zip(spellings.into_iter().map(Spellings::in_order))
                .collect(),
        })
    }

    /// The shortcut for a tidy row. Returns where the next starts, or `None` at any surprise.
    #[inline]
    fn plain_row(
        &self,
        text: &[u8],
        start: usize,
        row: &mut [f64],
        spellings: &mut [Spellings],
    ) -> Option<usize> {
        let Dialect { delimiter, newline } = self.dialect;
        let mut at = start;
        for (field, &destination) in self.destinations.iter().enumerate() {
            if field > 0 {
                (text[at] == delimiter).then_some(())?;
                at += 1;
            }
            let (mut cell, mut length) = (at, field_length(&text[at..], delimiter)?);
            at += length;
            if length == 0 && text[at] == b'"' {
                (cell, length) = (at + 1, memchr::memchr(b'"', &text[at + 1..])?);
                at += length + 2;
            } else if length == 0 && delimiter == b' ' {
                return None;
            }
            match destination {
                Destination::Number(column) => {
                    row[column] = plain_number(&text[cell..], length, self.decimal)?
                }
                Destination::Text(column, index) => {
                    row[column] = spellings[index].code(&text[cell..][..length]).ok()?
                }
                Destination::Nowhere => {}
            }
        }
        at += usize::from(text[at] == b'\r' && newline == b'\n');
        (text[at] == newline).then_some(at + 1)
    }

    /// Returns how many rows there were.
    fn any_rows(
        &self,
        text: &[u8],
        values: &mut Vec<f64>,
        spellings: &mut [Spellings],
    ) -> Result<usize, Fault> {
        let mut count = 0;
        self.dialect.for_each_record(text, |lines, record| {
            let expected = self.destinations.len();
            if record.len() < expected
                || record.iter().skip(expected).any(|field| !field.trim_ascii().is_empty())
            {
                let message = format!("the row has {} fields but the header has {expected}", record.len());
                return Err(Fault::new(
                    lines().0,
                    message,
                    "mend or remove the row, or set `delimiter` or `skip_rows` if the header was misread",
                ));
            }
            let row = values.len();
            values.resize(row + self.width, 0.0);
            for ((field, &destination), name) in record.iter().zip(&self.destinations).zip(self.header) {
                let (column, value) = match destination {
                    Destination::Nowhere => continue,
                    Destination::Number(column) => (column, self.number_in(field)),
                    Destination::Text(column, index) => (column, spellings[index].code(field)),
                };
                values[row + column] =
                    value.map_err(|fault| Fault { line: lines().0, column: Some(name.clone()), ..fault })?;
            }
            count += 1;
            Ok(true)
        })?;
        Ok(count)
    }

    fn number_in(&self, field: &[u8]) -> Result<f64, Fault> {
        let cell = text_of(field)?;
        number(cell, self.decimal).ok_or_else(|| {
            if is_missing(cell) {
                return missing_value();
            }
            let other_mark = if self.decimal == b'.' { b',' } else { b'.' };
            let remedy = match number(cell, other_mark) {
                Some(_) => "use one decimal mark throughout, and name it in `decimal`",
                None => "correct the value, or list the column in `drop`",
            };
            Fault::new(0, format!("`{}` is not a finite number", excerpt(cell)), remedy)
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
