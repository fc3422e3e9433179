//! The plugins of a home, cached until any process changes one.

mod budget;
mod info;
mod plugin;
pub(crate) mod rows;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};

pub(crate) use budget::Budget;
pub use info::{PluginId, PluginInfo};
pub(crate) use plugin::{Live, Plugin};

use crate::permissions::CapabilitySet;
use crate::store::{Slot, Store};
use crate::{Limits, Result};

const MAX_UNKNOWN_NAMES: usize = 4096;
const MAX_NAME_BYTES: usize = 128;

pub(crate) struct Registry {
    store: Arc<Store>,
    limits: Arc<Limits>,
    found: RwLock<Found>,
    live: Mutex<HashMap<PluginId, Arc<Live>>>,
    /// The plugins that this host has loaded from a path.
    loaded: Mutex<HashSet<PluginId>>,
    /// Grants that last as long as this host.
    lent: Mutex<HashMap<PluginId, CapabilitySet>>,
}

/// Plugins by each name that they were asked for. They are read one by one, so that a call costs
/// the same however many are installed.
#[derive(Default)]
struct Found {
    generation: Option<u64>,
    plugins: HashMap<String, Arc<Plugin>>,
    /// Names that no plugin has. The tools that extensions register are asked for by these.
    unknown: HashSet<String>,
}

impl Found {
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
            found: RwLock::default(),
            live: Mutex::default(),
            loaded: Mutex::default(),
            lent: Mutex::default(),
        }
    }

    /// The plugin with this id or, if it has no dot, this command or alias in lower case.
    pub(crate) fn find(&self, name: &str) -> Result<Option<Arc<Plugin>>> {
        let generation = self.store.generation(Slot::REGISTRY);
        {
            let found = self.found.read();
            if generation.is_some() && found.generation == generation {
                let plugin = found.plugins.get(name);
                if plugin.is_some() || found.unknown.contains(name) {
                    return Ok(plugin.cloned());
                }
            }
        }
        let Some(mut row) = self.store.read(|db| rows::find(db, name))? else {
            self.found.write().at(generation).note_unknown(name);
            return Ok(None);
        };
        let live = self
            .live
            .lock()
            .entry(row.id.clone())
            .or_insert_with(|| Live::new(&row.id, &self.store, &self.limits))
            .clone();
        // Locked first, so that `change_lent` cannot come between reading a loan and keeping it.
        let mut found = self.found.write();
        if let Some(lent) = self.lent.lock().get(&row.id) {
            row.grants.lend(*lent);
        }
        let plugin = Arc::new(Plugin::new(row, live, &self.limits));
        found.at(generation).plugins.insert(name.to_owned(), plugin.clone());
        Ok(Some(plugin))
    }

    /// All plugins by id, those that run from a path included.
    pub(crate) fn all(&self) -> Result<Vec<Arc<Plugin>>> {
        let ids = self.store.read(rows::ids)?;
        ids.iter().filter_map(|id| self.find(id.as_str()).transpose()).collect()
    }

    /// The extensions that should be running here.
    pub(crate) fn extensions(&self) -> Result<Vec<Arc<Plugin>>> {
        let ids = self.store.read(rows::extension_ids)?;
        let mut plugins =
            ids.iter().filter_map(|id| self.find(id).transpose()).collect::<Result<Vec<_>>>()?;
        plugins.retain(|plugin| plugin.runs_as_extension() && self.is_in_use(plugin));
        Ok(plugins)
    }

    /// A plugin that was once run from a path keeps its row for its data's sake, but does nothing of
    /// its own accord until a host loads it again.
    pub(crate) fn is_in_use(&self, plugin: &Plugin) -> bool {
        plugin.path.is_none() || self.loaded.lock().contains(&plugin.id)
    }

    pub(crate) fn mark_loaded(&self, id: &PluginId) {
        self.loaded.lock().insert(id.clone());
    }

    pub(crate) fn change_lent(
        &self,
        id: &PluginId,
        change: impl FnOnce(CapabilitySet) -> CapabilitySet,
    ) {
        let (mut found, mut lent) = (self.found.write(), self.lent.lock());
        let capabilities = lent.entry(id.clone()).or_default();
        *capabilities = change(*capabilities);
        *found = Found::default();
    }

    /// The plugins that this process has touched, which may hold sockets, connections or code.
    pub(crate) fn touched(&self) -> Vec<PluginId> {
        self.live.lock().keys().cloned().collect()
    }

    /// Frees what a plugin that is gone held in memory.
    pub(crate) fn forget(&self, id: &PluginId) {
        self.live.lock().remove(id);
        self.loaded.lock().remove(id);
        self.lent.lock().remove(id);
        *self.found.write() = Found::default();
    }
}
