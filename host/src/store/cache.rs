//! A copy in memory of one kind of each plugin's rows, which sees every process's writes.

use std::sync::Arc;

use parking_lot::RwLock;
use rusqlite::Connection;

use super::writer::BRIEF_WAIT;
use super::{Result, Slot, Store, Writer};
use crate::PluginId;
use crate::base::PerPlugin;

/// Rows that are loaded together.
pub(super) trait Rows: Sized {
    fn load(store: &Store, db: &Connection, plugin: &PluginId) -> Result<Self>;
}

pub(super) struct Cache<T> {
    /// Names the generation counters, so it is part of the home's format.
    kind: &'static str,
    entries: PerPlugin<Entry<T>>,
}

struct Entry<T> {
    slot: Slot,
    /// The rows, with the generation that they are true for.
    copy: RwLock<Option<(u64, T)>>,
}

impl<T: Rows> Cache<T> {
    pub(super) fn new(kind: &'static str) -> Self {
        Self { kind, entries: PerPlugin::default() }
    }

    pub(super) fn slot(&self, plugin: &PluginId) -> Slot {
        self.entries
            .peek(plugin, |entry| entry.slot)
            .unwrap_or_else(|| Slot::named(self.kind, plugin))
    }

    pub(super) fn retain(&self, keep: impl Fn(&PluginId) -> bool) {
        self.entries.retain(keep);
    }

    fn entry(&self, plugin: &PluginId) -> Arc<Entry<T>> {
        let empty = || Entry { slot: Slot::named(self.kind, plugin), copy: RwLock::new(None) };
        self.entries.get_or_insert_with(plugin, empty)
    }

    #[inline]
    pub(super) fn read<R>(
        &self,
        store: &Store,
        plugin: &PluginId,
        read: impl Fn(&T) -> R,
    ) -> Result<R> {
        let from_copy = |entry: &Entry<T>| {
            let copy = entry.copy.try_read_for(BRIEF_WAIT)?;
            let (loaded_at, rows) = copy.as_ref()?;
            (Some(*loaded_at) == store.generations.settled(entry.slot)).then(|| read(rows))
        };
        if let Some(Some(result)) = self.entries.peek(plugin, from_copy) {
            return Ok(result);
        }
        let entry = self.entry(plugin);
        let generation = store.generations.settled(entry.slot);
        let rows = store.read(|db| T::load(store, db, plugin))?;
        let result = read(&rows);
        if let Some((generation, mut copy)) = generation.zip(entry.copy.try_write()) {
            *copy = Some((generation, rows));
        }
        Ok(result)
    }

    /// Changes the rows and the copy together. After an error, the copy is loaded afresh.
    pub(super) fn write<R>(
        &self,
        writer: Writer<'_>,
        plugin: &PluginId,
        write: impl FnOnce(&Connection, &mut T) -> Result<R>,
    ) -> Result<R> {
        let (store, entry) = (writer.store, self.entry(plugin));
        // Readers wait briefly for this, which usually costs less than loading the rows again.
        let mut copy = entry.copy.write();
        let change = store.generations.begin(entry.slot);
        let outcome = writer.commit(|db| {
            let mut rows = match copy.take() {
                Some((loaded_at, rows)) if loaded_at == change.before => rows,
                _ => T::load(store, db, plugin)?,
            };
            Ok((write(db, &mut rows)?, rows))
        });
        let generation = change.finish();
        let (result, rows) = outcome?;
        *copy = generation.map(|generation| (generation, rows));
        Ok(result)
    }
}
