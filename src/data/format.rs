//! What a file's name and the spec's keys say about how to read it.

use std::path::Path;

use super::place::Place;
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
    pub(super) fn allow_only(&self, allowed: &[&str], place: &Place, kind: &str) -> Result<(), Mistake> {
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
