//! The numbered changes to plugins and their grants, by which every process keeps up with them.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use rusqlite::Connection;

use super::commit_mark::CheckedAt;
use super::{Result, Store, Writer};
use crate::PluginId;

/// A process that is further behind than this reads all of its plugins again.
const KEPT_CHANGES: u64 = 1024;

/// The registry's generation, as it was last read.
#[derive(Default)]
pub(super) struct KnownGeneration {
    generation: AtomicU64,
    checked_at: CheckedAt,
}

impl Store {
    /// A number that grows with every change to plugins or their grants.
    #[inline]
    pub(crate) fn registry_generation(&self) -> Result<u64> {
        const LATEST: &str = "SELECT coalesce(max(generation), 0) FROM registry_changes";
        let (known, mark) = (&self.generation, self.readers.commit_mark());
        if !known.checked_at.is(mark) {
            let latest =
                self.read(|db| Ok(db.prepare_cached(LATEST)?.query_row([], |row| row.get(0))?))?;
            known.generation.fetch_max(latest, SeqCst);
            known.checked_at.set(mark);
        }
        Ok(known.generation.load(SeqCst))
    }

    /// The plugins that changed after the generation `from`, up to `to`. None if that is no longer
    /// known, so that any may have.
    pub(crate) fn changed_plugins(&self, from: u64, to: u64) -> Result<Option<Vec<PluginId>>> {
        const SELECT: &str =
            "SELECT plugin FROM registry_changes WHERE generation > ? AND generation <= ?";
        self.read(|db| {
            let mut query = db.prepare_cached(SELECT)?;
            let changed: Vec<_> =
                query.query_map([from, to], |row| row.get(0))?.collect::<Result<_, _>>()?;
            Ok((changed.len() as u64 == to.saturating_sub(from)).then_some(changed))
        })
    }
}

impl Writer<'_> {
    /// As [`Self::commit_and_signal`], for a write that changes a plugin's row or its grants.
    pub(super) fn commit_plugin_change(
        self,
        plugin: &PluginId,
        write: impl FnOnce(&Connection) -> Result<()>,
    ) -> Result<()> {
        self.commit_and_signal(|db| {
            write(db)?;
            note_change(db, plugin)
        })
    }
}

pub(super) fn note_change(db: &Connection, plugin: &PluginId) -> Result<()> {
    db.prepare_cached("INSERT INTO registry_changes(plugin) VALUES(?)")?.execute([plugin])?;
    db.prepare_cached("DELETE FROM registry_changes WHERE generation <= last_insert_rowid() - ?")?
        .execute([KEPT_CHANGES])?;
    Ok(())
}
