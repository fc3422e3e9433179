//! What extensions add to a front end: widgets, themes and channels.

use std::collections::BTreeMap;

use chattree_host::extensions::{self as host, ExtensionStatus, OutboundMessage, SpanStyle};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::List;
use super::session::Session;
use crate::serve::input::{Body, Path, or_default};
use crate::serve::reply::Json;
use crate::serve::{Api, Result};

#[derive(Serialize, JsonSchema)]
pub(super) struct Extension {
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

pub(super) async fn list(api: Api, (): ()) -> Result<Json<List<Extension>>> {
    Ok(super::list(api.host.extensions()?))
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Widget {
    plugin: String,
    id: String,
    /// `titleBarLeft`, `titleBarRight`, `statusBarLeft`, `statusBarRight`, `infoBar`, `footer` or `toolHint`.
    zone: String,
    /// Lower comes first.
    priority: i32,
    spans: Vec<Span>,
}

#[derive(Serialize, JsonSchema)]
struct Span {
    text: String,
    /// `normal`, `dim`, `accent`, `success`, `warning`, `error`, `info` or `muted`.
    style: &'static str,
}

impl From<host::Widget> for Widget {
    fn from(host::Widget { plugin, id, zone, priority, spans, .. }: host::Widget) -> Self {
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
        Self { plugin: plugin.to_string(), id, zone, priority, spans: spans.collect() }
    }
}

pub(super) async fn widgets(api: Api, (): ()) -> Result<Json<List<Widget>>> {
    Ok(super::list(api.host.widgets()?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct WebAction {
    action: String,
    /// Passed on as it is.
    #[serde(default, deserialize_with = "or_default")]
    data: String,
    #[serde(default, deserialize_with = "or_default")]
    session: Session,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct WebActionResult {
    /// The extension's answer.
    result: String,
}

pub(super) async fn act(
    api: Api,
    (Path((plugin, widget)), Body(asked)): (Path<(String, String)>, Body<WebAction>),
) -> Result<Json<WebActionResult>> {
    let WebAction { action, data, session } = asked;
    let result = api.host.web_action(&session.into(), &plugin, &widget, &action, &data).await?;
    Ok(Json(WebActionResult { result }))
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Theme {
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

pub(super) async fn themes(api: Api, (): ()) -> Result<Json<List<Theme>>> {
    Ok(super::list(api.host.themes()?))
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Channel {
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

pub(super) async fn channels(api: Api, (): ()) -> Result<Json<List<Channel>>> {
    Ok(super::list(api.host.channels()?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct ChannelReply {
    /// From the `channelMessage` event.
    chat_id: String,
    content: String,
    /// Addresses of attachments.
    #[serde(default, deserialize_with = "or_default")]
    media: Vec<String>,
    metadata: Option<Value>,
}

pub(super) async fn send(
    api: Api,
    (Path(channel), Body(reply)): (Path, Body<ChannelReply>),
) -> Result<()> {
    let ChannelReply { chat_id, content, media, metadata } = reply;
    let message =
        OutboundMessage { chat_id, content, media, metadata: metadata.map(|it| it.to_string()) };
    Ok(api.host.send_to_channel(&channel, message).await?)
}
