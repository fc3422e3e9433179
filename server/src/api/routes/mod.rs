//! The table of routes.

mod assistant;
mod bridge;
mod calls;
mod device;
pub(super) mod events;
mod extensions;
mod hooks;
mod install;
mod login;
mod mcp;
mod plugins;
mod questions;
mod records;
mod settings;
mod status;
mod users;

use super::reply::Json;
use super::route::{DELETE, GET, PATCH, POST, PUT, Route};
use crate::wire::common::List;

/// A home's routes are there twice: for the server's own home, and under each user.
pub(super) fn table() -> Vec<Route> {
    let of_home = || everyones().into_iter().map(Route::or_user).chain(operators());
    of_server().into_iter().chain(of_home()).chain(of_home().map(Route::under_user)).collect()
}

#[rustfmt::skip]
fn of_server() -> Vec<Route> {
    vec![
        Route::new(GET, "/health", "getHealth", status::health)
            .summary("Tell whether the server is up and its home is in place").public(),
        Route::new(GET, "/ready", "getReadiness", status::ready)
            .summary("Tell whether the server can serve its users now").public(),
        Route::new(GET, "/metrics", "getMetrics", status::metrics)
            .summary("Get the metrics, for Prometheus").unlimited(),
        Route::new(GET, "/openapi.json", "getDescription", status::description)
            .summary("Get this description"),
        Route::new(GET, "/.well-known/oauth-protected-resource/v1/users/{user}/mcp", "getResourceMetadata", status::resource_metadata)
            .summary("Tell an MCP client where its user signs in").public(),

        Route::new(POST, "/v1/login", "signIn", login::sign_in)
            .summary("Give a browser a cookie that stands for the token, or for the code of a one-time link").any_token(),
        Route::new(GET, "/v1/login", "getLogin", login::get)
            .summary("Tell whose the token or the cookie is").any_token(),
        Route::new(DELETE, "/v1/login", "signOut", login::sign_out)
            .summary("Remove a browser's cookie").any_token(),

        Route::new(GET, "/v1/users", "listUsers", users::list)
            .summary("List the users, in the order of their ids"),
        Route::new(PUT, "/v1/users/{user}", "putUser", users::put)
            .summary("Add a user, or change their time zone and limits"),
        Route::new(GET, "/v1/users/{user}", "getUser", users::get)
            .summary("Get a user's time zone and limits").or_user(),
        Route::new(DELETE, "/v1/users/{user}", "deleteUser", users::delete)
            .summary("Delete a user with all that they have"),
        Route::new(GET, "/v1/users/{user}/export", "exportUser", users::export)
            .summary("Download a backup of a user's home"),
        Route::new(POST, "/v1/users/{user}/import", "importUser", users::import)
            .summary("Make a backup a user's home"),
        Route::new(GET, "/v1/users/{user}/tokens", "listTokens", users::tokens)
            .summary("List a user's tokens, without their text"),
        Route::new(POST, "/v1/users/{user}/tokens", "addToken", users::add_token)
            .summary("Make a token that works for one user alone"),
        Route::new(DELETE, "/v1/users/{user}/tokens/{id}", "revokeToken", users::revoke_token)
            .summary("Revoke a token by its id, and end its streams"),
    ]
}

/// The routes of a home that a user's token does not reach.
#[rustfmt::skip]
fn operators() -> Vec<Route> {
    vec![
        Route::new(POST, "/v1/plugins", "installPlugin", install::install)
            .summary("Install or update a plugin from its package, from a binary alone, or from an address"),
        Route::new(POST, "/v1/reviews", "reviewPlugin", install::review)
            .summary("Tell what a package is, what it asks for and what it would replace, without installing it"),
        Route::new(POST, "/v1/plugins/{plugin}/update", "updatePlugin", install::update)
            .summary("Fetch a plugin again from where it came, and install it if it has changed"),
        Route::new(POST, "/v1/plugins/{plugin}/folders", "grantFolder", plugins::grant_folder)
            .summary("Let a plugin read a folder of the server, or also write there"),
        Route::new(PUT, "/v1/plugins/{plugin}/domains/{domain}", "grantDomain", plugins::grant_domain)
            .summary("Add a host to those that a plugin may reach"),
        Route::new(PUT, "/v1/budgets", "setBudget", assistant::set_budget)
            .summary("Set the daily tokens of the assistant or of a plugin"),
    ]
}

