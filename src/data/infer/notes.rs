//! Finds what is allowed but probably not meant.

use foldhash::HashMap;

use crate::data::Label;
use crate::data::dataset::Note;
use crate::data::input::place::Place;
use crate::data::table::Table;
use crate::error::excerpt;

/// About the distinct values of a column.
pub fn on_levels(name: &str, levels: &[Label]) -> Vec<Note> {
    let name = excerpt(name);
    let mut notes = Vec::new();
    let mut note = |message: String, remedy: &str| notes.push(Note { message, remedy: remedy.into() });
    let mut by_lower_case = HashMap::default();
    let texts =
        levels.iter().filter_map(|level| if let Label::Text(text) = level { Some(text) } else { None });
    let twins = texts.clone().find_map(|text| Some((by_lower_case.insert(text.to_lowercase(), text)?, text)));
    if let Some((first, second)) = twins {
        note(
            format!(
                "`{name}` has labels that differ only in case, such as `{}` and `{}`",
                excerpt(first),
                excerpt(second)
            ),
            "spell them alike if they mean the same",
        );
    }
    if texts.clone().any(|text| text == "NA") {
        note(
            format!("`NA` in `{name}` is read as a code like the others there, not as missing"),
            "leave those cells empty if they are missing",
        );
    }
    notes
}

/// Whether a feature is the target again: in other units, or under other labels if `by_labels`.
/// Two rows fix a line, so a few rows prove nothing.
pub fn repeats_target(table: &Table, feature: usize, target: usize, by_labels: bool) -> bool {
    let is_gap = |cell: f64| cell.is_nan() && table.word(cell).is_none();
    let mut pairs =
        table.column(feature).zip(table.column(target)).filter(|&(x, y)| !is_gap(x) && !is_gap(y));
    if pairs.clone().nth(7).is_none() {
        return table.column(feature).eq(table.column(target));
    }
    if by_labels {
        let (mut forth, mut back) = (HashMap::default(), HashMap::default());
        let mut bits = pairs.map(|(x, y)| (x.to_bits(), y.to_bits()));
        let is_paired =
            bits.all(|(x, y)| *forth.entry(x).or_insert(y) == y && *back.entry(y).or_insert(x) == x);
        return is_paired && forth.len() > 1;
    }
    let Some((x0, y0)) = pairs.next() else { return false };
    let Some((x1, y1)) = pairs.find(|&(x, y)| x != x0 || y != y0) else { return false };
    let slope = (y1 - y0) / (x1 - x0);
    let is_on_line =
        |(x, y): (f64, f64)| (y0 + slope * (x - x0) - y).abs() <= 1e-9 * (y - y0).abs().max((y1 - y0).abs());
    slope != 0.0 && slope.is_finite() && pairs.all(is_on_line)
}

pub fn on_codes(name: &str, first: &str, second: &str) -> Note {
    Note {
        message: format!(
            "`{}` has both `{}` and `{}`, so its values are read as codes, not as numbers",
            excerpt(name),
            excerpt(first),
            excerpt(second)
        ),
        remedy: "spell each number in one way, or confirm the codes with `categorical` or `task`".into(),
    }
}

/// `line` has the first of the `count` rows.
pub fn on_totals(place: &Place, line: usize, count: usize) -> Note {
    let position = place.position(line);
    Note {
        message: match count {
            1 => format!("{position} sums up other rows, and is left out"),
            _ => format!("{position} and {} more sum up other rows, and are left out", count - 1),
        },
        remedy: "remove totals from the file".into(),
    }
}

pub fn on_repeated_target(feature: &str, target: &str) -> Note {
    Note {
        message: format!(
            "the feature `{}` duplicates the target `{}`, so scores will be too good",
            excerpt(feature),
            excerpt(target)
        ),
        remedy: "list it in `drop`, unless it is really known before the target is".into(),
    }
}
