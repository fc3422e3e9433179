//! Makes the calls that are in the journal for a plugin, in order.

use std::sync::Arc;
use std::time::Duration;

use chattree_wit::host::calls::Trigger;
use serde_json::json;
use tokio::sync::SemaphorePermit;
use tokio_util::sync::CancellationToken;

use super::{BackgroundWork, firing};
use crate::base::text;
use crate::caller::CallContext;
use crate::execution::Job;
use crate::registry::Plugin;
use crate::store::{Attempt, Delivery, FileLock, StoredOutcome};
use crate::{Audience, Error, ErrorKind, HostEvent, Outcome, Output, PluginId, PluginKind, Result};

/// How often to check whether another process still holds the delivery lock.
const LOCK_POLL: Duration = Duration::from_millis(100);
/// The wait after the first failure. Each further one is four times as long.
const FIRST_RETRY_MS: i64 = 10_000;
pub(super) const LONGEST_RETRY_MS: i64 = 3_600_000;
/// How many plugins get deliveries at once. Each holds a lock file, and perhaps its database.
pub(crate) const DELIVERIES_AT_ONCE: usize = 32;
/// How many deliveries a plugin gets before those that wait have their turn.
const DELIVERIES_PER_TURN: usize = 4;

/// The right to make one plugin's deliveries, which one process has at a time. It needs no lease:
/// if that process dies, the OS releases the lock, the interrupted delivery is still due, and the
/// next holder repeats it.
pub(super) struct DeliveryLock<'a> {
    plugin: &'a PluginId,
    _file: FileLock,
    _slot: Option<SemaphorePermit<'a>>,
}

impl BackgroundWork {
    /// Returns once nothing is due for the plugin, whichever process made the deliveries.
    pub(super) async fn deliver_due(
        &self,
        id: &PluginId,
        stop: &CancellationToken,
        mut report: impl FnMut(Outcome),
    ) -> Result<()> {
        let is_wanted =
            || Ok(!stop.is_cancelled() && self.store.has_due_delivery(id, self.clock.millis())?);
        while let Some(lock) = self.lock_deliveries(id, is_wanted).await? {
            self.deliver(lock, DELIVERIES_PER_TURN, stop, &mut report).await?;
        }
        Ok(())
    }