/// The routes of a home that its user's token reaches too.
#[rustfmt::skip]
fn everyones() -> Vec<Route> {
    vec![
        Route::new(GET, "/v1/plugins", "listPlugins", plugins::list)
            .summary("List the installed plugins"),
        Route::new(GET, "/v1/plugins/{plugin}", "getPlugin", plugins::get)
            .summary("Get a plugin by its id or one of its commands"),
        Route::new(PATCH, "/v1/plugins/{plugin}", "changePlugin", plugins::change)
            .summary("Enable or disable a plugin"),
        Route::new(DELETE, "/v1/plugins/{plugin}", "uninstallPlugin", plugins::uninstall)
            .summary("Remove a plugin"),
        Route::new(PUT, "/v1/plugins/{plugin}/grants/{capability}", "grant", plugins::grant)
            .summary("Grant a capability that the plugin declares"),
        Route::new(DELETE, "/v1/plugins/{plugin}/grants/{capability}", "revoke", plugins::revoke)
            .summary("Revoke a capability"),
        Route::new(DELETE, "/v1/plugins/{plugin}/folders", "revokeFolder", plugins::revoke_folder)
            .summary("Revoke a folder"),
        Route::new(DELETE, "/v1/plugins/{plugin}/domains/{domain}", "revokeDomain", plugins::revoke_domain)
            .summary("Take an added host away"),
        Route::new(GET, "/v1/plugins/{plugin}/logs", "getLog", plugins::log)
            .summary("Get the end of a plugin's log"),
        Route::new(GET, "/v1/plugins/{plugin}/settings", "listSettings", settings::list)
            .summary("List a plugin's settings"),
        Route::new(PUT, "/v1/plugins/{plugin}/settings/{key}", "setSetting", settings::set)
            .summary("Change a setting"),
        Route::new(DELETE, "/v1/plugins/{plugin}/settings/{key}", "unsetSetting", settings::unset)
            .summary("Go back to a setting's default"),
        Route::new(GET, "/v1/plugins/{plugin}/webhooks", "listWebhooks", settings::webhooks)
            .summary("List a plugin's webhooks, with their secrets"),
        Route::new(POST, "/v1/plugins/{plugin}/webhooks/rotate", "rotateWebhooks", settings::rotate)
            .summary("Replace the secrets of a plugin's webhooks"),

        Route::new(GET, "/v1/tools", "listTools", calls::tools)
            .summary("List the tools of all enabled plugins"),
        Route::new(POST, "/v1/invoke", "invoke", calls::invoke)
            .summary("Call a tool; hanging up cancels the call"),
        Route::new(GET, "/v1/files/{handle}", "downloadFile", calls::download)
            .summary("Download a file that a plugin attached or shared"),
        Route::new(GET, "/v1/events", "streamEvents", events::stream)
            .summary("Follow cards, alerts, task results and all else that happens beside calls"),
        Route::new(GET, "/v1/questions", "listQuestions", questions::list)
            .summary("List the questions that calls are waiting on").unlimited(),
        Route::new(POST, "/v1/questions/{id}", "answerQuestion", questions::answer)
            .summary("Answer a question, which lets its call go on").unlimited(),

        Route::new(GET, "/v1/tasks", "listTasks", records::tasks)
            .summary("List the scheduled tasks, soonest first"),
        Route::new(POST, "/v1/plugins/{plugin}/tasks/{task}/run", "runTask", records::run_task)
            .summary("Fire a task now; its schedule stays as it is"),
        Route::new(DELETE, "/v1/plugins/{plugin}/tasks/{task}", "cancelTask", records::cancel_task)
            .summary("Remove a task"),
        Route::new(GET, "/v1/outcomes", "listOutcomes", records::outcomes)
            .summary("List what came of the latest tasks and webhooks"),
        Route::new(GET, "/v1/audit", "listAudit", records::audit)
            .summary("List the latest installs, grants, revocations and denials"),
        Route::new(GET, "/v1/calls", "listCalls", records::calls)
            .summary("List the latest calls, without their inputs and results"),
        Route::new(GET, "/v1/usage", "getUsage", records::usage)
            .summary("Tell how much disk the home takes, and how many tokens it has used today"),

        Route::new(POST, "/v1/chat", "chat", assistant::chat)
            .summary("Have the assistant answer a message; hanging up cancels the turn"),
        Route::new(PUT, "/v1/tools/{name}/allowed", "allowTool", assistant::allow)
            .summary("Let the model call a tool without the user being asked"),
        Route::new(DELETE, "/v1/tools/{name}/allowed", "disallowTool", assistant::disallow)
            .summary("Ask again before the model calls a tool"),
        Route::new(GET, "/v1/budgets", "listBudgets", assistant::budgets)
            .summary("List the daily budgets of tokens, and what was used today"),

        Route::new(POST, "/v1/mcp", "sendMcpMessage", mcp::post)
            .summary("Send a message of the Model Context Protocol"),
        Route::new(GET, "/v1/mcp", "followMcpSession", mcp::without_body)
            .summary("Follow an MCP session's notifications"),
        Route::new(DELETE, "/v1/mcp", "endMcpSession", mcp::without_body)
            .summary("End an MCP session"),

        Route::new(POST, "/v1/hooks/{event}", "fireHook", hooks::fire)
            .summary("Run extensions' hooks for a moment in your assistant's loop, such as UserPromptSubmit"),
        Route::new(POST, "/v1/enrich", "enrich", hooks::enrich)
            .summary("Get the sections that extensions add to the system prompt"),
        Route::new(GET, "/v1/extensions", "listExtensions", extensions::list)
            .summary("Tell how each extension is doing"),
        Route::new(GET, "/v1/widgets", "listWidgets", extensions::widgets)
            .summary("List extensions' widgets, as they were last rendered"),
        Route::new(POST, "/v1/plugins/{plugin}/widgets/{widget}/actions", "sendWebAction", extensions::act)
            .summary("Send a widget's action to its extension"),
        Route::new(GET, "/v1/themes", "listThemes", extensions::themes)
            .summary("List extensions' themes"),
        Route::new(GET, "/v1/channels", "listChannels", extensions::channels)
            .summary("List the chat services that extensions bridge"),
        Route::new(POST, "/v1/channels/{channel}/messages", "sendToChannel", extensions::send)
            .summary("Send a reply out through a channel"),

        Route::new(GET, "/v1/device/requests", "attachDevice", device::attach)
            .summary("Be the calendar, the clipboard or other providers, and follow what plugins ask of them"),
        Route::new(POST, "/v1/device/requests/{id}", "answerRequest", device::answer)
            .summary("Answer a plugin's request, which lets its call go on").unlimited(),

        Route::new(GET, "/v1/bridge/commands", "attachBridge", bridge::attach)
            .summary("Be the device behind the notification hub, and follow what plugins ask of it"),
        Route::new(POST, "/v1/bridge/commands/{id}/result", "answerCommand", bridge::answer)
            .summary("Say how a command went").unlimited(),
        Route::new(PUT, "/v1/bridge/status", "setBridgeStatus", bridge::set_status)
            .summary("Tell plugins how the attached device is doing"),
        Route::new(POST, "/v1/bridge/notifications", "postNotification", bridge::post)
            .summary("Add or update a notification of the device's"),
        Route::new(DELETE, "/v1/bridge/notifications", "removeNotifications", bridge::remove_all)
            .summary("Remove all of the device's notifications"),
        Route::new(DELETE, "/v1/bridge/notifications/{logicalId}", "removeNotification", bridge::remove)
            .summary("Remove a notification that has left the device"),
    ]
}

fn list<T>(items: impl IntoIterator<Item = impl Into<T>>) -> Json<List<T>> {
    Json(List { items: items.into_iter().map(Into::into).collect() })
}
