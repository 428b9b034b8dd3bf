//! The names of a file's columns.

use foldhash::HashMap;

use unicode_normalization::UnicodeNormalization;

use super::place::Place;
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

pub struct Header {
    pub names: Vec<String>,
    /// Marks the row names that pandas and R write, and spreadsheets' empty margins.
    pub incidental: Vec<bool>,
    /// The columns of lists or records, which cannot be read.
    pub nested: Vec<usize>,
}

impl Header {
    /// `is_blank` says whether a column is empty in the first rows.
    pub fn new(names: Vec<String>, is_blank: impl Fn(usize) -> bool) -> Self {
        let is_incidental = |(j, name): (usize, &String)| {
            j == 0 && ["", "Unnamed: 0"].contains(&name.as_str()) || name.is_empty() && is_blank(j)
        };
        Self { incidental: names.iter().enumerate().map(is_incidental).collect(), names, nested: Vec::new() }
    }

    /// Each column's place among the `wanted` ones.
    pub fn destinations(&self, wanted: &[usize]) -> Vec<Option<u32>> {
        let mut destinations = vec![None; self.names.len()];
        (0..).zip(wanted).for_each(|(column, &index)| destinations[index] = Some(column));
        destinations
    }
}

/// A column's name without letter case or spacing.
pub fn simplified(name: &str) -> String {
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
