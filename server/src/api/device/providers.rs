//! Each method of a provider, as a request to the application.

use async_trait::async_trait;
use chattree_host::providers::*;
use chattree_host::{Caller, ServiceError};
use jiff::Timestamp;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use super::Device;
use crate::wire::device::results;

type Result<T> = std::result::Result<T, ServiceError>;

impl Device {
    /// For a method without a result. Whatever comes as one is ignored.
    async fn tell<'a>(
        &self,
        caller: impl Into<Option<&'a Caller>>,
        method: &'static str,
        arguments: Value,
    ) -> Result<()> {
        self.ask::<IgnoredAny>(caller, method, arguments).await.map(drop)
    }

    async fn ask_list<W, T>(
        &self,
        caller: &Caller,
        method: &'static str,
        arguments: Value,
    ) -> Result<Vec<T>>
    where
        W: DeserializeOwned + Into<T> + Send + 'static,
    {
        Ok(self.ask::<Vec<W>>(caller, method, arguments).await?.into_iter().map(W::into).collect())
    }

    async fn ask_note(
        &self,
        caller: &Caller,
        method: &'static str,
        arguments: Value,
    ) -> Result<Option<Note>> {
        Ok(self.ask::<Option<results::Note>>(caller, method, arguments).await?.map(Into::into))
    }

    async fn ask_reminder(
        &self,
        caller: &Caller,
        method: &'static str,
        arguments: Value,
    ) -> Result<Option<Reminder>> {
        Ok(self.ask::<Option<results::Reminder>>(caller, method, arguments).await?.map(Into::into))
    }
}

/// The services have checked that times are in range.
fn time(millis: i64) -> Timestamp {
    Timestamp::from_millisecond(millis).unwrap_or_default()
}

#[async_trait]
impl CalendarProvider for Device {
    async fn calendars(&self, caller: &Caller) -> Result<Vec<CalendarInfo>> {
        self.ask_list::<results::Calendar, _>(caller, "calendar.calendars", json!({})).await
    }

    async fn events(
        &self,
        caller: &Caller,
        _: &UserZone,
        calendar_id: &str,
        query: EventQuery,
    ) -> Result<Vec<CalendarEvent>> {
        let arguments =
            json!({"calendarId": calendar_id, "start": time(query.start), "end": time(query.end)});
        let events: Vec<results::Event> = self.ask(caller, "calendar.events", arguments).await?;
        Ok(events.into_iter().map(|event| event.in_calendar(calendar_id)).collect())
    }

    async fn create(
        &self,
        caller: &Caller,
        _: &UserZone,
        calendar_id: &str,
        event: NewEvent,
    ) -> Result<CalendarEvent> {
        let NewEvent { title, start, end, all_day, description, location } = event;
        let event = json!({
            "title": title, "start": time(start), "end": time(end), "allDay": all_day,
            "description": description, "location": location,
        });
        let id = self
            .ask(caller, "calendar.create", json!({"calendarId": calendar_id, "event": event}))
            .await?;
        Ok(CalendarEvent {
            id,
            calendar_id: calendar_id.into(),
            title,
            start,
            end,
            all_day,
            description,
            location,
        })
    }

    async fn update(
        &self,
        caller: &Caller,
        _: &UserZone,
        calendar_id: &str,
        id: &str,
        changes: EventChanges,
    ) -> Result<()> {
        let EventChanges { title, start, end, all_day, description, location } = changes;
        let changes = json!({
            "title": title, "start": start.map(time), "end": end.map(time), "allDay": all_day,
            "description": description, "location": location,
        });
        let arguments = json!({"calendarId": calendar_id, "id": id, "changes": changes});
        self.tell(caller, "calendar.update", arguments).await
    }

    async fn delete(
        &self,
        caller: &Caller,
        _: &UserZone,
        calendar_id: &str,
        id: &str,
    ) -> Result<()> {
        self.tell(caller, "calendar.delete", json!({"calendarId": calendar_id, "id": id})).await
    }
}

