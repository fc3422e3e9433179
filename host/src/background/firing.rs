//! Turns a task's firing into deliveries, and shows the schedule to the embedder.

use std::time::SystemTime;

use chattree_wit::host::calls::TaskRun;
use chattree_wit::host::scheduler::{Task, Timing};
use chattree_wit::host::types::Event;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use tokio_util::sync::CancellationToken;

use super::BackgroundWork;
use crate::base::clock::system_time;
use crate::base::text::quoted;
use crate::events::{OutcomeList, new_event};
use crate::package::TASK_TOPIC;
use crate::registry::Plugin;
use crate::store::{Firing, ManualRun, StoredTask};
use crate::{Error, ErrorKind, Json, Outcome, PluginId, PluginKind, Result};

/// A plugin's task.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ScheduledTask {
    /// The plugin that scheduled it.
    pub plugin: PluginId,
    /// Its id within that plugin.
    pub id: String,
    /// The tool or the action that it calls.
    pub target_action: String,
    /// When it runs; times are milliseconds since the epoch.
    pub timing: Timing,
    /// Its next run.
    pub next_run: SystemTime,
    /// Its last run.
    pub last_run: Option<SystemTime>,
}

/// The data of a firing's event. The payload stays text, since parsing would round its numbers.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct FiringData {
    task_id: String,
    target_action: String,
    payload: Option<Box<RawValue>>,
}

impl BackgroundWork {
    pub(crate) fn tasks(&self) -> Result<Vec<ScheduledTask>> {
        let describe = |StoredTask { plugin, task, .. }| ScheduledTask {
            plugin,
            id: task.id,
            target_action: task.target_action,
            timing: task.timing,
            next_run: system_time(task.next_run),
            last_run: task.last_run.map(system_time),
        };
        Ok(self.store.tasks(None)?.into_iter().map(describe).collect())
    }

    pub(crate) fn outcomes(
        &self,
        plugin: Option<&str>,
        limit: usize,
    ) -> Result<Vec<Outcome<Json>>> {
        let plugin = plugin.map(|name| self.plugins.find(name)).transpose()?;
        let stored = self.store.outcomes(plugin.as_ref().map(|plugin| &plugin.id), limit)?;
        Ok(stored.into_iter().map(Outcome::from).collect())
    }

    pub(crate) async fn next_due(&self) -> Result<Option<SystemTime>> {
        let now = self.clock.millis();
        Ok(self.next_work(i64::MIN).await?.map(|due| system_time(due.max(now))))
    }

    pub(crate) async fn run_due(&self) -> Result<Vec<Outcome>> {
        self.fire_due(self.clock.millis()).await?;
        let (outcomes, never) = (Mutex::new(self.outcome_list()), CancellationToken::new());
        let due = self.store.plugins_with_due_deliveries(self.clock.millis())?;
        let deliveries = due.iter().map(|plugin| {
            self.deliver_due(plugin, &never, |outcome| outcomes.lock().push(outcome))
        });
        let (delivered, announced, ()) = tokio::join!(
            futures::future::join_all(deliveries),
            self.announce_reminders(),
            self.remove_expired_files()
        );
        delivered.into_iter().chain([announced]).collect::<Result<()>>()?;
        Ok(outcomes.into_inner().outcomes)
    }

    pub(crate) async fn run_task(&self, plugin: &str, task: &str) -> Result<Vec<Outcome>> {
        let plugin = self.plugins.find_enabled(plugin)?;
        let missing = || no_such_task(&plugin.id, task);
        let mut list = self.outcome_list();
        // Lock before queueing. Otherwise a started host could make the delivery, and this function
        // would have no outcome to return.
        let exists = || self.store.task(&plugin.id, task)?.map(|_| true).ok_or_else(missing);
        let Some(lock) = self.lock_deliveries(&plugin.id, exists).await? else {
            return Ok(list.outcomes);
        };
        let (now, max_pending) = (self.clock.millis(), self.services.limits.events.pending);
        let firing = |task: &Task| self.firing(&plugin, task, now);
        let run =
            self.store.writer().await?.fire_task_now(&plugin.id, task, now, max_pending, firing)?;
        match run {
            ManualRun::Queued => {}
            ManualRun::NoSuchTask => return Err(missing()),
            ManualRun::JournalFull => {
                let message = format!("{} has too many events pending; try again later", plugin.id);
                return Err(Error::new(ErrorKind::Busy, message));
            }
        }
        self.deliver(lock, usize::MAX, &CancellationToken::new(), |outcome| list.push(outcome))
            .await?;
        Ok(list.outcomes)
    }

    pub(crate) fn cancel_task(&self, plugin: &str, task: &str) -> Result<()> {
        let id = &self.plugins.find(plugin)?.id;
        let was_there = self.store.blocking_writer()?.cancel_task(id, task)?;
        if was_there { Ok(()) } else { Err(no_such_task(id, task)) }
    }

    fn outcome_list(&self) -> OutcomeList {
        OutcomeList::new(self.services.limits.events.queued_bytes)
    }

    pub(super) fn firing(&self, plugin: &Plugin, task: &Task, time: i64) -> Result<Firing> {
        let text = firing_data(task).map_err(damaged)?;
        let targets = plugin.task_targets(&task.target_action, &text).into_iter();
        let mut tools: Vec<_> = targets.map(|tool| Some(plugin.tools[tool].id.clone())).collect();
        // Add a delivery without a tool. For an extension it goes to the listeners. For any other
        // plugin it fails, which shows the author that no tool handles the task.
        if tools.is_empty() || plugin.kind == PluginKind::Extension {
            tools.push(None);
        }
        let event = Event { time, data: text, ..new_event(&self.clock, TASK_TOPIC, &Value::Null) };
        Ok(Firing { event, tools })
    }
}

fn no_such_task(plugin: &PluginId, task: &str) -> Error {
    let message = format!("{plugin} has no task {}; list the tasks to get their ids", quoted(task));
    Error::new(ErrorKind::NotFound, message)
}

fn firing_data(task: &Task) -> serde_json::Result<String> {
    serde_json::to_string(&FiringData {
        task_id: task.id.clone(),
        target_action: task.target_action.clone(),
        payload: task.payload.clone().map(RawValue::from_string).transpose()?,
    })
}

/// Converts a firing's event into the `TaskRun` that the plugin is called with.
pub(super) fn task_run(event: &Event) -> Result<TaskRun> {
    let FiringData { task_id, target_action, payload } =
        serde_json::from_str(&event.data).map_err(damaged)?;
    let payload = payload.map(|payload| payload.get().to_owned());
    Ok(TaskRun { event_id: event.id.clone(), task_id, target_action, due: event.time, payload })
}

fn damaged(error: serde_json::Error) -> Error {
    Error::new(ErrorKind::Home, format!("a stored task is damaged ({error}); schedule it again"))
        .with_source(error)
}
