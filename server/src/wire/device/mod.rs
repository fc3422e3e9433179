//! What plugins ask of an application's providers, and its answers.

pub(crate) mod results;

use chattree_host::{Json, ServiceError};
use schemars::JsonSchema;
use serde::de::{IntoDeserializer, value};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct DeviceQuery {
    /// Those that the application has, separated by commas: calendar, camera, clipboard, completion,
    /// contacts, location, notes, notifier, opener or reminders.
    providers: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum ProviderKind {
    Calendar,
    Camera,
    Clipboard,
    Completion,
    Contacts,
    Location,
    Notes,
    Notifier,
    Opener,
    Reminders,
}

impl DeviceQuery {
    pub(crate) fn kinds(&self) -> Result<Vec<ProviderKind>, String> {
        let kinds = self
            .providers
            .split(',')
            .map(|name| ProviderKind::deserialize(name.trim().into_deserializer()));
        kinds
            .collect::<Result<_, value::Error>>()
            .map_err(|error| format!("`providers` has an {:.300}", error.to_string()))
    }
}

/// What a plugin asks of one of your providers.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase")]
pub(crate) enum DeviceEvent {
    /// The plugin waits until you post the answer, or its time is up.
    Request {
        id: String,
        /// Null for the host's own notification.
        plugin: Option<String>,
        /// The id that came with the call, or empty.
        session: String,
        /// The provider and its method, such as `calendar.events`.
        method: &'static str,
        /// Their text comes from the plugin: escape it.
        #[schemars(with = "Map<String, Value>")]
        arguments: Value,
    },
    /// Nobody waits for that request any more.
    Cancelled { id: String },
}

/// Give `result` or `error`, or neither for a method that has no result.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct DeviceAnswer {
    #[schemars(with = "Option<Value>")]
    pub(crate) result: Option<Json>,
    pub(crate) error: Option<DeviceError>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct DeviceError {
    #[serde(default, deserialize_with = "super::common::or_default")]
    code: ErrorCode,
    /// The plugin reads its first 1,000 characters.
    message: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(inline)]
enum ErrorCode {
    #[default]
    Failed,
    InvalidArgument,
    NotFound,
    LimitExceeded,
    Blocked,
    Timeout,
    Unsupported,
}

impl From<DeviceError> for ServiceError {
    fn from(DeviceError { code, message }: DeviceError) -> Self {
        let kind = match code {
            ErrorCode::Failed => Self::Failed,
            ErrorCode::InvalidArgument => Self::InvalidArgument,
            ErrorCode::NotFound => Self::NotFound,
            ErrorCode::LimitExceeded => Self::LimitExceeded,
            ErrorCode::Blocked => Self::Blocked,
            ErrorCode::Timeout => Self::Timeout,
            ErrorCode::Unsupported => Self::Unsupported,
        };
        kind(format!("{message:.1000}"))
    }
}
