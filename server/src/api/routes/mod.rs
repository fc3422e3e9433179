//! The table of routes. Doc comments on the types in these modules are the API's reference.

pub(super) mod bridge;
mod calls;
mod events;
mod extensions;
mod hooks;
mod plugins;
mod session;
mod settings;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::reply::Json;
use super::route::{DELETE, GET, PATCH, POST, PUT, Route};
use super::{Api, Result};

#[rustfmt::skip]
pub(super) fn table() -> Vec<Route> {
    vec![
        Route::new(GET, "/health", "getHealth", health)
            .about("Tell whether the server is up").public(),
        Route::new(GET, "/openapi.json", "getDescription", description)
            .about("Get this description"),

        Route::new(GET, "/v1/plugins", "listPlugins", plugins::list)
            .about("List the installed plugins"),
        Route::new(POST, "/v1/plugins", "installPlugin", plugins::install)
            .about("Install or update a plugin from its package"),
        Route::new(GET, "/v1/plugins/{plugin}", "getPlugin", plugins::get)
            .about("Get a plugin by its id or one of its commands"),
        Route::new(PATCH, "/v1/plugins/{plugin}", "changePlugin", plugins::change)
            .about("Enable or disable a plugin"),
        Route::new(DELETE, "/v1/plugins/{plugin}", "uninstallPlugin", plugins::uninstall)
            .about("Remove a plugin"),
        Route::new(PUT, "/v1/plugins/{plugin}/grants/{capability}", "grant", plugins::grant)
            .about("Grant a capability that the plugin declares"),
        Route::new(DELETE, "/v1/plugins/{plugin}/grants/{capability}", "revoke", plugins::revoke)
            .about("Revoke a capability"),
        Route::new(GET, "/v1/plugins/{plugin}/logs", "getLog", plugins::log)
            .about("Get the end of a plugin's log"),
        Route::new(GET, "/v1/plugins/{plugin}/settings", "listSettings", settings::list)
            .about("List a plugin's settings"),
        Route::new(PUT, "/v1/plugins/{plugin}/settings/{key}", "setSetting", settings::set)
            .about("Change a setting"),
        Route::new(DELETE, "/v1/plugins/{plugin}/settings/{key}", "unsetSetting", settings::unset)
            .about("Go back to a setting's default"),
        Route::new(GET, "/v1/plugins/{plugin}/webhooks", "listWebhooks", settings::webhooks)
            .about("List a plugin's webhooks, with their secrets"),
        Route::new(POST, "/v1/plugins/{plugin}/webhooks/rotate", "rotateWebhooks", settings::rotate)
            .about("Replace the secrets of a plugin's webhooks"),

        Route::new(GET, "/v1/tools", "listTools", calls::tools)
            .about("List the tools of all enabled plugins"),
        Route::new(POST, "/v1/invoke", "invoke", calls::invoke)
            .about("Call a tool; hanging up cancels the call"),
        Route::new(GET, "/v1/files/{handle}", "downloadFile", calls::download)
            .about("Download a file that a plugin attached or shared"),
        Route::new(GET, "/v1/events", "streamEvents", events::stream)
            .about("Follow cards, alerts, task results and all else that happens beside calls"),

        Route::new(POST, "/v1/hooks/{event}", "fireHook", hooks::fire)
            .about("Run extensions' hooks for a moment in your assistant's loop, such as UserPromptSubmit"),
        Route::new(POST, "/v1/enrich", "enrich", hooks::enrich)
            .about("Get the sections that extensions add to the system prompt"),
        Route::new(GET, "/v1/extensions", "listExtensions", extensions::list)
            .about("Tell how each extension is doing"),
        Route::new(GET, "/v1/widgets", "listWidgets", extensions::widgets)
            .about("List extensions' widgets, as they were last rendered"),
        Route::new(POST, "/v1/plugins/{plugin}/widgets/{widget}/actions", "sendWebAction", extensions::act)
            .about("Send a widget's action to its extension"),
        Route::new(GET, "/v1/themes", "listThemes", extensions::themes)
            .about("List extensions' themes"),
        Route::new(GET, "/v1/channels", "listChannels", extensions::channels)
            .about("List the chat services that extensions bridge"),
        Route::new(POST, "/v1/channels/{channel}/messages", "sendToChannel", extensions::send)
            .about("Send a reply out through a channel"),

        Route::new(GET, "/v1/bridge/commands", "attachBridge", bridge::attach)
            .about("Be the device behind the notification hub, and follow what plugins ask of it"),
        Route::new(POST, "/v1/bridge/commands/{id}/result", "answerCommand", bridge::answer)
            .about("Say how a command went"),
        Route::new(PUT, "/v1/bridge/status", "setBridgeStatus", bridge::set_status)
            .about("Tell plugins how the attached device is doing"),
        Route::new(POST, "/v1/bridge/notifications", "postNotification", bridge::post)
            .about("Add or update a notification of the device's"),
        Route::new(DELETE, "/v1/bridge/notifications", "removeNotifications", bridge::remove_all)
            .about("Remove all of the device's notifications"),
        Route::new(DELETE, "/v1/bridge/notifications/{logicalId}", "removeNotification", bridge::remove)
            .about("Remove a notification that has left the device"),
    ]
}

#[derive(Serialize, JsonSchema)]
struct Health {
    /// Always `ok`.
    status: &'static str,
}

async fn health(_: Api, (): ()) -> Result<Json<Health>> {
    Ok(Json(Health { status: "ok" }))
}

async fn description(api: Api, (): ()) -> Result<Json<Value>> {
    Ok(Json(api.description.clone()))
}

/// A list is wrapped, so that it can gain keys.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "{T}List", description = "")]
struct List<T> {
    items: Vec<T>,
}

fn list<T>(items: impl IntoIterator<Item = impl Into<T>>) -> Json<List<T>> {
    Json(List { items: items.into_iter().map(Into::into).collect() })
}
