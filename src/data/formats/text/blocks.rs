//! Cuts a stream of text into blocks of whole records.

use std::io::{self, Read};

use super::dialect::Dialect;
use super::stops::{Stops, closing_quote};
use crate::data::input::place::Place;
use crate::error::Mistake;

const BLOCK_BYTES: usize = 1 << 19;
/// Over three million columns of ordinary numbers.
const LONGEST_RECORD: usize = 1 << 26;

pub(super) struct Blocks {
    source: Box<dyn Read + Send>,
    pending: Vec<u8>,
    exhausted: bool,
}

impl Blocks {
    /// Reads enough lines to find the header in.
    pub fn new(source: Box<dyn Read + Send>) -> io::Result<Self> {
        let mut blocks = Self { source, pending: Vec::new(), exhausted: false };
        while !blocks.exhausted
            && blocks.pending.len() < LONGEST_RECORD
            && memchr::memchr2_iter(b'\n', b'\r', &blocks.pending).nth(8).is_none()
        {
            blocks.fetch()?;
        }
        Ok(blocks)
    }

    /// Reads a block, or as much again as is pending.
    fn fetch(&mut self) -> io::Result<()> {
        let wanted = BLOCK_BYTES.max(self.pending.len());
        self.pending.reserve_exact(wanted);
        self.exhausted = self.source.by_ref().take(wanted as u64).read_to_end(&mut self.pending)? < wanted;
        Ok(())
    }

    /// How many bytes have been read but not handed on.
    pub fn pending(&self) -> usize {
        self.pending.len()
    }

    /// The whole lines among them.
    pub fn peek(&self) -> &[u8] {
        let end = if self.exhausted {
            self.pending.len()
        } else {
            memchr::memrchr2(b'\n', b'\r', &self.pending).map_or(0, |at| at + 1)
        };
        &self.pending[..end]
    }

    pub fn skip(&mut self, bytes: usize) {
        self.pending.drain(..bytes.min(self.pending.len()));
    }

    /// Returns the end of the last block, to be handed on again.
    pub fn put_back(&mut self, text: &[u8]) {
        self.pending.splice(..0, text.iter().copied());
    }

    /// The next block, which starts at `line`. It ends with a line end, outside any quotes.
    pub fn next(&mut self, dialect: Dialect, place: &Place, line: usize) -> Result<Option<Vec<u8>>, Mistake> {
        loop {
            if self.exhausted && self.pending.last().is_some_and(|&last| last != dialect.newline) {
                self.pending.push(dialect.newline);
            }
            if self.exhausted || self.pending.len() >= BLOCK_BYTES / 2 {
                let (end, open_quote) = last_record_end(&self.pending, dialect);
                if end > 0 {
                    let rest = self.pending.split_off(end);
                    return Ok(Some(std::mem::replace(&mut self.pending, rest)));
                }
                if self.pending.is_empty() {
                    return Ok(None);
                }
                if self.exhausted || self.pending.len() >= LONGEST_RECORD {
                    let mistake = if open_quote {
                        Mistake::new(
                            "a quote opens here and never closes",
                            "close it, and double any quote inside a quoted field",
                        )
                    } else {
                        Mistake::new("the line is longer than 64 MiB", "check that this is a text table")
                    };
                    return Err(place.line(line, mistake));
                }
            }
            self.fetch().map_err(|cause| place.unreadable(cause))?;
        }
    }
}

/// Where the last whole record ends, and whether the text ends inside quotes.
fn last_record_end(text: &[u8], dialect: Dialect) -> (usize, bool) {
    let first_quote = memchr::memchr(b'"', text).unwrap_or(text.len());
    let mut end = memchr::memrchr(dialect.newline, &text[..first_quote]).map_or(0, |at| at + 1);
    let mut stops = Stops::new(text, first_quote, [b'"', dialect.newline]);
    while let Some(at) = stops.next() {
        if text[at] == dialect.newline {
            end = at + 1;
        } else if dialect.opens_field(&text[..at]) && closing_quote(text, &mut stops).is_none() {
            return (end, true);
        }
    }
    (end, false)
}
