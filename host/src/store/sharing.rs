//! Shared plugins: which of a server's plugins those are, and the rows that follow them in a user's home.
//!
//! A user's row keeps the manifest that their grants were given for. So however many updates a closed
//! home has missed, one comparison tells which grants still hold.

use std::collections::HashMap;
use std::path::Path;

use rusqlite::{Connection, params};

use super::generations::note_change;
use super::plugins::{self, UNINSTALL};
use super::{AuditAction, Forfeit, Placement, PluginRow, Result, Store, Writer, audit};
use crate::base::CapabilitySet;
use crate::{Error, ErrorKind, Manifest, Package, PluginId};

pub(crate) struct SharedPlugin {
    pub(crate) id: PluginId,
    pub(crate) is_enabled: bool,
    /// Differs once another author's plugin has taken the id.
    pub(super) lineage: i64,
    /// Without its binary.
    pub(super) package: Package,
}

/// A plugin's row in a user's home.
#[derive(PartialEq)]
struct Borrowed {
    /// None for a plugin of the user's own.
    lineage: Option<i64>,
    sha256: String,
    manifest: String,
    signer: Option<String>,
}

impl SharedPlugin {
    fn as_borrowed(&self) -> Borrowed {
        let Package { sha256, manifest_text, signer, .. } = &self.package;
        Borrowed {
            lineage: Some(self.lineage),
            sha256: sha256.clone(),
            manifest: manifest_text.clone(),
            signer: signer.clone(),
        }
    }
}

impl PartialEq for SharedPlugin {
    fn eq(&self, other: &Self) -> bool {
        self.is_enabled == other.is_enabled && self.as_borrowed() == other.as_borrowed()
    }
}

/// What a user's home must do to follow the server.
enum Step<'a> {
    Put { plugin: &'a SharedPlugin, is_same_lineage: bool },
    Remove(PluginId),
    Withhold(&'a PluginId),
    Release(&'a PluginId),
}

impl Store {
    /// By id.
    pub(crate) fn shared_plugins(&self) -> Result<Vec<SharedPlugin>> {
        const SELECT: &str =
            "SELECT id, enabled, shared_as FROM plugins WHERE shared_as IS NOT NULL ORDER BY id";
        self.read(|db| {
            let mut shared = Vec::new();
            for row in db.prepare_cached(SELECT)?.query_map([], |row| row.try_into())? {
                let (id, is_enabled, lineage) = row?;
                let package = plugins::outline(db, &id)?;
                shared.extend(package.map(|package| SharedPlugin {
                    id,
                    is_enabled,
                    lineage,
                    package,
                }));
            }
            Ok(shared)
        })
    }

    /// Whether [`Writer::follow`] has anything to change.
    pub(crate) fn differs_from(&self, shared: &[SharedPlugin]) -> Result<bool> {
        self.read(|db| Ok(!steps(db, shared)?.is_empty()))
    }
}

impl Writer<'_> {
    /// Gives a user's home the `shared` plugins as they are now. A plugin of the user's own keeps its id
    /// and its commands. `lost` names the grants that an update does not keep.
    pub(crate) fn follow(
        self,
        shared: &[SharedPlugin],
        lost: fn(&Manifest, &Manifest) -> CapabilitySet,
    ) -> Result<()> {
        let store = self.store;
        self.commit_and_signal(|db| {
            for step in steps(db, shared)? {
                let id = take(store, db, &step, lost)?;
                note_change(db, id)?;
            }
            take_free_claims(db, shared)
        })
    }
}

fn steps<'a>(db: &Connection, shared: &'a [SharedPlugin]) -> Result<Vec<Step<'a>>> {
    const SELECT: &str =
        "SELECT id, borrowed, sha256, iif(borrowed, manifest, ''), signer, enabled, withheld
                          FROM plugins JOIN owners USING(id)";
    let mut rows = HashMap::new();
    for row in db.prepare_cached(SELECT)?.query_map([], |row| row.try_into())? {
        let (id, lineage, sha256, manifest, signer, is_enabled, is_withheld): (
            PluginId,
            _,
            _,
            _,
            _,
            bool,
            bool,
        ) = row?;
        rows.insert(id, (Borrowed { lineage, sha256, manifest, signer }, is_enabled, is_withheld));
    }
    let mut steps = Vec::new();
    for plugin in shared {
        let (row, is_enabled, is_withheld) = match rows.remove(&plugin.id) {
            Some((Borrowed { lineage: None, .. }, ..)) => continue,
            Some((row, is_enabled, is_withheld)) => (Some(row), is_enabled, is_withheld),
            None => (None, true, false),
        };
        if row != Some(plugin.as_borrowed()) {
            let is_same_lineage = row.is_some_and(|row| row.lineage == Some(plugin.lineage));
            steps.push(Step::Put { plugin, is_same_lineage });
        }
        match plugin.is_enabled {
            false if is_enabled => steps.push(Step::Withhold(&plugin.id)),
            true if is_withheld => steps.push(Step::Release(&plugin.id)),
            _ => {}
        }
    }
    let gone = rows.into_iter().filter(|(_, (row, ..))| row.lineage.is_some());
    steps.extend(gone.map(|(id, _)| Step::Remove(id)));
    Ok(steps)
}

