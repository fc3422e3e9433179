//! Enabling and disabling plugins, changing their grants, and reading their audit entries and logs.

use super::PluginManager;
use crate::base::CapabilitySet;
use crate::store::StoreError;
use crate::{AuditAction, AuditEntry, Error, ErrorKind, Result};

impl PluginManager {
    pub(crate) fn set_enabled(&self, plugin: &str, enabled: bool) -> Result<()> {
        let plugin = self.find(plugin)?;
        if enabled {
            self.require_not_withheld(&plugin)?;
        }
        self.store.blocking_writer()?.set_enabled(&plugin.id, enabled)?;
        self.follow_server_again()?;
        self.reconcile()
    }

    pub(crate) fn grant_temporarily(&self, plugin: &str, more: CapabilitySet) -> Result<()> {
        let plugin = self.find(plugin)?;
        let added = (more & plugin.grants.declared) - plugin.grants.held;
        if !added.is_empty() {
            let detail = added.names().join(", ");
            self.store.blocking_writer()?.audit(&plugin.id, AuditAction::GrantedOnce, &detail)?;
        }
        self.registry
            .change_temporary_grants(&plugin.id, |it| it.capabilities = it.capabilities | more);
        Ok(())
    }

    /// Stores a grant or a revocation, which replaces any temporary grant.
    pub(crate) fn decide(
        &self,
        plugin: &str,
        capabilities: CapabilitySet,
        granted: bool,
    ) -> Result<()> {
        let plugin = self.find(plugin)?;
        let declared = plugin.grants.declared;
        if let Some(undeclared) = (capabilities - declared).iter().next() {
            let names = declared.names();
            let has = if names.is_empty() { "none".into() } else { names.join(", ") };
            return Err(Error::new(
                ErrorKind::Usage,
                format!("{} does not declare {undeclared}; it declares {has}", plugin.id),
            ));
        }
        self.registry.change_temporary_grants(&plugin.id, |it| {
            it.capabilities = it.capabilities - capabilities
        });
        self.store.blocking_writer()?.decide(&plugin.id, capabilities, granted)?;
        self.reconcile()
    }

    pub(crate) fn audit(&self, plugin: Option<&str>, limit: usize) -> Result<Vec<AuditEntry>> {
        Ok(self.store.audit_log(self.id_on_record(plugin)?.as_deref(), limit)?)
    }

    /// The id of the plugin that has this name, or else the name, which may be the id of one that is gone.
    pub(crate) fn id_on_record(&self, name: Option<&str>) -> Result<Option<String>> {
        let known = name.map(|name| self.try_find(name)).transpose()?.flatten();
        Ok(known.as_ref().map(|plugin| plugin.id.as_str()).or(name).map(str::to_owned))
    }

    pub(crate) fn logs(&self, plugin: &str, limit: usize) -> Result<Vec<String>> {
        Ok(self.services.logs.read(&*self.find(plugin)?, limit).map_err(StoreError::from)?)
    }
}
