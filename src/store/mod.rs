//! The results folder: runs, baselines and the job cache. Whatever it shows is whole.

mod cache;
mod runs;

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, RenameFlags, renameat_with};
use tempfile::NamedTempFile;

pub use self::cache::{Cache, Key};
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

fn remove_if_present(folder: &Path) -> io::Result<()> {
    fs::remove_dir_all(folder)
        .or_else(|cause| if cause.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(cause) })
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

    /// A place for the logs of jobs that are submitted now. It goes when the cache does.
    pub(crate) fn new_submission_folder(&self) -> PathBuf {
        let time = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%.6f");
        self.cache_folder().join("slurm").join(format!("{time}-{}", std::process::id()))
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

    /// Removes the job cache, and returns how many bytes it held.
    pub fn clean(&self) -> Result<u64> {
        let folder = self.cache_folder();
        if !folder.exists() {
            return Ok(0);
        }
        let _lock = self.lock()?;
        let files =
            walkdir::WalkDir::new(&folder).into_iter().filter_map(|entry| entry.ok()?.metadata().ok());
        let bytes = files.filter(walkdir::Metadata::is_file).map(|file| file.len()).sum();
        match remove_if_present(&folder) {
            // A run that is under way has added to it since.
            Err(cause) if cause.kind() != io::ErrorKind::DirectoryNotEmpty => {
                Err(Error::unwritable(&folder, cause))
            }
            _ => Ok(bytes),
        }
    }

    /// Has `write` fill a hidden folder, then shows that as `<name>/<hash>` in one step. An
    /// earlier folder there is dropped if `supersedes` it, and otherwise kept as `<hash>.N`.
    pub(crate) fn publish(
        &self,
        name: &str,
        hash: &str,
        write: impl FnOnce(&Path) -> io::Result<()>,
        supersedes: impl FnOnce(&Path, &Path) -> bool,
    ) -> Result<PathBuf> {
        let lock = self.lock()?;
        // A cluster's lock may bind only this host, or be missing, and rivals must not sweep this away.
        let process = if lock.is_some() { 0 } else { std::process::id() };
        let staging = format!("staging-{}-{process}", gethostname::gethostname().to_string_lossy());
        let (staging, target) = (self.cache_folder().join(staging), self.run_folder(name, hash));
        let outcome = (|| {
            // Only a process that died can have left anything here.
            remove_if_present(&staging)?;
            fs::create_dir_all(&staging)?;
            let fresh = tempfile::Builder::new()
                .permissions(fs::Permissions::from_mode(0o777))
                .tempdir_in(&staging)?
                .keep();
            write(&fresh)?;
            fs::create_dir_all(self.root.join(name))?;
            if target.exists() {
                let aside = if !supersedes(&fresh, &target) {
                    (1..)
                        .map(|number| target.with_extension(number.to_string()))
                        .find(|kept| !kept.exists())
                        .unwrap_or_default()
                } else if renameat_with(CWD, &fresh, CWD, &target, RenameFlags::EXCHANGE).is_ok() {
                    return Ok(());
                } else {
                    // NFS cannot exchange folders.
                    staging.join("replaced")
                };
                fs::rename(&target, aside)?;
            }
            fs::rename(&fresh, &target)
        })();
        let _ = remove_if_present(&staging).and_then(|()| fs::remove_dir(self.cache_folder()));
        outcome.map(|()| target.clone()).map_err(|cause| Error::unwritable(&target, cause))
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
