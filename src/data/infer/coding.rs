//! Turns the cells of categories, classes and split columns into indices of their levels.

use foldhash::HashMap;
use rayon::prelude::*;

use super::typing::Profile;
use crate::data::formats::block::GAP;
use crate::data::labels::levels_of;
use crate::data::table::{Counts, Table};
use crate::data::{Label, Task};

/// Codes `columns`. Returns the levels of every column of the table, and the classes as the file
/// spells them. In a regression, the booleans of the `target` become 0 and 1 instead.
pub fn encode(
    table: &mut Table,
    profiles: &[Profile],
    columns: &[usize],
    target: usize,
    task: Task,
) -> (Vec<Vec<Label>>, Vec<String>) {
    let uncounted: Vec<usize> = columns.iter().copied().filter(|&j| profiles[j].distinct.is_none()).collect();
    let counted = table.distinct(&uncounted);
    let mut counted = counted.iter();
    let counts: Vec<&Counts> =
        columns.iter().filter_map(|&j| profiles[j].distinct.as_ref().or_else(|| counted.next())).collect();
    let code = |(&column, counts): (&usize, &Counts)| {
        let (levels, codes) = levels_and_codes(table, counts, column == target && task == Task::Regression);
        (levels, (column, codes))
    };
    let (found, codes): (Vec<_>, Vec<_>) = columns.par_iter().zip(counts).map(code).unzip();
    let classes = columns.iter().position(|&column| column == target && task == Task::Classification);
    let spellings = classes.map(|at| spellings(table, &found[at], &codes[at].1)).unwrap_or_default();
    table.recode(&codes);
    let mut levels = vec![Vec::new(); table.width()];
    found.into_iter().zip(columns).for_each(|(found, &column)| levels[column] = found);
    (levels, spellings)
}

/// Of the ways in which the target writes a level, the shortest.
fn spellings(table: &Table, levels: &[Label], codes: &HashMap<u64, f64>) -> Vec<String> {
    let words = codes.keys().filter_map(|&bits| Some((bits, table.word(f64::from_bits(bits))?)));
    let numerals = table.target_spellings.iter().map(|(value, text)| (value.to_bits(), &**text));
    let mut shortest: Vec<Option<&str>> = vec![None; levels.len()];
    for (bits, text) in words.chain(numerals) {
        if let Some(known) = codes.get(&bits).map(|&level| &mut shortest[level as usize])
            && known.is_none_or(|known| (text.len(), text) < (known.len(), known))
        {
            *known = Some(text);
        }
    }
    shortest
        .into_iter()
        .zip(levels)
        .map(|(text, level)| text.map_or_else(|| level.to_string(), String::from))
        .collect()
}

fn levels_and_codes(table: &Table, distinct: &Counts, as_numbers: bool) -> (Vec<Label>, HashMap<u64, f64>) {
    let cells: Vec<f64> =
        distinct.iter().map(|&(cell, _)| cell).filter(|cell| cell.to_bits() != GAP.to_bits()).collect();
    let (levels, codes) = levels_of(cells.iter().map(|&cell| table.label(cell)).collect());
    let code = |(cell, level): (&f64, usize)| match levels[level] {
        Label::Boolean(value) if as_numbers => (cell.to_bits(), f64::from(value)),
        Label::Number(value) if as_numbers => (cell.to_bits(), value),
        _ => (cell.to_bits(), level as f64),
    };
    let codes = cells.iter().zip(codes).map(code).collect();
    (levels, codes)
}