/// Gives the plugin that it has changed.
fn take<'a>(
    store: &Store,
    db: &Connection,
    step: &'a Step<'_>,
    lost: fn(&Manifest, &Manifest) -> CapabilitySet,
) -> Result<&'a PluginId> {
    let set_withheld = |id: &PluginId, is_withheld: bool, action| {
        let update = "UPDATE plugins SET withheld = ?1, enabled = NOT ?1 WHERE id = ?2";
        db.execute(update, params![is_withheld, id])?;
        audit::record(store, db, id, action, "by the server's operator")
    };
    match step {
        Step::Put { plugin: SharedPlugin { id, lineage, package, .. }, is_same_lineage } => {
            let review = |old: Option<&PluginRow>, _: Option<&str>| {
                Ok(match old.filter(|_| *is_same_lineage) {
                    Some(old) => Forfeit::Grants(lost(&old.manifest, package.manifest())),
                    None => Forfeit::Everything,
                })
            };
            plugins::install(store, db, id, package, Placement::Borrowed(*lineage), review)
                .map(|()| id)
        }
        Step::Remove(id) => plugins::remove(store, db, id, &[UNINSTALL]).map(|()| id),
        Step::Withhold(id) => set_withheld(id, true, AuditAction::Disabled).map(|()| *id),
        Step::Release(id) => set_withheld(id, false, AuditAction::Enabled).map(|()| *id),
    }
}

fn take_free_claims(db: &Connection, shared: &[SharedPlugin]) -> Result<()> {
    let mut insert = db.prepare_cached(
        "INSERT OR IGNORE INTO claims(kind, name, plugin)
         SELECT ?, ?, id FROM plugins WHERE id = ? AND borrowed IS NOT NULL",
    )?;
    for SharedPlugin { id, package, .. } in shared {
        let mut taken = 0;
        for (claim, name) in plugins::claims_of(package) {
            taken += insert.execute(params![claim.name(), name, id])?;
        }
        if taken > 0 {
            note_change(db, id)?;
        }
    }
    Ok(())
}

/// Shares a plugin that has just been installed, or stops sharing it. One that `is_stranger` to the last
/// gets a new lineage, so that it inherits nothing in users' homes either.
pub(super) fn mark(
    store: &Store,
    db: &Connection,
    id: &PluginId,
    is_shared: Option<bool>,
    is_stranger: bool,
) -> Result<()> {
    const SELECT: &str = "SELECT shared_as IS NOT NULL FROM plugins WHERE id = ?";
    const SHARE: &str = "UPDATE plugins SET shared_as = abs(random() >> 1) + 1 WHERE id = ?";
    let was_shared: bool = db.query_row(SELECT, [id], |row| row.get(0))?;
    let is_shared = is_shared.unwrap_or(was_shared);
    if is_shared && (is_stranger || !was_shared) {
        db.execute(SHARE, [id])?;
    } else if !is_shared {
        db.execute("UPDATE plugins SET shared_as = NULL WHERE id = ?", [id])?;
    }
    match (was_shared, is_shared) {
        (false, true) => audit::record(store, db, id, AuditAction::Shared, "with every user"),
        (true, false) => audit::record(store, db, id, AuditAction::Shared, "with nobody"),
        _ => Ok(()),
    }
}

/// Has every closed home look at its tasks again if the plugin, which has just been enabled, is shared.
pub(super) fn wake_users_of(db: &Connection, id: &PluginId) -> Result<()> {
    const UPDATE: &str = "UPDATE users SET wake_at = 0 WHERE wake_at IS NOT NULL
                          AND (SELECT shared_as FROM plugins WHERE id = ?) IS NOT NULL";
    Ok(db.execute(UPDATE, [id]).map(drop)?)
}

/// Gives the `copy` of a user's database the binaries that it has borrowed, so that it is a whole home.
pub(crate) fn embed_binaries(copy: &Path, server: &Store) -> Result<()> {
    let db = Connection::open(copy)?;
    let mut query = db.prepare("SELECT id, sha256 FROM plugins WHERE borrowed IS NOT NULL")?;
    for row in query.query_map([], |row| row.try_into())? {
        let (id, sha256): (PluginId, String) = row?;
        let wasm = server.binary(&id, &sha256)?.ok_or_else(|| {
            Error::new(ErrorKind::Busy, format!("{id} was updated or removed just now; try again"))
        })?;
        db.execute("INSERT INTO binaries(plugin, wasm) VALUES(?, ?)", params![id, wasm])?;
    }
    Ok(db.execute("UPDATE plugins SET borrowed = 0 WHERE borrowed IS NOT NULL", []).map(drop)?)
}
