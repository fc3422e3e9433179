//! What a user sets up for a plugin: its settings and its webhooks.

use chattree_host::WebhookEndpoint;
use serde_json::Value;

use crate::api::input::{Body, Path};
use crate::api::reply::Json;
use crate::api::{Api, Result};
use crate::wire::Webhook;
use crate::wire::common::List;
use crate::wire::settings::{Setting, SettingChange};

pub(super) async fn list(api: Api, Path(plugin): Path) -> Result<Json<List<Setting>>> {
    Ok(super::list(api.host.settings(&plugin)?))
}

type Key = Path<(String, String)>;

pub(super) async fn set(
    api: Api,
    (Path((plugin, key)), Body(change)): (Key, Body<SettingChange>),
) -> Result<()> {
    match change.is_secret {
        true => Ok(api.host.set_secret(&plugin, &key, change.value)?),
        false => Ok(api.host.set_setting(&plugin, &key, change.value)?),
    }
}

pub(super) async fn unset(api: Api, Path((plugin, key)): Key) -> Result<()> {
    Ok(api.host.set_setting(&plugin, &key, Value::Null)?)
}

pub(super) async fn webhooks(api: Api, Path(plugin): Path) -> Result<Json<List<Webhook>>> {
    Ok(with_paths(&api, api.host.webhooks(&plugin)?))
}

pub(super) async fn rotate(api: Api, Path(plugin): Path) -> Result<Json<List<Webhook>>> {
    Ok(with_paths(&api, api.host.rotate_webhooks(&plugin)?))
}

fn with_paths(api: &Api, endpoints: Vec<WebhookEndpoint>) -> Json<List<Webhook>> {
    let prefix = if api.user.is_some() { api.prefix() + "/webhooks" } else { String::new() };
    super::list(endpoints.into_iter().map(|endpoint| Webhook::from(endpoint).under(&prefix)))
}
