//! Errors for users, and mistakes that are yet to be tied to a line of the spec.

use std::path::Path;

/// Why a command could not finish. The message names the place and the remedy.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The command line, the spec or the data is wrong.
    #[error("{0}")]
    Input(String),
    /// The data or the work needs more memory than is allowed.
    #[error("{0}")]
    TooLarge(String),
    /// The input is fine, but the work failed.
    #[error("{0}")]
    Failed(String),
    /// The run's [`Cancellation`](crate::Cancellation) stopped it.
    #[error("the run was cancelled")]
    Cancelled,
}

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Self {
        Self::Input(format!("cannot read {}: {cause}", path.display()))
    }

    /// A file or folder that cannot be written.
    pub fn unwritable(path: &Path, cause: impl std::fmt::Display) -> Self {
        Self::Failed(format!(
            "cannot write {}: {cause}\nhelp: check the free space and the permissions there",
            path.display()
        ))
    }
}

/// One step from a table of the spec to something inside it.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Key(String),
    Index(usize),
}

/// Something wrong in a spec or its data. Each caller adds the part of the location it knows.
#[derive(Debug)]
pub struct Mistake {
    pub message: String,
    pub remedy: String,
    /// The key at fault, outermost step first.
    pub place: Vec<Step>,
    /// Whether more memory would mend it.
    pub is_shortage: bool,
}

impl Mistake {
    pub fn new(message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { message: message.into(), remedy: remedy.into(), place: Vec::new(), is_shortage: false }
    }

    /// Something that more memory would mend.
    pub fn shortage(message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { is_shortage: true, ..Self::new(message, remedy) }
    }

    /// The error of its kind, with this `text`.
    pub fn worded(&self, text: String) -> Error {
        if self.is_shortage { Error::TooLarge(text) } else { Error::Input(text) }
    }

    /// A name that is not among the `known` ones.
    pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let known: Vec<&str> = known.into_iter().collect();
        let remedy = match nearest(name, &known) {
            Some(meant) => format!("did you mean `{}`?", excerpt(meant)),
            None => format!("use one of {}", list(&known)),
        };
        Self::new(format!("unknown {what} `{}`", excerpt(name)), remedy)
    }

    pub fn at(mut self, key: &str) -> Self {
        self.place.insert(0, Step::Key(key.to_owned()));
        self
    }

    pub fn in_entry(mut self, key: &str, index: usize) -> Self {
        self.place.insert(0, Step::Index(index));
        self.at(key)
    }
}

impl From<Mistake> for Error {
    fn from(mistake: Mistake) -> Self {
        mistake.worded(format!("{}\nhelp: {}", mistake.message, mistake.remedy))
    }
}

/// The known name that `name` is most likely a slip for.
pub fn nearest<'a>(name: &str, known: &[&'a str]) -> Option<&'a str> {
    let name = excerpt(name).to_lowercase();
    let likeness = |other: &str| {
        let other = excerpt(other).to_lowercase();
        let contained = name.len().min(other.len()) >= 3 && (name.contains(&other) || other.contains(&name));
        strsim::normalized_damerau_levenshtein(&name, &other).max(if contained { 0.5 } else { 0.0 })
    };
    let scored = known.iter().rev().map(|&other| (likeness(other), other));
    scored.filter(|(score, _)| *score >= 0.5).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, other)| other)
}

/// Names for a message, the first few if there are many.
pub fn list<S: AsRef<str>>(names: &[S]) -> String {
    const SHOWN: usize = 16;
    let shown: Vec<String> =
        names.iter().take(SHOWN).map(|name| format!("`{}`", excerpt(name.as_ref()))).collect();
    match names.len().saturating_sub(SHOWN) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// The start of a user's text, fit for a one-line message.
pub fn excerpt(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("{}…", printable(&text[..end])),
        None => printable(text),
    }
}

/// Spells out control characters, which a terminal would obey, and the two others that XML forbids.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control()
            || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
        {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    safe
}
