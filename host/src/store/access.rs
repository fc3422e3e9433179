//! The folders and hosts that the user has named for each plugin, and how much it has written there.

use std::borrow::Cow;
use std::time::SystemTime;

use rusqlite::{Connection, OptionalExtension, params};

use super::{AuditAction, Result, Store, Writer, audit, grants};
use crate::base::CapabilitySet;
use crate::base::clock::system_time;
use crate::{Access, Clock, Error, PluginId};

/// What counts against a plugin's quota for folders.
#[derive(Clone, Copy)]
pub(crate) struct FolderUsage {
    pub(crate) since: SystemTime,
    pub(crate) bytes: u64,
}

impl Store {
    pub(crate) fn folder_usage(&self, plugin: &PluginId) -> Result<Option<FolderUsage>> {
        const SELECT: &str = "SELECT since, bytes FROM folder_usage WHERE plugin = ?";
        self.read(|db| {
            let usage = db.prepare_cached(SELECT)?.query_row([plugin], |row| row.try_into());
            Ok(usage.optional()?.map(|(at, bytes)| FolderUsage { since: system_time(at), bytes }))
        })
    }
}

impl Writer<'_> {
    /// Grants `access` and `capabilities` together. `review` may refuse all that the plugin would then have.
    pub(crate) fn grant_access(
        self,
        plugin: &PluginId,
        access: &[Access],
        capabilities: CapabilitySet,
        review: impl FnOnce(&[Access]) -> Result<(), Error>,
    ) -> Result<()> {
        const UPSERT: &str = "INSERT INTO access(plugin, kind, name, writable) VALUES(?, ?, ?, ?)
                              ON CONFLICT DO UPDATE SET writable = excluded.writable";
        let store = self.store;
        self.commit_plugin_change(plugin, |db| {
            for one in access {
                let (kind, name) = key(one);
                db.execute(UPSERT, params![plugin, kind, name, one.is_writable()])?;
                audit::record(store, db, plugin, AuditAction::Granted, &one.to_string())?;
            }
            if access.iter().any(Access::is_writable) {
                db.execute("DELETE FROM folder_usage WHERE plugin = ?", [plugin])?;
            }
            review(&load(db, plugin)?)?;
            grants::decide(store, db, plugin, capabilities, true)
        })
    }

    pub(crate) fn revoke_access(self, plugin: &PluginId, access: &[Access]) -> Result<()> {
        let store = self.store;
        self.commit_plugin_change(plugin, |db| revoke(store, db, plugin, access))
    }

    /// Counts `bytes` against the quota, or as many as are left of it, and returns that number.
    pub(crate) fn reserve_folder_bytes(
        self,
        plugin: &PluginId,
        bytes: u64,
        quota: u64,
    ) -> Result<u64> {
        self.commit(|db| {
            db.execute(
                "INSERT OR IGNORE INTO folder_usage VALUES(?, ?, 0)",
                params![plugin, Clock::system().millis()],
            )?;
            let used: u64 =
                db.query_row("SELECT bytes FROM folder_usage WHERE plugin = ?", [plugin], |row| {
                    row.get(0)
                })?;
            let reserved = bytes.min(quota.saturating_sub(used));
            db.execute(
                "UPDATE folder_usage SET bytes = bytes + ? WHERE plugin = ?",
                params![reserved, plugin],
            )?;
            Ok(reserved)
        })
    }

    /// Replaces a count with a measurement, unless a new grant has reset it since that began.
    pub(crate) fn correct_folder_usage(
        self,
        plugin: &PluginId,
        counted: u64,
        measured: u64,
    ) -> Result<()> {
        const UPDATE: &str = "UPDATE folder_usage SET bytes = ? WHERE plugin = ? AND bytes = ?";
        self.commit(|db| Ok(db.execute(UPDATE, params![measured, plugin, counted]).map(drop)?))
    }
}

/// In the order in which they were first granted.
pub(super) fn load(db: &Connection, plugin: &PluginId) -> Result<Vec<Access>> {
    let mut query = db.prepare_cached(
        "SELECT kind, name, writable FROM access WHERE plugin = ? ORDER BY rowid",
    )?;
    let rows = query.query_map([plugin], |row| {
        let (kind, name, is_writable): (String, String, bool) = row.try_into()?;
        Ok(match (kind.as_str(), is_writable) {
            ("folder", true) => Access::WritableFolder(name.into()),
            ("folder", false) => Access::Folder(name.into()),
            _ => Access::Domain(name),
        })
    })?;
    Ok(rows.collect::<Result<_, _>>()?)
}

pub(super) fn revoke(
    store: &Store,
    db: &Connection,
    plugin: &PluginId,
    access: &[Access],
) -> Result<()> {
    const DELETE: &str = "DELETE FROM access WHERE plugin = ? AND kind = ? AND name = ?";
    for one in access {
        let (kind, name) = key(one);
        if db.execute(DELETE, params![plugin, kind, name])? > 0 {
            audit::record(store, db, plugin, AuditAction::Revoked, &one.to_string())?;
        }
    }
    Ok(())
}

/// Only paths in UTF-8 are granted, since WASI has no others.
fn key(access: &Access) -> (&'static str, Cow<'_, str>) {
    match access {
        Access::Folder(path) | Access::WritableFolder(path) => ("folder", path.to_string_lossy()),
        Access::Domain(name) => ("domain", name.into()),
    }
}
