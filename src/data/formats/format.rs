//! What a file's name and the spec's keys say about how to read it.

use std::ops::Range;
use std::path::Path;

use crate::data::input::place::Place;
use crate::error::Mistake;

/// What a spec says about a file that would otherwise be ambiguous.
#[derive(Clone, Debug, Default)]
pub struct Format {
    pub delimiter: Option<u8>,
    pub decimal: Option<u8>,
    pub header: Option<bool>,
    pub skip_rows: Option<usize>,
    pub encoding: Option<&'static encoding_rs::Encoding>,
    pub sheet: Option<String>,
}

impl Format {
    pub fn has_header(&self) -> bool {
        self.header != Some(false)
    }

    /// Which of a file's first `rows` could be the table's first. Titles are skipped only above a header.
    pub fn first_row_choices(&self, rows: usize) -> Range<usize> {
        0..if self.skip_rows.is_none() && self.has_header() { rows } else { rows.min(1) }
    }

    pub fn allow_only(&self, allowed: &[&str], place: &Place, kind: &str) -> Result<(), Mistake> {
        let keys = [
            ("delimiter", self.delimiter.is_some()),
            ("decimal", self.decimal.is_some()),
            ("header", self.header.is_some()),
            ("skip_rows", self.skip_rows.is_some()),
            ("encoding", self.encoding.is_some()),
            ("sheet", self.sheet.is_some()),
        ];
        let idle = keys.into_iter().find(|(key, is_given)| *is_given && !allowed.contains(key));
        idle.map_or(Ok(()), |(key, _)| Err(place.idle_key(key, kind)))
    }
}

/// A file's name without the ending that says how it is packed.
pub fn without_packing(name: &str) -> &str {
    [".gz", ".bz2", ".xz", ".zst", ".zip"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name)
}

/// Whether a file's name, packed or not, ends in one of the `extensions`.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    without_packing(&name).rsplit_once('.').is_some_and(|(_, extension)| extensions.contains(&extension))
}
