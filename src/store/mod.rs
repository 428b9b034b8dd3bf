//! The results folder: runs, baselines and the job cache. Whatever it shows is whole.

mod cache;
mod clean;
mod inventory;
mod publish;
mod runs;
pub(crate) mod submissions;

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

pub use self::cache::{Cache, Key};
pub use self::clean::Cleaning;
pub(crate) use self::inventory::{Inventory, RUN_FILE, file_digest};
pub use self::runs::StoredRun;
use crate::error::{Error, Result};

/// A results folder. Several processes may use one at the same time.
pub struct Store {
    root: PathBuf,
}

/// With ordinary permissions, since results folders are often shared.
fn temporary_file(folder: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o666)).tempfile_in(folder)
}

impl Store {
    /// Nothing is created until something is written.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    /// The results folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    fn cache_folder(&self) -> PathBuf {
        self.root.join(".cache")
    }

    /// The job cache in this folder.
    pub fn cache(&self) -> Cache {
        Cache::new(self.cache_folder())
    }

    /// Where a run is, or would be.
    pub fn run_folder(&self, name: &str, hash: &str) -> PathBuf {
        self.root.join(name).join(hash)
    }

    /// Fails early, before any work, if the folder cannot be made.
    pub fn prepare(&self) -> Result<()> {
        fs::create_dir_all(&self.root).map_err(|cause| Error::unwritable(&self.root, cause))
    }

    /// Held while the folder's layout changes. The system releases it if the process dies.
    /// `None` on the cluster file systems that have no locks; renames keep results whole there too.
    fn lock(&self) -> Result<Option<File>> {
        self.prepare()?;
        let folder = File::open(&self.root).map_err(|cause| Error::unwritable(&self.root, cause))?;
        let locked =
            folder.lock().inspect_err(|cause| tracing::debug!("cannot lock {:?}: {cause}", self.root));
        Ok(locked.ok().map(|()| folder))
    }

    /// Where an experiment's baseline is, or would be.
    pub fn baseline_path(&self, name: &str) -> PathBuf {
        self.root.join(name).join("baseline.json")
    }

    /// Replaces the baseline in one step, once the new one is safely on disk.
    pub(crate) fn write_baseline(&self, name: &str, bytes: &[u8]) -> Result<PathBuf> {
        let path = self.baseline_path(name);
        let write = || {
            fs::create_dir_all(self.root.join(name))?;
            let mut file = temporary_file(&self.root.join(name))?;
            file.write_all(bytes)?;
            file.as_file().sync_all()?;
            file.persist(&path).map(drop).map_err(io::Error::from)
        };
        write().map_err(|cause| Error::unwritable(&path, cause))?;
        Ok(path)
    }
}
