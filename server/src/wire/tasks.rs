//! Scheduled tasks, and what came of them.

use chattree_host::{self as host, Json, ScheduledTask, Timing};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::common::{one_of, timestamp};
use super::{Failure, Output};

/// A scheduled task. One with neither `cronExpression` nor `intervalMs` runs once.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Task {
    plugin: String,
    id: String,
    target_action: String,
    #[schemars(with = "String", extend("format" = "date-time"))]
    next_run_at: Timestamp,
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    last_run_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    cron_expression: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "u64")]
    interval_ms: Option<u64>,
}

impl From<&ScheduledTask> for Task {
    fn from(task: &ScheduledTask) -> Self {
        let (cron_expression, interval_ms) = match &task.timing {
            Timing::Cron(expression) => (Some(expression.clone()), None),
            Timing::Every(millis) => (None, Some(*millis)),
            Timing::At(_) => (None, None),
        };
        Self {
            plugin: task.plugin.to_string(),
            id: task.id.clone(),
            target_action: task.target_action.clone(),
            next_run_at: timestamp(task.next_run),
            last_run_at: task.last_run.map(timestamp),
            cron_expression,
            interval_ms,
        }
    }
}

/// The end of an attempt at a task, a webhook or another event.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(inline)]
pub struct Outcome {
    plugin: String,
    /// The event's type; `scheduler.trigger` for a task.
    topic: String,
    task: Option<String>,
    /// The id of the session in which the task was scheduled, or empty.
    session: String,
    #[schemars(with = "String", extend("format" = "date-time"))]
    time: Timestamp,
    attempt: u32,
    will_retry: bool,
    result: OutputOrFailure,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(transform = one_of)]
enum OutputOrFailure {
    Output(Box<Output>),
    Failure(Box<Failure>),
    /// One of the two, as the host stored it.
    #[schemars(skip)]
    Stored(Json),
}

impl Outcome {
    fn new<R>(outcome: &host::Outcome<R>, result: OutputOrFailure) -> Self {
        Self {
            plugin: outcome.plugin.to_string(),
            topic: outcome.topic.clone(),
            task: outcome.task.clone(),
            session: outcome.session.clone(),
            time: timestamp(outcome.time),
            attempt: outcome.attempt,
            will_retry: outcome.will_retry,
            result,
        }
    }
}

impl From<&host::Outcome> for Outcome {
    fn from(outcome: &host::Outcome) -> Self {
        let result = match &outcome.result {
            Ok(output) => OutputOrFailure::Output(Box::new(output.into())),
            Err(error) => OutputOrFailure::Failure(Box::new(error.into())),
        };
        Self::new(outcome, result)
    }
}

impl From<&host::Outcome<Value>> for Outcome {
    fn from(outcome: &host::Outcome<Value>) -> Self {
        Self::new(outcome, OutputOrFailure::Stored(Json::from(&outcome.result)))
    }
}

impl From<&host::Outcome<Json>> for Outcome {
    fn from(outcome: &host::Outcome<Json>) -> Self {
        Self::new(outcome, OutputOrFailure::Stored(outcome.result.clone()))
    }
}
