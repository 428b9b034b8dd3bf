//! Validates the keys of a `[[dataset]]` that is read from a file.

use std::path::Path;

use super::raw;
use crate::data::{ColumnChoice, FileSource, Format, OffsetKind, Task, has_extension, no_target};
use crate::error::{Mistake, excerpt};
use crate::keys::either;

pub(super) fn file(
    given: &raw::Dataset,
    path: &Path,
    named: raw::Dataset,
) -> Result<(FileSource, raw::Dataset), Mistake> {
    // LIBSVM files go by all sorts of names, so for others only loading can tell.
    if given.target.is_none()
        && has_extension(path, &["csv", "tsv", "parquet", "xlsx", "xlsb", "xls", "ods", "arff"])
    {
        return Err(no_target());
    }
    let columns = match (&given.columns, &given.drop) {
        (Some(_), Some(_)) => return Err(either("columns", "drop")),
        (Some(columns), None) => ColumnChoice::Only(columns.clone()),
        (None, drop) => ColumnChoice::AllBut(drop.clone().unwrap_or_default()),
    };
    let offset = match (&given.exposure, &given.offset) {
        (Some(_), Some(_)) => return Err(either("exposure", "offset")),
        (Some(name), None) => Some((OffsetKind::Exposure, name.clone())),
        (None, name) => name.clone().map(|name| (OffsetKind::Offset, name)),
    };
    let task = match (&given.event, given.task) {
        (Some(_), None | Some(Task::Survival)) => Some(Task::Survival),
        (Some(_), Some(_)) => {
            let remedy = "remove one of them, or set `task = \"survival\"`";
            return Err(Mistake::new(
                "`event` makes the target a survival time, but `task` does not",
                remedy,
            )
            .at("task"));
        }
        (None, Some(Task::Survival)) => {
            let remedy = "name the 0/1 column that says which times end in an event, as in event = \"died\"";
            return Err(Mistake::new("survival data needs an `event`", remedy).at("task"));
        }
        (None, task) => task,
    };
    if given.event_value.is_some() && given.event.is_none() {
        return Err(Mistake::new("`event_value` has no effect without `event`", "name the column of events")
            .at("event_value"));
    }
    let format = format(given)?;
    let missing = given.missing.unwrap_or_default();
    let resolved = raw::Dataset {
        path: given.path.clone(),
        target: given.target.clone(),
        columns: given.columns.clone(),
        drop: given.drop.clone(),
        positive_class: given.positive_class.clone(),
        categorical: given.categorical.clone(),
        dates: given.dates.clone(),
        missing: given.missing.or(given.target.as_ref().map(|_| missing)),
        weights: given.weights.clone(),
        exposure: given.exposure.clone(),
        offset: given.offset.clone(),
        event: given.event.clone(),
        event_value: given.event_value.clone(),
        sheet: given.sheet.clone(),
        delimiter: given.delimiter.clone(),
        decimal: given.decimal.clone(),
        header: given.header,
        skip_rows: given.skip_rows,
        encoding: given.encoding.clone(),
        ..named
    };
    let source = FileSource {
        path: path.to_owned(),
        format,
        target: given.target.clone(),
        columns,
        task,
        positive_class: given.positive_class.clone(),
        categorical: given.categorical.clone().unwrap_or_default(),
        dates: given.dates.clone().unwrap_or_default(),
        missing,
        weights: given.weights.clone(),
        offset,
        event: given.event.clone(),
        event_value: given.event_value.clone(),
    };
    Ok((source, resolved))
}

/// The keys that say how to read a file.
pub fn format(given: &raw::Dataset) -> Result<Format, Mistake> {
    let character = |key: &str, text: &Option<String>, allowed: &dyn Fn(u8) -> bool, remedy: &str| match text
        .as_deref()
        .map(str::as_bytes)
    {
        None => Ok(None),
        Some(&[byte]) if allowed(byte) => Ok(Some(byte)),
        Some(_) => Err(Mistake::new(
            format!("`{key}` cannot be {:?}", excerpt(text.as_deref().unwrap_or_default())),
            remedy,
        )
        .at(key)),
    };
    let separates = |byte: u8| !byte.is_ascii_alphanumeric() && !b"\"\r\n.+-".contains(&byte);
    let encoding = |label: &String| {
        let unknown = || {
            Mistake::unknown(
                "encoding",
                label,
                ["utf-8", "utf-16le", "utf-16be", "windows-1252", "shift_jis", "gbk"],
            )
            .at("encoding")
        };
        encoding_rs::Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(unknown)
    };
    Ok(Format {
        delimiter: character(
            "delimiter",
            &given.delimiter,
            &separates,
            "use one character, such as \";\", \"\\t\" or \" \"",
        )?,
        decimal: character("decimal", &given.decimal, &|byte| b".,".contains(&byte), "use \".\" or \",\"")?,
        header: given.header,
        skip_rows: given.skip_rows,
        encoding: given.encoding.as_ref().map(encoding).transpose()?,
        sheet: given.sheet.clone(),
    })
}

/// How to read a file that is ambiguous. The fields mean what they do in `[[dataset]]`.
#[derive(Clone, Debug, Default)]
pub struct FileFormat {
    /// The character between fields.
    pub delimiter: Option<String>,
    /// The decimal mark.
    pub decimal: Option<String>,
    /// Whether a row names the columns. If `None`, one must, and must not look like data.
    pub header: Option<bool>,
    /// Lines above the header.
    pub skip_rows: Option<usize>,
    /// The text's encoding.
    pub encoding: Option<String>,
    /// The worksheet of a workbook.
    pub sheet: Option<String>,
}

impl FileFormat {
    /// As a `[[dataset]]` would have them.
    pub(crate) fn keys(&self) -> raw::Dataset {
        let Self { delimiter, decimal, header, skip_rows, encoding, sheet } = self.clone();
        raw::Dataset { delimiter, decimal, header, skip_rows, encoding, sheet, ..Default::default() }
    }
}
