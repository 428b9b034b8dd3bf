//! Opens a file of any format, which its first bytes tell.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;

use super::block::Block;
use super::header::Header;
use super::limits::{Allowance, check_columns};
use super::parquet::Parquet;
use super::place::Place;
use super::text::{Delimited, Libsvm, TextFile};
use super::workbook::Worksheet;
use crate::error::Mistake;

/// What a spec says about a file that would otherwise be ambiguous.
#[derive(Clone, Debug, Default)]
pub struct Format {
    pub delimiter: Option<u8>,
    pub decimal: Option<u8>,
    pub skip_rows: Option<usize>,
    pub encoding: Option<&'static encoding_rs::Encoding>,
    pub sheet: Option<String>,
}

impl Format {
    fn allow_only(&self, allowed: &[&str], place: &Place, kind: &str) -> Result<(), Mistake> {
        let keys = [
            ("delimiter", self.delimiter.is_some()),
            ("decimal", self.decimal.is_some()),
            ("skip_rows", self.skip_rows.is_some()),
            ("encoding", self.encoding.is_some()),
            ("sheet", self.sheet.is_some()),
        ];
        let idle = keys.into_iter().find(|(key, is_given)| *is_given && !allowed.contains(key));
        idle.map_or(Ok(()), |(key, _)| Err(place.idle_key(key, kind)))
    }
}

/// Whether a file's name, with or without `.gz`, ends in one of the `extensions`.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.trim_end_matches(".gz")
        .rsplit_once('.')
        .is_some_and(|(_, extension)| extensions.contains(&extension))
}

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
    let mut file = File::open(path).map_err(|cause| place.unopened(cause))?;
    let size = file.metadata().map_err(|cause| place.unopened(cause))?.len();
    let mut start = Vec::new();
    file.by_ref().take(5).read_to_end(&mut start).map_err(|cause| place.unopened(cause))?;
    let unsupported = |what: &str, remedy: &str| Err(Mistake::new(format!("{place} is {what}"), remedy));
    let rows = match start[..] {
        [] => return unsupported("empty, with no header", "check that it was saved in full"),
        [b'P', b'A', b'R', b'1', 0x15] => {
            format.allow_only(&[], &place, "a Parquet file")?;
            Rows::Parquet(Parquet::open(file, size, place.by_rows())?)
        }
        [b'P', b'K', 3, 4, ..] => {
            format.allow_only(&["sheet", "skip_rows"], &place, "a workbook")?;
            Rows::Worksheet(Box::new(Worksheet::open(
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
            Rows::Delimited(Delimited::open(text, format, anchor)?)
        }
    };
    let reader = Reader { rows };
    check_columns(&place, reader.header().names.len())?;
    Ok(Opened::Table(reader))
}

enum Rows {
    Delimited(Delimited),
    Parquet(Parquet),
    Worksheet(Box<Worksheet>),
}

/// A file with named columns, read up to its header.
pub struct Reader {
    rows: Rows,
}

/// What is known of a table before its rows are read.
pub struct Outline {
    pub place: Place,
    pub header: Header,
    /// An estimate.
    pub rows: usize,
}

impl Reader {
    pub fn outline(&self) -> &Outline {
        match &self.rows {
            Rows::Delimited(file) => &file.outline,
            Rows::Parquet(file) => &file.outline,
            Rows::Worksheet(file) => &file.outline,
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
        match self.rows {
            Rows::Delimited(file) => file.read(wanted, map, sink),
            Rows::Parquet(file) => file.read(wanted, map, sink),
            Rows::Worksheet(file) => file.read(wanted, map, sink),
        }
    }
}
