//! The MCP Apps extension: a page that draws cards, for the clients that can show one.

use std::collections::BTreeSet;

use chattree_assistant::Catalog;
use chattree_host::ui::{ButtonAction, Card, Element};
use chattree_host::{Capability, Content, Host, Output, Shown, Tool};
use rmcp::RoleServer;
use rmcp::model::{ExtensionCapabilities, JsonObject, MetaObject, Resource, ResourceContents};
use rmcp::service::RequestContext;
use serde_json::{Value, json};

use crate::wire;

pub(super) const VIEW_URI: &str = "ui://chattree/card.html";
const EXTENSION: &str = "io.modelcontextprotocol/ui";
const MIME_TYPE: &str = "text/html;profile=mcp-app";
const VIEW: &str = include_str!(concat!(env!("OUT_DIR"), "/view.html"));
/// The view takes a command beyond these for the name of its tool, which most are.
const MAX_COMMANDS: usize = 64;

pub(super) fn server_capabilities() -> ExtensionCapabilities {
    [(EXTENSION.to_owned(), JsonObject::new())].into()
}

/// Whether the client has said that it shows such pages.
pub(super) fn is_supported(context: &RequestContext<RoleServer>) -> bool {
    let extensions = context.client_capabilities().and_then(|it| it.extensions);
    let types = extensions.and_then(|mut all| all.remove(EXTENSION)?.remove("mimeTypes"));
    types.as_ref().and_then(Value::as_array).is_some_and(|types| types.contains(&MIME_TYPE.into()))
}

/// Names the view, for a tool whose plugin can show cards.
pub(super) fn tool_meta(host: &Host, tool: &Tool) -> Option<MetaObject> {
    let plugin = host.plugin(&tool.plugin).ok()?;
    let shows_cards = plugin.capabilities().any(|(it, _)| it == Capability::UiComponents);
    shows_cards.then(|| meta("ui", json!({"resourceUri": VIEW_URI})))
}

pub(super) fn resource() -> Resource {
    Resource::new(VIEW_URI, "card").with_mime_type(MIME_TYPE).with_meta(view_meta())
}

pub(super) fn contents() -> ResourceContents {
    ResourceContents::text(VIEW, VIEW_URI).with_mime_type(MIME_TYPE).with_meta(view_meta())
}

/// The card has a border of its own, and its buttons may copy text.
fn view_meta() -> MetaObject {
    meta("ui", json!({"prefersBorder": false, "permissions": {"clipboardWrite": {}}}))
}

/// What the view needs beside `structuredContent`: the cards that the call showed apart from its result,
/// and the tool that each button's command stands for. None without a card, or a client that shows views.
pub(super) async fn result_meta(
    context: &RequestContext<RoleServer>,
    host: &Host,
    output: Option<&Output>,
    shown: &[Shown],
) -> Option<MetaObject> {
    let shown = Vec::from_iter(shown.iter().filter_map(|it| match it {
        Shown::Card(card) => Some(&**card),
        _ => None,
    }));
    let returned = match output.map(|it| &it.content) {
        Some(Content::Card { card, .. }) => Some(card),
        _ => None,
    };
    // In this order, since most results have no card and asking copies the client's capabilities.
    if (shown.is_empty() && returned.is_none()) || !is_supported(context) {
        return None;
    }
    let commands: BTreeSet<_> = shown.iter().copied().chain(returned).flat_map(commands).collect();
    let mut tools = JsonObject::new();
    for command in commands.into_iter().take(MAX_COMMANDS) {
        tools.extend(tool_name(host, command).await.map(|name| (command.into(), name.into())));
    }
    let cards = Vec::from_iter(shown.into_iter().map(wire::card::Card::from));
    Some(meta("chattree/view", json!({"cards": cards, "tools": tools})))
}

/// The first word of each button's line, without its slash.
fn commands(card: &Card) -> impl Iterator<Item = &str> {
    let buttons = card.elements.iter().flat_map(|element| match element {
        Element::Buttons(row) => row.as_slice(),
        _ => &[],
    });
    buttons.filter_map(|button| match &button.action {
        ButtonAction::Command(line) => line.split_whitespace().next()?.strip_prefix('/'),
        _ => None,
    })
}

/// A command may be an alias, or in another case.
async fn tool_name(host: &Host, command: &str) -> Option<String> {
    let plugin = host.plugin_for(command).await.ok()?;
    let command = plugin.tool(command).map_or(command, |declared| &declared.command);
    let catalog = Catalog::new(host.tools_of(plugin.id()).ok()?);
    let tool = catalog.tools().iter().find(|it| it.tool().name.eq_ignore_ascii_case(command))?;
    Some(tool.name().to_owned())
}

fn meta(key: &str, value: Value) -> MetaObject {
    MetaObject([(key.to_owned(), value)].into_iter().collect())
}
