//! Dates and times of day, as numbers of days.

use chrono::{Datelike, FixedOffset, NaiveDate, NaiveTime, Timelike};

const SECONDS_A_DAY: f64 = 86_400.0;
/// Formats that can be read in one way only. Two digits after a month's name are a year only beside a day.
const CLEAR: [&str; 4] = ["%Y %m %d", "%d %B %Y", "%d %B %y", "%B %d %Y"];
const MONTHS: [&str; 2] = ["%Y %m %d", "%B %Y %d"];
const TIMES: [&str; 4] = ["%I:%M:%S %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];

/// How `01/02/2024` is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

impl DateOrder {
    pub fn name(self) -> &'static str {
        match self {
            Self::DayFirst => "day-first",
            Self::MonthFirst => "month-first",
        }
    }

    fn formats(self) -> [&'static str; 2] {
        match self {
            Self::DayFirst => ["%d %m %Y", "%d %m %y"],
            Self::MonthFirst => ["%m %d %Y", "%m %d %y"],
        }
    }
}

/// The days since 1970 began, in UTC if the time has an offset. A time alone is its part of a day.
pub fn days(text: &str, order: DateOrder) -> Option<f64> {
    let hour = text.find(':').map(|colon| text[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let (date, time) = text.split_at(hour.unwrap_or(text.len()));
    let time = if time.is_empty() { None } else { Some(part_of_day(time)?) };
    match date.trim_end_matches(['T', ' ', ',']) {
        "" => time,
        date => Some(f64::from(calendar_day(date, order)?.to_epoch_days()) + time.unwrap_or(0.0)),
    }
}

fn calendar_day(text: &str, order: DateOrder) -> Option<NaiveDate> {
    let parts: Vec<&str> = text.split(['-', '/', '.', ',', ' ']).filter(|part| !part.is_empty()).collect();
    // `%Y` takes any digits, and 1.2.10 is a version, not a date.
    let is_version = text.contains('.') && text.len() < 8;
    let parse = |text: &str, format: &str| {
        NaiveDate::parse_from_str(text, format).ok().filter(|day| day.year() > 999)
    };
    match parts.len() {
        3 if !is_version => {
            CLEAR.iter().chain(&order.formats()).find_map(|format| parse(&parts.join(" "), format))
        }
        2 if !text.contains(['.', ',']) && parts[1].len() > 1 => {
            MONTHS.iter().find_map(|format| parse(&format!("{} 1", parts.join(" ")), format))
        }
        _ => None,
    }
}

fn part_of_day(text: &str) -> Option<f64> {
    // `%M` takes one digit too, and 1:2 is a ratio.
    text.split_once(':')?.1.get(..2)?.parse::<u8>().ok()?;
    let (time, zone) = TIMES.iter().find_map(|format| NaiveTime::parse_and_remainder(text, format).ok())?;
    let offset = match zone.trim() {
        "" | "Z" | "UTC" => 0,
        zone => zone.parse::<FixedOffset>().or_else(|_| format!("{zone}00").parse()).ok()?.local_minus_utc(),
    };
    let seconds = f64::from(time.num_seconds_from_midnight()) + 1e-9 * f64::from(time.nanosecond());
    Some((seconds - f64::from(offset)) / SECONDS_A_DAY)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_day_gives_its_number() {
        let same = [
            "2021-06-01",
            "2021/6/1",
            "01.06.2021",
            "1/6/21",
            "1 Jun 2021",
            "01-Jun-21",
            "June 1, 2021",
            "2021-06",
        ];
        same.iter().for_each(|text| assert_eq!(days(text, DateOrder::DayFirst), Some(18_779.0), "{text}"));
        let evening =
            ["6/1/2021 18:00", "6/1/21 6:00 PM", "2021-06-01T18:00:00.000Z", "2021-06-01 23:30:00+05:30"];
        evening
            .iter()
            .for_each(|text| assert_eq!(days(text, DateOrder::MonthFirst), Some(18_779.75), "{text}"));
        assert_eq!(days("6:00", DateOrder::DayFirst), Some(0.25));
        for text in ["1.2.10", "10-20", "31/02/2021", "May", "1 - 10%", "2021-06-01 later", "25:00", "1:2"] {
            assert_eq!(days(text, DateOrder::DayFirst), None, "{text}");
        }
    }
}
