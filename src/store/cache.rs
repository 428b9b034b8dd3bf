//! Finished jobs, one file each.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::Serialize;
use serde::de::DeserializeOwned;

/// Identifies a job by everything that its output depends on.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
pub struct Key([u8; 32]);

impl Key {
    pub fn of(identity: &impl Serialize) -> Self {
        Self(blake3::hash(&postcard::to_stdvec(identity).expect("keys are plain data")).into())
    }

    /// Ties an entry's bytes to its name.
    fn checksum(self, payload: &[u8]) -> [u8; 32] {
        blake3::keyed_hash(&self.0, payload).into()
    }
}

/// A folder of finished jobs. A missing or damaged entry only means that its job is run again.
pub struct Cache {
    folder: PathBuf,
    /// Spares each write a look at the folder, which on a cluster is a call to a shared server.
    is_created: AtomicBool,
    /// Why the first write that failed did.
    failure: OnceLock<String>,
}

fn has_bytes(file: &Path) -> bool {
    file.metadata().is_ok_and(|file| file.len() > 0)
}

impl Cache {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { folder, is_created: AtomicBool::new(false), failure: OnceLock::new() }
    }

    fn file(&self, key: Key) -> PathBuf {
        self.folder.join(&blake3::Hash::from(key.0).to_hex()[..40])
    }

    /// For counts and plans only, since it reads nothing. A writer that is killed leaves an empty file.
    pub(crate) fn contains(&self, key: Key) -> bool {
        has_bytes(&self.file(key))
    }

    pub(crate) fn get<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
        let bytes = std::fs::read(self.file(key)).ok()?;
        let (payload, _) =
            bytes.split_last_chunk().filter(|(payload, checksum)| key.checksum(payload) == **checksum)?;
        postcard::from_bytes(payload).ok()
    }

    pub(crate) fn put(&self, key: Key, output: &impl Serialize) {
        if let Err(cause) = self.write(key, output) {
            self.failure.get_or_init(|| {
                tracing::warn!(
                    "cannot write to the cache in {:?}, so some jobs will run again next time: {cause}",
                    self.folder
                );
                cause.to_string()
            });
        }
    }

    /// For work whose only output is the cache.
    pub(crate) fn ensure_written(&self) -> crate::Result<()> {
        self.failure.get().map_or(Ok(()), |cause| Err(crate::Error::unwritable(&self.folder, cause)))
    }

    /// Makes the folder. Fails early for work whose only output is the cache.
    pub fn prepare(&self) -> crate::Result<()> {
        self.create().map_err(|cause| crate::Error::unwritable(&self.folder, cause))
    }

    fn create(&self) -> io::Result<()> {
        let ignore_file = self.folder.join(".gitignore");
        if !has_bytes(&ignore_file) {
            std::fs::create_dir_all(&self.folder)?;
            std::fs::write(ignore_file, "*\n")?;
        }
        self.is_created.store(true, Ordering::Relaxed);
        Ok(())
    }

    fn write(&self, key: Key, output: &impl Serialize) -> io::Result<()> {
        if !self.is_created.load(Ordering::Relaxed) {
            self.create()?;
        }
        let payload = postcard::to_stdvec(output).map_err(io::Error::other)?;
        // A rename would double the cost, and the checksum already tells a half-written entry.
        let write = || {
            let mut file = std::fs::File::create(self.file(key))?;
            file.write_all(&payload).and_then(|()| file.write_all(&key.checksum(&payload)))
        };
        // `runexp clean` may have removed the folder since.
        write()
            .or_else(|_| self.create().and_then(|()| write()))
            .inspect_err(|_| drop(std::fs::remove_file(self.file(key))))
    }
}
