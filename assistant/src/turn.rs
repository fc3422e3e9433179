//! What goes into one turn of a conversation, and what comes out.

use chattree_host::providers::ToolCall;
use chattree_host::{Output, PluginId, Result, Session, Shown, Tool};

/// The user's message, and the terms on which it is answered.
#[derive(Clone, Debug)]
#[must_use]
pub struct Turn {
    pub(crate) text: String,
    pub(crate) session: Session,
    pub(crate) allowed: Vec<String>,
    pub(crate) only: Option<Vec<String>>,
    pub(crate) tools: Option<Vec<Tool>>,
}

/// Something that happens during a turn.
#[derive(Debug)]
#[non_exhaustive]
pub enum TurnEvent {
    /// The next piece of the model's text.
    Text(String),
    /// The model calls a tool.
    ToolCall(ToolCall),
    /// A call has ended. Show a result whose audience is the user, since the model is told that you
    /// did.
    #[non_exhaustive]
    ToolResult {
        /// As in its [`Self::ToolCall`].
        call: ToolCall,
        /// None if the model made the tool up.
        plugin: Option<PluginId>,
        /// A failure goes back to the model, and does not end the turn.
        outcome: Box<Result<Output>>,
    },
    /// A tool showed something beside its result. It is a host event too.
    #[non_exhaustive]
    Shown {
        /// The tool's plugin.
        plugin: PluginId,
        /// What it showed.
        shown: Shown,
    },
}

/// Why a turn is over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// The model had no more to do.
    Finished,
    /// It was still calling tools after [`max_steps`](crate::AssistantOptions::max_steps).
    StepLimit,
    /// Its text stopped at its server's limit on tokens.
    CutShort,
}

impl Turn {
    /// A message of the user.
    pub fn new(text: impl Into<String>) -> Self {
        let (text, session) = (text.into(), Session::default());
        Self { text, session, allowed: Vec::new(), only: None, tools: None }
    }

    /// Sets the session that plugins and hooks see. Its message and history are filled in.
    pub fn session(self, session: Session) -> Self {
        Self { session, ..self }
    }

    /// Lets the model call these tools without the user being asked. An unknown name fails the turn.
    pub fn allow(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.allowed.extend(names.into_iter().map(Into::into));
        self
    }

    /// Offers only these tools, which the model calls without the user being asked. An unknown name
    /// is logged.
    pub fn only(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { only: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// Offers these tools instead of those of [`Host::tools`](chattree_host::Host::tools).
    pub fn tools(self, tools: Vec<Tool>) -> Self {
        Self { tools: Some(tools), ..self }
    }
}

impl Ending {
    /// What to tell the user, if the turn did not finish.
    pub fn notice(self) -> Option<&'static str> {
        match self {
            Self::Finished => None,
            Self::StepLimit => Some(
                "the model was still calling tools at its last step; tell it to go on, or raise \
                 assistant.max_steps",
            ),
            Self::CutShort => Some(
                "the model's reply stopped at its limit on tokens; tell it to go on, or raise that \
                 limit on its server",
            ),
        }
    }
}
