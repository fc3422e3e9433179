//! Delivers device and socket events to manifests' consumers: in order, at most once, and without
//! touching the disk.

use std::collections::HashMap;
use std::sync::Arc;

use chattree_wit::host::calls::Trigger;
use serde_json::Value;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::BackgroundWork;
use crate::base::feed::{Feed, Received, Receiver};
use crate::caller::CallContext;
use crate::events::{Recipients, TransientEvent, new_event};
use crate::execution::Job;
use crate::registry::Plugin;
use crate::{HostEvent, Outcome, PluginId, Result};

pub(super) async fn run(
    work: &Arc<BackgroundWork>,
    mut events: Receiver<TransientEvent>,
    stop: &CancellationToken,
) {
    let mut queues: HashMap<PluginId, Feed<TransientEvent>> = HashMap::new();
    let mut workers = JoinSet::new();
    while let Some(Some(received)) = stop.run_until_cancelled(events.next()).await {
        let transient = match received {
            Received::Item(transient) => transient,
            Received::Missed(count) => {
                warn_of_lag(count);
                continue;
            }
        };
        // Closing the queue of a plugin that is gone ends its worker.
        queues.retain(|id, _| !matches!(work.registry.find(id), Ok(None)));
        while workers.try_join_next().is_some() {}
        for plugin in consumers(work, &transient) {
            let queue = queues.entry(plugin.id.clone()).or_insert_with(|| {
                let limits = &work.services.limits.events;
                let feed = Feed::new(limits.pending, limits.queued_bytes);
                workers.spawn(run_queue(
                    work.clone(),
                    plugin.id.clone(),
                    feed.subscribe(),
                    stop.clone(),
                ));
                feed
            });
            queue.send(transient.clone(), TransientEvent::bytes);
        }
    }
    while workers.join_next().await.is_some() {}
}

pub(super) fn warn_of_lag(count: u64) {
    tracing::warn!("{count} device and socket events came too fast to deliver");
}

/// The plugins that have a consumer for the event. Device events go only to plugins that are
/// installed or that this host has loaded, so one that was once run from a path stops getting them.
pub(super) fn consumers(work: &BackgroundWork, transient: &TransientEvent) -> Vec<Arc<Plugin>> {
    let candidates = match &transient.recipients {
        Recipients::Owner(owner) => work.registry.find(owner).map(Vec::from_iter),
        Recipients::Device { .. } => work
            .registry
            .all()
            .map(|all| all.into_iter().filter(|plugin| work.registry.is_in_use(plugin)).collect()),
    };
    let mut plugins = candidates
        .inspect_err(|error| tracing::warn!("a {} is lost: {error}", transient.event.topic))
        .unwrap_or_default();
    plugins.retain(|plugin| {
        transient.is_for(plugin)
            && !plugin.consumers(&transient.event.topic, &transient.data).is_empty()
    });
    plugins
}

async fn run_queue(
    work: Arc<BackgroundWork>,
    id: PluginId,
    mut queue: Receiver<TransientEvent>,
    stop: CancellationToken,
) {
    while let Some(Some(received)) = stop.run_until_cancelled(queue.next()).await {
        match (received, work.plugins.try_find(&id)) {
            (Received::Item(transient), Ok(Some(plugin))) => {
                drop(work.forward(plugin, &transient).await)
            }
            (Received::Item(_), _) => {}
            (Received::Missed(count), _) => {
                tracing::warn!("{id} is too far behind, and misses {count} events")
            }
        }
    }
}

impl BackgroundWork {
    pub(crate) async fn send_event(
        &self,
        plugin: &str,
        topic: &str,
        data: Value,
    ) -> Result<Vec<Outcome>> {
        let plugin = self.plugins.find_enabled(plugin)?;
        let recipients = match topic.starts_with("device.") {
            true => Recipients::Device { package: data["packageName"].as_str().map(str::to_owned) },
            false => Recipients::Owner(plugin.id.clone()),
        };
        let transient =
            TransientEvent { recipients, event: new_event(&self.clock, topic, &data), data };
        self.extensions.ready(|extension| extension.id == plugin.id).await?;
        transient.publish(&self.extensions.directory, |extension| extension.id == plugin.id);
        Ok(self.forward(plugin, &transient).await)
    }

    pub(super) async fn forward(
        &self,
        plugin: Arc<Plugin>,
        transient: &TransientEvent,
    ) -> Vec<Outcome> {
        let (topic, mut outcomes) = (&transient.event.topic, Vec::new());
        // Checked again, since a grant may have ended while the event waited.
        if !transient.is_for(&plugin) {
            return outcomes;
        }
        for tool in plugin.consumers(topic, &transient.data) {
            let context =
                CallContext { ephemeral: transient.is_ephemeral(), ..CallContext::default() };
            let result = self
                .dispatcher
                .call(Job::new(
                    plugin.clone(),
                    tool,
                    Trigger::Event(transient.event.clone()),
                    context,
                ))
                .await;
            let time = self.clock.time();
            let outcome = Outcome {
                plugin: plugin.id.clone(),
                topic: topic.clone(),
                task: None,
                session: String::new(),
                time,
                attempt: 1,
                will_retry: false,
                result,
            };
            self.events.send(HostEvent::Outcome(Box::new(outcome.clone())));
            outcomes.push(outcome);
        }
        outcomes
    }
}
