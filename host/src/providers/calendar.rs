//! Calendars.

use async_trait::async_trait;
pub use chattree_wit::host::calendar::{CalendarEvent, CalendarInfo, EventChanges, NewEvent};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::{Caller, Error, ErrorKind, ServiceError};

/// The host's time zone, in which all-day events and times without a zone are read.
#[derive(Clone, Debug)]
pub struct UserZone(pub(crate) TimeZone);

impl UserZone {
    /// The zone with an IANA name, such as `Europe/Madrid`.
    pub fn named(name: &str) -> Result<Self, Error> {
        TimeZone::get(name).map(Self).map_err(|error| {
            let message =
                format!("\"{name}\" is not a time zone; give an IANA name, such as Europe/Madrid");
            Error::new(ErrorKind::Usage, message).with_source(error)
        })
    }

    /// Its IANA name, such as `Europe/Madrid`, if the system tells it.
    pub fn name(&self) -> Option<&str> {
        self.0.iana_name()
    }

    /// How many seconds it is ahead of UTC at `time`, in milliseconds since the epoch.
    pub fn offset_seconds(&self, time: i64) -> i32 {
        let nearest = if time < 0 { Timestamp::MIN } else { Timestamp::MAX };
        self.0.to_offset(Timestamp::from_millisecond(time).unwrap_or(nearest)).seconds()
    }
}

/// Which events a plugin asks for. Times are milliseconds since the epoch.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EventQuery {
    /// The first moment of the range.
    pub start: i64,
    /// The first moment after it.
    pub end: i64,
    /// The host refuses a longer list, so a provider may stop once it has more.
    pub limit: usize,
}

impl EventQuery {
    /// A query of your own, to test a provider with.
    pub fn new(start: i64, end: i64, limit: usize) -> Self {
        Self { start, end, limit }
    }
}

/// Keeps the user's calendars.
///
/// Every `calendar_id` is one that [`Self::calendars`] has just listed, and nothing is written to a
/// calendar that it listed as read-only. Times lie within the years 1 to 9999.
#[async_trait]
pub trait CalendarProvider: Send + Sync + 'static {
    /// All calendars, of which one is the default.
    async fn calendars(&self, caller: &Caller) -> Result<Vec<CalendarInfo>, ServiceError>;

    /// Whether plugins get the calendars in the order of [`Self::calendars`]. Otherwise the default
    /// is moved to the front.
    fn keeps_its_order(&self) -> bool {
        false
    }

    /// The events and occurrences that overlap the range, in any order.
    async fn events(
        &self,
        caller: &Caller,
        zone: &UserZone,
        calendar_id: &str,
        query: EventQuery,
    ) -> Result<Vec<CalendarEvent>, ServiceError>;

    /// Adds an event. An all-day one already runs from midnight to midnight.
    async fn create(
        &self,
        caller: &Caller,
        zone: &UserZone,
        calendar_id: &str,
        event: NewEvent,
    ) -> Result<CalendarEvent, ServiceError>;

    /// Changes an event or an occurrence. Fails with `NotFound`, or with `InvalidArgument` if it
    /// would then end before it starts.
    async fn update(
        &self,
        caller: &Caller,
        zone: &UserZone,
        calendar_id: &str,
        event_id: &str,
        changes: EventChanges,
    ) -> Result<(), ServiceError>;

    /// Removes an event or an occurrence, or fails with `NotFound`.
    async fn delete(
        &self,
        caller: &Caller,
        zone: &UserZone,
        calendar_id: &str,
        event_id: &str,
    ) -> Result<(), ServiceError>;
}
