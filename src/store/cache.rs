//! Finished jobs, one file each.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::clean::is_unshared;

pub(super) const IGNORE_FILE: &str = ".gitignore";
pub(super) const IGNORE_ALL: &[u8] = b"*\n";
/// Starts each entry, since other programs name their files by hashes too.
const SIGNATURE: &[u8] = b"runexp job\0";
const NAME_LENGTH: usize = 40;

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

pub(super) fn is_entry_name(name: &str) -> bool {
    name.len() == NAME_LENGTH && name.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// Whether a file with an entry's name is one. Two sorts have no signature, and count only if the
/// folder `is_exclusive` to runexp: a killed writer's empty file, and the entries of version 0.1,
/// which end in a checksum and so never in text.
pub(super) fn is_entry(path: &Path, is_exclusive: bool) -> bool {
    let inspect = || -> io::Result<bool> {
        let (mut file, mut start, mut end) = (File::open(path)?, [0; SIGNATURE.len()], [0; 32]);
        if file.read_exact(&mut start).is_ok() && start == SIGNATURE {
            return Ok(true);
        }
        let length = file.metadata()?.len();
        let ends_in_checksum = file.read_exact_at(&mut end, length.saturating_sub(32)).is_ok()
            && end.utf8_chunks().filter(|chunk| !chunk.invalid().is_empty()).count() > 1;
        Ok(is_exclusive && (length == 0 || ends_in_checksum))
    };
    inspect().unwrap_or(false)
}

impl Cache {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { folder, is_created: AtomicBool::new(false), failure: OnceLock::new() }
    }

    fn file(&self, key: Key) -> PathBuf {
        self.folder.join(&blake3::Hash::from(key.0).to_hex()[..NAME_LENGTH])
    }

    /// For counts and plans only, since it reads nothing. A writer that is killed leaves an empty file.
    pub(crate) fn contains(&self, key: Key) -> bool {
        self.file(key).metadata().is_ok_and(|file| file.len() > 0)
    }

    pub(crate) fn get<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
        let bytes = fs::read(self.file(key)).ok()?;
        let (payload, _) =
            bytes.split_last_chunk().filter(|(payload, checksum)| key.checksum(payload) == **checksum)?;
        postcard::from_bytes(payload.strip_prefix(SIGNATURE)?).ok()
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
        let ignore_file = self.folder.join(IGNORE_FILE);
        if ignore_file.symlink_metadata().is_err() {
            fs::create_dir_all(&self.folder)?;
            // It would hide the user's own files from git too.
            if is_unshared(&self.folder) {
                match File::create_new(&ignore_file) {
                    Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {}
                    file => {
                        file?.write_all(IGNORE_ALL).inspect_err(|_| drop(fs::remove_file(&ignore_file)))?
                    }
                }
            }
        }
        self.is_created.store(true, Ordering::Relaxed);
        Ok(())
    }

    fn write(&self, key: Key, output: &impl Serialize) -> io::Result<()> {
        if !self.is_created.load(Ordering::Relaxed) {
            self.create()?;
        }
        let mut bytes = postcard::to_io(output, SIGNATURE.to_vec()).map_err(io::Error::other)?;
        bytes.extend(key.checksum(&bytes));
        // A rename would double the cost, and the checksum already tells a half-written entry.
        let write = || fs::write(self.file(key), &bytes);
        // `runexp clean` may have removed the folder since.
        write()
            .or_else(|_| self.create().and_then(|()| write()))
            .inspect_err(|_| drop(fs::remove_file(self.file(key))))
    }
}
