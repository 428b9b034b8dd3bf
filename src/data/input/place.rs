//! Says where in a file something is wrong.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::{fmt, io};

use super::bytes::STDIN;
use crate::error::{Mistake, excerpt, printable};

#[derive(Clone)]
pub struct Place {
    file: String,
    /// What the format calls its records.
    unit: &'static str,
}

impl Place {
    pub fn new(path: &Path) -> Self {
        let name = path.display().to_string();
        Self { file: if name == STDIN { "standard input".into() } else { printable(&name) }, unit: "line" }
    }

    pub fn by_rows(&self) -> Self {
        Self { unit: "row", ..self.clone() }
    }

    pub fn position(&self, line: usize) -> String {
        format!("{} {line}", self.unit)
    }

    pub fn line(&self, line: usize, mistake: Mistake) -> Mistake {
        Mistake { message: format!("{self}, {}: {}", self.position(line), mistake.message), ..mistake }
    }

    pub fn cell(&self, line: usize, column: &str, mistake: Mistake) -> Mistake {
        let message =
            format!("{self}, {}, column `{}`: {}", self.position(line), excerpt(column), mistake.message);
        Mistake { message, ..mistake }
    }

    pub fn unopened(&self, cause: impl fmt::Display) -> Mistake {
        Mistake::new(
            format!("cannot read {self}: {cause}"),
            "check the path; in a spec it is relative to the spec's folder",
        )
    }

    pub fn damaged(&self, cause: impl fmt::Display) -> Mistake {
        Mistake::new(
            format!("cannot read {self}: {}", printable(&cause.to_string())),
            "check that the file is complete, or save it again",
        )
    }

    pub fn unreadable(&self, cause: io::Error) -> Mistake {
        let remedy = match cause.kind() {
            io::ErrorKind::FileTooLarge => "if it really is a table, unpack it first",
            io::ErrorKind::StorageFull => "set TMPDIR to a folder with room for a copy of it",
            _ => return self.damaged(cause),
        };
        Mistake { remedy: remedy.into(), ..self.damaged(cause) }
    }

    /// Runs another crate's decoder, which on a damaged file may fail or even panic.
    pub fn guard<T, E: fmt::Display>(&self, decode: impl FnOnce() -> Result<T, E>) -> Result<T, Mistake> {
        IS_DECODING.set(true);
        let outcome = panic::catch_unwind(AssertUnwindSafe(decode));
        IS_DECODING.set(false);
        match outcome {
            Ok(decoded) => decoded.map_err(|cause| self.damaged(cause)),
            Err(_) => Err(self.damaged("it is damaged")),
        }
    }

    /// `kind` says what the file is.
    pub fn idle_key(&self, key: &str, kind: &str) -> Mistake {
        Mistake::new(format!("`{key}` has no effect on {self}, which is {kind}"), "remove it").at(key)
    }

    pub fn no_rows(&self) -> Mistake {
        Mistake::new(format!("{self} has no rows of data"), "check that this is the right file")
    }
}

thread_local!(static IS_DECODING: Cell<bool> = const { Cell::new(false) });

/// For a panic hook: whether this thread's panic comes from decoding a damaged file. runexp catches
/// such a panic and returns an error, so a program may leave it unprinted.
pub fn is_expected_panic() -> bool {
    IS_DECODING.get()
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.file.fmt(f)
    }
}
