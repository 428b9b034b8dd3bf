//! CSV, TSV and aligned columns.

use super::dialect::{Dialect, Layout};
use super::file::TextFile;
use super::mark::Mark;
use super::parse::Parser;
use crate::data::Format;
use crate::data::block::Block;
use crate::data::header::Outline;
use crate::error::Mistake;

pub struct Delimited {
    pub outline: Outline,
    text: TextFile,
    dialect: Dialect,
    first_line: usize,
    decimal: Option<u8>,
}

impl Delimited {
    pub fn open(mut text: TextFile, format: &Format, anchor: Option<&str>) -> Result<Self, Mistake> {
        let Layout { dialect, header, header_end, header_lines } =
            Layout::detect(text.start(), format, anchor, &text.place)?;
        text.blocks.skip(header_end);
        let sample = text.start();
        let row_bytes = sample.len() as f64 / dialect.count_lines(sample).max(1) as f64;
        let rows =
            text.expected_bytes.saturating_sub(header_end) as f64 / row_bytes.max(header.names.len() as f64);
        let outline = Outline { place: text.place.clone(), header, rows: rows as usize };
        Ok(Self { outline, text, dialect, first_line: header_lines + 1, decimal: format.decimal })
    }

    pub fn read<T: Send>(
        self,
        wanted: &[usize],
        map: impl Fn(Block) -> Result<T, Mistake> + Sync,
        sink: impl FnMut(T) -> Result<(), Mistake> + Send,
    ) -> Result<(), Mistake> {
        let mark = match self.decimal {
            Some(mark) => Mark::Known(mark),
            None => Mark::detect(self.text.start(), self.first_line, self.dialect, &self.outline, wanted)?,
        };
        let parser = Parser::new(self.dialect, &self.outline, wanted, mark);
        let parse = |lines| {
            let block = parser.parse(&lines)?;
            let has_rows = !block.lines.is_empty();
            Ok((map(block)?, has_rows))
        };
        self.text.read(self.dialect, self.first_line, parse, sink)
    }
}
