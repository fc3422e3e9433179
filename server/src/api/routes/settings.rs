//! What a user sets up for a plugin: its settings and its webhooks.

use chattree_host::manifest::{SettingType, WebhookAuth};
use chattree_host::{SettingValue, WebhookEndpoint};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::List;
use crate::serve::input::{Body, Path};
use crate::serve::reply::Json;
use crate::serve::{Api, Result};

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Setting {
    key: String,
    label: String,
    description: Option<String>,
    /// `string`, `boolean`, `number` or `select`.
    r#type: &'static str,
    /// The choices of a `select`.
    options: Vec<SettingOption>,
    is_secret: bool,
    /// False while it has its default.
    is_set: bool,
    /// Its value, or else its default. Always null for a secret.
    value: Value,
}

#[derive(Serialize, JsonSchema)]
struct SettingOption {
    value: Value,
    label: Option<String>,
}

impl From<SettingValue> for Setting {
    fn from(SettingValue { setting, value, is_set, .. }: SettingValue) -> Self {
        let options =
            setting.choices().zip(&setting.options).map(|(value, option)| SettingOption {
                value: value.clone(),
                label: option["label"].as_str().map(str::to_owned),
            });
        Self {
            options: options.collect(),
            r#type: match setting.value_type {
                SettingType::Select => "select",
                SettingType::Number => "number",
                SettingType::Boolean => "boolean",
                _ => "string",
            },
            key: setting.key,
            label: setting.label,
            description: setting.description,
            is_secret: setting.is_secret,
            is_set,
            value: value.unwrap_or_default(),
        }
    }
}

pub(super) async fn list(api: Api, Path(plugin): Path) -> Result<Json<List<Setting>>> {
    Ok(super::list(api.host.settings(&plugin)?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SettingChange {
    /// Text will do for any type. Null goes back to the default.
    value: Value,
}

type Key = Path<(String, String)>;

pub(super) async fn set(
    api: Api,
    (Path((plugin, key)), Body(change)): (Key, Body<SettingChange>),
) -> Result<()> {
    Ok(api.host.set_setting(&plugin, &key, change.value)?)
}

pub(super) async fn unset(api: Api, Path((plugin, key)): Key) -> Result<()> {
    Ok(api.host.set_setting(&plugin, &key, Value::Null)?)
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Webhook {
    id: String,
    /// Where on this server to POST.
    path: String,
    /// `bearer` or `hmacSha256Raw`.
    auth_type: &'static str,
    /// The bearer token, or the text that is the HMAC key.
    secret: String,
    /// The type of the event that it raises.
    event_type: String,
}

impl From<WebhookEndpoint> for Webhook {
    fn from(WebhookEndpoint { webhook, secret, .. }: WebhookEndpoint) -> Self {
        let auth_type = if matches!(webhook.auth_type, WebhookAuth::Bearer) {
            "bearer"
        } else {
            "hmacSha256Raw"
        };
        Self {
            id: webhook.id,
            path: webhook.path,
            auth_type,
            secret,
            event_type: webhook.event_type,
        }
    }
}

pub(super) async fn webhooks(api: Api, Path(plugin): Path) -> Result<Json<List<Webhook>>> {
    Ok(super::list(api.host.webhooks(&plugin)?))
}

pub(super) async fn rotate(api: Api, Path(plugin): Path) -> Result<Json<List<Webhook>>> {
    Ok(super::list(api.host.rotate_webhooks(&plugin)?))
}
