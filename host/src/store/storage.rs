//! Each plugin's key-value entries, read through a copy in memory.

use std::collections::BTreeMap;

use rusqlite::{Connection, params};

use super::cache::Rows;
use super::{Result, Store, Writer};
use crate::PluginId;
use crate::base::check;
use crate::limits::StorageLimits;

/// All of one plugin's entries. The quota keeps them small.
pub(super) struct Entries {
    values: BTreeMap<String, String>,
    bytes: usize,
}

impl Rows for Entries {
    const REVISION: &str = "storage_revision";

    fn load(_: &Store, db: &Connection, plugin: &PluginId) -> Result<Self> {
        let mut query = db.prepare_cached("SELECT key, value FROM storage WHERE plugin = ?")?;
        let values: BTreeMap<String, String> =
            query.query_map([plugin], |row| row.try_into())?.collect::<Result<_, _>>()?;
        Ok(Self { bytes: values.iter().map(|(key, value)| key.len() + value.len()).sum(), values })
    }
}

impl Store {
    #[inline]
    pub(crate) fn entry(&self, plugin: &PluginId, key: &str) -> Result<Option<String>> {
        self.storage.read(self, plugin, |it| it.rows.values.get(key).cloned())
    }

    /// In order.
    pub(crate) fn entry_keys(&self, plugin: &PluginId) -> Result<Vec<String>> {
        self.storage.read(self, plugin, |it| it.rows.values.keys().cloned().collect())
    }
}

impl Writer<'_> {
    /// Refuses what would take the plugin over its number of keys or its bytes.
    pub(crate) fn set_entry(
        self,
        plugin: &PluginId,
        key: String,
        value: String,
        limits: &StorageLimits,
    ) -> Result<()> {
        const UPSERT: &str = "INSERT INTO storage(plugin, key, value) VALUES(?1, ?2, ?3)
                              ON CONFLICT DO UPDATE SET value = ?3";
        self.store.storage.write(self.metered(), plugin, |db, entries| {
            let replaced = entries.values.get(&key).map(|old| key.len() + old.len());
            if replaced.is_none() {
                check::room_for_one("storage keys", entries.values.len(), limits.keys)?;
            }
            let bytes = entries.bytes - replaced.unwrap_or(0) + key.len() + value.len();
            // Shrinking always works, even under a limit that has been lowered.
            check::bytes("a plugin's storage", bytes, limits.total_bytes.max(entries.bytes))?;
            db.prepare_cached(UPSERT)?.execute(params![plugin, key, value])?;
            entries.values.insert(key, value);
            entries.bytes = bytes;
            Ok(())
        })
    }

    /// Says whether there was one.
    pub(crate) fn delete_entry(self, plugin: &PluginId, key: &str) -> Result<bool> {
        self.store.storage.write(self, plugin, |db, entries| {
            let Some(value) = entries.values.remove(key) else { return Ok(false) };
            db.prepare_cached("DELETE FROM storage WHERE plugin = ? AND key = ?")?
                .execute(params![plugin, key])?;
            entries.bytes -= key.len() + value.len();
            Ok(true)
        })
    }
}
