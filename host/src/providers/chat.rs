//! The model that an assistant talks to.

use async_trait::async_trait;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Json, Result};

/// A language model that holds a conversation and calls tools.
#[async_trait]
pub trait ChatModel: Send + Sync + 'static {
    /// Writes the next message, and gives its text to `on_text` piece by piece. Dropping the future
    /// cancels it.
    ///
    /// Fail with the kind `InputTooLarge` if the request does not fit the model, so that the assistant
    /// tries again with less, and otherwise with `Model`.
    async fn reply(&self, request: &ChatRequest, on_text: &TextSink<'_>) -> Result<ChatReply>;
}

/// Takes text as a model writes it.
pub type TextSink<'a> = dyn Fn(&str) + Send + Sync + 'a;

/// All that a model is given for one reply.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ChatRequest {
    /// The system prompt.
    pub instructions: String,
    /// Oldest first.
    pub messages: Vec<ChatMessage>,
    /// The tools that it may call.
    pub tools: Vec<ChatTool>,
    /// The most that it may write.
    pub max_tokens: Option<u32>,
}

/// A tool, as a model is told of it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ChatTool {
    /// What the model calls it by.
    pub name: String,
    /// What it does.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub parameters: Json,
}

/// A message of a conversation with a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct ChatMessage {
    /// Who wrote it.
    pub role: Role,
    /// Its text.
    pub content: String,
    /// The calls that the assistant makes. A `tool` message follows for each.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tool_calls: Vec<ToolCall>,
    /// The call that a `tool` message answers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool_call_id: Option<String>,
    /// When it was written, for plugins that read the history.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub time: Option<Timestamp>,
}

/// Who wrote a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Role {
    /// The person.
    User,
    /// The model.
    Assistant,
    /// A tool, with its result.
    Tool,
}

/// A model's call of a tool.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ToolCall {
    /// Ties the result to the call.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// As the model wrote them, which should be a JSON object.
    pub arguments: String,
    /// JSON that the model's server wants back with the call, such as a signature of its reasoning.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extra: Option<String>,
}

/// A model's whole reply.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ChatReply {
    /// Its text, without any reasoning.
    pub text: String,
    /// The tools to call before it goes on. An empty id is filled in.
    pub tool_calls: Vec<ToolCall>,
    /// What the request and the reply took together, if the server says.
    pub tokens: Option<u64>,
    /// Whether it stopped at a limit on tokens.
    pub is_cut_short: bool,
}

impl ChatRequest {
    /// The size of all its text.
    pub fn bytes(&self) -> usize {
        let tool =
            |it: &ChatTool| it.name.len() + it.description.len() + it.parameters.as_str().len();
        let messages: usize = self.messages.iter().map(ChatMessage::bytes).sum();
        self.instructions.len() + messages + self.tools.iter().map(tool).sum::<usize>()
    }
}

impl ChatTool {
    /// A tool whose arguments follow the schema `parameters`.
    pub fn new(name: impl Into<String>, description: impl Into<String>, parameters: Json) -> Self {
        Self { name: name.into(), description: description.into(), parameters }
    }
}

impl ChatMessage {
    /// A message of text alone.
    pub fn new(role: Role, content: impl Into<String>) -> Self {
        let content = content.into();
        Self { role, content, tool_calls: Vec::new(), tool_call_id: None, time: None }
    }

    /// The size of its text, with an allowance for what a model's template puts around that.
    pub fn bytes(&self) -> usize {
        const FRAME_BYTES: usize = 16;
        let calls = self.tool_calls.iter().map(|call| FRAME_BYTES + call.bytes());
        FRAME_BYTES + self.content.len() + calls.sum::<usize>()
    }
}

impl ToolCall {
    /// A call of the tool `name`.
    pub fn new(
        id: impl Into<String>,
        name: impl Into<String>,
        arguments: impl Into<String>,
    ) -> Self {
        Self { id: id.into(), name: name.into(), arguments: arguments.into(), extra: None }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.id.len() + self.name.len() + self.arguments.len()
    }
}
