//! Says where in a file something is wrong.

use std::fmt;
use std::path::Path;

use crate::error::{Mistake, excerpt, printable};

#[derive(Clone)]
pub struct Place {
    file: String,
    /// What the format calls its records.
    unit: &'static str,
}

impl Place {
    pub fn new(path: &Path, unit: &'static str) -> Self {
        Self { file: printable(&path.display().to_string()), unit }
    }

    pub fn line(&self, line: usize, mistake: Mistake) -> Mistake {
        Mistake { message: format!("{self}, {} {line}: {}", self.unit, mistake.message), ..mistake }
    }

    pub fn cell(&self, line: usize, column: &str, mistake: Mistake) -> Mistake {
        let message =
            format!("{self}, {} {line}, column `{}`: {}", self.unit, excerpt(column), mistake.message);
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
            "check that the file is complete, and of the format that its name says",
        )
    }

    pub fn no_rows(&self) -> Mistake {
        Mistake::new(format!("{self} has no rows of data"), "check that this is the right file")
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.file.fmt(f)
    }
}
