//! Finds a file's delimiter, line end and header.

use std::borrow::Cow;

use csv::{ByteRecord, ReaderBuilder, Terminator, Trim};

use crate::data::Format;
use crate::data::header::{Header, ROWS_SEARCHED, simplified};
use crate::data::place::Place;
use crate::error::Mistake;

/// A space stands for any run of spaces, and is tried last.
const DELIMITERS: [u8; 5] = *b",;\t| ";

/// A lone carriage return ends the lines only of text without a line feed.
pub(super) fn newline_of(text: &[u8]) -> u8 {
    if text.contains(&b'\n') || !text.contains(&b'\r') { b'\n' } else { b'\r' }
}

pub(super) fn text_of(field: &[u8]) -> Result<&str, Mistake> {
    let invalid = |_| {
        Mistake::new(
            "the text is not valid UTF-8",
            "save the file as UTF-8, or set `encoding`, such as \"windows-1252\"",
        )
    };
    std::str::from_utf8(field).map(str::trim).map_err(invalid)
}

#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub delimiter: u8,
    pub newline: u8,
}

impl Dialect {
    pub fn count_lines(self, text: &[u8]) -> usize {
        memchr::memchr_iter(self.newline, text).count()
    }

    /// Whether a quote that follows `before` starts a quoted field. Elsewhere it is a character.
    pub fn opens_field(self, before: &[u8]) -> bool {
        let last = before.iter().rev().find(|&&byte| byte != b' ' || byte == self.delimiter);
        last.is_none_or(|&byte| byte == self.delimiter || byte == self.newline)
    }

    /// Removes the padding that the csv crate would take for content or for empty fields.
    fn unpadded(self, text: &[u8]) -> Cow<'_, [u8]> {
        if self.delimiter != b' ' && memchr::memmem::find(text, b" \"").is_none() {
            return Cow::Borrowed(text);
        }
        let mut kept = Vec::with_capacity(text.len());
        let (mut quoted, mut just_closed, mut field_start) = (false, false, true);
        for &byte in text {
            if byte == b' ' && field_start {
                continue;
            }
            let toggles = byte == b'"' && (quoted || just_closed || field_start);
            quoted ^= toggles;
            just_closed = toggles && !quoted;
            field_start = !quoted && (byte == self.delimiter || byte == self.newline);
            kept.push(byte);
        }
        Cow::Owned(kept)
    }

    /// Calls `visit(lines, record)` for each record that is not blank, until it returns false.
    /// `lines` are the numbers of lines before the record, and before the next one.
    pub fn for_each_record<E>(
        self,
        text: &[u8],
        mut visit: impl FnMut((usize, usize), &ByteRecord) -> Result<bool, E>,
    ) -> Result<(), E> {
        let text = self.unpadded(text);
        let mut builder = ReaderBuilder::new();
        builder
            .has_headers(false)
            .flexible(true)
            .trim(Trim::None)
            .delimiter(self.delimiter)
            .terminator(Terminator::Any(self.newline));
        let mut reader = builder.from_reader(&text[..]);
        let mut record = ByteRecord::new();
        let (mut start, mut before) = (0, 0);
        while reader.read_byte_record(&mut record).is_ok_and(|more| more) {
            let read = &text[start..reader.position().byte() as usize];
            let blank = read.iter().take_while(|&&byte| byte == self.newline).count();
            let lines = (before + blank, before + self.count_lines(read));
            if record.iter().any(|field| !field.trim_ascii().is_empty()) && !visit(lines, &record)? {
                break;
            }
            (start, before) = (start + read.len(), lines.1);
        }
        Ok(())
    }

    /// The first records, trimmed and without empty fields at their ends.
    fn first_records(self, text: &[u8]) -> Vec<Record> {
        let (mut records, mut fields) = (Vec::new(), 0);
        let _ = self.for_each_record(text, |lines, record| {
            let width =
                record.len() - record.iter().rev().take_while(|field| field.trim_ascii().is_empty()).count();
            let fields_in_use = record.iter().take(width).map(<[u8]>::trim_ascii).collect();
            records.push(Record { lines, fields: fields_in_use, length: record.len() });
            fields += width;
            Ok::<_, ()>(records.len() < ROWS_SEARCHED && (records.len() < 4 || fields < 20_000))
        });
        records
    }
}

