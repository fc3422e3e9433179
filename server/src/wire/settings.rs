//! A plugin's settings and webhooks.

use chattree_host::manifest::WebhookAuth;
use chattree_host::{SettingValue, WebhookEndpoint};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::wording;

/// A setting and its value.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SettingSummary {
    key: String,
    label: String,
    /// `string`, `boolean`, `number` or `select`.
    r#type: &'static str,
    is_secret: bool,
    /// False while it has its default.
    is_set: bool,
    /// Its value, or else its default. Always null for a secret.
    value: Value,
}

impl From<&SettingValue> for SettingSummary {
    fn from(SettingValue { setting, value, is_set, .. }: &SettingValue) -> Self {
        Self {
            key: setting.key.clone(),
            label: setting.label.clone(),
            r#type: wording::setting_type(setting.value_type),
            is_secret: setting.is_secret,
            is_set: *is_set,
            value: value.clone().unwrap_or_default(),
        }
    }
}

/// A setting and its value, with what a form needs.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Setting {
    #[serde(flatten)]
    summary: SettingSummary,
    description: Option<String>,
    /// The choices of a `select`.
    options: Vec<SettingOption>,
}

#[derive(Serialize, JsonSchema)]
struct SettingOption {
    value: Value,
    label: Option<String>,
}

impl From<SettingValue> for Setting {
    fn from(current: SettingValue) -> Self {
        let (summary, setting) = (SettingSummary::from(&current), current.setting);
        let options =
            setting.choices().zip(&setting.options).map(|(value, option)| SettingOption {
                value: value.clone(),
                label: option["label"].as_str().map(str::to_owned),
            });
        Self { summary, options: options.collect(), description: setting.description }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SettingChange {
    /// Makes a variable of a plugin without a manifest a secret, whatever its name.
    #[serde(default, rename = "isSecret")]
    pub(crate) is_secret: bool,
    /// Text will do for any type. Null goes back to the default.
    #[serde(deserialize_with = "super::common::small_value")]
    pub(crate) value: Value,
}

/// A webhook, with its secret.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Webhook {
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

impl Webhook {
    /// For a home whose webhooks are served under `prefix`.
    pub(crate) fn under(self, prefix: &str) -> Self {
        Self { path: format!("{prefix}{}", self.path), ..self }
    }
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
