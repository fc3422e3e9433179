//! The `installed` or `updated` call, which comes before a new version's first call.

use std::sync::Arc;

use super::{Executor, Job, Target};
use crate::base::{CapabilitySet, blocking};
use crate::caller::CallContext;
use crate::package::pending_lifecycle_call;
use crate::registry::Plugin;
use crate::{Result, Session};

impl Executor {
    /// Makes the lifecycle call if one is pending, and returns the capabilities that it was denied.
    /// Other calls, in any process, wait for it. If it fails, so does the call that triggered it,
    /// and the next call tries again.
    pub(crate) async fn run_lifecycle(
        &self,
        plugin: &Arc<Plugin>,
        cause: &CallContext,
    ) -> Result<CapabilitySet> {
        if plugin.pending_lifecycle.is_none() {
            return Ok(CapabilitySet::EMPTY);
        }
        let (store, id) = (self.store.clone(), plugin.id.clone());
        let queue_guard = self.state(plugin).lifecycle_queue.clone().lock_owned().await;
        let lock =
            blocking(move || store.lock_lifecycle(&id).map(|lock| (lock, queue_guard))).await?;
        let announced = self.store.announced_version(&plugin.id)?;
        let Some(trigger) = pending_lifecycle_call(&plugin.manifest, plugin.kind, announced) else {
            return Ok(CapabilitySet::EMPTY);
        };
        // It belongs to no conversation, but its questions go to whoever waits for it.
        let session = Session::default().with_asker(cause.session.details().asker.clone());
        let context =
            CallContext { session, extra_grants: cause.extra_grants, ..CallContext::default() };
        let job =
            Job { plugin: plugin.clone(), tool: Target::Lifecycle, trigger, attempt: 1, context };
        let output = self.run_fresh(job, CapabilitySet::EMPTY).await.map_err(|error| {
            error.map_message(|message| {
                format!(
                    "{} could not set itself up after being installed or updated: {message}",
                    plugin.id
                )
            })
        })?;
        // On a thread, with the lock, so that cancelling now cannot make the call happen twice.
        let (id, version) = (plugin.id.clone(), plugin.manifest.version.clone());
        let record = self.store.write_on_thread(plugin.budget.timeout, move |writer| {
            let _lock = lock;
            writer.set_announced_version(&id, &version)
        });
        record.await?;
        Ok(output.denied_capabilities.into_iter().collect())
    }
}
