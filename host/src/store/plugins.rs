//! Installed plugins: their manifests and binaries, and the names that they hold.

use std::path::{Path, PathBuf};

use rusqlite::{Connection, OptionalExtension, params, params_from_iter};

use super::{
    AuditAction, Decisions, Result, Store, Writer, access, allowed_tools, audit, cache, deliveries,
    grants, settings, sharing,
};
use crate::base::CapabilitySet;
use crate::package::{pending_lifecycle_call, tools};
use crate::{Access, Error, ErrorKind, Manifest, Package, PluginId, PluginKind, Source};

pub(super) const UNINSTALL: &str = "DELETE FROM plugins WHERE id = ?";

pub(crate) struct PluginRow {
    pub(crate) id: PluginId,
    pub(crate) manifest: Manifest,
    pub(crate) has_manifest: bool,
    pub(crate) kind: PluginKind,
    pub(crate) sha256: String,
    pub(crate) enabled: bool,
    pub(crate) path: Option<PathBuf>,
    pub(crate) source: Option<Source>,
    /// The fingerprint of the key that signed it.
    pub(crate) signer: Option<String>,
    /// Every user of this home's server has it, or this is a user's home and has it from the server.
    pub(crate) is_shared: bool,
    pub(crate) decisions: Decisions,
    pub(crate) access: Vec<Access>,
    /// The last version that had its `installed` or `updated` call, or needed none.
    pub(crate) announced_version: Option<String>,
}

/// What does not carry over to a plugin's new version.
pub(crate) enum Forfeit {
    /// These grants.
    Grants(CapabilitySet),
    /// All that the user entrusted to the old one: grants, folders, hosts, secrets, the mail account and
    /// its tasks.
    Everything,
}

/// How a plugin belongs to a home.
#[derive(Clone, Copy)]
pub(crate) enum Placement<'a> {
    /// It runs from this path, and holds no commands.
    Path(&'a Path),
    /// It is installed. Without a word on `is_shared`, an update leaves that as it was.
    Installed { is_shared: Option<bool> },
    /// It follows the server's plugin of this lineage.
    Borrowed(i64),
}

/// A kind of name that only one plugin may hold.
#[derive(Clone, Copy)]
pub(crate) enum Claim {
    Command,
    WebhookPath,
}

impl Claim {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Command => "command",
            Self::WebhookPath => "webhook path",
        }
    }

    fn holder(self, db: &Connection, name: &str) -> Result<Option<PluginId>> {
        let mut query =
            db.prepare_cached("SELECT plugin FROM claims WHERE kind = ? AND name = ?")?;
        Ok(query.query_row([self.name(), name], |row| row.get(0)).optional()?)
    }

    fn take(self, db: &Connection, name: &str, id: &PluginId) -> Result<()> {
        let kind = self.name();
        if let Some(holder) = self.holder(db, name)? {
            let message = format!(
                "the {kind} \"{name}\" belongs to {holder}; uninstall that plugin, or change the {kind} of {id}"
            );
            return Err(Error::new(ErrorKind::Conflict, message).into());
        }
        db.prepare_cached("INSERT INTO claims(kind, name, plugin) VALUES(?, ?, ?)")?
            .execute(params![kind, name, id])?;
        Ok(())
    }
}

impl Store {
    /// The plugin with this id or, if the name has no dot, this command or alias in lower case.
    pub(crate) fn plugin(&self, name: &str) -> Result<Option<PluginRow>> {
        self.read(|db| find(db, name))
    }

    pub(crate) fn is_installed(&self, id: &PluginId) -> Result<bool> {
        self.read(|db| Ok(db.prepare_cached("SELECT 1 FROM plugins WHERE id = ?")?.exists([id])?))
    }

    pub(crate) fn plugins_with_binary(&self, sha256: &str) -> Result<Vec<PluginId>> {
        self.select_ids("SELECT id FROM plugins WHERE sha256 = ?", &[sha256])
    }

    pub(crate) fn plugin_ids(&self) -> Result<Vec<PluginId>> {
        self.select_ids("SELECT id FROM plugins ORDER BY id", &[])
    }

