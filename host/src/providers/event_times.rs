//! The rules for a calendar event's times, which the service and the providers both apply.

use std::ops::RangeInclusive;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::Result;
use crate::ServiceError;

/// 0001-01-03 to 9999-12-01, so that the year has four digits in every time zone.
pub(crate) const TIMES: RangeInclusive<i64> = -62_135_424_000_000..=253_399_622_400_000;

/// Checks the times that an event is to have, as far as they are known.
pub(crate) fn check_times(start: Option<i64>, end: Option<i64>) -> Result<()> {
    if start.iter().chain(&end).any(|time| !TIMES.contains(time)) {
        return Err(out_of_range());
    }
    start.zip(end).map_or(Ok(()), |(start, end)| check_order(start, end))
}

pub(crate) fn check_order(start: i64, end: i64) -> Result<()> {
    match start <= end {
        true => Ok(()),
        false => Err(ServiceError::InvalidArgument(
            "the end is before the start; give a later end".into(),
        )),
    }
}

fn out_of_range() -> ServiceError {
    let message = "an event must lie within the years 1 to 9999; give milliseconds since 1970";
    ServiceError::InvalidArgument(message.into())
}

/// From the midnight before `start` to the one after `end`, and at least a day.
pub(crate) fn whole_days(start: i64, end: i64, zone: &TimeZone) -> Result<(i64, i64)> {
    let days = || {
        let date =
            |time| Timestamp::from_millisecond(time).map(|time| zone.to_datetime(time).date());
        let midnight = |date: jiff::civil::Date| zone.to_timestamp(date.into());
        let (first, last) = (date(start)?, date(start.max(end - 1))?);
        Ok((midnight(first)?.as_millisecond(), midnight(last.tomorrow()?)?.as_millisecond()))
    };
    days().map_err(|_: jiff::Error| out_of_range())
}
