//! What a part of the host keeps in memory for each plugin.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::RwLock;

use super::PluginId;

/// Every `storage.get` looks a plugin up, where the standard hasher would be a tenth of its time.
pub(crate) struct PerPlugin<T>(RwLock<HashMap<PluginId, Arc<T>>>);

impl<T> Default for PerPlugin<T> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<T> PerPlugin<T> {
    /// Calls `look` on the plugin's value, if it has one. `look` must be quick, because it runs
    /// under the read lock and so blocks insertions.
    #[inline]
    pub(crate) fn peek<R>(&self, plugin: &PluginId, look: impl FnOnce(&T) -> R) -> Option<R> {
        self.0.read().get(plugin).map(|value| look(value))
    }

    pub(crate) fn get_or_insert_with(&self, plugin: &PluginId, make: impl FnOnce() -> T) -> Arc<T> {
        if let Some(value) = self.0.read().get(plugin) {
            return value.clone();
        }
        self.0.write().entry(plugin.clone()).or_insert_with(|| Arc::new(make())).clone()
    }

    pub(crate) fn remove(&self, plugin: &PluginId) {
        self.0.write().remove(plugin);
    }

    /// Removes the plugin's value unless something is using it, as a lock must not be replaced while
    /// it is held.
    pub(crate) fn remove_if_unused(&self, plugin: &PluginId) {
        let mut all = self.0.write();
        if all.get(plugin).is_some_and(|value| Arc::strong_count(value) == 1) {
            all.remove(plugin);
        }
    }
}
