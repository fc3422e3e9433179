//! Finding, installing and removing plugins, and their grants, settings and records.

use std::path::Path;

use serde_json::Value;

use super::Host;
use crate::manifest::Setting;
use crate::{
    Access, AuditEntry, Capability, InstallOptions, InstallReview, Json, Package, PluginChanges,
    PluginInfo, Result, SettingValue,
};

pub(super) const INSTALL: &str = "install, fetch or publish a plugin";
const GRANT_ACCESS: &str = "grant a folder or a host";

impl Host {
    /// The installed plugins, by id.
    pub fn plugins(&self) -> Result<Vec<PluginInfo>> {
        self.0.plugins.installed()
    }

    /// Starts following which plugins change.
    pub fn plugin_changes(&self) -> Result<PluginChanges> {
        self.0.plugins.changes()
    }

    /// One plugin.
    pub fn plugin(&self, plugin: &str) -> Result<PluginInfo> {
        self.0.plugins.find(plugin).map(PluginInfo)
    }

    /// As [`Self::plugin`], where there may well be none: it looks for no similar name to suggest.
    pub fn find_plugin(&self, plugin: &str) -> Result<Option<PluginInfo>> {
        Ok(self.0.plugins.try_find(plugin)?.map(PluginInfo))
    }

    /// Installs a plugin with the default [`InstallOptions`].
    pub async fn install(&self, package: &Package) -> Result<PluginInfo> {
        self.install_with(package, InstallOptions::new()).await
    }

    /// Compiles and installs a plugin, wholly or not at all.
    ///
    /// The same id is updated in place, and keeps its data, settings and grants. Network and
    /// notification grants lapse if the new manifest widens their scope. If either of two different
    /// binaries has no manifest, the new one gets no grants or secrets of the old, unless
    /// [`InstallOptions::keep_grants`] says so, or both come from the same address.
    ///
    /// The first signed package pins its key until the plugin is purged. One that is unsigned or has
    /// another key is then refused as [`Untrusted`](crate::ErrorKind::Untrusted).
    pub async fn install_with(
        &self,
        package: &Package,
        options: InstallOptions,
    ) -> Result<PluginInfo> {
        self.2.require_operator(INSTALL)?;
        self.0.plugins.install(package, options).await
    }

    /// Tells what [`Self::install_with`] would do, or fails as it would over a key or a version. Nothing
    /// is compiled or changed.
    pub fn review_install(
        &self,
        package: &Package,
        options: InstallOptions,
    ) -> Result<InstallReview> {
        self.0.plugins.review(package, options)
    }

    /// Makes the folder, archive or binary at `path` callable by the id that this returns, without
    /// installing it. Load it again to pick up changes.
    ///
    /// It claims no slash commands. Its data and grants belong to that path, and are separate from
    /// those of any installed plugin with the same id. So is the key that it pins.
    pub async fn load(&self, path: impl AsRef<Path>) -> Result<PluginInfo> {
        self.2.require_operator(INSTALL)?;
        self.0.plugins.load(path).await
    }

    /// As [`Self::load`], with a `package` in place of what is at `path`.
    pub async fn load_as(&self, package: &Package, path: impl AsRef<Path>) -> Result<PluginInfo> {
        self.2.require_operator(INSTALL)?;
        self.0.plugins.load_as(package, path.as_ref()).await
    }

    /// What the code of a package that [has a catalog](Package::has_catalog) declares, as a JSON object
    /// of manifest keys such as `tools`. It runs without capabilities, and nothing is installed.
    pub async fn describe(&self, package: &Package) -> Result<Json> {
        self.2.require_operator(INSTALL)?;
        Box::pin(self.0.plugins.describe(package)).await
    }

    /// Removes the compiled code of the binary with this SHA-256 from the cache on disk, unless an
    /// installed plugin has that binary.
    pub fn discard_code(&self, sha256: &str) -> Result<()> {
        self.0.plugins.discard_code(sha256)
    }

    /// Removes a plugin with its tasks, sockets, grants and secrets. Its storage, database, files
    /// and other settings stay for a later install.
    pub async fn uninstall(&self, plugin: &str) -> Result<()> {
        self.0.plugins.uninstall(plugin).await
    }

    /// Removes a plugin and all of its data. It also takes the id of one that was uninstalled.
    pub async fn purge(&self, plugin: &str) -> Result<()> {
        self.0.plugins.purge(plugin).await
    }

    /// Lets a disabled plugin take calls again.
    pub fn enable(&self, plugin: &str) -> Result<()> {
        self.0.plugins.set_enabled(plugin, true)
    }

