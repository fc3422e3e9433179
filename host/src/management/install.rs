//! Adding, replacing and removing plugins.

use std::path::Path;
use std::sync::Arc;

use super::PluginManager;
use crate::base::{CapabilitySet, blocking};
use crate::store::{Forfeit, PluginRow, StoreError};
use crate::{
    Capability, Error, ErrorKind, Json, Manifest, Package, PluginId, PluginInfo, Result,
    permissions,
};

/// How [`Host::install_with`](crate::Host::install_with) installs.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct InstallOptions {
    grants: CapabilitySet,
    force: bool,
    keeps_grants: bool,
}

impl InstallOptions {
    /// Grants nothing beyond the normal capabilities, and refuses a downgrade.
    pub fn new() -> Self {
        Self::default()
    }

    /// Grants capabilities in the same step. Those that the plugin does not declare are ignored.
    pub fn grant(self, capabilities: impl IntoIterator<Item = Capability>) -> Self {
        Self { grants: self.grants | capabilities.into_iter().collect(), ..self }
    }

    /// Allows a lower version to replace a higher one.
    pub fn force(self, force: bool) -> Self {
        Self { force, ..self }
    }

    /// Vouches that a binary without a manifest is a new version of the plugin that has its id, or the
    /// other way round. It then keeps that plugin's grants, folders, hosts and secrets.
    pub fn keep_grants(self, keeps_grants: bool) -> Self {
        Self { keeps_grants, ..self }
    }
}

impl PluginManager {
    pub(crate) async fn install(
        self: &Arc<Self>,
        package: &Package,
        options: InstallOptions,
    ) -> Result<PluginInfo> {
        self.put(package, None, options).await
    }

    pub(crate) async fn load(self: &Arc<Self>, path: impl AsRef<Path>) -> Result<PluginInfo> {
        let owned = path.as_ref().to_owned();
        self.load_as(&blocking(move || Package::open(owned)).await?, path.as_ref()).await
    }

    pub(crate) async fn load_as(
        self: &Arc<Self>,
        package: &Package,
        path: &Path,
    ) -> Result<PluginInfo> {
        let path = path.to_owned();
        let path = blocking(move || path.canonicalize()).await.map_err(StoreError::from)?;
        let id = PluginId::new(&package.manifest().id, Some(&path));
        let plugin = match self.try_find(&id)? {
            Some(known)
                if known.sha256 == package.sha256 && known.manifest == *package.manifest() =>
            {
                self.registry.set_edits(&id, package.edits.clone());
                PluginInfo(self.find(&id)?)
            }
            _ => self.put(package, Some(&path), InstallOptions::new().force(true)).await?,
        };
        self.registry.mark_loaded(plugin.id());
        self.extensions.relist();
        Ok(plugin)
    }

    async fn put(
        self: &Arc<Self>,
        package: &Package,
        path: Option<&Path>,
        options: InstallOptions,
    ) -> Result<PluginInfo> {
        let id = PluginId::new(&package.manifest().id, path);
        let is_installed =
            self.try_find(&id).ok().flatten().is_some_and(|old| old.sha256 == package.sha256);
        let code =
            self.executor.runtime.check(package, &self.services.limits, is_installed).await?;
        let (this, package, path) = (self.clone(), package.clone(), path.map(Path::to_owned));
        let plugin = blocking(move || {
            let granted = options.grants & package.manifest().declared_for(package.kind);
            let mut is_stranger = false;
            let review = |old: &PluginRow| {
                let forfeit = review_update(old, &package, options)?;
                is_stranger = matches!(forfeit, Forfeit::Everything);
                Ok(forfeit)
            };
            this.store.blocking_writer()?.install(
                &id,
                &package,
                path.as_deref(),
                granted,
                review,
            )?;
            if is_stranger {
                this.registry.change_temporary_grants(&id, |it| *it = Default::default());
            }
            this.registry.set_edits(&id, package.edits);
            this.find(&id)
        })
        .await?;
        self.executor.keep_code(&plugin, code.slot);
        Ok(PluginInfo(plugin))
    }

    pub(crate) async fn describe(&self, package: &Package) -> Result<Json> {
        self.executor.describe(package).await
    }

    pub(crate) fn discard_code(&self, sha256: &str) -> Result<()> {
        for id in self.store.plugins_with_binary(sha256)? {
            if self.try_find(&id)?.is_some_and(|plugin| plugin.path.is_none()) {
                return Ok(());
            }
        }
        self.executor.runtime.discard(sha256);
        Ok(())
    }

    pub(crate) async fn uninstall(self: &Arc<Self>, plugin: &str) -> Result<()> {
        self.remove(self.find(plugin)?.id.clone(), false).await
    }

    pub(crate) async fn purge(self: &Arc<Self>, plugin: &str) -> Result<()> {
        let id = match self.store.data_owner(plugin)? {
            Some(id) => id,
            None => {
                let unknown =
                    || self.unknown_or(plugin, "once it is uninstalled, give its whole id");
                self.try_find(plugin)?.ok_or_else(unknown)?.id.clone()
            }
        };
        self.remove(id, true).await
    }

    async fn remove(self: &Arc<Self>, id: PluginId, purge: bool) -> Result<()> {
        let this = self.clone();
        blocking(move || match purge {
            true => this.purge_now(&id),
            false => this.uninstall_now(&id),
        })
        .await
        .map_err(Error::from)
    }

    fn uninstall_now(&self, id: &PluginId) -> Result<(), StoreError> {
        self.store.with_reserve(|| self.store.blocking_writer()?.uninstall(id))?;
        Ok(self.reconcile()?)
    }

    /// The files go before the row that records their owner, so that a failed purge can be repeated.
    fn purge_now(&self, id: &PluginId) -> Result<(), StoreError> {
        let store = &self.store;
        let delete_files = || match std::fs::remove_dir_all(store.plugin_folder(id)) {
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => Err(error),
            _ => Ok(()),
        };
        let purge = || {
            self.uninstall_now(id)?;
            delete_files()?;
            store.with_reserve(|| store.blocking_writer()?.purge(id))
        };
        match purge() {
            Err(error) if error.is_disk_full() => {
                delete_files()?;
                store.delete_rows_gradually(id)?;
                purge()
            }
            result => result,
        }
    }
}

/// Refuses a downgrade, and names what does not carry over.
fn review_update(
    installed: &PluginRow,
    package: &Package,
    options: InstallOptions,
) -> Result<Forfeit> {
    let (id, old, new) = (&installed.id, &installed.manifest, package.manifest());
    // A file's name says nothing of who made it, nor of its version.
    let is_named_by_file = !installed.has_manifest || !package.has_manifest;
    if is_named_by_file && installed.sha256 != package.sha256 && !options.keeps_grants {
        return Ok(Forfeit::Everything);
    }
    if !options.force && !is_named_by_file && is_older(new, old) {
        let message = format!(
            "{id} {} is installed, which is newer than {}; force the install to go back",
            old.version, new.version
        );
        return Err(Error::new(ErrorKind::Conflict, message));
    }
    Ok(Forfeit::Grants(permissions::lost_by_update(old, new)))
}

fn is_older(new: &Manifest, old: &Manifest) -> bool {
    let version = |manifest: &Manifest| semver::Version::parse(&manifest.version).ok();
    version(new).zip(version(old)).is_some_and(|(new, old)| new.cmp_precedence(&old).is_lt())
}
