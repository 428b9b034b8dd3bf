//! Reads dates and times, and puts a column of them in order.

use jiff::civil::DateTime;
use serde::{Deserialize, Serialize};

use crate::data::Label;
use crate::error::{Mistake, excerpt};

pub const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// Year, month, day, hour, minute, second and nanosecond.
type Moment = [u32; 7];

/// Each of the sorted `levels`' rank in time. `name` is their column's.
pub fn time_ranks(levels: &[Label], name: &str) -> Result<Vec<usize>, Mistake> {
    if sort_by_time(levels) {
        return Ok((0..levels.len()).collect());
    }
    let ranks_if = |is_day_first: bool| {
        let read = |level: &Label| moment(&level.to_string(), is_day_first).ok_or_else(|| level.to_string());
        let moments: Vec<Moment> = levels.iter().map(read).collect::<Result<_, _>>()?;
        let mut sorted = moments.clone();
        sorted.sort_unstable();
        Ok(moments.iter().map(|own| sorted.partition_point(|other| other < own)).collect())
    };
    let message = match [true, false].map::<_, Result<Vec<usize>, String>>(ranks_if) {
        [Ok(by_day), Ok(by_month)] if by_day != by_month => {
            format!(
                "dates such as `{}` in `{name}` could have the day or the month first",
                excerpt(&levels[0].to_string())
            )
        }
        [Ok(ranks), _] | [_, Ok(ranks)] => return Ok(ranks),
        [Err(text), Err(_)] => format!("`{}` in `{name}` does not sort by time", excerpt(&text)),
    };
    Err(Mistake::new(message, "use numbers or dates such as 2024-01-31, or sort the file and remove `order`"))
}

/// Which comes first in a date such as `1/3/24`.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum DayOrder {
    DayFirst,
    MonthFirst,
    Unknown,
}

impl DayOrder {
    /// The one in which more of the `texts` are dates.
    pub fn of<'a>(texts: impl Iterator<Item = &'a str> + Clone) -> Self {
        let [by_day, by_month] = [true, false]
            .map(|is_day_first| texts.clone().filter_map(|text| civil(text, is_day_first)).count());
        match by_day.cmp(&by_month) {
            std::cmp::Ordering::Greater => Self::DayFirst,
            std::cmp::Ordering::Less => Self::MonthFirst,
            std::cmp::Ordering::Equal => Self::Unknown,
        }
    }
}

/// The clock's time as it is written, whatever its zone.
pub fn date_time(text: &str, order: DayOrder) -> Result<DateTime, Mistake> {
    let fault = match ([true, false].map(|is_day_first| civil(text, is_day_first)), order) {
        ([Some(moment), _], DayOrder::DayFirst) | ([_, Some(moment)], DayOrder::MonthFirst) => {
            return Ok(moment);
        }
        ([None, None], _) => "is not a date",
        ([_, _], DayOrder::DayFirst | DayOrder::MonthFirst) => {
            "has its day and month the other way round than other dates"
        }
        ([Some(by_day), Some(by_month)], _) if by_day != by_month => "could have the day or the month first",
        ([Some(moment), _] | [_, Some(moment)], _) => return Ok(moment),
    };
    Err(Mistake::new(format!("`{}` {fault}", excerpt(text)), "write dates as 2024-01-31 or 2024-01-31 09:30"))
}

fn civil(text: &str, is_day_first: bool) -> Option<DateTime> {
    // This takes ISO 8601, with or without dashes and zones.
    if let Ok(moment) = text.strip_suffix('Z').unwrap_or(text).parse() {
        return Some(moment);
    }
    let [year, parts @ .., nanosecond] = moment(text, is_day_first)?;
    let [month, day, hour, minute, second] = parts.map(|part| part as i8);
    DateTime::new(year.try_into().ok()?, month, day, hour, minute, second, nanosecond as i32).ok()
}

/// Text does if it is written from the year down, with the same widths throughout.
fn sort_by_time(levels: &[Label]) -> bool {
    let shape = |text: &str| {
        text.bytes().map(|byte| if byte.is_ascii_digit() { b'0' } else { byte }).collect::<Vec<u8>>()
    };
    let first = shape(&levels[0].to_string());
    levels.iter().all(|level| match level {
        Label::Text(text) => {
            let own = shape(text);
            own.starts_with(b"0000")
                && own.iter().zip(&first).all(|(a, b)| a == b)
                && matches!(levels[0], Label::Text(_))
                && !text.ends_with(['M', 'm'])
                && month_named(text.get(5..).unwrap_or_default()).is_none()
        }
        _ => true,
    })
}

