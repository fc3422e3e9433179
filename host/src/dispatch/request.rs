//! What an application asks a plugin to do.

use std::sync::Arc;

use serde_json::Value;

use crate::base::CapabilitySet;
use crate::caller::CallContext;
use crate::{Capability, Json, Session, Shown, Trace};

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
    pub(super) validates: bool,
    pub(super) asks_approval: bool,
}

#[derive(Clone)]
pub(super) enum Input {
    Text(String),
    Arguments(Json),
}

impl Request {
    fn new(target: String, input: Input) -> Self {
        let context = CallContext::default();
        Self { target, tool: None, input, context, validates: false, asks_approval: false }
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

    /// Grants capabilities for this call only, which is audited. Those that the plugin does not declare are ignored.
    pub fn grant(mut self, capabilities: impl IntoIterator<Item = Capability>) -> Self {
        self.context.extra_grants = self.context.extra_grants | capabilities.into_iter().collect();
        self
    }

    /// Checks the arguments against the tool's `inputSchema` before it runs. Numbers and booleans in
    /// quotes are converted. Any other misfit is an error of the kind `Usage` that names the field.
    pub fn validate(self) -> Self {
        Self { validates: true, ..self }
    }

    /// For a call that a model chose: if the tool [needs approval](crate::Effects::needs_approval)
    /// and is not [allowed](crate::Host::allow_tool), the user is shown the arguments and asked.
    pub fn ask_approval(self) -> Self {
        Self { asks_approval: true, ..self }
    }

    /// Calls `listener` with all that the tool shows beside its result. Those are host events too.
    pub fn on_shown(mut self, listener: impl Fn(Shown) + Send + Sync + 'static) -> Self {
        self.context.on_shown = Some(Arc::new(listener));
        self
    }

    /// Records what the call does in `trace`.
    pub fn trace(mut self, trace: &Trace) -> Self {
        self.context.trace = Some(trace.clone());
        self
    }

    pub(crate) fn one_time_grants(&self) -> CapabilitySet {
        self.context.extra_grants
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
