//! A copy in memory of one kind of each plugin's rows, which sees every process's writes.
//!
//! While nothing has been committed, a read takes no query. After any commit it takes one, for the
//! revision of the plugin's rows, and only if that has changed are they loaded again.

use std::sync::Arc;

use parking_lot::RwLock;
use rusqlite::{Connection, OptionalExtension, params};

use super::commit_mark::CheckedAt;
use super::writer::BRIEF_WAIT;
use super::{Result, Store, Writer};
use crate::PluginId;
use crate::base::PerPlugin;

/// Rows that are loaded together.
pub(super) trait Rows: Sized {
    /// The column of `owners` that holds their revision.
    const REVISION: &'static str;

    fn load(store: &Store, db: &Connection, plugin: &PluginId) -> Result<Self>;
}

pub(super) struct Cache<T> {
    select_revision: String,
    advance_revision: String,
    copies: PerPlugin<RwLock<Option<Loaded<T>>>>,
}

pub(super) struct Loaded<T> {
    pub(super) rows: T,
    /// None if the plugin has been purged.
    pub(super) revision: Option<i64>,
    checked_at: CheckedAt,
}

impl<T: Rows> Cache<T> {
    pub(super) fn new() -> Self {
        let column = T::REVISION;
        Self {
            select_revision: format!("SELECT {column} FROM owners WHERE id = ?"),
            advance_revision: format!(
                "UPDATE owners SET {column} = {column} + 1 WHERE id = ? AND {column} = ?"
            ),
            copies: PerPlugin::default(),
        }
    }

    pub(super) fn forget(&self, plugin: &PluginId) {
        self.copies.remove(plugin);
    }

    fn copy_of(&self, plugin: &PluginId) -> Arc<RwLock<Option<Loaded<T>>>> {
        self.copies.get_or_insert_with(plugin, RwLock::default)
    }

    fn revision(&self, db: &Connection, plugin: &PluginId) -> Result<Option<i64>> {
        let mut query = db.prepare_cached(&self.select_revision)?;
        Ok(query.query_row([plugin], |row| row.get(0)).optional()?)
    }

    #[inline]
    pub(super) fn read<R>(
        &self,
        store: &Store,
        plugin: &PluginId,
        read: impl Fn(&Loaded<T>) -> R,
    ) -> Result<R> {
        let mark = store.readers.commit_mark();
        let from_copy = |copy: &RwLock<Option<Loaded<T>>>| {
            copy.try_read_for(BRIEF_WAIT)?.as_ref().filter(|it| it.checked_at.is(mark)).map(&read)
        };
        if let Some(Some(result)) = self.copies.peek(plugin, from_copy) {
            return Ok(result);
        }
        let copy = self.copy_of(plugin);
        store.read(|db| {
            let revision = self.revision(db, plugin)?;
            if let Some(copy) = copy.try_read_for(BRIEF_WAIT)
                && let Some(loaded) = copy.as_ref().filter(|it| it.revision == revision)
            {
                loaded.checked_at.set(mark);
                return Ok(read(loaded));
            }
            let rows = T::load(store, db, plugin)?;
            let loaded = Loaded { rows, revision, checked_at: CheckedAt::default() };
            loaded.checked_at.set(mark);
            let result = read(&loaded);
            if let Some(mut copy) = copy.try_write() {
                *copy = Some(loaded);
            }
            Ok(result)
        })
    }

    /// Changes the rows and the copy together. After an error, the copy is loaded afresh.
    pub(super) fn write<R>(
        &self,
        writer: Writer<'_>,
        plugin: &PluginId,
        write: impl FnOnce(&Connection, &mut T) -> Result<R>,
    ) -> Result<R> {
        let (store, copy) = (writer.store, self.copy_of(plugin));
        // Readers wait briefly for this, which usually costs less than loading the rows again.
        let mut copy = copy.write();
        let (result, loaded) = writer.commit(|db| {
            let mut advance = db.prepare_cached(&self.advance_revision)?;
            let (mut rows, revision) = match copy.take() {
                Some(old) if advance.execute(params![plugin, old.revision])? > 0 => {
                    (old.rows, old.revision)
                }
                _ => {
                    let revision = self.revision(db, plugin)?;
                    advance.execute(params![plugin, revision])?;
                    (T::load(store, db, plugin)?, revision)
                }
            };
            let result = write(db, &mut rows)?;
            let revision = revision.map(|revision| revision + 1);
            Ok((result, Loaded { rows, revision, checked_at: CheckedAt::default() }))
        })?;
        *copy = Some(loaded);
        Ok(result)
    }
}

/// Outdates every copy of a plugin's rows. The revisions are random, so that a plugin which is purged
/// and installed again repeats none.
pub(super) fn outdate(db: &Connection, plugin: &PluginId) -> Result<()> {
    const UPDATE: &str = "UPDATE owners SET storage_revision = random() >> 1,
                          settings_revision = random() >> 1 WHERE id = ?";
    Ok(db.execute(UPDATE, [plugin]).map(drop)?)
}
