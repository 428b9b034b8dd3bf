//! What calamine does not tell of a zipped workbook, from the files inside it.

use std::io::{self, BufRead, BufReader, Read};

use calamine::Dimensions;
use quick_xml::events::{BytesStart, Event};

use crate::data::input::archive;
use crate::data::input::archive::Archive;
use crate::data::input::limits::{most_unpacked, overexpanded};
use crate::data::input::place::Place;
use crate::error::Mistake;

#[derive(Default)]
pub struct Inventory {
    /// The size of the texts that all sheets share, which are held whole.
    pub shared_text_bytes: usize,
    /// False spares an xlsx sheet the pass that finds its merged cells.
    pub mentions_merges: bool,
}

/// Unpacks every part into nothing, because the sizes that a zip file declares may be false.
pub fn inspect(archive: &mut Archive, size: u64, place: &Place) -> Result<Inventory, Mistake> {
    const MERGE: &[u8] = b"mergeCell";
    let (mut left, mut inventory, mut window) = (most_unpacked(size), Inventory::default(), Vec::new());
    for (index, name) in archive::names(archive) {
        let mut part = archive.by_index(index).map_err(|cause| place.damaged(cause))?;
        loop {
            window.drain(..window.len().saturating_sub(MERGE.len()));
            let bytes = place.guard(|| part.by_ref().take(1 << 16).read_to_end(&mut window))?;
            if bytes == 0 {
                break;
            }
            left = left.checked_sub(bytes as u64).ok_or_else(|| Mistake {
                remedy: "if it really is a table, save it as CSV".into(),
                ..place.damaged(overexpanded())
            })?;
            inventory.mentions_merges |= memchr::memmem::find(&window, MERGE).is_some();
            inventory.shared_text_bytes += if name.contains("sharedStrings.") { bytes } else { 0 };
        }
    }
    Ok(inventory)
}

fn for_each_element(xml: impl BufRead, mut visit: impl FnMut(&BytesStart<'_>)) -> io::Result<()> {
    let (mut reader, mut buffer) = (quick_xml::Reader::from_reader(xml), Vec::new());
    loop {
        match reader.read_event_into(&mut buffer).map_err(io::Error::other)? {
            Event::Start(element) | Event::Empty(element) => visit(&element),
            Event::Eof => return Ok(()),
            _ => {}
        }
        buffer.clear();
    }
}

fn attribute(element: &BytesStart<'_>, name: &str) -> Option<String> {
    Some(element.try_get_attribute(name).ok()??.value.into_owned())
}

fn count(element: &BytesStart<'_>, name: &str) -> Option<u32> {
    attribute(element, name)?.parse().ok()
}

/// The name of each xlsx table that declares a totals row, with that row's number from 1.
pub fn totals_rows(archive: &mut Archive) -> io::Result<Vec<(String, usize)>> {
    let totals_row = |table: &BytesStart<'_>| {
        count(table, "totalsRowCount").filter(|&rows| rows > 0)?;
        let last_row = attribute(table, "ref")?.rsplit(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
        Some((attribute(table, "displayName")?, last_row))
    };
    let mut found = Vec::new();
    for (index, name) in archive::names(archive) {
        if name.contains("tables/") && name.ends_with(".xml") {
            for_each_element(BufReader::new(archive.by_index(index)?), |element| {
                found.extend(totals_row(element))
            })?;
        }
    }
    Ok(found)
}

#[derive(Default)]
pub struct OdsSheet {
    pub merges: Vec<Dimensions>,
    /// The rows and columns up to the last filled cell, which a few bytes can put very far out.
    pub extent: (u32, u32),
}

/// In the order of the workbook.
pub fn ods_sheets(archive: &mut Archive) -> io::Result<Vec<OdsSheet>> {
    let mut sheets = Vec::<OdsSheet>::new();
    let (mut rows, mut column) = (0..0u32, 0u32);
    for_each_element(BufReader::new(archive.by_name("content.xml")?), |element| {
        let times = |name| count(element, name).unwrap_or(1).max(1);
        match (element.name().as_ref(), sheets.last_mut()) {
            ("table:table", _) => {
                sheets.push(OdsSheet::default());
                rows = 0..0;
            }
            ("table:table-row", _) => {
                (rows, column) = (rows.end..rows.end.saturating_add(times("table:number-rows-repeated")), 0);
            }
            ("table:table-cell" | "table:covered-table-cell", Some(sheet)) => {
                let start = (rows.start, column);
                column = column.saturating_add(times("table:number-columns-repeated"));
                if attribute(element, "office:value-type").is_some() {
                    sheet.extent = (rows.end, sheet.extent.1.max(column));
                    let end = (
                        start.0.saturating_add(times("table:number-rows-spanned") - 1),
                        start.1.saturating_add(times("table:number-columns-spanned") - 1),
                    );
                    sheet.merges.extend((end != start).then_some(Dimensions { start, end }));
                }
            }
            _ => {}
        }
    })?;
    Ok(sheets)
}
