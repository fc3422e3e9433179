//! Where a session's calls wait: in order for a legacy plugin, and within limits for all.
//!
//! Legacy plugins read, change and write their storage with no lock, so their calls run one at a time,
//! as the client sent them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use chattree_host::limits::CallLimits;
use chattree_host::{Error, ErrorKind, PluginId, PluginInfo, PluginKind, Result};
use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// A call's place in its plugin's queue. Awaiting it waits for the calls ahead, and dropping it lets
/// the next one go.
pub(super) type QueueSlot = Shared<BoxFuture<'static, Result<Arc<OwnedSemaphorePermit>>>>;

pub(super) struct Queues {
    limits: CallLimits,
    plugins: Mutex<HashMap<PluginId, Queue>>,
    bytes: Arc<Semaphore>,
}

#[derive(Clone)]
struct Queue {
    running: Arc<Semaphore>,
    /// For the inputs of the calls that wait.
    bytes: Arc<Semaphore>,
}

fn semaphore(permits: usize) -> Arc<Semaphore> {
    Arc::new(Semaphore::new(permits.clamp(1, Semaphore::MAX_PERMITS)))
}

impl Queues {
    pub(super) fn new(limits: CallLimits) -> Self {
        Self { limits, plugins: Mutex::default(), bytes: semaphore(limits.queued_bytes_per_host) }
    }

    /// Takes the next place, for a call with an input of so many `bytes`.
    pub(super) fn enqueue(&self, plugin: &PluginInfo, bytes: usize) -> QueueSlot {
        let limits = &self.limits;
        let at_once =
            if plugin.kind() == PluginKind::Legacy { 1 } else { limits.running_per_plugin };
        let mut plugins = self.plugins.lock().unwrap_or_else(PoisonError::into_inner);
        plugins.retain(|_, queue| Arc::strong_count(&queue.running) > 1);
        let new = || Queue {
            running: semaphore(at_once),
            bytes: semaphore(limits.queued_bytes_per_plugin),
        };
        let queue = plugins.entry(plugin.id().clone()).or_insert_with(new);
        // Besides the calls that wait, the map and each running call have a reference.
        let is_full =
            Arc::strong_count(&queue.running) > limits.queued_per_plugin.saturating_add(at_once);
        let (Queue { running, bytes: of_plugin }, of_host) = (queue.clone(), self.bytes.clone());
        let message = format!("{} has too many calls queued; try again shortly", plugin.id());
        let slot = async move {
            if let Ok(permit) = running.clone().try_acquire_owned() {
                return Ok(Arc::new(permit));
            }
            let bytes = u32::try_from(bytes).unwrap_or(u32::MAX);
            let room = (of_plugin.try_acquire_many(bytes), of_host.try_acquire_many(bytes));
            let permit = match room {
                (Ok(_), Ok(_)) if !is_full => running.acquire_owned().await.ok(),
                _ => None,
            };
            permit.map(Arc::new).ok_or_else(|| Error::new(ErrorKind::Busy, message))
        };
        // The queue is fair from the first poll on, which tokio's task budget must not put off.
        let slot = tokio::task::unconstrained(slot).boxed().shared();
        slot.clone().now_or_never();
        slot
    }
}
