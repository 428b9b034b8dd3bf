//! Removes the job cache. Its folder may be shared, as `~/.cache` is, so only runexp's own files go.

use std::fs::{self, DirEntry};
use std::io;
use std::path::{Path, PathBuf};

use super::cache::{self, IGNORE_ALL, IGNORE_FILE};
use super::submissions::{SUBMISSIONS, is_submission, is_submission_file};
use super::{Store, publish};
use crate::error::{Error, Result};

/// What [`Store::clean`] did.
#[derive(Debug, Default)]
pub struct Cleaning {
    /// The size of the files that were removed.
    pub removed_bytes: u64,
    /// What was left alone, since nothing shows that runexp wrote it.
    pub left: Vec<PathBuf>,
    removals: usize,
}

/// A run that is under way may add to a folder, and a rival may remove from it.
fn unless_raced(outcome: io::Result<()>) -> io::Result<()> {
    outcome.or_else(|cause| match cause.kind() {
        io::ErrorKind::NotFound | io::ErrorKind::DirectoryNotEmpty => Ok(()),
        _ => Err(cause),
    })
}

/// A folder's entry. A link is neither a file nor a folder.
struct Item {
    name: String,
    path: PathBuf,
    is_file: bool,
    is_folder: bool,
}

fn items(folder: &Path) -> io::Result<Vec<Item>> {
    let item = |entry: io::Result<DirEntry>| {
        let entry = entry?;
        let (name, kind) = (entry.file_name().to_string_lossy().into_owned(), entry.file_type()?);
        Ok(Item { name, path: entry.path(), is_file: kind.is_file(), is_folder: kind.is_dir() })
    };
    fs::read_dir(folder)?.map(item).collect()
}

/// Whether everything in the cache's folder has a name that runexp gives.
pub(super) fn is_unshared(folder: &Path) -> bool {
    let is_own = |name: &str| {
        [IGNORE_FILE, SUBMISSIONS].contains(&name) || cache::is_entry_name(name) || publish::is_staging(name)
    };
    fs::read_dir(folder)
        .is_ok_and(|entries| entries.flatten().all(|entry| entry.file_name().to_str().is_some_and(is_own)))
}

impl Cleaning {
    fn remove(&mut self, item: &Item) -> io::Result<()> {
        let files =
            walkdir::WalkDir::new(&item.path).into_iter().filter_map(|file| file.ok()?.metadata().ok());
        self.removed_bytes += files.filter(walkdir::Metadata::is_file).map(|file| file.len()).sum::<u64>();
        self.removals += 1;
        unless_raced(if item.is_folder {
            fs::remove_dir_all(&item.path)
        } else {
            fs::remove_file(&item.path)
        })
    }

    /// Removes the items that are runexp's own, and then the folder if it is empty.
    fn sweep(&mut self, folder: &Path, is_own: impl Fn(&Item) -> bool) -> io::Result<()> {
        for item in items(folder)? {
            if is_own(&item) { self.remove(&item)? } else { self.left.push(item.path) }
        }
        unless_raced(fs::remove_dir(folder))
    }

    fn sweep_submissions(&mut self, folder: &Path) -> io::Result<()> {
        for item in items(folder)? {
            if item.is_folder && is_submission(&item.name) {
                unless_raced(self.sweep(&item.path, |file| file.is_file && is_submission_file(&file.name)))?;
            } else {
                self.left.push(item.path);
            }
        }
        unless_raced(fs::remove_dir(folder))
    }

    fn sweep_cache(&mut self, folder: &Path) -> io::Result<()> {
        let ignore_file = folder.join(IGNORE_FILE);
        let is_ignored =
            !ignore_file.is_symlink() && fs::read(&ignore_file).is_ok_and(|text| text == IGNORE_ALL);
        let is_exclusive = is_ignored && is_unshared(folder);
        for item in items(folder)? {
            let is_empty_folder = || item.is_folder && items(&item.path).is_ok_and(|inner| inner.is_empty());
            match item.name.as_str() {
                _ if !is_exclusive && is_empty_folder() => self.left.push(item.path),
                IGNORE_FILE if is_ignored => {}
                SUBMISSIONS if item.is_folder => unless_raced(self.sweep_submissions(&item.path))?,
                name if item.is_folder && publish::is_staging(name) => unless_raced(
                    self.sweep(&item.path, |run| run.is_folder && publish::is_staged_run(&run.name)),
                )?,
                name if item.is_file
                    && cache::is_entry_name(name)
                    && cache::is_entry(&item.path, is_exclusive) =>
                {
                    self.remove(&item)?
                }
                _ => self.left.push(item.path),
            }
        }
        // Beside other files, the ignore file may be the user's, or be what keeps them out of git.
        if self.left.is_empty() && self.removals > 0 {
            unless_raced(if is_ignored { fs::remove_file(ignore_file) } else { Ok(()) })?;
            unless_raced(fs::remove_dir(folder))?;
        }
        Ok(())
    }
}

impl Store {
    /// Removes the cached jobs and the Slurm logs. It follows no link.
    pub fn clean(&self) -> Result<Cleaning> {
        let (folder, mut cleaning) = (self.cache_folder(), Cleaning::default());
        match folder.symlink_metadata() {
            Ok(found) if found.is_dir() => {
                let _lock = self.lock()?;
                unless_raced(cleaning.sweep_cache(&folder))
                    .map_err(|cause| Error::unwritable(&folder, cause))?;
            }
            Ok(_) => cleaning.left.push(folder),
            Err(_) => {}
        }
        cleaning.left.sort();
        Ok(cleaning)
    }
}