fn month_named(word: &str) -> Option<u32> {
    let start = word.get(..3)?;
    Some(MONTHS.iter().position(|month| month[..3].eq_ignore_ascii_case(start))? as u32 + 1)
}

/// Reads `2024-3-1`, `1/3/24`, `1 Mar 2024`, `Mar 1, 2024` or `3/2024`, a time such as `9:30 PM`, or both.
fn moment(text: &str, is_day_first: bool) -> Option<Moment> {
    let clock_start =
        text.find(':').map(|colon| text[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let (date, clock) = text.split_at(clock_start.unwrap_or(text.len()));
    let parts: Vec<&str> =
        date.trim_end_matches('T').split(['-', '/', '.', ' ', ',']).filter(|part| !part.is_empty()).collect();
    let is_year = |part: &str| part.len() == 4 && month_named(part).is_none();
    let [year, month, day] = match parts[..] {
        [] if !clock.is_empty() => ["0", "1", "1"],
        [year, month] if is_year(year) => [year, month, "1"],
        [month, year] if is_year(year) => [year, month, "1"],
        [year, month, day] if is_year(year) => [year, month, day],
        [day, month, year]
            if month_named(month).is_some() || (is_day_first && month_named(day).is_none()) =>
        {
            [year, month, day]
        }
        [month, day, year] => [year, month, day],
        _ => return None,
    };
    // POSIX takes the two-digit years from 69 on to be in the 1900s.
    let year = match year.parse().ok()? {
        year @ 0..69 => 2000 + year,
        year @ 69..100 => 1900 + year,
        year => year,
    };
    let month = month_named(month).or(month.parse().ok()).filter(|month| (1..=12).contains(month))?;
    let day = day.parse().ok().filter(|day| (1..=31).contains(day))?;
    let [hour, minute, second, nanosecond] = time_of_day(clock)?;
    Some([year, month, day, hour, minute, second, nanosecond])
}

fn time_of_day(clock: &str) -> Option<[u32; 4]> {
    if clock.is_empty() {
        return Some([0; 4]);
    }
    let formats = ["%H:%M", "%H:%M:%S%.f", "%I:%M %p", "%I:%M:%S%.f %p"];
    let time = formats.iter().find_map(|format| jiff::civil::Time::strptime(format, clock).ok())?;
    Some(
        [time.hour().into(), time.minute().into(), time.second().into(), time.subsec_nanosecond()]
            .map(i32::unsigned_abs),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ranks(texts: &[&str]) -> Result<Vec<usize>, String> {
        let levels: Vec<Label> = texts.iter().map(|text| Label::read(text)).collect();
        time_ranks(&levels, "day").map_err(|mistake| mistake.message)
    }

    #[test]
    fn dates_are_ranked_however_they_are_written() {
        for texts in [
            ["1/13/2024", "12/1/2023", "2/1/2024"],
            ["13.1.24", "31.12.99", "1.2.24"],
            ["Jan 13, 2024", "June 1, 2023", "1 Feb 2024"],
            ["2024-10-1", "2024-9-30", "2025-1-1"],
            ["2024-Jan", "2023-Dec", "2024-Feb"],
            ["1/2/24 12:00 PM", "1/2/24 9:30 AM", "1/2/24 1:00 PM"],
            ["10:00", "9:30", "10:00:01"],
            ["1/10/2020", "1/9/2020", "1/1/2021"],
        ] {
            assert_eq!(ranks(&texts), Ok(vec![1, 0, 2]), "{texts:?}");
        }
    }

    #[test]
    fn what_has_no_certain_order_is_refused() {
        assert!(ranks(&["1/2/24", "2/1/24"]).unwrap_err().contains("the day or the month first"));
        assert!(ranks(&["1/13/24", "13/1/24"]).unwrap_err().contains("does not sort by time"));
        assert!(ranks(&["autumn", "spring"]).unwrap_err().contains("`autumn`"));
    }
}
