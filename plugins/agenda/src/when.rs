//! Days and times as people and models write them.

use chattree_sdk::{Error, Result};
use jiff::civil::{Date, Time};
use jiff::{Span, Timestamp, ToSpan, ZonedDateTime};

pub(crate) enum When {
    Day(Date),
    Moment(ZonedDateTime),
}

impl When {
    /// Weekdays, times alone and waits are the next after `from`.
    pub(crate) fn parse(text: &str, from: &ZonedDateTime) -> Result<Self> {
        let text = text.trim().to_lowercase();
        parse(&text, from).ok_or_else(|| {
            Error::invalid_argument(format!(
                "{text:?} is not a day or a time; write 2027-01-31, 2027-01-31T14:30, tomorrow, friday@14:30, 14:30 or 20m"
            ))
        })
    }

    pub(crate) fn date(&self) -> Date {
        match self {
            Self::Day(date) => *date,
            Self::Moment(moment) => moment.date(),
        }
    }
}

fn parse(text: &str, from: &ZonedDateTime) -> Option<When> {
    let at =
        |date: Date, time| date.to_datetime(time).to_zoned_datetime(from.time_zone().clone()).ok();
    if let Some(date) = day(text, from.date()) {
        return Some(When::Day(date));
    }
    let with_offset =
        || Some(text.parse::<Timestamp>().ok()?.to_zoned_datetime(from.time_zone().clone()));
    let time_alone = || {
        let time = time(text)?;
        at(from.date(), time).filter(|it| it >= from).or(at(from.date().tomorrow().ok()?, time))
    };
    let day_and_time = || {
        let (date, clock) = text.split_once(['@', ' ']).or_else(|| text.split_once('t'))?;
        at(day(date, from.date())?, time(clock.trim_start_matches("at "))?)
    };
    let wait = || from.checked_add(text.trim_start_matches("in ").parse::<Span>().ok()?).ok();
    // A malformed time such as 25:00 must not pass for a wait.
    let wait = || wait().filter(|_| !text.contains(':'));
    with_offset().or_else(time_alone).or_else(day_and_time).or_else(wait).map(When::Moment)
}

fn day(text: &str, today: Date) -> Option<Date> {
    let is_named = |date: &Date| {
        text.len() >= 3 && date.strftime("%A").to_string().to_lowercase().starts_with(text)
    };
    match text {
        "" | "today" => Some(today),
        "tomorrow" => today.tomorrow().ok(),
        "yesterday" => today.yesterday().ok(),
        _ => Date::strptime("%Y-%m-%d", text)
            .ok()
            .or_else(|| today.series(1.day()).take(7).find(is_named)),
    }
}

fn time(text: &str) -> Option<Time> {
    let text = text.replace(' ', "");
    ["%H:%M", "%H:%M:%S%.f", "%I:%M%p", "%I%p"]
        .iter()
        .find_map(|format| Time::strptime(format, &text).ok())
}
