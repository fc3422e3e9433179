//! Tools, and the request that calls one.

use chattree_assistant::ModelTool;
use chattree_host as host;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::common::or_default;
use super::session::Session;

/// A tool, in a list of one plugin's tools.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ToolSummary {
    /// Give this as an invocation's `tool`.
    id: String,
    /// Its command, or the name that an extension gave it. Hooks match on this.
    name: String,
    title: String,
    description: String,
    /// The JSON Schema of its arguments.
    input_schema: Map<String, Value>,
}

impl From<host::Tool> for ToolSummary {
    fn from(host::Tool { id, name, title, description, input_schema, .. }: host::Tool) -> Self {
        Self { id, name, title, description, input_schema }
    }
}

/// A plugin's tool.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Tool {
    /// Give this as an invocation's `target`.
    plugin: String,
    #[serde(flatten)]
    summary: ToolSummary,
    /// Whether a person can type it as a slash command.
    is_command: bool,
    /// For a model: whether the user should approve each call. It can reach the network or change
    /// something beyond its own data, and has not been allowed.
    #[serde(skip_serializing_if = "Option::is_none")]
    needs_approval: Option<bool>,
    /// For a model: whether the user has allowed it to be called unasked.
    #[serde(skip_serializing_if = "Option::is_none")]
    is_allowed: Option<bool>,
}

impl From<host::Tool> for Tool {
    fn from(tool: host::Tool) -> Self {
        let (plugin, is_command) = (tool.plugin.to_string(), tool.is_command);
        Self { plugin, is_command, summary: tool.into(), needs_approval: None, is_allowed: None }
    }
}

impl Tool {
    pub(crate) fn for_model(tool: &ModelTool, is_allowed: bool) -> Self {
        let mut described = Self::from(tool.tool().clone());
        described.summary.name = tool.name().to_owned();
        described.summary.title = tool.title().to_owned();
        described.summary.description = tool.description().to_owned();
        described.summary.input_schema = tool.input_schema();
        described.needs_approval = Some(tool.tool().effects.needs_approval && !is_allowed);
        described.is_allowed = Some(is_allowed);
        described
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct ToolQuery {
    /// With `model`, names are unique and schemas flat, as model APIs need them.
    pub(crate) r#for: Option<Reader>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(inline)]
pub(crate) enum Reader {
    Model,
}

/// Give `line`, or else `target` with at most one of `text` and `arguments`.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Invocation {
    /// A line as a person types it, or a button's command: `/hello World`.
    pub(crate) line: Option<String>,
    /// A command or alias, a tool's name, or a plugin's id, which means its main tool.
    pub(crate) target: Option<String>,
    /// Another of the target plugin's tools, by id or command.
    pub(crate) tool: Option<String>,
    /// The exact text that follows the command.
    pub(crate) text: Option<String>,
    /// A structured call, as from a model.
    #[schemars(with = "Option<Map<String, Value>>")]
    pub(crate) arguments: Option<host::Json>,
    /// With `model`, `target` and `arguments` follow /v1/tools?for=model. The arguments are checked,
    /// and an error has no backtrace.
    pub(crate) r#for: Option<Reader>,
    /// Checks `arguments` against the tool's schema first.
    #[serde(default, deserialize_with = "or_default")]
    pub(crate) validate: bool,
    /// Makes the call wait for the user's consent, answer or file. See /v1/questions.
    #[serde(default, deserialize_with = "or_default")]
    pub(crate) ask: bool,
    /// Has the user approve a model's call, if its tool needs that. Without `ask`, such a call is refused.
    #[serde(default, deserialize_with = "or_default")]
    pub(crate) ask_approval: bool,
    /// Adds `modelText` to a card.
    #[serde(default, deserialize_with = "or_default")]
    pub(crate) model_text: bool,
    /// Capabilities to grant for this call only. Undeclared ones are ignored.
    #[serde(default, deserialize_with = "or_default")]
    pub(crate) grant: Vec<String>,
    #[serde(default, deserialize_with = "or_default")]
    pub(crate) session: Session,
}
