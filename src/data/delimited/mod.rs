//! Reads delimited text in blocks, parsed in parallel, so that the file is never in memory whole.

mod blocks;
mod dialect;
mod parse;

use std::fs::File;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use self::blocks::Blocks;
use self::dialect::Layout;
use self::parse::Parser;
use super::block::Block;
use super::header::Header;
use super::pipeline::pipeline;
use super::place::Place;
use crate::error::Mistake;

/// What a spec says about a file that would otherwise be ambiguous.
#[derive(Clone, Debug, Default)]
pub struct Format {
    pub delimiter: Option<u8>,
    pub decimal: Option<u8>,
    pub skip_rows: Option<usize>,
    pub encoding: Option<&'static encoding_rs::Encoding>,
}

pub struct Reader {
    place: Place,
    blocks: Blocks,
    layout: Layout,
    /// The first block of rows.
    head: Vec<u8>,
    decimal: Option<u8>,
    file_bytes: usize,
}

impl Reader {
    /// Reads up to the header: the first line that holds `anchor`, a column's name.
    pub fn open(path: &Path, format: &Format, anchor: Option<&str>) -> Result<Self, Mistake> {
        let place = Place::new(path, "line");
        let file = File::open(path).map_err(|cause| place.unopened(cause))?;
        let file_bytes = file.metadata().map_err(|cause| place.unopened(cause))?.len() as usize;
        let text = DecodeReaderBytesBuilder::new()
            .encoding(format.encoding)
            .bom_override(true)
            .utf8_passthru(true)
            .strip_bom(true)
            .build(file);
        let mut blocks = Blocks::new(Box::new(text));
        let layout =
            Layout::detect(blocks.peek().map_err(|cause| place.damaged(cause))?, format, anchor, &place)?;
        blocks.skip(layout.header_end);
        let head = blocks
            .next(layout.dialect)
            .map_err(|mistake| place.line(layout.header_lines + 1, mistake))?
            .unwrap_or_default();
        Ok(Self { place, blocks, layout, head, decimal: format.decimal, file_bytes })
    }

    pub fn header(&self) -> &Header {
        &self.layout.header
    }

    pub fn place(&self) -> &Place {
        &self.place
    }

    pub fn expected_rows(&self) -> usize {
        let lines = self.layout.dialect.count_lines(&self.head) + 1;
        (lines as f64 * self.file_bytes as f64 / (self.layout.header_end + self.head.len() + 1) as f64)
            as usize
    }

    /// Parses the rows. `map` runs in parallel on each block, and `sink` gets the results in order.
    pub fn read<T: Send>(
        mut self,
        wanted: &[usize],
        map: impl Fn(Block) -> Result<T, Mistake> + Sync,
        sink: impl FnMut(T) -> Result<(), Mistake> + Send,
    ) -> Result<(), Mistake> {
        let (dialect, place) = (self.layout.dialect, &self.place);
        let parser = Parser::new(&self.layout, place, wanted, self.decimal, &self.head);
        let (mut head, mut line) = (Some(self.head), self.layout.header_lines + 1);
        let fetch = || {
            let text = match head.take() {
                None => self.blocks.next(dialect).map_err(|mistake| place.line(line, mistake))?,
                head => head,
            };
            Ok(text.map(|text| {
                let line_ends = dialect.count_lines(&text);
                line += line_ends;
                (text, line - line_ends, line_ends)
            }))
        };
        pipeline(fetch, |(text, line, line_ends)| map(parser.parse(&text, line, line_ends)?), sink)
    }
}
