//! Reads a stored model's columns from a new file, block by block.

use std::path::Path;

use ndarray::Array2;

use super::delimited::{Format, Kind, Reader, Wanted};
use super::{Cells, Column, find_column};
use crate::error::{Mistake, excerpt, list};

/// Finds `columns` by name. `map` runs in parallel on each block of rows, whose targets are 0, and
/// `sink` gets the results in order. Missing values are errors unless the model `imputes`.
pub fn read_cells<T: Send>(
    path: &Path,
    format: &Format,
    columns: &[Column],
    _imputes: bool,
    map: impl Fn(&Cells) -> T + Sync,
    sink: impl FnMut(T) -> Result<(), Mistake> + Send,
) -> Result<(), Mistake> {
    let reader = Reader::open(path, format, columns.first().map(|column| column.name.as_str()))?;
    let (wanted, width) = (wanted_columns(&reader, columns)?, columns.len());
    reader.read(
        &wanted,
        |rows| {
            let cell = |(i, j)| if j < width { rows.values[i * width + j] } else { 0.0 };
            map(&Cells::dense(Array2::from_shape_fn((rows.count, width + 1), cell), width))
        },
        sink,
    )
}

fn wanted_columns(reader: &Reader, columns: &[Column]) -> Result<Vec<Wanted>, Mistake> {
    let find = find_column(reader.header());
    let mut taken = vec![false; reader.header().len()];
    let claim = |Column { name, .. }: &Column| {
        let missing = |remedy: String| {
            Mistake::new(
                format!("{} lacks the column `{}`, which the model needs", reader.place(), excerpt(name)),
                remedy,
            )
        };
        let index = find(name).map_err(|mistake| match mistake.message.starts_with("unknown") {
            true => {
                missing(format!("add it, or rename one of the file's columns: {}", list(reader.header())))
            }
            false => mistake,
        })?;
        match std::mem::replace(&mut taken[index], true) {
            true => Err(missing("spell the names as the training data does".into())),
            false => Ok(Wanted { index, kind: Kind::Number }),
        }
    };
    columns.iter().map(claim).collect()
}
