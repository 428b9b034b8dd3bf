//! An xlsx, xlsb, xls or ods workbook, as rows of cells.

use std::io::BufReader;
use std::ops::ControlFlow;

use calamine::{Dimensions, Ods, Reader, SheetType, SheetVisible, Sheets, Xls, XlsOptions, Xlsb, Xlsx};

use super::parts;
use super::parts::OdsSheet;
use super::value::Value;
use crate::data::input::archive::Archive;
use crate::data::input::limits::Allowance;
use crate::data::input::place::Place;
use crate::data::input::shared_file::SharedFile;
use crate::error::{Mistake, excerpt, list};

/// The rows and columns that the formats allow.
pub const LARGEST_SHEET: (u32, u32) = (1 << 20, 1 << 14);
/// An xls or ods sheet is held whole, with its formulas, and copied to be read.
const HELD_CELL_BYTES: usize = 96;

/// The filled cells of a row, each after its column.
pub type Row<'a> = Vec<(usize, Value<'a>)>;
/// A row and a column, from 0, and what is there.
type Cell<'a> = ((u32, u32), Option<Value<'a>>);

pub struct Book {
    sheets: Sheets<BufReader<SharedFile>>,
    mentions_merges: bool,
    totals_rows: Vec<(String, usize)>,
    ods_sheets: Vec<OdsSheet>,
}

impl Book {
    fn new(sheets: Sheets<BufReader<SharedFile>>) -> Self {
        Self { sheets, mentions_merges: false, totals_rows: Vec::new(), ods_sheets: Vec::new() }
    }

    pub fn open_xls(file: SharedFile, place: &Place, allowance: Allowance) -> Result<Self, Mistake> {
        allowance.check(place, 0, file.size() as usize, 0)?;
        let mut options = XlsOptions::default();
        options.max_cells = options.max_cells.min(allowance.0 / HELD_CELL_BYTES);
        // A workbook of any kind is wrapped in this format when it is given a password.
        let remedy = "save it as xlsx or CSV, without a password".into();
        let book = place.guard(|| Xls::new_with_options(BufReader::new(file), options));
        Ok(Self::new(Sheets::Xls(book.map_err(|mistake| Mistake { remedy, ..mistake })?)))
    }

    /// `None` if the `archive`, which is in `file`, is no workbook. It was packed into `size` bytes.
    pub fn open_zipped(
        file: SharedFile,
        archive: &mut Archive,
        size: u64,
        place: &Place,
        allowance: Allowance,
    ) -> Result<Option<Self>, Mistake> {
        let has = |name| archive.index_for_name(name).is_some();
        let (is_excel, is_binary) = (has("[Content_Types].xml"), has("xl/workbook.bin"));
        if !(is_excel || has("mimetype") && has("content.xml")) {
            return Ok(None);
        }
        let (inventory, file) = (parts::inspect(archive, size, place)?, BufReader::new(file));
        allowance.check(place, 0, inventory.shared_text_bytes, 0)?;
        Ok(Some(if is_binary {
            Self::new(Sheets::Xlsb(place.guard(|| Xlsb::new(file))?))
        } else if is_excel {
            Self {
                mentions_merges: inventory.mentions_merges,
                totals_rows: place.guard(|| parts::totals_rows(archive))?,
                ..Self::new(Sheets::Xlsx(place.guard(|| Xlsx::new(file))?))
            }
        } else {
            let ods_sheets = place.guard(|| parts::ods_sheets(archive))?;
            let cells = ods_sheets.iter().map(|sheet| sheet.extent.0 as usize * sheet.extent.1 as usize);
            allowance.check(
                place,
                0,
                cells.fold(0, usize::saturating_add).saturating_mul(HELD_CELL_BYTES),
                0,
            )?;
            Self { ods_sheets, ..Self::new(Sheets::Ods(place.guard(|| Ods::new(file))?)) }
        }))
    }

