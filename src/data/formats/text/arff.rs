//! Weka's ARFF: declared attributes, then dense or sparse rows.

use std::borrow::Cow;

use super::dialect::{Dialect, text_of};
use super::file::{Lines, TextFile};
use crate::data::formats::block::{Block, Slot, Wanted, Words};
use crate::data::formats::header::{Header, Outline};
use crate::data::input::limits::check_columns;
use crate::data::values::number::plain_number;
use crate::error::{Mistake, excerpt};

pub struct Arff {
    pub outline: Outline,
    text: TextFile,
    dialect: Dialect,
    first_line: usize,
    attributes: Vec<Attribute>,
}

enum Attribute {
    Numeric,
    /// With its first value, which is what a sparse row leaves out.
    Nominal(String),
    Text,
}

/// Takes the next value off `rest`: up to its closing quote, or else up to one of the `ends`.
fn take_value<'a>(rest: &mut &'a str, ends: &[char]) -> Result<Cow<'a, str>, Mistake> {
    let text = rest.trim_start();
    let Some(quote) = text.chars().next().filter(|first| ['\'', '"'].contains(first)) else {
        let value;
        (value, *rest) = text.split_at(text.find(ends).unwrap_or(text.len()));
        return Ok(value.trim_end().into());
    };
    let (mut value, mut characters) = (String::new(), text[1..].chars());
    while let Some(character) = characters.next() {
        match character {
            '\\' => value.extend(characters.next()),
            _ if character == quote => {
                *rest = characters.as_str().trim_start();
                return Ok(value.into());
            }
            _ => value.push(character),
        }
    }
    Err(Mistake::new("a quote opens here and never closes", "close it, and write one inside a value as \\'"))
}

/// What follows `keyword`, in any letter case, at the start of `line`.
fn after<'a>(keyword: &str, line: &'a str) -> Option<&'a str> {
    let (start, rest) = line.split_at_checked(keyword.len())?;
    start.eq_ignore_ascii_case(keyword).then_some(rest)
}

fn is_blank(line: &[u8]) -> bool {
    matches!(line.trim_ascii_start(), [] | [b'%', ..])
}

fn attribute(mut rest: &str) -> Result<(String, Attribute), Mistake> {
    let name = take_value(&mut rest, &[' ', '\t', '{'])?.trim().to_owned();
    let kind = rest.trim_start();
    let is_among = |keywords: &[&str]| keywords.iter().any(|keyword| after(keyword, kind).is_some());
    let attribute = match kind.strip_prefix('{') {
        Some(mut values) => Attribute::Nominal(take_value(&mut values, &[',', '}'])?.into()),
        None if is_among(&["numeric", "real", "integer"]) => Attribute::Numeric,
        None if is_among(&["string", "date"]) => Attribute::Text,
        None => {
            return Err(Mistake::new(
                format!("`{}` has the type `{}`", excerpt(&name), excerpt(kind)),
                "use numeric, string, date or a list of values in braces",
            ));
        }
    };
    Ok((name, attribute))
}

impl Arff {
    pub fn resembles(start: &[u8]) -> bool {
        let first = start.split(|byte| b"\r\n".contains(byte)).find(|line| !is_blank(line));
        let rest = first.and_then(|line| after("@relation", text_of(line).ok()?));
        rest.is_some_and(|rest| rest.chars().next().is_none_or(char::is_whitespace))
    }

