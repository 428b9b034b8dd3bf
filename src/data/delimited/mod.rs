//! Reads delimited text in blocks, parsed in parallel, so that the file is never in memory whole.

mod blocks;
mod dialect;
mod number;
mod parse;

use std::fs::File;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use rayon::prelude::*;

use self::blocks::Blocks;
use self::dialect::Layout;
pub use self::dialect::simplified;
use self::parse::{Fault, Parser, Rows};
use crate::error::{Mistake, printable};

/// What a spec says about a file that would otherwise be ambiguous.
#[derive(Clone, Debug, Default)]
pub struct Format {
    pub delimiter: Option<u8>,
    pub decimal: Option<u8>,
    pub skip_rows: Option<usize>,
    pub encoding: Option<&'static encoding_rs::Encoding>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Number,
    Text,
}

/// A column to read, by its position in the header.
#[derive(Clone, Copy, Debug)]
pub struct Wanted {
    pub index: usize,
    pub kind: Kind,
}

pub struct Reader {
    place: String,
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
        let place = printable(&path.display().to_string());
        let unreadable = |cause: std::io::Error| {
            Mistake::new(
                format!("cannot read {place}: {cause}"),
                "check the path; in a spec it is relative to the spec's folder",
            )
        };
        let file = File::open(path).map_err(unreadable)?;
        let file_bytes = file.metadata().map_err(unreadable)?.len() as usize;
        let text = DecodeReaderBytesBuilder::new()
            .encoding(format.encoding)
            .bom_override(true)
            .utf8_passthru(true)
            .strip_bom(true)
            .build(file);
        let mut blocks = Blocks::new(Box::new(text));
        let layout = Layout::detect(blocks.peek().map_err(unreadable)?, format, anchor)
            .map_err(|fault| fault.locate(&place, 0))?;
        blocks.skip(layout.header_end);
        let head = blocks
            .next(layout.dialect)
            .map_err(|fault| fault.locate(&place, layout.header_lines))?
            .unwrap_or_default();
        Ok(Self { place, blocks, layout, head, decimal: format.decimal, file_bytes })
    }

    pub fn header(&self) -> &[String] {
        &self.layout.header
    }

    /// False for the row names that pandas and R write, and for spreadsheets' empty margins.
    pub fn is_data_column(&self, index: usize) -> bool {
        !self.layout.incidental[index]
    }

    /// The file's name, for messages.
    pub fn place(&self) -> String {
        self.place.clone()
    }

    /// A generous guess.
    pub fn expected_rows(&self) -> usize {
        let lines = self.layout.dialect.count_lines(&self.head) + 1;
        (1.25 * lines as f64 * self.file_bytes as f64 / (self.head.len() + 1) as f64) as usize
    }

    /// Parses the rows. `map` runs in parallel on each block, and `sink` gets the results in order.
    pub fn read<T: Send>(
        mut self,
        wanted: &[Wanted],
        map: impl Fn(Rows) -> T + Sync,
        mut sink: impl FnMut(T) -> Result<(), Mistake> + Send,
    ) -> Result<(), Mistake> {
        let (dialect, place) = (self.layout.dialect, &self.place);
        let mut lines = self.layout.header_lines;
        let parser = Parser::new(&self.layout, wanted, self.decimal, &self.head)
            .map_err(|fault| fault.locate(place, lines))?;
        let mut texts: Vec<Result<Vec<u8>, Fault>> = vec![Ok(self.head)];
        let mut parsed: Vec<Result<(usize, T), Fault>> = Vec::new();
        let batch = (2 * rayon::current_num_threads()).clamp(4, 32);
        while !texts.is_empty() || !parsed.is_empty() {
            // One thread hands on the last batch and fetches the next, then helps to parse this one.
            let fetch = || {
                for block in parsed {
                    let (block_lines, mapped) = block.map_err(|fault| fault.locate(place, lines))?;
                    sink(mapped)?;
                    lines += block_lines;
                }
                Ok(std::iter::from_fn(|| self.blocks.next(dialect).transpose()).take(batch).collect())
            };
            let parse = |text: Result<Vec<u8>, Fault>| {
                let text = text?;
                let lines = dialect.count_lines(&text);
                Ok((lines, map(parser.parse(&text, lines)?)))
            };
            let (fetched, results) =
                rayon::join(fetch, || texts.into_par_iter().with_max_len(1).map(parse).collect());
            (texts, parsed) = (fetched?, results);
        }
        Ok(())
    }
}
