//! Times as iCalendar writes them.

use calcard::common::PartialDateTime;
use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::temporal::Pieces;
use jiff::tz::{Offset, TimeZone};

use super::zone::{Zone, Zones};
use crate::base::text::quoted;

#[derive(Clone)]
pub(super) struct CalendarTime {
    pub(super) wall: DateTime,
    pub(super) form: TimeForm,
}

#[derive(Clone, PartialEq)]
pub(super) enum TimeForm {
    Date,
    /// The same on the clock wherever the user is.
    Floating,
    Utc,
    /// With its TZID.
    Zoned(String, Zone),
}

/// A duration in two parts, because a day on the wall clock is not always 24 hours.
#[derive(Clone, Copy, Default)]
pub(super) struct Length {
    pub(super) wall: SignedDuration,
    pub(super) exact: SignedDuration,
}

impl CalendarTime {
    pub(super) fn read(
        value: &PartialDateTime,
        tzid: Option<&str>,
        zones: &mut Zones<'_>,
    ) -> Result<Self, String> {
        let when = Self::without_tzid(value)?;
        Ok(match tzid.filter(|_| when.form == TimeForm::Floating) {
            Some(tzid) => Self { form: TimeForm::Zoned(tzid.to_owned(), zones.get(tzid)?), ..when },
            None => when,
        })
    }

    pub(super) fn without_tzid(value: &PartialDateTime) -> Result<Self, String> {
        let seconds = value.to_date_time().map(|it| {
            it.date_time.and_utc().timestamp()
                - it.offset.map_or(0, |it| it.local_minus_utc().into())
        });
        let wall = seconds.and_then(wall_of).ok_or("it has a date that does not exist")?;
        let form = match (value.has_time(), value.has_zone()) {
            (false, _) => TimeForm::Date,
            (true, true) => TimeForm::Utc,
            (true, false) => TimeForm::Floating,
        };
        Ok(Self { wall, form })
    }

    /// `time` in `form`, or in UTC where that form would mean another moment.
    pub(super) fn at(time: i64, form: &TimeForm, user: &TimeZone) -> Self {
        let zone = form.zone().unwrap_or_else(|| user.into());
        let wall = zone.wall_at(time);
        match *form == TimeForm::Date || zone.millis(wall) == time - time.rem_euclid(1000) {
            true => Self { wall, form: form.clone() },
            false => Self { wall: Zone::UTC.wall_at(time), form: TimeForm::Utc },
        }
    }

    /// The day that this stands for in an all-day series.
    ///
    /// Exporters take the first or the last moment of that day in their own zone, write it in UTC,
    /// and leave the zone out. Zones run from about 11 hours behind UTC to 13 ahead, so the nearest
    /// midnight tells the day. Any other time is taken as it is, and so is noon.
    fn day(&self) -> Date {
        const EARLIEST_MIDNIGHT_AHEAD: Time = Time::constant(11, 0, 0, 0);
        let is_last_moment = self.wall.minute() % 15 == 14 && matches!(self.wall.second(), 0 | 59);
        let is_first_moment = self.wall.minute() % 15 == 0 && self.wall.second() == 0;
        let date = self.wall.date();
        let minute = SignedDuration::from_mins(1);
        match self.form {
            _ if self.is_noon_in_utc() => date,
            TimeForm::Utc if is_first_moment && self.wall.time() >= EARLIEST_MIDNIGHT_AHEAD => {
                date.tomorrow().unwrap_or(date)
            }
            TimeForm::Utc
                if is_last_moment && self.wall.time() < EARLIEST_MIDNIGHT_AHEAD - minute =>
            {
                date.yesterday().unwrap_or(date)
            }
            _ => date,
        }
    }

    /// Midnight in New Zealand, but also how programs write a date that must hold in every zone.
    pub(super) fn is_noon_in_utc(&self) -> bool {
        self.form == TimeForm::Utc && self.wall.time() == Time::constant(12, 0, 0, 0)
    }

    /// This time as a wall time in the zone of `other`.
    pub(super) fn in_zone_of(&self, other: &Self) -> DateTime {
        match (self.form.zone(), other.form.zone()) {
            _ if self.form == TimeForm::Date || other.form == TimeForm::Date => {
                self.day().to_datetime(other.wall.time())
            }
            (Some(own), Some(theirs)) if own != theirs => theirs.wall_at(own.millis(self.wall)),
            _ => self.wall,
        }
    }

