//! Reads a stored model's columns from a new file, block by block.

use std::path::Path;

use ndarray::Array2;

use super::block::{Block, GAP, NA, word_index};
use super::header::simplified;
use super::limits::Allowance;
use super::place::Place;
use super::reader::{Opened, Reader, open};
use super::sparse::IndexMap;
use super::typing::not_a_number;
use super::{Cells, Column, Format, Label, find_column};
use crate::error::{Mistake, excerpt, list};

/// Finds `columns` by name. `map` runs in parallel on each block of rows, whose targets are 0, and
/// `sink` gets the results in order. Missing values are errors unless the model `imputes`.
pub fn read_cells<T: Send>(
    path: &Path,
    format: &Format,
    columns: &[Column],
    imputes: bool,
    allowance: Allowance,
    map: impl Fn(&Cells) -> T + Sync,
    mut sink: impl FnMut(T) -> Result<(), Mistake> + Send,
) -> Result<(), Mistake> {
    // A file without rows still gets one block, so that the output gets its header.
    let mut is_empty = true;
    let hand_on = |mapped| {
        is_empty = false;
        sink(mapped)
    };
    match open(path, format, columns.first().map(|column| column.name.as_str()), allowance)? {
        Opened::Table(reader) => {
            let (wanted, place) = (wanted_columns(&reader, columns)?, reader.outline().place.clone());
            reader.read(&wanted, |block| Ok(map(&cells_of(&block, columns, imputes, &place)?)), hand_on)?;
        }
        Opened::Libsvm(file) => {
            let indices = IndexMap::new(columns, file.place())?;
            file.read(|block| Ok(map(&indices.cells(&block))), hand_on)?;
        }
    }
    let width = columns.len();
    if is_empty { sink(map(&Cells::dense(Array2::zeros((0, width + 1)), width))) } else { Ok(()) }
}

/// The header that holds `anchor`.
pub fn column_names(
    path: &Path,
    format: &Format,
    anchor: &str,
    allowance: Allowance,
) -> Result<Vec<String>, Mistake> {
    Ok(match open(path, format, Some(anchor), allowance)? {
        Opened::Table(reader) => reader.header().names.clone(),
        Opened::Libsvm(_) => Vec::new(),
    })
}

fn cells_of(block: &Block, columns: &[Column], imputes: bool, place: &Place) -> Result<Cells, Mistake> {
    let labels: Vec<Label> = block.words.iter().map(|word| Label::read(word)).collect();
    let na = Label::Text("NA".into());
    let read = |cell: f64, levels: &[Label]| {
        let find = |label: &Label| levels.binary_search_by(|level| level.order(label)).ok();
        let level = match word_index(cell) {
            None if !cell.is_nan() && levels.is_empty() => return Ok(cell),
            None if !cell.is_nan() => find(&Label::Number(cell)),
            Some(word) if levels.is_empty() => {
                return Err(not_a_number(&block.words[word], "remove the row"));
            }
            Some(word) => find(&labels[word]),
            None => match find(&na).filter(|_| cell.to_bits() == NA.to_bits()) {
                None if imputes => return Ok(GAP),
                None => {
                    let remedy = "fill it in, or fit the model with `missing = \"impute\"`";
                    return Err(Mistake::new("the value is missing", remedy));
                }
                level => level,
            },
        };
        Ok(level.unwrap_or(levels.len()) as f64)
    };
    let width = columns.len();
    let mut values = Vec::with_capacity(block.lines.len() * (width + 1));
    for (row, &line) in block.lines.iter().enumerate() {
        for (&cell, Column { name, levels, .. }) in block.values[row * width..].iter().zip(columns) {
            values.push(read(cell, levels).map_err(|mistake| place.cell(line, name, mistake))?);
        }
        values.push(0.0);
    }
    Ok(Cells::dense(
        Array2::from_shape_vec((block.lines.len(), width + 1), values).expect("rows are whole"),
        width,
    ))
}

fn wanted_columns(reader: &Reader, columns: &[Column]) -> Result<Vec<usize>, Mistake> {
    let names = &reader.header().names;
    let find = find_column(names);
    let mut taken = vec![false; names.len()];
    let claim = |Column { name, .. }: &Column| {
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
            false => missing(format!("add it, or rename one of the file's columns: {}", list(names))),
        })?;
        match std::mem::replace(&mut taken[index], true) {
            true => Err(missing("spell the names as the training data does".into())),
            false => Ok(index),
        }
    };
    columns.iter().map(claim).collect()
}
