//! The user's calendars.

use std::sync::Arc;

use chattree_wit::host::calendar::{CalendarEvent, CalendarInfo, EventChanges, NewEvent};

use super::creations::Creations;
use super::{Dependencies, Result, Service, bind};
use crate::base::check;
use crate::base::text::quoted;
use crate::limits::NoteLimits;
use crate::providers::event_times::{TIMES, check_order, check_times, whole_days};
use crate::providers::{CalendarProvider, CurrentProviders, EventQuery, UserZone};
use crate::{Caller, ServiceError};

bind!(calendar {
    async fn calendars() -> Result<Vec<CalendarInfo>> = [CalendarRead];
    async fn events(calendar_id: Option<String>, start: i64, end: i64) -> Result<Vec<CalendarEvent>> = [CalendarRead];
    async fn create(calendar_id: Option<String>, event: NewEvent) -> Result<CalendarEvent> = [CalendarCreate];
    async fn update(calendar_id: Option<String>, event_id: String, changes: EventChanges) -> Result<()> = [CalendarUpdate];
    async fn delete(calendar_id: Option<String>, event_id: String) -> Result<()> = [CalendarDelete];
});

pub(crate) struct Calendar {
    providers: CurrentProviders,
    zone: UserZone,
    creations: Creations,
    text_limits: NoteLimits,
    max_events: usize,
}

impl Service for Calendar {
    fn new(dependencies: &Dependencies) -> Self {
        Self {
            providers: dependencies.providers.clone(),
            zone: UserZone(dependencies.zone.clone()),
            creations: Creations::new(dependencies, "calendar events"),
            text_limits: dependencies.limits.notes,
            max_events: dependencies.limits.device.calendar_events,
        }
    }
}

impl Calendar {
    /// Take it once for an operation, since another may be attached meanwhile.
    fn provider(&self) -> Result<Arc<dyn CalendarProvider>> {
        let message = "this host has no calendars; its application must provide them";
        self.providers
            .get(|it| &it.calendar)
            .ok_or_else(|| ServiceError::Unsupported(message.into()))
    }

    async fn calendars(&self, caller: &Caller) -> Result<Vec<CalendarInfo>> {
        in_order(&*self.provider()?, caller).await
    }

    async fn events(
        &self,
        caller: &Caller,
        calendar_id: Option<String>,
        start: i64,
        end: i64,
    ) -> Result<Vec<CalendarEvent>> {
        check_order(start, end)?;
        let provider = self.provider()?;
        let calendar = find(&*provider, caller, calendar_id).await?;
        let [start, end] = [start, end].map(|time| time.clamp(*TIMES.start(), *TIMES.end()));
        let query = EventQuery { start, end, limit: self.max_events };
        let mut events = provider.events(caller, &self.zone, &calendar.id, query).await?;
        if events.len() > self.max_events {
            return Err(ServiceError::LimitExceeded(format!(
                "the range has more than {} events; ask for a shorter one",
                self.max_events
            )));
        }
        events.sort_by(|a, b| (a.start, a.end, &a.id).cmp(&(b.start, b.end, &b.id)));
        Ok(events)
    }

    async fn create(
        &self,
        caller: &Caller,
        calendar_id: Option<String>,
        mut event: NewEvent,
    ) -> Result<CalendarEvent> {
        self.check_text(Some(&event.title), &event.description, &event.location)?;
        check_times(Some(event.start), Some(event.end))?;
        if event.all_day {
            (event.start, event.end) = whole_days(event.start, event.end, &self.zone.0)?;
        }
        let provider = self.provider()?;
        let calendar = writable(&*provider, caller, calendar_id).await?;
        let create = provider.create(caller, &self.zone, &calendar, event);
        self.creations.count(caller, create, |event| &event.id).await
    }

    async fn update(
        &self,
        caller: &Caller,
        calendar_id: Option<String>,
        event_id: String,
        changes: EventChanges,
    ) -> Result<()> {
        self.check_text(changes.title.as_deref(), &changes.description, &changes.location)?;
        check_times(changes.start, changes.end)?;
        let provider = self.provider()?;
        let calendar = writable(&*provider, caller, calendar_id).await?;
        provider.update(caller, &self.zone, &calendar, &event_id, changes).await
    }

    async fn delete(
        &self,
        caller: &Caller,
        calendar_id: Option<String>,
        event_id: String,
    ) -> Result<()> {
        let provider = self.provider()?;
        let calendar = writable(&*provider, caller, calendar_id).await?;
        provider.delete(caller, &self.zone, &calendar, &event_id).await?;
        self.creations.forget(&event_id).await
    }

    fn check_text(
        &self,
        title: Option<&str>,
        description: &Option<String>,
        location: &Option<String>,
    ) -> Result<()> {
        let NoteLimits { title_chars, content_chars, .. } = self.text_limits;
        title.map_or(Ok(()), |title| check::not_blank("an event's title", title))?;
        [
            ("an event's title", title, title_chars),
            ("an event's description", description.as_deref(), content_chars),
            ("an event's location", location.as_deref(), title_chars),
        ]
        .into_iter()
        .try_for_each(|(what, text, max)| check::chars(what, text.unwrap_or_default(), max))
    }
}

async fn in_order(provider: &dyn CalendarProvider, caller: &Caller) -> Result<Vec<CalendarInfo>> {
    let mut calendars = provider.calendars(caller).await?;
    if !provider.keeps_its_order() {
        calendars.sort_by_key(|calendar| !calendar.is_default);
    }
    Ok(calendars)
}

async fn find(
    provider: &dyn CalendarProvider,
    caller: &Caller,
    id: Option<String>,
) -> Result<CalendarInfo> {
    let calendars = in_order(provider, caller).await?.into_iter();
    let named = calendars.filter(|it| id.as_ref().is_none_or(|id| *id == it.id));
    named.min_by_key(|calendar| !calendar.is_default).ok_or_else(|| {
        ServiceError::NotFound(match id {
            Some(id) => format!("no calendar has the id {}; list the calendars", quoted(&id)),
            None => "the user has no calendar; add one first".into(),
        })
    })
}

async fn writable(
    provider: &dyn CalendarProvider,
    caller: &Caller,
    id: Option<String>,
) -> Result<String> {
    let calendar = find(provider, caller, id).await?;
    match calendar.is_read_only {
        false => Ok(calendar.id),
        true => Err(ServiceError::Blocked(format!(
            "the calendar {} is read-only; choose another",
            quoted(&calendar.id)
        ))),
    }
}
