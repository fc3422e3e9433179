//! Days and times as people and models write them.

use chattree_sdk::{Error, Result};
use jiff::civil::{Date, Time};
use jiff::{Span, Timestamp, ToSpan, ZonedDateTime};

/// As in "tomorrow at 3 pm".
const MAX_WORDS: usize = 4;

pub(crate) enum When {
    Day(Date),
    Moment(ZonedDateTime),
}

impl When {
    pub(crate) fn parse(text: &str, now: &ZonedDateTime) -> Result<Self> {
        Self::parse_after(text, now, now.date())
    }

    /// Weekdays, times alone and waits are the next after `from`, and "tomorrow" follows `today`.
    pub(crate) fn parse_after(text: &str, from: &ZonedDateTime, today: Date) -> Result<Self> {
        let text = text.trim().to_lowercase();
        parse(&text, from, today).ok_or_else(|| {
            Error::invalid_argument(format!(
                "{text:?} is not a day or a time; write 2027-01-31, 2027-01-31T14:30, tomorrow, friday 14:30, 14:30 or 20m"
            ))
        })
    }

    /// After a slash command, `first` is one word, and the rest of the time starts the `title`.
    pub(crate) fn parse_with_title(
        first: &str,
        title: &str,
        now: &ZonedDateTime,
    ) -> Result<(Self, String)> {
        let ends = title.match_indices(' ').map(|(end, _)| end).take(MAX_WORDS - 1);
        let longer = ends.filter_map(|end| {
            let when = Self::parse(&format!("{first} {}", &title[..end]), now).ok()?;
            Some((when, title[end..].trim().to_owned()))
        });
        longer.last().map_or_else(|| Ok((Self::parse(first, now)?, title.to_owned())), Ok)
    }

    pub(crate) fn date(&self) -> Date {
        match self {
            Self::Day(date) => *date,
            Self::Moment(moment) => moment.date(),
        }
    }
}

fn parse(text: &str, from: &ZonedDateTime, today: Date) -> Option<When> {
    let zone = || from.time_zone().clone();
    let at = |date: Date, time| date.to_datetime(time).to_zoned_datetime(zone()).ok();
    let day = |text| day(text, from.date(), today);
    if let Some(date) = day(text) {
        return Some(When::Day(date));
    }
    let with_offset = || Some(text.parse::<Timestamp>().ok()?.to_zoned_datetime(zone()));
    let time_alone = || {
        let time = time(text)?;
        at(from.date(), time).filter(|it| it >= from).or(at(from.date().tomorrow().ok()?, time))
    };
    let day_and_time = || {
        let (date, clock) = text.split_once(['@', ' ']).or_else(|| text.split_once('t'))?;
        at(day(date)?, time(clock.trim_start_matches("at "))?)
    };
    let time_and_day =
        || text.rsplit_once(' ').and_then(|(clock, date)| at(day(date)?, time(clock)?));
    // A malformed time such as 25:00 must not pass for a wait.
    let wait = || {
        let span =
            text.trim_start_matches("in ").parse::<Span>().ok().filter(|_| !text.contains(':'));
        from.checked_add(span?).ok()
    };
    let moment = with_offset().or_else(time_alone).or_else(day_and_time).or_else(time_and_day);
    moment.or_else(wait).map(When::Moment)
}

fn day(text: &str, from: Date, today: Date) -> Option<Date> {
    let is_named = |date: &Date| {
        text.len() >= 3 && date.strftime("%A").to_string().to_lowercase().starts_with(text)
    };
    match text {
        "today" => Some(today),
        "tomorrow" => today.tomorrow().ok(),
        "yesterday" => today.yesterday().ok(),
        // 27-01-05 could mean several days.
        _ if text.find('-') == Some(4) => Date::strptime("%Y-%m-%d", text).ok(),
        _ => from.series(1.day()).take(7).find(is_named),
    }
}

pub(crate) fn time(text: &str) -> Option<Time> {
    let text = text.to_lowercase().replace(' ', "").replace("noon", "12:00");
    let formats = ["%H:%M", "%H:%M:%S%.f", "%I:%M%p", "%I%p"];
    formats.iter().find_map(|format| Time::strptime(format, &text).ok())
}
