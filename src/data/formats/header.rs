//! The names of a file's columns.

use std::ops::Range;

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use super::block::{Slot, Wanted};
use crate::data::input::place::Place;
use crate::error::{Mistake, excerpt};

/// How far down a header is looked for.
pub const ROWS_SEARCHED: usize = 60;

/// What is known of a table before its rows are read.
pub struct Outline {
    pub place: Place,
    pub header: Header,
    /// An estimate.
    pub rows: usize,
}

#[derive(Clone, Default)]
pub struct Header {
    pub names: Vec<String>,
    /// Marks the row names that pandas and R write, and spreadsheets' empty margins.
    pub incidental: Vec<bool>,
    /// The columns of lists or records, which cannot be read.
    pub nested: Vec<usize>,
    /// The columns that the format stores as text, and those that it declares to be categories.
    pub texts: Vec<usize>,
    pub categories: Vec<usize>,
    /// Whether the file has no names of its own.
    pub is_made_up: bool,
}

impl Header {
    /// `is_blank` says whether a column is empty in the first rows.
    pub fn new(names: Vec<String>, is_blank: impl Fn(usize) -> bool) -> Self {
        let is_incidental = |(j, name): (usize, &String)| {
            j == 0 && ["", "Unnamed: 0"].contains(&name.as_str()) || name.is_empty() && is_blank(j)
        };
        Self { incidental: names.iter().enumerate().map(is_incidental).collect(), names, ..Self::default() }
    }

    /// Calls the `columns` `c1`, `c2`… Any before them are a worksheet's margin.
    pub fn numbered(columns: Range<usize>) -> Self {
        let names = std::iter::repeat_n(String::new(), columns.start)
            .chain((1..=columns.len()).map(|j| format!("c{j}")));
        Self { is_made_up: true, ..Self::new(names.collect(), |_| true) }
    }

    /// Whether `numbered` could have given this name.
    pub fn is_numbered(name: &str) -> bool {
        name.strip_prefix('c').is_some_and(|number| number.parse::<usize>().is_ok())
    }

    /// Adds a column of another header.
    pub fn push_from(&mut self, other: &Self, index: usize) {
        let own = self.names.len();
        self.names.push(other.names[index].clone());
        self.incidental.push(other.incidental[index]);
        for (list, others) in [(&mut self.nested, &other.nested), (&mut self.texts, &other.texts)] {
            list.extend(others.binary_search(&index).is_ok().then_some(own));
        }
    }

    /// Each column's place among the `wanted` ones.
    pub fn slots(&self, wanted: &[Wanted]) -> Vec<Option<Slot>> {
        let mut slots = vec![None; self.names.len()];
        (0..)
            .zip(wanted)
            .for_each(|(column, &Wanted { index, reading })| slots[index] = Some(Slot { column, reading }));
        slots
    }
}

/// A column's name without letter case, spacing, or the `#` that makes a comment of a header.
pub fn simplified(name: &str) -> String {
    let name = name.strip_prefix('#').filter(|rest| !rest.is_empty()).unwrap_or(name);
    let is_kept = |c: &char| !c.is_whitespace() && *c != '_';
    if name.is_ascii() {
        return name.chars().filter(is_kept).map(|c| c.to_ascii_lowercase()).collect();
    }
    name.nfc().filter(is_kept).flat_map(char::to_lowercase).collect()
}

/// Finds columns by name: exactly or, if that is unambiguous, apart from letter case and spacing.
pub fn find_column(header: &[String]) -> impl Fn(&str) -> Result<usize, Mistake> {
    let mut by_name: HashMap<String, Vec<usize>> = HashMap::default();
    for (index, name) in header.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
        by_name.entry(simplified(name)).or_default().push(index);
    }
    move |name| {
        let alike = by_name.get(&simplified(name)).map_or(&[][..], Vec::as_slice);
        let exact: Vec<usize> = alike.iter().copied().filter(|&index| header[index] == name).collect();
        match if exact.is_empty() { alike } else { &exact } {
            [] => Err(Mistake::unknown(
                "column",
                name,
                header.iter().map(String::as_str).filter(|name| !name.is_empty()),
            )),
            [index] => Ok(*index),
            [first, second, ..] => Err(Mistake::new(
                format!("columns {} and {} are both named `{}`", first + 1, second + 1, excerpt(name)),
                "give each column a name of its own",
            )),
        }
    }
}
