//! Decodes a text file, and hands its blocks to a parser.

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::blocks::Blocks;
use super::dialect::Dialect;
use crate::data::input::bytes::Input;
use crate::data::input::limits::MOST_BLANK_LINES;
use crate::data::input::place::Place;
use crate::data::input::shared_file::SharedFile;
use crate::error::Mistake;
use crate::pool::{Backlog, for_each_in_order};

/// Whole records, and where they are.
pub(super) struct Lines {
    pub text: Vec<u8>,
    pub first: usize,
    pub count: usize,
}

pub struct TextFile {
    pub(super) place: Place,
    pub(super) blocks: Blocks,
    /// An estimate of the text's length; 0 for a pipe.
    pub(super) expected_bytes: usize,
    encoding: Option<&'static Encoding>,
    stored: Option<SharedFile>,
}

impl TextFile {
    pub fn open(input: Input, encoding: Option<&'static Encoding>, place: Place) -> Result<Self, Mistake> {
        let (multiple_read, stored) = (input.multiple_read(), input.stored());
        let text = DecodeReaderBytesBuilder::new()
            .encoding(encoding)
            .bom_override(true)
            .utf8_passthru(true)
            .strip_bom(true)
            .build(input);
        let blocks = Blocks::new(Box::new(text)).map_err(|cause| place.unreadable(cause))?;
        let expected_bytes = (blocks.pending() as f64 * multiple_read()) as usize;
        Ok(Self { place, blocks, expected_bytes, encoding, stored })
    }

    pub(super) fn rewind(&mut self) -> Result<(), Mistake> {
        let file = self.stored.clone().expect("it was opened for several passes");
        *self = Self::open(Input::of_file(file, &self.place)?, self.encoding, self.place.clone())?;
        Ok(())
    }

    /// An estimate for what follows the `skipped` bytes, whose lines have at least `shortest`.
    pub(super) fn expected_lines(&self, dialect: Dialect, skipped: usize, shortest: usize) -> usize {
        let line_bytes = self.start().len() as f64 / dialect.count_lines(self.start()).max(1) as f64;
        (self.expected_bytes.saturating_sub(skipped) as f64 / line_bytes.max(shortest as f64)) as usize
    }

    /// The first lines.
    pub fn start(&self) -> &[u8] {
        self.blocks.peek()
    }

    /// Parses the rest, which starts at `line`. `parse` also says whether its block had any row.
    pub(super) fn read<T: Send>(
        &mut self,
        dialect: Dialect,
        mut line: usize,
        parse: impl Fn(Lines) -> Result<(T, bool), Mistake> + Sync,
        mut sink: impl FnMut(T) -> Result<(), Mistake> + Send,
    ) -> Result<(), Mistake> {
        let (place, mut blank_lines) = (&self.place, 0);
        let mut fetch = || {
            Ok(self.blocks.next(dialect, place, line)?.map(|text| {
                let lines = Lines { first: line, count: dialect.count_lines(&text), text };
                line += lines.count;
                lines
            }))
        };
        let hand_on = |piece: Result<(usize, (T, bool)), Mistake>| {
            let (count, (parsed, has_rows)) = piece?;
            blank_lines += if has_rows { 0 } else { count };
            if blank_lines > MOST_BLANK_LINES {
                let message =
                    format!("{place} has more than {MOST_BLANK_LINES} blank lines, which is the limit");
                return Err(Mistake::new(message, "remove them"));
            }
            sink(parsed)
        };
        let work = |lines: Result<Lines, Mistake>| lines.and_then(|lines| Ok((lines.count, parse(lines)?)));
        // Nothing is read past a mistake.
        let mut has_failed = false;
        let pieces = std::iter::from_fn(|| {
            if has_failed { None } else { fetch().inspect_err(|_| has_failed = true).transpose() }
        });
        for_each_in_order(pieces, Backlog::Bounded, work, hand_on)
    }
}
