//! LIBSVM's sparse text: a label, perhaps a `qid:`, then `index:value` pairs.

use super::dialect::Dialect;
use super::file::{Lines, TextFile};
use crate::data::SparseRows;
use crate::data::formats::block::GAP;
use crate::data::input::limits::MOST_COLUMNS;
use crate::data::input::place::Place;
use crate::data::values::number::plain_number;
use crate::error::{Mistake, excerpt};

pub struct Libsvm {
    text: TextFile,
}

#[derive(Default)]
pub struct SparseBlock {
    /// The columns are the file's own indices.
    pub rows: SparseRows,
    /// Each row's label and query id, or gaps.
    pub trailing: Vec<[f64; 2]>,
    pub lines: Vec<usize>,
    /// One past the highest index, and whether 0 is one, stored zeros included.
    pub index_end: u32,
    pub has_index_0: bool,
}

/// A line's tokens before any comment, each with the text from its start on.
fn tokens(line: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let mut rest = &line[..memchr::memchr(b'#', line).unwrap_or(line.len())];
    std::iter::from_fn(move || {
        let token = rest.trim_ascii_start();
        let length = token.iter().position(u8::is_ascii_whitespace).unwrap_or(token.len());
        rest = &token[length..];
        (length > 0).then_some((length, token))
    })
}

/// An index too large for the type becomes its largest value.
fn pair(length: usize, token: &[u8]) -> Option<(u32, f64)> {
    let digits = token.iter().take_while(|byte| byte.is_ascii_digit()).count();
    (digits > 0 && token.get(digits) == Some(&b':')).then_some(())?;
    let add_digit = |index: u32, digit: &u8| index.saturating_mul(10).saturating_add(u32::from(digit - b'0'));
    Some((
        token[..digits].iter().fold(0, add_digit),
        plain_number(&token[digits + 1..], length - digits - 1, b'.')?,
    ))
}

impl Libsvm {
    pub const KIND: &str = "a LIBSVM file";

    pub fn new(text: TextFile) -> Self {
        Self { text }
    }

    /// Whether the first lines are rows with labels, and some have pairs. No header is like that.
    pub fn resembles(start: &[u8]) -> bool {
        let mut block = SparseBlock::default();
        let lines = start.split(|byte| b"\r\n".contains(byte)).filter(|line| tokens(line).next().is_some());
        lines.take(20).all(|line| block.add(line, 0).is_ok())
            && block.index_end > 0
            && block.trailing.first().is_some_and(|[label, _]| !label.is_nan())
    }

    pub fn place(&self) -> &Place {
        &self.text.place
    }

    /// An estimate of the number of pairs.
    pub fn expected_entries(&self) -> usize {
        let start = self.text.start();
        let share = memchr::memchr_iter(b':', start).count() as f64 / start.len().max(1) as f64;
        (share * self.text.expected_bytes as f64) as usize
    }

    pub fn read<T: Send>(
        mut self,
        map: impl Fn(SparseBlock) -> Result<T, Mistake> + Sync,
        sink: impl FnMut(T) -> Result<(), Mistake> + Send,
    ) -> Result<(), Mistake> {
        let dialect = Dialect::of_lines(self.text.start());
        let place = self.place().clone();
        let parse = |Lines { text, first, .. }| {
            let mut block = SparseBlock::default();
            block.rows.starts.push(0);
            for (line, (_, row)) in (first..).zip(dialect.lines(&text)) {
                block.add(row, line).map_err(|mistake| place.line(line, mistake))?;
            }
            let has_rows = !block.lines.is_empty();
            Ok((map(block)?, has_rows))
        };
        self.text.read(dialect, 1, parse, sink)
    }
}

impl SparseBlock {
    fn add(&mut self, text: &[u8], line: usize) -> Result<(), Mistake> {
        let shown = |token: &[u8]| excerpt(&String::from_utf8_lossy(token));
        let (start, mut trailing, mut is_blank) = (self.rows.values.len(), [GAP; 2], true);
        for (length, token) in tokens(text) {
            let is_first = std::mem::take(&mut is_blank);
            if let Some((index, value)) = pair(length, token) {
                if index as usize > MOST_COLUMNS {
                    return Err(Mistake::new(
                        format!(
                            "the index in `{}` is beyond the limit of {MOST_COLUMNS}",
                            shown(&token[..length])
                        ),
                        "number the features without large gaps",
                    ));
                }
                (self.index_end, self.has_index_0) =
                    (self.index_end.max(index + 1), self.has_index_0 || index == 0);
                self.rows.columns.push(index);
                self.rows.values.push(value);
            } else if let Some(id) =
                token.strip_prefix(b"qid:").and_then(|id| plain_number(id, length - 4, b'.'))
            {
                trailing[1] = id;
            } else if let Some(label) = plain_number(token, length, b'.').filter(|_| is_first) {
                trailing[0] = label;
            } else {
                let expected = if is_first { "a numeric label" } else { "an index and a finite number" };
                return Err(Mistake::new(
                    format!("`{}` is not {expected}", shown(&token[..length])),
                    "write LIBSVM rows as `1 3:0.5 7:-2`",
                ));
            }
        }
        if !is_blank {
            self.rows.finish_row(start).map_err(|index| {
                Mistake::new(format!("the index {index} comes twice"), "give each feature one value")
            })?;
            self.trailing.push(trailing);
            self.lines.push(line);
        }
        Ok(())
    }
}
