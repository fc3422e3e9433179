//! What an application asks a plugin to do.

use serde_json::Value;

use crate::caller::CallContext;
use crate::{Capability, Json, Session, Trace};

/// A call for [`Host::invoke`](crate::Host::invoke). A slash line converts into one.
///
/// Its target is a command or alias (in any case, with or without `/`), the name of a tool from
/// [`Host::tools`](crate::Host::tools), or a plugin's id, which means that plugin's main tool.
#[derive(Clone)]
#[must_use]
pub struct Request {
    pub(super) target: String,
    pub(super) tool: Option<String>,
    pub(super) input: Input,
    pub(super) context: CallContext,
}

#[derive(Clone)]
pub(super) enum Input {
    Text(String),
    Arguments(Json),
}

impl Request {
    fn new(target: String, input: Input) -> Self {
        Self { target, tool: None, input, context: CallContext::default() }
    }

    /// A line as a person types it: `/hello World`.
    pub fn line(line: &str) -> Self {
        let line = line.trim();
        let (target, text) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        Self::text(target, text.trim_start())
    }

    /// A slash command, with the exact text that follows it.
    pub fn text(target: impl Into<String>, text: impl Into<String>) -> Self {
        Self::new(target.into(), Input::Text(text.into()))
    }

    /// A structured call, as from a model. `arguments` must be an object.
    pub fn arguments(target: impl Into<String>, arguments: Value) -> Self {
        Self::json_arguments(target, Json::from(&arguments))
    }

    /// As [`Self::arguments`], for arguments that came as text and need never be parsed.
    pub fn json_arguments(target: impl Into<String>, arguments: Json) -> Self {
        Self::new(target.into(), Input::Arguments(arguments))
    }

    /// Picks another of the target plugin's tools, by id or command.
    pub fn tool(mut self, name: impl Into<String>) -> Self {
        self.tool = Some(name.into());
        self
    }

    /// Sets the conversation.
    pub fn session(mut self, session: Session) -> Self {
        self.context.session = session;
        self
    }

    /// Grants capabilities for this call only. Those that the plugin does not declare are ignored.
    pub fn grant(mut self, capabilities: impl IntoIterator<Item = Capability>) -> Self {
        self.context.extra_grants = self.context.extra_grants | capabilities.into_iter().collect();
        self
    }

    /// Records what the call does in `trace`.
    pub fn trace(mut self, trace: &Trace) -> Self {
        self.context.trace = Some(trace.clone());
        self
    }
}

impl From<&str> for Request {
    fn from(line: &str) -> Self {
        Self::line(line)
    }
}

impl From<String> for Request {
    fn from(line: String) -> Self {
        Self::line(&line)
    }
}

impl std::fmt::Debug for Request {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Request")
            .field("target", &self.target)
            .field("tool", &self.tool)
            .finish_non_exhaustive()
    }
}