    pub(crate) fn extension_ids(&self) -> Result<Vec<PluginId>> {
        self.select_ids("SELECT id FROM plugins WHERE kind = 'extension' ORDER BY id", &[])
    }

    /// The commands and the ids of the installed plugins.
    pub(crate) fn plugin_names(&self) -> Result<Vec<String>> {
        const SELECT: &str = "SELECT name FROM claims WHERE kind = 'command'
                              UNION ALL SELECT id FROM plugins WHERE path IS NULL";
        self.read(|db| {
            let mut query = db.prepare_cached(SELECT)?;
            Ok(query.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
        })
    }

    pub(super) fn select_ids(&self, sql: &str, values: &[&str]) -> Result<Vec<PluginId>> {
        self.read(|db| {
            Ok(db
                .prepare_cached(sql)?
                .query_map(params_from_iter(values), |row| row.get(0))?
                .collect::<Result<_, _>>()?)
        })
    }

    /// The id of a plugin that is installed, or that left data behind.
    pub(crate) fn data_owner(&self, id: &str) -> Result<Option<PluginId>> {
        const SELECT: &str = "SELECT id FROM owners WHERE id = ?";
        self.read(|db| Ok(db.query_row(SELECT, [id], |row| row.get(0)).optional()?))
    }

    /// The fingerprint of the key that signed the last install, until the plugin is purged.
    pub(crate) fn pinned_key(&self, id: &PluginId) -> Result<Option<String>> {
        self.read(|db| pinned_key(db, id))
    }

    pub(crate) fn holder_of(&self, claim: Claim, name: &str) -> Result<Option<PluginId>> {
        self.read(|db| claim.holder(db, name))
    }

    /// The binary, unless the plugin has been replaced since `sha256` was read.
    pub(crate) fn binary(&self, id: &PluginId, sha256: &str) -> Result<Option<Vec<u8>>> {
        const SELECT: &str =
            "SELECT wasm FROM binaries JOIN plugins ON id = plugin WHERE id = ? AND sha256 = ?";
        self.read(|db| {
            Ok(db.query_row(SELECT, params![id, sha256], |row| row.get(0)).optional()?)
        })
    }

    pub(crate) fn announced_version(&self, id: &PluginId) -> Result<Option<String>> {
        self.read(|db| announced_version(db, id))
    }
}

impl Writer<'_> {
    /// Adds a plugin, or replaces its code and keeps all that refers to it, and grants `granted`.
    ///
    /// `review` gets any plugin that would be replaced, and any pinned key. It refuses, or names what
    /// does not carry over.
    pub(crate) fn install(
        self,
        id: &PluginId,
        package: &Package,
        placement: Placement<'_>,
        granted: CapabilitySet,
        review: impl FnOnce(Option<&PluginRow>, Option<&str>) -> Result<Forfeit, Error>,
    ) -> Result<()> {
        let store = self.store;
        self.metered().commit_plugin_change(id, |db| {
            install(store, db, id, package, placement, review)?;
            grants::decide(store, db, id, granted, true)
        })
    }

    /// Foreign keys take its binary, claims, grants, secrets and tasks with it.
    pub(crate) fn uninstall(self, id: &PluginId) -> Result<()> {
        self.remove(id, &[UNINSTALL])
    }

    /// As [`Self::uninstall`], and all of its other rows go too.
    pub(crate) fn purge(self, id: &PluginId, keeps_budget: bool) -> Result<()> {
        let (owner, tokens) =
            ("DELETE FROM owners WHERE id = ?", "DELETE FROM token_accounts WHERE spender = ?");
        if keeps_budget { self.remove(id, &[owner]) } else { self.remove(id, &[owner, tokens]) }
    }

    fn remove(self, id: &PluginId, deletes: &[&str]) -> Result<()> {
        let store = self.store;
        self.commit_plugin_change(id, |db| remove(store, db, id, deletes))
    }

    pub(crate) fn set_enabled(self, id: &PluginId, enabled: bool) -> Result<()> {
        let store = self.store;
        let action = if enabled { AuditAction::Enabled } else { AuditAction::Disabled };
        self.commit_plugin_change(id, |db| {
            let update = "UPDATE plugins SET enabled = ?, withheld = 0 WHERE id = ?";
            db.execute(update, params![enabled, id])?;
            if enabled {
                sharing::wake_users_of(db, id)?;
            }
            audit::record(store, db, id, action, "")
        })
    }

