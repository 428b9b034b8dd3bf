//! Puts a run's folder in its place, whole, and without losing what was there.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use rustix::fs::{CWD, RenameFlags, renameat_with};

use super::{Store, inventory};
use crate::error::{Error, Result};

const STAGING: &str = "staging-";
/// What a staging folder may hold: a run that is being written, and the one that it replaced.
const FRESH: &str = ".tmp";
const REPLACED: &str = "replaced";

/// Whether a name has the form `staging-<host>-<process>`.
pub(super) fn is_staging(name: &str) -> bool {
    let ending = name.strip_prefix(STAGING).and_then(|rest| rest.rsplit_once('-'));
    ending.is_some_and(|(_, process)| process.parse::<u32>().is_ok())
}

/// Whether a folder of this name, in a staging folder, is a run's.
pub(super) fn is_staged_run(name: &str) -> bool {
    name == REPLACED || name.strip_prefix(FRESH).is_some_and(|random| random.len() == 6)
}

fn remove_staged_runs(staging: &Path) -> io::Result<()> {
    let entries = fs::read_dir(staging).into_iter().flatten().flatten();
    let mut runs = entries.filter(|entry| entry.file_name().to_str().is_some_and(is_staged_run));
    runs.try_for_each(|run| fs::remove_dir_all(run.path()))
}

fn is_taken(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Renames `target` to the first free `<target>.N`, which it returns, and `fresh` to `target`.
fn displace(target: &Path, fresh: &Path) -> io::Result<PathBuf> {
    let mut names = (1..).map(|number| target.with_extension(number.to_string()));
    let aside = names.find(|name| !is_taken(name)).unwrap_or_default();
    fs::rename(target, &aside)?;
    fs::rename(fresh, target).map(|()| aside)
}

/// Leaves the old folder in `staging`, less what the user `added` to it.
fn replace(target: &Path, fresh: &Path, added: &[PathBuf], staging: &Path) -> io::Result<()> {
    // NFS cannot exchange folders.
    if added.is_empty() && renameat_with(CWD, fresh, CWD, target, RenameFlags::EXCHANGE).is_ok() {
        return Ok(());
    }
    // The user's files never pass through `staging`, which is swept after a crash.
    let aside = displace(target, fresh)?;
    match added.iter().try_for_each(|path| fs::rename(aside.join(path), target.join(path))) {
        Ok(()) => fs::rename(aside, staging.join(REPLACED)),
        Err(cause) => {
            tracing::warn!("some of your files stay in {aside:?}, since they cannot be moved: {cause}");
            Ok(())
        }
    }
}

impl Store {
    /// Has `write` fill a hidden folder, then shows that as `<name>/<hash>`. An earlier folder there
    /// is replaced if the new one `supersedes` it and nothing would be lost, and the user's own files
    /// stay in place. Otherwise it is kept whole, as `<hash>.N`.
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
        let staging = format!("{STAGING}{}-{process}", gethostname::gethostname().to_string_lossy());
        let (staging, target) = (self.cache_folder().join(staging), self.run_folder(name, hash));
        let had_cache = is_taken(&self.cache_folder());
        let outcome = (|| {
            // Only a process that died can have left anything here.
            remove_staged_runs(&staging)?;
            fs::create_dir_all(&staging)?;
            let fresh = tempfile::Builder::new()
                .prefix(FRESH)
                .permissions(fs::Permissions::from_mode(0o777))
                .tempdir_in(&staging)?
                .keep();
            write(&fresh)?;
            fs::create_dir_all(self.root.join(name))?;
            if !is_taken(&target) {
                return fs::rename(&fresh, &target);
            }
            let added = match supersedes(&fresh, &target) {
                true => inventory::additions(&target, &fresh),
                false => Err("its numbers differ".into()),
            };
            match added {
                Ok(added) => replace(&target, &fresh, &added, &staging),
                Err(reason) => displace(&target, &fresh)
                    .map(|aside| tracing::warn!("the earlier run is kept as {aside:?}, since {reason}")),
            }
        })();
        if remove_staged_runs(&staging).and_then(|()| fs::remove_dir(&staging)).is_ok() && !had_cache {
            let _ = fs::remove_dir(self.cache_folder());
        }
        outcome.map(|()| target.clone()).map_err(|cause| Error::unwritable(&target, cause))
    }
}
