//! Gives every cell of a merged range the value that only its first cell stores.

use std::collections::BTreeMap;

use calamine::Dimensions;

use super::book::{LARGEST_SHEET, Row};
use super::value::Value;

pub struct Merges {
    /// The ranges still to come, the first of them last.
    waiting: Vec<Dimensions>,
    /// By column: the last row that a range covers there, and its value.
    open: BTreeMap<usize, (u32, Value<'static>)>,
}

impl Merges {
    pub fn new(ranges: &[Dimensions]) -> Self {
        let mut waiting = ranges.to_vec();
        waiting.sort_unstable_by_key(|range| std::cmp::Reverse(range.start));
        Self { waiting, open: BTreeMap::new() }
    }

    /// Takes the rows in rising order, numbered from 1. A title is not `spread` sideways, because it
    /// would then pass for a header.
    pub fn fill(&mut self, row: usize, cells: &mut Row<'_>, spread: bool) {
        let row = row as u32 - 1;
        while let Some(Dimensions { start, end }) = self.waiting.pop_if(|range| range.start.0 <= row) {
            let first = cells.iter().find(|(column, _)| (row, *column as u32) == start);
            if let Some((_, value)) = first {
                let last = if spread { end.1.min(LARGEST_SHEET.1 - 1) } else { start.1 };
                self.open.extend((start.1..=last).map(|column| (column as usize, (end.0, value.owned()))));
            }
        }
        self.open.retain(|_, (last, _)| *last >= row);
        if !self.open.is_empty() {
            cells.retain(|(column, _)| !self.open.contains_key(column));
            cells.extend(self.open.iter().map(|(&column, (_, value))| (column, value.clone())));
        }
    }
}
