//! Granting and revoking folders and hosts.

use std::path::{Path, PathBuf};

use super::PluginManager;
use crate::base::CapabilitySet;
use crate::base::text::quoted;
use crate::package::Rule;
use crate::registry::Plugin;
use crate::{Access, AuditAction, Capability, Error, ErrorKind, Result};

const CONNECTING: CapabilitySet =
    CapabilitySet::of(&[Capability::NetworkHttp, Capability::NetworkWebsocket]);

impl PluginManager {
    pub(crate) fn grant_access(&self, plugin: &str, access: Vec<Access>) -> Result<()> {
        let plugin = self.find(plugin)?;
        let access = self.resolve(&plugin, access)?;
        let implied = implied_by(&plugin, &access);
        let review = |all: &[Access]| self.check_count(&plugin, all);
        self.store.blocking_writer()?.grant_access(&plugin.id, &access, implied, review)?;
        self.drop_temporary(&plugin, &access);
        self.reconcile()
    }

    pub(crate) fn grant_access_temporarily(&self, plugin: &str, access: Vec<Access>) -> Result<()> {
        let plugin = self.find(plugin)?;
        let access = self.resolve(&plugin, access)?;
        let others =
            plugin.access.iter().filter(|old| !access.iter().any(|it| it.has_same_target(old)));
        self.check_count(&plugin, &others.chain(&access).cloned().collect::<Vec<_>>())?;
        for one in &access {
            self.store.blocking_writer()?.audit(
                &plugin.id,
                AuditAction::GrantedOnce,
                &one.to_string(),
            )?;
        }
        self.grant_temporarily(&plugin.id, implied_by(&plugin, &access))?;
        self.drop_temporary(&plugin, &access);
        self.registry.change_temporary_grants(&plugin.id, |it| it.access.extend(access));
        Ok(())
    }

    pub(crate) fn revoke_access(&self, plugin: &str, access: Vec<Access>) -> Result<()> {
        let plugin = self.find(plugin)?;
        let access = access.iter().map(|one| granted(&plugin, one)).collect::<Result<Vec<_>>>()?;
        self.drop_temporary(&plugin, &access);
        self.store.blocking_writer()?.revoke_access(&plugin.id, &access)?;
        self.reconcile()
    }

    fn drop_temporary(&self, plugin: &Plugin, access: &[Access]) {
        self.registry.change_temporary_grants(&plugin.id, |temporary| {
            temporary.access.retain(|old| !access.iter().any(|one| one.has_same_target(old)));
        });
    }

    /// Each in the spelling that is stored.
    fn resolve(&self, plugin: &Plugin, access: Vec<Access>) -> Result<Vec<Access>> {
        let folders = &self.services.folders;
        let resolve = |one| match one {
            Access::Folder(path) => folders.resolve(&path).map(Access::Folder),
            Access::WritableFolder(path) => folders.resolve(&path).map(Access::WritableFolder),
            Access::Domain(_) if (plugin.grants.declared & CONNECTING).is_empty() => Err(usage(
                format!("{} makes no connections, so a host is of no use to it", plugin.id),
            )),
            Access::Domain(name) => domain(&name),
        };
        access.into_iter().map(resolve).collect()
    }

    fn check_count(&self, plugin: &Plugin, all: &[Access]) -> Result<()> {
        let (limits, folders) =
            (self.services.folders.limits, all.iter().filter_map(Access::folder).count());
        for (count, max, things) in
            [(folders, limits.folders, "folders"), (all.len() - folders, limits.domains, "domains")]
        {
            if count > max {
                return Err(usage(format!(
                    "{} may have {max} {things}; revoke some, or raise limits.access.{things}",
                    plugin.id
                )));
            }
        }
        Ok(())
    }
}

/// Naming a host is consent to connect, where that opens no hosts but those that the user names.
fn implied_by(plugin: &Plugin, access: &[Access]) -> CapabilitySet {
    match access.iter().any(|one| one.domain().is_some()) && plugin.manifest.domains().is_empty() {
        true => plugin.grants.undecided() & CONNECTING,
        false => CapabilitySet::EMPTY,
    }
}

fn domain(name: &str) -> Result<Access> {
    let rule = Rule::parse(name.trim()).map_err(|why| usage(format!("{} {why}", quoted(name))))?;
    Ok(Access::Domain(rule.to_string()))
}

/// The grant that `named` means. A folder that is gone, or has become a link, can still be revoked.
fn granted(plugin: &Plugin, named: &Access) -> Result<Access> {
    let spellings = match named {
        Access::Domain(name) => vec![domain(name)?],
        Access::Folder(path) | Access::WritableFolder(path) => std::path::absolute(path)
            .into_iter()
            .chain(resolved(path))
            .map(Access::Folder)
            .collect(),
    };
    let found =
        spellings.iter().find_map(|it| plugin.access.iter().find(|old| old.has_same_target(it)));
    found.cloned().ok_or_else(|| {
        let all: Vec<_> = plugin.access.iter().map(Access::to_string).collect();
        let has = if all.is_empty() { "no folder and no host".into() } else { all.join(", ") };
        let name =
            named.folder().map_or(named.domain().unwrap_or_default().into(), Path::to_string_lossy);
        let message =
            format!("{} was not granted {}; it was granted {has}", plugin.id, quoted(&name));
        Error::new(ErrorKind::NotFound, message)
    })
}

/// `path` with the links resolved in as much of it as still exists.
fn resolved(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    path.ancestors()
        .find_map(|start| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?)))
}

fn usage(message: String) -> Error {
    Error::new(ErrorKind::Usage, message)
}
