//! Matches the values of a new file with the levels that a model knows.

use std::fmt;

use foldhash::HashMap;

use crate::data::Label;
use crate::data::values::mark::Mark;
use crate::data::values::spelling::essential;
use crate::error::excerpt;

/// How many of a column's unfamiliar values are kept, to be named.
const MOST_NAMED: usize = 10;

#[derive(Clone, Copy)]
pub enum Match {
    Same(usize),
    /// As `premium` is of `Premium`, or `1` of `True`.
    Respelt(usize),
    New,
}

pub struct LevelFinder {
    exact: HashMap<String, usize>,
    /// `None` where several levels share the key.
    loose: HashMap<String, Option<usize>>,
    /// Whether the model tells apart codes that are the same number.
    has_codes: bool,
}

impl LevelFinder {
    pub fn new(levels: &[Label]) -> Self {
        let mut loose = HashMap::default();
        for (index, level) in levels.iter().enumerate() {
            let key = loose_key(&level.to_string());
            loose.entry(key).and_modify(|shared| *shared = None).or_insert(Some(index));
        }
        Self {
            exact: levels.iter().map(Label::to_string).zip(0..).collect(),
            loose,
            has_codes: levels.iter().any(Label::is_code),
        }
    }

    /// `mark` is that of the file that `text` comes from.
    pub fn find(&self, text: &str, mark: Mark) -> Match {
        let written = Label::written(text).to_string();
        let number = mark.read(text).ok().flatten().or(Label::read(text).number());
        let plain = number.map(|value| match self.has_codes {
            true => essential(text, mark.decimal()),
            false => value.to_string(),
        });
        let same = self.exact.get(&written).or_else(|| self.exact.get(plain.as_ref()?));
        let respelt = || *self.loose.get(&loose_key(plain.as_ref().unwrap_or(&written)))?;
        same.map(|&level| Match::Same(level)).or_else(|| respelt().map(Match::Respelt)).unwrap_or(Match::New)
    }
}

fn loose_key(text: &str) -> String {
    match &*text.to_lowercase() {
        "true" | "yes" => "1".into(),
        "false" | "no" => "0".into(),
        _ if text.parse::<f64>().is_ok() => essential(text, b'.').to_lowercase(),
        _ => text.to_lowercase(),
    }
}

/// Values in one column of a new file that the model's training rows did not have.
#[derive(Clone, Debug, PartialEq)]
pub struct Unfamiliar {
    /// The column's name.
    pub column: String,
    /// True for new levels, and false for other spellings of known ones.
    pub are_new: bool,
    /// How many rows have such a value.
    pub rows: usize,
    /// The first ten of them.
    pub values: Vec<UnfamiliarValue>,
}

/// One value that the model's training rows did not have.
#[derive(Clone, Debug, PartialEq)]
pub struct UnfamiliarValue {
    /// As the file has it.
    pub text: String,
    /// The known level that it was taken for, if any.
    pub level: Option<String>,
    /// How many rows have it.
    pub rows: usize,
}

impl Unfamiliar {
    pub(super) fn add(&mut self, value: UnfamiliarValue) {
        self.rows += value.rows;
        if let Some(known) = self.values.iter_mut().find(|known| known.text == value.text) {
            known.rows += value.rows;
        } else if self.values.len() < MOST_NAMED {
            self.values.push(value);
        }
    }
}

/// One clause, without a full stop.
impl fmt::Display for Unfamiliar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = |count: usize| format!("{count} row{}", if count == 1 { "" } else { "s" });
        let describe = |value: &UnfamiliarValue| {
            let level = value.level.as_ref().map(|level| format!(" for `{}`", excerpt(level)));
            format!("`{}`{} ({})", excerpt(&value.text), level.unwrap_or_default(), rows(value.rows))
        };
        let mut parts: Vec<String> = self.values.iter().map(describe).collect();
        let unnamed = self.rows - self.values.iter().map(|value| value.rows).sum::<usize>();
        parts.extend((unnamed > 0).then(|| format!("and others ({})", rows(unnamed))));
        let what = if self.are_new {
            "levels that the model has not seen"
        } else {
            "other spellings of known levels"
        };
        write!(f, "`{}` has {what} in {}: {}", excerpt(&self.column), rows(self.rows), parts.join(", "))
    }
}
