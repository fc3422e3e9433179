//! The audit log.

use chattree_host as host;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::common::timestamp;

/// An install, a grant, a revocation or a denial.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AuditEntry {
    #[schemars(with = "String", extend("format" = "date-time"))]
    time: Timestamp,
    plugin: String,
    action: &'static str,
    detail: String,
    /// How many times it happened.
    count: u64,
    /// For the denial of an operation: what the plugin lacked.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    denied_capabilities: Vec<&'static str>,
}

impl From<&host::AuditEntry> for AuditEntry {
    fn from(entry: &host::AuditEntry) -> Self {
        Self {
            time: timestamp(entry.time),
            plugin: entry.plugin.to_string(),
            action: entry.action.name(),
            detail: entry.detail.clone(),
            count: entry.count,
            denied_capabilities: entry.denied_capabilities().iter().map(|it| it.name()).collect(),
        }
    }
}