#[async_trait]
impl CameraProvider for Device {
    async fn capture(&self, caller: &Caller, request: PhotoRequest) -> Result<Option<Photo>> {
        let facing = request.facing.map(|facing| match facing {
            Facing::Front => "front",
            Facing::Rear => "rear",
        });
        let arguments = json!({"facing": facing, "quality": request.quality});
        let photo = self.ask::<Option<results::Photo>>(caller, "camera.capture", arguments);
        // The call's deadline is paused.
        let photo = tokio::time::timeout(self.patience, photo).await;
        let late =
            |_| ServiceError::Timeout("no photo was taken in time; ask for one again".into());
        Ok(photo.map_err(late)??.map(Into::into))
    }
}

#[async_trait]
impl ClipboardProvider for Device {
    async fn read(&self, caller: &Caller) -> Result<String> {
        Ok(self.ask::<Option<_>>(caller, "clipboard.read", json!({})).await?.unwrap_or_default())
    }

    async fn write(&self, caller: &Caller, text: String) -> Result<()> {
        self.tell(caller, "clipboard.write", json!({"text": text})).await
    }
}

#[async_trait]
impl CompletionProvider for Device {
    async fn complete(&self, caller: &Caller, request: CompletionRequest) -> Result<Completion> {
        let CompletionRequest { prompt, system_prompt, max_tokens, temperature, .. } = request;
        let arguments = json!({
            "prompt": prompt, "systemPrompt": system_prompt, "maxTokens": max_tokens, "temperature": temperature,
        });
        self.ask(caller, "completion.complete", arguments).await.map(results::Completion::into)
    }
}

#[async_trait]
impl ContactsProvider for Device {
    async fn search(&self, caller: &Caller, query: &str, limit: usize) -> Result<Vec<Contact>> {
        let arguments = json!({"query": query, "limit": limit});
        self.ask_list::<results::Contact, _>(caller, "contacts.search", arguments).await
    }

    async fn create(
        &self,
        caller: &Caller,
        display_name: String,
        phones: Vec<String>,
        emails: Vec<String>,
    ) -> Result<Contact> {
        let arguments = json!({"displayName": display_name, "phones": phones, "emails": emails});
        let id = self.ask(caller, "contacts.create", arguments).await?;
        Ok(Contact { id, display_name, phones, emails })
    }

    async fn update(&self, caller: &Caller, id: &str, changes: ContactChanges) -> Result<()> {
        let ContactChanges { display_name, phones, emails } = changes;
        let arguments =
            json!({"id": id, "displayName": display_name, "phones": phones, "emails": emails});
        self.tell(caller, "contacts.update", arguments).await
    }
}

#[async_trait]
impl LocationProvider for Device {
    async fn current(&self, caller: &Caller, accuracy: Option<Accuracy>) -> Result<Position> {
        let accuracy = accuracy.map(|accuracy| match accuracy {
            Accuracy::Low => "low",
            Accuracy::Medium => "medium",
            Accuracy::High => "high",
        });
        self.ask(caller, "location.current", json!({"accuracy": accuracy}))
            .await
            .map(results::Position::into)
    }

    async fn access(&self, caller: &Caller) -> Result<Access> {
        match self.ask::<results::Access>(caller, "location.access", json!({})).await {
            Err(ServiceError::Unsupported(_)) => Ok(results::Access::default().into()),
            answered => answered.map(Into::into),
        }
    }
}

#[async_trait]
impl NotesProvider for Device {
    async fn search(&self, caller: &Caller, query: &str, limit: usize) -> Result<Vec<Note>> {
        self.ask_list::<results::Note, _>(
            caller,
            "notes.search",
            json!({"query": query, "limit": limit}),
        )
        .await
    }

    async fn list(&self, caller: &Caller, after: Option<&str>, limit: usize) -> Result<Vec<Note>> {
        self.ask_list::<results::Note, _>(
            caller,
            "notes.page",
            json!({"after": after, "limit": limit}),
        )
        .await
    }

