//! Opens a file of any format, which its first bytes tell.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;

use super::block::Block;
use super::format::{Format, has_extension};
use super::header::{Header, Outline};
use super::limits::{Allowance, check_columns};
use super::parquet::Parquet;
use super::place::Place;
use super::text::{Delimited, Libsvm, TextFile};
use super::workbook::Worksheet;
use crate::error::Mistake;

pub enum Opened {
    Table(Reader),
    Libsvm(Libsvm),
}

/// The header of a text file or a worksheet is the first row that holds `anchor`, a column's name.
pub fn open(
    path: &Path,
    format: &Format,
    anchor: Option<&str>,
    allowance: Allowance,
) -> Result<Opened, Mistake> {
    let place = Place::new(path);
    let unsupported = |what: &str, remedy: &str| Err(Mistake::new(format!("{place} is {what}"), remedy));
    if path.is_dir() {
        return unsupported("a folder", "name a file; if the table is in parts, save it as one");
    }
    let mut file = File::open(path).map_err(|cause| place.unopened(cause))?;
    let size = file.metadata().map_err(|cause| place.unopened(cause))?.len();
    let mut start = Vec::new();
    file.by_ref().take(5).read_to_end(&mut start).map_err(|cause| place.unopened(cause))?;
    let reader = match start[..] {
        [] => return unsupported("empty, with no header", "check that it was saved in full"),
        [b'P', b'A', b'R', b'1', 0x15] => {
            format.allow_only(&[], &place, "a Parquet file")?;
            Reader::Parquet(Parquet::open(file, size, place.by_rows())?)
        }
        [b'P', b'K', 3, 4, ..] => {
            format.allow_only(&["sheet", "skip_rows"], &place, "a workbook")?;
            Reader::Worksheet(Box::new(Worksheet::open(
                file,
                size,
                place.by_rows(),
                format,
                anchor,
                allowance,
            )?))
        }
        [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            return unsupported(
                "an old or encrypted Excel file",
                "save it as xlsx or CSV, without a password",
            );
        }
        [b'B', b'Z', b'h', _, b'1'] | [0xfd, b'7', b'z', ..] | [0x28, 0xb5, 0x2f, 0xfd, ..] => {
            return unsupported("compressed, but not with gzip", "unpack it first");
        }
        _ => {
            let is_gzip = start.starts_with(&[0x1f, 0x8b]);
            let text = TextFile::open(Cursor::new(start).chain(file), size, is_gzip, format, place.clone())?;
            if has_extension(path, &["libsvm", "svm", "svmlight"]) || Libsvm::resembles(text.start()) {
                format.allow_only(&["encoding"], &place, Libsvm::KIND)?;
                return Ok(Opened::Libsvm(Libsvm::new(text)));
            }
            format.allow_only(&["delimiter", "decimal", "skip_rows", "encoding"], &place, "a text file")?;
            Reader::Delimited(Delimited::open(text, format, anchor)?)
        }
    };
    check_columns(&place, reader.header().names.len())?;
    Ok(Opened::Table(reader))
}

/// A file with named columns, read up to its header.
pub enum Reader {
    Delimited(Delimited),
    Parquet(Parquet),
    Worksheet(Box<Worksheet>),
}

impl Reader {
    pub fn outline(&self) -> &Outline {
        match self {
            Self::Delimited(file) => &file.outline,
            Self::Parquet(file) => &file.outline,
            Self::Worksheet(file) => &file.outline,
        }
    }

    pub fn header(&self) -> &Header {
        &self.outline().header
    }

    /// Reads the `wanted` places of the header. `map` may run in parallel on the blocks, and `sink`
    /// gets the results in order.
    pub fn read<T: Send>(
        self,
        wanted: &[usize],
        map: impl Fn(Block) -> Result<T, Mistake> + Sync,
        sink: impl FnMut(T) -> Result<(), Mistake> + Send,
    ) -> Result<(), Mistake> {
        match self {
            Self::Delimited(file) => file.read(wanted, map, sink),
            Self::Parquet(file) => file.read(wanted, map, sink),
            Self::Worksheet(file) => file.read(wanted, map, sink),
        }
    }
}