    /// The sheet called `wanted`, or the only visible one with anything in it.
    pub fn choose_sheet(&mut self, wanted: Option<&str>, place: &Place) -> Result<String, Mistake> {
        let mut sheets = self.sheets.sheets_metadata().to_vec();
        sheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
        if let Some(wanted) = wanted {
            let names = sheets.iter().map(|sheet| sheet.name.as_str());
            let found = names.clone().find(|name| name.trim().to_lowercase() == wanted.trim().to_lowercase());
            return found
                .map(String::from)
                .ok_or_else(|| Mistake::unknown("sheet", wanted, names).at("sheet"));
        }
        let mut filled = Vec::new();
        for sheet in sheets.iter().filter(|sheet| sheet.visible == SheetVisible::Visible) {
            self.for_each_row(&sheet.name, place, |_, _| {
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

    pub fn merges(&mut self, sheet: &str, place: &Place) -> Result<Vec<Dimensions>, Mistake> {
        match &mut self.sheets {
            Sheets::Xlsx(_) if !self.mentions_merges => Ok(Vec::new()),
            Sheets::Xlsx(book) => place.guard(|| book.merge_cells_by_sheet_name(sheet)),
            Sheets::Xlsb(book) => place.guard(|| book.merge_cells_by_sheet_name(sheet)),
            Sheets::Xls(book) => place.guard(|| book.merge_cells_by_sheet_name(sheet)),
            Sheets::Ods(book) => {
                let found =
                    book.sheet_names().into_iter().zip(&self.ods_sheets).find(|(name, _)| name == sheet);
                Ok(found.map(|(_, sheet)| sheet.merges.clone()).unwrap_or_default())
            }
        }
    }

    /// The rows, from 1, that the sheet's tables declare to hold their totals.
    pub fn totals_rows(&mut self, sheet: &str, place: &Place) -> Result<Vec<usize>, Mistake> {
        let (Sheets::Xlsx(book), false) = (&mut self.sheets, self.totals_rows.is_empty()) else {
            return Ok(Vec::new());
        };
        place.guard(|| book.load_tables())?;
        let tables = book.table_names_in_sheet(sheet);
        Ok(self
            .totals_rows
            .iter()
            .filter(|(table, _)| tables.contains(&table))
            .map(|&(_, row)| row)
            .collect())
    }

    /// Calls `visit` with each row that is not blank, and its number from 1.
    pub fn for_each_row(
        &mut self,
        sheet: &str,
        place: &Place,
        visit: impl FnMut(usize, &mut Row<'_>) -> Result<ControlFlow<()>, Mistake>,
    ) -> Result<(), Mistake> {
        match &mut self.sheets {
            Sheets::Xlsx(book) => {
                let mut reader = book.worksheet_cells_reader(sheet).map_err(|cause| place.damaged(cause))?;
                let next = || {
                    Ok(place.guard(|| reader.next_cell_with_formula_metadata())?.map(|cell| {
                        match cell.value {
                            calamine::DataRef::Empty if cell.formula.is_some() => {
                                (cell.pos, Some(Value::Uncalculated))
                            }
                            value => (cell.pos, Value::of_borrowed(value)),
                        }
                    }))
                };
                group_by_row(next, sheet, place, visit)
            }
            Sheets::Xlsb(book) => {
                let mut reader = book.worksheet_cells_reader(sheet).map_err(|cause| place.damaged(cause))?;
                let next = || {
                    let cell = place.guard(|| reader.next_cell())?;
                    Ok(cell.map(|cell| (cell.get_position(), Value::of_borrowed(cell.get_value().clone()))))
                };
                group_by_row(next, sheet, place, visit)
            }
            held => {
                let range = place.guard(|| held.worksheet_range(sheet))?;
                let (top, left) = range.start().unwrap_or_default();
                let mut cells = range.used_cells().map(|(row, column, value)| {
                    ((top + row as u32, left + column as u32), Value::of(value.clone()))
                });
                group_by_row(|| Ok(cells.next()), sheet, place, visit)
            }
        }
    }
}

fn group_by_row<'a>(
    mut next: impl FnMut() -> Result<Option<Cell<'a>>, Mistake>,
    sheet: &str,
    place: &Place,
    mut visit: impl FnMut(usize, &mut Row<'_>) -> Result<ControlFlow<()>, Mistake>,
) -> Result<(), Mistake> {
    let (mut current, mut cells) = (0, Vec::new());
    loop {
        let cell = next()?;
        if cell.as_ref().is_none_or(|&((row, _), _)| row != current) && !cells.is_empty() {
            if visit(current as usize + 1, &mut cells)?.is_break() {
                return Ok(());
            }
            cells.clear();
        }
        let Some(((row, column), value)) = cell else { return Ok(()) };
        if row < current || row >= LARGEST_SHEET.0 || column.max(cells.len() as u32) >= LARGEST_SHEET.1 {
            return Err(place.damaged(format!(
                "the cells of `{}` are out of order or beyond a sheet's limits",
                excerpt(sheet)
            )));
        }
        current = row;
        cells.extend(value.map(|value| (column as usize, value)));
    }
}