    pub(super) async fn lock_deliveries<'a>(
        &'a self,
        plugin: &'a PluginId,
        is_wanted: impl Fn() -> Result<bool>,
    ) -> Result<Option<DeliveryLock<'a>>> {
        while is_wanted()? {
            let slot = self.delivery_slots.acquire().await.ok();
            if let Some(_file) = self.store.try_lock_deliveries(plugin)? {
                return Ok(Some(DeliveryLock { plugin, _file, _slot: slot }));
            }
            drop(slot);
            tokio::time::sleep(LOCK_POLL).await;
        }
        Ok(None)
    }

    /// Makes up to `most` of the deliveries that are due.
    pub(super) async fn deliver(
        &self,
        lock: DeliveryLock<'_>,
        most: usize,
        stop: &CancellationToken,
        mut report: impl FnMut(Outcome),
    ) -> Result<()> {
        let (store, clock, limits) = (&self.store, &self.clock, &self.services.limits.events);
        for _ in 0..most {
            // A quick call never waits, so a backlog would otherwise keep the worker.
            tokio::task::yield_now().await;
            let plugin = self
                .plugins
                .try_find(lock.plugin)?
                .filter(|plugin| plugin.enabled && !stop.is_cancelled());
            let Some(plugin) = plugin else { break };
            let Some(attempt) = self.begin_delivery(lock.plugin).await? else { break };
            if attempt.delivery.tool.is_none() && plugin.kind == PluginKind::Extension {
                self.publish_to_listeners(&attempt.delivery).await?;
                store.writer().await?.remove_delivery(&attempt)?;
                continue;
            }
            let result = self.call_tool(plugin, &attempt).await;
            let is_retryable = result.as_ref().is_err_and(|error| {
                !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::InputTooLarge)
            });
            let mut outcome = Outcome {
                plugin: lock.plugin.clone(),
                topic: attempt.delivery.event.topic.clone(),
                task: attempt.delivery.task.clone(),
                session: attempt.delivery.origin.session.clone(),
                time: clock.time(),
                attempt: attempt.number.min(limits.attempts),
                will_retry: is_retryable && attempt.number < limits.attempts,
                result,
            };
            self.finish_delivery(&attempt, &mut outcome).await?;
            report(outcome);
        }
        Ok(())
    }

    async fn begin_delivery(&self, plugin: &PluginId) -> Result<Option<Attempt>> {
        Ok(self.store.writer().await?.begin_delivery(plugin, self.clock.millis())?)
    }

    /// Stores and sends the outcome, after settling whether the delivery will be retried.
    async fn finish_delivery(&self, attempt: &Attempt, outcome: &mut Outcome) -> Result<()> {
        let (limits, now) = (&self.services.limits.events, self.clock.millis());
        let mut result = outcome
            .result
            .as_ref()
            .map_or_else(|error| error.to_json().to_string(), Output::to_json_text);
        if let (true, Ok(output)) = (result.len() > limits.outcome_bytes, &outcome.result) {
            // JSON escaping can turn one byte into six. Dividing by seven leaves room for the keys
            // too.
            let text = output.text();
            let text = text::prefix(&text, limits.outcome_bytes / 7);
            let audience = if output.audience == Audience::User { "user" } else { "model" };
            result = json!({"type": "text", "text": text, "audience": audience, "truncated": true})
                .to_string();
        }
        let stored = StoredOutcome {
            plugin: outcome.plugin.clone(),
            topic: outcome.topic.clone(),
            task: outcome.task.clone(),
            session: outcome.session.clone(),
            time: now,
            attempt: outcome.attempt,
            will_retry: outcome.will_retry,
            result,
        };
        let wait = FIRST_RETRY_MS.saturating_mul(4_i64.saturating_pow(attempt.number - 1));
        let retry_at = now.saturating_add(wait.min(LONGEST_RETRY_MS));
        let (writer, mut logging) = (self.store.writer().await?, self.events.logging());
        let id;
        (outcome.will_retry, id) =
            writer.finish_delivery(attempt, &stored, retry_at, limits.outcomes)?;
        logging.send(id, HostEvent::Outcome(Box::new(outcome.clone())));
        Ok(())
    }

    /// Queues the event for the extension's listeners. It first waits for the extension to be
    /// active, because it has no listeners until then and a task can be due as the host starts.
    async fn publish_to_listeners(
        &self,
        Delivery { plugin, event, origin, .. }: &Delivery,
    ) -> Result<()> {
        let extensions = &self.extensions;
        extensions.recovered(|extension| extension.id == *plugin).await?;
        let depth = origin.depth.saturating_add(1);
        extensions.directory.publish(event.clone(), depth, false, |it| it.plugin.id == *plugin);
        Ok(())
    }

    async fn call_tool(&self, plugin: Arc<Plugin>, attempt: &Attempt) -> Result<Output> {
        let Delivery { tool, task, event, origin, .. } = &attempt.delivery;
        if attempt.number > self.services.limits.events.attempts {
            return Err(Error::new(
                ErrorKind::Timeout,
                format!(
                    "the host stopped during the last attempt of {}, so the event is dropped",
                    plugin.id
                ),
            ));
        }
        let tool = tool.as_deref().and_then(|tool| plugin.tool_named(tool)).ok_or_else(|| {
            let message = format!("nothing in {} takes this {}; name one of its tools as the targetAction, or add a consumer", plugin.id, event.topic);
            Error::new(ErrorKind::NotFound, message)
        })?;
        let trigger = match task {
            None => Trigger::Event(event.clone()),
            Some(_) => Trigger::Task(firing::task_run(event)?),
        };
        let context = CallContext {
            depth: origin.depth.saturating_add(1),
            scheduled_in: origin.session.clone(),
            ..CallContext::default()
        };
        self.dispatcher
            .call(Job { attempt: attempt.number, ..Job::new(plugin, tool, trigger, context) })
            .await
    }
}
