//! The bytes of a file, a pipe or standard input, decompressed.

use std::fs::File;
use std::io::{self, Cursor, IsTerminal, Read};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use super::compression::Compression;
use super::limits::{most_unpacked, overexpanded};
use super::place::Place;
use super::shared_file::SharedFile;
use crate::error::Mistake;

/// The path that stands for standard input.
pub const STDIN: &str = "-";
/// Enough to tell any format.
const START_BYTES: u64 = 512;

type Stream = Box<dyn Read + Send>;

/// How often an input may have to be read. For more than once, a pipe is copied to a temporary file.
#[derive(Clone, Copy, PartialEq)]
pub enum Passes {
    One,
    Several,
}

pub struct Input {
    stream: Stream,
    /// The first bytes, which are still to be read.
    pub start: Vec<u8>,
    pub is_compressed: bool,
    /// Has all that was read so far, as it came.
    stored: Option<SharedFile>,
    is_pipe: bool,
    consumed: Arc<AtomicU64>,
}

impl Input {
    pub fn open(path: &Path, passes: Passes, place: &Place) -> Result<Self, Mistake> {
        // Several datasets may name standard input, which can be read only once.
        static STDIN_COPY: OnceLock<SharedFile> = OnceLock::new();
        let is_stdin = path == Path::new(STDIN);
        let pipe: Stream = if is_stdin {
            if io::stdin().is_terminal() {
                return Err(Mistake::new(
                    "nothing is piped to standard input",
                    "pipe the data in, or name a file",
                ));
            }
            Box::new(io::stdin())
        } else {
            let file = File::open(path).map_err(|cause| place.unopened(cause))?;
            if file.metadata().map_err(|cause| place.unopened(cause))?.is_file() {
                return Self::of_file(SharedFile::new(file), place);
            }
            Box::new(file)
        };
        if passes == Passes::One {
            return Self::new(pipe, None, true).map_err(|cause| place.unreadable(cause));
        }
        let fresh = temporary_file(place)?;
        let copy = if is_stdin { STDIN_COPY.get_or_init(|| fresh).clone() } else { fresh };
        let stream = copy.clone().take(copy.size()).chain(Copied { source: pipe, copy: copy.clone() });
        Self::new(Box::new(stream), Some(copy), true).map_err(|cause| place.unreadable(cause))
    }

    pub fn of_file(file: SharedFile, place: &Place) -> Result<Self, Mistake> {
        Self::new(Box::new(file.clone()), Some(file), false).map_err(|cause| place.unreadable(cause))
    }

    fn new(source: Stream, stored: Option<SharedFile>, is_pipe: bool) -> io::Result<Self> {
        let consumed = Arc::new(AtomicU64::new(0));
        let (mut start, mut stream) = peek(Box::new(Counted(source, consumed.clone())))?;
        let compression = Compression::of(&start);
        if let Some(compression) = compression {
            let source = compression.decoder(stream)?;
            (start, stream) = peek(Box::new(Unpacked { source, packed: consumed.clone(), unpacked: 0 }))?;
        }
        Ok(Self { stream, start, is_compressed: compression.is_some(), stored, is_pipe, consumed })
    }

    /// What to read for a second pass, once the first is over.
    pub fn stored(&self) -> Option<SharedFile> {
        self.stored.clone()
    }

    /// Tells how many times larger the whole input is than what has been read. It is 0 for a pipe.
    pub fn multiple_read(&self) -> impl Fn() -> f64 + use<> {
        let size = self.stored.as_ref().filter(|_| !self.is_pipe).map_or(0, SharedFile::size);
        let consumed = self.consumed.clone();
        move || size as f64 / consumed.load(Relaxed).max(1) as f64
    }

    /// For the formats that are not read from front to back.
    pub fn into_file(self, place: &Place) -> Result<SharedFile, Mistake> {
        match self.stored {
            Some(file) if !self.is_pipe && !self.is_compressed => Ok(file),
            _ => spool(self.stream, place),
        }
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.stream.read(buffer)
    }
}

fn peek(mut stream: Stream) -> io::Result<(Vec<u8>, Stream)> {
    let mut start = Vec::new();
    stream.by_ref().take(START_BYTES).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(stream))))
}

fn temporary_file(place: &Place) -> Result<SharedFile, Mistake> {
    tempfile::tempfile().map(SharedFile::new).map_err(|cause| {
        Mistake::new(
            format!("cannot make a temporary copy of {place}: {cause}"),
            "set TMPDIR to a folder that can be written",
        )
    })
}

/// Copies `source` to a temporary file.
pub fn spool(source: impl Read, place: &Place) -> Result<SharedFile, Mistake> {
    let copy = temporary_file(place)?;
    io::copy(&mut Copied { source, copy: copy.clone() }, &mut io::sink())
        .map_err(|cause| place.unreadable(cause))?;
    Ok(copy)
}

/// Keeps what is read.
struct Copied<R> {
    source: R,
    copy: SharedFile,
}

impl<R: Read> Read for Copied<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.source.read(buffer)?;
        self.copy.append(&buffer[..bytes]).map(|()| bytes)
    }
}

/// Tells how much has been read.
struct Counted(Stream, Arc<AtomicU64>);

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&bytes| _ = self.1.fetch_add(bytes as u64, Relaxed))
    }
}

/// Stops a stream that expands as no real table does.
pub struct Unpacked<R> {
    source: R,
    packed: Arc<AtomicU64>,
    unpacked: u64,
}

impl<R> Unpacked<R> {
    /// `source` comes from a file of `packed` bytes.
    pub fn new(source: R, packed: u64) -> Self {
        Self { source, packed: Arc::new(packed.into()), unpacked: 0 }
    }
}

impl<R: Read> Read for Unpacked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unpacked > most_unpacked(self.packed.load(Relaxed)) {
            return Err(overexpanded());
        }
        self.source.read(buffer).inspect(|&bytes| self.unpacked += bytes as u64)
    }
}