    pub(crate) fn set_announced_version(self, id: &PluginId, version: &str) -> Result<()> {
        self.commit_plugin_change(id, |db| set_announced(db, id, version))
    }
}

pub(super) fn install(
    store: &Store,
    db: &Connection,
    id: &PluginId,
    package: &Package,
    placement: Placement<'_>,
    review: impl FnOnce(Option<&PluginRow>, Option<&str>) -> Result<Forfeit, Error>,
) -> Result<()> {
    let (installed, pinned, new) = (find(db, id)?, pinned_key(db, id)?, package.manifest());
    let forfeit = review(installed.as_ref(), pinned.as_deref())?;
    let (action, detail) = match installed {
        Some(row) => {
            let old = &row.manifest;
            match forfeit {
                Forfeit::Everything => forfeit_everything(store, db, &row)?,
                Forfeit::Grants(lost) => {
                    grants::forget(db, id, lost)?;
                    // The user allowed its tools for what they could reach then.
                    if !lost.is_empty() || old.declared() != new.declared() {
                        allowed_tools::forget(db, id)?;
                    }
                }
            }
            deliveries::end_work_needing(db, id, old.declared() - new.declared())?;
            (AuditAction::Updated, format!("{} to {}", old.version, new.version))
        }
        None => (AuditAction::Installed, new.version.clone()),
    };
    put(db, id, package, placement)?;
    if let Placement::Installed { is_shared } = placement {
        sharing::mark(store, db, id, is_shared, matches!(forfeit, Forfeit::Everything))?;
    }
    settings::adopt(store, db, id, new)?;
    cache::outdate(db, id)?;
    audit::record(store, db, id, action, &detail)?;
    if pinned != package.signer {
        db.execute("UPDATE owners SET signer = ? WHERE id = ?", params![package.signer, id])?;
        audit::record(store, db, id, AuditAction::Pinned, package.signer().unwrap_or("no key"))?;
    }
    Ok(())
}

pub(super) fn remove(
    store: &Store,
    db: &Connection,
    id: &PluginId,
    deletes: &[&str],
) -> Result<()> {
    if find(db, id)?.is_some() {
        audit::record(store, db, id, AuditAction::Uninstalled, "")?;
    }
    for delete in deletes {
        db.execute(delete, [id])?;
    }
    cache::outdate(db, id)
}

/// The commands and the webhook paths that a plugin wants.
pub(super) fn claims_of(package: &Package) -> impl Iterator<Item = (Claim, String)> {
    let manifest = package.manifest();
    let commands = tools::commands(manifest, &tools::declared(manifest, package.kind)).into_keys();
    let paths = manifest.inbound_webhooks.iter().map(|it| (Claim::WebhookPath, it.path.clone()));
    commands.map(|command| (Claim::Command, command)).chain(paths)
}

/// An installed plugin as a package without its binary.
pub(super) fn outline(db: &Connection, id: &PluginId) -> Result<Option<Package>> {
    let Some(row) = find(db, id)? else { return Ok(None) };
    Ok(Some(Package {
        manifest_text: db
            .query_row("SELECT manifest FROM plugins WHERE id = ?", [id], |it| it.get(0))?,
        manifest: row.manifest.into(),
        has_manifest: row.has_manifest,
        wasm: Default::default(),
        sha256: row.sha256,
        kind: row.kind,
        warnings: Vec::new(),
        edits: None,
        source: None,
        signer: row.signer,
    }))
}

fn forfeit_everything(store: &Store, db: &Connection, old: &PluginRow) -> Result<()> {
    let (id, granted) = (&old.id, old.decisions.granted);
    grants::forget(db, id, granted)?;
    if !granted.is_empty() {
        audit::record(store, db, id, AuditAction::Revoked, &granted.names().join(", "))?;
    }
    access::revoke(store, db, id, &old.access)?;
    db.execute("DELETE FROM secrets WHERE plugin = ?", [id])?;
    deliveries::end_work_needing(db, id, old.manifest.declared())?;
    db.execute("DELETE FROM mail_account WHERE plugin = ?", [id])?;
    allowed_tools::forget(db, id)
}

