//! Reads a stored model's columns from a new file, block by block.

use std::path::Path;

use ndarray::Array2;

use super::levels::Unfamiliar;
use super::recoder::{Recoder, Sighted, Sightings, file_columns, missing};
use crate::data::formats::block::{Block, Reading, Wanted};
use crate::data::formats::header::{Header, simplified};
use crate::data::formats::reader::{Opened, Reader, open_for};
use crate::data::formats::sparse::IndexMap;
use crate::data::input::bytes::Passes;
use crate::data::input::limits::Allowance;
use crate::data::{Cells, Column, Format, find_column};
use crate::error::{Mistake, excerpt, list};

/// What the rows are for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Each is to get a prediction, even an empty one. Missing values are errors unless the model
    /// `imputes`.
    Prediction { imputes: bool },
    /// They are results, which must be complete and spell their levels exactly.
    Results,
}

/// Finds `columns` by name. `map` runs in parallel on each block of rows, whose targets are 0, and
/// `sink` gets the results in order. Returns the values that were not among the columns' levels.
pub fn read_cells<T: Send>(
    path: &Path,
    format: &Format,
    columns: &[Column],
    purpose: Purpose,
    allowance: Allowance,
    map: impl Fn(&Cells) -> T + Sync,
    mut sink: impl FnMut(T) -> Result<(), Mistake> + Send,
) -> Result<Vec<Unfamiliar>, Mistake> {
    // A file without rows still gets one block, so that the output gets its header.
    let mut is_empty = true;
    let hand_on = |mapped| {
        is_empty = false;
        sink(mapped)
    };
    let anchor = columns.first().map(Column::source);
    let unfamiliar = match open_for(Passes::One, path, format, anchor, allowance)? {
        Opened::Table(reader) => read_table(reader, columns, purpose, &map, hand_on)?,
        Opened::Libsvm(file) => {
            let indices = IndexMap::new(columns, file.place())?;
            file.read(|block| Ok(map(&indices.cells(&block))), hand_on)?;
            Vec::new()
        }
    };
    if is_empty {
        sink(map(&Cells::dense(Array2::zeros((0, columns.len() + 1)), columns.len())))?;
    }
    Ok(unfamiliar)
}

struct Mapped<T> {
    result: T,
    has_rows: bool,
    sightings: Sightings,
    /// An empty row that the model cannot predict, after the block's last filled one.
    empty_tail: Option<usize>,
}

fn read_table<T: Send>(
    mut reader: Reader,
    columns: &[Column],
    purpose: Purpose,
    map: &(impl Fn(&Cells) -> T + Sync),
    mut sink: impl FnMut(T) -> Result<(), Mistake> + Send,
) -> Result<Vec<Unfamiliar>, Mistake> {
    let (wanted, place) = (wanted_columns(&reader, columns)?, reader.outline().place.clone());
    let imputes = purpose == Purpose::Prediction { imputes: true } || columns.is_empty();
    let recoder = Recoder::new(columns, place.clone(), imputes, purpose != Purpose::Results);
    let empty_row = |line: usize| place.cell(line, columns[0].source(), missing());
    let convert = |mut block: Block| {
        let mut empty_tail = None;
        if imputes {
            block.fill_in_empty_rows(wanted.len());
        } else if let (Purpose::Prediction { .. }, Some(&line)) = (purpose, block.empty_lines.first()) {
            // Spreadsheets export empty rows below a table, and leaving those out shifts nothing.
            if block.lines.last().is_some_and(|&last| line < last) {
                return Err(empty_row(line));
            }
            empty_tail = Some(line);
        }
        let (cells, sightings) = recoder.cells(&block)?;
        Ok(Mapped { result: map(&cells), has_rows: cells.rows() > 0, sightings, empty_tail })
    };
    let (mut unfamiliar, mut first_empty) = (Sighted::default(), None);
    reader.read(&wanted, convert, |block: Mapped<T>| {
        if let Some(line) = first_empty.filter(|_| block.has_rows) {
            return Err(empty_row(line));
        }
        first_empty = first_empty.or(block.empty_tail);
        unfamiliar.add(columns, block.sightings);
        sink(block.result)
    })?;
    Ok(unfamiliar.in_order())
}

/// The header that holds `anchor`.
pub fn column_names(
    path: &Path,
    format: &Format,
    anchor: &str,
    allowance: Allowance,
) -> Result<Vec<String>, Mistake> {
    Ok(match open_for(Passes::One, path, format, Some(anchor), allowance)? {
        Opened::Table(reader) => reader.header().names.clone(),
        Opened::Libsvm(_) => Vec::new(),
    })
}

fn wanted_columns(reader: &Reader, columns: &[Column]) -> Result<Vec<Wanted>, Mistake> {
    let names = &reader.header().names;
    let find = find_column(names);
    let mut taken = vec![false; names.len()];
    let claim = |column: &Column| {
        let name = column.source();
        let missing = |remedy: String| {
            Mistake::new(
                format!(
                    "{} lacks the column `{}`, which the model needs",
                    reader.outline().place,
                    excerpt(name)
                ),
                remedy,
            )
        };
        let is_ambiguous = || names.iter().any(|other| simplified(other) == simplified(name));
        let index = find(name).map_err(|mistake| match is_ambiguous() {
            true => mistake,
            false if Header::is_numbered(name) => missing(
                "if the file has no header, use --no-header, with each column where it was in training"
                    .into(),
            ),
            false => missing(format!("add it, or rename one of the file's columns: {}", list(names))),
        })?;
        match std::mem::replace(&mut taken[index], true) {
            true => Err(missing("spell the names as the training data does".into())),
            false => Ok(Wanted {
                index,
                reading: if column.levels.is_empty() && column.date.is_none() {
                    Reading::Numbers
                } else {
                    Reading::Codes
                },
            }),
        }
    };
    file_columns(columns).into_iter().map(claim).collect()
}
