//! The record of installs, grants, revocations and denials. It never holds a payload.

use std::time::SystemTime;

use rusqlite::{Connection, params};

use super::{Result, Store, Writer};
use crate::base::clock::system_time;
use crate::{Capability, PluginId};

/// What an [`AuditEntry`] records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AuditAction {
    /// A plugin was installed; the detail is its version.
    Installed,
    /// A plugin was replaced; the detail has both versions.
    Updated,
    /// A plugin was removed.
    Uninstalled,
    /// A plugin was enabled.
    Enabled,
    /// A plugin was disabled.
    Disabled,
    /// The detail's capabilities, folder or host were granted.
    Granted,
    /// The detail's capabilities, folder or host were revoked.
    Revoked,
    /// An operation was refused; the detail has its name and the missing capabilities.
    Denied,
    /// The detail's capabilities were granted for one call or one run, or a model's call was approved.
    GrantedOnce,
    /// The plugin's hook stopped something; the detail has the event and any tool.
    Refused,
    /// An install changed the key that updates must have; the detail is its fingerprint, or `no key`.
    Pinned,
    /// An install changed whether the server's users have the plugin; the detail says how.
    Shared,
}

impl AuditAction {
    const ALL: [Self; 12] = {
        use AuditAction::*;
        [
            Installed,
            Updated,
            Uninstalled,
            Enabled,
            Disabled,
            Granted,
            Revoked,
            Denied,
            GrantedOnce,
            Refused,
            Pinned,
            Shared,
        ]
    };

    /// Its stable name, such as `granted`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Installed => "installed",
            Self::Updated => "updated",
            Self::Uninstalled => "uninstalled",
            Self::Enabled => "enabled",
            Self::Disabled => "disabled",
            Self::Granted => "granted",
            Self::Revoked => "revoked",
            Self::Denied => "denied",
            Self::GrantedOnce => "granted-once",
            Self::Refused => "refused",
            Self::Pinned => "pinned",
            Self::Shared => "shared",
        }
    }
}

/// A row of the audit log.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct AuditEntry {
    /// When it last happened.
    pub time: SystemTime,
    /// The plugin that it concerns.
    pub plugin: PluginId,
    /// What happened.
    pub action: AuditAction,
    /// Versions or capabilities, as the action says.
    pub detail: String,
    /// How often: repeated denials, refusals and one-time grants share one row.
    pub count: u64,
}

impl AuditEntry {
    /// What the plugin lacked, if this is the denial of an operation.
    pub fn denied_capabilities(&self) -> Vec<Capability> {
        let names = self.detail.rsplit_once(": ").filter(|_| self.action == AuditAction::Denied);
        let names = names.into_iter().flat_map(|(_operation, names)| names.split(", "));
        names.filter_map(|name| name.parse().ok()).collect()
    }
}

impl Store {
    /// The last `limit` entries of one plugin or of all, oldest first.
    pub(crate) fn audit_log(&self, plugin: Option<&str>, limit: usize) -> Result<Vec<AuditEntry>> {
        self.read(|db| {
            let mut query = db.prepare(
                "SELECT time, plugin, action, detail, count FROM audit WHERE ?1 IS NULL OR plugin = ?1
                 ORDER BY time DESC, id DESC LIMIT ?2",
            )?;
            let mut rows = query.query(params![plugin, i64::try_from(limit).unwrap_or(i64::MAX)])?;
            let mut entries = Vec::new();
            while let Some(row) = rows.next()? {
                let name = row.get_ref(2)?.as_str()?;
                let Some(action) = AuditAction::ALL.into_iter().find(|it| it.name() == name) else {
                    continue;
                };
                entries.push(AuditEntry {
                    time: system_time(row.get(0)?),
                    plugin: row.get(1)?,
                    action,
                    detail: row.get(3)?,
                    count: row.get(4)?,
                });
            }
            entries.reverse();
            Ok(entries)
        })
    }
}

impl Writer<'_> {
    pub(crate) fn audit(self, plugin: &PluginId, action: AuditAction, detail: &str) -> Result<()> {
        let store = self.store;
        self.commit(|db| record(store, db, plugin, action, detail))
    }
}

pub(super) fn record(
    store: &Store,
    db: &Connection,
    plugin: &PluginId,
    action: AuditAction,
    detail: &str,
) -> Result<()> {
    db.prepare_cached(
        "INSERT INTO audit(time, plugin, action, detail) VALUES(?, ?, ?, ?)
         ON CONFLICT DO UPDATE SET time = excluded.time, count = count + 1",
    )?
    .execute(params![store.clock.millis(), plugin, action.name(), detail])?;
    db.prepare_cached("DELETE FROM audit WHERE id <= (SELECT max(id) FROM audit) - ?")?
        .execute([store.max_audit_rows])?;
    Ok(())
}
