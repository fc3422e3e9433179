//! Tells which plugins have changed, so that a list of them need not be made again.

use std::fmt;
use std::sync::Arc;

use super::PluginManager;
use crate::store::Store;
use crate::{PluginId, Result};

/// Follows what any process installs, updates, removes, enables, disables, grants or revokes.
/// [`HostEvent::PluginsChanged`](crate::HostEvent::PluginsChanged) says when to look.
pub struct PluginChanges {
    store: Arc<Store>,
    generation: u64,
}

impl PluginManager {
    pub(crate) fn changes(&self) -> Result<PluginChanges> {
        Ok(PluginChanges {
            generation: self.store.registry_generation()?,
            store: self.store.clone(),
        })
    }
}

impl PluginChanges {
    /// The plugin of each change since the last look. None if there were too many to list, so that any
    /// may have changed.
    pub fn take(&mut self) -> Result<Option<Vec<PluginId>>> {
        let latest = self.store.registry_generation()?;
        let changed = self.store.changed_plugins(self.generation, latest)?;
        self.generation = latest;
        Ok(changed)
    }
}

impl fmt::Debug for PluginChanges {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PluginChanges").finish_non_exhaustive()
    }
}
