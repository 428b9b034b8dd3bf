//! What a worksheet's cell holds.

use std::borrow::Cow;

use calamine::{Data, DataRef, ExcelDateTime};
use jiff::SignedDuration;
use jiff::civil::DateTime;

use crate::data::formats::block::spelt_moment;

const SECONDS_PER_DAY: f64 = 86_400.0;

#[derive(Clone)]
pub enum Value<'a> {
    Number(f64),
    /// As a CSV file would have it.
    Text(Cow<'a, str>),
    /// A formula that no spreadsheet program has worked out.
    Uncalculated,
}

impl<'a> Value<'a> {
    /// `None` for a blank cell.
    pub fn of_borrowed(value: DataRef<'a>) -> Option<Self> {
        match value {
            DataRef::SharedString(text) => Self::of_text(text.into()),
            other => Self::of(other.into()),
        }
    }

    pub fn of(value: Data) -> Option<Self> {
        let text = match value {
            Data::Empty => return None,
            Data::Int(value) => return Some(Self::Number(value as f64)),
            Data::Float(value) => return Some(Self::Number(value)),
            Data::DateTime(span) if span.is_duration() => return Some(Self::Number(span.as_f64())),
            Data::DurationIso(text) => match text.parse::<SignedDuration>() {
                Ok(span) => return Some(Self::Number(span.as_secs_f64() / SECONDS_PER_DAY)),
                Err(_) => text,
            },
            Data::DateTime(date) => spelt_date(&date),
            Data::DateTimeIso(text) => text.parse().map_or(text, spelt_moment),
            Data::Bool(value) => value.to_string(),
            Data::Error(error) => error.to_string(),
            Data::String(text) => text,
        };
        Self::of_text(text.into())
    }

    fn of_text(text: Cow<'a, str>) -> Option<Self> {
        (!text.trim().is_empty()).then_some(Self::Text(text))
    }

    /// As a column's name.
    pub fn text(&self) -> String {
        match self {
            Self::Number(value) => value.to_string(),
            Self::Text(text) => text.trim().to_owned(),
            Self::Uncalculated => String::new(),
        }
    }

    pub fn owned(&self) -> Value<'static> {
        match self {
            Self::Number(value) => Value::Number(*value),
            Self::Text(text) => Value::Text(text.to_string().into()),
            Self::Uncalculated => Value::Uncalculated,
        }
    }
}

fn spelt_date(date: &ExcelDateTime) -> String {
    // The calendar ends with the year 9999.
    if !(0.0..2_958_466.0).contains(&date.as_f64()) {
        return "a date out of range".into();
    }
    let (year, month, day, hour, minute, second, milli) = date.to_ymd_hms_milli();
    let [month, day, hour, minute, second] = [month, day, hour, minute, second].map(|part| part as i8);
    match DateTime::new(year as i16, month, day, hour, minute, second, i32::from(milli) * 1_000_000) {
        Ok(moment) if date.as_f64() < 1.0 => moment.time().to_string(),
        Ok(moment) => spelt_moment(moment),
        Err(_) => format!("{year}-{month:02}-{day:02}"),
    }
}
