//! Hooks, and extensions' sections of the system prompt.

use chattree_host::{Json, extensions};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::common::or_default;
use super::session::Session;

/// Give what applies to the event.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct HookFacts {
    #[serde(default, deserialize_with = "or_default")]
    pub(crate) session: Session,
    /// The name of your own tool, which matchers select by.
    pub(crate) tool: Option<String>,
    /// Its arguments.
    #[schemars(with = "Option<Value>")]
    pub(crate) input: Option<Json>,
    /// Its result.
    pub(crate) output: Option<String>,
    /// Its error.
    pub(crate) error: Option<String>,
    /// How long it took.
    pub(crate) elapsed_ms: Option<u32>,
    /// The user's prompt.
    pub(crate) prompt: Option<String>,
    /// Whatever else you want to tell of the event.
    #[schemars(with = "Option<Value>")]
    pub(crate) data: Option<Json>,
}

/// What the hooks decided together.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "decision", rename_all = "camelCase")]
pub(crate) enum Decision {
    /// No hook objects.
    Allow,
    /// A hook leaves it to your own policy.
    Defer,
    /// Do not go on. A hook that wants the user asked comes out as this too.
    Deny { plugin: String, reason: String },
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Enrichment {
    #[serde(default, deserialize_with = "or_default")]
    pub(crate) session: Session,
}

/// An extension's text for the system prompt.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Section {
    plugin: String,
    name: String,
    text: String,
}

impl From<extensions::Section> for Section {
    fn from(section: extensions::Section) -> Self {
        Self { plugin: section.plugin.to_string(), name: section.name, text: section.text }
    }
}
