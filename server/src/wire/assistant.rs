//! A turn of the assistant, and budgets of tokens.

use chattree_assistant::{Conversation, Ending, TurnEvent};
use chattree_host::providers::{ChatMessage, Role, ToolCall};
use chattree_host::{self as host, Shown};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::card::Card;
use super::common::or_default;
use super::output::File;
use super::questions::Question;
use super::session::Session;
use super::{Failure, Output};
use crate::wording;

/// A conversation for the assistant to go on with. The server does not store it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Chat {
    /// The `messages` of the last turn's final event, if there was one, and the user's new message.
    pub(crate) messages: Vec<ChatMessage>,
    /// The tools that the model may call in this turn without the user being asked.
    #[serde(default, deserialize_with = "or_default")]
    pub(crate) allow: Vec<String>,
    /// With false, a call that needs the user's answer fails at once.
    pub(crate) ask: Option<bool>,
    /// Its `message` and `history` are taken from `messages`.
    #[serde(default, deserialize_with = "or_default")]
    pub(crate) session: Session,
}

/// Something that happens in a turn. The last is `done` or `failed`. All text comes from a model or a
/// plugin: escape it.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase")]
pub(crate) enum ChatEvent {
    /// The next piece of the model's text.
    Text { text: String },
    /// The model calls a tool. `arguments` is JSON text.
    ToolCall { id: String, name: String, arguments: String },
    /// A call has ended. Show an `output` whose audience is the user.
    ToolResult(Box<CallResult>),
    /// A tool shows a card, apart from its result.
    Card { plugin: String, card: Card },
    /// A tool shows a short message.
    Alert { plugin: String, severity: &'static str, title: Option<String>, message: String },
    /// A tool offers text or a file for the user to pass on.
    Share { plugin: String, text: Option<String>, file: Option<File> },
    /// A call waits for an answer at /v1/questions.
    Question(Question),
    /// The turn is over: `finished`, `stepLimit` or `cutShort`. `messages` is the whole conversation.
    Done { ending: &'static str, messages: Vec<ChatMessage> },
    /// The turn has failed. `messages` is the conversation until then.
    Failed { failure: Failure, messages: Vec<ChatMessage> },
}

/// A model's call, with either its `output` or its `failure`.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(inline)]
pub(crate) struct CallResult {
    id: String,
    name: String,
    /// JSON text.
    arguments: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<Output>,
    #[serde(skip_serializing_if = "Option::is_none")]
    failure: Option<Failure>,
}

impl CallResult {
    fn new(call: ToolCall, outcome: &host::Result<host::Output>) -> Self {
        let (output, failure) = (outcome.as_ref().ok(), outcome.as_ref().err());
        let ToolCall { id, name, arguments, .. } = call;
        Self {
            id,
            name,
            arguments,
            output: output.map(Into::into),
            failure: failure.map(Into::into),
        }
    }
}

impl ChatEvent {
    /// None for a kind of event that the API does not have.
    pub(crate) fn from_turn(event: TurnEvent) -> Option<Self> {
        Some(match event {
            TurnEvent::Text(text) => Self::Text { text },
            TurnEvent::ToolCall(ToolCall { id, name, arguments, .. }) => {
                Self::ToolCall { id, name, arguments }
            }
            TurnEvent::ToolResult { call, outcome, .. } => {
                Self::ToolResult(CallResult::new(call, &outcome).into())
            }
            TurnEvent::Shown { plugin, shown, .. } => Self::from_shown(plugin.to_string(), shown)?,
            _ => return None,
        })
    }

    fn from_shown(plugin: String, shown: Shown) -> Option<Self> {
        Some(match shown {
            Shown::Card(card) => Self::Card { plugin, card: Card::from(&*card) },
            Shown::Alert(alert) => {
                let severity = wording::severity(alert.severity);
                Self::Alert { plugin, severity, title: alert.title, message: alert.message }
            }
            Shown::Share { text, file, .. } => {
                Self::Share { plugin, text, file: file.as_ref().map(File::from) }
            }
            _ => return None,
        })
    }

    pub(crate) fn last(ending: host::Result<Ending>, conversation: &Conversation) -> Self {
        let messages = conversation.messages().to_vec();
        match ending {
            Ok(ending) => Self::Done { ending: ending_name(ending), messages },
            Err(error) => Self::Failed { failure: (&error).into(), messages },
        }
    }
}

fn ending_name(ending: Ending) -> &'static str {
    match ending {
        Ending::StepLimit => "stepLimit",
        Ending::CutShort => "cutShort",
        _ => "finished",
    }
}

/// A whole turn, for those who do not follow it as it goes.
#[derive(Debug, Default, Serialize)]
#[serde(tag = "type", rename = "answer")]
pub struct Answered {
    /// The model's last message.
    text: String,
    ending: &'static str,
    calls: Vec<CallResult>,
}

impl Answered {
    /// Takes note of the calls.
    pub fn record(&mut self, event: &TurnEvent) {
        if let TurnEvent::ToolResult { call, outcome, .. } = event {
            self.calls.push(CallResult::new(call.clone(), outcome));
        }
    }

    /// Completes it, after the turn.
    #[must_use]
    pub fn ended(self, ending: Ending, conversation: &Conversation) -> Self {
        let last = conversation.messages().last().filter(|it| it.role == Role::Assistant);
        let text = last.map(|message| message.content.clone()).unwrap_or_default();
        Self { text, ending: ending_name(ending), ..self }
    }
}

/// How many tokens the assistant or a plugin may use in a day.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TokenBudget {
    /// Null for the assistant.
    plugin: Option<String>,
    /// Null for any number.
    daily_tokens: Option<u64>,
    used_today: u64,
}

impl From<&host::TokenBudget> for TokenBudget {
    fn from(budget: &host::TokenBudget) -> Self {
        let plugin = budget.plugin.as_ref().map(ToString::to_string);
        Self { plugin, daily_tokens: budget.daily_tokens, used_today: budget.used_today }
    }
}

/// A new daily budget.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(extend("required" = ["dailyTokens"]))]
pub(crate) struct BudgetChange {
    /// Left out for the assistant.
    pub(crate) plugin: Option<String>,
    /// Null for the default. It is required, so that a client's slip cannot lift a limit.
    #[serde(deserialize_with = "Option::deserialize")]
    pub(crate) daily_tokens: Option<u64>,
}