    /// Stops a plugin's calls, tasks and sockets. It keeps its commands, grants and data.
    pub fn disable(&self, plugin: &str) -> Result<()> {
        self.0.plugins.set_enabled(plugin, false)
    }

    /// Grants capabilities, all of which the plugin must declare.
    pub fn grant(
        &self,
        plugin: &str,
        capabilities: impl IntoIterator<Item = Capability>,
    ) -> Result<()> {
        self.0.plugins.decide(plugin, self.2.may_grant(capabilities.into_iter().collect())?, true)
    }

    /// Grants capabilities for as long as this host lives, and stores only an audit entry. Those
    /// that the plugin does not declare are ignored. Unlike [`Request::grant`](crate::Request::grant), this
    /// covers an extension's activation.
    pub fn grant_temporarily(
        &self,
        plugin: &str,
        capabilities: impl IntoIterator<Item = Capability>,
    ) -> Result<()> {
        self.0
            .plugins
            .grant_temporarily(plugin, self.2.may_grant(capabilities.into_iter().collect())?)
    }

    /// Takes capabilities away from the next call on, in every process, and ends the sockets and
    /// tasks that need them.
    pub fn revoke(
        &self,
        plugin: &str,
        capabilities: impl IntoIterator<Item = Capability>,
    ) -> Result<()> {
        self.0.plugins.decide(plugin, capabilities.into_iter().collect(), false)
    }

    /// Lets a plugin reach folders and hosts. A folder is stored under its real path, and one that
    /// contains or lies in the home or the code cache is refused.
    ///
    /// If the plugin's manifest names no hosts of its own, a host also grants `network.http` and
    /// `network.websocket`, where those are undecided.
    pub fn grant_access(
        &self,
        plugin: &str,
        access: impl IntoIterator<Item = Access>,
    ) -> Result<()> {
        self.2.require_operator(GRANT_ACCESS)?;
        self.0.plugins.grant_access(plugin, access.into_iter().collect())
    }

    /// As [`Self::grant_access`], for as long as this host lives.
    pub fn grant_access_temporarily(
        &self,
        plugin: &str,
        access: impl IntoIterator<Item = Access>,
    ) -> Result<()> {
        self.2.require_operator(GRANT_ACCESS)?;
        self.0.plugins.grant_access_temporarily(plugin, access.into_iter().collect())
    }

    /// Takes folders and hosts away from the next call on. Either kind of folder takes all of it.
    pub fn revoke_access(
        &self,
        plugin: &str,
        access: impl IntoIterator<Item = Access>,
    ) -> Result<()> {
        self.0.plugins.revoke_access(plugin, access.into_iter().collect())
    }

    /// The last `limit` entries of the audit log, oldest first: those of one plugin, which may be
    /// the id of one that is gone, or all.
    pub fn audit(&self, plugin: Option<&str>, limit: usize) -> Result<Vec<AuditEntry>> {
        self.0.plugins.audit(plugin, limit)
    }

    /// The last `limit` lines of a plugin's log, oldest first. Control characters are escaped.
    pub fn logs(&self, plugin: &str, limit: usize) -> Result<Vec<String>> {
        self.0.plugins.logs(plugin, limit)
    }

    /// A plugin's settings, in its manifest's order. Without a manifest, they are the variables that are set.
    pub fn settings(&self, plugin: &str) -> Result<Vec<SettingValue>> {
        self.0.plugins.settings(plugin)
    }

    /// What the manifest says of a setting, if it has it. Without a manifest, any name for a variable is one.
    pub fn setting(&self, plugin: &str, key: &str) -> Result<Option<Setting>> {
        self.0.plugins.setting(plugin, key)
    }

    /// Stores a setting, or with null goes back to its default. Text will do for any type.
    ///
    /// A plugin without a manifest takes any key, as an environment variable. One with `KEY`, `TOKEN`,
    /// `SECRET`, `PASS`, `CREDENTIAL` or `AUTH` in its name is a secret.
    pub fn set_setting(&self, plugin: &str, key: &str, value: impl Into<Value>) -> Result<()> {
        self.0.plugins.set_setting(plugin, key, value.into(), false)
    }

    /// As [`Self::set_setting`], and makes a variable a secret whatever its name.
    pub fn set_secret(&self, plugin: &str, key: &str, value: impl Into<Value>) -> Result<()> {
        self.0.plugins.set_setting(plugin, key, value.into(), true)
    }
}