    pub fn open(mut text: TextFile) -> Result<Self, Mistake> {
        let (dialect, place) = (Dialect::of_lines(text.start()), text.place.clone());
        let (mut names, mut attributes, mut line) = (Vec::new(), Vec::new(), 0);
        'declarations: loop {
            let block = text.blocks.next(dialect, &place, line + 1)?.ok_or_else(|| place.no_rows())?;
            for (end, declaration) in dialect.lines(&block) {
                line += 1;
                if is_blank(declaration) {
                    continue;
                }
                let declaration = text_of(declaration).map_err(|mistake| place.line(line, mistake))?;
                if after("@data", declaration).is_some() {
                    text.blocks.put_back(&block[end..]);
                    break 'declarations;
                }
                if let Some(rest) = after("@attribute", declaration) {
                    let (name, attribute) = attribute(rest).map_err(|mistake| place.line(line, mistake))?;
                    names.push(name);
                    attributes.push(attribute);
                } else if after("@relation", declaration).is_none() {
                    let mistake = Mistake::new("this is no declaration", "put a line `@data` above the rows");
                    return Err(place.line(line, mistake));
                }
            }
            check_columns(&place, names.len())?;
        }
        let that =
            |test: fn(&Attribute) -> bool| (0..attributes.len()).filter(|&j| test(&attributes[j])).collect();
        let header = Header {
            categories: that(|attribute| matches!(attribute, Attribute::Nominal(_))),
            texts: that(|attribute| !matches!(attribute, Attribute::Numeric)),
            ..Header::new(names, |_| false)
        };
        // The lines that have been seen are declarations, which say nothing of the rows' length.
        let outline = Outline { place, header, rows: 0 };
        Ok(Self { outline, text, dialect, first_line: line + 1, attributes })
    }

    pub fn read<T: Send>(
        &mut self,
        wanted: &[Wanted],
        map: impl Fn(Block) -> Result<T, Mistake> + Sync,
        sink: impl FnMut(T) -> Result<(), Mistake> + Send,
    ) -> Result<(), Mistake> {
        let (place, dialect) = (&self.outline.place, self.dialect);
        let rows = Rows { attributes: &self.attributes, slots: self.outline.header.slots(wanted), wanted };
        let parse = |Lines { text, first, .. }| {
            let (mut block, mut words) = (Block::default(), Words::default());
            for (line, (_, row)) in (first..).zip(dialect.lines(&text)).filter(|(_, (_, row))| !is_blank(row))
            {
                let cells = block.push_row(line, wanted.len());
                text_of(row)
                    .and_then(|row| rows.read(row, cells, &mut words))
                    .map_err(|mistake| place.line(line, mistake))?;
            }
            let has_rows = !block.lines.is_empty();
            Ok((map(Block { words: words.in_order(), ..block })?, has_rows))
        };
        self.text.read(dialect, self.first_line, parse, sink)
    }
}

struct Rows<'a> {
    attributes: &'a [Attribute],
    slots: Vec<Option<Slot>>,
    wanted: &'a [Wanted],
}

impl Rows<'_> {
    fn cell(&self, index: usize, value: &str, words: &mut Words) -> f64 {
        match self.attributes[index] {
            Attribute::Numeric => {
                plain_number(value.as_bytes(), value.len(), b'.').unwrap_or_else(|| words.non_number(value))
            }
            _ => words.as_written(value, b'.'),
        }
    }

    fn read(&self, row: &str, cells: &mut [f64], words: &mut Words) -> Result<(), Mistake> {
        let expected = self.attributes.len();
        let mut set = |cells: &mut [f64], index: usize, value: &str| {
            if let Some(&Some(slot)) = self.slots.get(index) {
                cells[slot.column as usize] = self.cell(index, value, words);
            }
        };
        let malformed = |message: String| {
            Err(Mistake::new(message, "give one value for each attribute, and no row weights"))
        };
        let Some(mut rest) = row.strip_prefix('{') else {
            let (mut rest, mut count) = (row, 0);
            // A comma may end the row.
            while !rest.is_empty() && !rest.starts_with('%') {
                set(cells, count, &take_value(&mut rest, &[',', '\t', '%'])?);
                (rest, count) = (rest.strip_prefix(',').unwrap_or(rest).trim_start(), count + 1);
            }
            return if count == expected {
                Ok(())
            } else {
                malformed(format!("the row has {count} values but there are {expected} attributes"))
            };
        };
        for Wanted { index, .. } in self.wanted {
            match &self.attributes[*index] {
                Attribute::Numeric => set(cells, *index, "0"),
                Attribute::Nominal(first) => set(cells, *index, first),
                Attribute::Text => {}
            }
        }
        loop {
            if let Some(after) = rest.trim_start().strip_prefix('}') {
                return if is_blank(after.as_bytes()) {
                    Ok(())
                } else {
                    malformed("the row goes on after its `}`".into())
                };
            }
            let index = take_value(&mut rest, &[' ', '\t'])?;
            let Some(index) = index.parse().ok().filter(|&index: &usize| index < expected) else {
                return malformed(format!("`{}` is not the index of an attribute", excerpt(&index)));
            };
            set(cells, index, &take_value(&mut rest, &[',', '}'])?);
            rest = rest.strip_prefix(',').unwrap_or(rest);
        }
    }
}
