//! Reads a worksheet of an xlsx file, row by row.

use std::cmp::Reverse;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::ops::ControlFlow;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use jiff::civil::DateTime;

use super::Format;
use super::block::{Block, GAP, Words};
use super::header::{Header, Outline, ROWS_SEARCHED, simplified};
use super::limits::{Allowance, MOST_EXPANSION, most_unpacked};
use super::place::Place;
use crate::error::{Mistake, excerpt, list};

/// The rows and columns that the format allows.
const LARGEST_SHEET: (u32, u32) = (1 << 20, 1 << 14);
const BLOCK_CELLS: usize = 1 << 16;

type Workbook = Xlsx<BufReader<File>>;
/// The filled cells of a row, each after its column.
type Row<'a> = [(usize, DataRef<'a>)];

pub struct Worksheet {
    pub outline: Outline,
    workbook: Workbook,
    name: String,
    header_row: usize,
}

impl Worksheet {
    pub fn open(
        file: File,
        size: u64,
        place: Place,
        format: &Format,
        anchor: Option<&str>,
        allowance: Allowance,
    ) -> Result<Self, Mistake> {
        check_expansion(&file, size, &place, allowance)?;
        let mut workbook = place.guard(|| Workbook::new(BufReader::new(file)))?;
        let name = choose_sheet(&mut workbook, format.sheet.as_deref(), &place)?;
        let mut first_rows: Vec<(usize, Vec<(usize, String)>)> = Vec::new();
        for_each_row(&mut workbook, &name, &place, |row, cells| {
            if row > format.skip_rows.unwrap_or(0) {
                first_rows
                    .push((row, cells.iter().map(|(column, value)| (*column, text_of(value))).collect()));
            }
            Ok(if first_rows.len() < ROWS_SEARCHED {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            })
        })?;
        let anchor = anchor.map(simplified);
        let fullest = first_rows.iter().map(|(_, cells)| cells.len()).max().unwrap_or(0);
        // A title may mention the anchor too, but it fills few cells.
        let fitness = |&at: &usize| {
            let cells = &first_rows[at].1;
            (
                cells.iter().any(|(_, text)| Some(simplified(text)) == anchor),
                2 * cells.len() > fullest,
                Reverse(at),
            )
        };
        let candidates = if format.skip_rows.is_some() { first_rows.len().min(1) } else { first_rows.len() };
        let at = (0..candidates).max_by_key(fitness).ok_or_else(|| place.no_rows())?;
        let (header_row, header_cells) = &first_rows[at];
        let mut is_filled = vec![false; LARGEST_SHEET.1 as usize];
        first_rows[at..]
            .iter()
            .flat_map(|(_, cells)| cells)
            .for_each(|&(column, _)| is_filled[column] = true);
        let mut names =
            vec![String::new(); is_filled.iter().rposition(|&filled| filled).map_or(0, |last| last + 1)];
        header_cells.iter().for_each(|(column, text)| names[*column].clone_from(text));
        // The height that a sheet declares is too often wrong to plan by.
        let outline = Outline { place, header: Header::new(names, |column| !is_filled[column]), rows: 0 };
        Ok(Self { outline, workbook, name, header_row: *header_row })
    }

    pub fn read<T>(
        mut self,
        wanted: &[usize],
        map: impl Fn(Block) -> Result<T, Mistake>,
        mut sink: impl FnMut(T) -> Result<(), Mistake>,
    ) -> Result<(), Mistake> {
        let destinations = self.outline.header.destinations(wanted);
        let (mut block, mut words) = (Block::default(), Words::default());
        let mut hand_on = |block: Block, words: Words| sink(map(Block { words: words.in_order(), ..block })?);
        for_each_row(&mut self.workbook, &self.name, &self.outline.place, |row, cells| {
            if row > self.header_row {
                let start = block.values.len();
                block.values.resize(start + wanted.len(), GAP);
                for (column, value) in cells {
                    if let Some(&Some(destination)) = destinations.get(*column) {
                        block.values[start + destination as usize] = cell_of(value, &mut words);
                    }
                }
                block.lines.push(row);
            }
            if block.values.len() >= BLOCK_CELLS {
                hand_on(std::mem::take(&mut block), std::mem::take(&mut words))?;
            }
            Ok(ControlFlow::Continue(()))
        })?;
        hand_on(block, words)
    }
}

