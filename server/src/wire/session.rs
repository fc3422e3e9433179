//! The conversation that comes with a request.

use chattree_host as host;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;

use super::common::{or_default, with};

/// The conversation that a request belongs to. The server does not store it.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Session {
    /// An id of your choice, which the call's events carry.
    id: Option<String>,
    /// The chat's language, such as `es`.
    language: Option<String>,
    /// The folder that the assistant works in. Plugins get its name, not its files.
    working_dir: Option<String>,
    /// Where the conversation takes place, such as `web`.
    channel: Option<String>,
    /// The chat's id within its channel.
    chat_id: Option<String>,
    /// Passed on to plugins. It does not separate their data.
    tenant_id: Option<i64>,
    /// Hides the conversation's text from plugins and hooks, whatever is granted.
    #[serde(default, deserialize_with = "or_default")]
    restricted: bool,
    /// The user's whole message that leads to the call.
    message: Option<Message>,
    /// The messages so far, oldest first.
    #[serde(default, deserialize_with = "or_default")]
    history: Vec<Message>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Message {
    /// Such as `user` or `assistant`.
    role: String,
    content: String,
    /// When it was sent; now by default.
    #[serde(default)]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    time: Option<Timestamp>,
}

impl From<Message> for host::Message {
    fn from(message: Message) -> Self {
        let time = message.time.and_then(|time| time.try_into().ok());
        with(Self::new(message.role, message.content), time, Self::at)
    }
}

impl From<Session> for host::Session {
    fn from(given: Session) -> Self {
        let mut session = Self::new(given.id.unwrap_or_default());
        session = with(session, given.language, Self::with_language);
        session = with(session, given.working_dir, Self::with_working_dir);
        session = with(session, given.channel, Self::with_channel);
        session = with(session, given.chat_id, Self::with_chat_id);
        session = with(session, given.tenant_id, Self::with_tenant_id);
        session = with(session, given.message.map(Into::into), Self::with_message);
        session
            .with_restricted(given.restricted)
            .with_history(given.history.into_iter().map(Into::into))
    }
}
