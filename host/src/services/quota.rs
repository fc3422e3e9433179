//! Limits how many notes or reminders one plugin may create.

use tokio::sync::{Mutex, OwnedMutexGuard};

use super::Result;
use crate::PluginId;
use crate::base::{PerPlugin, check};

/// A provider counts and creates in two steps, so a lock makes a plugin's calls do that one at a
/// time. The lock is per process, so each further process can exceed the limit by one.
pub(super) struct Quota {
    things: &'static str,
    max: usize,
    locks: PerPlugin<Mutex<()>>,
}

impl Quota {
    pub(super) fn new(things: &'static str, max: usize) -> Self {
        Self { things, max, locks: PerPlugin::default() }
    }

    /// Checks that the plugin may create one more. Hold the returned guard until it has been
    /// created.
    pub(super) async fn admit<F: Future<Output = Result<usize>>>(
        &self,
        plugin: &PluginId,
        count: impl FnOnce() -> F,
    ) -> Result<OwnedMutexGuard<()>> {
        let guard = self.locks.get_or_insert_with(plugin, Mutex::default).lock_owned().await;
        check::room_for_one(self.things, count().await?, self.max)?;
        Ok(guard)
    }

    pub(super) fn forget(&self, plugin: &PluginId) {
        self.locks.remove_if_unused(plugin);
    }
}
