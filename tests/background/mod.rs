//! Tasks, events, reminders and webhooks.

mod clock;
mod consumers;
mod processes;
mod reminders;
mod retries;
mod scheduler;
mod started;
mod timing;
mod webhooks;

use std::time::Duration;

use chattree_host::{Events, HostEvent, Outcome};
use serde_json::{Value, json};

use crate::support::{Probe, START, TestHost, millis, time};

const SCHEDULER: &[&str] = &["scheduler.task", "storage.private"];
const MINUTE: Duration = Duration::from_secs(60);

/// The step that schedules a task for the probe's main tool.
fn schedule(id: &str, timing: Value) -> Value {
    json!(["scheduler.schedule", {"id": id, "target_action": "probe", "timing": timing}])
}

fn at_start() -> Value {
    json!({"At": millis(START)})
}

fn every_minute() -> Value {
    json!({"Every": 60_000})
}

/// Sets the steps that the probe runs for each task and event.
async fn on_trigger(probe: &Probe, steps: Value) {
    probe.ok(json!(["storage.set", "on-trigger", steps.to_string()])).await;
}

fn fail() -> Value {
    json!(["return", {"Err": {"Failed": "not today"}}])
}

/// The background calls that the probe has had, by its own record.
async fn seen(probe: &Probe) -> Vec<Value> {
    let seen = probe.ok(json!(["storage.get", "seen"])).await;
    serde_json::from_str(seen.as_str().unwrap_or("[]")).unwrap()
}

/// The call that the probe was given, which is what it answers.
#[track_caller]
fn call_of(outcome: &Outcome) -> Value {
    assert!(outcome.result.is_ok(), "{outcome:?}");
    outcome.result_json()["data"].take()
}

/// Sets the clock, and does what is due.
async fn run_at(host: &TestHost, rfc3339: &str) -> Vec<Outcome> {
    host.clock.set(time(rfc3339));
    host.run_due().await.unwrap()
}

/// The next event that `wanted` takes. The limit only turns a hang into a failure.
async fn next_event<T>(events: &mut Events, wanted: impl Fn(HostEvent) -> Option<T>) -> T {
    let search = async {
        loop {
            if let Some(found) = wanted(events.next().await.unwrap()) {
                return found;
            }
        }
    };
    tokio::time::timeout(2 * MINUTE, search).await.expect("the event never came")
}

async fn next_outcome(events: &mut Events) -> Outcome {
    next_event(events, |event| match event {
        HostEvent::Outcome(outcome) => Some(*outcome),
        _ => None,
    })
    .await
}
