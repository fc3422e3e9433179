//! Background work: tasks, webhooks and events.

use std::time::SystemTime;

use serde_json::Value;

use super::Host;
use crate::{
    Background, Json, Outcome, Result, ScheduledTask, Stepper, WebhookEndpoint, WebhookReply,
};

impl Host {
    /// Starts background work on the current tokio runtime: tasks and webhooks as they fall due,
    /// reminders, device and socket events for consumers, extensions, and following what other
    /// processes change. Results arrive as [`HostEvent::Outcome`](crate::HostEvent::Outcome).
    ///
    /// Any number of processes may do this on one home. Each task fires in one of them, and one of
    /// them runs extensions' channels and cron jobs.
    pub fn start(&self) -> Result<Background> {
        self.0.background.start()
    }

    /// Makes this process the one that runs extensions' channels and cron jobs, and queues device
    /// and socket events for [`Stepper::catch_up`]. It fails while anything else does this home's
    /// background work.
    pub fn stepper(&self) -> Result<Stepper> {
        self.0.background.stepper(self.1)
    }

    /// All plugins' tasks, soonest first.
    pub fn tasks(&self) -> Result<Vec<ScheduledTask>> {
        self.0.background.tasks()
    }

    /// The last `limit` outcomes of tasks and webhooks, of one plugin or all, oldest first.
    pub fn outcomes(&self, plugin: Option<&str>, limit: usize) -> Result<Vec<Outcome<Value>>> {
        let parse = |outcome: Outcome<Json>| {
            outcome.map(|json| json.to_value(usize::MAX).unwrap_or_default())
        };
        Ok(self.json_outcomes(plugin, limit)?.into_iter().map(parse).collect())
    }

    /// As [`Self::outcomes`], with each result as text.
    pub fn json_outcomes(&self, plugin: Option<&str>, limit: usize) -> Result<Vec<Outcome<Json>>> {
        self.0.background.outcomes(plugin, limit)
    }

    /// The next time at which [`Self::run_due`] has something to do, or now if work is overdue. A
    /// server can drop an idle host until then.
    pub async fn next_due(&self) -> Result<Option<SystemTime>> {
        self.0.background.next_due().await
    }

    /// Does once what [`Self::start`] keeps doing: fires the tasks and reminders that are due, and
    /// delivers pending events. Once the results come to `limits.events.queued_bytes`, long ones are
    /// given as the start of their text.
    pub async fn run_due(&self) -> Result<Vec<Outcome>> {
        Ok(Outcome::all_in_form(self.0.background.run_due().await?, self.1))
    }

    /// Fires a task now, whatever its schedule, which stays as it is. The events that the plugin
    /// had pending go first, and their outcomes are given too.
    pub async fn run_task(&self, plugin: &str, task: &str) -> Result<Vec<Outcome>> {
        Ok(Outcome::all_in_form(self.0.background.run_task(plugin, task).await?, self.1))
    }

    /// Removes a task, with its runs that have not begun.
    pub fn cancel_task(&self, plugin: &str, task: &str) -> Result<()> {
        self.0.background.cancel_task(plugin, task)
    }

    /// Calls a plugin's consumers with an event of your own, now and once, as if the host had
    /// raised it. For a topic of the host's, the plugin needs that topic's capability, and for a
    /// `device.*` one, the `packageName` in `data` must be in its scope.
    pub async fn send_event(&self, plugin: &str, topic: &str, data: Value) -> Result<Vec<Outcome>> {
        Ok(Outcome::all_in_form(self.0.background.send_event(plugin, topic, data).await?, self.1))
    }

    /// A plugin's webhooks with their secrets, which are made when they are first asked for.
    pub fn webhooks(&self, plugin: &str) -> Result<Vec<WebhookEndpoint>> {
        self.0.background.webhook_endpoints(plugin, false)
    }

    /// Gives a plugin's webhooks new secrets. The old ones stop working at once.
    pub fn rotate_webhooks(&self, plugin: &str) -> Result<Vec<WebhookEndpoint>> {
        self.0.background.webhook_endpoints(plugin, true)
    }

    /// Takes the POST of a webhook. `header` looks a header up by its name in any case.
    ///
    /// The event's data is the body if that is JSON, and else `{"body": text}`. It is delivered by
    /// [`Self::start`] or [`Self::run_due`].
    pub fn receive_webhook<'h>(
        &self,
        path: &str,
        header: impl Fn(&str) -> Option<&'h str>,
        body: &[u8],
    ) -> Result<WebhookReply> {
        self.0.background.receive_webhook(path, header, body)
    }
}
