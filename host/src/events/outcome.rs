//! The result of a background call.

use std::time::SystemTime;

use serde_json::Value;

use crate::{Capability, Error, Output, PluginId, Result};

/// The end of one attempt at a task or an event.
///
/// A stored outcome's result is the JSON of [`Output::to_json`] or [`Error::to_json`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome<R = Result<Output>> {
    /// The plugin that was called.
    pub plugin: PluginId,
    /// The event's type; `scheduler.trigger` for a task.
    pub topic: String,
    /// The task's id, if it was one.
    pub task: Option<String>,
    /// When the call ended.
    pub time: SystemTime,
    /// Counts from 1.
    pub attempt: u32,
    /// It failed, and will be tried again.
    pub will_retry: bool,
    /// What the plugin answered.
    pub result: R,
}

impl Outcome {
    /// What the plugin was denied during the call, whether that failed or not.
    pub fn denied_capabilities(&self) -> &[Capability] {
        self.result.as_ref().map_or_else(Error::denied_capabilities, |it| &it.denied_capabilities)
    }

    /// The result as it is stored.
    pub fn result_json(&self) -> Value {
        self.result.as_ref().map_or_else(Error::to_json, Output::to_json)
    }
}
