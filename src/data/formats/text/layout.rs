//! Finds a file's delimiter and header.

use std::cmp::Reverse;

use csv::ByteRecord;

use super::dialect::{Dialect, is_empty, newline_of, text_of};
use crate::data::Format;
use crate::data::formats::header::{Header, ROWS_SEARCHED, simplified};
use crate::data::formats::headerless::{find_header, resembles_data};
use crate::data::input::place::Place;
use crate::error::Mistake;

/// A space stands for any run of spaces, and is tried last.
const DELIMITERS: [u8; 5] = *b",;\t| ";

struct Record {
    lines: (usize, usize),
    /// Trimmed, and without the empty ones at the end.
    fields: ByteRecord,
    /// With the empty fields at the end.
    length: usize,
}

fn first_records(dialect: Dialect, text: &[u8]) -> Vec<Record> {
    let (mut records, mut fields) = (Vec::<Record>::new(), 0);
    let _ = dialect.for_each_record(text, |lines, record| {
        if is_empty(record) {
            return Ok(true);
        }
        let width =
            record.len() - record.iter().rev().take_while(|field| field.trim_ascii().is_empty()).count();
        // NumPy writes a header as a comment, whose `#` then has no column below it.
        if let Some(above) = records.last_mut()
            && dialect.delimiter == b' '
            && above.fields.len() == width + 1
            && above.fields[0] == *b"#"
        {
            above.fields = above.fields.iter().skip(1).collect();
            above.length -= 1;
        }
        let fields_in_use = record.iter().take(width).map(<[u8]>::trim_ascii).collect();
        records.push(Record { lines, fields: fields_in_use, length: record.len() });
        fields += width;
        Ok::<_, ()>(records.len() < ROWS_SEARCHED && (records.len() < 4 || fields < 20_000))
    });
    records
}

/// A way to read the first records, and which of them comes first in the table.
struct Candidate {
    dialect: Dialect,
    records: Vec<Record>,
    at: usize,
}

impl Candidate {
    fn likeliest(text: &[u8], newline: u8, format: &Format, anchor: Option<&str>) -> Option<Self> {
        let anchor = anchor.map(simplified);
        let is_anchor = |field: &[u8]| {
            anchor.as_ref().is_some_and(|anchor| simplified(&String::from_utf8_lossy(field)) == *anchor)
        };
        let mut best: Option<(_, Self)> = None;
        for delimiter in format.delimiter.map_or(DELIMITERS.to_vec(), |given| vec![given]) {
            let dialect = Dialect { delimiter, newline };
            let records = first_records(dialect, text);
            // A title may mention the anchor too, but the row below it has another width.
            let fitness = |at: usize| {
                let width = if format.has_header() { records[at].fields.len() } else { records[at].length };
                let continues = |next: &Record| next.length >= width && next.fields.len() <= width + 1;
                let continued = records.get(at + 1).is_none_or(continues);
                let anchored = records[at].fields.iter().any(is_anchor);
                (
                    anchored,
                    width > 1 && continued,
                    width > 1 && delimiter != b' ',
                    Reverse(records[at].lines.0),
                    width,
                )
            };
            let Some((fit, at)) = format.first_row_choices(records.len()).map(|at| (fitness(at), at)).max()
            else {
                continue;
            };
            if best.as_ref().is_none_or(|(other, _)| fit > *other) {
                best = Some((fit, Self { dialect, records, at }));
            }
            if fit.0 && fit.1 && fit.3.0 == 0 {
                break;
            }
        }
        best.map(|(_, candidate)| candidate)
    }

    fn resembles_data(&self) -> bool {
        let texts = |record: &Record| {
            record.fields.iter().map(|field| String::from_utf8_lossy(field).into()).collect()
        };
        // Rows that start with a name are one field wider than their header.
        let are_wider =
            self.records[self.at + 1..].iter().all(|row| row.fields.len() > self.records[self.at].length);
        !(are_wider && self.at + 1 < self.records.len())
            && resembles_data(&self.records.iter().map(texts).collect::<Vec<_>>(), self.at)
    }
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
        let choose = |is_anchored: bool| {
            Candidate::likeliest(body, newline, format, anchor.filter(|_| is_anchored)).ok_or_else(|| {
                match format.has_header() {
                    true => Mistake::new(
                        format!("{place} has no header"),
                        "the file needs a line of column names, then rows",
                    ),
                    false => place.no_rows(),
                }
            })
        };
        let line_of = |candidate: &Candidate| skipped + candidate.records[candidate.at].lines.0 + 1;
        let line_if_data = |candidate: &Candidate| candidate.resembles_data().then(|| line_of(candidate));
        let candidate = find_header(format.header, place, choose, line_if_data)?;
        let (dialect, records) = (candidate.dialect, &candidate.records[candidate.at..]);
        let widest = |rows: &[Record]| rows.iter().map(|row| row.fields.len()).max().unwrap_or(0);
        if !format.has_header() {
            let header = Header::numbered(0..widest(records));
            return Ok(Self { dialect, header, header_end: after_lines(skipped), header_lines: skipped });
        }
        let (header, rows) = (&records[0], &records[1..]);
        let names = header.fields.iter().map(|field| text_of(field).map(str::to_owned));
        let mut names: Vec<String> =
            names.collect::<Result<_, _>>().map_err(|mistake| place.line(line_of(&candidate), mistake))?;
        if let Some(name) = names[0].strip_prefix('#').map(str::trim_start)
            && anchor.is_some_and(|anchor| !anchor.starts_with('#') && simplified(anchor) == simplified(name))
        {
            names[0] = name.to_owned();
        }
        let starts_quoted = |record: &Record| text.get(after_lines(skipped + record.lines.0)) == Some(&b'"');
        if starts_with_row_names(rows, names.len(), records.iter().all(starts_quoted)) {
            names.insert(0, String::new());
        }
        names.resize(widest(rows).min(header.length).max(names.len()), String::new());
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

/// R's `write.table`, and pandas without an `index_label`, give row names no place in the header.
/// They count up from 0 or 1, or are quoted.
fn starts_with_row_names(rows: &[Record], names: usize, are_quoted: bool) -> bool {
    let mut seen = std::collections::HashSet::new();
    let is_named = |(number, row): (usize, &Record)| {
        row.length > names
            && row.fields.len() <= names + 1
            && (are_quoted || row.fields[0] == *number.to_string().as_bytes())
            && seen.insert(row.fields[0].to_vec())
    };
    rows.len() > 2
        && 2 * rows.iter().filter(|row| row.fields.len() > names).count() > rows.len()
        && (usize::from(rows[0].fields[0] != *b"0")..).zip(rows).all(is_named)
}
