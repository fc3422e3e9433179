//! The plugins of a home, cached until any process changes one.

mod budget;
mod info;
mod plugin;
mod routes;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};

pub(crate) use budget::Budget;
pub use info::PluginInfo;
pub(crate) use plugin::Plugin;

use crate::base::CapabilitySet;
use crate::store::Store;
use crate::{Limits, PluginId, Result};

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
    temporary_grants: Mutex<HashMap<PluginId, CapabilitySet>>,
}

/// Caches plugins under each name that they were looked up by. They are read one by one, so that a
/// call costs the same however many are installed.
#[derive(Default)]
struct Lookups {
    generation: Option<u64>,
    plugins: HashMap<String, Arc<Plugin>>,
    /// Names that no plugin has. Misses are cached because every call of a tool that an extension
    /// registered looks its name up here first.
    unknown: HashSet<String>,
}

impl Lookups {
    fn at(&mut self, generation: Option<u64>) -> &mut Self {
        if self.generation != generation {
            *self = Self { generation, ..Self::default() };
        }
        self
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
        }
    }

    /// The plugin with this id or, if it has no dot, this command or alias in lower case.
    pub(crate) fn find(&self, name: &str) -> Result<Option<Arc<Plugin>>> {
        let generation = self.store.registry_generation();
        {
            let lookups = self.lookups.read();
            if generation.is_some() && lookups.generation == generation {
                let plugin = lookups.plugins.get(name);
                if plugin.is_some() || lookups.unknown.contains(name) {
                    return Ok(plugin.cloned());
                }
            }
        }
        let Some(row) = self.store.plugin(name)? else {
            self.lookups.write().at(generation).note_unknown(name);
            return Ok(None);
        };
        self.touched.lock().insert(row.id.clone());
        let mut plugin = Plugin::new(row, &self.limits);
        // Locked first, so that the temporary grants cannot change before the snapshot is cached.
        let mut lookups = self.lookups.write();
        if let Some(capabilities) = self.temporary_grants.lock().get(&plugin.id) {
            plugin.grants.add_temporary(*capabilities);
        }
        let plugin = Arc::new(plugin);
        lookups.at(generation).plugins.insert(name.to_owned(), plugin.clone());
        Ok(Some(plugin))
    }

    /// All plugins by id, those that run from a path included.
    pub(crate) fn all(&self) -> Result<Vec<Arc<Plugin>>> {
        let ids = self.store.plugin_ids()?;
        ids.iter().filter_map(|id| self.find(id.as_str()).transpose()).collect()
    }

    /// The extensions that should be running here.
    pub(crate) fn extensions(&self) -> Result<Vec<Arc<Plugin>>> {
        let ids = self.store.extension_ids()?;
        let mut plugins =
            ids.iter().filter_map(|id| self.find(id).transpose()).collect::<Result<Vec<_>>>()?;
        plugins.retain(|plugin| plugin.runs_as_extension() && self.is_in_use(plugin));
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
        change: impl FnOnce(CapabilitySet) -> CapabilitySet,
    ) {
        let (mut lookups, mut temporary_grants) =
            (self.lookups.write(), self.temporary_grants.lock());
        let capabilities = temporary_grants.entry(id.clone()).or_default();
        *capabilities = change(*capabilities);
        *lookups = Lookups::default();
    }

    pub(crate) fn touched(&self) -> Vec<PluginId> {
        self.touched.lock().iter().cloned().collect()
    }

    pub(crate) fn is_touched(&self, id: &PluginId) -> bool {
        self.touched.lock().contains(id)
    }

    /// Frees what is kept here of a plugin that is gone.
    pub(crate) fn forget(&self, id: &PluginId) {
        self.touched.lock().remove(id);
        self.loaded.lock().remove(id);
        self.temporary_grants.lock().remove(id);
        *self.lookups.write() = Lookups::default();
    }
}
