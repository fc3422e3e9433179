//! The plugins of a home, each cached until any process changes it.

mod budget;
mod info;
mod plugin;
mod routes;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};

pub(crate) use budget::Budget;
pub use info::{PluginInfo, PluginLimits};
pub(crate) use plugin::Plugin;

use crate::base::CapabilitySet;
use crate::package::Edits;
use crate::store::Store;
use crate::{Access, Limits, PluginId, PluginKind, Result};

const MAX_UNKNOWN_NAMES: usize = 4096;
const MAX_NAME_BYTES: usize = 128;

pub(crate) struct Registry {
    store: Arc<Store>,
    limits: Arc<Limits>,
    lookups: RwLock<Lookups>,
    /// The plugins that this process has looked up, and so may hold sockets, connections or code
    /// for.
    touched: Mutex<HashSet<PluginId>>,
    /// The plugins that this host has loaded from a path.
    loaded: Mutex<HashSet<PluginId>>,
    /// Grants that last as long as this host.
    temporary_grants: Mutex<HashMap<PluginId, TemporaryGrants>>,
    /// Kept here and not in the store, as they belong to the folder that this host was given.
    edits: Mutex<HashMap<PluginId, Edits>>,
}

#[derive(Default)]
pub(crate) struct TemporaryGrants {
    pub(crate) capabilities: CapabilitySet,
    pub(crate) access: Vec<Access>,
}

/// The plugins that have been looked up. They are read one by one, and a change removes only the one
/// that changed, so that both cost the same however many are installed.
#[derive(Default)]
struct Lookups {
    generation: u64,
    /// Under its id, and under each command that it was looked up by.
    plugins: HashMap<String, Arc<Plugin>>,
    /// Names that no plugin has. Misses are cached because every call of a tool that an extension
    /// registered looks its name up here first.
    unknown: HashSet<String>,
}

impl Lookups {
    fn get(&self, name: &str) -> Option<Option<Arc<Plugin>>> {
        let plugin = self.plugins.get(name);
        (plugin.is_some() || self.unknown.contains(name)).then(|| plugin.cloned())
    }

    fn remove(&mut self, id: &PluginId) {
        let Some(plugin) = self.plugins.remove(id.as_str()) else { return };
        for command in plugin.commands.keys() {
            // One that runs from a path has commands that it does not hold.
            if self.plugins.get(command).is_some_and(|holder| holder.id == *id) {
                self.plugins.remove(command);
            }
        }
    }

    fn note_unknown(&mut self, name: &str) {
        if self.unknown.len() == MAX_UNKNOWN_NAMES {
            self.unknown.clear();
        }
        if name.len() <= MAX_NAME_BYTES {
            self.unknown.insert(name.to_owned());
        }
    }
}

impl Registry {
    pub(crate) fn new(store: Arc<Store>, limits: Arc<Limits>) -> Self {
        Self {
            store,
            limits,
            lookups: RwLock::default(),
            touched: Mutex::default(),
            loaded: Mutex::default(),
            temporary_grants: Mutex::default(),
            edits: Mutex::default(),
        }
    }

    /// The plugin with this id or, if it has no dot, this command or alias in lower case.
    pub(crate) fn find(&self, name: &str) -> Result<Option<Arc<Plugin>>> {
        let generation = self.store.registry_generation()?;
        let lookups = self.lookups.read();
        let known_generation = lookups.generation;
        if known_generation >= generation
            && let Some(found) = lookups.get(name)
        {
            return Ok(found);
        }
        drop(lookups);
        if known_generation < generation {
            self.catch_up(known_generation, generation)?;
            if let Some(found) = self.lookups.read().get(name) {
                return Ok(found);
            }
        }
        self.read(name, generation.max(known_generation))
    }

    /// Removes the plugins that have changed between two generations.
    fn catch_up(&self, from: u64, to: u64) -> Result<()> {
        let changed = self.store.changed_plugins(from, to)?;
        let mut lookups = self.lookups.write();
        if lookups.generation < to {
            match changed {
                Some(changed) => changed.iter().for_each(|id| lookups.remove(id)),
                None => lookups.plugins.clear(),
            }
            lookups.unknown.clear();
            lookups.generation = to;
        }
        Ok(())
    }