struct Record {
    lines: (usize, usize),
    fields: ByteRecord,
    /// With the empty fields at the end.
    length: usize,
}

pub(super) struct Layout {
    pub dialect: Dialect,
    pub header: Header,
    /// The bytes and the lines up to the end of the header.
    pub header_end: usize,
    pub header_lines: usize,
}

impl Layout {
    pub fn detect(
        text: &[u8],
        format: &Format,
        anchor: Option<&str>,
        place: &Place,
    ) -> Result<Self, Mistake> {
        if text.contains(&0) {
            return Err(Mistake::new(
                format!("{place} is not a text table"),
                "save it as CSV, or set `encoding` if it is UTF-16 without a byte-order mark",
            ));
        }
        let newline = newline_of(text);
        let after_lines = |lines: usize| match lines {
            0 => 0,
            _ => memchr::memchr_iter(newline, text).nth(lines - 1).map_or(text.len(), |at| at + 1),
        };
        let skipped = format.skip_rows.unwrap_or(0);
        let body = &text[after_lines(skipped)..after_lines(skipped.saturating_add(2 * ROWS_SEARCHED))];
        let anchor = anchor.map(simplified);
        let is_anchor = |field: &[u8]| {
            anchor.as_ref().is_some_and(|anchor| simplified(&String::from_utf8_lossy(field)) == *anchor)
        };
        let mut best: Option<(_, Dialect, Vec<Record>)> = None;
        for delimiter in format.delimiter.map_or(DELIMITERS.to_vec(), |given| vec![given]) {
            let dialect = Dialect { delimiter, newline };
            let mut records = dialect.first_records(body);
            // A title may mention the anchor too, but the row below it has another width.
            let fitness = |at: usize| {
                let width = records[at].fields.len();
                let continues = |next: &Record| next.length >= width && next.fields.len() <= width + 1;
                let continued = records.get(at + 1).is_none_or(continues);
                let anchored = records[at].fields.iter().any(is_anchor);
                (
                    anchored,
                    width > 1 && continued,
                    width > 1 && delimiter != b' ',
                    std::cmp::Reverse(records[at].lines.0),
                    width,
                )
            };
            let candidates = if format.skip_rows.is_some() { records.len().min(1) } else { records.len() };
            let Some((fit, at)) = (0..candidates).map(|at| (fitness(at), at)).max() else { continue };
            if best.as_ref().is_none_or(|(other, ..)| fit > *other) {
                best = Some((fit, dialect, records.split_off(at)));
            }
            if fit.0 && fit.1 && fit.3.0 == 0 {
                break;
            }
        }
        let (_, dialect, records) = best.ok_or_else(|| {
            Mistake::new(format!("{place} has no header"), "the file needs a line of column names, then rows")
        })?;
        let (header, rows) = (&records[0], &records[1..]);
        let names = header.fields.iter().map(|field| text_of(field).map(str::to_owned));
        let mut names: Vec<String> = names
            .collect::<Result<_, _>>()
            .map_err(|mistake| place.line(skipped + header.lines.0 + 1, mistake))?;
        let starts_quoted = |record: &Record| text.get(after_lines(skipped + record.lines.0)) == Some(&b'"');
        if starts_with_row_names(rows, names.len(), records.iter().all(starts_quoted)) {
            names.insert(0, String::new());
        }
        let widest = rows.iter().map(|row| row.fields.len()).max().unwrap_or(0);
        names.resize(widest.min(header.length).max(names.len()), String::new());
        let is_blank = |j: usize| rows.iter().all(|row| row.fields.get(j).is_none_or(<[u8]>::is_empty));
        let header_lines = skipped + header.lines.1.max(header.lines.0 + 1);
        Ok(Self {
            dialect,
            header: Header::new(names, is_blank),
            header_end: after_lines(header_lines),
            header_lines,
        })
    }
}

/// R's `write.table` gives its row names no place in the header. They are 1, 2, 3…, or quoted.
fn starts_with_row_names(rows: &[Record], names: usize, are_quoted: bool) -> bool {
    let mut seen = std::collections::HashSet::new();
    let is_named = |(number, row): (usize, &Record)| {
        row.fields.len() == names + 1
            && (are_quoted || row.fields[0] == *number.to_string().as_bytes())
            && seen.insert(row.fields[0].to_vec())
    };
    rows.len() > 2 && (1..).zip(rows).all(is_named)
}
