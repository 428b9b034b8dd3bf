//! Finds the one table in a zip file.

use std::io::BufReader;
use std::path::{Path, PathBuf};

use super::bytes::{Unpacked, spool};
use super::place::Place;
use super::shared_file::SharedFile;
use crate::data::formats::format::has_extension;
use crate::error::{Mistake, list};

pub type Archive = zip::ZipArchive<BufReader<SharedFile>>;

pub fn open(file: &SharedFile, place: &Place) -> Result<Archive, Mistake> {
    place.guard(|| Archive::new(BufReader::new(file.clone())))
}

/// The name of each file, after its index.
pub fn names(archive: &Archive) -> Vec<(usize, String)> {
    let name = |index| Some((index, archive.name_for_index(index)?.ok()?.into_owned()));
    (0..archive.len()).filter_map(name).filter(|(_, name)| !name.ends_with('/')).collect()
}

/// The table's name and a temporary copy of it. The archive has `size` bytes.
pub fn extract_table(
    mut archive: Archive,
    size: u64,
    place: &Place,
) -> Result<(PathBuf, SharedFile), Mistake> {
    let mut files = names(&archive);
    files.retain(|(_, name)| !is_hidden(name));
    if files.iter().any(|(_, name)| !is_documentation(name)) {
        files.retain(|(_, name)| !is_documentation(name));
    }
    let [(index, name)] = &files[..] else {
        let names: Vec<&String> = files.iter().map(|(_, name)| name).collect();
        return Err(match names.len() {
            0 => place.no_rows(),
            _ => Mistake::new(
                format!("{place} holds several files: {}", list(&names)),
                "unpack it, and name the one to read",
            ),
        });
    };
    let table = archive
        .by_index(*index)
        .map_err(|cause| Mistake { remedy: "unpack it first".into(), ..place.damaged(cause) })?;
    Ok((name.into(), spool(Unpacked::new(table, size), place)?))
}

/// macOS adds such files to an archive unasked.
fn is_hidden(name: &str) -> bool {
    name.split('/').any(|part| part == "__MACOSX" || part.starts_with('.') && part != ".")
}

fn is_documentation(name: &str) -> bool {
    let file = name.rsplit('/').next().unwrap_or_default().to_lowercase();
    ["readme", "license", "licence"].iter().any(|start| file.starts_with(start))
        || has_extension(Path::new(name), &["md", "pdf", "html", "names", "doc", "docx"])
}
