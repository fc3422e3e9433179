//! Extensions, and their widgets, themes and channels.

use std::collections::BTreeMap;

use chattree_host::extensions::{self as host, ExtensionStatus, SpanStyle};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::common::or_default;
use super::session::Session;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Extension {
    plugin: String,
    /// `inactive`, `activating`, `active`, `deactivating` or `error`.
    state: &'static str,
    /// Why it is in error.
    error: Option<String>,
}

impl From<ExtensionStatus> for Extension {
    fn from(status: ExtensionStatus) -> Self {
        let error = status.error.map(|error| error.to_string());
        Self { plugin: status.plugin.to_string(), state: status.state.name(), error }
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Widget {
    plugin: String,
    id: String,
    /// `titleBarLeft`, `titleBarRight`, `statusBarLeft`, `statusBarRight`, `infoBar`, `footer` or `toolHint`.
    zone: String,
    /// Lower comes first.
    priority: i32,
    spans: Vec<Span>,
    /// Whether its extension has a handler for its actions.
    takes_actions: bool,
}

#[derive(Serialize, JsonSchema)]
struct Span {
    text: String,
    /// `normal`, `dim`, `accent`, `success`, `warning`, `error`, `info` or `muted`.
    style: &'static str,
}

impl From<host::Widget> for Widget {
    fn from(widget: host::Widget) -> Self {
        let host::Widget { plugin, id, zone, priority, spans, takes_actions, .. } = widget;
        let spans = spans.into_iter().map(|span| Span {
            text: span.text,
            style: match span.style {
                SpanStyle::Normal => "normal",
                SpanStyle::Dim => "dim",
                SpanStyle::Accent => "accent",
                SpanStyle::Success => "success",
                SpanStyle::Warning => "warning",
                SpanStyle::Error => "error",
                SpanStyle::Info => "info",
                SpanStyle::Muted => "muted",
            },
        });
        Self {
            plugin: plugin.to_string(),
            id,
            zone,
            priority,
            spans: spans.collect(),
            takes_actions,
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct WebAction {
    pub(crate) action: String,
    /// Passed on as it is.
    #[serde(default, deserialize_with = "or_default")]
    pub(crate) data: String,
    #[serde(default, deserialize_with = "or_default")]
    pub(crate) session: Session,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct WebActionResult {
    /// The extension's answer.
    pub(crate) result: String,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Theme {
    plugin: String,
    id: String,
    /// By name, such as `accent`.
    colors: BTreeMap<String, String>,
}

impl From<host::Theme> for Theme {
    fn from(theme: host::Theme) -> Self {
        let colors = theme.colors.into_iter().map(|it| (it.name, it.color)).collect();
        Self { plugin: theme.plugin.to_string(), id: theme.id, colors }
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Channel {
    plugin: String,
    name: String,
    /// The JSON Schema of the settings that it uses.
    config_schema: Value,
    /// Whether it runs in this server.
    is_running: bool,
}

impl From<host::Channel> for Channel {
    fn from(host::Channel { plugin, name, config_schema, is_running, .. }: host::Channel) -> Self {
        Self { plugin: plugin.to_string(), name, config_schema, is_running }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct ChannelReply {
    /// From the `channelMessage` event.
    pub(crate) chat_id: String,
    pub(crate) content: String,
    /// Addresses of attachments.
    #[serde(default, deserialize_with = "or_default")]
    pub(crate) media: Vec<String>,
    #[schemars(with = "Option<Value>")]
    pub(crate) metadata: Option<chattree_host::Json>,
}
