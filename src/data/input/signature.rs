//! Tells a format by its first bytes.

use super::place::Place;
use crate::error::Mistake;

pub enum Signature {
    Parquet,
    /// A workbook, or an archive of a table.
    Zip,
    Xls,
    Text,
}

impl Signature {
    /// Fails for a format that is known, but not read.
    pub fn of(start: &[u8], place: &Place) -> Result<Self, Mistake> {
        let convert = |function: &str| {
            format!("save it as Parquet or CSV, as with pandas: {function}.to_parquet(\"table.parquet\")")
        };
        let (what, remedy) = match start {
            [] => ("empty, with no header", "check that it was saved in full".into()),
            [b'P', b'A', b'R', b'1', 0x15, ..] => return Ok(Self::Parquet),
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => return Ok(Self::Zip),
            [0xd0, 0xcf, 0x11, 0xe0, ..] => return Ok(Self::Xls),
            _ if is_feather(start) => ("a Feather (Arrow) file", convert("read_feather(FILE)")),
            _ if is_stata(start) => ("a Stata file", convert("read_stata(FILE)")),
            _ if is_json(start) => ("JSON", convert("read_json(FILE)") + "; JSON Lines needs lines=True"),
            _ if start.get(257..262) == Some(b"ustar") && start.contains(&0) => {
                ("a tar archive", "unpack it first".into())
            }
            _ => return Ok(Self::Text),
        };
        Err(Mistake::new(format!("{place} is {what}"), remedy))
    }
}

fn is_feather(start: &[u8]) -> bool {
    [&b"ARROW1\0"[..], b"FEA1\0", &[0xff; 4]].iter().any(|magic| start.starts_with(magic))
}

/// Before release 13, the file starts with its version and its byte order.
fn is_stata(start: &[u8]) -> bool {
    start.starts_with(b"<stata_dta>") || matches!(start, [104..=115, 1 | 2, 1, 0, ..])
}

/// A header may start with a bracket too, as in `[mm],[kg]`.
fn is_json(start: &[u8]) -> bool {
    let text = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start);
    let mut marks = text.iter().filter(|byte| !byte.is_ascii_whitespace());
    matches!((marks.next(), marks.next()), (Some(b'{'), Some(b'"')) | (Some(b'['), Some(b'{' | b'[' | b'"')))
}
