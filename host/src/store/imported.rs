//! Makes the database of a backup fit to be a user's. That user may have written the backup themselves.

use rusqlite::{Connection, params};

use super::{Result, SharedPlugin, Store, migrations, plugins};
use crate::base::CapabilitySet;
use crate::{Capability, Error, ErrorKind, Package, PluginId};

/// What reaches the server's disk, or belongs to the server that made the backup.
const LEFT_BEHIND: &str = "
    DELETE FROM access WHERE kind != 'domain';
    DELETE FROM folder_usage;
    DELETE FROM plugins WHERE path IS NOT NULL;
    DELETE FROM user_tokens;
    DELETE FROM users;
    DELETE FROM abandoned_folders;
    UPDATE token_accounts SET budget = NULL;
    UPDATE plugins SET shared_as = NULL;
    UPDATE plugins SET borrowed = 0 WHERE borrowed IS NOT NULL;
    UPDATE plugins SET source = NULL WHERE source NOT LIKE 'https://%' AND source NOT LIKE 'oci://%'";

impl Store {
    /// Drops folders, the `withheld` capabilities and budgets. A plugin that the server has `shared`
    /// follows that again, if it has the same signer and either did so before or has the same binary.
    pub(crate) fn adopt(&self, shared: &[SharedPlugin], withheld: CapabilitySet) -> Result<()> {
        const BORROW: &str = "UPDATE plugins SET borrowed = ?, source = NULL
                              WHERE id = ? AND (borrowed = 0 OR sha256 = ?)
                              AND (SELECT signer FROM owners WHERE owners.id = plugins.id) IS ?";
        self.read(require_our_schema)?;
        let allowed: CapabilitySet = Capability::ALL.iter().copied().collect();
        let allowed = serde_json::json!((allowed - withheld).names()).to_string();
        self.blocking_writer()?.commit(|db| {
            db.execute_batch(LEFT_BEHIND)?;
            db.execute("DELETE FROM grants WHERE capability NOT IN (SELECT value FROM json_each(?))", [allowed])?;
            for SharedPlugin { id, lineage, package, .. } in shared {
                db.execute(BORROW, params![lineage, id, package.sha256, package.signer])?;
            }
            Ok(db.execute_batch(
                "UPDATE plugins SET borrowed = NULL WHERE borrowed = 0;
                 DELETE FROM binaries WHERE plugin IN (SELECT id FROM plugins WHERE borrowed IS NOT NULL)",
            )?)
        })?;
        self.write_lock.vacuum()
    }

    /// The plugins that have a binary of their own here.
    pub(crate) fn own_plugin_ids(&self) -> Result<Vec<PluginId>> {
        self.select_ids("SELECT id FROM plugins WHERE borrowed IS NULL", &[])
    }

    /// A plugin with its binary. Nothing about it has been checked.
    pub(crate) fn stored_package(&self, id: &PluginId) -> Result<Package> {
        let missing = || altered(&format!("{id} has no binary"));
        let package = self.read(|db| plugins::outline(db, id))?.ok_or_else(missing)?;
        let wasm = self.binary(id, &package.sha256)?.ok_or_else(missing)?;
        Ok(Package { wasm: wasm.into(), ..package })
    }
}

/// A trigger, or an index that disagrees with its table, could keep a row that `adopt` deletes.
fn require_our_schema(db: &Connection) -> Result<()> {
    if schema(db)? != schema(&migrations::empty_database()?)? {
        return Err(altered("its tables are not those of a home").into());
    }
    match db.query_row("PRAGMA integrity_check(1)", [], |row| row.get::<_, String>(0))?.as_str() {
        "ok" => Ok(()),
        _ => Err(altered("its indexes do not match its tables").into()),
    }
}

/// SQLite words its own tables differently from one version to the next, so those count by name.
fn schema(db: &Connection) -> Result<Vec<(String, String, Option<String>)>> {
    let mut query = db.prepare(
        "SELECT type, name, iif(name GLOB 'note_words_*' OR name GLOB 'sqlite_*', NULL, replace(sql, char(13), ''))
         FROM sqlite_schema ORDER BY name",
    )?;
    Ok(query.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?)
}

fn altered(problem: &str) -> Error {
    let message = format!("it has been altered, since {problem}; import a backup as it was made");
    Error::new(ErrorKind::InvalidPackage, message)
}