    async fn get(&self, caller: &Caller, id: &str) -> Result<Option<Note>> {
        self.ask_note(caller, "notes.get", json!({"id": id})).await
    }

    async fn count_created(&self, caller: &Caller) -> Result<usize> {
        self.ask(caller, "notes.countCreated", json!({"plugin": caller.plugin_id().as_str()})).await
    }

    async fn create(&self, caller: &Caller, title: String, content: String) -> Result<Note> {
        let arguments =
            json!({"plugin": caller.plugin_id().as_str(), "title": title, "content": content});
        self.ask(caller, "notes.create", arguments).await.map(results::Note::into)
    }

    async fn update(
        &self,
        caller: &Caller,
        id: &str,
        title: Option<String>,
        content: Option<String>,
    ) -> Result<Option<Note>> {
        self.ask_note(caller, "notes.update", json!({"id": id, "title": title, "content": content}))
            .await
    }

    async fn delete(&self, caller: &Caller, id: &str) -> Result<bool> {
        self.ask(caller, "notes.delete", json!({"id": id})).await
    }
}

#[async_trait]
impl Notifier for Device {
    async fn show(&self, caller: &Caller, id: u32, title: &str, body: &str) -> Result<()> {
        self.tell(caller, "notifier.show", json!({"id": id, "title": title, "body": body})).await
    }

    async fn withdraw(&self, caller: &Caller, id: u32) -> Result<()> {
        self.tell(caller, "notifier.withdraw", json!({"id": id})).await
    }

    async fn announce(&self, title: &str, body: &str) -> Result<()> {
        self.tell(None, "notifier.show", json!({"id": null, "title": title, "body": body})).await
    }
}

#[async_trait]
impl Opener for Device {
    async fn open(&self, caller: &Caller, uri: &str) -> Result<()> {
        self.tell(caller, "opener.open", json!({"uri": uri})).await
    }
}

#[async_trait]
impl RemindersProvider for Device {
    async fn list(
        &self,
        caller: &Caller,
        pending_only: bool,
        limit: usize,
    ) -> Result<Vec<Reminder>> {
        let arguments = json!({"pendingOnly": pending_only, "limit": limit});
        self.ask_list::<results::Reminder, _>(caller, "reminders.upcoming", arguments).await
    }

    async fn get(&self, caller: &Caller, id: &str) -> Result<Option<Reminder>> {
        self.ask_reminder(caller, "reminders.get", json!({"id": id})).await
    }

    async fn count_created(&self, caller: &Caller) -> Result<usize> {
        self.ask(caller, "reminders.countCreated", json!({"plugin": caller.plugin_id().as_str()}))
            .await
    }

    async fn create(
        &self,
        caller: &Caller,
        title: String,
        scheduled_at: Option<i64>,
    ) -> Result<Reminder> {
        let arguments = json!({"plugin": caller.plugin_id().as_str(), "title": title, "scheduledAt": scheduled_at.map(time)});
        let id = self.ask(caller, "reminders.create", arguments).await?;
        Ok(Reminder { id, title, scheduled_at, completed: false })
    }

    async fn update(
        &self,
        caller: &Caller,
        id: &str,
        title: Option<String>,
        scheduled_at: Option<i64>,
    ) -> Result<Option<Reminder>> {
        let arguments = json!({"id": id, "title": title, "scheduledAt": scheduled_at.map(time)});
        self.ask_reminder(caller, "reminders.update", arguments).await
    }

    async fn complete(&self, caller: &Caller, id: &str) -> Result<Option<Reminder>> {
        self.ask_reminder(caller, "reminders.complete", json!({"id": id})).await
    }

    async fn delete(&self, caller: &Caller, id: &str) -> Result<bool> {
        self.ask(caller, "reminders.delete", json!({"id": id})).await
    }
}