fn find(db: &Connection, name: &str) -> Result<Option<PluginRow>> {
    let holder = if name.contains('.') { None } else { Claim::Command.holder(db, name)? };
    let mut query = db.prepare_cached(
        "SELECT id, manifest, kind, sha256, enabled, path, announced_version, has_manifest, source, signer,
                coalesce(shared_as, borrowed, 0) != 0
         FROM plugins JOIN owners USING(id) WHERE id = ?",
    )?;
    let mut rows = query.query([holder.as_deref().unwrap_or(name)])?;
    let Some(row) = rows.next()? else { return Ok(None) };
    let id: PluginId = row.get(0)?;
    let manifest = Manifest::from_stored(row.get_ref(1)?.as_str()?)?;
    let kind = PluginKind::from_name(row.get_ref(2)?.as_str()?).ok_or_else(|| {
        Error::new(
            ErrorKind::Home,
            format!("{id} is a kind of plugin from a newer release; upgrade"),
        )
    })?;
    Ok(Some(PluginRow {
        decisions: grants::load(db, &id)?,
        access: access::load(db, &id)?,
        has_manifest: row.get(7)?,
        sha256: row.get(3)?,
        enabled: row.get(4)?,
        path: row.get::<_, Option<String>>(5)?.map(PathBuf::from),
        announced_version: row.get(6)?,
        source: row.get::<_, Option<String>>(8)?.as_deref().map(Source::from_stored),
        signer: row.get(9)?,
        is_shared: row.get(10)?,
        id,
        manifest,
        kind,
    }))
}

fn announced_version(db: &Connection, id: &PluginId) -> Result<Option<String>> {
    Ok(db
        .query_row("SELECT announced_version FROM owners WHERE id = ?", [id], |row| row.get(0))
        .optional()?
        .flatten())
}

fn pinned_key(db: &Connection, id: &PluginId) -> Result<Option<String>> {
    let key = db.query_row("SELECT signer FROM owners WHERE id = ?", [id], |row| row.get(0));
    Ok(key.optional()?.flatten())
}

fn set_announced(db: &Connection, id: &PluginId, version: &str) -> Result<()> {
    db.execute("UPDATE owners SET announced_version = ? WHERE id = ?", params![version, id])?;
    Ok(())
}

fn put(db: &Connection, id: &PluginId, package: &Package, placement: Placement<'_>) -> Result<()> {
    let manifest = package.manifest();
    let (path, borrowed) = match placement {
        Placement::Path(path) => (Some(path), None),
        Placement::Installed { .. } => (None, None),
        Placement::Borrowed(lineage) => (None, Some(lineage)),
    };
    db.execute("INSERT OR IGNORE INTO owners(id) VALUES(?)", [id])?;
    db.execute(
        "INSERT INTO plugins(id, manifest, kind, sha256, path, has_manifest, source, borrowed)
         VALUES(?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)
         ON CONFLICT DO UPDATE
         SET manifest = ?2, kind = ?3, sha256 = ?4, has_manifest = ?6, source = ?7, borrowed = ?8",
        params![
            id,
            package.manifest_text,
            package.kind.name(),
            package.sha256,
            path.map(Path::to_string_lossy),
            package.has_manifest,
            package.source().filter(|_| path.is_none()).map(Source::to_stored),
            borrowed
        ],
    )?;
    if borrowed.is_none() {
        db.execute(
            "INSERT OR REPLACE INTO binaries(plugin, wasm) VALUES(?, ?)",
            params![id, package.wasm()],
        )?;
    }
    if pending_lifecycle_call(manifest, package.kind, announced_version(db, id)?).is_none() {
        set_announced(db, id, &manifest.version)?;
    }
    db.execute("DELETE FROM claims WHERE plugin = ?", [id])?;
    if let Placement::Installed { .. } = placement {
        claims_of(package).try_for_each(|(claim, name)| claim.take(db, &name, id))?;
    }
    Ok(())
}
