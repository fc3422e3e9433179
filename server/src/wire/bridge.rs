//! What a phone and the notification hub tell each other.

use chattree_host::ServiceError;
use chattree_host::providers::{self, HubStatus, notification_from_json};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What a plugin asks of the device. The plugin waits until you post the result, or its time is up.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(crate) enum BridgeCommand {
    /// Answer a notification inline.
    Reply { id: String, plugin: String, logical_id: String, message: String },
    /// Clear a notification.
    Dismiss { id: String, plugin: String, logical_id: String },
    /// Press the button that was posted with this index.
    InvokeAction { id: String, plugin: String, logical_id: String, index: u32 },
    /// Open the device's notification access settings.
    OpenSettings { id: String, plugin: String },
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct CommandResult {
    /// Why it failed; leave it out for a success.
    #[schemars(length(max = 1000))]
    pub(crate) error: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct BridgeStatus {
    pub(crate) status: Status,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub(crate) enum Status {
    Active,
    Disconnected,
    PermissionRequired,
    Reconnecting,
}

impl From<Status> for HubStatus {
    fn from(status: Status) -> Self {
        match status {
            Status::Active => Self::Active,
            Status::Disconnected => Self::Disconnected,
            Status::PermissionRequired => Self::PermissionRequired,
            Status::Reconnecting => Self::Reconnecting,
        }
    }
}

// The host reads this JSON itself, as leniently as it reads a legacy plugin's, so `NotificationKeys`
// only describes it. The test below holds the two together.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct DeviceNotification(
    #[schemars(with = "NotificationKeys")]
    #[serde(deserialize_with = "super::common::small_value")]
    Value,
);

impl DeviceNotification {
    pub(crate) fn read(&self) -> Result<providers::DeviceNotification, ServiceError> {
        notification_from_json(&self.0)
    }
}

#[derive(JsonSchema)]
#[schemars(inline, rename_all = "camelCase")]
#[schemars(extend("required" = ["logicalId", "packageName"]))]
#[expect(dead_code, reason = "only its schema is used")]
struct NotificationKeys {
    /// Posting the same id again updates the notification.
    logical_id: String,
    package_name: String,
    app_name: String,
    channel_id: Option<String>,
    /// Milliseconds since 1970.
    post_time: i64,
    title: String,
    body: String,
    sub_text: String,
    info_text: String,
    category: Option<String>,
    is_group_summary: bool,
    is_ongoing: bool,
    /// By default, true unless it is ongoing.
    is_clearable: bool,
    is_from_me: bool,
    can_reply: bool,
    conversation_title: Option<String>,
    is_group: bool,
    sender_name: Option<String>,
    text_lines: Vec<String>,
    message_history: Vec<ThreadMessageKeys>,
    #[schemars(length(max = 32))]
    actions: Vec<ActionKeys>,
}

#[derive(JsonSchema)]
#[schemars(inline, rename_all = "camelCase", transform = all_optional)]
#[expect(dead_code, reason = "only its schema is used")]
struct ThreadMessageKeys {
    text: String,
    /// Milliseconds since 1970.
    timestamp: i64,
    sender: Option<String>,
    is_self: bool,
}

#[derive(JsonSchema)]
#[schemars(inline, rename_all = "camelCase", transform = all_optional)]
#[expect(dead_code, reason = "only its schema is used")]
struct ActionKeys {
    title: String,
    is_reply: bool,
    semantic_action: Option<String>,
    /// By default, its position.
    index: u32,
}

fn all_optional(schema: &mut schemars::Schema) {
    schema.remove("required");
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// A value of this schema in which nothing has its default.
    fn example(schema: &Value) -> Value {
        match schema["type"].get(0).unwrap_or(&schema["type"]).as_str().unwrap() {
            "object" => (schema["properties"].as_object().unwrap().iter())
                .map(|(key, member)| (key.clone(), example(member)))
                .collect(),
            "array" => json!([example(&schema["items"])]),
            "boolean" => json!(true),
            "integer" => json!(7),
            _ => json!("text"),
        }
    }

    #[test]
    fn a_notification_is_described_with_the_keys_and_types_that_the_host_reads() {
        let described = example(schemars::schema_for!(DeviceNotification).as_value());
        let notification = DeviceNotification(described.clone()).read().unwrap();
        let mut read = providers::notification_to_json(&notification);
        // The hub makes the handles.
        read["actions"][0].as_object_mut().unwrap().remove("actionHandle");
        assert_eq!(read, described);
    }
}
