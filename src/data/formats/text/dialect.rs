//! Splits text into lines and records.

use std::borrow::Cow;

use csv::{ByteRecord, ReaderBuilder, Terminator, Trim};

use crate::error::Mistake;

/// The commoner of a line feed and a lone carriage return.
pub(super) fn newline_of(text: &[u8]) -> u8 {
    let lone_returns =
        memchr::memchr_iter(b'\r', text).filter(|&at| text.get(at + 1) != Some(&b'\n')).count();
    let feeds = memchr::memchr_iter(b'\n', text).count();
    if lone_returns > feeds { b'\r' } else { b'\n' }
}

pub(super) fn is_empty(record: &ByteRecord) -> bool {
    record.iter().all(|field| field.trim_ascii().is_empty())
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
    /// For a format with its own syntax within a line. Without a delimiter, no quote after the start
    /// of a line opens a field.
    pub fn of_lines(start: &[u8]) -> Self {
        Self { delimiter: 0, newline: newline_of(start) }
    }

    /// The lines of a block, each after where the next one starts.
    pub fn lines(self, text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
        let mut start = 0;
        let line = move |end: usize| (end + 1, &text[std::mem::replace(&mut start, end + 1)..end]);
        memchr::memchr_iter(self.newline, text).map(line)
    }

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

    /// Calls `visit(lines, record)` for each record that has any byte, until it returns false.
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
            if !visit(lines, &record)? {
                break;
            }
            (start, before) = (start + read.len(), lines.1);
        }
        Ok(())
    }
}
