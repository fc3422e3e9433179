//! A row for each calendar event and contact that a plugin has created, for its quota.

use rusqlite::params;

use super::{Result, Writer};
use crate::PluginId;
use crate::base::check;

/// Room for one item that a provider has yet to create.
pub(crate) struct Reservation(i64);

impl Writer<'_> {
    /// `kind` names the items in the plural.
    pub(crate) fn reserve_creation(
        self,
        plugin: &PluginId,
        kind: &str,
        max: usize,
    ) -> Result<Reservation> {
        const COUNT: &str = "SELECT count(*) FROM creations WHERE plugin = ? AND kind = ?";
        self.commit(|db| {
            check::room_for_one(kind, db.query_row(COUNT, (plugin, kind), |row| row.get(0))?, max)?;
            db.execute("INSERT INTO creations(plugin, kind) VALUES(?, ?)", (plugin, kind))?;
            Ok(Reservation(db.last_insert_rowid()))
        })
    }

    /// Notes the provider's id for the item, or without one frees the room.
    pub(crate) fn settle_creation(
        self,
        Reservation(row): Reservation,
        item: Option<&str>,
    ) -> Result<()> {
        self.commit(|db| {
            match item {
                Some(item) => {
                    db.execute("UPDATE creations SET item = ? WHERE id = ?", params![item, row])?
                }
                None => db.execute("DELETE FROM creations WHERE id = ?", [row])?,
            };
            Ok(())
        })
    }

    /// Gives the room back to whichever plugin created the item.
    pub(crate) fn remove_creation(self, kind: &str, item: &str) -> Result<()> {
        const DELETE: &str = "DELETE FROM creations WHERE item = ? AND kind = ?";
        self.commit(|db| Ok(db.execute(DELETE, [item, kind]).map(drop)?))
    }
}
