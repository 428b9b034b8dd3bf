//! Stored JSON: versioned, and laid out one row to a line so that git shows what moved.

use std::io::{self, Write};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::ser::Formatter;

use crate::error::{Error, Result};

/// Of every stored JSON file. It rises when an older release could no longer read them right.
pub const FORMAT_VERSION: u32 = 2;

pub fn read<T: DeserializeOwned>(path: &Path, remedy: &str) -> Result<T> {
    #[derive(Deserialize)]
    struct Versioned {
        format_version: u64,
    }
    let bytes =
        std::fs::read(path).map_err(|cause| Error::unreadable(path, format!("{cause}\nhelp: {remedy}")))?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let damaged =
        |cause: serde_json::Error| Error::unreadable(path, format!("it is damaged: {cause}\nhelp: {remedy}"));
    let version = serde_json::from_str::<Versioned>(&text).map_err(damaged)?.format_version;
    if version > FORMAT_VERSION.into() {
        let cause = format!(
            "a newer release wrote it (format_version {version}; this release reads up to {FORMAT_VERSION})\nhelp: upgrade runexp"
        );
        return Err(Error::unreadable(path, cause));
    }
    serde_json::from_str(&text).map_err(damaged)
}

pub fn write(mut out: impl Write, value: &impl Serialize) -> io::Result<()> {
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut out, RowPerLine::default()))?;
    out.write_all(b"\n")?;
    out.flush()
}

/// Breaks lines in the outer two levels only.
#[derive(Default)]
struct RowPerLine {
    depth: usize,
    has_items: bool,
}

impl RowPerLine {
    fn open<W: ?Sized + Write>(&mut self, out: &mut W, bracket: &[u8]) -> io::Result<()> {
        (self.depth, self.has_items) = (self.depth + 1, false);
        out.write_all(bracket)
    }

    fn item<W: ?Sized + Write>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.has_items = true;
        let separator: &[u8] = match self.depth {
            1 => b",\n ",
            2 => b",\n  ",
            _ => b",",
        };
        out.write_all(&separator[usize::from(first)..])
    }

    fn close<W: ?Sized + Write>(&mut self, out: &mut W, bracket: &[u8]) -> io::Result<()> {
        if std::mem::replace(&mut self.has_items, true) && self.depth <= 2 {
            out.write_all(&b"\n "[..self.depth])?;
        }
        self.depth -= 1;
        out.write_all(bracket)
    }
}

impl Formatter for RowPerLine {
    fn begin_array<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, b"[")
    }

    fn begin_object<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, b"{")
    }

    fn begin_array_value<W: ?Sized + Write>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.item(out, first)
    }

    fn begin_object_key<W: ?Sized + Write>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.item(out, first)
    }

    fn end_array<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, b"]")
    }

    fn end_object<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, b"}")
    }
}
