//! Turns a column of dates into the features that models can use.

use foldhash::HashMap;
use jiff::civil::{DateTime, date};
use serde::{Deserialize, Serialize};

use super::formats::block::{GAP, is_gap};
use super::infer::roles::Role;
use super::table::Table;
use super::values::chronology::{DayOrder, date_time};
use crate::error::{Mistake, excerpt};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum Part {
    Time,
    Month,
    Weekday,
    Hour,
}

impl Part {
    const ALL: [(Self, &str); 4] =
        [(Self::Time, "time"), (Self::Month, "month"), (Self::Weekday, "weekday"), (Self::Hour, "hour")];

    /// Days since 1970, a month from 1, a weekday from 1 for Monday, or an hour from 0.
    fn of(self, moment: DateTime) -> f64 {
        match self {
            Self::Time => moment.duration_since(date(1970, 1, 1).into()).as_secs_f64() / 86_400.0,
            Self::Month => moment.month().into(),
            Self::Weekday => moment.weekday().to_monday_one_offset().into(),
            Self::Hour => moment.hour().into(),
        }
    }
}

/// Where a feature comes from, if it is part of a date.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct DatePart {
    /// The file's column.
    pub source: String,
    part: Part,
    /// As the training data showed it.
    order: DayOrder,
}

impl DatePart {
    pub(super) fn read(&self, text: &str) -> Result<f64, Mistake> {
        date_time(text, self.order).map(|moment| self.part.of(moment))
    }
}

/// One part of a table's column that varies.
pub struct Found {
    pub name: String,
    pub origin: DatePart,
    /// By the bits of the column's cells.
    values: HashMap<u64, f64>,
}

impl Found {
    /// 1 for a number.
    pub fn terms(&self) -> usize {
        let levels: foldhash::HashSet<u64> = self.values.values().map(|value| value.to_bits()).collect();
        if self.origin.part == Part::Time { 1 } else { levels.len() }
    }
}

/// Fails at the first cell that is no date, or whose day and month could be either way round.
pub fn parts(table: &Table, column: usize) -> Result<Vec<Found>, Mistake> {
    let cells = table.distinct(&[column]).concat().into_iter().filter(|&(cell, _)| !is_gap(cell));
    let texts: Vec<(u64, String)> =
        cells.map(|(cell, _)| (cell.to_bits(), table.label(cell).to_string())).collect();
    let order = DayOrder::of(texts.iter().map(|(_, text)| text.as_str()));
    let moments: HashMap<u64, Result<DateTime, Mistake>> =
        texts.iter().map(|(bits, text)| (*bits, date_time(text, order))).collect();
    table.check(column, |cell| {
        moments.get(&cell.to_bits())?.as_ref().err().map(|own| Mistake::new(&own.message, &own.remedy))
    })?;
    let source = &table.names[column];
    let found = |(part, suffix): (Part, &str)| {
        let values: HashMap<u64, f64> = moments
            .iter()
            .filter_map(|(&bits, moment)| Some((bits, part.of(*moment.as_ref().ok()?))))
            .collect();
        let first = *values.values().next()?;
        let (name, origin) = (format!("{source}.{suffix}"), DatePart { source: source.clone(), part, order });
        values.values().any(|&value| value != first).then_some(Found { name, origin, values })
    };
    let found: Vec<Found> = Part::ALL.into_iter().filter_map(found).collect();
    match found.iter().find(|own| table.names.contains(&own.name)) {
        Some(own) => Err(Mistake::new(
            format!("{} has a column `{}` already", table.place, excerpt(&own.name)),
            "list that in `drop`, or rename it",
        )),
        None => Ok(found),
    }
}

/// Puts the parts of the `dates`, which are columns of the table, among its features. Returns each new
/// column's role, and its origin if it is such a part.
pub(super) fn expand<'a>(
    table: &mut Table,
    roles: &[Role<'a>],
    dates: &[usize],
) -> Result<(Vec<Role<'a>>, Vec<Option<DatePart>>), Mistake> {
    let mut columns: Vec<(usize, Option<Found>)> = Vec::new();
    for (column, &role) in roles.iter().enumerate() {
        // A date that also defines the splits stands after the target, but its parts are features.
        let sources = dates
            .iter()
            .filter(|&&date| date == column && role == Role::Date || date > column && role == Role::Target);
        for &source in sources {
            columns.extend(parts(table, source)?.into_iter().map(|found| (source, Some(found))));
        }
        columns.extend((role != Role::Date).then_some((column, None)));
    }
    if !dates.is_empty() {
        let mut values = Vec::with_capacity(table.rows() * columns.len());
        for row in table.values.chunks_exact(table.width()) {
            values.extend(columns.iter().map(|(source, found)| match found {
                Some(found) => found.values.get(&row[*source].to_bits()).copied().unwrap_or(GAP),
                None => row[*source],
            }));
        }
        let name = |(source, found): &(usize, Option<Found>)| {
            found.as_ref().map_or(&table.names[*source], |own| &own.name).clone()
        };
        table.names = columns.iter().map(name).collect();
        table.are_codes =
            columns.iter().map(|(source, found)| found.is_none() && table.are_codes[*source]).collect();
        table.values = values;
    }
    let described = |(source, found): (usize, Option<Found>)| match found {
        None => (roles[source], None),
        Some(Found { origin, .. }) => {
            (if origin.part == Part::Time { Role::Feature } else { Role::Category }, Some(origin))
        }
    };
    Ok(columns.into_iter().map(described).unzip())
}
