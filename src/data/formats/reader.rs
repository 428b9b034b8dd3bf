//! Opens a file of any format, which its first bytes tell.

use std::path::Path;

use super::block::{Block, Wanted};
use super::format::{Format, has_extension};
use super::header::{Header, Outline};
use super::parquet::Parquet;
use super::text::{Arff, Delimited, Libsvm, TextFile};
use super::workbook::{Book, Worksheet};
use crate::data::input::archive;
use crate::data::input::bytes::{Input, Passes, STDIN};
use crate::data::input::limits::{Allowance, check_columns};
use crate::data::input::place::Place;
use crate::data::input::signature::Signature;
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
    open_for(Passes::Several, path, format, anchor, allowance)
}

pub fn open_for(
    passes: Passes,
    path: &Path,
    format: &Format,
    anchor: Option<&str>,
    allowance: Allowance,
) -> Result<Opened, Mistake> {
    let place = Place::new(path);
    let opened = if path != Path::new(STDIN) && path.is_dir() {
        format.allow_only(&[], &place, "a folder of Parquet files")?;
        Opened::Table(Reader::Parquet(Parquet::open_folder(path, place.by_rows())?.into()))
    } else {
        Opening { format, anchor, allowance, place: &place }.any(
            Input::open(path, passes, &place)?,
            path,
            None,
        )?
    };
    if let Opened::Table(reader) = &opened {
        check_columns(&place, reader.header().names.len())?;
    }
    Ok(opened)
}

struct Opening<'a> {
    format: &'a Format,
    anchor: Option<&'a str>,
    allowance: Allowance,
    place: &'a Place,
}

impl Opening<'_> {
    /// `archive_size` is that of the zip file that `input` came out of.
    fn any(&self, input: Input, name: &Path, archive_size: Option<u64>) -> Result<Opened, Mistake> {
        let &Self { format, allowance, place, .. } = self;
        // Each layer could expand as far as the limit allows.
        let packed_twice = || Err(Mistake::new(format!("{place} is packed twice"), "unpack it first"));
        match Signature::of(&input.start, place)? {
            _ if input.is_compressed && archive_size.is_some() => packed_twice(),
            Signature::Text => self.text(input, name),
            Signature::Parquet => {
                format.allow_only(&[], place, "a Parquet file")?;
                Ok(Opened::Table(Reader::Parquet(
                    Parquet::open(input.into_file(place)?, place.by_rows())?.into(),
                )))
            }
            Signature::Xls => self.worksheet(Book::open_xls(input.into_file(place)?, place, allowance)?),
            Signature::Zip if input.is_compressed => packed_twice(),
            Signature::Zip => {
                let file = input.into_file(place)?;
                let (mut archive, size) = (archive::open(&file, place)?, archive_size.unwrap_or(file.size()));
                match Book::open_zipped(file, &mut archive, size, place, allowance)? {
                    Some(book) => self.worksheet(book),
                    None if archive_size.is_some() => packed_twice(),
                    None => {
                        let (name, table) = archive::extract_table(archive, size, place)?;
                        self.any(Input::of_file(table, place)?, &name, Some(size))
                    }
                }
            }
        }
    }

    fn worksheet(&self, book: Book) -> Result<Opened, Mistake> {
        self.format.allow_only(&["sheet", "header", "skip_rows", "decimal"], self.place, "a workbook")?;
        let sheet = Worksheet::open(book, self.place.by_rows(), self.format, self.anchor)?;
        Ok(Opened::Table(Reader::Worksheet(Box::new(sheet))))
    }

    fn text(&self, input: Input, name: &Path) -> Result<Opened, Mistake> {
        let &Self { format, place, .. } = self;
        let text = TextFile::open(input, format.encoding, place.clone())?;
        if has_extension(name, &["libsvm", "svm", "svmlight"]) || Libsvm::resembles(text.start()) {
            format.allow_only(&["encoding"], place, Libsvm::KIND)?;
            return Ok(Opened::Libsvm(Libsvm::new(text)));
        }
        if Arff::resembles(text.start()) {
            format.allow_only(&["encoding"], place, "an ARFF file")?;
            return Ok(Opened::Table(Reader::Arff(Arff::open(text)?.into())));
        }
        format.allow_only(
            &["delimiter", "decimal", "header", "skip_rows", "encoding"],
            place,
            "a text file",
        )?;
        Ok(Opened::Table(Reader::Delimited(Delimited::open(text, format, self.anchor)?.into())))
    }
}

/// A file with named columns, read up to its header.
pub enum Reader {
    Delimited(Box<Delimited>),
    Arff(Box<Arff>),
    Parquet(Box<Parquet>),
    Worksheet(Box<Worksheet>),
}

impl Reader {
    pub fn outline(&self) -> &Outline {
        match self {
            Self::Delimited(file) => &file.outline,
            Self::Arff(file) => &file.outline,
            Self::Parquet(file) => &file.outline,
            Self::Worksheet(file) => &file.outline,
        }
    }

    pub fn header(&self) -> &Header {
        &self.outline().header
    }

    /// `map` may run in parallel on the blocks, and `sink` gets the results in order.
    pub fn read<T: Send>(
        &mut self,
        wanted: &[Wanted],
        map: impl Fn(Block) -> Result<T, Mistake> + Sync,
        sink: impl FnMut(T) -> Result<(), Mistake> + Send,
    ) -> Result<(), Mistake> {
        match self {
            Self::Delimited(file) => file.read(wanted, map, sink),
            Self::Arff(file) => file.read(wanted, map, sink),
            Self::Parquet(file) => file.read(wanted, map, sink),
            Self::Worksheet(file) => file.read(wanted, map, sink),
        }
    }
}
