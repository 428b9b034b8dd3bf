//! Reads one Parquet file column by column, a slice of a row group at a time.

use parquet::basic::Type;
use parquet::file::metadata::FileMetaData;
use parquet::file::reader::{FileReader, SerializedFileReader};
use rayon::prelude::*;

use super::decode::Decoder;
use crate::data::formats::block::{Block, Reading, Words};
use crate::data::formats::header::Header;
use crate::data::input::place::Place;
use crate::data::input::shared_file::SharedFile;
use crate::error::Mistake;

const BLOCK_CELLS: usize = 1 << 17;

pub struct Part {
    pub place: Place,
    pub header: Header,
    pub rows: usize,
    file: SerializedFileReader<SharedFile>,
    /// Each top-level field's first leaf column.
    leaves: Vec<usize>,
}

/// Where a column's cells come from.
pub enum Source<'a> {
    Field(usize, Reading),
    /// The same text in every row.
    Constant(&'a str),
}

enum Cells<'a> {
    Decoded(Box<Decoder>),
    Constant(&'a str),
}

impl Part {
    pub fn open(file: SharedFile, place: Place) -> Result<Self, Mistake> {
        let file = place.guard(|| SerializedFileReader::new(file))?;
        let metadata = file.metadata().file_metadata();
        let schema = metadata.schema_descr();
        let mut leaves: Vec<usize> = (0..schema.num_columns()).collect();
        leaves.dedup_by_key(|leaf| schema.get_column_root_idx(*leaf));
        let names = leaves.iter().map(|&leaf| schema.get_column_root(leaf).name().trim().to_owned());
        let (mut header, unnamed) = (Header::new(names.collect(), |_| false), fastparquet_indices(metadata));
        for (index, &leaf) in leaves.iter().enumerate() {
            let name = &header.names[index];
            header.incidental[index] |= name.starts_with("__index_level_") || unnamed.contains(name);
            if schema.get_column_root(leaf).is_group() || schema.column(leaf).max_rep_level() > 0 {
                header.nested.push(index);
            } else if schema.column(leaf).physical_type() == Type::BYTE_ARRAY {
                header.texts.push(index);
            }
        }
        let groups = file.metadata().row_groups().iter();
        let rows = groups.fold(0, |rows: usize, group| rows.saturating_add(group.num_rows() as usize));
        Ok(Self { place, header, rows, file, leaves })
    }

    /// The rows are numbered from `row` on.
    pub fn read<T: Send>(
        &self,
        sources: &[Source<'_>],
        mut row: usize,
        map: &(impl Fn(Block) -> Result<T, Mistake> + Sync),
        sink: &mut impl FnMut(T) -> Result<(), Mistake>,
    ) -> Result<(), Mistake> {
        let (place, mut groups) = (&self.place, 0..self.file.num_row_groups());
        let (mut columns, mut left) = (Vec::new(), 0);
        let mut fetch = || {
            while left == 0 {
                let Some(group) = groups.next() else { return Ok(None) };
                let group = place.guard(|| self.file.get_row_group(group))?;
                let cells = sources.iter().map(|source| match *source {
                    Source::Field(index, reading) => {
                        Decoder::new(&*group, self.leaves[index], reading).map(Box::new).map(Cells::Decoded)
                    }
                    Source::Constant(text) => Ok(Cells::Constant(text)),
                });
                columns = place.guard(|| cells.collect::<Result<Vec<_>, _>>())?;
                left = group.metadata().num_rows() as usize;
            }
            let count = left.min((BLOCK_CELLS / sources.len().max(1)).max(32));
            let slices = columns.par_iter_mut().map(|cells| match cells {
                Cells::Decoded(decoder) => place.guard(|| decoder.next(count)),
                Cells::Constant(text) => {
                    let mut words = Words::default();
                    Ok((vec![words.as_written(text, b'.'); count], words))
                }
            });
            let slices = slices.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>, _>>()?;
            (left, row) = (left - count, row + count);
            Ok(Some((slices, row - count..row)))
        };
        // Decoding uses the pool itself, so it takes turns with the rest.
        loop {
            let pieces =
                std::iter::from_fn(|| fetch().transpose()).take(4).collect::<Result<Vec<_>, Mistake>>()?;
            if pieces.is_empty() {
                return Ok(());
            }
            let done: Vec<_> =
                pieces.into_par_iter().map(|(columns, rows)| map(by_rows(columns, rows.collect()))).collect();
            done.into_iter().try_for_each(|result| sink(result?))?;
        }
    }
}

/// The names that fastparquet made up for a pandas index that had none.
fn fastparquet_indices(metadata: &FileMetaData) -> Vec<String> {
    let entry = metadata.key_value_metadata().into_iter().flatten().find(|entry| entry.key == "pandas");
    let pandas: serde_json::Value =
        entry.and_then(|entry| serde_json::from_str(entry.value.as_ref()?).ok()).unwrap_or_default();
    let indices =
        pandas["index_columns"].as_array().filter(|_| pandas["creator"]["library"] == "fastparquet");
    let names = indices.into_iter().flatten().filter_map(|name| name.as_str());
    names.filter(|name| *name == "index" || name.starts_with("level_")).map(String::from).collect()
}

fn by_rows(columns: Vec<(Vec<f64>, Words)>, lines: Vec<usize>) -> Block {
    let width = columns.len();
    let (mut values, mut words) = (vec![0.0; lines.len() * width], Words::default());
    for (column, (mut cells, own_words)) in columns.into_iter().enumerate() {
        words.adopt(&own_words.in_order(), &mut cells);
        values[column..].iter_mut().step_by(width).zip(cells).for_each(|(value, cell)| *value = cell);
    }
    Block { values, words: words.in_order(), lines, ..Block::default() }
}
