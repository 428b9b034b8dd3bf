//! Reads Parquet column by column, a slice of a row group at a time.

mod decode;
mod shared_file;

use std::fs::File;

use parquet::file::reader::{FileReader, SerializedFileReader};
use rayon::prelude::*;

use self::decode::Decoder;
use self::shared_file::SharedFile;
use super::block::{Block, Words};
use super::header::{Header, Outline};
use super::limits::check_rows;
use super::place::Place;
use crate::error::{Mistake, excerpt};

const BLOCK_CELLS: usize = 1 << 17;

pub struct Parquet {
    pub outline: Outline,
    file: SerializedFileReader<SharedFile>,
    /// Each top-level field's first leaf column.
    leaves: Vec<usize>,
}

impl Parquet {
    pub fn open(file: File, size: u64, place: Place) -> Result<Self, Mistake> {
        let file = place.guard(|| SerializedFileReader::new(SharedFile::new(file, size)))?;
        let schema = file.metadata().file_metadata().schema_descr();
        let mut leaves: Vec<usize> = (0..schema.num_columns()).collect();
        leaves.dedup_by_key(|leaf| schema.get_column_root_idx(*leaf));
        let names = leaves.iter().map(|&leaf| schema.get_column_root(leaf).name().trim().to_owned());
        let mut header = Header::new(names.collect(), |_| false);
        for (index, &leaf) in leaves.iter().enumerate() {
            header.incidental[index] |= header.names[index].starts_with("__index_level_");
            if schema.get_column_root(leaf).is_group() || schema.column(leaf).max_rep_level() > 0 {
                header.nested.push(index);
            }
        }
        let groups = file.metadata().row_groups().iter();
        let rows = groups.fold(0, |rows: usize, group| rows.saturating_add(group.num_rows() as usize));
        check_rows(&place, rows)?;
        Ok(Self { outline: Outline { place, header, rows }, file, leaves })
    }

    pub fn read<T: Send>(
        self,
        wanted: &[usize],
        map: impl Fn(Block) -> Result<T, Mistake> + Sync,
        mut sink: impl FnMut(T) -> Result<(), Mistake> + Send,
    ) -> Result<(), Mistake> {
        let Outline { place, header, .. } = &self.outline;
        if let Some(&index) = header.nested.iter().find(|index| wanted.contains(index)) {
            return Err(Mistake::new(
                format!("in {place}, `{}` holds lists or records", excerpt(&header.names[index])),
                "spread it over plain columns, or list it in `drop`",
            ));
        }
        let mut groups = 0..self.file.num_row_groups();
        let (mut decoders, mut left, mut row) = (Vec::new(), 0, 1);
        let mut fetch = || {
            while left == 0 {
                let Some(group) = groups.next() else { return Ok(None) };
                let group = place.guard(|| self.file.get_row_group(group))?;
                let decoder = |&index: &usize| Decoder::new(&*group, self.leaves[index]);
                decoders = place.guard(|| wanted.iter().map(decoder).collect::<Result<Vec<_>, _>>())?;
                left = group.metadata().num_rows() as usize;
            }
            let count = left.min((BLOCK_CELLS / wanted.len().max(1)).max(32));
            let columns = decoders.par_iter_mut().map(|decoder| place.guard(|| decoder.next(count)));
            let columns = columns.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>, _>>()?;
            (left, row) = (left - count, row + count);
            Ok(Some((columns, row - count..row)))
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

fn by_rows(columns: Vec<(Vec<f64>, Words)>, lines: Vec<usize>) -> Block {
    let width = columns.len();
    let (mut values, mut words) = (vec![0.0; lines.len() * width], Words::default());
    for (column, (mut cells, own_words)) in columns.into_iter().enumerate() {
        words.adopt(&own_words.in_order(), &mut cells);
        values[column..].iter_mut().step_by(width).zip(cells).for_each(|(value, cell)| *value = cell);
    }
    Block { values, words: words.in_order(), lines }
}
