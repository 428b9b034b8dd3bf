//! How large a data file may be.

use std::io;

use indicatif::HumanBytes;

use super::place::Place;
use crate::error::Mistake;

pub const MOST_ROWS: usize = 1_000_000_000;
pub const MOST_COLUMNS: usize = 10_000_000;
/// Ten times the height of a worksheet, whose empty rows some programs export.
pub const MOST_BLANK_LINES: usize = 10_000_000;
/// Only a table of nearly all zeros comes close. A row repeated without end goes beyond.
const MOST_EXPANSION: u64 = 100;

/// The bytes that a file's rows may take.
#[derive(Clone, Copy)]
pub struct Allowance(pub usize);

impl Allowance {
    /// `bytes` are certainly needed, and `expected` probably, for the whole file.
    pub fn check(self, place: &Place, rows: usize, bytes: usize, expected: usize) -> Result<(), Mistake> {
        check_rows(place, rows)?;
        // An estimate from the first rows can be off, but hardly by this much.
        if bytes <= self.0 && expected / 2 <= self.0 {
            return Ok(());
        }
        let (needed, limit) = (HumanBytes(bytes.max(expected) as u64), HumanBytes(self.0 as u64));
        let about = if expected >= bytes { "about" } else { "at least" };
        Err(Mistake::shortage(
            format!("{place} needs {about} {needed} of memory, and the limit is {limit}"),
            "raise --memory, or use fewer rows or columns",
        ))
    }
}

/// What is small does no harm, however far it has expanded.
pub fn most_unpacked(packed: u64) -> u64 {
    packed.saturating_mul(MOST_EXPANSION).max(64 << 20)
}

pub fn overexpanded() -> io::Error {
    let message = format!("it expands more than {MOST_EXPANSION} times, which is the limit");
    io::Error::new(io::ErrorKind::FileTooLarge, message)
}

pub fn out_of_memory(place: &Place) -> Mistake {
    Mistake::shortage(format!("{place} does not fit in memory"), "use fewer rows or columns")
}

pub fn check_rows(place: &Place, rows: usize) -> Result<(), Mistake> {
    if rows > MOST_ROWS {
        return Err(Mistake::new(format!("{place} has more than {MOST_ROWS} rows"), "use a sample of them"));
    }
    Ok(())
}

pub fn check_columns(place: &Place, columns: usize) -> Result<(), Mistake> {
    match columns > MOST_COLUMNS {
        true => {
            Err(Mistake::new(format!("{place} has more than {MOST_COLUMNS} columns"), "use fewer of them"))
        }
        false => Ok(()),
    }
}
