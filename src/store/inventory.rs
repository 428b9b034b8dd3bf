//! What runexp wrote in a run's folder, so that a rerun can tell it from what the user did there.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use walkdir::WalkDir;

/// The file that holds the inventory, beside the other facts about a run.
pub const RUN_FILE: &str = "run.json";

/// The digest of each file, by its path in the folder.
pub struct Inventory(BTreeMap<PathBuf, String>);

pub fn file_digest(path: &Path) -> io::Result<String> {
    Ok(blake3::Hasher::new().update_reader(File::open(path)?)?.finalize().to_string())
}

fn value_digest(value: &Value) -> Value {
    blake3::hash(value.to_string().as_bytes()).to_string().into()
}

fn inside(folder: &Path, entry: &walkdir::DirEntry) -> PathBuf {
    entry.path().strip_prefix(folder).expect("a walk stays below its start").into()
}

impl Inventory {
    /// Of a folder that only runexp has written to.
    pub fn of(folder: &Path) -> io::Result<Self> {
        let mut digests = BTreeMap::new();
        for entry in WalkDir::new(folder) {
            let entry = entry?;
            if entry.file_type().is_file() {
                digests.insert(inside(folder, &entry), file_digest(entry.path())?);
            }
        }
        Ok(Self(digests))
    }

    /// The contents of [`RUN_FILE`]: the `facts`, the inventory, and a checksum of both.
    pub fn beside(self, mut facts: Value) -> Value {
        facts["files"] = json!(self.0);
        facts["checksum"] = value_digest(&facts);
        facts
    }

    /// `None` if the folder has none, or its file was edited.
    fn read(folder: &Path) -> Option<Self> {
        let mut facts: Value = serde_json::from_slice(&fs::read(folder.join(RUN_FILE)).ok()?).ok()?;
        let checksum = facts.as_object_mut()?.shift_remove("checksum")?;
        (checksum == value_digest(&facts)).then_some(())?;
        serde_json::from_value(facts["files"].take()).ok().map(Self)
    }
}

/// The files and folders that the user added to the `old` run, as paths within it. Fails, with the
/// reason, if replacing the rest by the `fresh` run would lose anything.
pub(super) fn additions(old: &Path, fresh: &Path) -> Result<Vec<PathBuf>, String> {
    let Some(Inventory(written)) = Inventory::read(old).filter(|_| !old.is_symlink()) else {
        return Err("nothing shows which of its files runexp wrote".into());
    };
    let (mut added, mut entries) =
        (Vec::new(), WalkDir::new(old).min_depth(1).sort_by_file_name().into_iter());
    while let Some(entry) = entries.next() {
        let entry = entry.map_err(|cause| cause.to_string())?;
        let (path, kind) = (inside(old, &entry), entry.file_type());
        let (successor, name) = (fresh.join(&path), path.display());
        match written.get(&path) {
            None if kind.is_file() && path == Path::new(RUN_FILE) => {}
            None if kind.is_dir() && successor.is_dir() => {}
            None if successor.exists() => return Err(format!("its {name} is not runexp's")),
            None if written.keys().all(|file| !file.starts_with(&path)) => {
                if kind.is_dir() {
                    entries.skip_current_dir();
                }
                added.push(path);
            }
            Some(digest) if !kind.is_file() || file_digest(entry.path()).ok().as_ref() != Some(digest) => {
                return Err(format!("its {name} was edited"));
            }
            Some(_) if successor.exists() => {}
            _ => return Err(format!("this run does not write {name}")),
        }
    }
    Ok(added)
}
