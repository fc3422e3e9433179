//! The tools that a model may call without the user being asked.

use rusqlite::{Connection, params};

use super::{AuditAction, Result, Store, Writer, audit};
use crate::PluginId;

impl Store {
    pub(crate) fn is_tool_allowed(&self, plugin: &PluginId, tool: &str) -> Result<bool> {
        const SELECT: &str = "SELECT 1 FROM allowed_tools WHERE plugin = ? AND tool = ?";
        self.read(|db| Ok(db.prepare_cached(SELECT)?.exists(params![plugin, tool])?))
    }
}

impl Writer<'_> {
    pub(crate) fn allow_tool(self, plugin: &PluginId, tool: &str, is_allowed: bool) -> Result<()> {
        let (sql, action) = match is_allowed {
            true => ("INSERT OR IGNORE INTO allowed_tools VALUES(?, ?)", AuditAction::Granted),
            false => {
                ("DELETE FROM allowed_tools WHERE plugin = ? AND tool = ?", AuditAction::Revoked)
            }
        };
        let store = self.store;
        self.commit(|db| match db.execute(sql, params![plugin, tool])? {
            0 => Ok(()),
            _ => audit::record(store, db, plugin, action, &format!("a model's calls of {tool}")),
        })
    }
}

pub(super) fn forget(db: &Connection, plugin: &PluginId) -> Result<()> {
    Ok(db.execute("DELETE FROM allowed_tools WHERE plugin = ?", [plugin]).map(drop)?)
}
