//! CSV, TSV and aligned columns.

use super::dialect::{Dialect, text_of};
use super::file::TextFile;
use super::layout::Layout;
use super::parse::Parser;
use crate::data::Format;
use crate::data::formats::block::{Block, Reading, Wanted};
use crate::data::formats::header::Outline;
use crate::data::values::mark::{Mark, Votes, ambiguous};
use crate::data::values::number::plain_number;
use crate::data::values::spelling::{MOST_DECIMAL_CODES, Shapes, Watch};
use crate::error::Mistake;

pub struct Delimited {
    pub outline: Outline,
    text: TextFile,
    dialect: Dialect,
    header_end: usize,
    first_line: usize,
    /// As given, or as the first pass found it.
    mark: Option<Mark>,
}

impl Delimited {
    pub fn open(mut text: TextFile, format: &Format, anchor: Option<&str>) -> Result<Self, Mistake> {
        let Layout { dialect, header, header_end, header_lines } =
            Layout::detect(text.start(), format, anchor, &text.place)?;
        text.blocks.skip(header_end);
        let rows = text.expected_lines(dialect, header_end, header.names.len());
        let (outline, mark) =
            (Outline { place: text.place.clone(), header, rows }, format.decimal.map(Mark::Known));
        Ok(Self { outline, text, dialect, header_end, first_line: header_lines + 1, mark })
    }

    /// Goes back to the first row.
    pub fn rewind(&mut self) -> Result<(), Mistake> {
        self.text.rewind()?;
        self.text.blocks.skip(self.header_end);
        Ok(())
    }

    pub fn read<T: Send>(
        &mut self,
        wanted: &[Wanted],
        map: impl Fn(Block) -> Result<T, Mistake> + Sync,
        sink: impl FnMut(T) -> Result<(), Mistake> + Send,
    ) -> Result<(), Mistake> {
        let mark = self.mark.map_or_else(|| self.detect_mark(wanted), Ok)?;
        self.mark = Some(mark);
        let parser =
            Parser::new(self.dialect, &self.outline, wanted, self.choose_watches(wanted, mark), mark);
        let parse = |lines| {
            let block = parser.parse(&lines)?;
            let has_rows = !block.lines.is_empty();
            Ok((map(block)?, has_rows))
        };
        self.text.read(self.dialect, self.first_line, parse, sink)
    }

    /// Goes by the first rows, which decide only how fast the file is read.
    fn choose_watches(&self, wanted: &[Wanted], mark: Mark) -> Vec<Watch> {
        let (mut samples, mut rows) = (vec![(Vec::new(), Shapes::default()); wanted.len()], 0);
        let _ = self.dialect.for_each_record(self.text.start(), |_, record| {
            for (wanted, (values, shapes)) in wanted.iter().zip(&mut samples) {
                let field = record.get(wanted.index).unwrap_or_default().trim_ascii();
                if let Some(value) = plain_number(field, field.len(), mark.decimal()) {
                    values.push(value.to_bits());
                    shapes.add(field, value, mark.decimal());
                }
            }
            rows += 1;
            Ok::<_, ()>(rows < 2 * MOST_DECIMAL_CODES && rows * wanted.len() < 100_000)
        });
        let watch = |(wanted, (mut values, shapes)): (&Wanted, (Vec<u64>, Shapes))| {
            values.sort_unstable();
            values.dedup();
            match wanted.reading {
                Reading::Numbers => Watch::NONE,
                Reading::Codes | Reading::Classes => Watch::ALL,
                _ if shapes.have_leading_zero() => Watch::ALL,
                _ if values.len() > MOST_DECIMAL_CODES => Watch::NONE,
                _ if shapes.allow_respelling() => Watch::FRACTIONS,
                Reading::InferredTarget => Watch::FRACTIONS,
                Reading::Inferred => Watch::DECIMAL_CODES,
            }
        };
        wanted.iter().zip(samples).map(watch).collect()
    }

    /// Goes by the `wanted` cells of the first rows.
    fn detect_mark(&self, wanted: &[Wanted]) -> Result<Mark, Mistake> {
        let (mut votes, mut doubt) = (Votes::default(), None);
        let _ = self.dialect.for_each_record(self.text.start(), |(lines_before, _), record| {
            for &Wanted { index, .. } in wanted {
                let field = record.get(index).filter(|field| field.iter().any(|byte| b".,".contains(byte)));
                let Some(Ok(cell)) = field.map(text_of) else { continue };
                // Semicolons come from places where a point may well mark thousands.
                if votes.add(cell) && self.dialect.delimiter == b';' && doubt.is_none() {
                    let Outline { place, header, .. } = &self.outline;
                    doubt = Some(place.cell(
                        self.first_line + lines_before,
                        &header.names[index],
                        ambiguous(cell),
                    ));
                }
                if votes.are_enough() {
                    return Ok(false);
                }
            }
            Ok::<_, ()>(true)
        });
        doubt.filter(|_| votes.mark() == Mark::Unknown).map_or(Ok(votes.mark()), Err)
    }
}
