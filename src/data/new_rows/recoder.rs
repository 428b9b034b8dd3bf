//! Turns a block of a new file into the cells that a stored model takes.

use std::collections::BTreeMap;

use foldhash::HashMap;
use ndarray::Array2;

use super::levels::{LevelFinder, Match, Unfamiliar, UnfamiliarValue};
use crate::data::formats::block::{Block, GAP, NA, is_gap, word_index};
use crate::data::infer::typing::not_a_number;
use crate::data::input::place::Place;
use crate::data::values::mark::Mark;
use crate::data::{Cells, Column};
use crate::error::Mistake;

pub struct Recoder<'a> {
    columns: &'a [Column],
    /// `None` for a column of numbers.
    finders: Vec<Option<LevelFinder>>,
    /// By column, its place among the [`file_columns`].
    sources: Vec<usize>,
    place: Place,
    imputes: bool,
    allows_respelling: bool,
}

/// A block's unfamiliar values in the order of their first rows, each after its column.
pub type Sightings = Vec<(usize, UnfamiliarValue)>;

/// The sightings of all blocks, by column and by whether the values are new or respelt.
#[derive(Default)]
pub struct Sighted(BTreeMap<(usize, bool), Unfamiliar>);

impl Sighted {
    pub fn add(&mut self, columns: &[Column], sightings: Sightings) {
        for (column, value) in sightings {
            let are_new = value.level.is_none();
            let none =
                || Unfamiliar { column: columns[column].name.clone(), are_new, rows: 0, values: Vec::new() };
            self.0.entry((column, are_new)).or_insert_with(none).add(value);
        }
    }

    pub fn in_order(self) -> Vec<Unfamiliar> {
        self.0.into_values().collect()
    }
}

/// The first of each run of `columns` that one of a file's gives. Only the parts of a date share one.
pub fn file_columns(columns: &[Column]) -> Vec<&Column> {
    columns.chunk_by(share_source).map(|run| &run[0]).collect()
}

fn share_source(a: &Column, b: &Column) -> bool {
    a.date.is_some() && a.source() == b.source()
}

impl<'a> Recoder<'a> {
    pub fn new(columns: &'a [Column], place: Place, imputes: bool, allows_respelling: bool) -> Self {
        let finder = |column: &Column| (!column.levels.is_empty()).then(|| LevelFinder::new(&column.levels));
        let runs = columns.chunk_by(share_source).enumerate();
        let sources = runs.flat_map(|(source, run)| run.iter().map(move |_| source)).collect();
        Self {
            columns,
            sources,
            finders: columns.iter().map(finder).collect(),
            place,
            imputes,
            allows_respelling,
        }
    }

    pub fn cells(&self, block: &Block) -> Result<(Cells, Sightings), Mistake> {
        let (width, read) = (self.columns.len(), self.sources.last().map_or(0, |last| last + 1));
        let offset = self.columns.last().and_then(|column| column.offset);
        let features = width - usize::from(offset.is_some());
        let (mut values, mut sightings) =
            (Vec::with_capacity(block.lines.len() * (width + 1)), Sightings::new());
        let mut known: HashMap<(usize, u64), (f64, Option<usize>)> = HashMap::default();
        for (row, &line) in block.lines.iter().enumerate() {
            for (column, (&source, finder)) in self.sources.iter().zip(&self.finders).enumerate() {
                let (cell, own) = (block.values[row * read + source], &self.columns[column]);
                if finder.is_none() && !cell.is_nan() && own.date.is_none() {
                    values.push(cell);
                    continue;
                }
                let key = (column, cell.to_bits());
                let (value, sighting) = match known.get(&key) {
                    Some(&found) => found,
                    None => {
                        let (value, unfamiliar) = self
                            .read(cell, column, block)
                            .map_err(|mistake| self.place.cell(line, own.source(), mistake))?;
                        let sighting = unfamiliar.is_some().then_some(sightings.len());
                        sightings.extend(unfamiliar.map(|value| (column, value)));
                        *known.entry(key).or_insert((value, sighting))
                    }
                };
                sighting.into_iter().for_each(|sighting| sightings[sighting].1.rows += 1);
                values.push(value);
            }
            for (own, &value) in self.columns.iter().zip(&values[values.len() - width..]) {
                own.transform
                    .map_or(Ok(()), |transform| transform.check(value))
                    .map_err(|mistake| self.place.cell(line, &own.name, mistake))?;
            }
            // The last cell is the row's offset, or else 0.
            let place = |mistake: Mistake| self.place.cell(line, &self.columns[features].name, mistake);
            let last =
                offset.map_or(Ok(0.0), |kind| kind.read(values.pop().unwrap_or(GAP))).map_err(place)?;
            values.push(last);
        }
        let values =
            Array2::from_shape_vec((block.lines.len(), features + 1), values).expect("rows are whole");
        Ok((Cells::dense(values, features), sightings))
    }

    fn read(
        &self,
        cell: f64,
        column: usize,
        block: &Block,
    ) -> Result<(f64, Option<UnfamiliarValue>), Mistake> {
        let (Column { levels, date, .. }, word) =
            (&self.columns[column], word_index(cell).map(|word| &*block.words[word]));
        let (cell, word) = match date {
            Some(date) if !is_gap(cell) => {
                (date.read(&word.map_or_else(|| cell.to_string(), String::from))?, None)
            }
            _ => (cell, word),
        };
        let gap = || {
            if self.imputes || self.columns[column].offset.is_some() {
                Ok((GAP, None))
            } else {
                Err(missing())
            }
        };
        let Some(finder) = &self.finders[column] else {
            let Some(word) = word else { return if cell.is_nan() { gap() } else { Ok((cell, None)) } };
            let quantity = block.mark.quantity(word).ok_or_else(|| not_a_number(word, "remove the row"))?;
            return Ok((quantity.value, None));
        };
        let (text, mark) = match word {
            Some(word) => (word.to_owned(), block.mark),
            None if !cell.is_nan() => (cell.to_string(), Mark::Known(b'.')),
            None => {
                return match finder.find("NA", block.mark) {
                    Match::Same(level) if cell.to_bits() == NA.to_bits() => Ok((level as f64, None)),
                    _ => gap(),
                };
            }
        };
        let level = match finder.find(&text, mark) {
            Match::Same(level) => return Ok((level as f64, None)),
            Match::Respelt(level) if self.allows_respelling => level,
            Match::Respelt(_) | Match::New => levels.len(),
        };
        let known = levels.get(level).map(ToString::to_string);
        Ok((level as f64, Some(UnfamiliarValue { text, level: known, rows: 0 })))
    }
}

pub fn missing() -> Mistake {
    Mistake::new(
        "the value is missing",
        "fill it in, or fit the model with `missing = \"impute\"` or `\"indicate\"`",
    )
}
