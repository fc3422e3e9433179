//! The conversation that a call belongs to.

use std::sync::Arc;
use std::time::SystemTime;

use chattree_wit::host::types;

use super::Asker;

/// What the host knows of a conversation. It comes with each call and is never stored. Cloning is
/// cheap.
///
/// ```
/// # use chattree_host::{Message, Session};
/// let session = Session::new("chat-7").with_language("es").with_channel("web");
/// let turn = session.with_message(Message::new("user", "please /calendar today"));
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Session(Option<Arc<Details>>);

#[derive(Clone, Debug, Default)]
pub(crate) struct Details {
    id: String,
    pub(crate) language: Option<String>,
    working_dir: Option<String>,
    channel: Option<String>,
    chat_id: Option<String>,
    tenant_id: Option<i64>,
    pub(crate) restricted: bool,
    pub(crate) message: Option<Message>,
    pub(crate) history: Vec<Message>,
    /// Takes the questions of this session's calls, in place of the host's providers.
    pub(crate) asker: Option<Arc<Asker>>,
}

static NO_DETAILS: Details = Details {
    id: String::new(),
    language: None,
    working_dir: None,
    channel: None,
    chat_id: None,
    tenant_id: None,
    restricted: false,
    message: None,
    history: Vec::new(),
    asker: None,
};

/// A message of a conversation.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Message {
    /// Such as `user` or `assistant`.
    pub role: String,
    /// Its text.
    pub content: String,
    /// When it was sent.
    pub time: SystemTime,
}

impl Message {
    /// A message that is sent now.
    pub fn new(role: impl Into<String>, content: impl Into<String>) -> Self {
        Self { role: role.into(), content: content.into(), time: SystemTime::now() }
    }

    /// Sets when it was sent.
    pub fn at(self, time: SystemTime) -> Self {
        Self { time, ..self }
    }
}

impl Session {
    /// A conversation with an id of your choice. [`Session::default`] is no conversation.
    pub fn new(id: impl Into<String>) -> Self {
        Self::default().with(|details| details.id = id.into())
    }

    fn with(mut self, change: impl FnOnce(&mut Details)) -> Self {
        change(Arc::make_mut(self.0.get_or_insert_default()));
        self
    }

    /// Sets the chat's language, such as `es`. By default it has none.
    pub fn with_language(self, code: impl Into<String>) -> Self {
        self.with(|details| details.language = Some(code.into()))
    }

    /// Sets the folder that the assistant works in. Plugins get its name, not its files.
    pub fn with_working_dir(self, path: impl Into<String>) -> Self {
        self.with(|details| details.working_dir = Some(path.into()))
    }

    /// Sets where the conversation takes place, such as `cli` or `web`.
    pub fn with_channel(self, name: impl Into<String>) -> Self {
        self.with(|details| details.channel = Some(name.into()))
    }

    /// Sets the chat's id within its channel.
    pub fn with_chat_id(self, id: impl Into<String>) -> Self {
        self.with(|details| details.chat_id = Some(id.into()))
    }

    /// Sets the tenant.
    pub fn with_tenant_id(self, id: i64) -> Self {
        self.with(|details| details.tenant_id = Some(id))
    }

    /// Hides the conversation's text from `context` and from hooks, whatever is granted.
    pub fn with_restricted(self, restricted: bool) -> Self {
        self.with(|details| details.restricted = restricted)
    }

    /// Sets the user's whole message that leads to the call.
    pub fn with_message(self, message: Message) -> Self {
        self.with(|details| details.message = Some(message))
    }

    /// Sets the messages so far, oldest first.
    pub fn with_history(self, messages: impl IntoIterator<Item = Message>) -> Self {
        self.with(|details| details.history = messages.into_iter().collect())
    }

    pub(crate) fn with_asker(self, asker: Option<Arc<Asker>>) -> Self {
        self.with(|details| details.asker = asker)
    }

    /// Its id; empty for no conversation.
    pub fn id(&self) -> &str {
        &self.details().id
    }

    /// The chat's language.
    pub fn language(&self) -> Option<&str> {
        self.details().language.as_deref()
    }

    /// The folder that the assistant works in.
    pub fn working_dir(&self) -> Option<&str> {
        self.details().working_dir.as_deref()
    }

    /// Where the conversation takes place.
    pub fn channel(&self) -> Option<&str> {
        self.details().channel.as_deref()
    }

    /// The chat's id within its channel.
    pub fn chat_id(&self) -> Option<&str> {
        self.details().chat_id.as_deref()
    }

    /// The tenant.
    pub fn tenant_id(&self) -> Option<i64> {
        self.details().tenant_id
    }

    /// Whether the conversation's text is hidden from plugins.
    pub fn is_restricted(&self) -> bool {
        self.details().restricted
    }

    pub(crate) fn details(&self) -> &Details {
        self.0.as_deref().unwrap_or(&NO_DETAILS)
    }

    pub(crate) fn to_wit(&self) -> types::Session {
        let details = self.details();
        types::Session {
            id: details.id.clone(),
            working_dir: details.working_dir.clone(),
            channel: details.channel.clone(),
            chat_id: details.chat_id.clone(),
            tenant_id: details.tenant_id,
            restricted: details.restricted,
        }
    }
}