    pub(super) fn until(&self, end: &Self) -> Length {
        let not_negative = |length: SignedDuration| length.max(SignedDuration::ZERO);
        match self.form.zone() {
            Some(zone) => {
                let exact = end.form.zone().as_ref().unwrap_or(&zone).millis(end.wall)
                    - zone.millis(self.wall);
                Length {
                    exact: not_negative(SignedDuration::from_millis(exact)),
                    ..Length::default()
                }
            }
            None => Length {
                wall: not_negative(end.wall.duration_since(self.wall)),
                ..Length::default()
            },
        }
    }

    pub(super) fn line(&self, name: &str) -> String {
        let time = compact(self.wall);
        match &self.form {
            TimeForm::Date => format!("{name};VALUE=DATE:{}", self.wall.strftime("%Y%m%d")),
            TimeForm::Floating => format!("{name}:{time}"),
            TimeForm::Utc => format!("{name}:{time}Z"),
            // The file did not spell this TZID in UTF-8, so it cannot be written as it was.
            TimeForm::Zoned(id, zone) if id.contains(char::REPLACEMENT_CHARACTER) => {
                Self::at(zone.millis(self.wall), &TimeForm::Utc, &TimeZone::UTC).line(name)
            }
            TimeForm::Zoned(id, _) if id.contains([':', ';', ',']) => {
                format!("{name};TZID=\"{id}\":{time}")
            }
            TimeForm::Zoned(id, _) => format!("{name};TZID={id}:{time}"),
        }
    }
}

impl TimeForm {
    pub(super) fn zone(&self) -> Option<Zone> {
        match self {
            Self::Date | Self::Floating => None,
            Self::Utc => Some(Zone::UTC),
            Self::Zoned(_, zone) => Some(zone.clone()),
        }
    }
}

pub(super) const COMPACT: &str = "%Y%m%dT%H%M%S";

pub(super) fn compact(wall: DateTime) -> String {
    wall.strftime(COMPACT).to_string()
}

/// calcard counts a wall clock's seconds as if it were in UTC.
const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

pub(super) fn wall_of(seconds: i64) -> Option<DateTime> {
    EPOCH.checked_add(SignedDuration::from_secs(seconds)).ok()
}

pub(super) fn floating(wall: DateTime) -> PartialDateTime {
    PartialDateTime::from_naive_timestamp(wall.duration_since(EPOCH).as_secs())
}

/// A date or a time that is not part of an event, and so has no TZID.
pub(super) fn parse_time(text: &str) -> Result<CalendarTime, String> {
    let mut value = PartialDateTime::default();
    let parse = |text: String| value.parse_timestamp(&mut text.as_bytes().iter().peekable(), false);
    match to_basic_format(text).is_some_and(parse) {
        true => CalendarTime::without_tzid(&value),
        false => Err(format!("{} is not a time such as 20270322T090000", quoted(text))),
    }
}

/// An ISO 8601 date or time as iCalendar spells it. calcard stops at a character that it does not
/// expect and keeps what it has, so that `T09:30Z` would be nine o'clock in no zone.
pub(super) fn to_basic_format(text: &str) -> Option<String> {
    let text = text.trim();
    let is_number =
        |part: &str, digits| part.len() == digits && part.bytes().all(|byte| byte.is_ascii_digit());
    let without_zone = text.trim_end_matches('Z');
    let (date, time) = without_zone.split_once('T').unwrap_or((without_zone, ""));
    if is_number(date, 8) && (time.is_empty() || is_number(time, 6)) {
        return Some(text.to_owned());
    }
    let pieces = Pieces::parse(text).ok().filter(|it| it.time_zone_annotation().is_none())?;
    let Some(time) = pieces.time() else {
        return Some(pieces.date().strftime("%Y%m%d").to_string());
    };
    let wall = pieces.date().to_datetime(time);
    Some(match pieces.to_numeric_offset() {
        Some(offset) => compact(Offset::UTC.to_datetime(offset.to_timestamp(wall).ok()?)) + "Z",
        None => compact(wall),
    })
}
