//! Finds the specs that a command line names.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::error::{Error, Result};

/// The file itself, or every spec below a folder in name order. Hidden folders, stored runs and
/// other tools' TOML files are passed over.
pub fn find_specs(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let is_wanted =
        |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    let mut specs = Vec::new();
    for entry in WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_wanted) {
        let file = entry.map_err(|cause| Error::unreadable(path, cause))?.into_path();
        if file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
            && file.is_file()
            && is_spec(&file)
        {
            specs.push(file);
        }
    }
    if specs.is_empty() {
        return Err(Error::Input(format!(
            "there is no spec below {}\nhelp: a spec is a .toml file with [[dataset]] and [[model]] tables",
            path.display()
        )));
    }
    Ok(specs)
}

/// A file that cannot be read counts as a spec, so that its fault is reported and not skipped.
fn is_spec(file: &Path) -> bool {
    if file.ends_with("Cargo.toml")
        || (file.ends_with("spec.toml") && file.with_file_name("report.json").exists())
    {
        return false;
    }
    let table = std::fs::read_to_string(file).ok().and_then(|text| text.parse::<toml::Table>().ok());
    table.is_none_or(|table| {
        table.keys().any(|key| {
            ["dataset", "model", "cv", "metrics"].iter().any(|known| key.to_lowercase().starts_with(known))
        })
    })
}
