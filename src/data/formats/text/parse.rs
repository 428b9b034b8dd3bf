//! Turns a block of records into cells.

use std::ops::Range;

use super::dialect::{Dialect, is_empty};
use super::fields::{Fields, Treatment};
use super::file::Lines;
use super::stops::{Stops, closing_quote};
use crate::data::formats::block::{Block, Slot, Wanted};
use crate::data::formats::header::Outline;
use crate::data::infer::totals::Caption;
use crate::data::input::place::Place;
use crate::data::values::mark::Mark;
use crate::data::values::spelling::Watch;
use crate::error::Mistake;

pub(super) struct Parser<'a> {
    dialect: Dialect,
    names: &'a [String],
    place: &'a Place,
    /// Where each field goes in a row of output.
    treatments: Vec<Option<Treatment>>,
    watches: Vec<Watch>,
    width: usize,
    mark: Mark,
}

impl<'a> Parser<'a> {
    pub fn new(
        dialect: Dialect,
        outline: &'a Outline,
        wanted: &[Wanted],
        watches: Vec<Watch>,
        mark: Mark,
    ) -> Self {
        let Outline { place, header, .. } = outline;
        let treatment = |slot: Slot| Treatment { slot, watch: watches[slot.column as usize] };
        Self {
            dialect,
            names: &header.names,
            place,
            treatments: header.slots(wanted).into_iter().map(|slot| slot.map(treatment)).collect(),
            watches,
            width: wanted.len(),
            mark,
        }
    }

    pub fn parse(&self, lines: &Lines) -> Result<Block, Mistake> {
        let (text, mut line) = (&lines.text[..], lines.first);
        let most_rows = lines.count.min(text.len() / self.treatments.len() + 1);
        let mut block = Block { values: Vec::with_capacity(most_rows * self.width), ..Block::default() };
        let mut fields = Fields::new(self.mark, &self.watches);
        let mut start = 0;
        while start < text.len() {
            if let [b'\n', ..] | [b'\r', b'\n', ..] = text[start..] {
                let next = line + usize::from(text[start] == self.dialect.newline);
                self.note_blank_lines(std::mem::replace(&mut line, next)..next, &mut block);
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
            // The words of the wanted columns are searched later, each only once.
            let is_read = self.treatments[0].is_some() && text[start] != self.dialect.delimiter;
            if !(is_read || matches!(text[start], b'-'..=b'9')) || end == text.len() {
                let fields = text[start..end].split(|&byte| byte == self.dialect.delimiter);
                let searched = if end == text.len() { CAPTION_FIELDS } else { 1 };
                note_caption(fields, searched, line, &mut block);
            }
            line += if has_quotes { self.dialect.count_lines(&text[start..end]) } else { 1 };
            start = end;
        }
        Ok(fields.complete(block))
    }

    /// With only one column, a blank line is all that an empty row can be.
    fn note_blank_lines(&self, lines: Range<usize>, block: &mut Block) {
        if self.treatments.len() == 1 {
            block.empty_lines.extend(lines);
        }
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
        for treatment in &self.treatments {
            let treatment = treatment.as_ref();
            (from == start || text[at] == delimiter).then_some(())?;
            at = stops.next()?;
            let value = if text[at] == b'"' {
                text[from..at].iter().all(|&byte| byte == b' ').then_some(())?;
                let (opening, closing) = (at, closing_quote(text, &mut stops)?);
                (at, has_quotes) = (stops.next().filter(|&next| next == closing + 1)?, true);
                treatment
                    .map(|treatment| fields.quoted(&text[opening + 1..], closing - opening - 1, treatment))
            } else if at == from && delimiter == b' ' {
                return None;
            } else {
                treatment.map(|treatment| {
                    fields
                        .number(&text[from..], at - from, decimal, treatment)
                        .or_else(|| fields.bare(&text[from..], at - from, treatment))
                })
            };
            if let Some((treatment, value)) = treatment.zip(value) {
                row[treatment.slot.column as usize] = value?;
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
        let (mut next_line, end_line) = (first_line, first_line + self.dialect.count_lines(text));
        self.dialect.for_each_record(text, |(lines_before, lines_after), record| {
            let (line, expected) = (first_line + lines_before, self.treatments.len());
            self.note_blank_lines(std::mem::replace(&mut next_line, first_line + lines_after)..line, block);
            if is_empty(record) {
                // Spaces alone are no row of a wider table, and nor are a few stray delimiters.
                block.empty_lines.extend((2 * record.len() > expected).then_some(line));
                return Ok(true);
            }
            if record.len() < expected
                || record.iter().skip(expected).any(|field| !field.trim_ascii().is_empty())
            {
                let message = format!("the row has {} fields but the header has {expected}", record.len());
                let remedy =
                    "mend or remove the row, or set `delimiter` or `skip_rows` if the header was misread";
                return Err(self.place.line(line, Mistake::new(message, remedy)));
            }
            let row = block.push_row(line, self.width);
            for ((field, treatment), name) in record.iter().zip(&self.treatments).zip(self.names) {
                let (Some(treatment), field) = (treatment, field.trim_ascii()) else { continue };
                row[treatment.slot.column as usize] =
                    match fields.number(field, field.len(), self.mark.decimal(), treatment) {
                        Some(value) => value,
                        None => fields
                            .other(field, treatment.slot)
                            .map_err(|mistake| self.place.cell(line, name, mistake))?,
                    };
            }
            let is_last = first_line + lines_after == end_line;
            note_caption(record.iter(), if is_last { CAPTION_FIELDS } else { 1 }, line, block);
            Ok(true)
        })?;
        self.note_blank_lines(next_line..end_line, block);
        Ok(())
    }
}

/// How far along a last row a caption is looked for. Every block has one, and it may be very wide.
const CAPTION_FIELDS: usize = 32;

/// Looks for a caption such as `Total` in the first `searched` of a row's fields that are filled. It
/// is nearly always in the first, and only a file's last row is worth more.
fn note_caption<'a>(fields: impl Iterator<Item = &'a [u8]>, searched: usize, line: usize, block: &mut Block) {
    let unquoted = |field: &'a [u8]| field.strip_circumfix(b"\"", b"\"").unwrap_or(field);
    let filled = fields.map(|field| unquoted(field.trim_ascii())).filter(|field| !field.is_empty());
    // Further along, the word may be a category that the rows above have too.
    let caption = |(place, field)| {
        Caption::of(field).map(|caption| if place == 0 { caption } else { caption.min(Caption::Subtotal) })
    };
    block
        .captioned
        .extend(filled.take(searched).enumerate().filter_map(caption).max().map(|caption| (line, caption)));
}
