//! Lists the parts of a table that Spark, Dask or Arrow wrote as a folder.

use std::fs::File;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use walkdir::WalkDir;

use super::part::Part;
use crate::data::input::bytes::Input;
use crate::data::input::place::Place;
use crate::data::input::shared_file::SharedFile;
use crate::error::Mistake;

pub struct Listed {
    path: PathBuf,
    /// The columns that its `key=value` folders stand for.
    pub keys: Vec<(String, String)>,
}

impl Listed {
    pub fn open(&self) -> Result<Part, Mistake> {
        let place = Place::new(&self.path).by_rows();
        let file = SharedFile::new(File::open(&self.path).map_err(|cause| place.unopened(cause))?);
        if !Input::of_file(file.clone(), &place)?.start.starts_with(b"PAR1") {
            let message = format!("{place} is not a Parquet file, as all in a folder must be");
            return Err(Mistake::new(message, "name a single file, or move this one out of the folder"));
        }
        Part::open(file, place)
    }
}

/// In the order of their names, with `part-2` before `part-10`. There is at least one.
pub fn list(folder: &Path, place: &Place) -> Result<Vec<Listed>, Mistake> {
    if folder.join("_delta_log").exists() {
        let message = format!("{place} is a Delta table, whose files may hold deleted rows");
        return Err(Mistake::new(message, "export it as Parquet"));
    }
    // Writers keep their checksums and their marks of success under such names.
    let is_data = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0
            || !name.starts_with(['.', '_'])
            || entry.file_type().is_dir() && name.contains('=')
    };
    let mut parts = Vec::new();
    for entry in WalkDir::new(folder).follow_links(true).into_iter().filter_entry(is_data) {
        let entry = entry.map_err(|cause| place.unopened(cause))?;
        if entry.file_type().is_file() {
            let folders = entry.path().strip_prefix(folder).ok().and_then(Path::parent).into_iter().flatten();
            let keys = folders.filter_map(|name| key_and_value(&name.to_string_lossy())).collect();
            parts.push(Listed { path: entry.into_path(), keys });
        }
    }
    if parts.is_empty() {
        return Err(Mistake::new(format!("{place} is a folder without Parquet files"), "name a file"));
    }
    parts.sort_by_cached_key(|part| (with_padded_numbers(&part.path), part.path.clone()));
    Ok(parts)
}

fn key_and_value(folder: &str) -> Option<(String, String)> {
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let (key, value) = folder.split_once('=')?;
    Some((decoded(key), if value == "__HIVE_DEFAULT_PARTITION__" { String::new() } else { decoded(value) }))
}

fn with_padded_numbers(path: &Path) -> Vec<u8> {
    let runs = path.as_os_str().as_encoded_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let padding = |run: &[u8]| if run[0].is_ascii_digit() { 20usize.saturating_sub(run.len()) } else { 0 };
    runs.flat_map(|run| std::iter::repeat_n(b'0', padding(run)).chain(run.iter().copied())).collect()
}
