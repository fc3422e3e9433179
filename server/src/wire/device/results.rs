//! The records in an application's results. A key that is not known is refused, as in any body.

use base64::prelude::{BASE64_STANDARD, Engine};
use chattree_host::providers::{self, SystemPermission};
use jiff::Timestamp;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "a calendar")]
pub(crate) struct Calendar {
    id: String,
    name: String,
    is_read_only: Option<bool>,
    is_default: Option<bool>,
}

impl From<Calendar> for providers::CalendarInfo {
    fn from(Calendar { id, name, is_read_only, is_default }: Calendar) -> Self {
        Self {
            id,
            name,
            is_read_only: is_read_only == Some(true),
            is_default: is_default == Some(true),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an event")]
pub(crate) struct Event {
    id: String,
    title: String,
    start: Timestamp,
    end: Timestamp,
    all_day: Option<bool>,
    description: Option<String>,
    location: Option<String>,
}

impl Event {
    pub(crate) fn in_calendar(self, calendar_id: &str) -> providers::CalendarEvent {
        let Self { id, title, start, end, all_day, description, location } = self;
        providers::CalendarEvent {
            id,
            calendar_id: calendar_id.into(),
            title,
            start: start.as_millisecond(),
            end: end.as_millisecond(),
            all_day: all_day == Some(true),
            description,
            location,
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a photo")]
pub(crate) struct Photo {
    name: String,
    #[serde(deserialize_with = "from_base64")]
    content: Vec<u8>,
}

fn from_base64<'de, D: Deserializer<'de>>(member: D) -> Result<Vec<u8>, D::Error> {
    let text = String::deserialize(member)?;
    BASE64_STANDARD
        .decode(text)
        .map_err(|error| D::Error::custom(format_args!("it is not base64 ({error})")))
}

impl From<Photo> for providers::Photo {
    fn from(photo: Photo) -> Self {
        Self::new(photo.name, photo.content)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "a completion")]
pub(crate) struct Completion {
    text: String,
    model_id: String,
    is_local: Option<bool>,
}

impl From<Completion> for providers::Completion {
    fn from(Completion { text, model_id, is_local }: Completion) -> Self {
        Self { text, model_id, is_local: is_local == Some(true), provider_id: None }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "a contact")]
pub(crate) struct Contact {
    id: String,
    display_name: String,
    phones: Option<Vec<String>>,
    emails: Option<Vec<String>>,
}

impl From<Contact> for providers::Contact {
    fn from(Contact { id, display_name, phones, emails }: Contact) -> Self {
        Self {
            id,
            display_name,
            phones: phones.unwrap_or_default(),
            emails: emails.unwrap_or_default(),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "a position")]
pub(crate) struct Position {
    latitude: f64,
    longitude: f64,
    accuracy_meters: Option<f64>,
    time: Option<Timestamp>,
    provider: Option<String>,
}

impl From<Position> for providers::Position {
    fn from(Position { latitude, longitude, accuracy_meters, time, provider }: Position) -> Self {
        // The host takes 0 for now.
        let time = time.map_or(0, Timestamp::as_millisecond);
        Self {
            latitude,
            longitude,
            accuracy_meters,
            time,
            provider: provider.unwrap_or_else(|| "device".into()),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "the access to the location")]
pub(crate) struct Access {
    service_enabled: Option<bool>,
    permission: Option<Permission>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Permission {
    Granted,
    Denied,
    DeniedForever,
}

impl From<Access> for providers::Access {
    fn from(access: Access) -> Self {
        let permission = match access.permission {
            None | Some(Permission::Granted) => SystemPermission::Granted,
            Some(Permission::Denied) => SystemPermission::Denied,
            Some(Permission::DeniedForever) => SystemPermission::DeniedForever,
        };
        Self { service_enabled: access.service_enabled != Some(false), permission }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "a note")]
pub(crate) struct Note {
    id: String,
    title: String,
    content: String,
    created_at: Timestamp,
    updated_at: Timestamp,
}

impl From<Note> for providers::Note {
    fn from(Note { id, title, content, created_at, updated_at }: Note) -> Self {
        Self {
            id,
            title,
            content,
            created_at: created_at.as_millisecond(),
            updated_at: updated_at.as_millisecond(),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "a reminder")]
pub(crate) struct Reminder {
    id: String,
    title: String,
    scheduled_at: Option<Timestamp>,
    completed: Option<bool>,
}

impl From<Reminder> for providers::Reminder {
    fn from(Reminder { id, title, scheduled_at, completed }: Reminder) -> Self {
        Self {
            id,
            title,
            scheduled_at: scheduled_at.map(Timestamp::as_millisecond),
            completed: completed == Some(true),
        }
    }
}
