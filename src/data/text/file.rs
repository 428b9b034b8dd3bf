//! Unpacks and decodes a text file, and hands its blocks to a parser.

use std::io::{self, BufReader, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use super::blocks::{Blocks, unreadable};
use super::dialect::Dialect;
use super::pipeline::pipeline;
use crate::data::Format;
use crate::data::limits::{MOST_BLANK_LINES, MOST_EXPANSION, most_unpacked};
use crate::data::place::Place;
use crate::error::Mistake;

/// Tells how much of a file has been read.
struct Counted<R>(R, Arc<AtomicU64>);

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&bytes| _ = self.1.fetch_add(bytes as u64, Relaxed))
    }
}

/// Stops a stream that expands as no real table does.
struct Unpacked<R> {
    source: R,
    packed: Arc<AtomicU64>,
    unpacked: u64,
}

impl<R: Read> Read for Unpacked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unpacked > most_unpacked(self.packed.load(Relaxed)) {
            let message = format!("it expands more than {MOST_EXPANSION} times, which is the limit");
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        self.source.read(buffer).inspect(|&bytes| self.unpacked += bytes as u64)
    }
}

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
}

impl TextFile {
    pub fn open(
        file: impl Read + Send + 'static,
        size: u64,
        is_gzip: bool,
        format: &Format,
        place: Place,
    ) -> Result<Self, Mistake> {
        let read = Arc::new(AtomicU64::new(0));
        let file = Counted(file, read.clone());
        let bytes: Box<dyn Read + Send> = if is_gzip {
            let source = MultiGzDecoder::new(BufReader::new(file));
            Box::new(Unpacked { source, packed: read.clone(), unpacked: 0 })
        } else {
            Box::new(file)
        };
        let text = DecodeReaderBytesBuilder::new()
            .encoding(format.encoding)
            .bom_override(true)
            .utf8_passthru(true)
            .strip_bom(true)
            .build(bytes);
        let blocks = Blocks::new(Box::new(text)).map_err(|cause| unreadable(&place, cause))?;
        let expected_bytes =
            (blocks.pending() as f64 * size as f64 / read.load(Relaxed).max(1) as f64) as usize;
        Ok(Self { place, blocks, expected_bytes })
    }

    /// The first lines.
    pub fn start(&self) -> &[u8] {
        self.blocks.peek()
    }

    /// Parses the rest, which starts at `line`. `parse` also says whether its block had any row.
    pub(super) fn read<T: Send>(
        mut self,
        dialect: Dialect,
        mut line: usize,
        parse: impl Fn(Lines) -> Result<(T, bool), Mistake> + Sync,
        mut sink: impl FnMut(T) -> Result<(), Mistake> + Send,
    ) -> Result<(), Mistake> {
        let (place, mut blank_lines) = (&self.place, 0);
        let fetch = || {
            Ok(self.blocks.next(dialect, place, line)?.map(|text| {
                let lines = Lines { first: line, count: dialect.count_lines(&text), text };
                line += lines.count;
                lines
            }))
        };
        let hand_on = |(count, (parsed, has_rows)): (usize, (T, bool))| {
            blank_lines += if has_rows { 0 } else { count };
            if blank_lines > MOST_BLANK_LINES {
                let message =
                    format!("{place} has more than {MOST_BLANK_LINES} blank lines, which is the limit");
                return Err(Mistake::new(message, "remove them"));
            }
            sink(parsed)
        };
        pipeline(fetch, |lines: Lines| Ok((lines.count, parse(lines)?)), hand_on)
    }
}
