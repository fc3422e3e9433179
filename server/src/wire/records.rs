//! The record of calls, and the queries for it and the other records.

use std::time::Duration;

use chattree_host as host;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::common::timestamp;

/// What one call of a tool did. It holds nothing of its input or its result.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CallRecord {
    /// When it began.
    #[schemars(with = "String", extend("format" = "date-time"))]
    time: Timestamp,
    /// Null for the server's own home.
    user: Option<String>,
    plugin: String,
    /// Empty for a lifecycle call.
    tool: String,
    /// `request`, `task`, `event` or `lifecycle`.
    trigger: String,
    /// `ok`, `cancelled`, or the code of its failure.
    outcome: String,
    /// With the waits for its turn, for compiling and for the user.
    duration_ms: f64,
    fuel: u64,
    denied_capabilities: Vec<&'static str>,
    /// The first 20 that it was let through to, by HTTP or WebSocket.
    hosts: Vec<String>,
    /// The first 100.
    host_calls: Vec<HostCall>,
    host_call_count: u64,
}

/// One use of an import.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct HostCall {
    /// Such as `storage.get`.
    function: String,
    /// From the start of the call.
    start_ms: f64,
    duration_ms: f64,
}

impl From<&host::CallRecord> for CallRecord {
    fn from(call: &host::CallRecord) -> Self {
        let ms = |time: Duration| time.as_nanos() as f64 / 1e6;
        let host_call = |it: &host::RecordedHostCall| HostCall {
            function: it.function.to_string(),
            start_ms: ms(it.start),
            duration_ms: ms(it.duration),
        };
        Self {
            time: timestamp(call.time),
            user: call.user.as_ref().map(ToString::to_string),
            plugin: call.plugin.to_string(),
            tool: call.tool.clone(),
            trigger: call.trigger.to_string(),
            outcome: call.outcome.to_string(),
            duration_ms: ms(call.duration),
            fuel: call.fuel,
            denied_capabilities: call.denied_capabilities.iter().map(|it| it.name()).collect(),
            hosts: call.hosts.clone(),
            host_calls: call.host_calls.iter().map(host_call).collect(),
            host_call_count: call.host_call_count,
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct RecordQuery {
    /// Only this plugin's.
    pub(crate) plugin: Option<String>,
    /// How many of the latest to give, oldest first.
    pub(crate) limit: u16,
}

impl Default for RecordQuery {
    fn default() -> Self {
        Self { plugin: None, limit: 100 }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct TaskQuery {
    /// Only this plugin's.
    pub(crate) plugin: Option<String>,
}

/// What counts against a user's limits.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Usage {
    pub(crate) disk_bytes: u64,
    /// Of the assistant and all plugins together.
    pub(crate) tokens_today: u64,
}
