//! The user's decisions about each plugin's capabilities.

use rusqlite::{Connection, params};

use super::{AuditAction, Result, Store, Writer, audit, deliveries};
use crate::base::CapabilitySet;
use crate::{Capability, PluginId};

#[derive(Clone, Copy, Default)]
pub(crate) struct Decisions {
    pub(crate) granted: CapabilitySet,
    pub(crate) revoked: CapabilitySet,
}

impl Writer<'_> {
    /// Stores a grant or a revocation. A revocation also ends the tasks and webhook deliveries that
    /// need those capabilities.
    pub(crate) fn decide(
        self,
        plugin: &PluginId,
        capabilities: CapabilitySet,
        granted: bool,
    ) -> Result<()> {
        let store = self.store;
        self.commit_plugin_change(plugin, |db| decide(store, db, plugin, capabilities, granted))
    }
}

pub(super) fn load(db: &Connection, plugin: &PluginId) -> Result<Decisions> {
    let mut decisions = Decisions::default();
    let mut query = db.prepare_cached("SELECT capability, granted FROM grants WHERE plugin = ?")?;
    let mut rows = query.query([plugin])?;
    while let Some(row) = rows.next()? {
        let Ok(capability) = row.get_ref(0)?.as_str()?.parse::<Capability>() else { continue };
        let set = if row.get(1)? { &mut decisions.granted } else { &mut decisions.revoked };
        *set = *set | capability.into();
    }
    Ok(decisions)
}

pub(super) fn decide(
    store: &Store,
    db: &Connection,
    plugin: &PluginId,
    capabilities: CapabilitySet,
    granted: bool,
) -> Result<()> {
    if capabilities.is_empty() {
        return Ok(());
    }
    let mut upsert = db.prepare_cached(
        "INSERT OR REPLACE INTO grants(plugin, capability, granted) VALUES(?, ?, ?)",
    )?;
    for capability in capabilities.iter() {
        upsert.execute(params![plugin, capability.name(), granted])?;
    }
    if !granted {
        deliveries::end_work_needing(db, plugin, capabilities)?;
    }
    let action = if granted { AuditAction::Granted } else { AuditAction::Revoked };
    audit::record(store, db, plugin, action, &capabilities.names().join(", "))
}

/// Makes granted capabilities undecided again. A revocation stands.
pub(super) fn forget(
    db: &Connection,
    plugin: &PluginId,
    capabilities: CapabilitySet,
) -> Result<()> {
    let mut delete =
        db.prepare_cached("DELETE FROM grants WHERE plugin = ? AND capability = ? AND granted")?;
    for capability in capabilities.iter() {
        delete.execute(params![plugin, capability.name()])?;
    }
    Ok(())
}
