//! Adding, replacing and removing plugins.

use std::path::Path;
use std::sync::Arc;

use super::{PluginManager, review};
use crate::base::{CapabilitySet, blocking};
use crate::store::{Forfeit, Placement, PluginRow, StoreError};
use crate::{Capability, Json, Package, PluginId, PluginInfo, Result};

/// How [`Host::install_with`](crate::Host::install_with) installs.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct InstallOptions {
    grants: CapabilitySet,
    pub(super) force: bool,
    pub(super) keeps_grants: bool,
    pub(super) drops_grants: bool,
    pub(super) trusts_new_key: bool,
    pub(super) is_shared: Option<bool>,
}

impl InstallOptions {
    /// Grants nothing beyond the normal capabilities, and refuses a downgrade and another key.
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

    /// Gives the package the data of the plugin that it replaces, but none of its grants, folders,
    /// hosts and secrets, nor its mail account.
    pub fn drop_grants(self, drops_grants: bool) -> Self {
        Self { drops_grants, ..self }
    }

    /// Takes a package that is unsigned, or has another key than the pinned one. It is then installed
    /// as with [`Self::drop_grants`], and its own key is pinned.
    pub fn trust_new_key(self, trusts_new_key: bool) -> Self {
        Self { trusts_new_key, ..self }
    }

    /// Gives the plugin to every [user](crate::users) of this home's server, or takes it from them. Without
    /// this, an update leaves that as it was. Its grants here are none of theirs.
    pub fn shared(self, is_shared: bool) -> Self {
        Self { is_shared: Some(is_shared), ..self }
    }
}

impl PluginManager {
    pub(crate) async fn install(
        self: &Arc<Self>,
        package: &Package,
        options: InstallOptions,
    ) -> Result<PluginInfo> {
        // What would be refused is not worth compiling. The store decides again as it installs.
        self.review(package, options)?;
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
        self.require_allowed_signer(package)?;
        let path = path.to_owned();
        let path = blocking(move || path.canonicalize()).await.map_err(StoreError::from)?;
        let id = PluginId::new(&package.manifest().id, Some(&path));
        let plugin = match self.try_find(&id)? {
            Some(known) if known.is_same_as(package) => {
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
            let review = |old: Option<&PluginRow>, pinned: Option<&str>| {
                let forfeit = review::decide(&id, old, pinned, &package, options)?;
                is_stranger = old.is_some() && matches!(forfeit, Forfeit::Everything);
                Ok(forfeit)
            };
            let installed = Placement::Installed { is_shared: options.is_shared };
            let placement = path.as_deref().map_or(installed, Placement::Path);
            this.store.blocking_writer()?.install(&id, &package, placement, granted, review)?;
            this.follow_server_again()?;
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
        let plugin = self.find(plugin)?;
        self.require_own(&plugin)?;
        self.remove(plugin.id.clone(), false).await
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
        // A shared plugin comes back at once.
        let stays_disabled = self.try_find(&id)?.is_some_and(|it| self.is_declined(&it));
        self.remove(id.clone(), true).await?;
        if stays_disabled { self.set_enabled(&id, false) } else { Ok(()) }
    }

    async fn remove(self: &Arc<Self>, id: PluginId, purge: bool) -> Result<()> {
        let this = self.clone();
        blocking(move || {
            let removed = if purge { this.purge_now(&id) } else { this.uninstall_now(&id) };
            this.store.forget_disk_use();
            Ok(removed?).and(this.follow_server_again())
        })
        .await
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
            // A user's budgets are the operator's to change.
            store.with_reserve(|| store.blocking_writer()?.purge(id, self.borrowing.is_some()))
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