/// Unpacks every part into nothing, because the sizes that a zip file declares may be false.
fn check_expansion(file: &File, size: u64, place: &Place, allowance: Allowance) -> Result<(), Mistake> {
    let mut archive = place.guard(|| zip::ZipArchive::new(BufReader::new(file)))?;
    if archive.index_for_name("[Content_Types].xml").is_none() {
        return Err(Mistake::new(
            format!("{place} is a zip file, but not an xlsx workbook"),
            "unpack it, or save it as xlsx or CSV",
        ));
    }
    let (mut left, mut held) = (most_unpacked(size), 0);
    for index in 0..archive.len() {
        let is_held = archive
            .name_for_index(index)
            .is_some_and(|name| name.is_ok_and(|name| name.ends_with("sharedStrings.xml")));
        let part = archive.by_index(index).map_err(|cause| place.damaged(cause))?;
        let bytes = place.guard(|| io::copy(&mut part.take(left + 1), &mut io::sink()))?;
        left = left.checked_sub(bytes).ok_or_else(|| {
            let message = format!("{place} expands more than {MOST_EXPANSION} times, which is the limit");
            Mistake::new(message, "if it really is a table, save it as CSV")
        })?;
        held += if is_held { bytes as usize } else { 0 };
    }
    allowance.check(place, 0, held, 0)
}

/// The sheet called `wanted`, or the only visible one with anything in it.
fn choose_sheet(workbook: &mut Workbook, wanted: Option<&str>, place: &Place) -> Result<String, Mistake> {
    let mut sheets = workbook.sheets_metadata().to_vec();
    sheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
    if let Some(wanted) = wanted {
        let names = sheets.iter().map(|sheet| sheet.name.as_str());
        let found = names.clone().find(|name| name.trim().to_lowercase() == wanted.trim().to_lowercase());
        return found.map(String::from).ok_or_else(|| Mistake::unknown("sheet", wanted, names).at("sheet"));
    }
    let mut filled = Vec::new();
    for sheet in sheets.iter().filter(|sheet| sheet.visible == SheetVisible::Visible) {
        for_each_row(workbook, &sheet.name, place, |_, _| {
            filled.push(sheet.name.clone());
            Ok(ControlFlow::Break(()))
        })?;
    }
    if filled.len() > 1 {
        let remedy = format!("name one with `sheet` in a spec, or with --sheet: {}", list(&filled));
        return Err(Mistake::new(format!("{place} has several sheets"), remedy));
    }
    filled.pop().ok_or_else(|| place.no_rows())
}

/// Calls `visit` with each row that is not blank, and its number from 1.
fn for_each_row(
    workbook: &mut Workbook,
    sheet: &str,
    place: &Place,
    mut visit: impl FnMut(usize, &Row<'_>) -> Result<ControlFlow<()>, Mistake>,
) -> Result<(), Mistake> {
    let mut reader = workbook.worksheet_cells_reader(sheet).map_err(|cause| place.damaged(cause))?;
    let (mut current, mut cells) = (0, Vec::new());
    loop {
        let cell = place.guard(|| reader.next_cell())?;
        let position = cell.as_ref().map(calamine::Cell::get_position);
        if position.is_none_or(|(row, _)| row != current) && !cells.is_empty() {
            if visit(current as usize + 1, &cells)?.is_break() {
                return Ok(());
            }
            cells.clear();
        }
        let Some((cell, (row, column))) = cell.zip(position) else { return Ok(()) };
        if row < current || row >= LARGEST_SHEET.0 || column.max(cells.len() as u32) >= LARGEST_SHEET.1 {
            return Err(place.damaged(format!(
                "the cells of `{}` are out of order or beyond a sheet's limits",
                excerpt(sheet)
            )));
        }
        current = row;
        match cell.get_value() {
            DataRef::Empty => {}
            DataRef::String(text) if text.trim().is_empty() => {}
            DataRef::SharedString(text) if text.trim().is_empty() => {}
            value => cells.push((column as usize, value.clone())),
        }
    }
}

fn cell_of(value: &DataRef<'_>, words: &mut Words) -> f64 {
    match value {
        DataRef::Empty => GAP,
        DataRef::Int(value) => *value as f64,
        DataRef::Float(value) => words.number(*value),
        DataRef::Bool(value) => words.boolean(*value),
        DataRef::SharedString(text) => words.stored_text(text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            words.stored_text(text)
        }
        DataRef::Error(error) => words.stored_text(&error.to_string()),
        // The calendar ends with the year 9999.
        DataRef::DateTime(date) if !(0.0..2_958_466.0).contains(&date.as_f64()) => {
            words.word("a date out of range")
        }
        DataRef::DateTime(date) => {
            let (year, month, day, hour, minute, second, milli) = date.to_ymd_hms_milli();
            let [month, day, hour, minute, second] =
                [month, day, hour, minute, second].map(|part| part as i8);
            match DateTime::new(year as i16, month, day, hour, minute, second, i32::from(milli) * 1_000_000) {
                Ok(moment) if date.as_f64() < 1.0 => words.word(&moment.time().to_string()),
                Ok(moment) => words.moment(moment),
                Err(_) => words.word(&format!("{year}-{month:02}-{day:02}")),
            }
        }
    }
}

/// A cell as a column's name.
fn text_of(value: &DataRef<'_>) -> String {
    match value {
        DataRef::DateTime(_) => {
            let mut words = Words::default();
            cell_of(value, &mut words);
            words.in_order().concat()
        }
        _ => calamine::Data::from(value.clone()).to_string().trim().to_owned(),
    }
}
