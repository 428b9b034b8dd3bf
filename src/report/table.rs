//! Tables of results, in memory and as CSV.

use std::fmt::Write as _;
use std::io::{self, Write};

use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::value::Value;

/// Named columns. In JSON it is a list of objects.
#[derive(Clone, Debug, Default)]
pub struct Table {
    columns: Vec<String>,
    /// Row after row.
    cells: Vec<Value>,
}

/// One row of a [`Table`].
#[derive(Clone, Copy)]
pub struct Row<'a> {
    columns: &'a [String],
    cells: &'a [Value],
}

impl<'a> Row<'a> {
    /// [`Value::Empty`] if the table has no such column.
    pub fn get(&self, column: &str) -> &'a Value {
        self.columns.iter().position(|name| name == column).map_or(&Value::Empty, |index| &self.cells[index])
    }

    /// The cell, if it is a number.
    pub fn number(&self, column: &str) -> Option<f64> {
        self.get(column).as_number()
    }

    /// The cell if it is text, else an empty string.
    pub fn text(&self, column: &str) -> &'a str {
        if let Value::Text(text) = self.get(column) { text } else { "" }
    }

    /// Whether the cell is `true`.
    pub fn is(&self, column: &str) -> bool {
        *self.get(column) == Value::Boolean(true)
    }

    /// The columns' names and this row's cells.
    pub fn cells(&self) -> impl Iterator<Item = (&'a str, &'a Value)> + use<'a> {
        self.columns.iter().map(String::as_str).zip(self.cells)
    }
}

impl Table {
    pub(super) fn collect(rows: Rows<'_>) -> Self {
        let mut cells = Vec::new();
        (rows.emit)(&mut |row| cells.extend_from_slice(row));
        Self { columns: rows.columns, cells }
    }

    /// The columns' names.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// The rows, in order.
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> + Clone {
        self.cells.chunks(self.columns.len().max(1)).map(|cells| Row { columns: &self.columns, cells })
    }

    /// The first `width` columns.
    pub(super) fn leading(&self, width: usize) -> Rows<'_> {
        Rows::new(self.columns[..width].to_vec(), move |sink| {
            self.rows().for_each(|row| sink(&row.cells[..width]))
        })
    }

    pub(super) fn whole(&self) -> Rows<'_> {
        self.leading(self.columns.len())
    }

    /// Writes the table as the result files have it.
    pub fn write_csv(&self, out: impl Write) -> io::Result<()> {
        self.whole().write_csv(out)
    }
}

pub(super) type Sink<'a> = &'a mut dyn FnMut(&[Value]);

/// A table that is made row by row, so that a long one need never be in memory.
pub(super) struct Rows<'a> {
    columns: Vec<String>,
    emit: Box<dyn FnOnce(Sink<'_>) + Send + 'a>,
}

impl<'a> Rows<'a> {
    pub fn new(columns: Vec<String>, emit: impl FnOnce(Sink<'_>) + Send + 'a) -> Self {
        Self { columns, emit: Box::new(emit) }
    }

    pub fn write_csv(self, out: impl Write) -> io::Result<()> {
        let mut writer = csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(out);
        let mut outcome = writer.write_record(&self.columns);
        let (mut record, mut text) = (csv::ByteRecord::new(), String::new());
        (self.emit)(&mut |row| {
            record.clear();
            for cell in row {
                text.clear();
                let _ = write!(text, "{}{cell}", guard(cell));
                record.push_field(text.as_bytes());
            }
            if outcome.is_ok() {
                outcome = writer.write_byte_record(&record);
            }
        });
        outcome?;
        writer.flush()
    }
}

/// One line, as the result files have it.
pub(crate) fn write_csv_row(out: &mut Vec<u8>, cells: &[Value]) {
    let _ =
        csv::Writer::from_writer(out).write_record(cells.iter().map(|cell| format!("{}{cell}", guard(cell))));
}

fn guard(cell: &Value) -> &'static str {
    if matches!(cell, Value::Text(text) if reads_as_formula(text)) { "'" } else { "" }
}

/// Whether a spreadsheet would evaluate the text. Text that already looks guarded is guarded
/// again, so that removing one quote always restores it.
fn reads_as_formula(text: &str) -> bool {
    text.trim_start_matches('\'').starts_with(['=', '+', '-', '@', '\t', '\r'])
        && !text.parse::<f64>().is_ok_and(f64::is_finite)
}

impl Serialize for Row<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_map(Some(self.cells.len()))?;
        self.cells().try_for_each(|(column, cell)| object.serialize_entry(column, cell))?;
        object.end()
    }
}

impl Serialize for Table {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.rows())
    }
}

impl<'de> Deserialize<'de> for Table {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let objects = Vec::<serde_json::Map<String, serde_json::Value>>::deserialize(deserializer)?;
        let columns: Vec<String> = objects.first().map_or_default(|first| first.keys().cloned().collect());
        let cell = |written: Option<&serde_json::Value>| match written {
            None | Some(serde_json::Value::Null) => Ok(Value::Empty),
            // An untagged enum is slow to try each of its variants.
            Some(serde_json::Value::String(text)) => Ok(text.as_str().into()),
            Some(serde_json::Value::Number(number)) => {
                Ok(number.as_i64().map_or(number.as_f64().into(), Value::Integer))
            }
            Some(other) => Value::deserialize(other),
        };
        let cells = objects.iter().flat_map(|object| columns.iter().map(|column| cell(object.get(column))));
        Ok(Self { cells: cells.collect::<Result<_, _>>().map_err(serde::de::Error::custom)?, columns })
    }
}