    /// Reads a plugin from the store. It is kept only if the lookups are still at `generation`, since
    /// a later one may already have removed what was read.
    fn read(&self, name: &str, generation: u64) -> Result<Option<Arc<Plugin>>> {
        let plugin = self.store.plugin(name)?.map(|row| Plugin::new(row, &self.limits));
        // Locked first, so that temporary grants and edits cannot change before the snapshot is cached.
        let mut lookups = self.lookups.write();
        let is_current = lookups.generation == generation;
        let Some(mut plugin) = plugin else {
            if is_current {
                lookups.note_unknown(name);
            }
            return Ok(None);
        };
        self.touched.lock().insert(plugin.id.clone());
        if let Some(temporary) = self.temporary_grants.lock().get(&plugin.id) {
            plugin.grants.add_temporary(temporary.capabilities);
            plugin.add_access(temporary.access.iter().cloned());
        }
        plugin.edits = self.edits.lock().get(&plugin.id).cloned();
        let plugin = Arc::new(plugin);
        if is_current {
            // All names lead to one snapshot, whose commands tell `remove` what those names are.
            let by_id = lookups.plugins.entry(plugin.id.to_string());
            let shared = by_id.or_insert_with(|| plugin.clone()).clone();
            if shared.commands.contains_key(name) {
                lookups.plugins.insert(name.to_owned(), shared);
            }
        }
        Ok(Some(plugin))
    }

    /// All plugins by id, those that run from a path included.
    pub(crate) fn all(&self) -> Result<Vec<Arc<Plugin>>> {
        let ids = self.store.plugin_ids()?;
        ids.iter().filter_map(|id| self.find(id.as_str()).transpose()).collect()
    }

    /// The extensions that are in use here, by id, enabled or not.
    pub(crate) fn extensions(&self) -> Result<Vec<Arc<Plugin>>> {
        let ids = self.store.extension_ids()?;
        let mut plugins =
            ids.iter().filter_map(|id| self.find(id).transpose()).collect::<Result<Vec<_>>>()?;
        plugins.retain(|plugin| plugin.kind == PluginKind::Extension && self.is_in_use(plugin));
        Ok(plugins)
    }

    /// False for a plugin that was once run from a path, until this host loads it again. Its row
    /// stays so that its data does, but it gets no events and is not started as an extension.
    pub(crate) fn is_in_use(&self, plugin: &Plugin) -> bool {
        plugin.path.is_none() || self.loaded.lock().contains(&plugin.id)
    }

    pub(crate) fn mark_loaded(&self, id: &PluginId) {
        self.loaded.lock().insert(id.clone());
    }

    pub(crate) fn change_temporary_grants(
        &self,
        id: &PluginId,
        change: impl FnOnce(&mut TemporaryGrants),
    ) {
        let (mut lookups, mut temporary_grants) =
            (self.lookups.write(), self.temporary_grants.lock());
        change(temporary_grants.entry(id.clone()).or_default());
        lookups.remove(id);
    }

    pub(crate) fn set_edits(&self, id: &PluginId, new: Option<Edits>) {
        let (mut lookups, mut edits) = (self.lookups.write(), self.edits.lock());
        if edits.get(id) != new.as_ref() {
            edits.remove(id);
            edits.extend(new.map(|new| (id.clone(), new)));
            lookups.remove(id);
        }
    }

    /// The plugins that this process may hold something for, of those that changed between two
    /// generations.
    pub(crate) fn touched_and_changed(&self, from: u64, to: u64) -> Result<Vec<PluginId>> {
        let changed = self.store.changed_plugins(from, to)?;
        let touched = self.touched.lock();
        Ok(match changed {
            Some(changed) => changed.into_iter().filter(|id| touched.contains(id)).collect(),
            None => touched.iter().cloned().collect(),
        })
    }

    /// Frees what is kept here of a plugin that is gone.
    pub(crate) fn forget(&self, id: &PluginId) {
        self.touched.lock().remove(id);
        self.loaded.lock().remove(id);
        self.temporary_grants.lock().remove(id);
        self.edits.lock().remove(id);
        self.lookups.write().remove(id);
    }
}
