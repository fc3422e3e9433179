//! Hook events, their payloads, and which subscriptions match them.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use chattree_wit::host::hooks::HookPayload;
use serde_json::Value;

use crate::base::text::{self, quoted};
use crate::{Error, ErrorKind, Json, PluginId, Session};

macro_rules! hook_events {
    ($($(#[$doc:meta])+ $event:ident,)+) => {
        /// A moment in an assistant's loop that extensions can hook.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum HookEvent {
            $($(#[$doc])+ $event,)+
        }

        impl HookEvent {
            /// Every event.
            pub const ALL: &[Self] = &[$(Self::$event,)+];

            /// Its name in the WIT, such as `PreToolUse`.
            pub fn name(self) -> &'static str {
                match self { $(Self::$event => stringify!($event),)+ }
            }
        }
    };
}

hook_events! {
    /// A tool is about to run. Hooks can stop it.
    PreToolUse,
    /// A tool gave a result, which may be an error of its own.
    PostToolUse,
    /// A tool crashed or ran out of time.
    PostToolUseError,
    /// The user sent a prompt. Hooks can stop it.
    UserPromptSubmit,
    /// The assistant finished its turn.
    AgentStop,
    /// A conversation began.
    SessionStart,
    /// A conversation ended.
    SessionEnd,
    /// A sub-agent began.
    SubAgentStart,
    /// A sub-agent ended.
    SubAgentStop,
    /// The history is about to be compacted.
    PreCompact,
    /// The history was compacted.
    PostCompact,
    /// An extension's cron job fired.
    CronFired,
    /// A webhook was accepted; its event type stands as the tool's name.
    WebhookReceived,
}

impl FromStr for HookEvent {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::ALL.iter().copied().find(|event| event.name() == name).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|event| event.name()).collect();
            Error::new(
                ErrorKind::Usage,
                format!("{} is no hook event; use one of {}", quoted(name), names.join(", ")),
            )
        })
    }
}

impl fmt::Display for HookEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// An event for [`Host::fire`](crate::Host::fire). In a restricted session, hooks get no input,
/// output, error text, prompt or data.
#[derive(Clone, Debug)]
#[must_use]
pub struct Hook {
    pub(crate) event: HookEvent,
    pub(crate) session: Session,
    pub(crate) payload: HookPayload,
    /// Leave the content out, whatever the session.
    pub(crate) private: bool,
}

impl Hook {
    /// An event in a conversation.
    pub fn new(event: HookEvent, session: &Session) -> Self {
        let payload = HookPayload {
            event: event.name().to_owned(),
            session: session.to_wit(),
            tool_name: None,
            tool_input: None,
            tool_output: None,
            error: None,
            elapsed_ms: None,
            prompt: None,
            data: None,
        };
        Self { event, session: session.clone(), payload, private: session.details().restricted }
    }

    /// Reuses the payload for a later event, such as `PostToolUse` after `PreToolUse`.
    pub(crate) fn then(mut self, event: HookEvent) -> Self {
        (self.event, self.payload.event) = (event, event.name().to_owned());
        self
    }

    /// Names the tool, which is what matchers select by.
    pub fn tool(mut self, name: &str) -> Self {
        self.payload.tool_name = Some(name.to_owned());
        self
    }

    /// Sets the tool's arguments.
    pub fn input(self, arguments: &Value) -> Self {
        self.input_json(|| arguments.to_string())
    }

    /// As [`Self::input`], for arguments that came as text.
    pub fn json_input(self, arguments: &Json) -> Self {
        self.input_json(|| arguments.to_string())
    }

    pub(crate) fn input_json(mut self, json: impl FnOnce() -> String) -> Self {
        self.payload.tool_input = (!self.private).then(json);
        self
    }

    /// Sets the tool's result.
    pub fn output(mut self, text: &str) -> Self {
        self.payload.tool_output = self.content(text);
        self
    }

    /// Sets the tool's error.
    pub fn error(mut self, text: &str) -> Self {
        self.payload.error = self.content(text);
        self
    }

    /// Sets the user's prompt.
    pub fn prompt(mut self, text: &str) -> Self {
        self.payload.prompt = self.content(text);
        self
    }

    /// Sets whatever else you want to tell of the event.
    pub fn data(mut self, data: &Value) -> Self {
        self.payload.data = (!self.private).then(|| data.to_string());
        self
    }

    /// As [`Self::data`], for data that came as text.
    pub fn json_data(mut self, data: &Json) -> Self {
        self.payload.data = (!self.private).then(|| data.to_string());
        self
    }

    /// About how much memory its content takes.
    pub(crate) fn bytes(&self) -> usize {
        let HookPayload { tool_input, tool_output, error, prompt, data, .. } = &self.payload;
        [tool_input, tool_output, error, prompt, data].into_iter().flatten().map(String::len).sum()
    }

    /// Sets how long the tool took.
    pub fn elapsed(mut self, time: Duration) -> Self {
        self.payload.elapsed_ms = Some(time.as_millis().try_into().unwrap_or(u32::MAX));
        self
    }

    fn content(&self, text: &str) -> Option<String> {
        (!self.private).then(|| text.to_owned())
    }

    pub(crate) fn cut_output(&mut self, max_bytes: usize) {
        for text in [&mut self.payload.tool_output, &mut self.payload.error].into_iter().flatten() {
            text.truncate(text::prefix(text, max_bytes).len());
        }
    }
}

/// What the hooks of an event decided together, once the user has answered any question.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Verdict {
    /// No hook objects.
    Allow,
    /// A hook leaves it to your own policy.
    Defer,
    /// Do not go on.
    #[non_exhaustive]
    Deny {
        /// The first extension that denied.
        plugin: PluginId,
        /// Its reason.
        reason: String,
    },
}

pub(crate) struct Subscription {
    pub(crate) event: HookEvent,
    pub(crate) matcher: Matcher,
    /// If set, the subscription matches this session only.
    pub(crate) session: Option<String>,
    pub(crate) handler: u32,
}

impl Subscription {
    pub(crate) fn matches(&self, hook: &Hook) -> bool {
        self.event == hook.event
            && self.session.as_deref().is_none_or(|session| session == hook.session.id())
            && hook.payload.tool_name.as_deref().is_none_or(|tool| self.matcher.matches(tool))
    }
}

/// A tool's name, with an optional `*` at either end.
pub(crate) struct Matcher(pub(crate) String);

impl Matcher {
    fn matches(&self, tool: &str) -> bool {
        let after_star = self.0.strip_prefix('*');
        let rest = after_star.unwrap_or(&self.0);
        match (after_star, rest.strip_suffix('*')) {
            (Some(_), Some(middle)) => tool.contains(middle),
            (Some(end), None) => tool.ends_with(end),
            (None, Some(start)) => tool.starts_with(start),
            (None, None) => rest.is_empty() || tool == rest,
        }
    }
}
